"""Getting other programs' files in, and a data set out."""

from pathlib import Path
from typing import Annotated

import typer

from ..model.errors import InputError
from ..model.events import features
from .options import Data, Encoding, OutFolder, PlanFile

app = typer.Typer()


@app.command("import")
def import_files(
    files: Annotated[list[Path], typer.Argument(help="CSV, TSV or xlsx files, or folders.")],
    mapping: Annotated[
        Path | None, typer.Option("--map", help="A TOML map. Without it, a draft is written.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="The folder for the trial table.")] = None,
    encoding: Encoding = None,
) -> None:
    """Make a trial table from other programs' files."""
    if mapping is None:
        _draft(files, (out or Path()) / "map.toml", encoding)
        return
    if out is None:
        raise InputError("--out must name a folder for the trial table.")
    from ..tables.importing.converting import import_trials
    from ..tables.problems import listing

    trials = import_trials(files, mapping, out=out, encoding=encoding)
    sizes = trials["participant"].value_counts()
    each = " to ".join(f"{size:,}" for size in sorted({sizes.min(), sizes.max()}))
    print(f"Participants: {len(sizes):,}, with {each} trials each")
    print(f"Trials with feedback: {trials['learn'].sum():,} of {len(trials):,}")
    print(f"Choices: {trials['choice'].ne('').sum():,} of {trials['options'].ne('').sum():,} asked")
    for column in ("cues", "outcomes"):
        names = {name for cell in trials[column].unique() for name in features(cell)}
        print(f"{column.title()}: {listing(sorted(names), 20)}")
    print(f"Wrote {out / 'trials.csv'}")


def _draft(files: list[Path], path: Path, encoding: str | None) -> None:
    """The draft is the user's to edit, so it is never written over, nor listed as output."""
    from ..tables.importing.draft import describe_columns, draft_map

    print(describe_columns(files, encoding=encoding))
    if path.exists():
        raise InputError(f"{path} already exists. Pass it as --map, or move it to get a new draft.")
    text = draft_map(files, encoding=encoding)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    print(f"\nWrote a draft map, {path}. Check and complete it, then run again with --map.")


@app.command()
def export(
    data: Data,
    out: OutFolder,
    plan: PlanFile = None,
    keep: Annotated[
        list[str] | None, typer.Option(help="A column to share that would be left out. Repeatable.")
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Write a Psych-DS data set to share, with new IDs."""
    from ..analysis.sharing.exporting import export as export_data

    columns = export_data(data, out, plan=plan, keep=keep or (), encoding=encoding)
    for table, names in columns[columns["left_out"] != ""].groupby("table")["column"]:
        print(f"Left out of {table}, unless --keep names them: {', '.join(map(repr, names))}")
    print(f"Wrote {out}. Look through its data_dictionary.csv before you share it.")
