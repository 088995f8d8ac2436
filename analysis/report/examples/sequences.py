"""Learning in time (Hoppe et al. 2022). Each function returns the panels of one figure."""

import itertools

import numpy as np
from xarray import DataArray

from ....model import (
    activation,
    configural,
    learn,
    letter_ngrams,
    luce,
    moving_window,
    shift_register,
    shuffled,
)


def sequence_tasks() -> dict[str, DataArray]:
    """Two sequence tasks, after Gureckis and Love (2010).

    Chance is 0.25 on the left and 0.5 on the right. The register learns that an element seldom
    repeats within a shuffle. It cannot learn that the third element is the exclusive or of the two
    before, unless it is given configural cues.
    """
    rng = np.random.default_rng(0)
    tasks = {
        "Shuffles of 0 to 3": np.array([rng.permutation(4) for _ in range(2000)]),
        "Exclusive or": np.array([(a, b, a ^ b) for a, b in rng.integers(2, size=(2000, 2))]),
    }
    panels = {}
    for task, groups in tasks.items():
        size = groups.shape[1]
        chain = list(shift_register([("", str(element)) for element in groups.flat], size - 1))
        scores = []
        for events in chain, list(configural(chain)):  # Learn from one half, test on the other.
            weights = learn(events[: 1000 * size], background=True).sortby("outcomes")
            expected = luce(activation(weights, events[1000 * size :], ignore_unknown=True).T)
            right = expected[np.arange(1000 * size), groups[1000:].flat]
            scores.append(right.reshape(-1, size).mean(axis=0))
        cues = ("cues", ["shift register", "with configural cues"])
        places = ("place", [f"element {n + 1}" for n in range(size)])
        panels[task] = DataArray(scores, [cues, places])
    return panels


def speech_stream() -> dict[str, DataArray]:
    """A moving window, after Baayen et al. (2016).

    The network learns from whole sentences, with no order and no word boundaries. A window of four
    trigrams then activates the words in turn. The sentences are made up, and letters stand in for
    phones.
    """
    heard = ("children", "paint", "yellow", "boats")
    slots = (
        ["children", "farmers", "sailors"],
        ["paint", "borrow", "find"],
        ["yellow", "heavy", "small"],
        ["boats", "wagons", "fences"],
    )
    sentences = [words for words in itertools.product(*slots) if words != heard]
    weights = learn(shuffled((letter_ngrams("".join(words)), words, 20) for words in sentences))
    trigrams = letter_ngrams("".join(heard))
    windows = moving_window([([trigram], []) for trigram in trigrams], width=4)
    support = activation(weights, windows).assign_coords(events=trigrams)
    rivals = support.drop_sel(outcomes=list(heard)).max("outcomes")
    support = support.reindex(outcomes=[*heard, "best other word"]).fillna(rivals)
    return {"A sentence never heard before, without spaces": support}
