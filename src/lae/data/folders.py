"""Folders of pictures: a subfolder for each class, optionally under one for each part."""

import os
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lae.data import class_names, pictures
from lae.data.samples import (
    Contents,
    Samples,
    Wanted,
    counted,
    in_order,
    part_named,
    some,
    split_name,
)
from lae.data.walk import files_under, is_hidden


class _Folder(NamedTuple):
    path: Path
    loose: list[Path]  # the pictures directly in it
    subfolders: dict[str, list[Path]]  # the pictures at any depth in each that has some

    @classmethod
    def of(cls, path: Path, files: list[Path]) -> "_Folder":
        depth = len(path.parts)
        loose: list[Path] = []
        subfolders: dict[str, list[Path]] = defaultdict(list)
        for file in files:
            names = file.parts[depth:]
            (subfolders[names[0]] if len(names) > 1 else loose).append(file)
        return cls(path, loose, dict(subfolders))

    def child(self, name: str) -> "_Folder":
        return self.of(self.path / name, self.subfolders[name])

    def unwrapped(self) -> "_Folder":
        """An archive often puts everything in one further folder."""
        if self.loose or len(self.subfolders) != 1:
            return self
        inner = self.child(*self.subfolders)
        # A lone folder called train declares its subfolders classes, unless they are parts too.
        is_part = part_named(inner.path.name) and not inner.parts
        return inner.unwrapped() if inner.has_classes and not is_part else self

    @property
    def parts(self) -> dict[str, str]:
        """The subfolders that are named as parts, if any of them holds classes."""
        roles = {name: part for name in self.subfolders if (part := part_named(name))}
        return roles if any(self.child(name).has_classes for name in roles) else {}

    @property
    def has_classes(self) -> bool:
        return sum(map(len, self.subfolders.values())) > len(self.loose)


def _entries(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not is_hidden(path.name))


def picture_files(folder: Path, contents: Contents) -> list[Path]:
    """The pictures at any depth. The other files get a note."""
    found: list[Path] = []
    others: list[Path] = []
    for entry in _entries(folder):
        if entry.is_dir() and folder.resolve().is_relative_to(entry.resolve()):
            continue  # a link back
        # Each is walked on its own, since a class may be a link to a folder beside it.
        for file in files_under(entry) if entry.is_dir() else [entry]:
            (found if pictures.is_picture(file) else others).append(file)
    if copies := set(filter(pictures.is_annotated, found)):
        contents.note(f"passed over {counted(len(copies), 'picture')} that `lae read` annotated")
        found = [file for file in found if file not in copies]
    if others:
        names = some(file.relative_to(folder) for file in others)
        contents.note(f"passed over {counted(len(others), 'file')}, as not images: {names}")
    return found


def _note_barren(folder: _Folder, contents: Contents) -> None:
    barren = [p for p in _entries(folder.path) if p.name not in folder.subfolders and p.is_dir()]
    if barren:
        contents.note(
            f"passed over the folders {some(barren, 20)}: they hold no images of their own"
        )


def once_each(files: list[Path], contents: Contents) -> np.ndarray:
    """Which of the files to read, where links give one several names. Its own name wins."""
    real_folder = cache(os.path.realpath)
    chosen: dict[str, tuple[int, int]] = {}
    for index, file in enumerate(files):
        folder, name = os.path.split(file)
        is_link = os.path.islink(file)
        real = os.path.realpath(file) if is_link else os.path.join(real_folder(folder), name)
        rank = (is_link + (os.path.basename(real_folder(folder)) != file.parent.name), index)
        chosen[real] = min(chosen.get(real, rank), rank)
    kept = np.zeros(len(files), bool)
    kept[[index for _, index in chosen.values()]] = True
    if repeats := [files[index] for index in np.flatnonzero(~kept)]:
        contents.note(
            f"passed over {counted(len(repeats), 'link')} to pictures that are read already: "
            + some(repeats, 3)
        )
    return kept


