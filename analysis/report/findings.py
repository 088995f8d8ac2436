"""Is the effect there? Plain sentences, made from the mixed models' numbers."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...tables.columns import find_column
from ..comparison.effects import (
    compared_cells,
    effect_table,
    effects_of,
    overall_tests,
    predictors,
    with_holm,
)
from ..comparison.histories import BLOCKED, CONTROL, cue_histories
from ..comparison.models import Model, cell_labels
from ..comparison.study import Comparison
from ..mixed.inference import tabulate
from ..mixed.results import MixedFit
from ..plan import Effect
from .wording import count, decimals, listing, p_value

ALPHA = 0.05
MOST_CONTRASTS_NAMED = 6
# With fewer participants than this, Wald tests reject about twice too often, or worse.
FEW_PARTICIPANTS = 20
NOT_THE_SAME = (
    "Where no difference is clear, any value in the interval remains possible: that is not "
    "evidence of no effect."
)

# A verdict, then the sentences that support it.
Finding = list[str]


def effect_findings(comparison: Comparison) -> Iterator[Finding]:
    """A finding for each effect that has a meaning, or else for a model's key terms."""
    histories = cue_histories(comparison.table)
    for model in comparison.models:
        analysis, fit = model.analysis, model.fit
        if fit is None:
            yield [f"{model.title}: the model could not be fitted.", model.tried[-1][1]]
            continue
        effects = [effect for effect in effects_of(model) if effect.meaning]
        if not analysis.effects:  # With no order planned, what was found comes first.
            found = [effect for effect in effects if overall_tests(fit, effect)[0] < ALPHA]
            effects = [*found, *(effect for effect in effects if effect not in found)]
        findings = [_effect(model, fit, effect, histories) for effect in effects]
        if not findings and analysis.key:
            findings = [_key_terms(model, fit)]
        elif analysis.compare and not predictors(fit.design.formula):
            findings = [_overall(fit)]
        yield from ([*finding, *_cautions(model, fit)] for finding in findings)


def _cautions(model: Model, fit: MixedFit) -> Iterator[str]:
    if len(model.tried) > 1:
        yield f"The planned model could not be fitted, so this comes from {fit.formula}."
    if fit.penalised:
        yield "In some cell every response is the same, so these estimates are penalised."
    if model.participants < FEW_PARTICIPANTS:
        yield (
            f"With only {count(model.participants, 'participant')}, such tests find too many "
            "effects and their intervals are too narrow. Treat this as a pilot."
        )


def _effect(model: Model, fit: MixedFit, effect: Effect, histories: pd.Series) -> Finding:
    subject, tests = _subject(fit), _tests(fit, effect)
    averaged = _tests(fit, effect.model_copy(update={"by": []}))
    main, interaction = overall_tests(fit, effect)
    lines = _contrasts(subject, tests)
    if not tests["clear"].all():
        lines.append(NOT_THE_SAME)
    if (signs := _blocking_signs(model, fit, effect, tests, histories)).any():
        mean = signs[None] @ compared_cells(fit, effect)[1] / abs(signs).sum()
        together = tabulate(fit, mean, {})
        return [*_blocking(subject, tests.assign(blocking=signs), together.iloc[0]), *lines]

    name, others = f"effect of {effect.factor}", listing(effect.by or [""])
    over = f", averaged over {others}" if effect.by else ""
    if main < ALPHA:
        verdict = f"an {name} was found{over} ({p_value(main)}){_direction(subject, averaged)}"
    elif interaction < ALPHA:
        verdict = f"the {name} depends on {others} ({p_value(interaction)})"
        verdict += _direction(subject, tests)
    elif tests["clear"].any():
        verdict = f"an {name} was found in {_share(tests, 'comparisons')}, but not overall"
        verdict += _direction(subject, tests)
    else:
        verdict = f"no {name} was found"
    overall = []
    if effect.by:
        overall = _contrasts(subject, averaged.assign(at=""), f"averaged over {others}, ")
    if len(averaged) > 1:
        overall.insert(0, f"Over all levels of {effect.factor} together, {p_value(main)}.")
    if pd.notna(interaction):
        differs = "differs" if interaction < ALPHA else "does not clearly differ"
        overall.append(f"The {name} {differs} with {others} ({p_value(interaction)}).")
    named = effect.meaning.lower() != effect.factor.lower()
    return [_sentence(f"{effect.meaning}: {verdict}" if named else verdict), *overall, *lines]


def _tests(fit: MixedFit, effect: Effect) -> pd.DataFrame:
    """The effect's contrasts, each with `what` it compares and whether it is `clear`."""
    tests = effect_table(fit, effect)
    tests = tests.assign(clear=tests["p"] < ALPHA, what=f"as {effect.factor} rose")
    if effect.factor in fit.references:
        tests = tests.join(compared_cells(fit, effect)[0])
        tests["what"] = "for " + tests["level"] + " than for " + tests["baseline"]
    return tests


def _contrasts(subject: str, tests: pd.DataFrame, opening: str = "") -> list[str]:
    lines = [_sentence(opening + _contrast(subject, test)) for _, test in tests.iterrows()]
    if len(tests) <= MOST_CONTRASTS_NAMED:
        return lines
    clearest = [lines[row] for row in tests["p"].nsmallest(2).index]
    return [*clearest, f"These are the clearest of {len(tests)} comparisons."]


def _share(tests: pd.DataFrame, kind: str) -> str:
    holm = (tests["clear"] & (with_holm(tests)["p_holm"] < ALPHA)).sum() or "none"
    return f"{tests['clear'].sum()} of {len(tests)} {kind} ({holm} after Holm's correction)"


