"""Which learner predicts best, and where do the participants depart from it? In sentences."""

from collections.abc import Iterator

from ..comparison.histories import after_compounds
from ..comparison.ranking import Ranking
from ..comparison.study import Comparison
from ..fitting.ranking import lead
from .findings import Finding
from .wording import count, interval, listing


def learner_findings(comparison: Comparison) -> Iterator[Finding]:
    """The ranking, and then the best learner beside each compared model."""
    if not comparison.learners:
        yield ["No trial has a choice, so no learner was fitted or compared."]
        return
    ranking, best = comparison.ranking, next(iter(comparison.learners))
    if ranking is None:
        yield ["There are too few participants to rank the learners."]
    else:
        best = ranking.table["learner"].iloc[0]
        if lead(ranking.people[best], ranking.guessing)[1] <= 0:
            yield [
                "No learner predicts held-out participants clearly better than guessing does.",
                "So no claim is made here about how the participants learn.",
            ]
        elif len(ranking.table) > 1:
            yield [*_ranks(ranking), *_cue_competition(comparison, ranking)]
    for name in comparison.draws:
        yield [*_departures(comparison, name, best), *_joint(comparison, name, best)]


def _ranks(ranking: Ranking) -> Iterator[str]:
    best, rest = ranking.table["learner"].iloc[0], ranking.table.iloc[1:]
    clear = rest["low"] > 0
    close = (
        "" if clear.all() else f", but not clearly better than {listing(rest['learner'][~clear])}"
    )
    yield f"Of the learners, {best} predicts held-out participants best{close}."
    if clear.any():
        leads = (f"{r['learner']} (by {r['behind']:,.1f})" for _, r in rest[clear].iterrows())
        yield f"Its log-likelihood is clearly higher than that of {listing(leads)}."


def _cue_competition(comparison: Comparison, ranking: Ranking) -> Iterator[str]:
    """Only from two learners that differ in nothing else, and on choices that it could bear on."""
    specs = {label: fit.spec for label, fit in comparison.learners.items()}
    plain = {label: spec.model_dump(exclude={"learner", "label"}) for label, spec in specs.items()}
    for one, other in ((a, b) for a in specs for b in specs if plain[a] == plain[b]):
        if (specs[one].learner, specs[other].learner) != ("rescorla-wagner", "no-cue-competition"):
            continue
        competed = after_compounds(comparison.table, specs[one])[ranking.losses.index]
        losses = ranking.losses[competed].groupby(comparison.table["participant"]).sum()
        if len(losses) > 1:
            gain, low, high = lead(losses[one], losses[other])
            way = "improves" if low > 0 else "worsens" if high < 0 else "does not clearly improve"
            yield (
                f"Cue competition {way} the prediction of the {count(competed.sum(), 'choice')} "
                "about cues that had been learned in a compound: on those, the log-likelihood of "
                f"{one} minus that of {other} is {gain:z,.1f} (95% interval "
                f"{interval(low, high, 1)})."
            )


def _departures(comparison: Comparison, name: str, best: str) -> Finding:
    table = comparison.draws[name][best].table()
    if table["inside"].isna().any():
        return [f"Too many cohorts simulated from {best} could not be fitted to give their range."]
    outside = table[~table["inside"].astype(bool)]
    cohorts = f"the 95% range of cohorts simulated from {best}"
    estimates = count(len(table), "estimate")
    estimates += f" of the analysis {name}" if len(comparison.draws) > 1 else ""
    if outside.empty:
        return [
            f"The participants are within {cohorts} on all {estimates}.",
            "That does not show that they learn this way: the learner was fitted to them, and "
            "other learners may fit as well.",
        ]
    terms = (
        f"{row['term']} is {'higher' if row['observed'] > row['simulated_high'] else 'lower'}"
        for _, row in outside.iterrows()
    )
    return [
        f"The participants fall outside {cohorts} on {len(outside)} of {estimates}.",
        f"In the participants, {listing(terms)}. Chance alone puts 1 estimate in 20 outside.",
    ]


def _joint(comparison: Comparison, name: str, best: str) -> Iterator[str]:
    table = comparison.joint[name].table
    if table.empty or (table := table[table["learner"] == best]).empty:
        return
    clear = table["term"][table["significant"] > table["draws"] / 2]
    yield "With observed and simulated choices in one model, " + (
        f"most draws show a difference in {listing(clear)}."
        if len(clear)
        else "no term differs clearly in most draws. That is not evidence that they are alike."
    )
