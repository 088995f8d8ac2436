"""What a recovery analysis found, in words."""

from collections.abc import Hashable
from itertools import combinations

import numpy as np
import pandas as pd

from ..fitting.spec import LearnerSpec
from ..power.recovery import Recovery
from .wording import listing

# Our conventions. Two learners are confused if one wins this share of the other's studies.
CONFUSED = 0.2
# Correlations of true with fitted values: below the first is no recovery, from the second is good.
POOR, GOOD = 0.5, 0.8
TRADE_OFF = 0.7


def learner_findings(recovery: Recovery) -> list[str]:
    """Which learners the design confuses, which it tells from the rest, and any that fail."""
    specs, table = recovery.design.specs, recovery.confusion
    won = table.set_index(["generating", "fitted"])["heldout"].to_dict()
    sentences, confused = [], set()
    for spec in specs:
        a = spec.label
        # A pair is named once, under the one that is the more often taken for the other.
        rivals = [
            other
            for other in specs
            if won[a, other.label] >= CONFUSED
            and (won[a, other.label], specs.index(other)) > (won[other.label, a], specs.index(spec))
        ]
        if rivals:
            confused |= {a, *(other.label for other in rivals)}
            sentences.append(_confusion_sentence(spec, rivals, won))
    own = {s.label: won[s.label, s.label] for s in specs if s.label not in confused and specs[1:]}
    for verdict, clear in ("cannot reliably tell", False), ("tells", True):
        if shares := {a: share for a, share in own.items() if (share >= 1 - CONFUSED) == clear}:
            they, their = ("they", "their") if len(shares) > 1 else ("it", "its")
            sentences.append(
                f"This design {verdict} {listing(shares)} from the others: {they} won "
                f"{listing(f'{share:.0%}' for share in shares.values())} of {their} own studies."
            )
    diverged = table.groupby("fitted", sort=False)["diverged"].mean()
    sentences += [
        f"{label} diverged on {share:.0%} of all the studies, and so could not win them."
        for label, share in diverged[diverged > 0].items()
    ]
    return sentences + [f"Left out: {reason}" for reason in recovery.design.left_out.values()]


def _confusion_sentence(
    spec: LearnerSpec, rivals: list[LearnerSpec], won: dict[Hashable, float]
) -> str:
    a, labels = spec.label, [other.label for other in rivals]
    wins = listing(f"{b} won {won[a, b]:.0%}" for b in labels)
    reverse = listing(f"{won[b, a]:.0%}" for b in labels)
    nested = [f" Of {a} and {b.label}, one is a special case." for b in rivals if _nested(spec, b)]
    return (
        f"This design cannot reliably separate {a} from {' or '.join(labels)}. Of the studies that "
        f"{a} generated, {wins}; the reverse happened in {reverse}.{''.join(nested)}"
    )


def _nested(first: LearnerSpec, second: LearnerSpec) -> bool:
    extras = {"label", "free", "salience", "values"}
    free = set(first.free_names()), set(second.free_names())
    alike = first.model_dump(exclude=extras) == second.model_dump(exclude=extras)
    return alike and (free[0] < free[1] or free[1] < free[0])


def parameter_findings(recovery: Recovery) -> list[str]:
    """Which parameters the design identifies, and which trade off."""
    sentences = []
    for learner, table in recovery.parameters.groupby("learner", sort=False):
        clauses = []
        for column, whom in (("correlation", "a group"), ("person_correlation", "one person")):
            r = table.set_index("parameter")[column]
            verdicts = {
                "cannot identify {}": r[r < POOR],
                "identifies {} only roughly": r[(r >= POOR) & (r < GOOD)],
                "identifies {}": r[r >= GOOD],
            }
            said = [
                verdict.format(listing(f"{name} (r = {x:z.2f})" for name, x in found.items()))
                for verdict, found in verdicts.items()
                if len(found)
            ]
            if said:
                clauses.append(f"For {whom}, the design {'; it '.join(said)}.")
        sentences.append(f"{learner}: {' '.join(clauses)}")
    # With few studies, chance alone gives high correlations: ask for three standard errors too.
    least = max(TRADE_OFF, np.tanh(3 / np.sqrt(recovery.design.runs - 3)))
    for row in trade_offs(recovery).to_dict("records"):
        if abs(row["correlation"]) >= least:
            sentences.append(
                f"{row['learner']}: {row['parameter']} and {row['other']} trade off. Their errors "
                f"correlate at {row['correlation']:.2f}."
            )
    return sentences


def trade_offs(recovery: Recovery) -> pd.DataFrame:
    """The correlation across studies between the errors of each two parameters."""
    rows = []
    studies = recovery.studies.assign(error=recovery.studies["fitted"] - recovery.studies["true"])
    for learner, table in studies.groupby("learner", sort=False):
        errors = table.pivot(index="run", columns="parameter", values="error").corr()
        rows += [(learner, a, b, errors[a][b]) for a, b in combinations(errors.columns, 2)]
    return pd.DataFrame(rows, columns=["learner", "parameter", "other", "correlation"])
