import ast
from pathlib import Path

import pytest

import lae

PACKAGE = Path(lae.__file__).parent
# From the bottom up, as in docs/code.md.
LEVELS = """catalog paper_preset support storage backends steps ridge layers estimators selftaught
    export migrations data paper study cli""".split()  # noqa: SIM905


def level(module):
    return LEVELS.index(module.split(".")[1])


@pytest.mark.parametrize("part", LEVELS)
def test_imports_run_one_way(part):
    files = [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_bytes()))]
    imported = {
        f"{node.module}.{alias.name}"
        for node in nodes
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "lae"
        for alias in node.names
    } - {"lae.__version__"}
    assert files and not [name for name in imported if level(name) > LEVELS.index(part)]


def test_every_part_has_a_level():
    parts = {path.relative_to(PACKAGE).parts[0] for path in PACKAGE.rglob("*.py")}
    assert {part.removesuffix(".py") for part in parts} == {*LEVELS, "__init__"}
