"""Commands that compare people with learners."""

import os
from pathlib import Path
from typing import Annotated

import typer

from .options import Cluster, Data, Encoding, Family, Formula, OutFolder, PlanFile, Seed, Where

app = typer.Typer()


@app.command()
def demo(
    out: OutFolder = Path("cuelab-demo"),
) -> None:
    """Simulate both experiments, and write a report on each."""
    from ..analysis.report.examples.demo import demo

    # Each process takes a few hundred MB, and the demo should suit any laptop.
    os.environ.setdefault("LOKY_MAX_CPU_COUNT", "2")
    print("Simulating and analysing both experiments. The first run also compiles the models.")
    for page in demo(out):
        print(f"Wrote {page} (simulated participants)")


@app.command()
def report(
    data: Data,
    out: OutFolder,
    plan: PlanFile = None,
    learner: Annotated[
        list[str] | None,
        typer.Option(
            help="all, a learner's name or label, or a .py script. May be repeated. "
            "Default: the plan's, or without a plan, all."
        ),
    ] = None,
    formula: Formula = None,
    family: Family = None,
    where: Where = None,
    seed: Seed = 0,
    encoding: Encoding = None,
    cluster: Cluster = None,
) -> None:
    """Compare people's choices and ratings with the learners', in one page."""
    from ..analysis.report.building import write_report

    tables = write_report(
        data,
        out,
        plan=plan,
        learners=learner or (),
        formula=formula,
        family=family,
        where=where,
        seed=seed,
        encoding=encoding,
        cluster=cluster,
    )
    findings = tables["findings"]
    if "simulated" in findings:
        print("The participants are simulated.")
    print(*(f"- {finding}" for finding in findings["finding"]), sep="\n")
    print(f"Wrote {out / 'report.html'}")


@app.command()
def plan(
    paradigm: Annotated[str, typer.Argument(help="blocking, order or reversal.")],
    out: Annotated[Path, typer.Option(help="The new TOML file.")],
) -> None:
    """Copy a built-in analysis plan, for editing."""
    from ..analysis.plan import plan_file
    from ..tables.outputs import output_file

    source = plan_file(paradigm)
    with output_file(out, [source]) as copy:
        copy.write_bytes(source.read_bytes())
    print(f"Wrote {out}")
