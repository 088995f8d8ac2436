"""`cuelab replay`, `cuelab fit` and `cuelab recover`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from ..model.learners import LEARNERS
from .options import (
    Cluster,
    Data,
    Encoding,
    OutFolder,
    ParadigmName,
    PlanFile,
    Seed,
    SettingsFile,
    Spread,
    Value,
    learner_values,
    named_numbers,
)

if TYPE_CHECKING:
    import pandas as pd

    from ..analysis.fitting.tables import FitTables

app = typer.Typer()

NAMES = f"{', '.join(LEARNERS)}, or a label"
Planned = Annotated[float | None, Option(help="Default: the plan's, or the learner's own.")]
Learners = Annotated[
    list[str] | None,
    Option(help=f"all, {NAMES} in the plan. May be repeated. Default: the plan's."),
]
ExclusionPlan = Annotated[
    str | None,
    Option(metavar="FILE", help="A plan whose exclusions apply. Default: the paradigm's own."),
]
Response = Annotated[str | None, Option(help="The choice rule: luce, softmax or threshold.")]


@app.command()
def replay(
    data: Data,
    out: Annotated[Path, Option(help="A CSV file for the table, plus p_target and p_choice.")],
    learner: Annotated[
        str | None, Option(help=f"{NAMES} in the plan. Default: the plan's first.")
    ] = None,
    rate: Planned = None,
    exponent: Planned = None,
    lapse: Planned = None,
    value: Value = None,
    response: Response = None,
    activations: Annotated[
        bool, Option("--activations", help="Add activation and the reaction-time predictors.")
    ] = False,
    plan: PlanFile = None,
    encoding: Encoding = None,
) -> None:
    """Take a learner through each participant's own trials."""
    from ..analysis.fitting.replaying import replay
    from ..analysis.fitting.spec import choose_specs
    from ..analysis.plan import load_plan
    from ..tables.outputs import output_file
    from ..tables.trials import read_trials
    from ..tables.writer import write_table

    values = learner_values(replay, value, rate=rate, exponent=exponent, lapse=lapse)
    with output_file(out, [data, plan]) as temporary:
        trials = read_trials(data, encoding=encoding)
        planned = load_plan(plan, trials).learners
        [spec] = choose_specs(planned, [learner or planned[0].label], response=response)
        write_table(replay(trials, spec, activations=activations, **values), temporary)
    print(f"Wrote {out}: {spec.label} on {_described(trials)}.")


@app.command()
def fit(
    data: Data,
    learner: Learners = None,
    by: Annotated[
        list[str] | None, Option(help="Fit each group of this column apart. May be repeated.")
    ] = None,
    scored: Annotated[
        str | None, Option(metavar="QUERY", help="The trials that score the fit. All are replayed.")
    ] = None,
    salience: Annotated[
        list[str] | None,
        Option(help="A dimension or cue whose salience is fitted. May be repeated."),
    ] = None,
    response: Response = None,
    value: Annotated[
        list[str] | None,
        Option(metavar="NAME=NUMBER", help="Fix a parameter, such as lapse=0.05. May be repeated."),
    ] = None,
    free: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Also fit this, such as stickiness. May be repeated."),
    ] = None,
    pooled: Annotated[
        bool, Option("--pooled", help="Only pooled and held-out fits, which are quicker.")
    ] = False,
    plan: PlanFile = None,
    out: Annotated[Path | None, Option(help="A folder for all the tables.")] = None,
    encoding: Encoding = None,
) -> None:
    """Fit learners to choices and ratings, and find which does best, and for whom."""
    from ..analysis.exclusions import exclude
    from ..analysis.fitting.spec import choose_specs, with_all, with_parameters
    from ..analysis.fitting.tables import fit_learners
    from ..analysis.plan import load_plan
    from ..analysis.scores import scoring_counted
    from ..tables.outputs import output_folder
    from ..tables.trials import is_simulated, read_people, read_trials
    from ..tables.writer import write_table

    values = {name: x for name, (x,) in named_numbers(value, "--value", "NUMBER").items()}
    with output_folder(out, [data, plan], "fit") as folder:
        trials = read_trials(data, encoding=encoding)
        loaded = load_plan(plan, trials)
        changes = {"scored": scored, "salience": salience, "response": response}
        names = with_all(loaded.learners, learner)
        specs = choose_specs(loaded.learners, names, default_scored=loaded.scored, **changes)
        specs = with_parameters(specs, values, free or [])
        trials, excluded = exclude(trials, read_people(data, encoding=encoding), loaded)
        fits = fit_learners(trials, scoring_counted(specs, trials), by or (), not pooled)
        if folder:
            for name, table in (fits._asdict() | {"excluded": excluded}).items():
                labelled = table.assign(simulated=1) if is_simulated(trials) else table
                write_table(labelled, folder / f"{name}.csv")

    print(f"Fitted to {_described(trials)}.")
    print_excluded(excluded)
    _print_fits(fits)
    for name in sorted(set(free or []) - set(fits.estimates["parameter"])):
        print(f"{name} was not fitted: it has no effect on the scored responses.")
    if out:
        print(f"Wrote the tables to {out}.")
    elif len(fits.participants) <= 20:
        _show("Participants", fits.participants)
    else:
        print("Add --out DIR for each participant's estimates.")


