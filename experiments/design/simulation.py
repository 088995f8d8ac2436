"""Simulated participants: the station's schedules, answered by learners who differ."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

from ...model.errors import InputError
from ...model.events import split_options
from ...model.learner import Learner
from ...model.learners import LEARNERS
from ...model.own_learner import is_script
from ...model.parameters import Values
from ...model.responses import Responses, has_payoffs, payoffs
from ...model.sessions import Sessions
from ...model.streams import random_stream
from ...tables.outputs import output_folder
from ...tables.record import Record
from ...tables.writer import write_table
from .paradigm import Paradigm, load_paradigm
from .schedule import ParadigmSettings

MOST_TRIALS = 5_000_000


def simulate(
    paradigm: str | Path | Paradigm,
    n: int,
    *,
    seed: int = 0,
    settings: str | Path | ParadigmSettings | None = None,
    learner: str | Path | Learner = LEARNERS[0],
    spread: float = 0.5,
    out: str | Path | None = None,
    **values: float | np.ndarray,
) -> pd.DataFrame:
    """The trial table of `n` simulated participants, spread evenly over the groups.

    Parameters
    ----------
    paradigm, settings
        A paradigm's name or script, and a TOML file that changes its settings.
    spread
        How much people differ: the SD of each parameter on its link scale, such as log rate.
    out
        A folder in which to write each participant's log and record, as the station does.
    **values
        The median person's parameters, such as `rate`. Those not given take the model's defaults.
    """
    inputs = [paradigm, settings, learner if is_script(learner) else None]
    paradigm = load_paradigm(paradigm)
    settings = paradigm.settings(settings)
    rng = random_stream(seed)
    with output_folder(out, inputs, "simulate") as to:
        seeds = rng.integers(2**31, size=check_size(paradigm, settings, n)).tolist()
        trials = cohort(paradigm, settings, seeds)
        sessions = sessions_for(trials, learner)
        people = draw_people(sessions, values, spread, rng)
        columns = paradigm.meanings(trials)
        trials = answered(trials, sessions.draw(people, rng))
        if to:
            _write_logs(trials, paradigm, settings, seeds, sessions.learner, people, columns, to)
    return trials


def check_size(paradigm: Paradigm, settings: ParadigmSettings, n: int) -> int:
    """`n`, if that many participants can be simulated."""
    most = MOST_TRIALS // len(paradigm.trials(settings, paradigm.groups[0], 0))
    if not (isinstance(n, int | np.integer) and 1 <= n <= most):
        raise InputError(f"The number of participants must be from 1 to {most:,}, not {n!r}.")
    return n


def cohort(paradigm: Paradigm, settings: ParadigmSettings, seeds: Sequence[int]) -> pd.DataFrame:
    """A participant for each seed, in the groups by turns: their trials, with no choices yet."""
    digits = max(3, len(str(len(seeds))))
    groups = {
        f"sim{i + 1:0{digits}}": paradigm.groups[i % len(paradigm.groups)]
        for i in range(len(seeds))
    }
    table = paradigm.table(settings, list(zip(groups, groups.values(), seeds, strict=True)))
    group = table["participant"].map(groups)
    return table.assign(choice="", rt=np.nan, paradigm=paradigm.name, group=group, simulated=1)


def sessions_for(trials: pd.DataFrame, learner: str | Path | Learner) -> Sessions:
    """A cohort's trials as `learner` sees them."""
    unanswered = {name: column for name, column in trials.items() if name != "choice"}
    return Sessions.of(unanswered, np.flatnonzero(trials["trial"] == 1), Learner.named(learner))


def draw_people(
    sessions: Sessions, medians: Values, spread: float, rng: np.random.Generator
) -> Values:
    """Each participant's parameters. Nobody is drawn a rate at which learning would diverge."""
    if not 0 <= spread <= 3:
        raise InputError(f"The spread must be from 0 to 3, not {spread}.")
    people = dict(sessions.checked(dict(medians)))
    for name, parameter in sessions.parameters.items():
        optional = parameter.follows or not parameter.free
        if not parameter.personal or (optional and name not in medians):
            continue
        median, (least, most) = people.get(name, parameter.default), parameter.allowed
        shift = rng.normal(0, parameter.sd(spread), sessions.participants)
        if parameter.is_rate:
            most = np.maximum(median, min(most, sessions.fastest_rate(people)))
        people[name] = np.clip(parameter.unlink(parameter.link(median) + shift), least, most)
    return people


def answered(trials: pd.DataFrame, responses: Responses) -> pd.DataFrame:
    """`trials` with these choices and ratings, and with what the choices paid."""
    trials = trials.assign(choice=choice_cells(trials["options"], responses.choices))
    if not np.isnan(responses.ratings).all():
        trials["rating"] = responses.ratings
    if has_payoffs(trials):
        paid = payoffs(trials["rewards"], int(responses.choices.max(initial=0)) + 1)
        shown = (responses.choices >= 0) & (trials["learn"] == 1)
        trials["reward"] = np.where(shown, paid[np.arange(len(paid)), responses.choices], np.nan)
    return trials


def choice_cells(options: pd.Series, chosen: np.ndarray) -> pd.Series:
    """The text of the option at each index in `chosen`. It is empty where there is none."""
    codes, offers = pd.factorize(options)
    cells = np.full((len(offers), int(chosen.max(initial=0)) + 2), "", object)
    for row, offer in zip(cells, offers, strict=True):
        names = split_options(offer)[: len(row) - 1]
        row[: len(names)] = names
    return pd.Series(cells[codes, chosen], index=options.index, dtype="str")


def _write_logs(
    trials: pd.DataFrame,
    paradigm: Paradigm,
    settings: ParadigmSettings,
    seeds: list[int],
    learner: Learner,
    people: Values,
    columns: dict[str, str],
    folder: Path,
) -> None:
    versions = {"cuelab": version("cuelab")}
    for number, (name, log) in enumerate(trials.groupby("participant", sort=False)):
        own = {key: float(np.broadcast_to(v, len(seeds))[number]) for key, v in people.items()}
        group = log["group"].iloc[0]
        record = Record(
            paradigm=paradigm.name,
            participant=str(name),
            group=group,
            seed=seeds[number],
            settings=settings.model_dump(mode="json"),
            planned_trials=len(log),
            status="finished",
            columns=columns,
            simulated=True,
            versions=versions,
            details={"learner": learner.name, **own},
        )
        write_table(log, folder / f"{name}.csv")
        (folder / f"{name}.json").write_text(record.model_dump_json(indent=1), encoding="utf-8")