def read(path: Path, wanted: Wanted) -> Contents:
    contents = Contents()
    top = _Folder.of(path, picture_files(path, contents)).unwrapped()
    if not (top.loose or top.subfolders):
        raise ValueError(f"{path} holds neither IDX files nor a subfolder of images for each class")
    listing = _listing(_parts(top, contents), contents)
    files, names, parts = (np.array(column, object) for column in zip(*listing, strict=True))
    kept = once_each(files.tolist(), contents)
    if not wanted.training and (tests := kept & (parts == "test") & (names != "")).any():
        kept = tests
    prepare = wanted.prepare or pictures.at_commonest_size(files[kept].tolist())
    if wanted.choose and (tried := kept & (parts == "train")).any():
        prepare = (
            wanted.choose(files[tried].tolist(), names[tried], prepare, contents.found) or prepare
        )
    X, is_read = pictures.read_files(files[kept].tolist(), prepare, contents)
    if not len(X):
        raise ValueError(f"no picture in {path} could be read. {contents.unread[0]}")
    files, names, parts = (column[kept] for column in (files, names, parts))
    has_pictures = {"", *names[is_read & (parts == "train")]}
    for name, part, reason in zip(names[~is_read], parts[~is_read], contents.unread, strict=True):
        if part == "train" and name not in has_pictures:
            contents.lost_classes.setdefault(name, reason)
    files, names, parts = (column[is_read] for column in (files, names, parts))
    y = np.zeros(len(X), int)
    if (has_label := names != "").any():
        labels = class_names.from_text(names[has_label].tolist())
        (y := y.astype(labels.dtype))[has_label] = labels
    for part in set(parts):
        rows = parts == part
        samples = Samples(X, y if has_label[rows].all() else None, files)
        contents.parts[part] = samples if rows.all() else samples.take(rows)
    contents.parts = in_order(contents.parts)
    return contents


def _parts(top: _Folder, contents: Contents) -> list[tuple[str, _Folder]]:
    """Each part's folder. Without parts, the top folder is the one."""
    children = {name: top.child(name) for name in top.subfolders}
    roles = top.parts
    others = [name for name in children if name not in roles]
    if not roles or (others and set(roles.values()) in ({"validation"}, {"test"})):
        _refuse_unclear_parts(top, children)
        return [("train", top)]
    if others and len(set(roles.values())) < 2:
        raise ValueError(
            f"in {top.path}, {some(roles)} looks like a part and {some(others)} like classes: name "
            "the folder that holds the classes, or put them all in a folder called train"
        )
    _note_barren(top, contents)
    if others or top.loose:
        names = some([*others, *(file.name for file in top.loose)])
        contents.note(f"passed over the pictures of {names}: they are in no part")
    for part, count in Counter(roles.values()).items():
        if count > 1:
            joined = some(name for name in roles if roles[name] == part)
            contents.note(f"joined {joined} as the {part} part")
    return [(part, _inside(children[name])) for name, part in roles.items()]


def _inside(part: _Folder) -> _Folder:
    """Past folders such as train/train or train/images, which only hold the classes."""
    while not part.loose and len(part.subfolders) == 1:
        if not (inner := part.child(*part.subfolders)).has_classes:
            break
        part = inner
    return part


def _refuse_unclear_parts(top: _Folder, children: dict[str, _Folder]) -> None:
    names = [split_name(name) for name in children]
    roles, other_words = {role for role, _ in names}, {words for _, words in names}
    if len(roles) > 1 and all(roles) and len(other_words) == 1:
        raise ValueError(
            f"{top.path} has the parts {some(children)}, but they hold no subfolder for each class"
        )
    if 1 < len(children) <= 3 and all(child.has_classes for child in children.values()):
        shared = set.intersection(*(set(child.subfolders) for child in children.values()))
        if len(shared) > 1:
            raise ValueError(
                f"in {top.path}, {some(children)} all hold {some(sorted(shared))}, and "
                "either could be the classes: call the parts train and test, or put the classes "
                "in a folder called train"
            )


def _listing(found: list[tuple[str, _Folder]], contents: Contents) -> list[tuple[Path, str, str]]:
    """Each picture with its class, or "" if it has none, and its part."""
    listing = []
    trained = {name for part, folder in found if part == "train" for name in folder.subfolders}
    for part, folder in found:
        _note_barren(folder, contents)
        classes = class_names.spelt_as(trained, folder.subfolders)
        is_labelled = bool(classes) if part == "train" else folder.has_classes
        if len(classes) == 1 and trained and trained.isdisjoint(classes.values()):
            is_labelled = False  # such as test/unknown
        for name, files in folder.subfolders.items():
            listing += [(file, classes[name] * is_labelled, part) for file in files]
        if not is_labelled:
            listing += [(file, "", part) for file in folder.loose]
        elif folder.loose:
            contents.note(
                f"passed over {counted(len(folder.loose), 'picture')} in no class folder: "
                + some(folder.loose, 3)
            )
    return listing
