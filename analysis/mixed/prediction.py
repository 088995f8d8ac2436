"""Conditional modes of the random effects, and predictions for old or new rows."""

import numpy as np
import pandas as pd

from ...model.errors import InputError
from . import coding
from .design import Component, Design, distinct
from .estimation import count_successes, one_thread
from .laplace import Laplace
from .model import FittedModel


def modes(fit: FittedModel) -> pd.DataFrame:
    """See `MixedFit.modes`."""
    design, laplace = fit.design, _at_modes(fit)
    tables = []
    for component in design.components:
        seen = np.bincount(component.codes, laplace.totals) > 0
        levels = _levels(design, component)[seen]
        labels = [":".join(level) for level in levels]
        for term, effects in zip(component.names, _effects(fit, laplace, component), strict=True):
            columns = {"group": component.group, "level": labels, "term": term}
            tables.append(pd.DataFrame(columns | {"mode": effects[seen]}))
    return pd.concat(tables, ignore_index=True)


def log_odds(fit: FittedModel, data: pd.DataFrame | None, random: bool) -> np.ndarray:
    """See `MixedFit.predict`. A row with a missing predictor gets NaN."""
    design = fit.design
    if data is None:
        fixed = (design.x @ design.unpack(fit.parameters)[0])[design.pattern]
        return design.by_row(_at_modes(fit).eta if random else fixed)
    names = design.formula.predictors if random else design.pattern_values
    values = {name: design.predictors.read(data, name) for name in names}
    eta = design.fixed_matrix(values, len(data))[0] @ fit.params.to_numpy()
    if random:
        laplace = _at_modes(fit)
        for component in design.components:
            z, columns, _ = design.predictors.matrix(component.term.terms, values, len(data))
            z = z[:, [columns.index(name) for name in component.names]]
            groups = [
                coding.get_column(data, name).map(coding.label) for name in component.term.group
            ]
            level = _levels(design, component).get_indexer(pd.MultiIndex.from_arrays(groups))
            effects = _effects(fit, laplace, component)[:, level] * (level >= 0)
            eta += (z * effects.T).sum(axis=1)
    for name in design.factors.keys() & values.keys():
        eta[values[name] < 0] = np.nan
    return eta


def _at_modes(fit: FittedModel) -> Laplace:
    successes, totals, _ = count_successes(fit.design, fit.response)
    laplace = Laplace(fit.design, successes, totals)
    with one_thread():
        if not (fit.converged and laplace.find_modes(fit.parameters)):
            raise InputError(
                "This fit failed, so it has no random effects to show or predict from."
            )
    laplace.modes += laplace.step
    laplace.eta += laplace.change
    return laplace


def _effects(fit: FittedModel, laplace: Laplace, component: Component) -> np.ndarray:
    """The modes in the named columns' units: a row for each column, a column for each level."""
    _, example = distinct([component.codes])
    _, root = fit.design.unpack(fit.parameters)
    standardised = laplace.modes[fit.design.layout.effects[component.rows][:, example]]
    return component.transform @ root[component.rows, component.rows] @ standardised


def _levels(design: Design, component: Component) -> pd.MultiIndex:
    _, example = distinct([component.codes])
    names = component.term.group
    codes = [design.group_codes[name][example].tolist() for name in names]
    return pd.MultiIndex([design.group_levels[name] for name in names], codes)
