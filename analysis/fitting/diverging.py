"""Learning may diverge for some people and not for others. A search or a cohort goes on without."""

from collections.abc import Callable

import numpy as np

from ...model.limits import Divergence
from ...model.parameters import Values
from ...model.responses import Responses
from ...model.sessions import Sessions

MOST_DRAWS = 100


def support_and_divergence(
    sessions: Sessions, values: Values, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`sessions.support`, and in place of its error, whether each participant diverges."""
    excesses: list[float] = []
    diverged = np.zeros(sessions.participants, bool)
    with np.errstate(all="ignore"):
        support = sessions.support(values, rows, lambda _, excess: excesses.append(excess))
    if not excesses:
        return support, diverged
    people = sessions.people[rows]
    if not np.isfinite(excesses[0]):
        expected = np.maximum(sessions.option_counts[sessions.kinds[rows]], 1)
        diverged[people[np.isfinite(support).sum(axis=1) < expected]] = True
        if 0 < len(rest := rows[~diverged[people]]) < len(rows):
            diverged |= support_and_divergence(sessions, values, rest)[1]
    elif sessions.learner.theory.bounded and excesses[0] > 1:
        sizes = np.fmax.reduce(np.abs(support), axis=1)
        diverged[people[sizes >= np.nanmax(sizes) / excesses[0]]] = True
    return support, diverged


def draw_stable(
    sessions: Sessions, draw_people: Callable[[], Values], rng: np.random.Generator
) -> tuple[Values, Responses]:
    """People's parameters and their responses. Whoever would diverge is drawn again."""
    people, rows = draw_people(), np.arange(len(sessions.kinds))
    try:
        return people, sessions.draw(people, rng)
    except Divergence:
        for _ in range(MOST_DRAWS):
            if not (diverged := support_and_divergence(sessions, people, rows)[1]).any():
                break
            people = {
                name: np.where(diverged, x, people[name]) if np.ndim(x) else x
                for name, x in draw_people().items()
            }
        return people, sessions.draw(people, rng)
