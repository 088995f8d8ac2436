"""An effect's contrasts, in sentences."""

import pandas as pd

from ..comparison.effects import ALPHA, bends, compared_cells, effect_table, with_holm
from ..mixed.results import MixedFit
from ..plan_parts import Effect
from .statistics import Words

MOST_CONTRASTS_NAMED = 6


def contrast_tests(fit: MixedFit, effect: Effect) -> pd.DataFrame:
    """The effect's contrasts, each with `what` it compares and whether it is `clear`."""
    tests = effect_table(fit, effect)
    tests = tests.assign(clear=tests["p"] < ALPHA, per="")
    if effect.factor in fit.references:
        tests = tests.join(compared_cells(fit, effect)[0])
        name = f"for {effect.factor} " if tests["level"].str.fullmatch(r"[-\d.]+").all() else "for "
        return tests.assign(what=name + tests["level"] + f" than {name}" + tests["baseline"])
    place = " through its mean" if bends(fit, effect.factor) else ""
    return tests.assign(what=f"as {effect.factor} rose{place}", per=f" per unit of {effect.factor}")


def contrast_lines(words: Words, tests: pd.DataFrame, opening: str = "") -> list[str]:
    """A sentence for each contrast, or for the clearest of many."""
    lines = [sentence(opening + _contrast(words, test)) for _, test in tests.iterrows()]
    if len(tests) <= MOST_CONTRASTS_NAMED:
        return lines
    clearest = [lines[row] for row in tests["p"].nsmallest(2).index]
    return [*clearest, f"These are the clearest of {len(tests)} comparisons."]


def _contrast(words: Words, test: pd.Series) -> str:
    way = words.way(test["estimate"]) if test["clear"] else words.unclear
    place = f"at {test['at']}, " if test["at"] else ""
    numbers = words.effect(test, test["per"])
    if "level" in test:
        one, other = (words.mean(test[n], test["se"]) for n in ("mean", "baseline_mean"))
        numbers = f"an estimated {one} against {other}; {numbers}"
    return f"{place}{words.subject} was {way} {test['what']} ({numbers})"


def share_clear(tests: pd.DataFrame, kind: str) -> str:
    """How many of the tests are clear, before and after correction."""
    holm = (tests["clear"] & (with_holm(tests)["p_holm"] < ALPHA)).sum() or "none"
    return f"{tests['clear'].sum()} of {len(tests)} {kind} ({holm} after Holm's correction)"


def direction(words: Words, tests: pd.DataFrame) -> str:
    """A further sentence on the clear contrasts, if they all compare the same two things."""
    found = tests[tests["clear"]]
    if found["what"].nunique() != 1:
        return ""
    what, more = found["what"].iloc[0], int((found["estimate"] > 0).sum())
    if len(found) == 1 and (at := found["at"].iloc[0]):
        what += f" at {at}"
    elif len(found) < len(tests) or 0 < more < len(found):
        what += f" in {more or len(found)} of {len(tests)} comparisons"
    way = f"{words.way(more)} {what}"
    if 0 < more < len(found):
        way += f", but {words.less} in {len(found) - more}"
    return f". {sentence(f'{words.subject} was {way}')[:-1]}"


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
