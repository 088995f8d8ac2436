"""A Psych-DS data set, from which a report comes to the same tables."""

import random
from collections.abc import Collection
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import tomli_w

from ...model.errors import InputError
from ...tables.columns import bare_name, column_name, find_column
from ...tables.outputs import output_folder
from ...tables.query import query_columns
from ...tables.trials import is_simulated, read_people, read_trials
from ...tables.writer import write_table
from ..exclusions import exclude
from ..mixed.formula import parse_formula
from ..plan import Plan, load_plan
from . import privacy
from .dictionary import meanings, write_dictionary
from .learning_events import write_events

_README = """\
# {title}

{about}

| file | content |
|---|---|
| `data/description-trials_data.csv` | a row for each `participant` and `trial` |
| `data/people/` | a row for each participant, if there are answers about them |
| `data_dictionary.csv`, `dataset_description.json` | what each column means |
| `analysis/plan.toml` | the analysis plan |
| `events/pyndl/`, `events/edl/` | each participant's learning events, with a background cue |

Participants who are left out of the analyses are here too, with the reason in `excluded`.
A `'` before a cell that starts with `=`, `+`, `-`, `@` or `'` is not part of its value.
In the events, names are percent-encoded, so that `%5F` stands for a `_` within a name.

Written by cuelab {version}. To rerun the analysis, from this folder:

    cuelab report . --plan analysis/plan.toml --out ../report
"""


def export(
    data: str | Path,
    out: str | Path,
    *,
    plan: str | Path | Plan | None = None,
    keep: Collection[str] = (),
    encoding: str | None = None,
) -> pd.DataFrame:
    """Write a Psych-DS data set with new IDs, and without dates, times of day or free text.

    Parameters
    ----------
    data
        A trial table, or a folder of logs.
    out
        The folder for the data set, which `read_trials` and the commands read in turn.
    plan
        Its exclusions become the column `excluded`, and the columns that it uses are shared.
        By default, the paradigm's own plan.
    keep
        Columns to share that would be left out.
    encoding
        Needed only if it is none of UTF-8, UTF-16 and Windows-1252.

    Returns
    -------
    DataFrame
        A row for each column of the data: `table`, `column`, and why it was `left_out`, if so.
    """
    with output_folder(out, [Path(data), plan], "export") as folder:
        trials, people = read_trials(data, encoding=encoding), read_people(data, encoding=encoding)
        plan = load_plan(plan, trials)
        excluded = exclude(trials, people, plan)[1].set_index("participant")["reason"]
        old_ids = trials["participant"].unique().tolist()
        reasons = {r: privacy.plain_reason(r, set(old_ids)) for r in excluded.unique()}
        flags = {old: reasons.get(excluded.get(old), "") for old in old_ids}
        trials["excluded"] = trials["participant"].map(flags)
        people = people[people["participant"].isin(old_ids)]
        tables = {"trials": trials, "people": people}
        columns = _judge_columns(tables, plan, keep)
        if "gender" not in map(column_name, keep):
            tables = {name: _with_closed_gender(table) for name, table in tables.items()}
        new_ids = _new_ids(old_ids, "sim" if is_simulated(trials) else "p")
        shared = columns[columns["left_out"] == ""]
        trials, people = (
            table.loc[:, shared["column"][shared["table"] == name].tolist()]
            .assign(participant=table["participant"].map(new_ids))
            .sort_values("participant", kind="stable", ignore_index=True)
            for name, table in tables.items()
        )
        _write(folder, trials, people, plan)
    return columns


def _new_ids(old_ids: list[str], prefix: str) -> dict[str, str]:
    """In an order that no seed gives away, since the old one tells who came when."""
    shuffled = random.SystemRandom().sample(old_ids, len(old_ids))
    digits = max(3, len(str(len(old_ids))))
    return {old: f"{prefix}{number:0{digits}}" for number, old in enumerate(shuffled, 1)}


def _with_closed_gender(table: pd.DataFrame) -> pd.DataFrame:
    if "gender" not in table:
        return table
    answers = table[["participant", "gender"]].drop_duplicates()["gender"]
    closed = dict(zip(answers, privacy.closed_gender(answers), strict=True))
    return table.assign(gender=table["gender"].map(closed))


def _plan_columns(plan: Plan) -> set[str]:
    """The columns that the analyses use. Those that only exclude people need not travel."""
    queries = [
        *plan.scores.values(),
        *(spec.scored for spec in plan.learners),
        *(part.where for part in (*plan.analyses, *plan.rates)),
        *(rates.event for rates in plan.rates),
    ]
    names = {name for query in queries if query for name in query_columns(query)}
    if "participant" in names:
        raise InputError(
            "A query in the plan names participants, whose IDs will change. "
            "List them under [exclude.participants] instead."
        )
    formulas = [*plan.trial_by_trial, *(f for a in plan.analyses for f in a.formulas)]
    names |= {name for formula in formulas for name in parse_formula(formula).columns}
    names |= {name for analysis in plan.analyses for name in analysis.also_test}
    names |= {name for rates in plan.rates for name in (rates.x, *rates.panels)}
    return {bare_name(name) for name in (*names, *plan.groups, *plan.references, *plan.coding)}


def _judge_columns(
    tables: dict[str, pd.DataFrame], plan: Plan, keep: Collection[str]
) -> pd.DataFrame:
    every = pd.DataFrame(columns=list({name: 0 for table in tables.values() for name in table}))
    kept = {find_column(every, name) for name in keep}
    planned, known = _plan_columns(plan), meanings(tables["trials"])
    rows = []
    for title, table in tables.items():
        for name in table.columns:
            is_planned = bare_name(name) in planned
            if name in kept or name in (known if title == "trials" else ("participant", "gender")):
                reason = ""
            elif title == "people" and not is_planned:
                reason = "an answer that no analysis uses"
            else:
                reason = privacy.risk(table[name], table["participant"])
            if reason and is_planned:
                raise InputError(
                    f"The plan uses the column {name}, which would be left out ({reason}). "
                    f"If it is safe to share, add --keep {name}."
                )
            rows.append((title, name, reason))
    return pd.DataFrame(rows, columns=["table", "column", "left_out"])


def _write(folder: Path, trials: pd.DataFrame, people: pd.DataFrame, plan: Plan) -> None:
    simulated = is_simulated(trials)
    title = f"{plan.title} (SIMULATED data)" if simulated else plan.title
    about = (
        f"{len(trials):,} trials of a learning experiment, from "
        f"{trials['participant'].nunique():,} {'simulated ' * simulated}participants."
    )
    has_answers = len(people) > 0 and len(people.columns) > 1
    (folder / "data").mkdir()
    write_table(trials, folder / "data" / "description-trials_data.csv")
    if has_answers:
        (folder / "data" / "people").mkdir()
        write_table(people, folder / "data" / "people" / "description-people_data.csv")
    write_dictionary(folder, title, about, [trials, people] if has_answers else [trials])
    write_events(trials, folder / "events")
    values = plan.model_dump(mode="json", exclude_none=True)
    values["exclude"] |= {"unless": {}, "participants": {}}
    (folder / "analysis").mkdir()
    for name, text in {
        "analysis/plan.toml": tomli_w.dumps(values),
        "README.md": _README.format(title=title, about=about, version=version("cuelab")),
        ".psychdsignore": "events/\ndata_dictionary.csv\n.cuelab\n",
    }.items():
        (folder / name).write_text(text, encoding="utf-8")
