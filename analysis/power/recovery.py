"""Parameter and model recovery (Wilson and Collins 2019): what can a design tell us?"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
import pandas as pd

from ...experiments.design import simulation
from ...experiments.design.paradigm import Paradigm
from ...experiments.design.schedule import ParadigmSettings
from ...model.choice import draw
from ...model.errors import InputError
from ...model.streams import random_stream
from ..fitting.fit import fit_learner
from ..fitting.spec import LearnerSpec
from ..parallel.runner import run_each
from .truths import sample_schedules

RUNS = (5, 10_000)
# Fits whose negative log-likelihoods are this close share a win.
TIE = 0.01

Ranges = Mapping[str, tuple[float, float]]


@dataclass(frozen=True, eq=False)
class Design:
    """Everything that the simulated studies depend on. `ranges` are those that the user gave."""

    paradigm: Paradigm
    settings: ParadigmSettings
    specs: list[LearnerSpec]
    n: int
    runs: int
    seed: int
    spread: float
    ranges: Ranges

    def __post_init__(self) -> None:
        if simulation.check_size(self.paradigm, self.settings, self.n) < 2:
            raise InputError(
                "Recovery needs at least 2 participants, so that some can be held out."
            )
        if not (isinstance(self.runs, int) and RUNS[0] <= self.runs <= RUNS[1]):
            raise InputError(f"runs must be from {RUNS[0]} to {RUNS[1]:,}, not {self.runs!r}.")
        free = [spec.parameter(name) for spec in self.specs for name in spec.free_names()]
        for name, (low, high) in self.ranges.items():
            if not (limits := [parameter.limits for parameter in free if parameter.name == name]):
                names = ", ".join(dict.fromkeys(parameter.name for parameter in free))
                raise InputError(f"range: {name} is not fitted. Choose among {names}.")
            least, most = max(ends[0] for ends in limits), min(ends[1] for ends in limits)
            if not least <= low < high <= most:
                raise InputError(
                    f"The range of {name} must rise, within {least:g} to {most:g}. "
                    f"It was {low:g} to {high:g}."
                )

    def ranges_of(self, spec: LearnerSpec) -> Ranges:
        """Where each study's median person lies: evenly within these, on the link scale."""
        free = map(spec.parameter, spec.free_names())
        return {p.name: self.ranges.get(p.name, p.plausible or p.limits) for p in free}


@dataclass(frozen=True)
class Recovery:
    """What the simulated studies showed. True and fitted values are on the link scale.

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
    design: Design


def simulate_studies(design: Design, cluster: str | None = None) -> Recovery:
    """Let each learner generate the studies, and fit every learner to each."""
    jobs = [(run, spec) for run in range(1, design.runs + 1) for spec in design.specs]
    schedules = partial(sample_schedules, design.paradigm, design.settings)
    task = partial(_study, design)
    results = run_each(task, jobs, label="Recovering", cluster=cluster, inputs=schedules)
    studies, people, fits = (
        pd.concat(kind, ignore_index=True) for kind in zip(*results, strict=True)
    )
    return Recovery(_summary(studies, people), _confusion(fits), studies, people, design)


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
    ranges = design.ranges_of(spec)
    free = {name: spec.parameter(name) for name in ranges if sessions.has(name)}
    medians = {
        name: float(p.unlink(rng.uniform(*p.link(ranges[name])))) for name, p in free.items()
    }
    fastest = sessions.fastest_rate(spec.values | medians)
    medians |= {name: min(medians[name], fastest) for name, p in free.items() if p.is_rate}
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
            "true": [free[name].link(value).item() for name, value in medians.items()],
            "fitted": [population["mean"][name] for name in medians],
            "true_sd": [design.spread * bool(np.ndim(drawn[name])) for name in medians],
            "fitted_sd": [population["sd"][name] for name in medians],
        }
    )
    varied = list(studies["parameter"][studies["true_sd"] > 0])
    people = pd.DataFrame(
        {
            "parameter": np.repeat(varied, design.n),
            "true": np.ravel([free[name].link(truth[name]) for name in varied]),
            "fitted": np.ravel([free[name].link(estimates[name]) for name in varied]),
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
