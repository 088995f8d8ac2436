"""From an outcome's activation to a rating of it. The rule is our own assumption.

    mean = zero + (scale_max - zero) * (rating_intercept + rating_slope * activation / lambda)
    judgement = mean + logistic noise, whose SD is rating_noise * (scale_max - scale_min)

The rating is the scale's point nearest to the judgement, so the ends take all that lies beyond
them. On a lapse, it is any point at random. `zero` is 0 if that lies within the scale, and
otherwise `scale_min`.
"""

from typing import NamedTuple

import numpy as np

from .choice import LAPSE
from .parameters import LIMIT, Parameter, Values

INTERCEPT = Parameter("rating_intercept", 0.0, (-2.0, 2.0), (0.0, 0.3), (-100.0, 100.0), "identity")
SLOPE = Parameter("rating_slope", 1.0, bounds=(0.01, 100.0), plausible=(0.5, 1.2))
NOISE = Parameter("rating_noise", 0.15, (0.005, 5.0), (0.08, 0.3), allowed=(0.0001, 100.0))
RATING = {parameter.name: parameter for parameter in (INTERCEPT, SLOPE, NOISE)}
SLIDER_STEPS = 100
LOGISTIC_SD = np.pi / np.sqrt(3)


class Scales(NamedTuple):
    """The scale of each rating. Its points run from `least` to `most` in equal `steps`."""

    least: np.ndarray
    most: np.ndarray
    steps: np.ndarray

    def on(self, rows: np.ndarray) -> "Scales":
        return Scales(*(column[rows] for column in self))


def scales_of(
    least: np.ndarray, most: np.ndarray, ratings: np.ndarray, people: np.ndarray
) -> Scales:
    """A scale's points are its whole numbers, unless it is a slider, which has 100 steps or more.

    It is a slider if it spans less than 2, or if an end or a rating by that person has a fraction.
    """
    span, rows = most - least, np.flatnonzero(~np.isnan(least))
    fraction = (np.c_[least[rows], most[rows], ratings[rows]] % 1 > 0).any(axis=1) | (
        span[rows] < 2
    )
    whose = np.c_[people[rows], least[rows], most[rows]]
    scale = np.unique(whose, axis=0, return_inverse=True)[1].ravel()
    slider = np.zeros(len(span), bool)
    slider[rows] = np.isin(scale, scale[fraction])
    return Scales(least, most, np.where(slider, np.maximum(SLIDER_STEPS, span.round()), span))


def likeliest_rating(activation: np.ndarray, scales: Scales, values: Values) -> np.ndarray:
    """The mean judgement, held within the scale: the median rating, before rounding and lapses."""
    share = np.clip(_mean(activation, scales, values), 0, 1)
    return scales.least + share * (scales.most - scales.least)


def rating_probability(
    ratings: np.ndarray, activation: np.ndarray, scales: Scales, values: Values
) -> np.ndarray:
    """The probability of each rating's point. Each value is one number, or one for each rating."""
    steps, lapse = scales.steps, values[LAPSE.name]
    point = np.round((ratings - scales.least) / (scales.most - scales.least) * steps)
    mean, width = _mean(activation, scales, values), values[NOISE.name] / LOGISTIC_SD
    below = np.where(point > 0, ((point - 0.5) / steps - mean) / width, -np.inf)
    above = np.where(point < steps, ((point + 0.5) / steps - mean) / width, np.inf)
    # The difference of two logistic functions, in a form that stays exact far out in either tail.
    with np.errstate(over="ignore"):
        between = -np.expm1(below - above) / ((1 + np.exp(-above)) * (1 + np.exp(below)))
    return np.where(np.isnan(ratings), np.nan, lapse / (steps + 1) + (1 - lapse) * between)


def draw_ratings(
    activation: np.ndarray, scales: Scales, values: Values, rng: np.random.Generator
) -> np.ndarray:
    """One rating for each activation."""
    steps, n = scales.steps, len(activation)
    noise = rng.logistic(0, 1, n) * values[NOISE.name] / LOGISTIC_SD
    point = np.clip(np.round((_mean(activation, scales, values) + noise) * steps), 0, steps)
    guess = np.floor(rng.random(n) * (steps + 1))
    point = np.where(rng.random(n) < values[LAPSE.name], guess, point)
    ratings = np.round(scales.least + point * (scales.most - scales.least) / steps, 10)
    return np.clip(ratings, scales.least, scales.most)


def _mean(activation: np.ndarray, scales: Scales, values: Values) -> np.ndarray:
    """The mean judgement, as a share of the way from `least` to `most`."""
    least, most, _ = scales
    zero = np.where((least < 0) & (most > 0), -least / (most - least), 0.0)
    strength = activation / values.get(LIMIT.name, LIMIT.default)
    return zero + (1 - zero) * (values[INTERCEPT.name] + values[SLOPE.name] * strength)
