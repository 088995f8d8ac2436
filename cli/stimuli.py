"""Writing out the stimuli, to listen to, measure or replace."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from ..model.errors import InputError
from .options import OutFolder, SettingsFile

app = typer.Typer()

# A paradigm may draw its stimuli at random, so one schedule need not hold them all.
SEEDS = 20


@app.command()
def stimuli(
    out: OutFolder,
    paradigm: Annotated[
        str | None,
        typer.Argument(help="A paradigm's name or script. Default: all the built-in ones."),
    ] = None,
    settings: SettingsFile = None,
    own: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", help="Check and measure a lab's own stimuli."),
    ] = None,
) -> None:
    """Write the words and pictures, their measurements, and a page for listening."""
    from ..analysis.parallel.progress import track
    from ..experiments.design.paradigm import built_in_paradigms, load_paradigm
    from ..experiments.design.schedule import stimuli_of
    from ..experiments.station.running import station_libraries
    from ..experiments.visit.settings import read_station_settings
    from ..tables.outputs import output_folder
    from ..tables.writer import write_table

    with station_libraries():
        from ..stimuli.library import collect
        from ..stimuli.manifest import write_stimuli

    if settings and not paradigm:
        raise InputError("--settings belongs to one paradigm. Name it: cuelab stimuli blocking ...")
    trials = []
    for script in [load_paradigm(paradigm)] if paradigm else built_in_paradigms().values():
        values = script.settings(settings)
        for group in script.groups:
            trials += [t for seed in range(SEEDS) for t in script.trials(values, group, seed)]
    words, pictures = stimuli_of(trials)
    own = own or read_station_settings(settings).stimuli

    with output_folder(out, [own, settings], "stimuli") as folder:
        found = collect(words, [*pictures, "creature"], own, lambda items: track(items, "Stimuli"))
        if found.problems:
            raise InputError("\n".join(["Some stimuli cannot be used.", *found.problems]))
        manifest = write_stimuli(found, folder)
        write_table(manifest, folder / "manifest.csv")
    counts = Counter(manifest["kind"] + "s, " + manifest["source"])
    for label in sorted(counts):
        print(f"{label}: {counts[label]}")
    print(f"Listen and look: {out / 'index.html'}")
