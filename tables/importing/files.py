"""Another program's files: which they are, in what order, and that none is there twice."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

import pandas as pd

from ...model.errors import InputError
from ..columns import sorted_levels
from ..problems import listing
from ..reader import Source, read_tables, tables_in

Files = str | Path | Iterable[str | Path]
_COPY = re.compile(r"( ?\(\d+\)|( -)? (copy|kopie|copie|copia)( \d+)?)+$|^copy of ", re.IGNORECASE)


def table_files(files: Files) -> list[Path]:
    """Each file once, in the order given, with folders and patterns such as `*.csv` opened.

    Files in the order of the alphabet, as a folder or a shell gives them, have 2 put before 10.
    """
    found: dict[Path, Path] = {}
    for given in _by_number(list(map(Path, [files] if isinstance(files, str | Path) else files))):
        paths = tables_in(given) if given.is_dir() else [given]
        if "*" in given.name and not given.exists():  # Windows' shells leave this to us.
            paths = sorted(given.parent.glob(given.name.replace("**", "*")))
        if not paths:
            raise InputError(f"{given}: there is no .csv, .tsv or .xlsx file.")
        found |= {path.resolve(): path for path in _by_number(paths)}
    if not found:
        raise InputError("There are no files to import.")
    return list(found.values())


def _by_number(paths: list[Path]) -> list[Path]:
    names = list(map(str, paths))
    letters = sorted(names, key=lambda name: re.sub(r"[\W_]", "", name.lower()))
    if paths != sorted(paths) and names not in (sorted(names), sorted_levels(names), letters):
        return paths
    return sorted(
        paths,
        key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(30), str(p.parent / p.stem).lower()),
    )


def read_export(
    paths: list[Path], encoding: str | None, numeric: Collection[str], text: Collection[str] = ()
) -> tuple[pd.DataFrame, Source]:
    """The rows of all files. A drop-out's may be empty or cut short."""
    table, source = read_tables(
        paths, encoding=encoding, text=text, numeric=numeric, dropouts=set(paths)
    )
    if table.empty:
        raise InputError(f"There are no rows of data in {listing(paths, 5)}.")
    seen: dict[tuple[str, str], Path] = {}
    for path in (paths[file] for file in pd.unique(source.file)):
        first = seen.setdefault((_original(path), table.attrs["inputs"][str(path)]), path)
        if first != path:
            raise InputError(f"{path} is a copy of {first}. Move one away.")
    return table, source


def check_joined_once(rows: pd.DataFrame, participants: pd.Series, source: Source) -> None:
    """Raise InputError if, of the files that are joined for someone, one looks like a copy."""
    hashes = pd.util.hash_pandas_object(rows.loc[participants.index], index=False)
    parts = hashes.groupby([participants, source.file[participants.index]], sort=False).sum()
    seen: dict[tuple[str, object], Path] = {}
    for (person, file), content in zip(parts.index, parts, strict=True):
        path = source.paths[file]
        for sign in (content, path.parent / f"{_original(path)}.csv"):
            if (first := seen.setdefault((person, sign), path)) != path:
                raise InputError(
                    f"{path} looks like a second download of {first}, for participant {person!r}. "
                    "Move one away. If they are different parts, name them so and tell them apart "
                    'in the map, as with columns.part = "{file_name}".'
                )


def _original(path: Path) -> str:
    """`p1` for `p1 (2).csv` and `p1 - Copy.csv`."""
    return _COPY.sub("", path.stem)
