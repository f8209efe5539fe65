"""Image files, and folders of them with a subfolder for each class."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from tqdm import tqdm

from lae.checks import check_memory
from lae.data.samples import Parts, Samples, typed_labels

MAX_SIDE = 128  # larger pictures in a folder are shrunk to this, unless a shape is given
Prepare = Callable[[Image.Image], np.ndarray]


@cache
def _suffixes() -> set[str]:
    return {suffix for suffix, name in Image.registered_extensions().items() if name in Image.OPEN}


def is_picture(path: Path) -> bool:
    # HEIC cannot be opened, but a phone's photos must give an error and not be passed over.
    return path.suffix.lower() in _suffixes() or path.suffix.lower() == ".heic"


def open_picture(path: Path) -> Image.Image:
    """The picture as a viewer shows it: upright, opaque, and in mode L or RGB."""
    try:
        with Image.open(path) as picture:
            picture.draft(None, (1024, 1024))  # large JPEGs decode at a fraction of their size
            picture.load()
            ImageOps.exif_transpose(picture, in_place=True)
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"{path} is not a readable image: {error}") from error
    if picture.mode[0] in "IF":  # 16 and 32 bits, which Pillow's conversion would clip
        values = np.asarray(picture, np.float32).clip(0)
        return Image.fromarray(np.rint(values * (255 / (values.max() or 1))).astype(np.uint8))
    if picture.has_transparency_data:
        return _on_background(picture.convert("RGBA"))
    return (
        picture
        if picture.mode in ("L", "RGB")
        else picture.convert("L" if picture.mode == "1" else "RGB")
    )


def _on_background(picture: Image.Image) -> Image.Image:
    """Fill transparency with the paper's tone or, if there is only ink, the ink's opposite."""
    alpha = np.asarray(picture.getchannel("A"))
    shown = np.asarray(picture.convert("L"))[alpha >= alpha.max() / 2]
    tone = int(np.median(shown))
    if np.ptp(shown) < 96 or (alpha > 0).mean() < 0.35:
        tone = 0 if tone > 127 else 255
    return Image.alpha_composite(
        Image.new("RGBA", picture.size, (tone, tone, tone)), picture
    ).convert("RGB")


def resized(picture: Image.Image, shape: tuple[int, ...]) -> np.ndarray:
    """Pixels of shape (height, width) or (height, width, 1 or 3)."""
    mode = "RGB" if shape[2:] == (3,) else "L"
    if picture.mode != mode:
        picture = picture.convert(mode)
    if picture.size != (shape[1], shape[0]):
        picture = picture.resize((shape[1], shape[0]), Image.Resampling.LANCZOS)
    return np.asarray(picture).reshape(shape)


def _visible(paths: Iterable[Path]) -> list[Path]:
    shown = (path for path in paths if not path.name.startswith((".", "__MACOSX")))
    return sorted(shown, key=lambda path: path.name)


def picture_files(folder: Path) -> list[Path]:
    files = []
    for path in _visible(folder.iterdir()):
        files += picture_files(path) if path.is_dir() else [path] * is_picture(path)
    return files


def read_files(files: list[Path], prepare: Prepare | None) -> np.ndarray:
    """Without `prepare`: at the commonest size, and in colour only if some picture has any."""
    if prepare is None:
        some = (open_picture(path).size for path in files[:: max(1, len(files) // 200)])
        ((width, height), _), *_ = Counter(some).most_common()
        shrink = min(1, MAX_SIDE / max(width, height))
        size = max(1, round(height * shrink)), max(1, round(width * shrink))
        check_memory(6.0 * len(files) * size[0] * size[1], f"reading {len(files):,} images")

        def prepare(picture: Image.Image) -> np.ndarray:
            if picture.mode == "L":
                return resized(picture, size)
            pixels = resized(picture, (*size, 3))
            return pixels if (pixels != pixels[..., :1]).any() else pixels[..., 0]

    images = []
    for path in tqdm(files, "reading", unit="image", leave=False, disable=None, delay=1):
        picture = open_picture(path)
        try:
            images.append(prepare(picture))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error
    if len({image.ndim for image in images}) > 1:
        images = [image if image.ndim == 3 else np.dstack([image] * 3) for image in images]
    return np.stack(images)


def read(folder: Path, prepare: Prepare | None) -> Parts:
    """Class subfolders, either directly in the folder or under `train` and `test`."""
    children = {path.name.lower(): path for path in _visible(folder.iterdir()) if path.is_dir()}
    train, test = (
        next((children[name] for name in names if name in children), None)
        for names in (("train", "training"), ("test", "testing", "val", "valid", "validation"))
    )
    roots = [root for root in (train, test) if root] if train else [folder]
    listings = [_labelled_files(root) for root in roots]
    files, names = zip(*(item for listing in listings for item in listing), strict=True)
    whole = Samples(read_files(list(files), prepare), typed_labels(list(names)))
    if len(roots) == 1:
        return whole, None
    rows, n_train = np.arange(len(files)), len(listings[0])
    return whole.take(rows[:n_train]), whole.take(rows[n_train:])


def _labelled_files(root: Path) -> list[tuple[Path, str]]:
    classes = [path for path in _visible(root.iterdir()) if path.is_dir()]
    if not (listing := [(file, path.name) for path in classes for file in picture_files(path)]):
        raise ValueError(f"{root} holds neither IDX files nor a subfolder of images for each class")
    return listing
