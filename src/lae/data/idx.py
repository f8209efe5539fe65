"""The IDX format of MNIST and its relatives."""

import gzip
import re
import struct
import zlib
from math import prod
from pathlib import Path

import numpy as np

from lae.checks import check_memory
from lae.data.samples import Parts, Samples, paired

_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_NAME = re.compile(
    r"(.*?)(train|t10k|test)[-_.](images|labels)[-_.]idx\d[-_.]\w+(\.gz)?", re.IGNORECASE
)
ROLES = [("train", "images"), ("train", "labels"), ("test", "images"), ("test", "labels")]


def content(path: Path) -> bytes:
    """The file's bytes, unpacked. Browsers often unpack a .gz and keep its name."""
    raw = path.read_bytes()
    try:
        return gzip.decompress(raw) if raw.startswith(b"\x1f\x8b") else raw
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is a truncated or damaged gzip file") from error


def parse(data: bytes, path: Path) -> np.ndarray:
    if len(data) < 4 or data[:2] != b"\0\0" or data[2] not in _TYPES or len(data) < 4 + 4 * data[3]:
        raise ValueError(f"{path} is not an IDX file")
    dtype, start = np.dtype(_TYPES[data[2]]), 4 + 4 * data[3]
    shape = struct.unpack(f">{data[3]}I", data[4:start])
    if (promised := prod(shape) * dtype.itemsize) != len(data) - start:
        raise ValueError(
            f"{path}: its header promises {promised} bytes of data for the shape {shape}, "
            f"but {len(data) - start} follow"
        )
    check_memory(promised, str(path))
    return np.frombuffer(data, dtype, offset=start).reshape(shape).astype(dtype.newbyteorder("="))


def serialise(array: np.ndarray) -> bytes:
    """An IDX file of bytes."""
    header = struct.pack(f">HBB{array.ndim}I", 0, 0x08, array.ndim, *array.shape)
    return header + array.astype(np.uint8).tobytes()


def find(folder: Path) -> dict[str, dict[tuple[str, str], Path]]:
    """The IDX files in a folder, by their set's prefix and then by (part, kind)."""
    sets: dict[str, dict[tuple[str, str], Path]] = {}
    for path in sorted(folder.iterdir()):
        if (
            path.is_file()
            and not path.name.startswith(".")
            and (match := _NAME.fullmatch(path.name))
        ):
            prefix, part, kind = (group.lower() for group in match.groups()[:3])
            sets.setdefault(prefix, {})[part.replace("t10k", "test"), kind] = path
    return sets


def is_idx(path: Path) -> bool:
    return bool(_NAME.fullmatch(path.name))


def read(path: Path) -> Parts:
    """The set in a folder. One of its files stands for that file's part alone, if it is a test
    file, and otherwise for its whole set."""
    sets = find(path if path.is_dir() else path.parent)
    named = None if path.is_dir() else _NAME.fullmatch(path.name)
    if not named and len(sets) > 1:
        raise ValueError(
            f"{path} holds several sets ({', '.join(sets)}): name the training images of one"
        )
    prefix = named[1].lower() if named else next(iter(sets))
    files = sets[prefix]
    wanted = ["test"] if named and named[2].lower() != "train" else ["train", "test"]
    parts = [
        _part(files, part, prefix)
        for part in wanted
        if {(part, "images"), (part, "labels")} & set(files)
    ]
    return parts[0], parts[1] if len(parts) > 1 else None


def _part(files: dict[tuple[str, str], Path], part: str, prefix: str) -> Samples:
    images, labels = files.get((part, "images")), files.get((part, "labels"))
    if images is None:
        raise ValueError(f"{labels} has no file of images beside it")
    X = parse(content(images), images)
    y = None if labels is None else parse(content(labels), labels)
    if X.ndim < 2 or (y is not None and y.ndim != 1):
        raise ValueError(f"{images} must hold images, and {labels} one label for each")
    if prefix.startswith("emnist") and X.ndim == 3:  # EMNIST stores its images transposed
        X = np.ascontiguousarray(X.transpose(0, 2, 1))
    return paired(X, y, images, labels)
