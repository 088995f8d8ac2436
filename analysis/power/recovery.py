"""Parameter and model recovery (Wilson and Collins 2019): what can a design tell us?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from ...experiments.design import simulation
from ...experiments.design.paradigm import Paradigm, load_paradigm
from ...experiments.design.schedule import ParadigmSettings
from ...model.choice import draw
from ...model.errors import InputError
from ...model.learner import SALIENCE
from ...model.streams import random_stream
from ...tables.outputs import output_folder
from ..fitting.fit import fit_learner
from ..fitting.likelihood import BOUNDS, SALIENCE_BOUNDS, link, unlink
from ..fitting.spec import LearnerSpec, choose_specs
from ..parallel.runner import run_each
from ..plan import Plan, built_in_plans, load_plan

# Our assumptions: each simulated study's median person lies evenly in these, on the link scale.
RANGES = {
    "rate": (0.01, 0.3),
    "rate_absent": (0.01, 0.3),
    "critical_error": (0.2, 1.2),
    "exponent": (1.0, 5.0),
    "lapse": (0.02, 0.2),
    "salience": (0.3, 3.0),
}
RUNS = (5, 10_000)
# Fits whose negative log-likelihoods are this close share a win.
TIE = 0.01

Ranges = Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class Recovery:
    """What `recover` found. True and fitted values are on the link scale.

    Attributes
    ----------
    parameters
        A row for each learner and parameter. Across studies: the `correlation`, `bias` and `rmse`
        of the population's mean, and the average `true_sd` and `fitted_sd`. Within studies:
        `person_correlation`, of people's true and shrunken values.
    confusion
        For each `generating` and `fitted` learner, the share of studies that it won by `heldout`
        likelihood and by `bic`. `inversion` is the share of its held-out wins that came from there.
    studies, people
        The `true` and `fitted` values of each simulated study, and of each person in it.
    """

    parameters: pd.DataFrame
    confusion: pd.DataFrame
    studies: pd.DataFrame
    people: pd.DataFrame
    design: "Design"

    @property
    def findings(self) -> list[str]:
        """In plain words: what the design can and cannot separate or identify."""
        from ..report.recovery import findings

        return findings(self)


@dataclass(frozen=True, eq=False)
class Design:
    """Everything that the simulated studies depend on."""

    paradigm: Paradigm
    settings: ParadigmSettings
    specs: list[LearnerSpec]
    n: int
    runs: int
    seed: int
    spread: float
    ranges: Ranges


def recover(
    paradigm: str | Path,
    n: int = 40,
    *,
    runs: int = 20,
    seed: int = 0,
    settings: str | Path | ParadigmSettings | None = None,
    plan: str | Path | Plan | None = None,
    learners: Sequence[str] | None = None,
    ranges: Ranges | None = None,
    spread: float = 0.5,
    cluster: str | None = None,
    out: str | Path | None = None,
) -> Recovery:
    """Let each learner generate `runs` studies of `n` people, and fit every learner to each.

    Parameters
    ----------
    paradigm, settings
        A paradigm's name or script, and a TOML file that changes its settings.
    plan, learners
        A plan (default: the paradigm's), and which learners to take (default: the plan's).
    ranges
        The lowest and highest median of a parameter across studies, in place of ours.
    spread
        How much people differ within a study: the SD on the link scale.
    cluster
        The address of a Dask scheduler, to use in place of this machine's cores.
    out
        A folder for the report.
    """
    inputs = [paradigm, settings, plan]
    loaded = load_paradigm(paradigm)
    settings = loaded.settings(settings)
    plan = load_plan(plan or (loaded.name if loaded.name in built_in_plans() else None))
    if simulation.check_size(loaded, settings, n) < 2:
        raise InputError("Recovery needs at least 2 participants, so that some can be held out.")
    if not (isinstance(runs, int) and RUNS[0] <= runs <= RUNS[1]):
        raise InputError(f"runs must be from {RUNS[0]} to {RUNS[1]:,}, not {runs!r}.")
    specs = choose_specs(plan.learners, learners)
    design = Design(loaded, settings, specs, n, runs, seed, spread, _checked(ranges or {}, specs))
    with output_folder(out, inputs, "recover") as folder:
        jobs = [(run, spec) for run in range(1, runs + 1) for spec in specs]
        results = run_each(partial(_study, design), jobs, label="Recovering", cluster=cluster)
        studies, people, fits = (
            pd.concat(kind, ignore_index=True) for kind in zip(*results, strict=True)
        )
        recovery = Recovery(_summary(studies, people), _confusion(fits), studies, people, design)
        if folder:
            from ..report.recovery import recovery_page

            recovery_page(recovery).write(folder)
    return recovery


def _checked(ranges: Ranges, specs: list[LearnerSpec]) -> Ranges:
    """A range for each parameter that one of the learners has free."""
    free = list(dict.fromkeys(name for spec in specs for name in spec.free_names()))
    for name, (low, high) in ranges.items():
        if name not in free:
            raise InputError(f"range: {name} is not fitted. Choose among {', '.join(free)}.")
        least, most = BOUNDS.get(name, SALIENCE_BOUNDS)
        if not least <= low < high <= most:
            raise InputError(
                f"The range of {name} must rise, within {least:g} to {most:g}. "
                f"It was {low:g} to {high:g}."
            )
    return {name: ranges.get(name, RANGES.get(name, RANGES["salience"])) for name in free}


@lru_cache(maxsize=1)
def _cohort(design: Design, run: int) -> pd.DataFrame:
    """The trials of one run, on which each learner in turn makes the choices."""
    seeds = random_stream(design.seed, run).integers(2**31, size=design.n).tolist()
    return simulation.cohort(design.paradigm, design.settings, seeds)


def _study(design: Design, job: tuple[int, LearnerSpec]) -> tuple[pd.DataFrame, ...]:
    """One learner generates one study: its true and fitted values, its people's, and all fits."""
    run, spec = job
    rng = random_stream(design.seed, run, *spec.label.encode())
    trials = _cohort(design, run)
    sessions = simulation.sessions_for(trials, spec)
    medians = {
        name: float(unlink(name, rng.uniform(*link(name, design.ranges[name]))))
        for name in spec.free_names()
        if not name.startswith(SALIENCE) or sessions.cues_of(name.removeprefix(SALIENCE))
    }
    for name in {"rate", "rate_absent"} & set(medians):
        medians[name] = min(medians[name], sessions.fastest_rate(spec.values | medians))
    drawn = simulation.draw_people(sessions, spec.values | medians, design.spread, rng)
    truth = {name: np.broadcast_to(drawn[name], design.n) for name in medians}
    chosen = draw(sessions.probabilities(spec.values | {n: drawn[n] for n in medians}), rng)
    trials = trials.assign(choice=simulation.choice_cells(trials["options"], chosen))

    fits = [fit_learner(trials, other, population=other == spec) for other in design.specs]
    own = fits[design.specs.index(spec)]
    population, estimates = own.population.set_index("parameter"), own.participants
    studies = pd.DataFrame(
        {
            "parameter": list(medians),
            "true": [link(name, value).item() for name, value in medians.items()],
            "fitted": [population["mean"][name] for name in medians],
            "true_sd": [design.spread * bool(np.ndim(drawn[name])) for name in medians],
            "fitted_sd": [population["sd"][name] for name in medians],
        }
    )
    varied = list(studies["parameter"][studies["true_sd"] > 0])
    people = pd.DataFrame(
        {
            "parameter": np.repeat(varied, design.n),
            "true": np.ravel([link(name, truth[name]) for name in varied]),
            "fitted": np.ravel([link(name, estimates[name]) for name in varied]),
        }
    )
    scores = pd.DataFrame(
        [(fit.spec.label, fit.heldout_nll, fit.bic / 2) for fit in fits],
        columns=["fitted", "heldout", "bic"],
    )
    labels = {"learner": spec.label, "run": run}
    return tuple(t.assign(**labels)[[*labels, *t.columns]] for t in (studies, people, scores))