@app.command()
def recover(
    paradigm: ParadigmName,
    out: OutFolder,
    n: Annotated[int, Option("-n", help="Participants in each simulated study.")] = 40,
    runs: Annotated[int, Option(help="Studies that each learner generates.")] = 20,
    learner: Learners = None,
    ranges: Annotated[
        list[str] | None,
        Option("--range", metavar="NAME=LOW:HIGH", help="The range of a true median."),
    ] = None,
    spread: Spread = 0.5,
    seed: Seed = 0,
    settings: SettingsFile = None,
    plan: PlanFile = None,
    cluster: Cluster = None,
) -> None:
    """Find out whether a design can identify parameters and separate learners."""
    from ..analysis.report.recovery import recover

    spans = named_numbers(ranges, "--range", "LOW:HIGH")
    recovery = recover(
        paradigm,
        n,
        runs=runs,
        seed=seed,
        settings=settings,
        plan=plan,
        learners=learner,
        ranges={name: (low, high) for name, (low, high) in spans.items()},
        spread=spread,
        cluster=cluster,
        out=out,
    )
    print(f"From {runs} simulated studies of {n} participants for each learner:")
    print(*(f"- {finding}" for finding in recovery.findings), sep="\n")
    print(f"Wrote {out / 'report.html'}")


def _print_fits(fits: "FitTables") -> None:
    """The comparison comes last, where a terminal leaves it in view."""
    _show("Pooled estimates, with 95% intervals", fits.estimates)
    _show("Population", fits.population)
    for note in fits.notes.itertuples(index=False):
        print(*note, sep=": ")
    pooled = fits.learners.loc[:, :"heldout_nll"]
    _show("Pooled fits", pooled, ".3f")
    if fits.ranking["learner"].nunique() > 1:
        _show("Ranked by held-out people, with 95% intervals for the gap", fits.ranking, ".1f")
        if len(fits.population) and not len(fits.selection):
            print("Different trials score these learners, so there is no selection among them.")
    _show("If people may follow different learners", fits.selection, ".3f")
    for *labels, reason in fits.unfitted.itertuples(index=False):
        print(*labels, f"Not fitted. {reason}", sep=": ")


def print_excluded(excluded: "pd.DataFrame") -> None:
    """Say how many people and trials the plan left out, and why."""
    for step in excluded.attrs.get("steps", []):
        if step.trials:
            number = step.participants or f"{step.trials:,} of the trials"
            print(f"Excluded: {number} ({step.reason}).")


def _described(trials: "pd.DataFrame") -> str:
    from ..analysis.report.wording import count
    from ..tables.trials import is_simulated

    who = "simulated participant" if is_simulated(trials) else "participant"
    return f"{count(len(trials), 'trial')} of {count(trials['participant'].nunique(), who)}"


def _show(title: str, table: "pd.DataFrame", style: str = ".4g") -> None:
    if len(table):
        text = table.to_string(index=False, na_rep="", float_format=lambda x: format(x, style))
        print(f"\n{title}\n{text}\n")
