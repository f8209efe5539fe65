"""Give each of the user's data sets a results folder that no other set writes to."""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path

from lae.catalog import DATASETS

# What the project itself keeps in results/, and the page that `publish` keeps in docs/results/.
_RESERVED = {
    *DATASETS,
    *("quick", "data", "fits", "timings", "logs", "stamps", "tuning", "self_taught"),
    *("benchmarks", "readme", "published", "sensitivity"),
}
_OWNER = "source.txt"


def claim(root: Path, source: Path) -> Path:
    """The folder of the set's name or, if another set has that, one with a checksum of its path."""
    source = source.resolve()
    # Where the checkout holds both, it can be moved or copied without losing its results.
    portable = all(path.is_relative_to(Path.cwd()) for path in (source, root.resolve()))
    address = os.fsencode(os.path.relpath(source, root.resolve()) if portable else source)
    plain = root / _name(source)
    # No name has a dot, so this is never another set's plain folder.
    marked = root / f"{plain.name}.{hashlib.sha256(address).hexdigest()[:12]}"
    if marked.exists():
        return marked
    if _is_free(plain) or _stamped_source(plain) == source:
        _record(plain, address)
    if _recorded_source(plain) == source:
        return plain
    _record(marked, address)
    return marked


def _name(source: Path) -> str:
    name = source.name
    if not source.is_dir():
        name = Path(re.sub(r"\.gz$", "", name, flags=re.IGNORECASE)).stem
    name = re.sub(r"[^\w-]+", "_", name) or "set"
    return f"own-{name}" if name.lower() in _RESERVED else name


def _is_free(folder: Path) -> bool:
    return not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))


def _record(folder: Path, address: bytes) -> None:
    """Of two runs that start together, only one can create the file."""
    folder.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError), (folder / _OWNER).open("xb") as file:
        file.write(address + b"\n")


def _recorded_source(folder: Path) -> Path | None:
    if not (file := folder / _OWNER).exists():
        return None
    return (folder.parent / os.fsdecode(file.read_bytes().removesuffix(b"\n"))).resolve()


def _stamped_source(folder: Path) -> Path | None:
    """Folders of version 0.1.0 name their set only in a stamp."""
    if not (file := folder / "stamps/data.json").exists():
        return None
    dataset = json.loads(file.read_text("utf-8"))["dataset"]
    return None if dataset in DATASETS else Path(dataset).expanduser().resolve()
