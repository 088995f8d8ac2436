"""What to show when a plan names no rates, groups or weights: all follow from its first model."""

from collections import Counter
from itertools import product

import pandas as pd

from ...model.events import features
from ...tables.columns import find_column
from ..fitting.replaying import options_of
from ..plan import Plan, Rates
from .effects import predictors
from .models import Model

MOST_PANELS = 8


def with_defaults(plan: Plan, table: pd.DataFrame, main: Model) -> Plan:
    """The plan, with whichever of these it leaves out."""
    fit = main.fit
    names = predictors(fit.design.formula) if fit else []
    factors = [find_column(table, name) for name in names if fit and name in fit.references]
    between = [f for f in factors if table.groupby("participant")[f].nunique().max() == 1]
    groups = [find_column(table, name) for name in plan.groups] or [
        f for f in between if table[f].nunique() <= MOST_PANELS
    ][:1]
    if (table["choice"] == "").all():
        return plan.model_copy(update={"groups": groups})
    return plan.model_copy(
        update={
            "groups": groups,
            "rates": plan.rates or _rates(table, factors or names[:1], groups, main),
            "weights": plan.weights or _weights(table[["cues", "target"]].loc[main.data.index]),
        }
    )


def _rates(table: pd.DataFrame, factors: list[str], groups: list[str], main: Model) -> list[Rates]:
    learning = Rates(name="learning", title="Choices over trials", x="trial", panels=groups)
    taught = table[(table["choice"] != "") & (table["learn"] == 1)]
    if len(taught) and (options_of(taught, "outcomes") >= 0).all():
        label = "proportion matching the outcome"
        agrees = {"event": "choice == outcomes", "label": label, "where": "learn == 1"}
        learning = learning.model_copy(update=agrees)
    if not factors:
        return [learning]
    rates = Rates(
        name="main", title="Choices", where=main.analysis.where, x=factors[0], panels=factors[1:]
    )
    if main.fit and main.fit.design.formula.response.lower() == "chose_competitor":
        other = {"event": "chose_competitor == 1", "label": "proportion choosing the competitor"}
        rates = rates.model_copy(update=other)
    return [rates, learning]


def _weights(data: pd.DataFrame) -> list[tuple[str, str]]:
    """The cues and targets that the model's trials pair most often, in both directions."""
    pairs: Counter[tuple[str, str]] = Counter()
    for (cues, target), trials in data.groupby(["cues", "target"]).size().items():  # type: ignore
        pairs.update(dict.fromkeys(product(features(cues), features(target)), trials))
    commonest = [pair for pair, _ in pairs.most_common(4)]
    return commonest + [(outcome, cue) for cue, outcome in commonest]
