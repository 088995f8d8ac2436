"""Conditional modes of the random effects, and predictions for old or new rows."""

import numpy as np
import pandas as pd

from . import coding
from .design import Component, Design, distinct
from .family import Modes
from .model import FittedModel


def modes(fit: FittedModel) -> pd.DataFrame:
    """See `MixedFit.modes`."""
    design, found = fit.design, fit.at_modes()
    tables = []
    for component in design.components:
        seen = np.bincount(component.codes, fit.totals) > 0
        levels = _levels(design, component)[seen]
        labels = [":".join(level) for level in levels]
        for term, effects in zip(component.names, _effects(fit, found, component), strict=True):
            columns = {"group": component.group, "level": labels, "term": term}
            tables.append(pd.DataFrame(columns | {"mode": effects[seen]}))
    return pd.concat(tables, ignore_index=True)


def linear_predictor(fit: FittedModel, data: pd.DataFrame | None, random: bool) -> np.ndarray:
    """See `MixedFit.predict`. A row with a missing predictor gets NaN."""
    design = fit.design
    if data is None:
        typical = (design.x @ design.unpack(fit.parameters)[0])[design.pattern]
        return design.by_row(fit.at_modes().eta if random else typical)
    names = design.formula.predictors if random else design.pattern_values
    values = {name: design.predictors.read(data, name) for name in names}
    fixed = design.transform @ design.unpack(fit.parameters)[0]
    eta = design.fixed_matrix(values, len(data))[0] @ fixed
    if random:
        found = fit.at_modes()
        for component in design.components:
            z, columns, _ = design.predictors.matrix(component.term.terms, values, len(data))
            z = z[:, [columns.index(name) for name in component.names]]
            groups = [
                coding.get_column(data, name).map(coding.label) for name in component.term.group
            ]
            level = _levels(design, component).get_indexer(pd.MultiIndex.from_arrays(groups))
            effects = _effects(fit, found, component)[:, level] * (level >= 0)
            eta += (z * effects.T).sum(axis=1)
    for name in design.factors.keys() & values.keys():
        eta[values[name] < 0] = np.nan
    return eta


def _effects(fit: FittedModel, found: Modes, component: Component) -> np.ndarray:
    """The modes in the named columns' units: a row for each column, a column for each level."""
    _, example = distinct([component.codes])
    _, root = fit.design.unpack(fit.parameters)
    standardised = found.effects[fit.design.layout.effects[component.rows][:, example]]
    return component.transform @ root[component.rows, component.rows] @ standardised


def _levels(design: Design, component: Component) -> pd.MultiIndex:
    _, example = distinct([component.codes])
    names = component.term.group
    codes = [design.group_codes[name][example].tolist() for name in names]
    return pd.MultiIndex([design.group_levels[name] for name in names], codes)
