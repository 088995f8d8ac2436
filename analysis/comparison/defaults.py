"""What to show when a plan names no rates, groups or weights: all follow from its first model."""

from collections import Counter
from itertools import product

import pandas as pd

from ...model.events import NOTHING, features
from ...tables.columns import find_column
from ..plan import Plan, both
from ..plan_parts import Rates
from ..responses import observed_responses, shown_option
from .effects import predictors
from .models import Model

MOST_PANELS, MOST_CUES = 8, 16


def with_defaults(plan: Plan, table: pd.DataFrame, main: Model) -> Plan:
    """The plan, with whichever of these it leaves out."""
    fit = main.fit
    names = predictors(fit.design.formula) if fit else []
    factors = [find_column(table, name) for name in names if fit and name in fit.references]
    between = [f for f in factors if table.groupby("participant")[f].nunique().max() == 1]
    groups = [find_column(table, name) for name in plan.groups] or [
        f for f in between if table[f].nunique() <= MOST_PANELS
    ][:1]
    if not observed_responses(table).given.any():
        return plan.model_copy(update={"groups": groups})
    return plan.model_copy(
        update={
            "groups": groups,
            "rates": plan.rates or _rates(table, factors or names[:1], groups, main),
            "weights": plan.weights or _weights(table[["cues", "target"]].loc[main.data.index]),
        }
    )


def _rates(table: pd.DataFrame, factors: list[str], groups: list[str], main: Model) -> list[Rates]:
    """Choices by the first model's factors, or else by cues, and then over trials."""
    chosen = table[table["choice"] != ""]
    # A trial without a target is no failure to choose it.
    aimed = "target != ''" if (chosen["target"] == "").any() else None
    learning = Rates(
        name="learning", title="Choices over trials", x="trial", panels=groups, where=aimed
    )
    taught = chosen[chosen["learn"] == 1]
    if len(taught) and (shown_option(taught) >= 0).all():
        event = "choice == outcomes"
        if (taught["outcomes"] == "").any():
            event += f" or (choice == '{NOTHING}' and outcomes == '')"
        label = "proportion matching the outcome"
        agrees = {"event": event, "label": label, "where": "learn == 1"}
        learning = learning.model_copy(update=agrees)
    if (chosen["target"] == "").all():
        return [learning] * (learning.where != aimed)
    if not factors or main.analysis.family != "binomial":
        return [*_by_cues(chosen, aimed), learning]
    where = both(main.analysis.where, aimed)
    rates = Rates(name="main", title="Choices", where=where, x=factors[0], panels=factors[1:])
    if main.fit and main.fit.design.formula.response.lower() == "chose_competitor":
        other = {"event": "chose_competitor == 1", "label": "proportion choosing the competitor"}
        rates = rates.model_copy(update=other)
    return [rates, learning]


def _by_cues(chosen: pd.DataFrame, where: str | None) -> list[Rates]:
    """Theories differ most on tests, so these are the trials without feedback if there are any."""
    tests, title, panels = chosen[chosen["learn"] == 0], "Choices by cues", []
    if tests["cues"].nunique() > 1:
        chosen, where, title = tests, both(where, "learn == 0"), f"{title}, without feedback"
    if "phase" in chosen and 1 < chosen["phase"].nunique() <= MOST_PANELS:
        panels = ["phase"]
    if not 1 < chosen.groupby(panels or (lambda _: 0))["cues"].nunique().max() <= MOST_CUES:
        return []
    return [Rates(name="cues", title=title, where=where, x="cues", panels=panels)]


def _weights(data: pd.DataFrame) -> list[tuple[str, str]]:
    """The cues and targets that the model's trials pair most often, in both directions."""
    pairs: Counter[tuple[str, str]] = Counter()
    data = data[data["target"] != NOTHING]
    for (cues, target), trials in data.groupby(["cues", "target"]).size().items():  # type: ignore
        pairs.update(dict.fromkeys(product(features(cues), features(target)), trials))
    commonest = [pair for pair, _ in pairs.most_common(4)]
    return commonest + [(outcome, cue) for cue, outcome in commonest]