def _summary(studies: pd.DataFrame, people: pd.DataFrame) -> pd.DataFrame:
    keys = ["learner", "parameter"]
    # People are compared within their study, or differences between studies would pass for theirs.
    means = people.groupby([*keys, "run"])[["true", "fitted"]].transform("mean")
    centred = (people[["true", "fitted"]] - means).groupby([people[key] for key in keys])
    personal = {key: correlation(both["true"], both["fitted"]) for key, both in centred}
    rows = [
        (
            *key,
            correlation(study["true"], study["fitted"]),
            (study["fitted"] - study["true"]).mean(),
            np.sqrt(((study["fitted"] - study["true"]) ** 2).mean()),
            study["true_sd"].mean(),
            study["fitted_sd"].mean(),
            personal.get(key, np.nan),
        )
        for key, study in studies.groupby(keys, sort=False)
    ]
    columns = ["correlation", "bias", "rmse", "true_sd", "fitted_sd", "person_correlation"]
    return pd.DataFrame(rows, columns=keys + columns)


def correlation(first: pd.Series, second: pd.Series) -> float:
    """Pearson's r. Estimates that never move tell nothing, so theirs is 0."""
    return float(first.corr(second)) if min(first.std(), second.std()) > 1e-9 else 0.0


def _confusion(fits: pd.DataFrame) -> pd.DataFrame:
    fits = fits.rename(columns={"learner": "generating"})
    criteria, study = ["heldout", "bic"], [fits["generating"], fits["run"]]
    won = fits[criteria] <= fits[criteria].groupby(study).transform("min") + TIE
    shares = won / won.groupby(study).transform("sum")
    table = shares.groupby([fits["generating"], fits["fitted"]], sort=False).mean().reset_index()
    wins = table.groupby("fitted")["heldout"].transform("sum")
    return table.assign(inversion=table["heldout"] / wins)
