"""The table of phenomena by theories."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ...predictions.predicting import Predictor
from ...predictions.theorists import Theorist
from ..figures import new_figure
from ..page import Page
from .method import add_method
from .sentences import NOTICE, expectations, headline

# Each kind of cell, and its colour.
KINDS = {
    "shown, over the plausible range": "#7fb8de",
    "shown, but not throughout": "#d3e6f4",
    "not shown": "#ffffff",
    "reversed": "#f6c9a5",
    "no verdict": "#dddddd",
}


def by_theory(contrasts: pd.DataFrame, column: str) -> pd.DataFrame:
    """One column of `contrasts`, with a row for each phenomenon and a column for each learner."""
    table = contrasts.pivot(index="contrast", columns="learner", values=column)
    table = table.reindex(contrasts["contrast"].unique(), columns=contrasts["learner"].unique())
    return table.rename_axis(index="phenomenon")


def phenomena_page(
    predictors: Sequence[Predictor], theorists: Sequence[Theorist], contrasts: pd.DataFrame
) -> Page:
    """The table, and then each phenomenon with its design and verdicts."""
    page = Page("Which theory predicts which phenomenon")
    page.bullets([], f"{NOTICE} Nothing here was fitted to any data.")
    page.heading("Phenomena by theories")
    caption = (
        "Each phenomenon's contrast, which is positive if the theory shows it. The numbers are in "
        "phenomena.csv, and their errors and ranges in contrasts.csv."
    )
    page.figure(_grid(contrasts, [p.design.title for p in predictors]), caption, "phenomena")
    shown = contrasts.assign(shown=contrasts["verdict"] == "positive")
    shown["throughout"] = shown["shown"] & (shown["over_range"] == "holds")
    tally = shown.groupby("learner", sort=False)[["shown", "throughout"]].sum().reset_index()
    tally.columns = ["learner", "at the defaults", "over the plausible range"]
    page.table(tally, f"How many of the {len(predictors)} phenomena each theory shows.")
    page.heading("Each phenomenon")
    for predictor in predictors:
        design, [contrast] = predictor.design, predictor.contrasts
        rows = contrasts[contrasts["contrast"] == contrast.name]
        page.heading(design.title, 3)
        page.text(design.settings.description)
        lines = [
            f"{group}: " * (len(design.groups) > 1)
            + " ; ".join(map(str, design.phases_of(group).values()))
            for group in design.groups
        ]
        page.code("\n".join([*lines, contrast.text, f"cuelab predict {contrast.name} --out DIR"]))
        page.bullets(expectations(rows, contrast.formula), headline(rows))
    add_method(page, theorists, any(p.shuffled for p in predictors), predictors[0].seed)
    return page


def _grid(contrasts: pd.DataFrame, titles: Sequence[str]) -> Figure:
    values, verdicts = by_theory(contrasts, "value"), by_theory(contrasts, "verdict").to_numpy()
    holds = by_theory(contrasts, "over_range").to_numpy() == "holds"
    positive = verdicts == "positive"
    cases = [positive & holds, positive, verdicts == "none", verdicts == "negative"]
    width = max(6.0, 2.6 + 0.5 * values.shape[1])
    figure, [[axes]] = new_figure(figsize=(width, 2.1 + 0.29 * len(values)))
    colours, kinds = ListedColormap(list(KINDS.values())), np.select(cases, range(4), 4)
    axes.pcolormesh(kinds, cmap=colours, vmin=0, vmax=4, edgecolors="#eeeeee", linewidth=0.6)
    for (row, column), value in np.ndenumerate(values.to_numpy(float)):
        text = "diverges" if np.isnan(value) else f"{value:z.2f}".replace("-", "−")
        colour = "#888888" if verdicts[row, column] == "none" else "black"
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", size=8, color=colour)
    axes.set_yticks(np.arange(len(values)) + 0.5, titles)
    axes.set_xticks(np.arange(values.shape[1]) + 0.5, values.columns)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    for label in axes.get_xticklabels():
        label.set(horizontalalignment="left", rotation=40, rotation_mode="anchor")
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    handles = [Patch(facecolor=c, edgecolor="#999999", label=kind) for kind, c in KINDS.items()]
    across = 5 if width > 8 else 3
    figure.legend(
        handles=handles, loc="outside lower center", ncols=across, frameon=False, fontsize=8.5
    )
    figure.suptitle(NOTICE.rstrip("."), fontsize=9, color="#8a4b00")
    return figure
