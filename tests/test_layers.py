"""Each folder imports only the folders below it, and heavy libraries only where they are used."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "model": set(),
    "tables": {"model"},
    "stimuli": {"model"},
    "experiments": {"model", "tables", "stimuli"},
    "analysis": {"model", "tables", "experiments"},
    "cli": {"model", "tables", "stimuli", "experiments", "analysis"},
}


def imports(path):
    """The absolute name of everything that a file imports, also inside functions."""
    package = ["cuelab", *path.relative_to(ROOT).parts[:-1]]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else []
            for alias in node.names:
                yield ".".join([*base, *filter(None, [node.module]), alias.name])


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_folder_imports_only_those_below_it(folder):
    names = {name for path in (ROOT / folder).rglob("*.py") for name in imports(path)}
    assert {n.split(".")[1] for n in names if n.startswith("cuelab.")} <= {
        folder,
        *MAY_IMPORT[folder],
    }


def test_only_the_station_imports_psychopy():
    users = {
        path.relative_to(ROOT).parts[:2]
        for folder in MAY_IMPORT
        for path in (ROOT / folder).rglob("*.py")
        if any(name.startswith(("psychopy", "psychtoolbox")) for name in imports(path))
    }
    assert users == {("experiments", "station")}


def test_help_loads_no_heavy_library():
    code = "import sys, cuelab.cli.main; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"numpy", "pandas", "numba", "pydantic", "matplotlib"} & set(loaded.stdout.split())
