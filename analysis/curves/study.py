"""A whole study's learning curves: each record's fits, and the tests across people."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ...model.streams import random_stream
from ..parallel.runner import run_each
from .comparison import Comparison, compare, fits_table, heldout_gains, recovery
from .inference import group_differences, transfer_tests
from .likelihood import CONTINUOUS, CURVES, D_PRIME, MEASURES, THRESHOLD
from .records import Record


@dataclass
class CurveStudy:
    """What `fit_curves` found. A table that was not asked for is empty.

    Attributes
    ----------
    measure
        `accuracy`, `continuous`, `d-prime` or `threshold`.
    fits
        A row for each participant and curve.
    summary
        A row for each curve: how many participants it fits best, and its mean weight.
    transfer, groups, recovery
        The tests of generalisation, the group differences, and each participant's recovery.
    excluded
        Each participant whom the plan left out, and the reason.
    """

    measure: str
    fits: pd.DataFrame
    summary: pd.DataFrame
    transfer: pd.DataFrame
    groups: pd.DataFrame
    recovery: pd.DataFrame
    excluded: pd.DataFrame


def compare_each(
    records: list[Record],
    chance: float | None = None,
    splits: int = 0,
    runs: int = 0,
    seed: int = 0,
) -> list[Comparison]:
    """Compare the curves on each record. Given `chance`, those who did not learn are left out."""
    task = partial(_analyse, chance, splits, runs, seed)
    return run_each(task, list(enumerate(records)), label="Fitting learning curves")


def _analyse(
    chance: float | None, splits: int, runs: int, seed: int, item: tuple[int, Record]
) -> Comparison:
    number, record = item
    if chance and not record.why_unfit() and (reason := record.why_excluded(chance)):
        return Comparison(record, note=reason)
    result = compare(record)
    if result.fits and splits:
        rng = random_stream(seed, number, 0)
        result.heldout_gains = heldout_gains(result.best.problem, splits, rng)
    if result.fits and runs:
        result.recovery = recovery(result.fits, runs, random_stream(seed, number, 1))
    return result


def across_people(
    comparisons: list[Comparison],
    group: str | None,
    excluded: pd.DataFrame,
    rng: np.random.Generator,
) -> CurveStudy:
    """The tables of a study. Its tests use the curve that is most often best."""
    record, fits = comparisons[0].record, fits_table(comparisons)
    recovered = pd.DataFrame([c.record.keys | c.recovery for c in comparisons if c.recovery])
    summary, transfer, groups = (pd.DataFrame() for _ in range(3))
    if fits["nll"].notna().any():
        fitted = fits.dropna(subset="nll")
        summary = _summary(fitted)
        weight = "adjusted_weight" if record.measure == D_PRIME else "weight"
        favoured = summary.sort_values(["best_for", weight])["curve"].iloc[-1]
        tests = []
        # The paper checks its most frequent winner against the plain exponential.
        for curve in dict.fromkeys([favoured, CURVES[0]]):
            rows = fitted[fitted["curve"] == curve]
            labels = rows[group] if group else pd.Series("all", rows.index)
            if record.phases > 1:
                rises = record.measure != THRESHOLD
                if record.measure == CONTINUOUS:
                    rises = bool((rows["asymptote"] - rows["start"]).median() > 0)
                tests.append(transfer_tests(rows, labels, rises, rng).assign(curve=curve))
            if curve == favoured and labels.nunique() > 1:
                groups = group_differences(rows, weight, labels, rng).assign(curve=curve)
        transfer = pd.concat(tests, ignore_index=True) if tests else transfer
    return CurveStudy(
        MEASURES[record.measure], fits, summary, transfer, groups, recovered, excluded
    )


def _summary(fitted: pd.DataFrame) -> pd.DataFrame:
    by_curve = {
        name: fitted[name].to_numpy().reshape(-1, len(CURVES))
        for name in ("weight", "adjusted_weight", "heldout_gain", "at_bound")
        if name in fitted
    }
    at_bound = (by_curve.pop("at_bound") != "").sum(axis=0)
    winners = by_curve.get("adjusted_weight", by_curve["weight"]).argmax(axis=1)
    return pd.DataFrame(
        {"curve": CURVES, "best_for": np.bincount(winners, minlength=len(CURVES))}
        | {name: values.mean(axis=0) for name, values in by_curve.items()}
        | {"at_bound": at_bound}
    )
