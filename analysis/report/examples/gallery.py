"""The page of examples: each figure, what it shows, and the lines that made it."""

import inspect
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType

from xarray import DataArray

from ....tables.outputs import output_folder
from ..page import Page
from . import adaptive_memory, hoppe, nixon, sequences
from .panels import bars, curves


def write_examples(out: str | Path) -> Path:
    """Redraw the papers' simulations into the folder `out`. Returns the path of the page."""
    with output_folder(out, command="examples") as folder:
        page = Page("The papers' simulations")
        page.text(
            "Every figure is a simulation: none shows data from people. The learning rate is "
            "0.01, and there is no background cue unless the code adds one. Numbers of trials "
            "are cuelab's assumptions. Below each figure stand the lines that made it."
        )
        _add_nixon(page)
        _add_hoppe(page)
        _add_sequences(page)
        adaptive_memory.add_to(page)
        page.write(folder)
    return Path(out) / "report.html"


def _add_nixon(page: Page) -> None:
    add = _section(page, "Nixon (2020)", nixon)
    add(
        "nixon-2",
        "Fig. 2: blocking",
        "From the dashed line on, tone and nasality come together. If tone already predicts the "
        "diminutive, little error is left for nasality to learn from.",
        nixon.blocking,
        partial(curves, quantity="weight from nasality", mark=300),
    )
    add(
        "nixon-8",
        "Fig. 8: unlearning and the order of cues and outcomes",
        "As cues, the squares compete, and blue, which comes before both circles, loses to red. "
        "It settles at 1/3, where the paper's sketch has it unlearned. As outcomes, red and blue "
        "both reach their probability after black, which is 1.",
        nixon.unlearning,
    )
    add(
        "nixon-order",
        "The order effect in the design of Experiment 2",
        "Rare words are learned only when they come first. The dashed line is at 120 trials, the "
        "length of cuelab's session, where at this rate the two orders have hardly parted.",
        nixon.order_effect,
        partial(curves, quantity="P(right word)", mark=120),
    )


def _add_hoppe(page: Page) -> None:
    add = _section(page, "Hoppe et al. (2022)", hoppe)
    add(
        "hoppe-2",
        "Fig. 2: the order of trials",
        "The same trials in three orders. The tone gains weight and loses it, is blocked, or "
        "keeps half.",
        hoppe.trial_order,
    )
    add(
        "hoppe-3",
        "Fig. 3: cue competition cancels frequency",
        "The loud tone is more frequent than the soft one, yet they end with the same weight.",
        hoppe.cue_frequency,
    )
    add(
        "hoppe-4",
        "Fig. 4: outcome competition",
        "Weights approach the outcomes' probabilities. Without learning from absent outcomes, "
        "both rise to 1.",
        hoppe.outcome_competition,
    )
    add(
        "hoppe-5",
        "Fig. 5: both kinds of competition",
        "Weights to dog. Only the full rule finds that size says less about the species than "
        "barking and tail-wagging do. Lines that coincide have different dashes.",
        hoppe.both_competitions,
    )
    add(
        "hoppe-6",
        "Fig. 6: the label comes first",
        "Weights from dog approach each feature's probability among dogs.",
        hoppe.label_first,
    )
    add(
        "hoppe-7",
        "Fig. 7: asymmetry in the first dog-rabbit example",
        "Objects first, each animal activates just its own label. Labels first, dog also "
        "activates the rabbit, which is small like most dogs.",
        partial(hoppe.asymmetry, hoppe.ANIMALS_1),
        partial(bars, quantity="activation"),
    )
    add(
        "hoppe-8",
        "Fig. 8: asymmetry in the second dog-rabbit example",
        "The same function, on ANIMALS_2. Labels first, the rare animals are misclassified: dog "
        "activates the big rabbit more than the small dog.",
        partial(hoppe.asymmetry, hoppe.ANIMALS_2),
        partial(bars, quantity="activation"),
    )
    add(
        "hoppe-9",
        "Fig. 9: negative patterning",
        "Light or tone brings food, and both together bring water. The elements alone cannot tell "
        "the outcomes apart. A configural cue can, with or without them.",
        hoppe.negative_patterning,
        partial(bars, quantity="activation"),
    )


def _add_sequences(page: Page) -> None:
    add = _section(page, "Temporal dynamics (Hoppe et al. 2022)", sequences)
    add(
        "sequence-tasks",
        "Two sequence tasks, after Gureckis and Love (2010)",
        "Chance is 0.25 on the left and 0.5 on the right. The register learns that an element "
        "seldom repeats within a shuffle. It cannot learn that the third element is the exclusive "
        "or of the two before, unless it is given configural cues.",
        sequences.sequence_tasks,
        partial(bars, quantity="P(the element that came)"),
    )
    add(
        "moving-window",
        "A moving window, after Baayen et al. (2016)",
        "The network learns from whole sentences, with no order and no word boundaries. A window "
        "of four trigrams then activates the words in turn. The sentences are made up, and "
        "letters stand in for phones.",
        sequences.speech_stream,
        partial(curves, quantity="activation", along="events"),
    )


def _section(page: Page, title: str, module: ModuleType) -> Callable[..., None]:
    """Start a section with the module's imports. Returns the function that adds an example."""
    page.heading(title)
    opening = inspect.getsource(module).partition("\ndef ")[0].rpartition('"""')[2]
    page.code(opening.strip().replace("from ....", "from cuelab."))

    def add(
        name: str,
        heading: str,
        caption: str,
        simulate: Callable[[], dict[str, DataArray]],
        draw: Callable = curves,
    ) -> None:
        page.heading(heading, level=3)
        page.figure(draw(simulate()), caption, name)
        page.code(inspect.getsource(getattr(simulate, "func", simulate)))

    return add
