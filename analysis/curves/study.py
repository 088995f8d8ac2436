"""A whole study's learning curves, from a table to its report."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ...model.errors import InputError
from ...model.streams import random_stream
from ...tables.columns import find_column
from ...tables.outputs import output_folder
from ...tables.problems import listing
from ...tables.query import select
from ...tables.trials import is_simulated
from ..parallel.runner import run_each
from ..plan import Plan
from .comparison import Comparison, compare, fits_table, heldout_gains, recovery
from .inference import group_differences, transfer_tests
from .likelihood import CONTINUOUS, CURVES, D_PRIME, MEASURES, THRESHOLD
from .reading import identify, load, make_records
from .records import Record

MOST_REPEATS = 10_000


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


def fit_curves(
    table: pd.DataFrame | str | Path,
    response: str | None = None,
    time: str | None = None,
    by: str | None = None,
    *,
    signal: str | None = None,
    stimulus: str | None = None,
    generalisation: str | None = None,
    group: str | None = None,
    where: str | None = None,
    plan: str | Path | Plan | None = None,
    exclude: bool = False,
    chance: float = 0.5,
    cross_validate: int = 0,
    recover: int = 0,
    seed: int = 0,
    encoding: str | None = None,
    out: str | Path | None = None,
) -> CurveStudy:
    """Fit five learning curves to each participant's single trials (Cochrane and Green 2021).

    Parameters
    ----------
    table
        A row per trial: a DataFrame, a file, or a folder of logs.
    response
        Fitted as accuracy if it holds only 0 and 1, otherwise by least squares. For a trial
        table, the default is `chose_target`.
    time
        Counts the trials. The default is `trial`, or else the order of the rows.
    by
        Names the participants. If there is a `participant` column, it splits their trials instead.
    signal
        Is 1 on signal and 0 on noise trials: the curves are fitted to by-trial d′.
    stimulus
        Holds the stimulus's strength: the curves are fitted to the 75% threshold.
    generalisation
        A query that selects a second phase, with its own start and rate.
    group
        Holds each participant's group. Groups are compared by robust regression.
    where
        A query that selects the rows to use.
    plan
        Its exclusions apply to a trial table. The default is the paradigm's own.
    exclude, chance
        Leave out those who end training no better than `chance`, or worse than they began.
    cross_validate, recover
        The number of 80/20 splits (the paper has 50), and of simulated records for each
        participant and curve (40).
    out
        A folder for `fits.csv` and the report.
    """
    for option, value in (("--cross-validate", cross_validate), ("--recover", recover)):
        if not 0 <= value <= MOST_REPEATS:
            raise InputError(f"{option} must be from 0 to {MOST_REPEATS:,}, not {value}.")
    if not 0 < chance < 1:
        raise InputError(f"--chance must be between 0 and 1, not {chance}.")
    rng = random_stream(seed)

    data = load(table, [name for name in (by, group) if name], plan, encoding)
    if where:
        data.rows = data.rows[select(data.rows, where)]
    if response is None and "chose_target" not in data.rows:
        raise InputError(f"Name the column to fit with --response: {listing(data.rows.columns)}.")
    response = find_column(data.rows, response or "chose_target")
    time = find_column(data.rows, time) if time else "trial" if "trial" in data.rows else None
    keys, group = identify(data, by, group)
    records = make_records(data, keys, response, time, signal, stimulus, generalisation)
    if exclude and records[0].measure == CONTINUOUS:
        raise InputError(f"--exclude needs right and wrong answers, but {response} is not 0 or 1.")
    if (group or generalisation) and len(records) > keys["participant"].nunique():
        raise InputError(
            f"--group and --generalisation need one record a participant, but --by {by} splits "
            "their trials. Select one part with --where."
        )

    with output_folder(out, [table, plan], "curves") as folder:
        task = partial(_analyse, chance if exclude else None, cross_validate, recover, seed)
        comparisons = run_each(task, list(enumerate(records)), label="Fitting learning curves")
        study = _across_people(comparisons, group, data.excluded, rng)
        if folder:
            from ..report.curves.pages import write_report

            simulated = is_simulated(data.rows)
            write_report(folder, study, comparisons, response, time or "trial", group, simulated)
    return study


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


def _across_people(
    comparisons: list[Comparison],
    group: str | None,
    excluded: pd.DataFrame,
    rng: np.random.Generator,
) -> CurveStudy:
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
