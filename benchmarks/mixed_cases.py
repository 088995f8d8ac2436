"""True models for `mixed_calibration.py`. The default test was chosen on other designs."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from mixed_data import EXPERIMENT_1, EXPERIMENT_2, experiment_1, experiment_2

from cuelab.analysis import assume_model

THRESHOLDS = {"1|2": -2.2, "2|3": -1.2, "3|4": -0.4, "4|5": 0.4, "5|6": 1.5}
IN_EVERY_FAMILY = [
    "between 4 and 10 people, with dropout",
    "F: 3 groups of 4 people",
    "between 6 items that hardly differ",
]


@dataclass
class Case:
    """A true model. `tested` holds the coefficients that are 0 under the null.

    They are tested jointly, or if `summed` as their sum.
    """

    name: str
    formula: str
    data: pd.DataFrame
    sds: dict
    tested: dict
    others: dict
    correlation: float = 0.0
    family: str = "binomial"
    summed: bool = False

    def rows(self, names):
        rows = np.equal.outer(list(self.tested), names) * 1.0
        return rows.sum(axis=0, keepdims=True) if self.summed else rows

    def model(self, share):
        truth = {"(Intercept)": 0.7} if self.family != "ordinal" else dict(THRESHOLDS)
        truth |= self.others | {name: share * size for name, size in self.tested.items()}
        sds = self.sds | ({"Residual": 1.8} if self.family == "gaussian" else {})
        correlations = dict.fromkeys(self.sds, self.correlation)
        return assume_model(self.formula, self.data, truth, sds, correlations, family=self.family)


def study(people, items, repeats=1, first_group=0.5, dropout=0.0):
    """Everyone answers to every item, but may miss up to the share `dropout` of their trials."""
    rng = np.random.default_rng(people * items)
    person, item, repeat = np.indices((people, items, repeats)).reshape(3, -1)
    levels = np.array(list("abcd"))
    table = pd.DataFrame(
        {
            "person": person,
            "item": item,
            "group": levels[(person >= first_group * people).astype(int)],
            "arm": levels[person % 3],
            "age": rng.normal(size=people)[person],
            "kind": levels[item % 2],
            "class": levels[item % 3],
            "length": rng.normal(size=items)[item],
            "prime": levels[(person + item + repeat) % 2],
            "delay": levels[(person + item + repeat) % 4],
            "time": rng.uniform(-1.5, 1.5, len(person)),
        }
    )
    return table[rng.random(len(table)) >= rng.uniform(0, dropout, people)[person]]


def blocking(people):
    """Table 3 of Nixon (2020) without its condition terms. The variances are assumed."""
    data = experiment_1(np.random.default_rng(0), people, trials=96)
    truth = {"(Intercept)": -0.13, "sizeoriginal": 1.35, "cuetone": 1.12}
    truth["sizeoriginal:cuetone"] = -0.71
    for rest in (":sizeoriginal", ":cuetone", ":sizeoriginal:cuetone"):
        truth["conditionpretrained" + rest] = 0
    sds, effect = (
        {"participant": [1.0, 0.5], "item": 0.3},
        {"conditionpretrained": -7 / people**0.5},
    )
    return Case(f"Experiment 1, {people} people", EXPERIMENT_1, data, sds, effect, truth, -0.4)


def order(people, frequent=2.9, note=""):
    """Table 4 without its order terms. The variances are assumed."""
    data = experiment_2(np.random.default_rng(0), people)
    truth = {"(Intercept)": 1.04, "frequencyb-high": frequent}
    truth["ordernon-discriminative:frequencyb-high"] = 0
    sds = {"participant:frequency": 1.5, "item": 0.3}
    effect = {"ordernon-discriminative": -8 / people**0.5}
    return Case(f"Experiment 2, {people} people{note}", EXPERIMENT_2, data, sds, effect, truth)


def cases():
    people, crossed = "(1|person)", "(1|person) + (1|item)"
    # fmt: off
    for_all = [
        ("between 10 people", f"group + {people}", study(10, 32), {"person": 0.9},
         {"groupb": -1.6}, {}),
        ("between 6 items", f"kind + {crossed}", study(28, 6, 3), {"person": 0.8, "item": 0.8},
         {"kindb": -1.8}, {}),
        ("within 10 people, with slopes", "prime + (prime|person)", study(10, 56),
         {"person": [0.9, 0.9]}, {"primeb": -0.9}, {}, -0.3),
        ("between 6 items, with slopes for 32 people", "kind + (kind|person) + (1|item)",
         study(32, 6, 5), {"person": [0.9, 0.9], "item": 0.5}, {"kindb": -1.3}, {}, -0.3),
        ("F: 4 levels within 12 people, with slopes", "delay + (delay|person)", study(12, 80),
         {"person": [0.9, 0.8, 0.8, 0.8]}, {"delayb": -0.4, "delayc": -0.8, "delayd": -1}, {}, 0.1),
    ]
    binary = [
        ("between 24 people", f"group + {people}", study(24, 16), {"person": 1.2},
         {"groupb": -1.3}, {}),
        ("between 4 and 10 people, with dropout", f"group + {people}", study(14, 40, 1, 0.28, 0.8),
         {"person": 0.9}, {"groupb": -1.6}, {}),
        ("between 14 people, 10 trials each", f"group + {people}", study(14, 10), {"person": 1.1},
         {"groupb": -1.8}, {}),
        ("a number for each of 12 people", f"age + {people}", study(12, 36), {"person": 1.0},
         {"age": 0.8}, {}),
        ("between 12 items", f"kind + {crossed}", study(22, 12, 2), {"person": 0.8, "item": 0.7},
         {"kindb": -1.1}, {}),
        ("a number for each of 7 items", f"length + {crossed}", study(25, 7, 2),
         {"person": 0.8, "item": 0.6}, {"length": 0.8}, {}),
        ("within 10 people and 6 items", f"prime + {crossed}", study(10, 6, 4),
         {"person": 0.9, "item": 0.6}, {"primeb": -0.7}, {}),
        ("a number within 11 people, with slopes", "time + (time|person)", study(11, 40),
         {"person": [0.9, 0.6]}, {"time": 0.55}, {}, 0.3),
        ("within 14 people and 10 items, with both slopes", "prime + (prime|person) + (prime|item)",
         study(14, 10, 4), {"person": [0.9, 0.8], "item": [0.6, 0.7]}, {"primeb": -0.9}, {}, -0.3),
        ("group by item kind, 18 people and 8 items", "group*kind + (kind|person) + (group|item)",
         study(18, 8, 5), {"person": [0.9, 0.7], "item": [0.5, 0.6]}, {"groupb:kindb": -1.7},
         {"groupb": 0.3, "kindb": 0.4}, -0.2),
        ("F: 3 groups of 4 people", f"arm + {people}", study(12, 36), {"person": 0.8},
         {"armb": -0.9, "armc": -1.8}, {}),
        ("F: 3 classes of 2 items", f"class + {crossed}", study(26, 6, 4),
         {"person": 0.8, "item": 0.6}, {"classb": -1.3, "classc": -2.6}, {}),
        ("F: 3 classes of 2 items, varying by person", f"class + {crossed} + (1|person:class)",
         study(24, 6, 5), {"person": 0.8, "item": 0.6, "person:class": 0.6},
         {"classb": -1.3, "classc": -2.6}, {}),
        ("between 10 people who do not differ", f"group + {people}", study(10, 36), {"person": 0},
         {"groupb": -0.6}, {}),
        ("between 6 items that hardly differ", f"kind + {crossed}", study(20, 6, 2),
         {"person": 0.8, "item": 0.1}, {"kindb": -0.9}, {}),
        ("between 12 people at 97% correct", f"group + {people}", study(12, 20), {"person": 0.8},
         {"groupb": -2.0}, {"(Intercept)": 3.5}),
    ]
    # fmt: on
    for name, right, *rest in for_all + binary:
        yield Case(name, f"y ~ {right}", *rest)
    yield from (blocking(179), blocking(20), order(93), order(14, 4.5, ", frequent words at 99.6%"))
    for family in ("ordinal", "gaussian"):
        for name, right, *rest in for_all:
            yield Case(name, f"y ~ {right}", *rest, family=family)
    yield from further_cases(
        {name: Case(name, f"y ~ {right}", *rest) for name, right, *rest in binary}
    )


def further_cases(binary):
    """Some of the binary designs in the other families, a simple effect, and a rating's ceiling."""
    crossing = binary["group by item kind, 18 people and 8 items"]
    simple = replace(crossing, name="simple effect of group, 18 people and 8 items", summed=True)
    simple.tested, simple.others = {"groupb": -0.8, "groupb:kindb": -0.8}, {"kindb": 0.4}
    yield simple
    yield blocking(10)
    yield blocking(26)
    for family in ("ordinal", "gaussian"):
        for case in [simple, *(binary[name] for name in IN_EVERY_FAMILY)]:
            yield replace(case, family=family)
    top = {name: value - 4.5 for name, value in THRESHOLDS.items()}
    ceiling = binary["between 12 people at 97% correct"]
    yield replace(ceiling, name="between 12 people, 94% at the top", family="ordinal", others=top)
    for name in binary:
        if name.startswith("F: 3 classes"):
            yield replace(binary[name], family="gaussian")
    for people, sd in [(10, 1.5), (15, 0.4)]:
        name = f"F: 3 classes within {people} people, with slopes of SD {sd}"
        truth = {"person": [1.0, sd, sd]}, {"classb": -0.7, "classc": -1.4}, {}, 0.3, "gaussian"
        yield Case(name, "y ~ class + (class|person)", study(people, 45, dropout=0.4), *truth)
