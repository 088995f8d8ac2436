"""Imports go down through the folders, never in a circle, and heavy libraries load only for use."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.metadata import version
from pathlib import Path

import pytest

from cuelab.experiments.design.paradigm import built_in_paradigms

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "model": [],
    "tables": ["model"],
    "stimuli": ["model.errors", "model.cache"],
    "experiments": ["model", "tables", "stimuli"],
    "analysis": ["model", "tables", "experiments.design"],
    "cli": ["model", "tables", "stimuli", "experiments", "analysis"],
}
# The parts of a folder, from the bottom up. Each may import only those in earlier lines.
ORDER = {
    "experiments": ["design", "visit", "station"],
    "analysis": [
        "parallel",
        "fitting mixed plan_migration people",
        "plan",
        "exclusions",
        "rows",
        "curves predictions",
        "comparison",
        "power sharing",
        "report",
    ],
}
# What draws or words a result, and the files through which users ask for that.
DISPLAY = ("matplotlib", "jinja2", "analysis.report", "analysis.mixed.summary")
SHOWS = ("analysis.report", "analysis.mixed.results", "stimuli.manifest", "cli")
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for folder in MAY_IMPORT
    for path in sorted((ROOT / folder).rglob("*.py"))
}


def imported_by(path):
    """Each module that a file imports, also inside functions. Ours are named without `cuelab.`."""
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.removeprefix("cuelab.") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            module = ".".join([*base, *filter(None, [node.module])]).removeprefix("cuelab.")
            for alias in node.names:
                inner = f"{module}.{alias.name}".lstrip(".")
                yield inner if inner in FILES else module


IMPORTS = [(name, other) for name, path in FILES.items() for other in set(imported_by(path))]
OURS = [(name, other) for name, other in IMPORTS if other in FILES]


def within(module, places):
    return f"{module}.".startswith(tuple(f"{place}." for place in places))


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_folder_imports_only_those_below_it(folder):
    allowed = [folder, *MAY_IMPORT[folder]]
    assert [(a, b) for a, b in OURS if within(a, [folder]) and not within(b, allowed)] == []


@pytest.mark.parametrize("folder", ORDER)
def test_the_parts_of_a_folder_import_only_those_below_them(folder):
    ranks = {f"{folder}.{p}": n for n, line in enumerate(ORDER[folder]) for p in line.split()}
    packages = {f"{folder}.{path.parent.name}" for path in (ROOT / folder).glob("*/__init__.py")}
    assert packages <= set(ranks)
    parts = {tuple(".".join(name.split(".")[:2]) for name in pair) for pair in OURS}
    assert [(a, b) for a, b in parts if a != b and ranks.get(a, 99) <= ranks.get(b, -1)] == []


def test_no_imports_run_in_a_circle():
    graph = {name: {b for a, b in OURS if a == name} for name in FILES}
    assert len(list(TopologicalSorter(graph).static_order())) == len(FILES)


def test_nothing_that_computes_imports_what_draws_or_words():
    assert [(a, b) for a, b in IMPORTS if within(b, DISPLAY) and not within(a, SHOWS)] == []


def test_only_the_station_touches_a_screen_or_speaker():
    devices = ["psychopy", "psychtoolbox", "pyglet", "PyQt6"]
    users = {tuple(name.split(".")[:2]) for name, other in IMPORTS if within(other, devices)}
    assert users == {("experiments", "station")}


def test_general_code_names_no_paradigm_and_none_of_its_columns():
    paradigms = built_in_paradigms()
    # These are also the words of general things: an item, an event's cue and frequency, and so on.
    everyday = {"item", "cue", "frequency", "picture", "size", "syllable", "token", "order"}
    own = {*paradigms, *(name for paradigm in paradigms.values() for name in paradigm.columns)}
    # The papers' own simulations, the meaning of old plans, and the finding of Kamin's effect.
    about_them = ("analysis.report.examples", "analysis.plan_migration", "analysis.report.findings")
    found = [
        (name, node.value)
        for name, path in FILES.items()
        if path.parent != ROOT / "experiments" and not within(name, about_them)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and node.value in own - everyday - {"competitor"}
    ]
    assert found == []


def test_help_loads_no_heavy_library():
    code = "import sys, cuelab.cli.main; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"numpy", "pandas", "numba", "pydantic", "matplotlib"} & set(loaded.stdout.split())


def test_the_version_is_shown_and_each_package_is_marked_as_typed(cuelab):
    assert re.fullmatch(rf"cuelab {version('cuelab')}\s", cuelab("--version").stdout)
    assert all((ROOT / folder / "py.typed").is_file() for folder in MAY_IMPORT)


def test_power_is_the_function_even_after_its_folder_is_imported():
    code = "import cuelab.analysis.power.runs, cuelab.analysis as a; assert callable(a.power)"
    subprocess.run([sys.executable, "-c", code], check=True)
