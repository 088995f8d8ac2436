"""Simulated data for the mixed-model benchmarks, and the way to R."""

import json
import subprocess
import tempfile
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

# R's answers take long, so they are kept here. Delete the folder after updating R's packages.
KEPT = Path(tempfile.gettempdir(), "cuelab-benchmark-r-answers")
TIMES = "y ~ compound + time + (1+time|participant) + (1|item)"
RATINGS = "y ~ role*change + group + (1+role|participant)"
EXPERIMENT_1 = "y ~ condition*size*cue + (1+size|participant) + (1|item)"
EXPERIMENT_2 = "y ~ order*frequency + (1|participant:frequency) + (1|item)"


def effects(rng, groups, sd):
    """A normal random effect for each row's group."""
    codes = pd.factorize(groups)[0]
    return rng.normal(0, sd, codes.max() + 1)[codes]


def respond(rng, table, eta):
    return table.assign(y=(rng.random(len(table)) < expit(eta)).astype(float))


def names(prefix, numbers):
    return prefix + pd.Series(numbers).astype(str)


def experiment_1(rng, people=179, trials=128, effect=-0.5):
    """Four groups hear 24 of 72 words each, with effects near Nixon's (2020) Table 3."""
    person, trial = np.divmod(np.arange(people * trials), trials)
    words = rng.random((people, 36)).argsort(axis=1)
    blocking, tone, original = person % 2, person // 2 % 2, trial % 2
    item = 2 * words[person, trial // 2 % 12] + original
    table = pd.DataFrame(
        {
            "participant": names("p", person),
            "item": names("w", item),
            "condition": np.array(["control", "pretrained"])[blocking],
            "cue": np.array(["nasal", "tone"])[tone],
            "size": np.array(["diminutive", "original"])[original],
        }
    )
    bias = effects(rng, person, 1.0)
    eta = -0.13 + effect * blocking + 1.35 * original + 1.12 * tone - 0.7 * original * tone
    eta += bias + original * (effects(rng, person, 0.5) - 0.4 * bias) + effects(rng, item, 0.3)
    return respond(rng, table, eta)


def experiment_2(rng, people=93, effect=-1.2, frequent=2.9):
    """Two groups answer 8 times to each of 6 words, with effects near Table 4."""
    person, trial = np.divmod(np.arange(people * 48), 48)
    second, item = person % 2, trial % 6
    often = item % 2
    table = pd.DataFrame(
        {
            "participant": names("p", person),
            "item": names("w", item),
            "order": np.array(["discriminative", "non-discriminative"])[second],
            "frequency": np.array(["a-low", "b-high"])[often],
        }
    )
    eta = 1.04 + effect * second * (1 - often) + frequent * often
    return respond(
        rng, table, eta + effects(rng, 2 * person + often, 2.0) + effects(rng, item, 0.3)
    )


def crossed(rng, people, items, each, sds):
    """A 2 x 2 design within people and items. `sds` are for the intercept, a, b and a:b."""
    person = np.repeat(np.arange(people), each)
    item = rng.random((people, items)).argsort(axis=1)[:, :each].ravel()
    a, b = rng.integers(0, 2, (2, len(person))) - 0.5
    table = pd.DataFrame(
        {"participant": names("p", person), "item": names("w", item), "a": a, "b": b}
    )
    eta = 0.5 + 0.4 * a - 0.3 * b
    for column, sd in zip((1, a, b, a * b), sds, strict=False):
        eta += column * (effects(rng, person, sd) + effects(rng, item, 0.7 * sd))
    return respond(rng, table, eta)


def response_times(rng, people=125):
    """Log response times on 120 trials with 6 items, which shorten with practice."""
    person, trial = np.divmod(np.arange(people * 120), 120)
    item, time = rng.integers(0, 6, len(person)), trial / 100
    table = pd.DataFrame({"participant": names("p", person), "item": names("w", item)})
    own = effects(rng, person, 0.35)
    y = 0.3 + 0.2 * (item % 2) + own + time * (effects(rng, person, 0.2) - 0.45 - 0.6 * own)
    y += effects(rng, item, 0.07) + rng.normal(0, 0.45, len(y))
    return table.assign(compound=item % 2, time=time, y=y.round(4))


def ratings(rng, people=57):
    """Two groups give 8 ratings each, from 1 to 10, in a 2 x 2 design."""
    person, trial = np.divmod(np.arange(people * 8), 8)
    role, change, group = trial % 2, trial // 2 % 2, person % 2
    codes = {"participant": person, "role": role, "change": change, "group": group}
    table = pd.DataFrame({name: names(name[0], values) for name, values in codes.items()})
    own = effects(rng, person, 1.4)
    eta = own + role * (effects(rng, person, 1.6) - 0.5 * own - 3.3 + 1.3 * change) + group - change
    return table.assign(y=1 + np.searchsorted(np.linspace(-3, 3, 9), rng.logistic(eta)))


def fit_in_r(jobs, timed=False, keep=False):
    """Fit each (package, formula, table) in R. With `keep`, an earlier run's answer will do."""
    script, listed, answers = Path(__file__).with_name("mixed_fit.R"), [], []
    KEPT.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        for number, (package, formula, table) in enumerate(jobs):
            text = table.to_csv(index=False)
            key = sha256(f"{package} {formula} {timed} {text}".encode()).hexdigest()
            answers.append(answer := KEPT / f"{key}.json")
            if not (keep and answer.exists()):
                (path := Path(name, f"{number}.csv")).write_text(text, encoding="utf-8")
                job = {"package": package, "formula": formula, "timed": timed}
                listed.append(job | {"file": str(path), "answer": str(answer)})
        Path(name, "jobs.json").write_text(json.dumps(listed), encoding="utf-8")
        subprocess.run(["Rscript", script, Path(name, "jobs.json")], check=True)
    return [json.loads(answer.read_text(encoding="utf-8")) for answer in answers]
