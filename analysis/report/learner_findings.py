"""Which learner predicts best, and for whom? In sentences."""

from collections.abc import Iterator

import pandas as pd

from ..comparison.histories import after_compounds
from ..comparison.ranking import Ranking, is_clear, ranked
from ..comparison.study import Comparison
from ..fitting.ranking import lead
from ..fitting.selection import Selection
from .departures import departure_findings
from .findings import Finding
from .wording import count, interval, listing, responses, shortened

MOST_NAMED = 4
# The protected exceedance from which a learner is called the commonest.
SURE = 0.95
# A learner that fewer participants than this share follow goes unnamed.
RARE = 0.1


def learner_findings(comparison: Comparison) -> Iterator[Finding]:
    """The ranking, the selection, and then the best learner beside each compared model."""
    contest = comparison.contest
    unranked = [
        f"Not ranked: {why}" if why.startswith(label) else f"Not ranked: {label}. {why}"
        for label, why in contest.unfitted.items()
    ]
    if not contest.fits:
        none = "No trial has a choice, or a rating on a stated scale, so no learner was fitted."
        yield ["No learner could be fitted.", *unranked] if unranked else [none]
        return
    ranking = contest.ranking
    if ranking is None:
        yield ["There are too few participants to rank the learners.", *unranked]
    elif (best := ranking.table["learner"].iloc[0]) not in ranking.above_guessing:
        yield [
            "No learner predicts held-out participants clearly better than guessing does."
            if not ranking.above_guessing
            else f"The leading learner, {best}, does not predict clearly better than guessing.",
            "So no claim is made here about how the participants learn.",
            *unranked,
        ]
    elif len(ranking.table) == 1:
        alone = f"Only {best} was fitted. It predicts held-out participants better than guessing."
        yield [alone, *unranked]
    else:
        kinds = _by_kind(ranking, comparison.table["participant"])
        yield [*_ranks(ranking), *kinds, *_cue_competition(comparison, ranking), *unranked]
        if contest.selection:
            yield list(_for_whom(contest.selection, best))
    for label, reason in contest.undrawn.items():
        yield [f"There are no simulated cohorts of {label}.", reason]
    yield from departure_findings(comparison)


def _close(ranks: pd.DataFrame) -> str:
    """A clause on the learners that the best is not clearly ahead of."""
    close = ranks["learner"][~ranks["clearly_behind"]].iloc[1:].tolist()
    return f", but not clearly better than {shortened(close, MOST_NAMED)}" if close else ""


def _ranks(ranking: Ranking) -> Iterator[str]:
    ranks = ranking.table
    best, behind = ranks["learner"].iloc[0], ranks[ranks["clearly_behind"]]
    yield f"Of {len(ranks)} learners, {best} predicts held-out participants best{_close(ranks)}."
    leads = [f"{row['learner']} (by {row['behind']:,.1f})" for _, row in behind.iterrows()]
    if len(leads) > MOST_NAMED + 1:
        rest = behind["behind"].iloc[MOST_NAMED:]
        leads[MOST_NAMED:] = [f"{count(len(rest), 'other')} (by {rest.min():,.1f} or more)"]
    if leads:
        yield f"Its log-likelihood is clearly higher than that of {listing(leads)}."
    if poor := [label for label in ranks["learner"] if label not in ranking.above_guessing]:
        yield f"There is no clear gain over guessing for {shortened(poor, MOST_NAMED)}."


def _by_kind(ranking: Ranking, participants: pd.Series) -> Iterator[str]:
    """The more numerous kind of response could hide what the other shows."""
    if not 0 < ranking.rated.sum() < len(ranking.rated):
        return
    for rows in (~ranking.rated, ranking.rated):
        people = ranking.losses[rows].groupby(participants, sort=False).sum()
        if len(people) > 1:
            ranks = ranked(people)
            scored, best = responses(ranking.rated[rows]), ranks["learner"].iloc[0]
            yield f"With the same fits, on the {scored} alone, {best} does best{_close(ranks)}."


def _for_whom(selection: Selection, best: str) -> Iterator[str]:
    table, people = selection.table, selection.people["participant"].nunique()
    first = table.iloc[0]
    name, sure = first["learner"], first["protected_exceedance"]
    chance = f"protected exceedance {'over 0.99' if sure > 0.99 else f'{sure:.2f}'}"
    opening = "If participants may follow different learners, "
    if sure >= SURE:
        share = f"an estimated {first['frequency']:.0%}"
        yield f"{opening}{name} is the commonest: it is the best of them for {share} ({chance})."
    else:
        yield f"{opening}none is clearly the commonest ({name} leads, with {chance})."
    common = table[(table["frequency"] >= RARE) | (table["learner"] == name)].to_dict("records")
    shares = listing(f"{row['frequency']:.0%} for {row['learner']}" for row in common)
    rest = f" No other learner reaches {RARE:.0%}." * (len(common) < len(table))
    if len(common) > 1:
        yield f"The estimated frequencies are {shares}.{rest}"
    own = listing(f"{row['learner']} in {row['best_for']:,}" for row in common)
    yield f"Taking each of the {count(people, 'participant')} alone, the evidence favours {own}."
    if name != best:
        yield (
            f"The ranking puts {best} first. It gives everyone the same parameters and sums over "
            "participants, while this lets them differ and counts each once."
        )
    yield (
        "Only these learners were tried, and all may be wrong. Of those that predict alike, the "
        "one with the fewest parameters tends to take the whole share."
    )


def _cue_competition(comparison: Comparison, ranking: Ranking) -> Iterator[str]:
    """Only from two learners that differ in nothing else, on responses that it could bear on."""
    specs = {label: fit.spec for label, fit in comparison.contest.fits.items()}
    plain = {label: spec.model_dump(exclude={"learner", "label"}) for label, spec in specs.items()}
    for one, other in ((a, b) for a in specs for b in specs if plain[a] == plain[b]):
        if specs[one].learner != specs[other].theory.with_competition:
            continue
        competed = after_compounds(comparison.table, specs[one])[ranking.losses.index]
        losses = ranking.losses[competed].groupby(comparison.table["participant"]).sum()
        if len(losses) > 1:
            gain, low, high = lead(losses[one], losses[other])
            way = "worsens" if is_clear(-gain, -high) else "does not clearly improve"
            yield (
                f"Cue competition {'improves' if is_clear(gain, low) else way} the prediction of "
                f"the {responses(ranking.rated[competed])} about cues that had been learned in a "
                f"compound: on those, the log-likelihood of {one} minus that of {other} is "
                f"{gain:z,.1f} (95% interval {interval(low, high, 1)})."
            )
