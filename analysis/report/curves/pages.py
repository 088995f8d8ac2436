"""The report of `cuelab curves`."""

from pathlib import Path

import pandas as pd

from ....tables.writer import write_table
from ...curves.comparison import Comparison
from ...curves.inference import REGRESSION_RESAMPLES, TRANSFER_RESAMPLES
from ...curves.likelihood import CURVES, POWER
from ...curves.study import CurveStudy
from ..page import Page
from ..wording import count, listing
from .drawing import MOST_PANELS, people_figure, weights_figure

MOST_PEOPLE_DRAWN = 360
# What the curve describes, and how it is fitted. {} is the response.
METHODS = {
    "accuracy": ("P({})", "as right or wrong, by Bernoulli likelihood"),
    "continuous": ("{}", "as a continuous measure, by least squares"),
    "d-prime": ("d′", "as by-trial d′, by least squares"),
    "threshold": ("75% threshold", "as a psychometric threshold, by Bernoulli likelihood"),
}


def write_report(
    folder: Path,
    study: CurveStudy,
    comparisons: list[Comparison],
    response: str,
    time: str,
    group: str | None,
    simulated: bool,
) -> None:
    """Write fits.csv and report.html, with its figures and tables."""
    write_table(study.fits.assign(simulated=1) if simulated else study.fits, folder / "fits.csv")
    page, fitted = Page("Learning curves", simulated), [c for c in comparisons if c.fits]
    axis, method = METHODS[study.measure]
    page.text(
        f"Five curves (Cochrane and Green 2021) were fitted to {response} over {time}, {method}, "
        f"in {len(fitted):,} of {count(len(comparisons), 'record')}. A record is one "
        "participant's single trials. Every parameter is in fits.csv."
    )
    if len(study.excluded):
        page.table(study.excluded, "Participants whom the plan excludes.", "excluded")
    if unfitted := [c.record.keys | {"reason": c.note} for c in comparisons if not c.fits]:
        page.table(pd.DataFrame(unfitted), "Records that were not fitted.", "not_fitted")
    if fitted:
        _add_weights(page, study, fitted, group)
        _add_recovery(page, study.recovery)
        _add_transfer(page, study.transfer)
        if group:
            _add_groups(page, study.groups, group)
        _add_people(page, fitted, time, axis.format(response))
    page.write(folder)


def _add_weights(
    page: Page, study: CurveStudy, fitted: list[Comparison], group: str | None
) -> None:
    summary, smoothed = study.summary, study.measure == "d-prime"
    weight = "adjusted_weight" if smoothed else "weight"
    most = summary[summary["best_for"] == summary["best_for"].max()]
    family = summary[weight].iloc[:POWER].sum()
    page.heading("Which curve fits best")
    page.text(
        f"Most often best by BIC: {listing(most['curve'])}, for {most['best_for'].iloc[0]} of "
        f"{len(fitted)}. The three exponential curves together have a mean Schwarz weight of "
        f"{family:.2f}, and the two power curves {1 - family:.2f}."
    )
    if unchanged := sum(bool(comparison.note) for comparison in fitted):
        page.text(
            f"For {unchanged} of {len(fitted)}, a flat line has a lower BIC than any curve. Their "
            "weights and rates say little about learning."
        )
    if smoothed:
        inflation = pd.Series([comparison.inflation for comparison in fitted]).median()
        page.text(
            f"By-trial d′ is smoothed: about {inflation:.1f} trials hold the information of one "
            "independent trial. The paper's weight ignores this, and so favours curves with more "
            "parameters. This page ranks by the adjusted weight, which allows for it."
        )
    caption = "How many records each curve fits best, its mean weight, and how many of its fits "
    caption += "have a parameter at a bound."
    if "heldout_gain" in summary:
        caption += " Held-out gain: the mean over records of the median gain in log-likelihood "
        caption += "over a flat line, on the 20% of trials left out of a fit."
    page.table(summary, caption, "summary")
    rows = study.fits.dropna(subset="nll")
    weights = pd.DataFrame(rows[weight].to_numpy().reshape(-1, len(CURVES)))
    groups = pd.Series([comparison.record.keys.get(group, "") for comparison in fitted])
    page.figure(
        weights_figure(weights, groups),
        "A point for each record, and a bar at the mean. Above the dashed line, a curve has more "
        "weight than the other four together.",
        "weights",
    )


def _add_recovery(page: Page, recovery: pd.DataFrame) -> None:
    if recovery.empty:
        return
    means = recovery.mean(numeric_only=True)
    page.heading("Can these data tell the curves apart?")
    page.text(
        "Records were simulated from each participant's exponential and power fits, and fitted "
        f"with both. The true curve won in {means['exponential_recovered']:.0%} of the exponential "
        f"records and {means['power_recovered']:.0%} of the power records; guessing gives 50%. "
        f"The mean d′ of recovery is {means['d_prime']:.2f}. A bias towards the exponential "
        f"shows in {(recovery['bias'] > 0).mean():.0%} of participants, and towards the power "
        f"curve in {(recovery['bias'] < 0).mean():.0%} (tables/recovery.csv)."
    )
    page.save_table(recovery, "recovery")


def _add_transfer(page: Page, transfer: pd.DataFrame) -> None:
    if transfer.empty:
        return
    page.heading("Generalisation")
    page.text(
        "Immediate transfer is a better start in generalisation than in training. Learning to "
        "learn is a lower rate, which means a faster change."
    )
    page.table(
        transfer,
        "The mean of generalisation less training, with its one-sided 95% bound from "
        f"{TRANSFER_RESAMPLES:,} resamples of participants. No correction for the number of tests.",
        "transfer",
    )


def _add_groups(page: Page, differences: pd.DataFrame, group: str) -> None:
    page.heading(f"Differences by {group}")
    if differences.empty:
        page.text("Only one group has fitted records, so there is nothing to compare.")
        return
    page.table(
        differences,
        f"Robust (Huber) regressions, with 95% intervals from {REGRESSION_RESAMPLES:,} resamples. "
        "A change is generalisation less training. Delta r2 is the share of held-out squared "
        "error that the group explains. No correction for the number of tests.",
        "group_differences",
    )


def _add_people(page: Page, fitted: list[Comparison], time: str, axis: str) -> None:
    page.heading("Each participant")
    page.text(
        "Points summarise blocks of trials, for the eye only. The best curve is bold. Where a "
        "parameter ended at a bound, the data do not fix its value: fits.csv names it."
    )
    if len(fitted) > MOST_PEOPLE_DRAWN:
        page.text(f"The first {MOST_PEOPLE_DRAWN} records are drawn. Select others with --where.")
    for number, first in enumerate(range(0, len(fitted[:MOST_PEOPLE_DRAWN]), MOST_PANELS), 1):
        shown = fitted[first : first + MOST_PANELS]
        caption = f"Records {first + 1} to {first + len(shown)} of {len(fitted)}."
        page.figure(people_figure(shown, time, axis), caption, f"participants_{number:02}")
