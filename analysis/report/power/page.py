"""Power curves as sample sizes, sentences and a page."""

from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from matplotlib.ticker import MaxNLocator

from ...plan import Plan
from ...power.runs import MOST_FAILED
from ...power.sample_sizes import TARGETS, sample_sizes
from ..figures import MARKERS, new_figure
from ..page import Page


def summary(table: pd.DataFrame) -> list[str]:
    """The results in sentences."""
    sentences = []
    if (table["truth"] == "null").all():
        sentences.append("The key terms are 0, so these are false-positive rates: 5% is right.")
    else:
        for _, row in sample_sizes(table).iterrows():
            name = row["term"] + _with(row["settings"])
            reached = f"no number of participants tried reaches {row['power']} power"
            if pd.notna(row["smallest_tried"]):
                reached = (
                    f"the fewest participants tried that reach {row['power']} power are "
                    f"{row['smallest_tried']}"
                )
            if pd.notna(row["interpolated"]):
                reached += f" (about {row['interpolated']} by interpolation)"
            sentences.append(f"For {name}, {reached}.")
    lost = table[table["power"].isna()].drop_duplicates(["settings", "participants"])
    for failure, rows in lost.groupby("failure", sort=False):
        sizes = ", ".join(map(str, rows["participants"].unique()))
        sentences.append(
            f"Over {MOST_FAILED:.0%} of the fits failed with {sizes} participants, so no power is "
            f"given there. The commonest cause: {failure}"
        )
    return sentences


def _with(settings: str) -> str:
    return "" if settings == "default" else f" with {settings}"


def write_power_report(
    table: pd.DataFrame, name: str, plan: Plan, assumptions: Iterable[str], seed: int, folder: Path
) -> None:
    """The curves, their numbers, and what was assumed."""
    null, analysis = (table["truth"] == "null").all(), plan.analyses[0]
    figure, [[ax]] = new_figure(figsize=(7.5, 3.8))
    for number, ((settings, term), curve) in enumerate(
        table.groupby(["settings", "term"], sort=False)
    ):
        label = f"{term}, {curve['trials'].iloc[0]} trials{_with(str(settings))}"
        bars = (curve["power"] - curve["low"]).abs(), (curve["high"] - curve["power"]).abs()
        marker = MARKERS[number % len(MARKERS)]
        ax.errorbar(curve["participants"], curve["power"], bars, marker=marker, ms=4, label=label)
    for level in [0.05] if null else TARGETS:
        ax.axhline(level, color="#999999", lw=0.8, ls="--", zorder=0)
    ax.set(
        xlabel="participants",
        ylabel="false positives" if null else "power",
        ylim=(0, None if null else 1.02),
    )
    ax.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]))
    figure.legend(loc="outside lower center", frameon=False, fontsize=9)

    page = Page(f"Power of the {name} design", simulated=True)
    page.bullets(summary(table))
    page.figure(
        figure, "The share of studies with p < .05, and its 95% Monte Carlo interval.", "power"
    )
    page.table(
        table.drop(columns=["truth", "failure"]),
        "Power is the share among the fits that converged. Failed fits are counted apart. "
        "Penalised fits met a cell with all responses at one extreme; simplified ones needed "
        "one of the plan's simpler models.",
    )
    page.save_table(table.drop(columns="truth"), "power")
    if not null:
        page.save_table(sample_sizes(table), "sample_sizes")
    page.heading("Assumptions")
    page.bullets(assumptions)
    page.text(
        "Each run drew new participants, balanced over the groups, and fitted this "
        f"{analysis.family} model, with the report's small-sample t test:"
    )
    page.code(analysis.formula + (f"\nwhere {analysis.where}" if analysis.where else ""))
    page.text(f"Made with cuelab {version('cuelab')} and the seed {seed}.")
    page.write(folder)
