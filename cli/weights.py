"""`cuelab learn` and `cuelab examples`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..model.errors import InputError
from ..model.learners import LEARNERS
from .options import Encoding, OutFolder, named_numbers

app = typer.Typer()


@app.command()
def learn(
    events: Annotated[
        Path,
        Argument(help="pyndl's event file (.gz, .tab), or a table of Cues, Outcomes, Frequency."),
    ],
    out: Annotated[Path, Option(help="The weights, as .nc (for pyndl) or .csv (a row per cue).")],
    rate: Annotated[float, Option(help="The learning rate: alpha times beta.")] = 0.01,
    equilibrium: Annotated[
        bool, Option("--equilibrium", help="Solve for where slow learning ends (Danks 2003).")
    ] = False,
    learner: Annotated[
        str, Option(help="A learner whose only state is its weights, such as counts.")
    ] = LEARNERS[0],
    background: Annotated[
        bool, Option("--background", help="Add a cue that is always present.")
    ] = False,
    rate_absent: Annotated[
        float | None, Option(help="The rate for absent outcomes, if it differs.")
    ] = None,
    limit: Annotated[float, Option(help="Lambda, the target for a present outcome.")] = 1.0,
    salience: Annotated[
        list[str] | None,
        Option(metavar="NAME=ALPHA", help="A cue's or dimension's salience. May be repeated."),
    ] = None,
    shuffle: Annotated[
        int | None, Option(metavar="SEED", help="Learn in a random order, not the file's.")
    ] = None,
    weights: Annotated[Path | None, Option(help="Saved weights (.nc) to go on from.")] = None,
    encoding: Encoding = None,
) -> None:
    """Learn weights from a file of events."""
    from ..analysis.parallel.progress import track
    from ..model.corpus.rule import Rule
    from ..model.corpus.training import train
    from ..model.events import shuffled
    from ..tables.event_files import read_events
    from ..tables.outputs import output_file
    from ..tables.weight_files import load_weights, writer_for

    write = writer_for(out)
    alphas = {name: x for name, (x,) in named_numbers(salience, "--salience", "NUMBER").items()}
    rule = Rule(learner, rate, rate_absent, limit, alphas)
    if equilibrium and (rule != Rule(learner, rate) or weights or shuffle is not None):
        raise InputError(
            "--equilibrium cannot go with --rate-absent, --limit, --salience, --shuffle or "
            "--weights."
        )
    with output_file(out, [events, weights]) as temporary:
        stream = read_events(events, encoding)
        if equilibrium:
            from ..model.corpus.danks import solve_equilibrium

            learned = solve_equilibrium(stream, learner, background, track)
        else:
            start = load_weights(weights) if weights else None
            order = stream if shuffle is None else shuffled(stream, shuffle)
            learned = train(order, rule, background, start, track)
        write(learned, temporary, track)
    how = "equilibrium" if equilibrium else "file order" if shuffle is None else "shuffled"
    print(
        f"Wrote {out} (cues: {len(learned.cues):,}; outcomes: {len(learned.outcomes):,}; "
        f"trials: {learned.attrs['trials']:,.0f}, {how})."
    )


@app.command()
def examples(out: OutFolder) -> None:
    """Redraw the papers' simulations, each beside its code."""
    from ..analysis.report.examples.gallery import write_examples

    print(f"Wrote {write_examples(out)}.")
