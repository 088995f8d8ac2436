"""The report's account of who was analysed, how well trials were timed, and how to repeat it."""

import platform
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from ...tables.record import MOST_TIMING_ERROR
from ..comparison.models import beside
from ..comparison.study import Comparison
from ..exclusions import Step
from ..mixed.results import MixedFit
from ..responses import asks_for_rating
from ..scores import counted
from .model_sections import codings
from .page import Page
from .wording import count, listing

LIBRARIES = ("cuelab", "numpy", "scipy", "pandas", "numba", "statsmodels")
# The station's columns, each with its usual value and what a higher one means.
FAULTS = {
    "late_frames": (0, "a late frame"),
    "audio_dropouts": (0, "a dropout in the sound"),
    "attempt": (1, "a repeat after a pause"),
}


def add_participants(page: Page, comparison: Comparison) -> None:
    """Who was kept, who was excluded and why, and the station's timing."""
    table, excluded, plan = comparison.table, comparison.excluded, comparison.plan
    asked = table[table["options"] != ""]
    page.heading("Participants")
    sentences = [_sample(comparison)]
    if comparison.contest.fits and (missed := int((asked["choice"] == "").sum())):
        sentences.append(
            f"Of {count(len(asked), 'trial')} with options, {missed:,} have no recorded choice: "
            "learners still learn from any outcome shown on those, and cohorts leave them empty."
        )
    if comparison.contest.fits and not counted(table).all():
        sentences.append("Learners learn from the trials left out, but are not judged on them.")
    page.text(" ".join([*sentences, *excluded.attrs["notes"]]))
    if plan.groups:
        groups = table.groupby(plan.groups, dropna=False)["participant"].nunique()
        counts = beside(groups.index.to_frame(), groups.to_frame("participants"))
        page.table(counts, "Participants kept.", "groups")
    if any(step.trials or step.rule for step in excluded.attrs["steps"]):
        page.table(
            _steps(comparison),
            "Exclusions in the order applied. Each counts only what the earlier ones had kept.",
            "exclusions",
        )
    page.save_table(excluded, "excluded")
    if len(excluded):
        page.table(excluded, "Participants excluded.", "excluded")
    _add_timing(page, table)


def _steps(comparison: Comparison) -> pd.DataFrame:
    steps = pd.DataFrame(comparison.excluded.attrs["steps"], columns=list(Step._fields))
    kept = {"participants": comparison.table["participant"].nunique()}
    kept["trials"] = int(counted(comparison.table).sum())
    left = {f"{n}_left": kept[n] + steps[n].sum() - steps[n].cumsum() for n in kept}
    return steps.assign(**left)


def _sample(comparison: Comparison) -> str:
    kind = "simulated participant" if comparison.simulated else "participant"
    table, steps = comparison.table, comparison.excluded.attrs["steps"]
    people = "; ".join(f"{s.reason}: {s.participants}" for s in steps if s.participants)
    trials = "; ".join(
        f"{s.reason}: {s.trials:,}" for s in steps if s.trials and not s.participants
    )
    others = f"{len(comparison.excluded)} more ({people})" if people else "none"
    sample = f"We analysed {count(table['participant'].nunique(), kind)} and excluded {others}."
    if trials:
        lost = (~counted(table)).sum()
        sample += f" Of the {len(table):,} trials of those kept, we left out {lost:,} ({trials})."
    return sample


def _estimator(fit: MixedFit) -> str:
    if fit.family.name == "gaussian":
        return "restricted maximum likelihood. Degrees of freedom are Satterthwaite's"
    likelihood = "Firth's (1993) penalised likelihood" if fit.penalised else "maximum likelihood"
    return (
        f"{likelihood} with the Laplace approximation. Tests use a small-sample correction of the "
        "variances, and Satterthwaite's degrees of freedom"
    )


