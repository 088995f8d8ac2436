"""Parameter and model recovery (Wilson and Collins 2019): what can a design tell us?"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
import pandas as pd

from ...experiments.design import simulation
from ...experiments.design.paradigm import Paradigm
from ...experiments.design.schedule import ParadigmSettings
from ...model.errors import InputError
from ...model.limits import Divergence, TooLarge
from ...model.parameters import Values
from ...model.responses import Responses, why_unsuited
from ...model.sessions import Sessions
from ...model.streams import random_stream
from ..fitting.diverging import MOST_DRAWS, draw_stable
from ..fitting.fit import LearnerFit, fit_or_reason
from ..fitting.spec import LearnerSpec
from ..parallel.runner import run_each
from .truths import sample_schedules

RUNS = (5, 10_000)
# Fits whose negative log-likelihoods are this close share a win.
TIE = 0.01
STUDY_COLUMNS = ["parameter", "true", "fitted", "true_sd", "fitted_sd"]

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
    ratings: bool  # whether any are asked for
    left_out: Mapping[str, str]  # the learners that cannot take part, and why

    def __post_init__(self) -> None:
        if not self.specs:
            raise InputError("\n".join(self.left_out.values()))
        if simulation.check_size(self.paradigm, self.settings, self.n) < 2:
            raise InputError(
                "Recovery needs at least 2 participants, so that some can be held out."
            )
        if not (isinstance(self.runs, int) and RUNS[0] <= self.runs <= RUNS[1]):
            raise InputError(f"runs must be from {RUNS[0]} to {RUNS[1]:,}, not {self.runs!r}.")
        free = [spec.parameter(name) for spec in self.specs for name in self.free_names(spec)]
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

    def free_names(self, spec: LearnerSpec) -> list[str]:
        return spec.free_names(self.ratings)

    def ranges_of(self, spec: LearnerSpec) -> Ranges:
        """Where each study's median person lies: evenly within these, on the link scale."""
        free = map(spec.parameter, self.free_names(spec))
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
        likelihood and by `bic`. `inversion` is the share of its held-out wins that came from there,
        and `diverged` the share of those studies on which it diverged.
    studies, people
        The `true` and `fitted` values of each simulated study, and of each person in it.
    """

    parameters: pd.DataFrame
    confusion: pd.DataFrame
    studies: pd.DataFrame
    people: pd.DataFrame
    design: Design


def unsuited(trials: pd.DataFrame, specs: Sequence[LearnerSpec]) -> dict[str, str]:
    """By its label, why each learner that cannot respond to these trials cannot."""
    reasons = {}
    for spec in specs:
        try:
            reason = why_unsuited(spec, trials)
            reasons[spec.label] = reason or simulation.sessions_for(trials, spec).why_not_drawn()
        except TooLarge as error:
            reasons[spec.label] = str(error)
    return {label: reason for label, reason in reasons.items() if reason}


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
    medians, drawn, responses = _generate(design, simulation.sessions_for(trials, spec), spec, rng)
    trials = simulation.answered(trials, responses)
    fits = {s.label: fit_or_reason(trials, s, population=s == spec) for s in design.specs}
    # A learner that diverges cannot win.
    scores = pd.DataFrame(
        [
            (label, np.inf, np.inf)
            if isinstance(fit, str)
            else (label, fit.heldout_nll, fit.bic / 2)
            for label, fit in fits.items()
        ],
        columns=["fitted", "heldout", "bic"],
    )
    if isinstance(own := fits[spec.label], str):
        truths = [pd.DataFrame(columns=STUDY_COLUMNS[:n], dtype=float) for n in (5, 3)]
    else:
        truths = _true_and_fitted(own, medians, drawn, design.spread)
    labels = {"learner": spec.label, "run": run}
    return tuple(t.assign(**labels)[[*labels, *t.columns]] for t in (*truths, scores))


def _generate(
    design: Design, sessions: Sessions, spec: LearnerSpec, rng: np.random.Generator
) -> tuple[dict[str, float], Values, Responses]:
    """A median person, people around them, and their responses. No one's learning diverges."""
    ranges = design.ranges_of(spec)
    free = {name: spec.parameter(name) for name in ranges if sessions.has(name)}

    def people_around(medians: dict[str, float]) -> Values:
        drawn = simulation.draw_people(sessions, spec.values | medians, design.spread, rng)
        return spec.values | {name: drawn[name] for name in medians}

    for _ in range(MOST_DRAWS):
        medians = {n: float(p.unlink(rng.uniform(*p.link(ranges[n])))) for n, p in free.items()}
        fastest = sessions.fastest_rate(spec.values | medians)
        medians |= {name: min(medians[name], fastest) for name, p in free.items() if p.is_rate}
        with suppress(Divergence):
            return medians, *draw_stable(sessions, partial(people_around, medians), rng)
    raise Divergence(f"{spec.label} diverges all over the ranges of its parameters. Set a --range.")


def _true_and_fitted(
    fit: LearnerFit, medians: dict[str, float], drawn: Values, spread: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Those of the study, and those of its people."""
    population, estimates = fit.population.set_index("parameter"), fit.participants
    medians = {name: x for name, x in medians.items() if name in fit.free}
    link = {name: fit.spec.parameter(name).link for name in medians}
    varied = [name for name in medians if spread and np.ndim(drawn[name])]
    study = [
        (
            name,
            link[name](x).item(),
            mean,
            fit.spec.parameter(name).sd(spread) * (name in varied),
            sd,
        )
        for name, x in medians.items()
        for mean, sd in [population.loc[name, ["mean", "sd"]]]
    ]
    people = {
        "parameter": np.repeat(varied, len(estimates)),
        "true": np.ravel([link[name](drawn[name]) for name in varied]),
        "fitted": np.ravel([link[name](estimates[name]) for name in varied]),
    }
    return pd.DataFrame(study, columns=STUDY_COLUMNS), pd.DataFrame(people)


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
    diverged = (fits["heldout"] == np.inf).groupby([fits["generating"], fits["fitted"]], sort=False)
    return table.assign(inversion=table["heldout"] / wins, diverged=diverged.mean().to_numpy())
