"""Verdicts in plain words."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ....experiments.design.contrasts import Formula, Term
from ....experiments.design.design import EVERYONE
from ....model.notation import spelled
from ..wording import listing

NOTICE = "Model predictions, not people."
CLEAR = ("positive", "none", "negative")


def disagreement(rows: pd.DataFrame) -> int:
    """How many pairs of learners have different verdicts. Opposite ones count twice."""
    positive, none, negative = (list(rows["verdict"]).count(verdict) for verdict in CLEAR)
    return none * (positive + negative) + 2 * positive * negative


def headline(rows: pd.DataFrame) -> str:
    """Whether the learners of one contrast agree."""
    judged = int(rows["verdict"].isin(CLEAR).sum())
    if disagreement(rows):
        return "The theories disagree."
    if judged < 2:
        return "What is expected:"
    return "The theories agree." if judged == len(rows) else "The theories with a verdict agree."


def expectations(rows: pd.DataFrame, formula: Formula) -> list[str]:
    """A sentence for each verdict on one contrast, with the learners that give it."""
    meanings = _meanings(formula) | {
        "unclear": "Too close to call, given how much the order of trials matters",
        "diverges": "No verdict, as learning diverges",
    }
    records = rows.to_dict("records")
    return [
        f"{meaning}: {_named(own, len(records))}.{''.join(_caveats(own))}"
        for verdict, meaning in meanings.items()
        if (own := [row for row in records if row["verdict"] == verdict])
    ]


def summary(contrasts: pd.DataFrame, most: int) -> Iterator[str]:
    """For a terminal: who gives which verdict, on the `most` contrasts that divide them most."""
    parts = [rows for _, rows in contrasts.groupby(["contrast", "group"], sort=False)]
    for rows in sorted(parts, key=disagreement, reverse=True)[:most]:
        name, text = rows["contrast"].iloc[0], rows["formula"].iloc[0]
        yield f"\n{name}{whose(rows)}" + f" = {text}" * (text != name)
        for verdict, own in rows.groupby("verdict", sort=False):
            marks = ["*" * (kind != "holds" and pd.notna(kind)) for kind in own["over_range"]]
            yield f"  {verdict}: {', '.join(map(str.__add__, own['learner'], marks))}"
    if (contrasts["over_range"].dropna() != "holds").any():
        yield "\n* Not shown to hold over the whole plausible range of the parameters."
    if len(parts) > most:
        yield f"All {len(parts)} contrasts are in contrasts.csv."


def whose(rows: pd.DataFrame) -> str:
    """`, in the group one`, unless the contrast says so itself."""
    text, group = rows["formula"].iloc[0], rows["group"].iloc[0]
    is_plain = group == EVERYONE or " vs " in group or f"[{group}" in text
    return "" if is_plain else f", in the group {group}"


def _named(rows: list[Any], among: int) -> str:
    return (
        f"all {among} learners" if len(rows) == among > 2 else listing(r["learner"] for r in rows)
    )


def _caveats(rows: list[Any]) -> Iterator[str]:
    phrases = {
        "holds": "holds over the plausible range of the parameters",
        "mostly": "holds over most of the plausible range",
        "near the defaults": "holds only near the defaults",
        "unclear": "depends too much on the order of trials to be judged over the plausible range",
    }
    for kind, phrase in phrases.items():
        own = [row["learner"] for row in rows if row["over_range"] == kind]
        if len(own) == len(rows):
            yield f" This {phrase}."
        elif own and kind != "holds":
            yield f" For {listing(own)}, this {phrase}."
    holding = [row["learner"] for row in rows if row["over_range"] == "holds"]
    if 0 < len(holding) < len(rows):
        all_judged = all(row["over_range"] in phrases for row in rows)
        whom = "the rest" if all_judged and len(holding) > 1 else listing(holding)
        yield f" For {whom}, it holds over the whole plausible range."


def _meanings(formula: Formula) -> dict[str, str]:
    weights = [weight for weight, _ in formula.parts]
    terms = [part for _, part in formula.parts if isinstance(part, Term)]
    if weights == [1] and terms:
        cues, outcome = spelled(terms[0].cues), terms[0].outcome
        words = [f"{cues} {verb} {outcome}" for verb in ("predicts", "says nothing of", "inhibits")]
    elif weights == [1, -1] and len(terms) == 2 and terms[0] != terms[1]:
        one, other = _apart(*terms), _apart(*terms[::-1])
        words = [f"More response {one} than {other}", "No difference"]
        words.append(f"More response {other} than {one}")
    else:
        words = ["The contrast is positive", "No effect", "The contrast is negative"]
    return dict(zip(CLEAR, words, strict=True))


def _apart(term: Term, other: Term) -> str:
    """What sets one term apart from another."""
    words = [
        f"to {spelled(term.cues)}" * (set(term.cues) != set(other.cues)),
        f"for {term.outcome}" * (term.outcome != other.outcome),
        f"in the group {term.group}" * (term.group not in (other.group, "")),
        f"in the phase {term.phase}" * (term.phase != other.phase),
    ]
    return " ".join(filter(None, words)) or "in each group"
