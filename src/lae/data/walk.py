"""The files in a folder, for sets that are put together from links."""

import os
from collections import deque
from pathlib import Path


def is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX"))


def files_under(folder: Path) -> list[Path]:
    """The files at any depth, sorted, without hidden files and folders.

    Links are followed, but never back to an ancestor, and no folder is entered twice: one that is
    also linked to is listed under its own name. A broken link or an unreadable folder is listed
    like a file, so that whoever opens it can name it.
    """
    files, entered = [], set()
    above = {parent.resolve() for parent in Path(os.path.abspath(folder)).parents}
    pending = deque([(folder, above)])
    while pending:
        current, ancestors = pending.popleft()
        if (real := current.resolve()) in entered:
            continue
        entered.add(real)
        try:
            with os.scandir(current) as scan:
                entries = sorted(scan, key=lambda entry: entry.name)
        except PermissionError:
            files.append(current)
            continue
        ancestors = ancestors | set(real.parents)
        for entry in entries:
            if is_hidden(entry.name):
                continue
            path = current / entry.name
            if entry.is_dir(follow_symlinks=False):
                pending.appendleft((path, ancestors))
            elif entry.is_symlink() and os.path.isdir(path):
                if path.resolve() not in ancestors:
                    pending.append((path, ancestors))  # after every real folder
            elif entry.is_symlink() or entry.is_file():
                files.append(path)
    return sorted(files)
