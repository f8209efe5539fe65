"""What the ink lies on: whether that is light or dark, and where a sheet ends."""

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.morphology import convex_hull_image

from lae.data.pictures import resampled
from lae.paper.windows import highest, span

_COARSE = 48  # cells a side, on which a sheet is sought
_NOISE, _SHADING = 1.5, 20  # grey levels by which blank paper varies, nearby and across a photo


def ink_is_light(tones: np.ndarray, side: int) -> bool:
    """Being thin, ink skews the departures from the local mean. A shadow's edge does not."""
    windows = [window for window in (side // 2, side // 12, side // 72) if window > 2]
    skew = sum(_skew(tones - ndimage.uniform_filter(tones, w, mode="nearest")) for w in windows)
    # In doubt, the border is paper, and paper is not dark.
    border = np.concatenate([tones[0], tones[-1], tones[:, 0], tones[:, -1]])
    inside = np.clip((tones.mean() - border.mean()) / (tones.std() + _SHADING), -1, 1)
    if 0.35 < (is_light := tones > tones.mean()).mean() < 0.65 and tones.std() > 3 * _SHADING:
        inside += 2 * (_reach(is_light) - _reach(~is_light))  # ink cuts a tight crop's paper apart
    return bool(skew + inside > np.median(tones) / 255 - 0.3)


def _reach(mask: np.ndarray) -> float:
    """The share of the picture that its widest piece spans."""
    return max(mask[box].size for box in ndimage.find_objects(ndimage.label(mask)[0])) / mask.size


def sheet_alone(tones: np.ndarray, side: int) -> np.ndarray | None:
    """With blank paper in place of a desk, if a light, convex sheet with writing lies on one."""
    height, width = (max(1, round(length * _COARSE / side)) for length in tones.shape)
    ground = ndimage.median_filter(resampled(tones, (height, width), Image.Resampling.BOX), 7)
    midtone = (ground.min() + ground.max()) / 2
    regions = ndimage.label(ground > midtone)[0]
    sheet = regions == 1 + np.bincount(regions.ravel(), minlength=2)[1:].argmax()
    inner = ndimage.binary_erosion(sheet, iterations=2, border_value=1)
    if inner.mean() < 0.03 or sheet.mean() > 0.95 or ground[~sheet].mean() > 0.85 * ground.max():
        return None
    hull = convex_hull_image(sheet, offset_coordinates=False)
    edges = span(ground, 5)[sheet & ~inner]
    if sheet.sum() < 0.92 * hull.sum() or np.median(edges) < 0.45 * np.ptp(ground):
        return None  # a broad stroke, or the bright middle of a photo
    if np.count_nonzero(regions[~hull]) > 0.1 * np.count_nonzero(~hull):
        return None  # the paper goes on beyond what is dark, which is then a stroke
    departures = tones - resampled(ground, tones.shape, Image.Resampling.BILINEAR)
    inside, outside = (
        departures[resampled(part, tones.shape, Image.Resampling.NEAREST)]
        for part in (inner, ~ndimage.binary_dilation(sheet))
    )
    if _skew(inside) > -1.5 or not outside.size:
        return None
    # A shadow also leaves such a shape, but it runs off the picture and is as smooth as the paper.
    at_border = np.concatenate([sheet[0], sheet[-1], sheet[:, 0], sheet[:, -1]]).mean()
    if at_border > 0.1 and np.median(np.abs(outside)) < 2 * np.median(np.abs(inside)) + _NOISE:
        return tones
    nearest = ndimage.distance_transform_edt(~inner, return_distances=False, return_indices=True)
    blank = resampled(ground[tuple(nearest)], tones.shape, Image.Resampling.BILINEAR)
    is_desk = ~resampled(ndimage.binary_erosion(hull), tones.shape, Image.Resampling.NEAREST)
    # The coarse cells miss a narrow strip of it.
    rim = ~resampled(
        ndimage.binary_erosion(hull, iterations=4), tones.shape, Image.Resampling.NEAREST
    )
    dark = ndimage.label(rim & (tones < midtone))[0]
    is_desk |= highest(np.isin(dark, np.setdiff1d(dark[is_desk], 0)), 7)
    return np.where(is_desk, blank, tones)


def _skew(departures: np.ndarray) -> float:
    squares = np.square(departures)
    return float(np.mean(squares * departures) / (squares.mean() + _NOISE**2) ** 1.5)
