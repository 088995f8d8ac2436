"""Tests across people, as in Cochrane and Green (2021): generalisation, and group differences."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from ...tables.columns import sorted_levels

TRANSFER_RESAMPLES = 50_000
REGRESSION_RESAMPLES = 2_000
FEWEST_PEOPLE = 5
TOO_FEW = f"fewer than {FEWEST_PEOPLE} participants"


def generalisation_changes(fits: pd.DataFrame) -> pd.DataFrame:
    """Generalisation less training, for one curve's fits. Two rates count as their mean."""
    rates = fits.filter(regex="^rate2?$").mean(axis=1)
    later_rates = fits.filter(regex="^generalisation_rate2?$").mean(axis=1)
    start = fits["generalisation_start"] - fits["start"]
    return pd.DataFrame({"start": start, "rate": later_rates - rates})


def transfer_tests(
    fits: pd.DataFrame, groups: pd.Series, higher_is_better: bool, rng: np.random.Generator
) -> pd.DataFrame:
    """One-sided bootstrap tests, in each group, of a better start and of a faster rate."""
    from scipy.stats import bootstrap

    tests = {
        "immediate transfer": ("start", 1 if higher_is_better else -1),
        "learning to learn": ("rate", -1),
    }
    rows = []
    for group, changes in generalisation_changes(fits).groupby(groups):
        for test, (parameter, better) in tests.items():
            values = changes[parameter].to_numpy()
            row = {"group": group, "test": test, "participants": len(values), "mean": values.mean()}
            if len(values) < FEWEST_PEOPLE:
                rows.append(row | {"verdict": f"not tested: {TOO_FEW}"})
                continue
            gains = bootstrap(
                (better * values,),
                np.mean,
                n_resamples=TRANSFER_RESAMPLES,
                batch=1000,
                method="percentile",
                alternative="greater",
                rng=rng,
            )
            least = gains.confidence_interval.low
            p = _p_value(gains.bootstrap_distribution <= 0)
            verdict = "found" if least > 0 else "not found"
            rows.append(row | {"bound": better * least, "p": p, "verdict": verdict})
    columns = ["group", "test", "participants", "mean", "bound", "p", "verdict"]
    return pd.DataFrame(rows, columns=columns)


def group_differences(
    fits: pd.DataFrame, weight: str, groups: pd.Series, rng: np.random.Generator
) -> pd.DataFrame:
    """Each group against the first, on one curve's weight and parameters."""
    outcomes: dict[str, tuple[pd.Series, pd.Series | None]] = {
        name: (fits[name], None) for name in (weight, "start", "asymptote", "rate")
    }
    if "generalisation_start" in fits:
        change = generalisation_changes(fits)
        share = change["start"] / (fits["asymptote"] - fits["start"])
        outcomes["change in start, given start"] = (change["start"], fits["start"])
        outcomes["change in start, as a share of learning"] = (share, None)
        outcomes["change in rate, given rate"] = (change["rate"], fits["rate"])
    first, *others = levels = sorted_levels(groups.unique())
    codes = groups.map(levels.index).to_numpy()
    rows = []
    for outcome, (values, control) in outcomes.items():
        used = np.isfinite(values.to_numpy())
        results: list[dict[str, Any]] = [{"note": f"a group has {TOO_FEW}"}] * len(others)
        if np.bincount(codes[used], minlength=len(levels)).min() >= FEWEST_PEOPLE:
            controls = [] if control is None else [control.to_numpy()[used]]
            results = robust_regression(values.to_numpy()[used], codes[used], controls, rng)
        rows += [
            {"outcome": outcome, "contrast": f"{other} - {first}"} | result
            for other, result in zip(others, results, strict=True)
        ]
    return pd.DataFrame(rows)


def robust_regression(
    y: np.ndarray, group: np.ndarray, controls: list[np.ndarray], rng: np.random.Generator
) -> list[dict[str, Any]]:
    """Huber regression on groups 1, 2, ... against group 0, with a bootstrapped 95% interval.

    `delta_r2` is the median share of squared error that knowing the group removes, in a held-out
    20% of people. Both kinds of resample are drawn within groups, so that none comes out empty.
    """
    from statsmodels.robust.robust_linear_model import RLM

    unit, members = y.std() or 1.0, [np.flatnonzero(group == g) for g in range(group.max() + 1)]
    y = y / unit
    scaled = [(control - control.mean()) / (control.std() or 1.0) for control in controls]
    without = np.column_stack([np.ones(len(y)), *scaled])
    design = np.column_stack([without, *(group == g for g in range(1, len(members)))])
    with warnings.catch_warnings():  # when most people share a bound, the scale of errors is 0
        warnings.simplefilter("ignore")
        estimates = RLM(y, design).fit().params

    drawn = np.hstack([rng.choice(rows, (REGRESSION_RESAMPLES, len(rows))) for rows in members])
    resampled = huber_fits(design[drawn], y[drawn]).round(6)

    shuffled = [rng.permuted(np.tile(rows, (REGRESSION_RESAMPLES, 1)), axis=1) for rows in members]
    parts = [np.hsplit(rows, [round(0.8 * rows.shape[1])]) for rows in shuffled]
    seen, held = (np.hstack(part) for part in zip(*parts, strict=True))
    full, reduced = (
        ((y[held] - _predict(x[held], huber_fits(x[seen], y[seen]))) ** 2).sum(axis=1) + 1e-12
        for x in (design, without)
    )
    return [
        {
            "estimate": unit * estimates[term],
            "low": unit * np.quantile(resampled[:, term], 0.025),
            "high": unit * np.quantile(resampled[:, term], 0.975),
            "p": min(1.0, *(2 * _p_value(sign * resampled[:, term] <= 0) for sign in (1, -1))),
            "delta_r2": np.median(1 - full / reduced),
        }
        for term in range(without.shape[1], design.shape[1])
    ]


def huber_fits(designs: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """The coefficients of statsmodels' RLM, for a whole stack of resamples at once."""
    from statsmodels.robust.norms import HuberT
    from statsmodels.robust.scale import mad

    coefficients = np.full((len(designs), designs.shape[2]), np.inf)
    weights, moving = np.ones(responses.shape), np.arange(len(designs))
    ridge = 1e-12 * np.eye(designs.shape[2])
    for _ in range(50):
        x, y = designs[moving], responses[moving]
        weighted = (x * weights[:, :, None]).mT
        new = np.linalg.solve(weighted @ x + ridge, weighted @ y[:, :, None])[:, :, 0]
        moved = np.abs(new - coefficients[moving]).max(axis=1) > 1e-5
        coefficients[moving] = new
        if not moved.any():
            break
        moving, residuals = moving[moved], (y - _predict(x, new))[moved]
        scale = np.reshape(mad(residuals, center=0, axis=1), (-1, 1))
        weights = HuberT().weights(residuals / (scale + 1e-9))
    return coefficients


def _p_value(resamples: np.ndarray) -> float:
    """One is added to both counts, as no number of resamples can show that it is 0."""
    return (int(resamples.sum()) + 1) / (len(resamples) + 1)


def _predict(designs: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    return (designs @ coefficients[:, :, None])[:, :, 0]
