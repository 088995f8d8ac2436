"""Predictions as a user asks for them."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ....experiments.design.design import Design, distinct
from ....experiments.design.design_format import suggestion
from ....experiments.design.design_reader import load_design, phenomena
from ....model.errors import InputError
from ....tables.outputs import output_folder
from ....tables.writer import write_table
from ...parallel.progress import track
from ...predictions.predicting import Predictions, Predictor
from ...predictions.theorists import choose_theorists

ORDERS = ("shuffled", "written")


def predict(
    design: str | Path,
    learners: str | Sequence[str] = (),
    *,
    contrasts: str | Sequence[str] = (),
    order: str | None = None,
    background: bool = False,
    seed: int = 0,
    out: str | Path | None = None,
    **values: float,
) -> Predictions:
    """What each theory expects of a design, and whether that depends on its parameters.

    Parameters
    ----------
    design
        Notation such as `"10 A+ ; 10 AB+ ; #B"`, a design file, calmr's table, or the name of a
        built-in phenomenon.
    learners
        Names or scripts. By default, all that learn from outcomes.
    contrasts
        Such as `"D - B"`, beside the design's own. With none at all, the probes are compared.
    order
        `written` or `shuffled`, for every phase, whatever the design says.
    background
        Whether to add a cue that is always present, for each learner that takes one.
    out
        A folder for the tables and report.html.
    **values
        Parameters, such as `rate=0.1` or `salience_A=2`, for each learner that has them.

    Returns
    -------
    Predictions
        With the tables `probes`, `contrasts`, `weights` and `attention`.
    """
    loaded = _in_order(load_design(design, _listed(contrasts)), order)
    theorists = choose_theorists(_listed(learners), values, background, _taught([loaded]))
    # Notation is no path, and may be too long to be taken for one.
    source = design if loaded.name != str(design).strip() else None
    with output_folder(out, [source, *_listed(learners)], "predict") as folder:
        predictor = Predictor(loaded, seed)
        found = predictor.predict(theorists)
        if folder:
            from .page import predictions_page  # Matplotlib is slow to load.

            names = "predictions", "contrasts", "weights", "attention"
            tables = found.probes, found.contrasts, found.weights, found.attention
            for name, table in zip(names, tables, strict=True):
                if len(table):
                    write_table(table, folder / f"{name}.csv")
            predictions_page(loaded, predictor, theorists, found).write(folder)
    return found


def predict_phenomena(
    learners: str | Sequence[str] = (),
    *,
    order: str | None = None,
    background: bool = False,
    seed: int = 0,
    out: str | Path | None = None,
    **values: float,
) -> pd.DataFrame:
    """The contrast of each built-in phenomenon under each learner. See `predict`."""
    designs = [_in_order(load_design(path), order) for path in phenomena().values()]
    theorists = choose_theorists(_listed(learners), values, background, _taught(designs))
    with output_folder(out, _listed(learners), "phenomena") as folder:
        predictors = [Predictor(design, seed) for design in designs]
        cells = [(predictor, one) for predictor in predictors for one in theorists]
        label = "Predicting (each learner is compiled on its first use)"
        parts = [predictor.verdicts(one) for predictor, one in track(cells, label)]
        contrasts = pd.concat(parts, ignore_index=True).infer_objects()
        if folder:
            from .phenomena import by_theory, phenomena_page

            write_table(contrasts, folder / "contrasts.csv")
            write_table(by_theory(contrasts, "value").reset_index(), folder / "phenomena.csv")
            phenomena_page(predictors, theorists, contrasts).write(folder)
    return contrasts


def _listed(given: str | Sequence[str]) -> list[str]:
    return [str(given)] if isinstance(given, str | Path) else [str(one) for one in given]


def _taught(designs: Sequence[Design]) -> Sequence[str]:
    return distinct(kind.cues for design in designs for kind in design.types() if not kind.probe)


def _in_order(design: Design, order: str | None) -> Design:
    if order not in (None, *ORDERS):
        raise InputError(f"The order cannot be {order!r}. {suggestion(str(order), ORDERS)}")
    return design.in_order(order == "shuffled") if order else design
