"""The IDX format of MNIST and its relatives."""

import gzip
import re
import struct
import zlib
from math import prod
from pathlib import Path

import numpy as np

from lae.data import class_names
from lae.data.samples import Contents, Samples, paired, some
from lae.support.checks import check_memory

_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_NAME = re.compile(
    r"(.*?)(train|t10k|test)[-_.](images|labels)[-_.]idx\d[-_.]\w+(\.gz)?", re.IGNORECASE
)
ROLES = [("train", "images"), ("train", "labels"), ("test", "images"), ("test", "labels")]


def content(path: Path) -> bytes:
    """The file's bytes, unpacked, and no more than its header promises."""
    with path.open("rb") as raw:
        is_packed = raw.peek(2)[:2] == b"\x1f\x8b"  # browsers often unpack a .gz and keep its name
        file = gzip.GzipFile(fileobj=raw) if is_packed else raw
        try:
            header = file.read(4)
            header += file.read(4 * sum(header[3:]))
            dtype, shape = _header(header, path)
            check_memory(2 * (promised := prod(shape) * dtype.itemsize), f"{path}, by its header,")
            data = file.read(promised + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ValueError(f"{path} is a truncated or damaged gzip file") from error
    if len(data) != promised:
        raise ValueError(
            f"{path}: its header promises {promised} bytes of data for the shape {shape}, "
            f"but {len(data) if len(data) < promised else 'more'} follow: get the file again"
        )
    return header + data


def _header(data: bytes, path: Path) -> tuple[np.dtype, tuple[int, ...]]:
    if len(data) < 4 or data[:2] != b"\0\0" or data[2] not in _TYPES or len(data) < 4 + 4 * data[3]:
        raise ValueError(f"{path} is not an IDX file")
    return np.dtype(_TYPES[data[2]]), struct.unpack_from(f">{data[3]}I", data, 4)


def parse(data: bytes, path: Path) -> np.ndarray:
    """The array in what `content` gave."""
    dtype, shape = _header(data, path)
    array = np.frombuffer(data, dtype, offset=4 + 4 * len(shape)).reshape(shape)
    return array.astype(dtype.newbyteorder("="))


def serialise(array: np.ndarray) -> bytes:
    """An IDX file of bytes."""
    header = struct.pack(f">HBB{array.ndim}I", 0, 0x08, array.ndim, *array.shape)
    return header + array.astype(np.uint8).tobytes()


def find(folder: Path) -> dict[str, dict[tuple[str, str], Path]]:
    """The IDX files in a folder, by their set's prefix and then by (part, kind)."""
    sets: dict[str, dict[tuple[str, str], Path]] = {}
    for path in sorted(folder.iterdir()):
        if path.is_file() and is_idx(path) and (match := _NAME.fullmatch(path.name)):
            prefix, part, kind = (group.lower() for group in match.groups()[:3])
            sets.setdefault(prefix, {})[part.replace("t10k", "test"), kind] = path
    return sets


def is_idx(path: Path) -> bool:
    return bool(_NAME.fullmatch(path.name)) and not path.name.startswith(".")


def read(path: Path, alone: bool = False) -> Contents:
    """The set in a folder. One of its files stands for that file's part alone, if it is a test
    file or is wanted `alone`, and otherwise for its whole set."""
    sets = find(path if path.is_dir() else path.parent)
    named = None if path.is_dir() else _NAME.fullmatch(path.name)
    if not named and len(sets) > 1:
        raise ValueError(
            f"{path} holds several sets ({', '.join(sets)}): name the training images of one"
        )
    prefix = named[1].lower() if named else next(iter(sets))
    files = sets[prefix]
    wanted = ["test"] if named and named[2].lower() != "train" else ["train", "test"]
    contents, wanted = Contents(), wanted[: 1 if named and alone else None]
    for part in wanted:
        if {(part, "images"), (part, "labels")} & set(files):
            contents.parts[part] = _part(files, part, contents)
    if not named and (rest := [p.name for p in sorted(path.iterdir()) if p not in files.values()]):
        shown = [name for name in rest if not name.startswith(".")]
        contents.notes += [f"passed over {some(shown)}, beside the IDX files"] * bool(shown)
    return contents


def _part(files: dict[tuple[str, str], Path], part: str, contents: Contents) -> Samples:
    images, labels = files.get((part, "images")), files.get((part, "labels"))
    if images is None:
        raise ValueError(f"{labels} has no file of images beside it")
    X, y = parse(content(images), images), None
    if not 2 <= X.ndim <= 4 or (X.dtype.kind == "f" and not np.isfinite(X).all()):
        raise ValueError(f"{images} must hold images, without NaN or infinity")
    if labels is not None:
        y = parse(content(labels), labels)
        if y.shape[1:] == (8,) and y.dtype == np.int32:
            y = y[:, 0]
            contents.notes.append(f"took the first of {labels.name}'s 8 columns, as QMNIST has it")
        y = class_names.from_array(y, labels)
    if is_emnist(images) and X.ndim == 3:
        X = upright_emnist(X, contents)
    return paired(X, y, images, labels)


def is_emnist(path: Path) -> bool:
    return path.name.lower().startswith("emnist")


def upright_emnist(X: np.ndarray, contents: Contents) -> np.ndarray:
    contents.note("turned the images upright: EMNIST stores them transposed")
    return np.ascontiguousarray(X.swapaxes(1, 2))
