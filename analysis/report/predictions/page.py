"""The report of `cuelab predict`."""

from collections.abc import Sequence

import pandas as pd

from ....experiments.design.design import Design
from ....model.notation import spelled
from ...predictions.comparisons import MOST_COMPARISONS
from ...predictions.predicting import Predictions, Predictor
from ...predictions.theorists import Theorist
from ..page import MOST_ROWS_SHOWN, Page
from ..wording import count, listing
from .courses import draw_courses
from .method import add_design, add_method
from .sentences import NOTICE, disagreement, expectations, headline, whose

# Of the comparisons that nobody asked for, the page words this many.
MOST_WORDED = 4
MOST_FIGURES, MOST_TABLES, MOST_ACROSS = 6, 12, 12


def predictions_page(
    design: Design, predictor: Predictor, theorists: Sequence[Theorist], found: Predictions
) -> Page:
    """What each theory expects, where they disagree, and how each gets there."""
    is_long = len(design.title) > 45 and not design.settings.title
    page = Page("Predictions" if is_long else f"Predictions: {design.title}")
    page.bullets(found.diverged.values(), f"{NOTICE} Nothing here was fitted to any data.")
    if design.settings.description:
        page.text(design.settings.description)
    add_design(page, predictor.design)
    for added in (phase for phase in predictor.design.phases if phase not in design.phases):
        page.text(f"Where the design has no probes, the phase “{added}” was added to ask for them.")
    page.heading("What the theories expect")
    _add_contrasts(page, predictor, found.contrasts, bool(design.contrasts))
    page.heading("Responses to the probes")
    _add_probes(page, found.probes)
    asked = {term.outcome for contrast in design.contrasts for term in contrast.formula.terms()}
    _add_courses(page, predictor.design, found.weights, "weight", asked)
    _add_courses(page, predictor.design, found.attention, "attention", asked)
    add_method(page, theorists, predictor.shuffled, predictor.seed)
    return page


def _add_contrasts(page: Page, predictor: Predictor, table: pd.DataFrame, named: bool) -> None:
    formulas = {contrast.name: contrast.formula for contrast in predictor.contrasts}
    parts = [rows for _, rows in table.groupby(["contrast", "group"], sort=False)]
    disputed = sum(disagreement(rows) > 0 for rows in parts)
    if len(parts) > 1 and table["learner"].nunique() > 1:
        page.text(f"The theories disagree on {disputed} of {count(len(parts), 'contrast')}.")
    if not named:
        first = f"The first {MOST_COMPARISONS} comparisons" * (len(parts) == MOST_COMPARISONS)
        more = f" {first or 'All'} are in contrasts.csv; here are those that divide theories most."
        page.text(
            "The design names no contrast, so its probes are compared. To ask for your own, "
            f"give --contrast.{more * (len(parts) > MOST_WORDED)}"
        )
        parts = sorted(parts, key=disagreement, reverse=True)[:MOST_WORDED]
    for rows in parts:
        name, text = rows["contrast"].iloc[0], rows["formula"].iloc[0]
        page.heading(name.replace(" - ", " − ") + whose(rows), 3)
        if text != name:
            page.code(text)
        page.bullets(expectations(rows, formulas[name]), headline(rows))
        caption = (
            "Each learner's contrast. Over the plausible range: how many sets of "
            "parameters agree, and the middle 90% of their values."
        )
        page.table(_numbers(rows, predictor.shuffled), caption)


def _numbers(rows: pd.DataFrame, shuffled: bool) -> pd.DataFrame:
    shown = rows.assign(agree=rows["agreeing"].map("{:.0%}".format, na_action="ignore"))
    columns = ["learner", "value", *["se"] * shuffled, "verdict", "agree", "low", "high"]
    return shown[columns].dropna(axis=1, how="all").round(3).rename(columns={"se": "SE"})


def _add_probes(page: Page, probes: pd.DataFrame) -> None:
    """A table for each group and phase, and for each outcome too if it would be too wide."""
    learners, outcomes = probes["learner"].unique(), probes["outcome"].unique()
    ways = ["group", "phase"]
    ways += ["outcome"] * bool(probes.groupby(ways).size().max() > MOST_ACROSS * len(learners))
    for key, rows in list(probes.groupby(ways, sort=False))[:MOST_TABLES]:
        own = rows[rows["learner"] == learners[0]]
        names = [spelled(tuple(cues.split("+"))) for cues in own["cues"]]
        if len(outcomes) > 1:
            names = [f"{n} → {outcome}" for n, outcome in zip(names, own["outcome"], strict=True)]
        names = [n + f" ({names[:i].count(n) + 1})" * (n in names[:i]) for i, n in enumerate(names)]
        numbers = rows["activation"].round(3).to_numpy().reshape(len(learners), -1)
        table = pd.DataFrame(numbers, columns=names).iloc[:, :MOST_ROWS_SHOWN]
        table.insert(0, "learner", learners)
        where = [f", {w} {k}" for w, k in zip(ways, key, strict=True) if probes[w].nunique() > 1]
        what = f" of {outcomes[0]}" * (len(outcomes) == 1)
        page.table(table, f"Predicted activation{what}{''.join(where)}.")
    page.text("Every probe is in predictions.csv.")


def _add_courses(
    page: Page, design: Design, table: pd.DataFrame, measure: str, asked: set[str]
) -> None:
    """A figure for each group and outcome, those outcomes first that the contrasts ask about."""
    if not len(table):
        return
    is_weight = measure == "weight"
    name = "weights" if is_weight else measure
    page.heading(f"{name.capitalize()} over trials")
    page.text(
        "How much each cue alone would activate the outcome. For a configural learner, that is "
        "what generalises to it. Grey lines are unique cues and the background, which a probe "
        "also takes in."
        if is_weight
        else "Each cue's associability. A learner that shares attention within a trial shows the "
        "cue's attention in the largest compound that it is trained in."
    )
    ways = ["group", "outcome"] if is_weight else ["group"]
    parts = [part for part in table.groupby(ways, sort=False) if part[1][measure].any()]
    parts.sort(key=lambda part: is_weight and part[0][-1] not in asked)
    for number, (key, rows) in enumerate(parts[:MOST_FIGURES], 1):
        group, *outcome = map(str, key)
        about = [f"the outcome {o}" for o in outcome]
        about += [f"the group {group}"] * (len(design.groups) > 1)
        caption = f"Predicted {name}{' for ' + listing(about) if about else ''}."
        phases = design.phases_of(group)
        taught = [p for p, mixture in phases.items() if not all(k.probe for k in mixture.types)]
        caption += f" Dotted lines part the phases {listing(taught)}." * (len(taught) > 1)
        page.figure(draw_courses(rows, measure, design, group), caption, f"{name}-{number}")
    first = f"These are the first {MOST_FIGURES} of {len(parts)} figures. "
    page.text(f"{first * (len(parts) > MOST_FIGURES)}The numbers are in {name}.csv.")
