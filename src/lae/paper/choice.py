"""Choose how a folder's pictures are prepared: as characters in ink, or only resized."""

from pathlib import Path

import numpy as np
from PIL import Image

from lae.data.pictures import each_picture, stacked
from lae.data.samples import Found, Prepare
from lae.layers.conv import probe_layer
from lae.layers.preparation import Preparation, left_out_losses
from lae.paper.canvas import BOX, SHAPE
from lae.paper.character import Finder, as_a_canvas
from lae.steps.scaled import Scaled
from lae.support.labels import places_in_class
from lae.support.looks import ink_box

_TRIAL_FILES = 200, 800  # or ten a class, between these
_FIRST_LOOK = 20
_LOST_CLASS = 0.25  # a rise in a class's loss that means it can no longer be told from another


def finder_for(
    files: list[Path], labels: np.ndarray, plain: Prepare, known: dict[str, Found], is_free: bool
) -> Finder | None:
    """None if `plain` serves better. Unless the size `is_free`, only ready canvases get one.

    The characters that the chosen finder has found already are added to `known`.
    """
    classes = np.unique(labels, return_inverse=True)[1]
    order = np.random.default_rng(0).permutation(len(files))
    order = order[np.argsort(places_in_class(classes[order]), kind="stable")]
    order = order[: np.clip(10 * classes.max(), *_TRIAL_FILES)]
    finder, tried, canvases, found, kept = Finder(SHAPE, BOX), [], [], [], []

    def both_ways(picture: Image.Image) -> tuple[np.ndarray, Image.Image | None, list[Found]]:
        pixels = plain(picture)
        canvas = picture if picture.size[::-1] == pixels.shape else None
        return pixels, canvas, [finder.find(picture)] if is_free else []

    for part in order[:_FIRST_LOOK], order[_FIRST_LOOK:]:
        results = each_picture(both_ways, [files[index] for index in part])
        for index, result in zip(part, results, strict=True):
            if not isinstance(result, ValueError):  # which is told when it is read
                kept.append(index)
                tried.append(result[0])
                canvases.append(result[1])
                found += result[2]
        if len(found) >= _FIRST_LOOK / 2 and _share_clear(found[:_FIRST_LOOK], 0.25) < 0.5:
            is_free = False  # scenes, which would take long to search
    if not tried:
        return None
    if all(canvases) and (box := _usual_box(np.stack(tried), classes[kept])):
        ready = [as_a_canvas(picture, tried[0].shape, box) for picture in canvases if picture]
        if np.mean([each is not None for each in ready]) > 0.9:
            return Finder(tried[0].shape, box)
    if not is_free or classes.max() == 0:
        return None
    as_ink = _losses(np.stack([each.pixels for each in found]), classes[kept], is_ink=True)
    gains = _losses(stacked(tried), classes[kept], is_ink=False) - as_ink
    by_class = [gains[classes[kept] == k] for k in np.unique(classes[kept])]
    if any(len(each) > 3 and each.mean() < -_LOST_CLASS - 2 * _error(each) for each in by_class):
        return None
    # Large, clean characters get the benefit of the doubt, if their ink beats a guess.
    is_paper = _share_clear(found, 0.1) > 0.8
    is_paper &= max(tried[0].shape[:2]) > 2 * max(SHAPE) and as_ink.mean() < 1 - 1 / len(by_class)
    if gains.mean() <= (-2 if is_paper else 2) * _error(gains):
        return None
    known.update(zip((str(files[index]) for index in kept), found, strict=True))
    return finder


def _share_clear(found: list[Found], most_doubt: float) -> float:
    return float(np.mean([not each.fault and each.doubt < most_doubt for each in found]))


def _usual_box(images: np.ndarray, classes: np.ndarray) -> int | None:
    """Of all the images or, if some classes are small marks or blank, of the largest others."""
    boxes = (ink_box(images[classes == k]) or 0 for k in np.unique(classes))
    return ink_box(images) or max(boxes) or None


def _losses(X: np.ndarray, classes: np.ndarray, is_ink: bool) -> np.ndarray:
    features = probe_layer(Preparation(is_ink, False, SHAPE), 0).fit_transform(X)
    return left_out_losses(Scaled(features), np.equal.outer(classes, np.unique(classes)).view("b"))


def _error(values: np.ndarray) -> float:
    return values.std() / len(values) ** 0.5