def _add_timing(page: Page, table: pd.DataFrame) -> None:
    page.heading("Timing", 3)
    timing = table.filter(["timing_error", *FAULTS]).apply(pd.to_numeric, errors="coerce")
    if "timing_error" not in timing or timing["timing_error"].isna().all():
        page.text("These logs hold no measured onsets, so their timing cannot be checked.")
        return
    errors, most = 1000 * timing["timing_error"].abs(), 1000 * MOST_TIMING_ERROR
    faults = [f"an onset over {most:.0f} ms off in {(errors > most).sum():,}"] + [
        f"{fault} in {(timing[column] > usual).sum():,}"
        for column, (usual, fault) in FAULTS.items()
        if column in timing and timing[column].notna().any()
    ]
    page.text(
        f"A trial's worst onset was off its plan by a median of {errors.median():.1f} ms, and by "
        f"{errors.max():.1f} ms at most. Of {count(errors.count(), 'timed trial')}, there was "
        f"{listing(faults)}. No trial is left out for that unless the plan says so."
    )


def add_methods(page: Page, comparison: Comparison, inputs: Mapping[str, str]) -> None:
    """A paragraph to paste into a paper, and what it takes to get the same numbers again."""
    plan, main = comparison.plan, comparison.models[0]
    sentences = [_sample(comparison)]
    if fit := main.fit:
        rows = f" (those with {main.analysis.where})" if main.analysis.where else ""
        sentences.append(
            f"A {fit.family.title.lower()}, {fit.formula}, was fitted to "
            f"{count(fit.nobs, 'trial')}{rows} by {_estimator(fit)}."
        )
        if factors := codings(fit):
            sentences.append(f"Factors: {listing(factors)}.")
        sentences.append("P-values are of two-sided t tests or F tests, unadjusted unless stated.")
        if len(main.tried) > 1:
            sentences.append(f"The planned model, {main.analysis.formula}, could not be fitted.")
    sentences += _learning_methods(comparison)
    sentences.append(f"We used cuelab {version('cuelab')}, with the seed {comparison.seed}.")
    page.heading("Methods")
    page.text(" ".join(sentences))
    page.heading("Repeating this analysis", 3)
    versions = [f"Python {platform.python_version()}", *(f"{n} {version(n)}" for n in LIBRARIES)]
    page.text(
        f"The same data, plan and seed ({comparison.seed}) give the same tables. The plan as "
        "it was applied is in plan.json. To refit the plan's models in R, run "
        f"lme4/refit.R. Made with {listing(versions)}."
    )
    if plan.scripts:
        flags = " ".join(f"--learner {spec.label}" for spec in plan.learners)
        page.text(f"A plan cannot name {listing(plan.scripts)}, so give the learners beside it:")
        page.code(flags)
    if inputs:
        names = [
            Path(*Path(path).parts[-2 if "people" in Path(path).parts[-2:] else -1 :])
            for path in inputs
        ]
        files = pd.DataFrame(
            {"file": [name.as_posix() for name in names], "sha256": inputs.values()}
        )
        page.save_table(files, "inputs")
        page.table(
            files.head(3), f"Input: {count(len(files), 'file')}, listed in tables/inputs.csv."
        )


def _learning_methods(comparison: Comparison) -> Iterator[str]:
    contest = comparison.contest
    if contest.fits:
        yield (
            "Each participant's own sequence of trials was replayed through each learner "
            f"({', '.join(contest.fits)}), with each response predicted before learning. "
            "Parameters were fitted by maximum likelihood, and their distribution across "
            "participants by marginal likelihood."
        )
        if asks_for_rating(comparison.table).any():
            yield (
                "A rating was taken to be a linear function of the rated outcome's activation, "
                "with logistic noise and lapses, rounded to the scale."
            )
    if contest.ranking:
        yield "Learners were ranked by their likelihood on held-out participants."
    if contest.selection:
        yield (
            "Their frequencies were estimated by random-effects model selection (Stephan et al. "
            "2009; Rigoux et al. 2014) on each participant's marginal likelihood."
        )
    if comparison.draws:
        whose = (
            "each learner"
            if contest.drawn.keys() == contest.fits.keys()
            else listing(contest.drawn)
        )
        yield (
            f"For {whose} we drew {comparison.plan.cohorts} cohorts from the fitted population, on "
            "the same trials, and fitted the same mixed model to each."
        )
