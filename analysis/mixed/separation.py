"""Separation: fixed effects that predict some responses perfectly, so that they grow without end.

Everything here works on the logistic model without random effects, a row for each pattern.
"""

from collections.abc import Collection, Mapping
from itertools import combinations

import numpy as np
from scipy.linalg import null_space, orth
from scipy.special import expit

from ...tables.problems import listing
from .coding import distinct
from .design import Design
from .predictors import Predictors

# Newton's method takes separated patterns past these log-odds before it stops.
CERTAIN = 15.0
# Up to this many single predictors, or about half as many pairs, are each tried as the cause.
MOST_TRIED = 200


def fit_fixed(
    x: np.ndarray, successes: np.ndarray, totals: np.ndarray, tolerance: float
) -> np.ndarray:
    """The coefficients of a logistic regression, by Newton's method."""
    beta = np.zeros(x.shape[1])

    def loss(eta: np.ndarray) -> float:
        return float(totals @ np.logaddexp(0, eta) - successes @ eta)

    for _ in range(100):
        eta = x @ beta
        p, q = expit(eta), expit(-eta)
        score = (successes * q - (totals - successes) * p) @ x
        step = np.linalg.lstsq((x.T * (totals * p * q)) @ x, score, rcond=1e-15)[0]
        change = x @ step
        if score @ step < tolerance:
            break
        share = 1.0
        while share * np.abs(change).max() > 1.5 and loss(eta + share * change) > loss(eta):
            share /= 2
        beta += share * step
    return beta


def separated_patterns(x: np.ndarray, successes: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """For each pattern, +1 or -1 if maximum likelihood sends its log-odds to infinity, else 0.

    Such patterns lie along a direction of the coefficients that moves no pattern away from its
    responses. That direction leaves alone any that Newton's method still fits imperfectly.
    """
    pure = (successes == totals).astype(int) - (successes == 0)
    if not pure.any() or np.count_nonzero(totals) == x.shape[1]:
        return pure
    beta = fit_fixed(x, successes, totals, tolerance=1e-9)
    margins, separated = pure * (x @ beta), np.zeros_like(pure)
    if margins.max() < CERTAIN:
        return separated
    finite = x[(margins <= 0) & (totals > 0)]
    free = null_space(np.linalg.qr(finite, mode="r"), 1e-9) if len(finite) else np.eye(len(beta))
    gains = pure[:, None] * (x @ free)
    moved = np.linalg.norm(gains, axis=1) > 1e-7 * np.linalg.norm(x, axis=1)
    separated[moved] = pure[moved] * _can_all_gain(gains[moved], beta @ free)
    return separated


def _can_all_gain(gains: np.ndarray, guess: np.ndarray) -> np.ndarray:
    """The most rows for which `gains @ direction` can be positive while none is negative."""
    if (gains @ guess > 1e-6).all():
        return np.ones(len(gains), dtype=bool)
    from scipy import optimize, sparse

    # Each row earns its gain, up to 1, and the direction can be as long as it likes.
    rows, width = gains.shape
    limits = sparse.hstack([sparse.csr_array(-gains), sparse.eye_array(rows)])
    costs, bounds = [0] * width + [-1] * rows, [(None, None)] * width + [(0, 1)] * rows
    best = optimize.linprog(costs, limits, np.zeros(rows), bounds=bounds)
    return best.x[width:] > 0.5 if best.success else gains @ guess > CERTAIN


def jeffreys(x: np.ndarray, totals: np.ndarray, beta: np.ndarray) -> tuple[float, np.ndarray]:
    """Firth's (1993) penalty, minus half the log-determinant of X'WX, and its gradient."""
    eta = x @ beta
    p, q = expit(eta), expit(-eta)
    weights = totals * p * q
    information = (x.T * weights) @ x
    sign, log_determinant = np.linalg.slogdet(information)
    if sign <= 0:
        return np.inf, np.zeros(len(beta))
    leverages = np.einsum("ij,ij,i->i", x @ np.linalg.inv(information), x, weights)
    return -log_determinant / 2, (leverages * (p - q)) @ x / 2


def name_cells(
    design: Design,
    separated: np.ndarray,
    above: np.ndarray,
    totals: np.ndarray,
    sides: tuple[str, str],
) -> list[str]:
    """The separated patterns in words, by as few predictors as will do.

    Each pattern has `totals` responses, of which some are `above` the boundary between `sides`.
    """
    predictors, seen = design.predictors, totals > 0
    values = {name: column[seen] for name, column in design.pattern_values.items()}
    left, above, totals = separated[seen] != 0, above[seen], totals[seen]
    signs = (above == totals).astype(int) - (above == 0)
    blamed = _fewest_that_separate(predictors, values, signs, left)
    discrete = [name for name in blamed if predictors.is_discrete(name, values[name])]
    found = []
    for names in (c for size in range(len(discrete)) for c in combinations(discrete, size + 1)):
        cell, example = distinct(values[name] for name in names)
        for code in np.unique(cell[left]):
            inside = cell == code
            if abs(signs[inside].sum()) == inside.sum():
                place = predictors.cell_name({n: values[n][example[code]] for n in names})
                count, answer = totals[inside].sum(), sides[int(signs[inside][0] > 0)]
                which = "the only response is" if count == 1 else f"all {count:,.0f} responses are"
                found.append(f"{which} {answer} where {place}")
                left &= ~inside
        if not left.any():
            return found
    blamed = _fewest_that_separate(predictors, {n: values[n] for n in blamed}, signs, left)
    cell = {n: values[n][left][0] for n in blamed if n in discrete and not np.ptp(values[n][left])}
    names = [name for name in blamed if name not in cell] or blamed
    rule = f"{listing(names)} together" if len(names) > 1 else listing(names)
    place = f" where {predictors.cell_name(cell)}" if cell else ""
    count = totals[left].sum()
    which = "1 response follows" if count == 1 else f"{count:,.0f} responses follow"
    return [*found, f"{which} exactly from {rule}{place}"]


def _fewest_that_separate(
    predictors: Predictors, values: Mapping[str, np.ndarray], signs: np.ndarray, wanted: np.ndarray
) -> list[str]:
    """Columns whose terms alone separate the `wanted` patterns, with none to spare."""
    formula = predictors.formula

    def separates(columns: Collection[str]) -> bool:
        kept = {v.name for v in formula.variables.values() if set(v.columns) <= set(columns)}
        terms = {(), *(tuple(name for name in term if name in kept) for term in formula.fixed)}
        x, _, _ = predictors.matrix(sorted(sorted(terms), key=len), values, len(signs))
        x = orth(x / np.maximum(np.linalg.norm(x, axis=0), 1e-300)) * np.sqrt(len(x))
        # Half a success stands for any pattern with responses on both sides.
        return bool(separated_patterns(x, (signs + 1) / 2, np.ones(len(x)))[wanted].all())

    for size in (1, 2):
        for columns in combinations(values, size) if len(values) ** size <= MOST_TRIED else ():
            if separates(columns):
                return list(columns)
    needed = list(values)
    for name in reversed(list(values)):
        if separates(rest := [other for other in needed if other != name]):
            needed = rest
    return needed
