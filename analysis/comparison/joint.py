"""People and one simulated cohort in one model: where do they differ?"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from ...model.responses import Responses
from ...model.streams import random_stream
from ...tables.columns import bare_name, find_column
from ..fitting.fit import LearnerFit
from ..mixed.formula import Formula
from ..mixed.results import MixedFit
from ..parallel.runner import run_each
from ..plan import Plan
from .cohorts import Refitter
from .effects import ALPHA
from .models import first_that_fits, model_columns


@dataclass(frozen=True)
class Joint:
    """The formulas tried, and by learner and term, people's departure over the draws."""

    tried: list[tuple[str, str]]
    table: pd.DataFrame


def joint_formulas(formula: Formula, source: str) -> list[Formula]:
    """Cross `source` with the fixed effects, and give each random term a twin within `source`.

    The term itself is what a person or item shares with its simulated partner, and the twin is
    what it does not. So a departure is tested against the variation between people and items.
    The second, simpler formula keeps only the twins.
    """
    term_text, terms_text = formula.term_text, formula.terms_text
    crossed = [(*term, source) for term in formula.fixed]
    head = f"{formula.response} ~ {terms_text([*formula.fixed, *crossed])}"
    shared, own = (
        " + ".join(
            f"({terms_text(r.terms)} {'|' if r.correlated else '||'} {term_text(r.group + extra)})"
            for r in formula.random
        )
        for extra in ((), (source,))
    )
    return [formula.rewritten(f"{head} + {random}") for random in (f"{shared} + {own}", own)]


def joint_model(
    model: Refitter,
    table: pd.DataFrame,
    learners: Mapping[str, LearnerFit],
    plan: Plan,
    seed: int,
    cluster: str | None,
) -> Joint:
    """Fit the joint model to each of several draws. Each has its own test: none is pooled."""
    formula = model.observed.design.formula
    # A study may have a column of that name already.
    taken = map(bare_name, table.columns)
    source = "source_of_choice" if "source" in taken else "source"
    departure = f"{source}observed"
    first = next(iter(learners.values())).draw_responses(random_stream(seed, 0))
    rows = model_columns(table, [formula.text], plan).iloc[model.measure.rows]
    data = pd.concat([rows, rows], ignore_index=True)
    data[source] = pd.Categorical.from_codes(
        np.repeat([0, 1], len(rows)), pd.Index(["simulated", "observed"])
    )
    data[find_column(data, formula.response_columns[0])] = _responses(model, first)
    family = model.observed.family.name
    reference, tried = first_that_fits(joint_formulas(formula, source), data, plan, family)
    if reference is None:
        return Joint(tried, pd.DataFrame())
    items = list(product(range(plan.joint_draws), learners))
    task = partial(_draw, reference, model, learners, seed)
    results = run_each(task, items, label="Fitting joint models", cluster=cluster)
    draws = pd.concat(
        result.assign(learner=label) for result, (_, label) in zip(results, items, strict=True)
    )
    draws = draws[draws["term"].str.endswith(departure)].dropna()
    terms = draws["term"].str.removesuffix(departure).str.removesuffix(":")
    draws["term"] = terms.replace("", "(Intercept)")
    draws["significant"] = draws["p"] < ALPHA
    summary = draws.groupby(["learner", "term"], sort=False).agg(
        estimate=("estimate", "median"),
        lowest=("estimate", "min"),
        highest=("estimate", "max"),
        se=("se", "median"),
        df=("df", "median"),
        p=("p", "median"),
        p_wald=("p_wald", "median"),
        significant=("significant", "sum"),
        draws=("estimate", "size"),
        penalised=("penalised", "sum"),
    )
    return Joint(tried, summary.reset_index())


def _responses(model: Refitter, drawn: Responses) -> np.ndarray:
    return np.concatenate([model.values(drawn), model.observed.response])


def _draw(
    reference: MixedFit,
    model: Refitter,
    learners: Mapping[str, LearnerFit],
    seed: int,
    item: tuple[int, str],
) -> pd.DataFrame:
    run, label = item
    drawn = learners[label].draw_responses(random_stream(seed, run))
    fit = reference.refit(_responses(model, drawn))
    return fit.coefficients().assign(penalised=fit.penalised)
