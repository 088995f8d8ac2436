"""calmr's table: a row for each group, with its name and then a column for each phase."""

import re
from pathlib import Path

from ...model.errors import InputError
from ...tables.grid import read_grid
from ...tables.problems import notice
from .design_format import DesignFile, Keys

# R writes NA for an empty cell, and people write a dash.
_SKIPPED = re.compile(r"|NA|N/A|[-–—]+")
_FLAGS = {"TRUE", "FALSE"}


def read_design_table(path: Path) -> tuple[DesignFile, dict[Keys, str]]:
    """The design, and the row and column of each phase's trials for each group."""
    grid = read_grid(path, path.read_bytes(), None, False)
    rows = {n + 1: row for n in range(len(grid.lengths)) if any(row := grid.row(n))}
    for number in [n for n in rows if sum(map(bool, rows[n])) == 1 and n <= grid.header]:
        notice(f"{path}, row {number} is taken for a title: {''.join(rows.pop(number))}")
    numbers = list(rows)[1:]
    columns = [column for column in zip(*rows.values(), strict=True) if any(column)]
    if columns and columns[0] == ("", *map(str, range(1, len(rows)))):
        del columns[0]  # R's row numbers.
    if len(columns) < 2 or not numbers or any(re.search("[#>+]", c[0]) for c in columns):
        raise InputError(
            f"{path} needs a first row that names the columns (group, then each phase), and "
            "below it a row for each group."
        )
    groups = columns[0][1:]
    for number, group in zip(numbers, groups, strict=True):
        if not group or groups.count(group) > 1 or re.match(r"!?\d+ *[#A-Z(].*[-+>]", group):
            raise InputError(f"{path}, row {number}: begin with a name of the group's own.")
    phases: dict[str, dict[str, str]] = {}
    for name, *cells in columns[1:]:
        if phases and _FLAGS >= {cell.upper() for cell in cells if cell} != set():
            # Older tables follow each phase with a column that says whether to shuffle it.
            last = phases[next(reversed(phases))]
            for group, cell in zip(groups, cells, strict=True):
                last[group] += "!" * (cell.upper() == "TRUE" and last[group][:1] not in "!")
        elif not name or name in phases:
            raise InputError(f"{path}: give each phase's column a name of its own.")
        else:
            trials = ["" if _SKIPPED.fullmatch(cell) else cell for cell in cells]
            phases[name] = dict(zip(groups, trials, strict=True))
    places: dict[Keys, str] = {
        ("phases", name, "trials", group): f"{path}, row {number}, column {name}"
        for name in phases
        for number, group in zip(numbers, groups, strict=True)
    }
    tables = {name: {"trials": trials} for name, trials in phases.items()}
    return DesignFile.checked({"order": "written", "phases": tables}, path), places
