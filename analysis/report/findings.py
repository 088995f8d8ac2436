"""Is the effect there? Plain sentences, made from the mixed models' numbers."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...tables.columns import find_column
from ..comparison.effects import (
    ALPHA,
    bends,
    compared_cells,
    effects_of,
    evidence_table,
    moderators,
    overall_tests,
    predictors,
)
from ..comparison.histories import BLOCKED, CONTROL, cue_histories
from ..comparison.models import Model, cell_labels
from ..comparison.study import Comparison
from ..mixed.inference import tabulate
from ..mixed.results import MixedFit
from ..plan_parts import Effect
from ..responses import drawn_numbers
from .absence import evidence_sentences, is_negligible
from .contrasts import contrast_lines, contrast_tests, direction, sentence, share_clear
from .statistics import Words, f_test, t_test, words_for
from .wording import count, listing, p_value

# The tests' error rates were measured from this many participants up.
FEWEST_CHECKED = 10
NOT_THE_SAME = (
    "Where no difference is clear, any value in the interval remains possible: that is not "
    "evidence of no effect."
)

# A verdict, then the sentences that support it.
Finding = list[str]


def effect_findings(comparison: Comparison) -> Iterator[Finding]:
    """A finding for each effect that has a meaning, or else for a model's key terms."""
    histories = cue_histories(comparison.table)
    several = sum(any(map(_is_stated, effects_of(model))) for model in comparison.models) > 1
    for model in comparison.models:
        analysis, fit = model.analysis, model.fit
        if fit is None:
            yield [f"{model.title}: the model could not be fitted.", model.tried[-1][1]]
            continue
        effects = list(filter(_is_stated, effects_of(model)))
        if not analysis.effects:  # With no order planned, what was found comes first.
            found = [effect for effect in effects if overall_tests(fit, effect)[0].p < ALPHA]
            effects = [*found, *(effect for effect in effects if effect not in found)]
        # Only these measure how strongly the cues call up the target.
        of_target = {"chose_target", "rating"} & set(drawn_numbers(comparison.table))
        known = histories if fit.design.formula.response.lower() in of_target else None
        findings = [_effect(model, fit, effect, known) for effect in effects]
        if several:
            findings = [
                [sentence(analysis.title or analysis.name) + f" {lead}", *rest]
                for lead, *rest in findings
            ]
        if analysis.key and not any(effect.meaning for effect in effects):
            findings.insert(0, _key_terms(model, fit))
        elif analysis.is_shown_in_full and not predictors(fit.design.formula):
            findings = [_overall(fit)]
        yield from ([*finding, *_cautions(model, fit)] for finding in findings)


def _is_stated(effect: Effect) -> bool:
    return bool(effect.meaning) or effect.is_weighed


def _cautions(model: Model, fit: MixedFit) -> Iterator[str]:
    if len(model.tried) > 1:
        yield f"The planned model could not be fitted, so this comes from {fit.formula}."
    if fit.penalised:
        yield "In some cell the responses are all at one extreme, so these estimates are penalised."
    if model.participants < FEWEST_CHECKED:
        yield (
            f"This rests on only {count(model.participants, 'participant')}, and the tests' error "
            f"rates are known from {FEWEST_CHECKED} up."
        )


def _effect(model: Model, fit: MixedFit, effect: Effect, histories: pd.Series | None) -> Finding:
    words, tests = words_for(fit), contrast_tests(fit, effect)
    if (signs := _blocking_signs(model, fit, effect, tests, histories)).any():
        mean = signs[None] @ compared_cells(fit, effect)[1] / abs(signs).sum()
        verdict, *lines = _blocking(
            words, tests.assign(blocking=signs), tabulate(fit, mean, {}).iloc[0]
        )
        found = not verdict.startswith("no ")
    else:
        verdict, lines, found = _any_effect(fit, effect, words, tests)
    if found or tests["clear"].any() or len(tests) == 1:
        lines += contrast_lines(words, tests)
    elif tests["p"].notna().any():
        smallest = p_value(tests["p"].min())
        lines.append(
            f"None of its {len(tests)} simple effects is clear (at the least, {smallest})."
        )
    if not effect.is_weighed:
        return [sentence(verdict), *lines] + [NOT_THE_SAME] * (not tests["clear"].all())
    evidence = evidence_table(fit, effect)
    if is_negligible(evidence):
        bound = f"{effect.smallest:g} {words.unit}{tests['per'].iloc[0]}"
        verdict += f". There is no effect worth having{_on_average(fit, effect)}: "
        verdict += f"its size is clearly below {bound}"
    return [sentence(verdict), *lines, *evidence_sentences(evidence, effect, words)]


