"""From a table and options to a study's learning curves, and their page."""

from pathlib import Path

import pandas as pd

from ....model.errors import InputError
from ....model.streams import random_stream
from ....tables.columns import find_column
from ....tables.outputs import output_folder
from ....tables.problems import listing
from ....tables.query import select
from ....tables.trials import is_simulated
from ...curves.likelihood import CONTINUOUS
from ...curves.reading import load, make_records, record_keys
from ...curves.study import CurveStudy, across_people, compare_each
from ...plan import Plan

MOST_REPEATS = 10_000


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
    keys, group = record_keys(data, by, group)
    records = make_records(data, keys, response, time, signal, stimulus, generalisation)
    if exclude and records[0].measure == CONTINUOUS:
        raise InputError(f"--exclude needs right and wrong answers, but {response} is not 0 or 1.")
    if (group or generalisation) and len(records) > keys["participant"].nunique():
        raise InputError(
            f"--group and --generalisation need one record a participant, but --by {by} splits "
            "their trials. Select one part with --where."
        )

    with output_folder(out, [table, plan], "curves") as folder:
        comparisons = compare_each(
            records, chance if exclude else None, cross_validate, recover, seed
        )
        study = across_people(comparisons, group, data.excluded, rng)
        if folder:
            from .pages import write_report  # Matplotlib is slow to import.

            simulated = is_simulated(data.rows)
            write_report(folder, study, comparisons, response, time or "trial", group, simulated)
    return study
