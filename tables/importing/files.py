"""Another program's files: which they are, in what order, and that none is there twice."""

import functools
import re
from collections import defaultdict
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
    _check_no_copies(table, source)
    return table, source


def _check_no_copies(table: pd.DataFrame, source: Source) -> None:
    """A copy has the rows of its original, and its name with more after it, such as `p1-1`."""
    named = defaultdict(list)
    for file, path in enumerate(source.paths):
        named[_original(path)].append(file)

    @functools.cache
    def rows(file: int) -> list[int]:
        return _hashes(table.iloc[slice(*source.file.searchsorted([file, file + 1]))]).tolist()

    for file, path in enumerate(source.paths):
        starts = [path.stem[: sign.start()] for sign in re.finditer(r"[\W_]", path.stem)]
        for name in dict.fromkeys([_original(path), *starts]):
            for other in named.get(name, ()):
                if (other < file or name != _original(path)) and _repeats(rows(file), rows(other)):
                    raise InputError(f"{path} is a copy of {source.paths[other]}. Move one away.")


def check_joined_once(rows: pd.DataFrame, participants: pd.Series, source: Source) -> None:
    """Raise InputError if, of the files that are joined for someone, one looks like a copy."""
    hashes, earlier = _hashes(rows.loc[participants.index]), defaultdict(list)
    parts = hashes.groupby([participants, source.file[participants.index]], sort=False).agg(list)
    for (person, file), own in zip(parts.index, parts, strict=True):
        path = source.paths[file]
        for first, others in earlier[person]:
            alike = (first.parent, _original(first)) == (path.parent, _original(path))
            if alike or _repeats(own, others):
                raise InputError(
                    f"{path} looks like a second download of {first}, for participant {person!r}. "
                    "Move one away. If they are different parts, name them so and tell them apart "
                    'in the map, as with columns.part = "{file_name}".'
                )
        earlier[person].append((path, own))


def _hashes(rows: pd.DataFrame) -> pd.Series:
    return pd.util.hash_pandas_object(rows, index=False, categorize=False)


def _repeats(one: list[int], other: list[int]) -> bool:
    """Whether rows are the same, or one download came before the other was finished.

    Two sessions may well begin with the same trial or two.
    """
    short, long = sorted((one, other), key=len)
    return bool(short) and long[: len(short)] == short and (short == long or len({*short}) > 2)


def _original(path: Path) -> str:
    """`p1` for `p1 (2).csv` and `p1 - Copy.csv`."""
    return _COPY.sub("", path.stem)
