"""Where do the participants depart from the best learner's cohorts? In sentences."""

from collections.abc import Iterator, Mapping

import pandas as pd

from ..comparison.effects import predictors
from ..comparison.estimates import OBSERVED
from ..comparison.models import cell_labels
from ..comparison.study import Comparison
from .findings import Finding
from .wording import count, listing, shortened

MOST_NAMED = 4
BY_CHANCE = "Chance alone puts 1 in 20 outside."


def departure_findings(comparison: Comparison) -> Iterator[Finding]:
    """A finding for each compared model, and failing predictors, for each set of rates."""
    contest = comparison.contest
    order = contest.ranking.table["learner"] if contest.ranking else contest.fits
    drawn = [label for label in order if label in contest.drawn and label in contest.shown]
    if not drawn:
        return
    for name, draws in comparison.draws.items():
        yield [
            *_estimates(comparison, name, drawn[0]),
            *_joint(comparison, name, drawn[0]),
            *_others({label: draws[label].table()["inside"] for label in drawn[1:]}),
        ]
    yield from _rates(comparison, drawn)


def _estimates(comparison: Comparison, name: str, best: str) -> Finding:
    table = comparison.draws[name][best].table()
    if table["inside"].isna().any():
        return [f"Too many cohorts simulated from {best} could not be fitted to give their range."]
    outside = table[~table["inside"].astype(bool)]
    estimates = count(len(table), "estimate")
    estimates += f" of the analysis {name}" if len(comparison.draws) > 1 else ""
    verdict = _verdict(best, table["inside"], estimates)
    if outside.empty:
        return [
            verdict,
            "That does not show that they learn this way: the learner was fitted to them, and "
            "other learners may fit as well.",
        ]
    above = outside["observed"] > outside["simulated_high"]
    terms = [
        f"{way} on {shortened(outside['term'][rows], MOST_NAMED)}"
        for way, rows in (("higher", above), ("lower", ~above))
        if rows.any()
    ]
    return [verdict, f"They are {', and '.join(terms)}. {BY_CHANCE}"]


def _joint(comparison: Comparison, name: str, best: str) -> Iterator[str]:
    table = comparison.joint[name].table
    if table.empty or (table := table[table["learner"] == best]).empty:
        return
    clear = table["term"][table["significant"] > table["draws"] / 2]
    yield "With observed and simulated responses in one model, " + (
        f"most draws show a difference in {shortened(clear)}."
        if len(clear)
        else "no term differs clearly in most draws. That is not evidence that they are alike."
    )


def _verdict(learner: str, inside: pd.Series, numbers: str) -> str:
    cohorts = f"the 95% range of cohorts simulated from {learner}"
    if inside.all():
        return f"The participants are within {cohorts} on all {numbers}."
    return f"The participants fall outside {cohorts} on {_misses(inside)} of {numbers}."


def _others(inside: Mapping[str, pd.Series]) -> Iterator[str]:
    misses = [f"{_misses(own)} for {label}" for label, own in inside.items() if own.notna().all()]
    if misses:
        yield f"The number outside the range is {listing(misses)}."


def _misses(inside: pd.Series) -> int:
    return int((~inside.astype(bool)).sum())


def _rates(comparison: Comparison, labels: list[str]) -> Iterator[Finding]:
    """A model without predictors would let any learner pass, so its rates are checked too."""
    main = comparison.models[0].fit
    if main is None or predictors(main.design.formula):
        return
    for cells, values in comparison.rates:
        people = values["value"][values["source"] == OBSERVED]
        checked = {
            label: own.assign(inside=people[own.index].between(own["low"], own["high"]))
            for label in labels
            for own in [values[values["source"] == label].dropna(subset="low")]
        }
        best = checked.pop(labels[0])
        if cells.is_along_number or best.empty:
            continue
        gaps = (people - best["value"])[best.index[~best["inside"]]].abs()
        names, title = cell_labels(cells.labels), cells.rates.title or cells.rates.name
        yield [
            f"{title}. {_verdict(labels[0], best['inside'], count(len(best), 'rate'))}",
            *(
                f"At {names[cell]}, the {cells.rates.label} was {people[cell]:.1%}, against "
                f"{best['value'][cell]:.1%} in the cohorts."
                for cell in gaps.nlargest(MOST_NAMED).index
            ),
            *[BY_CHANCE] * (not gaps.empty),
            *_others({label: own["inside"] for label, own in checked.items()}),
        ]
