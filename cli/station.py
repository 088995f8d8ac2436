"""run, check, status and abandon."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .options import ParadigmName, SettingsFile

if TYPE_CHECKING:
    import pandas as pd

app = typer.Typer()

Study = Annotated[Path, typer.Argument(metavar="DATA", help="The study's data folder.")]


@app.command()
def run(
    paradigm: ParadigmName,
    participant: Annotated[
        str | None, typer.Option(metavar="ID", help="Letters, digits, _ and -. Asked if left out.")
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The study's folder.  [default: data, or robot-data]"),
    ] = None,
    settings: SettingsFile = None,
    pilot: Annotated[
        bool, typer.Option("--pilot", help="A short try-out, which stays out of analyses.")
    ] = False,
    robot: Annotated[
        bool, typer.Option("--robot", help="Let the model answer. Marked simulated.")
    ] = False,
    learner: Annotated[
        str | None, typer.Option(help="The robot's learner: a name, or a .py script.")
    ] = None,
) -> None:
    """Run a session at the station, or resume one."""
    from ..experiments.station.running import run_session

    if participant is None and not (pilot or robot):
        participant = _ask("Participant's ID:") or None
    outcome = run_session(
        paradigm,
        participant,
        data,
        settings=settings,
        pilot=pilot,
        robot=robot,
        learner=learner,
        confirm=_confirm,
        progress=_progress,
    )
    name = outcome.participant + " (simulated)" * robot
    if outcome.log is None:
        print(f"{name} {outcome.ended}. Nothing was stored.")
    else:
        print(f"{name} {outcome.ended}.")
        print(f"{outcome.trials} of {outcome.planned_trials} trials are in {outcome.log}.")
    if outcome.ended.startswith("stopped"):
        print(f"To go on, run the same command with --participant {outcome.participant}.")
        raise typer.Exit(1)


@app.command()
def check(
    data: Annotated[Path, typer.Option(metavar="DIR", help="The study's folder.")] = Path("data"),
    settings: SettingsFile = None,
) -> None:
    """Test this computer's display, speaker and data folder."""
    from ..experiments.station.checks import check_station
    from ..model.errors import InputError

    results = check_station(data, settings)
    for name, result, detail in results.itertuples(index=False):
        print(f"{result:8} {name:15} {detail}")
    if failed := results.loc[results["result"] == "failed", "check"].tolist():
        raise InputError(f"The station is not ready: see {', '.join(failed)} above.")


@app.command()
def status(data: Study) -> None:
    """Show how many are in each group, who is unfinished, and any timing problems."""
    from ..experiments.visit.status import session_status

    everyone = session_status(data)
    sessions = everyone[~everyone["pilot"]]
    kinds = {"sessions": len(sessions), "pilots": int(everyone["pilot"].sum())}
    simulated = int(everyone["simulated"].sum())
    print(f"{', '.join(everyone['paradigm'].unique())} in {data}")
    print(", ".join(f"{kind}: {n}" for kind, n in kinds.items()), end="")
    print(f" (simulated: {simulated})" if simulated else "")
    if len(sessions):
        states = ("finished", "unfinished", "abandoned")
        counts = sessions.assign(**{state: sessions["status"] == state for state in states})
        _show("Groups", counts.groupby("group", observed=False)[[*states]].sum().reset_index())
    _show(
        "Incomplete",
        sessions.loc[
            (sessions["status"] != "finished") | (sessions["trials"] < sessions["planned_trials"]),
            ["participant", "status", "trials", "planned_trials", "interruptions"],
        ],
    )
    mistimed = everyone[everyone["mistimed_trials"] > 0]
    _show(
        "Timing problems (an onset over 10 ms off, or a gap in the sound)",
        mistimed[["participant", "mistimed_trials", "trials"]].assign(
            worst_ms=(1000 * mistimed["worst_timing_error"]).round(1)
        ),
    )


@app.command()
def abandon(
    data: Study,
    participant: Annotated[str, typer.Argument(metavar="ID")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Give up an unfinished session, so that someone else takes its place."""
    from ..experiments.visit.status import abandon_session

    abandon_session(data, participant, confirm=lambda question: yes or _confirm(question))
    print(f"{participant} is recorded as abandoned. The files stay, and the place is free.")


def _ask(question: str) -> str:
    try:
        return input(f"{question} ").strip()
    except EOFError:
        print()
        return ""


def _confirm(question: str) -> bool:
    return _ask(f"{question} [y/N]").lower() in ("y", "yes")


def _progress(stimuli: list[Any]) -> Iterable[Any]:
    from ..analysis.parallel.progress import track

    return track(stimuli, "Preparing stimuli")


def _show(title: str, table: "pd.DataFrame") -> None:
    text = table.rename(columns=lambda name: name.replace("_", " ")).to_string(index=False)
    print(f"\n{title}:\n{text}" if len(table) else f"\n{title}: none")
