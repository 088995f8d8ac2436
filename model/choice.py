"""From the support for each option to a response (as reviewed by Hoppe et al. 2022).

Options lie along the last axis of every array. A support of NaN marks an option not on offer.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from .parameters import Parameter

EXPONENT = Parameter(
    "exponent", 1.0, bounds=(0.2, 10.0), plausible=(1.0, 5.0), allowed=(0.001, 1000.0)
)
# Plain Luce gives some real choices a probability of 0, so every fit allows for some lapses.
LEAST_LAPSE = 0.001
LAPSE = Parameter("lapse", 0.0, bounds=(LEAST_LAPSE, 0.99), plausible=(0.02, 0.2), scale="logit")
THRESHOLD = Parameter("threshold", 0.5, allowed=(-1000.0, 1000.0), personal=False)
# Under softmax, the exponent is in the inverse of support's units, and rewards may have any.
SOFTMAX_EXPONENT = replace(EXPONENT, bounds=(0.01, 100.0), allowed=(1e-12, 1e12))
RESPONSES = {
    "luce": (EXPONENT, LAPSE),
    "softmax": (SOFTMAX_EXPONENT, LAPSE),
    "threshold": (THRESHOLD, LAPSE),
}


def luce(support: ArrayLike, exponent: ArrayLike = 1.0, lapse: ArrayLike = 0.0) -> np.ndarray:
    """Luce's (1959) choice rule: `lapse/K + (1 - lapse) * s**exponent / sum(s**exponent)`.

    Negative support counts as 0. Where all K options have none, each has probability 1/K.
    """
    return choose(np.asarray(support, float), "luce", exponent, lapse)


def softmax(support: ArrayLike, exponent: ArrayLike = 1.0, lapse: ArrayLike = 0.0) -> np.ndarray:
    """Choose in proportion to `exp(exponent * support)`: for two options, the logistic function."""
    return choose(np.asarray(support, float), "softmax", exponent, lapse)


def threshold(support: ArrayLike, level: float = 0.5, lapse: ArrayLike = 0.0) -> np.ndarray:
    """Choose evenly among the options whose support exceeds `level`. If there is none, guess."""
    return choose(np.asarray(support, float), "threshold", 1.0, lapse, level)


def negative_activation(activation: ArrayLike) -> np.ndarray:
    """A predictor of reaction time for small data sets: more activation, a faster response."""
    return 0.0 - np.asarray(activation, float)


def log_inverse_activation(activation: ArrayLike) -> np.ndarray:
    """`log(1 / activation)`, a less skewed predictor. It is NaN unless activation is positive."""
    activation = np.asarray(activation, float)
    return 0.0 - np.log(np.where(activation > 0, activation, np.nan))


def choose(
    support: np.ndarray,
    response: str,
    exponent: ArrayLike = 1.0,
    lapse: ArrayLike = 0.0,
    threshold: ArrayLike = 0.5,
) -> np.ndarray:
    """Each option's probability. Each parameter is one number, or one for each trial."""
    support = np.asfortranarray(support)  # Sums over a few options are far quicker by column.
    offered = ~np.isnan(support)
    exponent, lapse = (np.asarray(value, float)[..., None] for value in (exponent, lapse))
    guess = offered / np.maximum(offered.sum(axis=-1, keepdims=True), 1)
    odds = np.exp(exponent * utilities(support, response, threshold))
    # The best option has odds of 1, so the sum is smaller only where nothing is on offer.
    return lapse * guess + (1 - lapse) * odds / np.maximum(odds.sum(axis=-1, keepdims=True), 1)


def utilities(support: np.ndarray, response: str, threshold: ArrayLike = 0.5) -> np.ndarray:
    """Each option's log-odds against the best one, at an exponent of 1 and with no lapses.

    The three rules differ only in this. On this scale no exponent can overflow.
    """
    if response == "threshold":
        strength = np.where(support > np.asarray(threshold)[..., None], 0.0, -np.inf)
    elif response == "softmax":
        strength = np.fmax(support, -np.inf)
    else:
        with np.errstate(divide="ignore"):
            strength = np.log(np.fmax(support, 0.0))
    best = strength.max(axis=-1, keepdims=True, initial=-np.inf)
    hopeless = best == -np.inf
    return np.where(hopeless & ~np.isnan(support), 0.0, strength - np.where(hopeless, 0.0, best))


def draw(probabilities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The index of one option for each row of `probabilities`, or -1 where there is none."""
    left = rng.random(len(probabilities))
    drawn = np.full(len(probabilities), -1)
    for option, probability in enumerate(probabilities.T):
        drawn = np.where((left >= 0) & (probability > 0), option, drawn)
        left = left - probability
    return drawn
