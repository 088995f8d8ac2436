"""The command for mixed models."""

from pathlib import Path
from typing import Annotated

import typer

from ..model.errors import InputError
from .learners import ExclusionPlan, print_excluded
from .options import Encoding, Where

app = typer.Typer()

EQUIVALENCE = ["term", "estimate", "low_90", "high_90", "p_equivalence"]
BAYES = ["term", "estimate", "bf10", "verdict", "prior_sd_low", "prior_sd_high"]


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
    terms: Annotated[
        bool, typer.Option("--terms", help="Also print an F test of each term.")
    ] = False,
    smallest: Annotated[
        float | None,
        typer.Option(help="Test whether each effect is nearer to 0 than this, in its own units."),
    ] = None,
    prior_sd: Annotated[
        float | None,
        typer.Option(help="Give Bayes factors for a normal prior about 0 with this SD."),
    ] = None,
    direction: Annotated[
        str, typer.Option(help="positive or negative keeps only that half of the prior.")
    ] = "either",
    plan: ExclusionPlan = None,
    encoding: Encoding = None,
    out: Annotated[Path | None, typer.Option(help="A CSV file for the fixed effects.")] = None,
) -> None:
    """Fit a mixed model to any table."""
    from ..analysis.mixed.evidence import bayes_factor, equivalence
    from ..analysis.mixed.fitting import fit_mixed
    from ..analysis.mixed.summary import table_as_text
    from ..analysis.rows import read_rows
    from ..tables.outputs import output_file
    from ..tables.trials import is_simulated
    from ..tables.writer import write_table

    for pair in reference or []:
        if "=" not in pair:
            raise InputError(f"--reference takes COLUMN=LEVEL, not {pair!r}.")
    if direction != "either" and prior_sd is None:
        raise InputError("--direction is that of a Bayes factor's prior, so it needs --prior-sd.")
    references = dict(pair.split("=", 1) for pair in reference or [])
    coding = dict.fromkeys(sum_coded or [], "sum")
    with output_file(out, [table, plan]) as temporary:
        rows, excluded = read_rows(table, formula, where, plan, encoding)
        fit = fit_mixed(
            formula, rows, family, references=references, coding=coding, estimator=estimator
        )
        if not fit.converged:
            raise InputError(" ".join(fit.notes))
        tests, parts = fit.coefficients(), [str(fit)]
        if terms:
            parts.append(table_as_text("Terms, each given all others", fit.term_tests()))
        if smallest is not None:
            tests = equivalence(tests, smallest)
            title = f"Equivalence: is the effect between {-smallest:g} and {smallest:g}?"
            parts.append(table_as_text(title, tests.filter(EQUIVALENCE)))
        if prior_sd is not None:
            tests = bayes_factor(tests, prior_sd, direction)
            title = (
                f"Bayes factors for an effect ({direction} sign, prior SD {prior_sd:g}) over none"
            )
            parts.append(table_as_text(title, tests.filter(BAYES)))
        labels: dict[str, str | int] = {"estimator": fit.method}
        if is_simulated(rows):
            labels["simulated"] = 1
            parts.insert(0, "These data are simulated.")
        print("\n\n".join(parts))
        print_excluded(excluded)
        if temporary:
            write_table(tests.assign(**labels), temporary)
