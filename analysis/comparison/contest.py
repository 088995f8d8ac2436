"""The plan's learners: which could be fitted, which lead, and which get cohorts."""

from dataclasses import dataclass, field

import pandas as pd

from ...model.limits import Divergence
from ...model.streams import random_stream
from ..fitting.fit import LearnerFit
from ..fitting.selection import Selection, select_learners
from ..fitting.tables import fit_each
from ..plan import Plan
from ..scores import scoring_counted
from .ranking import Ranking, rank_learners

# A figure has colours for so many learners.
MOST_SHOWN = 6
# A learner that more than this share of people follow is among the leaders.
COMMON = 0.25


@dataclass(frozen=True)
class Contest:
    """All are keyed by label. If the plan has `leaders` the best come first, else as planned.

    `unfitted` and `undrawn` say why a learner has no fit, or lacks the cohorts that it was due.
    `shown` are those that a figure has room for.
    """

    fits: dict[str, LearnerFit] = field(default_factory=dict)
    unfitted: dict[str, str] = field(default_factory=dict)
    ranking: Ranking | None = None
    selection: Selection | None = None
    drawn: dict[str, LearnerFit] = field(default_factory=dict)
    undrawn: dict[str, str] = field(default_factory=dict)
    shown: list[str] = field(default_factory=list)


def hold_contest(table: pd.DataFrame, plan: Plan, cluster: str | None) -> Contest:
    """Fit, rank and select. A learner that cannot take part does not stop the others."""
    [found] = fit_each([table], scoring_counted(plan.learners, table))
    found = {label: _unless_diverging(fit) for label, fit in found.items()}
    fits = {label: fit for label, fit in found.items() if not isinstance(fit, str)}
    unfitted = {label: reason for label, reason in found.items() if isinstance(reason, str)}
    if not fits:
        return Contest(unfitted=unfitted)
    ranking, selection = rank_learners(table, fits, plan, cluster), select_learners(fits.values())
    first = next(iter(fits))
    shares = selection.table.set_index("learner")["frequency"] if selection else pd.Series()
    if plan.leaders and ranking:
        fits = {label: fits[label] for label in ranking.table["learner"]}

    def leaders(most: int) -> list[str]:
        """The best on held-out people, the common, and the plan's first."""
        good = ranking.above_guessing if ranking else list(fits)
        common = shares.index[shares > COMMON] if good else []
        return [label for label in fits if label in (*good[:most], *common, first)]

    due = leaders(plan.leaders) if plan.leaders else list(fits)
    undrawn = {label: why for label in due if (why := _why_not_drawn(fits[label]))}
    drawn = {label: fits[label] for label in due if label not in undrawn}
    fewer = map(leaders, range(MOST_SHOWN, 0, -1))
    shown = next(some for some in (due, *fewer) if len(some) <= MOST_SHOWN)
    return Contest(fits, unfitted, ranking, selection, drawn, undrawn, shown)


def _unless_diverging(fit: LearnerFit | str) -> LearnerFit | str:
    """A fit that is stable on everyone may yet diverge on those whom a fold left out."""
    try:
        if not isinstance(fit, str):
            _ = fit.heldout_probabilities
    except Divergence as error:
        return f"On held-out participants: {error}"
    return fit


def _why_not_drawn(fit: LearnerFit) -> str:
    try:
        if not fit.why_not_drawn:
            fit.draw_responses(random_stream(0))
    except Divergence as error:
        return str(error)
    return fit.why_not_drawn
