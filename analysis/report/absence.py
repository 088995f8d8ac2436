"""Is an effect too small to matter? Equivalence tests and Bayes factors, in sentences."""

import math
from collections.abc import Iterator

import pandas as pd

from ..comparison.effects import ALPHA
from ..plan_parts import Effect
from .statistics import Words
from .wording import decimals, interval, p_value

MOST_NAMED = 3


def is_negligible(evidence: pd.DataFrame) -> bool:
    """Whether every contrast is shown to be below the smallest effect of interest.

    Since all must pass, their number calls for no correction.
    """
    return "p_equivalence" in evidence and bool((evidence["p_equivalence"] < ALPHA).all())


def evidence_sentences(evidence: pd.DataFrame, effect: Effect, words: Words) -> Iterator[str]:
    """From an `evidence_table`. The average effect is spelt out, and the cells are counted."""
    cells = evidence[evidence["at"] != ""]
    average = evidence[(evidence["at"] == "") & evidence["p"].notna()]
    over = ", on average" if effect.by else ""
    if smallest := effect.smallest:
        yield f"The plan's smallest effect of interest is {smallest:g} {words.unit}."
        if len(average) > MOST_NAMED:
            yield f"Smaller effects are shown in {_equivalent(average)} comparisons{over}."
        else:
            yield from (_equivalence(test, smallest, over) for _, test in average.iterrows())
        if len(cells):
            yield f"Cell by cell, a smaller effect is shown in {_equivalent(cells)} comparisons."
    if effect.prior_sd:
        shape = "normal" if effect.direction == "either" else f"{effect.direction} half-normal"
        yield f"The plan's prior is {shape}, with an SD of {effect.prior_sd:g} {words.unit}."
        if len(average) > MOST_NAMED:
            yield f"Its {len(average)} Bayes factors are in the model's tables."
        else:
            for _, test in average.iterrows():
                yield _bayes_factor(test, over, effect.direction)


def _equivalent(tests: pd.DataFrame) -> str:
    return f"{(tests['p_equivalence'] < ALPHA).sum()} of {len(tests)}"


def _equivalence(test: pd.Series, smallest: float, over: str) -> str:
    verdict = "an effect of that size cannot be ruled out"
    if test["p_equivalence"] < ALPHA:
        verdict = "the effect is clearly smaller than that"
    elif test["low"] > smallest or test["high"] < -smallest:
        verdict = "the effect is clearly larger than that"
    bounds = interval(test["low_90"], test["high_90"], decimals(test["se"]), (-smallest, smallest))
    return (
        f"For the {_named(test)}{over}, {verdict} (90% interval {bounds}; equivalence test, "
        f"{p_value(test['p_equivalence'])})."
    )


def _bayes_factor(test: pd.Series, over: str, direction: str) -> str:
    low, high, factor = test["prior_sd_low"], test["prior_sd_high"], test["bf10"]
    size = f"{factor:.3g}" if 0.001 <= factor < 999 else "over 999" if factor > 1 else "below 0.001"
    ends = [f"above {low:.3g}"] * (low > 0) + [f"below {high:.3g}"] * (high < math.inf)
    effect = "an effect" if direction == "either" else f"a {direction} effect"
    verdict = test["verdict"] if test["verdict"].startswith("no ") else effect
    verdict = f"favours {verdict}" if test["verdict"].endswith("effect") else "is inconclusive"
    return (
        f"For the {_named(test)}{over}, the Bayes factor for {effect} is {size}, which {verdict}. "
        f"That holds for any prior SD {' and '.join(ends)}"
    ).rstrip() + "."


def _named(test: pd.Series) -> str:
    contrast = test["contrast"]
    return contrast if contrast.startswith("slope of") else f"difference {contrast}"
