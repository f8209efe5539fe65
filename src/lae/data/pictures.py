"""Image files as pixels."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener
from tqdm import tqdm

from lae.data.samples import Contents, Find, Found, Prepare
from lae.support.checks import check_memory
from lae.support.parallel import thread_count

Result = TypeVar("Result")

ANNOTATION = "Read by lae"  # the comment in a copy that `lae read` has drawn on
MAX_SIDE = 128  # larger pictures in a folder are shrunk to this, unless a shape is given
# Pillow only identifies these, or runs another program on them.
_NOT_PICTURES = {"BUFR", "EPS", "GRIB", "HDF5", "MPEG", "WMF"}
# It cannot open these, but they must be named as pictures that failed.
_UNSUPPORTED = {".dcm", ".dicom", ".jxl", ".svg", ".dng", ".cr2", ".nef", ".arw"}
_SNIFFED = ["PNG", "JPEG", "TIFF", "GIF", "WEBP", "BMP", "HEIF"]  # under another suffix, or none
_TIMED_FILES = 4
_WORTH_PROCESSES = 4  # seconds of reading; they take over one to start
_MOST_PROCESSES = 16

register_heif_opener()


@cache
def _suffixes() -> set[str]:
    formats = Image.registered_extensions()
    return {s for s, name in formats.items() if name in Image.OPEN and name not in _NOT_PICTURES}


def is_picture(path: Path) -> bool:
    if (suffix := path.suffix.lower()) in _suffixes() or suffix in _UNSUPPORTED:
        return True
    if path.is_file():
        with suppress(OSError, ValueError), Image.open(path, formats=_SNIFFED):
            return True
    return False


def is_annotated(path: Path) -> bool:
    with suppress(OSError), path.open("rb", buffering=0) as file:
        return ANNOTATION.encode() in file.read(200)  # JPEG and PNG both put their comment first
    return False


def open_picture(path: Path, in_full: bool = False) -> Image.Image:
    """The picture as a viewer shows it: upright, opaque, and in mode L or RGB, or F if deeper."""
    try:
        # Given a path, Pillow maps an uncompressed TIFF, and then scrambles one that is turned.
        with path.open("rb") as file, Image.open(file) as picture:
            _refuse_a_stack(picture)
            is_cut_to_bytes = picture.mode[0] not in "IF" and ";16" in str(picture.tile)
            if not in_full:
                picture.draft(None, (1024, 1024))  # large JPEGs decode at a fraction of their size
            picture.load()
            ImageOps.exif_transpose(picture, in_place=True)
    except UnidentifiedImageError as error:
        raise ValueError("it is damaged, or its format is not read: save it as PNG") from error
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"it is not a readable image ({error})") from error
    if is_cut_to_bytes and np.ptp(np.asarray(picture.convert("RGB")), axis=(0, 1)).max() < 16:
        raise ValueError("its 16-bit colours are too faint for 8 bits: give them in an .npz")
    return as_picture(picture)


def as_picture(picture: Any) -> Image.Image:
    """The same in full, for a path, a Pillow image or (height, width[, channels]) pixels."""
    if isinstance(picture, str | os.PathLike):
        return open_picture(Path(picture), in_full=True)
    if not isinstance(picture, Image.Image):
        picture = _from_pixels(np.asarray(picture))
    elif picture.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        picture = ImageOps.exif_transpose(picture)
    if picture.mode[0] in "IF":  # 16 and 32 bits, which Pillow's conversion would clip
        if not np.isfinite(values := np.asarray(picture, np.float32)).all():
            raise ValueError("it holds NaN or infinity")
        return Image.fromarray(values)
    if picture.has_transparency_data:
        return _on_background(picture.convert("RGBA"))
    return (
        picture
        if picture.mode in ("L", "RGB")
        else picture.convert("L" if picture.mode == "1" else "RGB")
    )


def _from_pixels(pixels: np.ndarray) -> Image.Image:
    if pixels.ndim < 2 or pixels.shape[2:] not in ((), (1,), (3,), (4,)) or not pixels.size:
        raise ValueError(f"a picture is (height, width[, channels]), not of shape {pixels.shape}")
    if pixels.dtype == np.uint8 and pixels.shape[2:] != (1,):
        return Image.fromarray(pixels)
    return Image.fromarray(np.atleast_3d(pixels)[..., :3].mean(axis=2, dtype=np.float32))


def _refuse_a_stack(picture: Image.Image) -> None:
    """A second page of another size is only a thumbnail."""
    if picture.format == "TIFF" and getattr(picture, "is_animated", False):
        size = picture.size
        picture.seek(1)
        if picture.size == size:
            raise ValueError("it holds several pages: save each as a file")
        picture.seek(0)


def in_grey_bytes(picture: Image.Image) -> Image.Image:
    if picture.mode != "F":
        return picture.convert("L")
    values = np.asarray(picture) - np.asarray(picture).min()
    return Image.fromarray(np.rint(values * (255 / (values.max() or 1))).astype(np.uint8))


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
    if shape[2:] not in ((), (1,), (3,)):
        raise ValueError(f"a picture has 1 or 3 channels, not {shape[2]}")
    if picture.mode == "F" and shape[2:] == (3,):
        return np.dstack([resized(picture, shape[:2])] * 3)
    mode = "RGB" if shape[2:] == (3,) else "F" if picture.mode == "F" else "L"
    if picture.mode != mode:
        picture = picture.convert(mode)
    if picture.size != (shape[1], shape[0]):
        picture = picture.resize((shape[1], shape[0]), Image.Resampling.LANCZOS)
    return np.asarray(picture).reshape(shape)


def resampled(values: np.ndarray, shape: tuple[int, ...], way: Image.Resampling) -> np.ndarray:
    return np.asarray(Image.fromarray(values).resize((shape[1], shape[0]), way))


def each_picture(
    function: Callable[[Image.Image], Result], files: Sequence[Path]
) -> Iterator[Result | ValueError]:
    """The result for each file in turn, or why it has none."""
    seconds = []
    for path in files[:_TIMED_FILES]:
        started, result = time.perf_counter(), _attempt(function, path)
        seconds.append(time.perf_counter() - started)
        yield result
    rest = files[_TIMED_FILES:]
    if len(rest) * min(seconds, default=0) < _WORTH_PROCESSES:
        yield from (_attempt(function, path) for path in rest)
        return
    # Threads would mostly wait for the interpreter. A process may have started in another folder.
    tasks = (delayed(_attempt)(function, path.absolute()) for path in rest)
    yield from Parallel(min(thread_count(), _MOST_PROCESSES), return_as="generator")(tasks)


def _attempt(function: Callable[[Image.Image], Result], path: Path) -> Result | ValueError:
    try:
        return function(open_picture(path))
    except ValueError as error:
        return error


def read_files(
    files: list[Path], prepare: Prepare | Find | None, contents: Contents
) -> tuple[np.ndarray, np.ndarray]:
    """The pixels, and which files gave them. Each of the others is added to `contents.unread`.

    A file that is in `contents.found` is not read again.
    """
    prepare = prepare or at_commonest_size(files)
    images, is_read = [], np.ones(len(files), bool)
    known = contents.found.copy()
    results: Iterator[Any] = each_picture(
        prepare, [path for path in files if str(path) not in known]
    )
    progress = tqdm(files, "reading", unit="image", leave=False, disable=None, delay=1)
    for index, path in enumerate(progress):
        if isinstance(result := known.get(str(path)) or next(results), ValueError):
            is_read[index] = False
            contents.unread.append(f"{path}: {result}")
            continue
        if isinstance(result, Found):
            contents.found[str(path)], result = result, result.pixels
        images.append(result)
        if len(images) == 1:
            check_memory(2.0 * len(files) * images[0].nbytes, f"reading {len(files):,} images")
    return stacked(images) if images else np.empty((0, 0)), is_read


def stacked(images: list[np.ndarray]) -> np.ndarray:
    """All in colour, if any of them is."""
    if len({image.ndim for image in images}) > 1:
        images = [image if image.ndim == 3 else np.dstack([image] * 3) for image in images]
    return np.stack(images)


def at_commonest_size(files: list[Path]) -> Prepare:
    """In colour only for a picture that has any."""
    found = each_picture(lambda picture: picture.size, files[:: max(1, len(files) // 200)])
    sizes = Counter(size for size in found if isinstance(size, tuple))
    width, height = max(sizes, key=sizes.__getitem__, default=(MAX_SIDE, MAX_SIDE))
    shrink = min(1, MAX_SIDE / max(width, height))
    size = max(1, round(height * shrink)), max(1, round(width * shrink))

    def prepare(picture: Image.Image) -> np.ndarray:
        if picture.mode != "RGB":
            return resized(picture, size)
        pixels = resized(picture, (*size, 3))
        return pixels if (pixels != pixels[..., :1]).any() else pixels[..., 0]

    return prepare
