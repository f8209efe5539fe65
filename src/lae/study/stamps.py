"""Stamps: small files that change exactly when something a result depends on changes.

Snakemake does not see edits to imported modules, and without `.snakemake/` it does not see changed
parameters either. It always sees a newer input, so each rule has a stamp among its inputs.
"""

import ast
import hashlib
import json
import os
import subprocess
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

import lae
from lae.catalog import MODELS
from lae.data.walk import files_under
from lae.support.atomic import write_text

PACKAGE = Path(lae.__file__).parent

# The modules of each stage. Any file that is not listed counts as part of the ELM algorithms, so
# a new module can cause a needless rerun but never a stale result. The exception is a layer
# that the package does not import: it counts only for the models that name it.
_STAGES = {
    "data": ["data/*.py"],
    "self_taught": ["selftaught/*.py", "study/self_taught.py"],
    "tuning": ["study/tuning.py"],
    "sensitivity": ["study/sensitivity.py"],
    "plots": ["study/plots/*.py"],
    "tables": [
        "study/table_text.py",
        *(f"study/{name}.py" for name in ("names", "results", "tables", "predictions")),
        *(f"study/{name}.py" for name in ("claims", "checks", "crossover", "evidence")),
        *(f"study/{name}.py" for name in ("intervals", "verdicts", "published", "plan")),
    ],
    "report": ["study/report.*", "study/captions.py"],
    # The stamps hold what these give: a model's settings, and the config's values.
    "none": [
        "cli/*.py",
        "paper/*.py",
        "export.py",
        "migrations.py",
        "support/startup.py",
        "catalog.py",
        "tuned.json",
        "paper.json",
        "study/config.py",
        "study/folders.py",
        "study/stamps.py",
        "study/logs.py",
        "study/resources.py",
        "study/variants.py",
    ],
}
_ALSO = {
    "data": ["support/images.py", "support/looks.py", "study/records.py"]
}  # which the algorithms use too
_LIBRARIES = {
    "algorithms": ["numpy", "scipy", "scikit-learn", "onnxruntime"],
    "plots": ["matplotlib"],
}


def _files(patterns: Iterable[str]) -> set[Path]:
    return {path for pattern in patterns for path in PACKAGE.glob(pattern)}


def _checksum(files: set[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(files))).hexdigest()


def _layer_files(*modules: str) -> set[Path]:
    """The files of `lae.layers` that importing these modules runs."""
    found: set[Path] = set()
    waiting = list(modules)
    while waiting:
        if not (module := waiting.pop()).startswith("lae.layers"):
            continue
        stem = module.removeprefix("lae.").replace(".", "/")
        for file in _files([f"{stem}.py", f"{stem}/__init__.py"]) - found:
            found.add(file)
            waiting += _imports(file)
    return found


@cache
def _imports(file: Path) -> list[str]:
    """Every name that the file imports and that may be a module."""
    package, names = ".".join(file.parent.relative_to(PACKAGE.parent).parts), []
    for node in ast.walk(ast.parse(file.read_bytes(), file)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names += [module, *(f"{module}.{alias.name}" for alias in node.names)]
    return names


def layer_code(model: str) -> str:
    """A checksum of the model's layers, which covers those in files of their own."""
    modules = (f"lae.layers.{kind}".rpartition(".")[0] for kind, _ in MODELS[model].layers)
    return _checksum(_layer_files(*modules))


def code(*stages: str) -> dict[str, Any]:
    """Checksums of the stages' code, with the versions of their libraries."""
    described = {}
    for stage in stages:
        if stage == "algorithms":
            files = _files(["**/*.py"]).difference(*map(_files, _STAGES.values()))
            files -= _files(["layers/**/*.py"]) - _layer_files("lae.layers", "lae.layers.stack")
        else:
            files = _files(_STAGES[stage] + _ALSO.get(stage, []))
        described[stage] = _checksum(files)
        described.update({name: version(name) for name in _LIBRARIES.get(stage, [])})
    return described


def listing(path: Path) -> str:
    """A checksum of the names, sizes and times of the files that a user's data set is read from."""
    if path.is_dir():
        files = files_under(path)
    elif "idx" in path.name.lower():  # one IDX file stands for the others beside it
        files = sorted(path.parent.glob("*[iI][dD][xX]*"))
    else:
        files = [path]
    top = path.resolve()

    @cache
    def target(link: Path) -> str:
        """Archives give their files one time, so only this may show that a link was turned."""
        return os.path.relpath(os.path.realpath(link), top)

    def entry(file: Path) -> tuple[str, str, int, int]:
        stat = file.stat() if os.path.exists(file) else file.lstat()
        place = target(file if file.is_symlink() else file.parent)
        return str(file), place, stat.st_size, stat.st_mtime_ns

    return hashlib.sha256(repr([entry(file) for file in files]).encode()).hexdigest()


def commit(checkout: str | Path) -> str:
    try:
        describe = ["git", "describe", "--always", "--dirty", "--abbrev=12"]
        return subprocess.run(
            describe, cwd=checkout, check=True, capture_output=True, text=True
        ).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return "not a git checkout"


def update(path: Path, content: dict[str, Any]) -> None:
    """Write the stamp, unless it already says this."""
    text = json.dumps(content, indent=1, sort_keys=True)
    if not path.exists() or path.read_text("utf-8") != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, text)
