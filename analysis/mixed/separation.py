"""Separation: fixed effects that predict some responses perfectly, so that they grow without end.

Everything here works on the logistic model without random effects, a row for each pattern.
"""

from itertools import combinations

import numpy as np
from scipy.special import expit

from .design import Design, distinct


def fit_fixed(
    x: np.ndarray, successes: np.ndarray, totals: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Logistic regression by Newton's method: the coefficients, and the log-odds' next step."""
    beta = np.zeros(x.shape[1])
    change = np.zeros(len(x))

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
    return beta, change


def separated_patterns(x: np.ndarray, successes: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """For each pattern, +1 or -1 if maximum likelihood sends its log-odds to infinity, else 0.

    Those are the log-odds that Newton's method still moves, by about 1 a step, when the
    likelihood has stopped rising.
    """
    pure = (successes == totals).astype(int) - (successes == 0)
    if not pure.any() or np.count_nonzero(totals) == x.shape[1]:
        return pure
    _, change = fit_fixed(x, successes, totals, tolerance=1e-9)
    return pure * (pure * change > 0.1)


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
    design: Design, separated: np.ndarray, totals: np.ndarray, sides: tuple[str, str]
) -> list[str]:
    """The separated patterns in words, each cell named by as few factors as will do."""
    factors = [name for name in design.pattern_values if name in design.factors]
    left = separated != 0
    found = []
    for size in range(1, len(factors) + 1):
        for names in combinations(factors, size):
            cell, example = distinct(design.pattern_values[name] for name in names)
            for code in np.unique(cell[left]):
                inside = (cell == code) & (totals > 0)
                if abs(separated[inside].sum()) == inside.sum():
                    levels = [
                        f"{n} = {design.factors[n].levels[design.pattern_values[n][example[code]]]}"
                        for n in names
                    ]
                    answer = sides[int(separated[inside][0] > 0)]
                    count = totals[inside].sum()
                    found.append(
                        f"all {count:,.0f} responses are {answer} where {' and '.join(levels)}"
                    )
                    left &= ~inside
    if left.any():
        predictors = ", ".join(design.pattern_values)
        found.append(f"{totals[left].sum():,.0f} responses follow exactly from {predictors}")
    return found
