"""The page of examples: each figure, what it shows, and the lines that made it."""

import inspect
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ....tables.outputs import output_folder
from ..page import Page
from . import adaptive_memory, hoppe, nixon, sequences
from .panels import bars, curves

# By a figure's name: the function that simulates it, and how it is drawn. The function's docstring
# is the figure's heading and caption.
Examples = dict[str, tuple[Callable, Callable]]
SECTIONS: dict[str, Examples] = {
    "Nixon (2020)": {
        "nixon-2": (nixon.blocking, partial(curves, quantity="weight from nasality", mark=300)),
        "nixon-8": (nixon.unlearning, curves),
        "nixon-order": (nixon.order_effect, partial(curves, quantity="P(right word)", mark=120)),
    },
    "Hoppe et al. (2022)": {
        "hoppe-2": (hoppe.trial_order, curves),
        "hoppe-3": (hoppe.cue_frequency, curves),
        "hoppe-4": (hoppe.outcome_competition, curves),
        "hoppe-5": (hoppe.both_competitions, curves),
        "hoppe-6": (hoppe.label_first, curves),
        "hoppe-7": (hoppe.first_asymmetry, partial(bars, quantity="activation")),
        "hoppe-8": (hoppe.second_asymmetry, partial(bars, quantity="activation")),
        "hoppe-9": (hoppe.negative_patterning, partial(bars, quantity="activation")),
    },
    "Temporal dynamics (Hoppe et al. 2022)": {
        "sequence-tasks": (
            sequences.sequence_tasks,
            partial(bars, quantity="P(the element that came)"),
        ),
        "moving-window": (
            sequences.speech_stream,
            partial(curves, quantity="activation", along="events"),
        ),
    },
}


def write_examples(out: str | Path) -> Path:
    """Redraw the papers' simulations into the folder `out`. Returns the path of the page."""
    with output_folder(out, command="examples") as folder:
        page = Page("The papers' simulations")
        page.text(
            "Every figure is a simulation: none shows data from people. The learning rate is "
            "0.01, and there is no background cue unless the code adds one. Numbers of trials "
            "are cuelab's assumptions. Below each figure stand the lines that made it."
        )
        for title, examples in SECTIONS.items():
            _add_section(page, title, examples)
        adaptive_memory.add_to(page)
        page.write(folder)
    return Path(out) / "report.html"


def _add_section(page: Page, title: str, examples: Examples) -> None:
    """The lines that open the examples' file, and then each figure above its function."""
    page.heading(title)
    for number, (name, (simulate, draw)) in enumerate(examples.items()):
        source = inspect.getsource(simulate)
        if number == 0:
            opening = inspect.getsource(sys.modules[simulate.__module__]).partition(source)[0]
            page.code(opening.rpartition('"""')[2].strip().replace("from ....", "from cuelab."))
        signature, docstring, body = source.split('"""')
        heading, caption = docstring.split(".\n", 1)
        page.heading(heading, level=3)
        page.figure(draw(simulate()), " ".join(caption.split()), name)
        page.code(signature.rstrip() + body)
