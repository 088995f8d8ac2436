"""Commands for planning a study."""

from pathlib import Path
from typing import Annotated

import typer

from ..model.errors import InputError
from ..model.learners import LEARNERS
from .options import (
    Cluster,
    Family,
    Formula,
    OutFolder,
    ParadigmName,
    PlanFile,
    Seed,
    SettingsFile,
    Spread,
    Value,
    Where,
    learner_values,
)

app = typer.Typer()

Median = Annotated[float | None, typer.Option(help="The median learner's value.")]


@app.command()
def simulate(
    paradigm: ParadigmName,
    n: Annotated[int, typer.Option("-n", help="The number of participants.")],
    out: OutFolder,
    seed: Seed = 0,
    settings: SettingsFile = None,
    learner: Annotated[
        str, typer.Option(help=f"{', '.join(LEARNERS)}, or a .py script.")
    ] = LEARNERS[0],
    rate: Median = None,
    exponent: Median = None,
    lapse: Median = None,
    value: Value = None,
    spread: Spread = 0.5,
) -> None:
    """Write the logs of simulated participants."""
    from ..experiments.design.simulation import simulate

    values = learner_values(simulate, value, rate=rate, exponent=exponent, lapse=lapse)
    simulate(
        paradigm, n, seed=seed, settings=settings, learner=learner, spread=spread, out=out, **values
    )
    print(f"Wrote the logs of {n} simulated participants to {out}")


@app.command()
def power(
    paradigm: ParadigmName,
    n: Annotated[str, typer.Option("-n", help="Numbers of participants, such as 40,80,160.")],
    out: OutFolder,
    truth: Annotated[
        str, typer.Option(help="published, assumed, pilot, model or null.")
    ] = "published",
    runs: Annotated[int, typer.Option(help="Simulated studies for each number.")] = 500,
    seed: Seed = 0,
    settings: Annotated[
        list[Path] | None, typer.Option(help="A settings file. Repeat it to compare several.")
    ] = None,
    plan: PlanFile = None,
    formula: Formula = None,
    family: Family = None,
    where: Where = None,
    key: Annotated[list[str] | None, typer.Option(help="A term to find. May be repeated.")] = None,
    scale: Annotated[float, typer.Option(help="A factor on the key effects.")] = 1.0,
    pilot: Annotated[Path | None, typer.Option(help="Data to take the truth from.")] = None,
    learner: Annotated[str | None, typer.Option(help="The learner of --truth model.")] = None,
    rate: Median = None,
    exponent: Median = None,
    lapse: Median = None,
    value: Value = None,
    spread: Spread = 0.5,
    cluster: Cluster = None,
) -> None:
    """Estimate how often a planned study would find its effect."""
    from ..analysis.report.power.command import power
    from ..analysis.report.power.page import summary

    try:
        participants = [int(number) for number in n.split(",")]
    except ValueError:
        raise InputError(f"-n must be whole numbers with commas between them, not {n!r}.") from None
    table = power(
        paradigm,
        participants,
        truth=truth,
        runs=runs,
        seed=seed,
        settings=settings or (),
        plan=plan,
        formula=formula,
        family=family,
        where=where,
        key=key or (),
        scale=scale,
        pilot=pilot,
        learner=learner,
        spread=spread,
        cluster=cluster,
        out=out,
        **learner_values(power, value, rate=rate, exponent=exponent, lapse=lapse),
    )
    shown = table[["participants", "trials", "term", "power", "low", "high", "runs", "failed"]]
    print(shown.to_string(index=False, float_format="{:.3f}".format, na_rep=""))
    print(*summary(table), f"Wrote {out / 'report.html'} (simulated studies)", sep="\n")
