"""The predictions of Nixon (2020). Each function returns the panels of one figure."""

from xarray import DataArray

from ....model import activation, learn_over_trials, luce, shuffled, swap


def blocking() -> dict[str, DataArray]:
    """Fig. 2: blocking.

    From the dashed line on, tone and nasality come together. If tone already predicts the
    diminutive, little error is left for nasality to learn from.
    """
    training = ("tone+nasality", "diminutive", 300)
    return {
        f"{condition} pre-training ({cue})": learn_over_trials(
            [(cue, "diminutive", 300), training], cues="nasality"
        )
        for condition, cue in {"Control": "VOT", "Blocking": "tone"}.items()
    }


def unlearning() -> dict[str, DataArray]:
    """Fig. 8: unlearning and the order of cues and outcomes.

    As cues, the squares compete, and blue, which comes before both circles, loses to red. It
    settles at 1/3, where the paper's sketch has it unlearned. As outcomes, red and blue both reach
    their probability after black, which is 1.
    """
    events = shuffled([("red+blue", "black", 500), ("blue+yellow", "grey", 500)])
    squares = ["red", "blue", "yellow"]
    return {
        "Squares first: weights to black": learn_over_trials(events, squares, "black"),
        "Circle first: weights from black": learn_over_trials(swap(events), "black", squares),
    }


def order_effect() -> dict[str, DataArray]:
    """The order effect in the design of Experiment 2.

    Rare words are learned only when they come first. The dashed line is at 120 trials, the length
    of cuelab's session, where at this rate the two orders have hardly parted.
    """
    words = {  # Fig. 7
        "high": {"triangle": "tshe+low", "circle": "o+high", "square": "phe+falling"},
        "low": {"triangle": "phe+high-checked", "circle": "tshe+rising", "square": "o+low-checked"},
    }
    counts = {"high": 750, "low": 250}
    events = shuffled((word, shape, counts[f]) for f in words for shape, word in words[f].items())
    word_first = learn_over_trials(events)
    shape_first = learn_over_trials(swap(events)).rename(cues="outcomes", outcomes="cues")
    panels = {}
    for f in words:  # The test shows a shape, and offers the three words of one frequency.
        accuracy = []
        for weights in word_first, shape_first:
            support = activation(weights, words[f].values()).sel(outcomes=list(words[f]))
            accuracy.append(luce(support).diagonal(axis1=1, axis2=2).mean(axis=1))
        orders = ("order", ["word first", "shape first"])
        panels[f"Words of {f} frequency"] = DataArray(accuracy, [orders, word_first["trial"]])
    return panels
