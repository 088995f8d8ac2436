"""The command that fits learning curves."""

from pathlib import Path
from typing import Annotated, Any

import typer

from .learners import ExclusionPlan, print_excluded
from .options import Encoding, OutFolder, Seed, Where

app = typer.Typer()


def _column(text: str) -> Any:
    return typer.Option(metavar="COL", help=text)


@app.command()
def curves(
    table: Annotated[Path, typer.Argument(help="A row per trial, or a folder of logs.")],
    out: OutFolder,
    response: Annotated[
        str | None, _column("Accuracy (0 or 1) or a continuous measure. Default: chose_target.")
    ] = None,
    time: Annotated[str | None, _column("Counts trials. Default: trial, else row order.")] = None,
    by: Annotated[
        str | None,
        _column("Names the participants. If a participant column does, splits their trials."),
    ] = None,
    signal: Annotated[str | None, _column("Fit d-prime: 1 on signal, 0 on noise trials.")] = None,
    stimulus: Annotated[str | None, _column("Fit the threshold of this strength.")] = None,
    generalisation: Annotated[
        str | None,
        typer.Option(metavar="QUERY", help="Selects a second phase, with its own start and rate."),
    ] = None,
    group: Annotated[str | None, _column("Compare these groups of participants.")] = None,
    where: Where = None,
    plan: ExclusionPlan = None,
    exclude: Annotated[
        bool, typer.Option("--exclude", help="Leave out those who did not learn.")
    ] = False,
    chance: Annotated[float, typer.Option(help="Accuracy by guessing, for --exclude.")] = 0.5,
    cross_validate: Annotated[
        int, typer.Option(metavar="N", help="80/20 splits of each record. The paper has 50.")
    ] = 0,
    recover: Annotated[
        int, typer.Option(metavar="N", help="Simulations from each fit. The paper has 40.")
    ] = 0,
    seed: Seed = 0,
    encoding: Encoding = None,
) -> None:
    """Fit learning curves to each participant's single trials."""
    options = dict(locals())
    from ..analysis.report.curves.building import fit_curves

    study = fit_curves(**options)
    records = study.fits[study.fits["curve"] == "exponential"]
    print(f"Fitted {records['nll'].count()} of {len(records)} records (measure: {study.measure}).")
    for reason, number in records.loc[records["nll"].isna(), "note"].value_counts().items():
        print(f"Not fitted: {number} ({reason}).")
    print_excluded(study.excluded)
    if not study.summary.empty:
        print(study.summary.to_string(index=False, float_format="{:.3f}".format))
    print(f"Wrote {out / 'fits.csv'} and {out / 'report.html'}.")
