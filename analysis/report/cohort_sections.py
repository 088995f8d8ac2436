"""The report's sections that set a mixed model beside simulated cohorts, apart and together."""

import pandas as pd

from ..comparison.estimates import OBSERVED, PUBLISHED, published_for
from ..comparison.models import Model
from ..comparison.study import Comparison
from ..mixed.results import MixedFit
from .page import Page
from .plots import Styles, coefficient_plot
from .statistics import words_for
from .wording import count, decimals, listing

RANGE = ["simulated_mean", "simulated_low", "simulated_high"]
BARS = "Bars are 95% intervals, but for a learner the 95% range of its simulated cohorts."


def add_cohorts(
    page: Page, model: Model, fit: MixedFit, comparison: Comparison, styles: Styles
) -> None:
    """Each estimate beside its range in each learner's cohorts."""
    analysis, draws = model.analysis, comparison.draws[model.analysis.name]
    table = pd.concat(each.table().assign(learner=label) for label, each in draws.items())
    page.heading("Beside simulated cohorts", 3)
    cohorts = comparison.plan.cohorts
    whom = "each learner" if len(draws) == len(comparison.contest.fits) else listing(draws)
    sentences = [
        f"For {whom}, {count(cohorts, 'cohort')} of new individuals were drawn from the learner's "
        "fitted population, met the participants' trials, and were analysed with the same model."
    ]
    fitted = table.groupby("learner", sort=False)["cohorts"].first()
    if short := [f"{n} for {label}" for label, n in fitted.items() if n < cohorts]:
        sentences.append(f"Not all of those fits converged: {listing(short)}.")
    if penalised := [label for label, each in draws.items() if each.observed.penalised]:
        sentences.append(
            f"Some cell had only one response, so the estimates of {listing(penalised)} are "
            "penalised, and so are the observed ones that they are checked against."
        )
    page.text(" ".join(sentences))

    people = fit.coefficients().rename(columns={"estimate": "value"}).assign(source=OBSERVED)
    names = dict(zip([*RANGE, "learner"], ["value", "low", "high", "source"], strict=True))
    people = people[people["term"].isin(table["term"])]
    simulated = table[table["term"].isin(people["term"])].rename(columns=names)
    paper = published_for(fit, analysis.published).dropna().rename("value")
    paper = paper.rename_axis("term").reset_index().assign(source=PUBLISHED)
    if len(people):
        effects = pd.concat([people, simulated, paper[paper["term"].isin(people["term"])]])
        page.figure(
            coefficient_plot(effects.reset_index(drop=True), styles, words_for(fit).scale),
            f"Fixed effects. {BARS}",
            f"{analysis.name}_coefficients",
        )

    page.save_table(table[["learner", *table.columns[:-1]]], f"{analysis.name}_cohorts")
    table = table[table["learner"].isin(styles)]
    marks = table["inside"].map({True: "", False: " *"}).fillna("")
    wide = _by_learner(table, RANGE, marks)
    for estimator, part in table.groupby("estimator"):
        name = "observed, penalised" if estimator == "penalised" else "observed"
        wide.insert(1, name, part["observed"].to_numpy()[: len(wide)])
    page.table(
        wide,
        "Each estimate beside the mean and 95% range of each learner's cohorts. * marks a range "
        f"that misses the observed value. All numbers are in tables/{analysis.name}_cohorts.csv.",
    )


def add_joint(page: Page, name: str, fit: MixedFit, comparison: Comparison, styles: Styles) -> None:
    """How far the observed responses are from each learner's, in one model."""
    joint = comparison.joint[name]
    page.heading("Observed and simulated responses in one model", 3)
    if joint.table.empty or len(joint.tried) > 1:
        page.table(pd.DataFrame(joint.tried, columns=["formula", "result"]), "Models tried.")
    if joint.table.empty:
        return
    page.code(joint.tried[-1][0])
    table, scale = joint.table, words_for(fit).scale
    page.save_table(table, f"{name}_joint")
    table = table[table["learner"].isin(styles)]
    shares = " (" + table["significant"].astype(str) + "/" + table["draws"].astype(str) + ")"
    page.table(
        _by_learner(table, ["estimate", "lowest", "highest"], shares),
        f"Each term's interaction with source: observed minus simulated, in {scale}. The model was "
        f"fitted to each of {count(comparison.plan.joint_draws, 'simulated cohort')} by itself. "
        "Shown are the median estimate (how many of the fits that converged gave p < .05) and "
        f"[lowest, highest]. All numbers are in tables/{name}_joint.csv.",
    )


def _by_learner(table: pd.DataFrame, columns: list[str], marks: pd.Series) -> pd.DataFrame:
    """A row for each term and a column for each learner: a value and its mark, over its range."""
    cells = []
    for numbers, mark in zip(table[columns].to_numpy(), marks, strict=True):
        value, low, high = (f"{x:z.{decimals(abs(numbers).max())}f}" for x in numbers)
        cells.append("" if pd.isna(numbers[0]) else f"{value}{mark}\n[{low},\N{NBSP}{high}]")
    groups = table.assign(cell=cells).groupby("learner", sort=False)
    wide = pd.DataFrame({label: part.set_index("term")["cell"] for label, part in groups})
    return wide.reset_index()
