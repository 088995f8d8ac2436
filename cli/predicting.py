"""`cuelab predict` and `cuelab phenomena`."""

from typing import Annotated

import typer
from typer import Argument, Option

from ..model.learners import LEARNERS
from .options import OutFolder, Seed, Value, learner_values

app = typer.Typer()

MOST_PRINTED = 8
Learners = Annotated[
    list[str] | None,
    Option(help=f"{', '.join(LEARNERS)}, or a .py script. May be repeated. Default: all suited."),
]
Order = Annotated[
    str | None,
    Option(metavar="written|shuffled", help="For every phase. Default: as the design says."),
]
Background = Annotated[bool, Option("--background", help="Add a cue that is always present.")]


@app.command()
def predict(
    design: Annotated[
        str,
        Argument(
            help='Notation such as "10 A+ ; 10 AB+ ; #B", a design file, calmr\'s table, or a '
            "phenomenon such as latent-inhibition."
        ),
    ],
    out: OutFolder,
    learner: Learners = None,
    contrast: Annotated[
        list[str] | None, Option(help='Such as "D - B", beside the design\'s. May be repeated.')
    ] = None,
    value: Value = None,
    order: Order = None,
    background: Background = False,
    seed: Seed = 0,
) -> None:
    """Say what each theory expects of a design, and where the theories disagree."""
    from ..analysis.report.predictions.command import predict
    from ..analysis.report.predictions.sentences import NOTICE, summary

    found = predict(
        design,
        learner or (),
        contrasts=contrast or (),
        order=order,
        background=background,
        seed=seed,
        out=out,
        **learner_values(predict, value),
    )
    print(NOTICE, *found.diverged.values(), *summary(found.contrasts, MOST_PRINTED), sep="\n")
    print(f"Wrote {out / 'report.html'}")


@app.command()
def phenomena(
    out: OutFolder,
    learner: Learners = None,
    value: Value = None,
    order: Order = None,
    background: Background = False,
    seed: Seed = 0,
) -> None:
    """Make the table of textbook phenomena by the theories that predict them."""
    from ..analysis.report.predictions.command import predict_phenomena
    from ..analysis.report.predictions.sentences import NOTICE

    values = learner_values(predict_phenomena, value)
    contrasts = predict_phenomena(
        learner or (), order=order, background=background, seed=seed, out=out, **values
    )
    print(NOTICE)
    for name, rows in contrasts.groupby("contrast", sort=False):
        showing = ", ".join(rows["learner"][rows["verdict"] == "positive"])
        print(f"{name}: {showing or 'no learner shows it'}")
    print(f"Wrote {out / 'report.html'}")
