"""Is the report's comparison fair, on simulated people whose learner is known?"""

from functools import partial
from itertools import product

import numpy as np
from harness import Finding

from cuelab.analysis import assume_model, fit_learner, glmer, load_plan
from cuelab.analysis.comparison.study import compare, take_sample
from cuelab.analysis.parallel.runner import run_each, run_many
from cuelab.analysis.plan import RIVALS
from cuelab.experiments import simulate

PEOPLE = {"blocking": 179, "order": 93}
MEDIANS = {"rate": 0.03, "exponent": 2.5, "lapse": 0.08}


def outside(paradigm, seed):
    plan = load_plan(paradigm)
    short = {"learners": plan.learners[:1], "analyses": plan.analyses[:1], "joint_draws": 1}
    trials = simulate(paradigm, PEOPLE[paradigm], seed=seed, **MEDIANS)
    result = compare(
        take_sample(trials, None, plan.model_copy(update=short | {"cohorts": 100})), seed
    )
    table = result.draws["main"]["rescorla-wagner"].table()
    sds, out = table["term"].str.startswith("SD "), ~table["inside"].astype(bool)
    joint = result.joint["main"].table
    return out[~sds].mean(), out[sds].mean(), joint["significant"].sum() / joint["draws"].sum()


def winner(paradigm, item):
    learner, seed = item
    trials = simulate(paradigm, PEOPLE[paradigm], seed=seed, learner=learner, **MEDIANS)
    return min(RIVALS, key=lambda name: fit_learner(trials, name, population=False).heldout_nll)


def score_errors(model, data, rng):
    """Whether each score model finds an interaction, where people differ only in their bias."""
    data = data.assign(chose_target=model.simulate(rng))
    fits = (glmer(a.formula, data) for a in load_plan("blocking").analyses[2:])
    return [
        f.coefficients().set_index("term").p["sizeoriginal:pretraining_score"] < 0.05 for f in fits
    ]


def run(quick):
    studies, repeats = (2, 1) if quick else (20, 5)
    for paradigm in PEOPLE:
        shares = np.mean([outside(paradigm, seed) for seed in range(studies)], axis=0)
        yield Finding(
            f"{paradigm}: {studies} studies of Rescorla-Wagner people who differ",
            "outside the 95% range: {:.1%} of coefficients, {:.1%} of SDs; "
            "joint-model terms with p < .05: {:.1%}".format(*shares),
        )
        items = list(product(RIVALS, range(repeats)))
        winners = run_each(partial(winner, paradigm), items, label="Ranking")
        wins = [learner for (learner, _), won in zip(items, winners, strict=True) if won == learner]
        yield Finding(
            f"{paradigm}: the learner behind the data wins",
            ", ".join(f"{name} {wins.count(name)}/{repeats}" for name in RIVALS),
        )
    data = simulate("blocking", 179).query("phase == 'test' and condition == 'blocking'")
    scores = dict(zip(data["participant"].unique(), np.linspace(0.5, 1, 90), strict=True))
    data = data.assign(pretraining_score=data["participant"].map(scores))
    formula = "chose_target ~ size + (1+size|participant) + (1|item)"
    sds = {"participant": [1.0, 0.5], "item": 0.3}
    model = assume_model(formula, data, {"(Intercept)": -0.3, "sizeoriginal": 1.3}, sds)
    runs = 20 * studies
    errors = np.mean(run_many(partial(score_errors, model, data), runs, 0, label="Scores"), axis=0)
    yield Finding(
        f"blocking: false score-by-size interactions in {runs} studies, slope SD 0.5",
        "intercepts only {:.1%}, with slopes {:.1%}".format(*errors),
    )
