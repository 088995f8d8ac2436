"""A Psych-DS data set, from which a report comes to the same tables."""

import random
from collections.abc import Collection
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import tomli_w

from ...tables.columns import bare_name, find_column
from ...tables.outputs import output_folder
from ...tables.problems import notice
from ...tables.trials import is_simulated, read_people, read_trials
from ...tables.writer import write_table
from ..exclusions import exclude
from ..plan import Plan, plan_to_report
from .dictionary import known_columns, write_dictionary
from .learning_events import write_events
from .planned import planned_columns, shareable

NEUTRAL_FLAG = "excluded by the researchers"
CLOSED_ANSWERS = ("female", "male", "other", "undisclosed")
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

Participants who are left out of the analyses are here too, flagged in `excluded`.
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
    """Write a Psych-DS data set with new IDs, and only the columns that are called for.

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
        Needed only if it is not recognised.

    Returns
    -------
    DataFrame
        A row for each column of the data: `table`, `column`, and why it was `left_out`, if so.
    """
    with output_folder(out, [Path(data), plan], "export") as folder:
        trials, people = read_trials(data, encoding=encoding), read_people(data, encoding=encoding)
        plan = plan_to_report(plan, trials)
        trials["excluded"] = _flags(trials, people, plan)
        plan, known = shareable(plan), known_columns(trials)
        people = people[people["participant"].isin(trials["participant"])]
        every = pd.DataFrame(columns=trials.columns.union(people.columns))
        kept = {bare_name(find_column(every, name)) for name in keep}
        read, groupers, tested = planned_columns(plan)
        called_for = kept | read | groupers | tested
        own = {"trials": set(known), "people": {"participant"}}
        new_ids = _new_ids(trials["participant"], "sim" if is_simulated(trials) else "p")
        shared, columns = [], []
        for title, table in {"trials": trials, "people": people}.items():
            table = table.assign(participant=table["participant"].map(new_ids))
            table = table.sort_values("participant", kind="stable", ignore_index=True)
            for name in table.columns:
                bare = bare_name(name)
                is_label = bare in groupers or table[name].dtype == "str"
                left_out = name not in own[title] and bare not in called_for
                columns.append((title, name, "no analysis uses it" * left_out))
                if left_out:
                    del table[name]
                elif is_label and name not in own[title] and bare not in kept | read:
                    table[name] = _coded(table[name], table["participant"])
            shared.append(table)
        _write(folder, shared[0], shared[1], plan, known)
    return pd.DataFrame(columns, columns=["table", "column", "left_out"])


def _flags(trials: pd.DataFrame, people: pd.DataFrame, plan: Plan) -> pd.Series:
    """Only reasons in cuelab's own words, such as `pilot`, are told. Anyone may have typed more."""
    flags = dict.fromkeys(exclude(trials, people, plan)[1]["participant"], NEUTRAL_FLAG)
    rules = plan.exclude.model_copy(update={"unless": {}, "participants": {}, "trials": {}})
    told = exclude(trials.assign(excluded=""), None, Plan(exclude=rules))[1]
    flags |= dict(zip(told["participant"], told["reason"], strict=True))
    return trials["participant"].map(flags).astype("str").fillna("")


def _new_ids(participants: pd.Series, prefix: str) -> dict[str, str]:
    """In an order that no seed gives away, since the old one tells who came when."""
    old_ids = participants.unique().tolist()
    shuffled = random.SystemRandom().sample(old_ids, len(old_ids))
    digits = max(3, len(str(len(old_ids))))
    return {old: f"{prefix}{number:0{digits}}" for number, old in enumerate(shuffled, 1)}


def _coded(labels: pd.Series, participants: pd.Series) -> pd.Series:
    """A code for each label that is one person's alone, such as an old ID or their own words.

    A grouping factor, or a factor that is only tested as a whole, gives the same results by codes.
    """
    people = participants.groupby(labels, sort=False).nunique()
    alone = [label for label in people.index[people == 1] if label not in ("", *CLOSED_ANSWERS)]
    if not alone:
        return labels
    notice(
        f"Values of {labels.name!r} that one person alone has ({len(alone):,}) are shared as "
        "codes. --keep shares them as they are."
    )
    codes = {label: f"(code {number})" for number, label in enumerate(alone, 1)}
    return labels.map(lambda label: codes.get(label, label))


def _write(
    folder: Path, trials: pd.DataFrame, people: pd.DataFrame, plan: Plan, meanings: dict[str, str]
) -> None:
    simulated = is_simulated(trials)
    title = f"{plan.title} (SIMULATED data)" if simulated else plan.title
    about = (
        f"{len(trials):,} trials of a learning experiment, from "
        f"{trials['participant'].nunique():,} {'simulated ' * simulated}participants."
    )
    tables = {"data/description-trials_data.csv": trials}
    if len(people) and len(people.columns) > 1:
        tables["data/people/description-people_data.csv"] = people
    # Psych-DS's validator fails on a column called size. cuelab reads headers in any case.
    tables = {name: table.rename(columns={"size": "Size"}) for name, table in tables.items()}
    for name, table in tables.items():
        (folder / name).parent.mkdir()
        write_table(table, folder / name)
    write_dictionary(folder, title, about, list(tables.values()), meanings)
    write_events(trials, folder / "events")
    (folder / "analysis").mkdir()
    for name, text in {
        "analysis/plan.toml": tomli_w.dumps(plan.model_dump(mode="json", exclude_none=True)),
        "README.md": _README.format(title=title, about=about, version=version("cuelab")),
        ".psychds-ignore": "events/\ndata_dictionary.csv\n.cuelab\n",
    }.items():
        (folder / name).write_text(text, encoding="utf-8")
