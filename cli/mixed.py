"""The command for mixed models."""

from pathlib import Path
from typing import Annotated

import typer

from ..model.errors import InputError
from .learners import ExclusionPlan, print_excluded
from .options import Encoding, Where

app = typer.Typer()


@app.command()
def mixed(
    table: Annotated[Path, typer.Argument(help="Any table, or a folder of trial tables.")],
    formula: Annotated[
        str, typer.Option(help='As in lme4: "chose_target ~ role + (1|participant)".')
    ],
    family: Annotated[
        str, typer.Option(help="binomial for choices, gaussian for times, ordinal for ratings.")
    ] = "binomial",
    where: Where = None,
    reference: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=LEVEL", help="A factor's reference level. Repeat for others."),
    ] = None,
    sum_coded: Annotated[
        list[str] | None,
        typer.Option("--sum", metavar="COLUMN", help="A factor to sum-code. Repeat for others."),
    ] = None,
    estimator: Annotated[
        str,
        typer.Option(
            help="ml, reml, penalised or auto: reml for gaussian, and otherwise ml, or penalised "
            "if ml has no answer."
        ),
    ] = "auto",
    plan: ExclusionPlan = None,
    encoding: Encoding = None,
    out: Annotated[Path | None, typer.Option(help="A CSV file for the fixed effects.")] = None,
) -> None:
    """Fit a mixed model to any table."""
    from ..analysis.mixed.fitting import fit_mixed
    from ..analysis.rows import read_rows
    from ..tables.outputs import output_file
    from ..tables.trials import is_simulated
    from ..tables.writer import write_table

    for pair in reference or []:
        if "=" not in pair:
            raise InputError(f"--reference takes COLUMN=LEVEL, not {pair!r}.")
    references = dict(pair.split("=", 1) for pair in reference or [])
    coding = dict.fromkeys(sum_coded or [], "sum")
    with output_file(out, [table, plan]) as temporary:
        rows, excluded = read_rows(table, formula, where, plan, encoding)
        fit = fit_mixed(
            formula, rows, family, references=references, coding=coding, estimator=estimator
        )
        if not fit.converged:
            raise InputError(" ".join(fit.notes))
        labels: dict[str, str | int] = {"estimator": fit.method}
        if is_simulated(rows):
            labels["simulated"] = 1
            print("These data are simulated.\n")
        print(fit)
        print_excluded(excluded)
        if temporary:
            write_table(fit.coefficients().assign(**labels), temporary)
