"""The blocked, collapsed objective against the textbook one, with dense matrices."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit

from cuelab.analysis import glmer

RANDOM = [
    "(1|g)",
    "(1+x|g) + (1+a|h)",
    "(1|h) + (1|g) + (1+x|g:a)",
    "(1|g:a) + (1|g:h)",
    "(1+x||g) + (1|h) + (1|h:a)",
]


def dense(design, y, parameters):
    beta, root = design.unpack(parameters)
    loadings = (root.T @ design.z)[:, design.cell]
    m = np.hstack(
        [
            np.eye(part.codes.max() + 1)[part.codes[design.cell]] * column[:, None]
            for part in design.components
            for column in loadings[part.rows]
        ]
    )
    u = np.zeros(m.shape[1])
    for _ in range(30):
        p = expit((design.x @ beta)[design.pattern][design.cell] + m @ u)
        precision = np.eye(len(u)) + (m.T * p * (1 - p)) @ m
        u += np.linalg.solve(precision, m.T @ (y - p) - u)
    return -np.log(np.where(y, p, 1 - p)).sum() + u @ u / 2 + np.linalg.slogdet(precision)[1] / 2


@given(st.sampled_from(RANDOM), st.integers(0, 10**6))
def test_value_and_gradient(random, seed):
    rng = np.random.default_rng(seed)
    levels = {"y": 2, "g": 6, "h": 3, "a": 2, "x": 3}
    data = pd.DataFrame({name: rng.integers(0, n, 80) for name, n in levels.items()})
    fit = glmer(f"y ~ a + x + {random}", data)
    parameters, direction = rng.normal(0, 0.6, (2, len(fit.parameters)))
    value, gradient = fit.refit(fit.response, "ml").likelihood()(parameters)
    low, at, high = (
        dense(fit.design, fit.response, parameters + step * direction) for step in (-1e-5, 0, 1e-5)
    )
    assert value == pytest.approx(at, abs=1e-7)
    assert_allclose(gradient @ direction, (high - low) / 2e-5, atol=1e-3)


def test_nested_factors_share_their_blocks(table):
    formula = "y ~ size + (1+x|participant) + (1|participant:size) + (1|item) + (1|item:size)"
    plan = glmer(formula, table).design.layout.arrangement
    assert (plan.count, plan.size, plan.width) == (36, 2 + 2, 16 + 32)