def _direction(subject: str, tests: pd.DataFrame) -> str:
    """A further sentence on the clear contrasts, if they all compare the same two things."""
    found = tests[tests["clear"]]
    if found["what"].nunique() != 1:
        return ""
    what, more = found["what"].iloc[0], int((found["estimate"] > 0).sum())
    if len(found) == 1 and (at := found["at"].iloc[0]):
        what += f" at {at}"
    elif len(found) < len(tests) or 0 < more < len(found):
        what += f" in {more or len(found)} of {len(tests)} comparisons"
    way = f"{'more' if more else 'less'} likely {what}"
    if 0 < more < len(found):
        way += f", but less likely in {len(found) - more}"
    return f". {subject[0].upper()}{subject[1:]} was {way}"


def _blocking_signs(
    model: Model, fit: MixedFit, effect: Effect, tests: pd.DataFrame, histories: pd.Series
) -> np.ndarray:
    """The sign that blocking gives each contrast: 0 unless it is of blocked and control cues."""
    names = [*effect.by, effect.factor]
    if fit.design.formula.response.lower() != "chose_target" or "level" not in tests:
        return np.zeros(len(tests))
    rows = model.data[fit.used]
    keys = [rows[find_column(rows, name)].rename(name) for name in names]
    kinds = histories[rows.index].groupby(keys).agg(lambda h: h.iloc[0] * (h.nunique() == 1))
    cells = kinds.index.to_frame()
    places = zip(cell_labels(cells[effect.by]), cells[effect.factor].astype(str), strict=True)
    kind = dict(zip(places, kinds, strict=True))
    signs = {(BLOCKED, CONTROL): -1, (CONTROL, BLOCKED): 1}
    compared = tests[["at", "level", "baseline"]].to_numpy()
    pairs = ((kind.get((at, a), ""), kind.get((at, b), "")) for at, a, b in compared)
    return np.array([signs.get(pair, 0) for pair in pairs])


def _blocking(subject: str, tests: pd.DataFrame, together: pd.Series) -> Finding:
    """`together` is the mean of the contrasts, each signed so that blocking is positive."""
    tests = tests[tests["blocking"] != 0]
    found = tests.assign(clear=tests["clear"] & (tests["estimate"] * tests["blocking"] > 0))
    blocked = tests["level"].where(tests["blocking"] < 0, tests["baseline"]).unique()
    control = tests["baseline"].where(tests["blocking"] < 0, tests["level"]).unique()
    places = "; ".join(dict.fromkeys(tests["at"]))
    overall = together["p"] < ALPHA and together["estimate"] > 0
    verdict = "blocking was found" if overall or found["clear"].any() else "no blocking was found"
    if len(tests) > 1 and overall:
        verdict += f" over its {len(tests)} tests together ({p_value(together['p'])})"
    elif len(tests) > 1 and found["clear"].any():
        verdict += f" in {_share(found, 'tests of it')}, but not over all together"
    verdict += _direction(subject, found)
    if reverse := (tests["clear"] & ~found["clear"]).sum():
        verdict += f". In {count(reverse, 'test')}, the difference was clearly the other way"
    return [
        _sentence(verdict),
        f"This is Kamin's design{f' (at {places})' if places else ''}: the cues tested for "
        f"{listing(blocked)} first met the target beside a cue that had been paired with it "
        f"before, and those for {listing(control)} beside cues that had not.",
    ]


def _subject(fit: MixedFit) -> str:
    response = fit.design.formula.response
    words = {"chose_target": "choosing the target", "chose_competitor": "choosing the competitor"}
    success = (fit.design.response_levels or [1])[-1]
    return words.get(response.lower(), f"the response {response} = {success}")


def _contrast(subject: str, test: pd.Series) -> str:
    way = (
        ("more" if test["estimate"] > 0 else "less")
        if test["clear"]
        else "not clearly more or less"
    )
    place = f"at {test['at']}, " if test["at"] else ""
    numbers = _numbers(test, "log-odds a unit")
    if "level" in test:
        rates = f"an estimated {test['proportion']:.1%} against {test['baseline_proportion']:.1%}"
        numbers = f"{rates}; {_numbers(test)}"
    return f"{place}{subject} was {way} likely {test['what']} ({numbers})"


def _key_terms(model: Model, fit: MixedFit) -> Finding:
    tests = fit.coefficients()
    tests = tests[tests["term"].isin(model.analysis.key)]
    if tests.empty:
        return [
            f"{model.title}: none of the plan's key terms is in the model.",
            f"The plan names {listing(model.analysis.key)}. The model has "
            f"{listing(fit.params.index)}.",
        ]
    signs = [
        f"the coefficient {test['term']} is {'positive' if test['z'] > 0 else 'negative'}"
        for _, test in tests[tests["p"] < ALPHA].iterrows()
    ]
    verdict = listing(signs) if signs else "no key coefficient clearly differs from 0"
    numbers = [f"{test['term']}: {_numbers(test)}." for _, test in tests.iterrows()]
    return [f"{model.title}: {verdict}.", *numbers] + [NOT_THE_SAME] * (len(signs) < len(tests))


def _overall(fit: MixedFit) -> Finding:
    mean = fit.marginal_means([]).iloc[0]
    return [
        f"For a typical participant, the probability of {_subject(fit)} was "
        f"{mean['probability']:.1%} (95% interval {mean['probability_low']:.1%} to "
        f"{mean['probability_high']:.1%}).",
        "The model has no predictor, so no effect was tested. Give --formula or --plan for that.",
    ]


def _numbers(test: pd.Series, unit: str = "log-odds") -> str:
    estimate, low, high = (
        f"{test[n]:z.{decimals(test['se'])}f}" for n in ("estimate", "low", "high")
    )
    return f"{estimate} {unit}, 95% interval {low} to {high}, {p_value(test['p'])}"


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
