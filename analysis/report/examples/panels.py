"""Drawing an example: a row of panels, one for each titled array."""

import numpy as np
from matplotlib.figure import Figure
from xarray import DataArray

from ..figures import COLOURS, new_figure

DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
MOST_POINTS = 600
OWN_COLOURS = {"blue": COLOURS[0], "red": COLOURS[1], "yellow": COLOURS[4]}


def curves(
    panels: dict[str, DataArray],
    quantity: str = "weight",
    along: str = "trial",
    mark: int | None = None,
) -> Figure:
    """A line for each label of the other dimension, and a dashed upright at the trial `mark`."""
    figure, axes = _row(panels, quantity)
    names: list[str] = []
    for axis, panel in zip(axes, panels.values(), strict=True):
        shown = panel.isel({along: slice(None, None, 1 + panel.sizes[along] // MOST_POINTS)})
        lines = max((side for side in panel.dims if side != along), key=panel.sizes.__getitem__)
        for name in panel[lines].values.tolist():
            is_new = name not in names
            names += [name] * is_new
            k, label = names.index(name), name if is_new else None
            values, colour = shown.sel({lines: name}).squeeze(), OWN_COLOURS.get(name, COLOURS[k])
            axis.plot(shown[along], values, color=colour, linestyle=DASHES[k], label=label)
        if mark:
            axis.axvline(mark, color="0.5", linestyle="--", linewidth=0.8)
        axis.set_xlabel("trial" if along == "trial" else "newest cue in the window")
    if len(names) > 1:
        figure.legend(loc="outside lower center", ncols=len(names), frameon=False)
    return figure


def bars(panels: dict[str, DataArray], quantity: str) -> Figure:
    """A group of bars for each label of the second dimension, coloured by the first."""
    figure, axes = _row(panels, quantity)
    for axis, panel in zip(axes, panels.values(), strict=True):
        kinds, groups = (panel[side].values.tolist() for side in panel.dims)
        places, width = np.arange(len(groups)), 0.8 / len(kinds)
        for k, kind in enumerate(sorted(kinds)):
            values, label = panel.values[kinds.index(kind)], kind if axis is axes[0] else None
            axis.bar(places - 0.4 + (k + 0.5) * width, values, width, color=COLOURS[k], label=label)
        axis.set_xticks(places, [group.replace("+", ",\n") for group in groups])
        axis.axhline(0, color="black", linewidth=0.8)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def _row(panels: dict[str, DataArray], quantity: str) -> tuple[Figure, np.ndarray]:
    figure, (axes,) = new_figure(1, len(panels), sharey=True, figsize=(9, 3.4))
    for axis, title in zip(axes, panels, strict=True):
        axis.set_title(title, fontsize=10)
    axes[0].set_ylabel(quantity)
    return figure, axes