def _any_effect(
    fit: MixedFit, effect: Effect, words: Words, tests: pd.DataFrame
) -> tuple[str, list[str], bool]:
    """The verdict, the sentences on the overall tests, and whether one of those found anything."""
    averaged, (main, interaction) = contrast_tests(fit, effect.averaged), overall_tests(fit, effect)
    name, others = f"effect of {effect.factor}", listing(effect.by or [""])
    single = main.df_term == 1 and not bends(fit, effect.factor)
    if main.p < ALPHA:
        test = t_test(averaged.iloc[0]) if single else f_test(main)
        rest = list(dict.fromkeys([*effect.by, *moderators(fit, effect.factor)]))
        over = f", averaged over {listing(rest)}" if rest else ""
        verdict = f"an {name} was found{over} ({test}){direction(words, averaged)}"
    elif interaction.p < ALPHA:
        verdict = f"the {name} depends on {others} ({f_test(interaction)})"
        verdict += direction(words, tests)
    elif tests["clear"].any():
        verdict = f"an {name} was found in {share_clear(tests, 'comparisons')}, but not overall"
        verdict += direction(words, tests)
    elif pd.isna(main.p):
        verdict = f"the {name} cannot be tested, since the random effects could account for it"
    else:
        verdict = f"no {name} was found{_on_average(fit, effect)}"
    found, lines = main.p < ALPHA or interaction.p < ALPHA, []
    if not single and main.p >= ALPHA:
        kind = "levels" if effect.factor in fit.references else "values"
        lines.append(f"Over all {kind} of {effect.factor} together, {f_test(main)}.")
    if effect.by and (main.p < ALPHA or single):
        lines += contrast_lines(words, averaged, f"averaged over {others}, ")
    if pd.notna(interaction.p):
        differs = "differs" if interaction.p < ALPHA else "does not clearly differ"
        lines.append(f"The {name} {differs} with {others} ({f_test(interaction)}).")
    named = effect.meaning.lower() not in ("", effect.factor.lower())
    return f"{effect.meaning}: {verdict}" if named else verdict, lines, found


def _on_average(fit: MixedFit, effect: Effect) -> str:
    """An effect that is absent on average may be there at some values of a moderator."""
    rest = [name for name in moderators(fit, effect.factor) if name not in effect.by]
    return f" on average over {listing(rest)}" if rest else ""


def _blocking_signs(
    model: Model, fit: MixedFit, effect: Effect, tests: pd.DataFrame, histories: pd.Series | None
) -> np.ndarray:
    """The sign that blocking gives each contrast: 0 unless it is of blocked and control cues."""
    names = [*effect.by, effect.factor]
    if histories is None or "level" not in tests:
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


def _blocking(words: Words, tests: pd.DataFrame, together: pd.Series) -> Finding:
    """`together` is the mean of the contrasts, each signed so that blocking is positive."""
    tests = tests[tests["blocking"] != 0]
    found = tests.assign(clear=tests["clear"] & (tests["estimate"] * tests["blocking"] > 0))
    blocked = tests["level"].where(tests["blocking"] < 0, tests["baseline"]).unique()
    control = tests["baseline"].where(tests["blocking"] < 0, tests["level"]).unique()
    places = "; ".join(dict.fromkeys(tests["at"]))
    overall = together["p"] < ALPHA and together["estimate"] > 0
    verdict = "blocking was found" if overall or found["clear"].any() else "no blocking was found"
    if len(tests) > 1 and overall:
        verdict += f" over its {len(tests)} tests together ({t_test(together)})"
    elif len(tests) > 1 and found["clear"].any():
        verdict += f" in {share_clear(found, 'tests of it')}, but not over all together"
    verdict += direction(words, found)
    if reverse := (tests["clear"] & ~found["clear"]).sum():
        verdict += f". In {count(reverse, 'test')}, the difference was clearly the other way"
    return [
        verdict,
        f"This is Kamin's design{f' (at {places})' if places else ''}: the cues tested for "
        f"{listing(blocked)} first met the target beside a cue that had been paired with it "
        f"before, and those for {listing(control)} beside cues that had not.",
    ]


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
        f"the coefficient {test['term']} is {'positive' if test['estimate'] > 0 else 'negative'}"
        for _, test in tests[tests["p"] < ALPHA].iterrows()
    ]
    verdict = listing(signs) if signs else "no key coefficient clearly differs from 0"
    numbers = [f"{test['term']}: {words_for(fit).effect(test)}." for _, test in tests.iterrows()]
    return [f"{model.title}: {verdict}.", *numbers] + [NOT_THE_SAME] * (len(signs) < len(tests))


def _overall(fit: MixedFit) -> Finding:
    mean, words, name = fit.marginal_means([]).iloc[0], words_for(fit), fit.family.mean_name
    value, low, high = (words.mean(mean[name + end], mean["se"]) for end in ("", "_low", "_high"))
    subject = "the probability of " * words.is_probability + words.subject
    return [
        f"For a typical participant, {subject} was {value} (95% interval {low} to {high}).",
        "The model has no predictor, so no effect was tested. Give --formula or --plan for that.",
    ]
