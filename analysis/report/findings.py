"""Is the effect there? Plain sentences, made from the mixed models' numbers."""

from collections.abc import Iterator

import pandas as pd

from ...tables.columns import find_column
from ..comparison.effects import compared_cells, effect_table, effects_of, predictors
from ..comparison.kamin import BLOCKED, CONTROL, cue_histories
from ..comparison.models import Model, cell_labels
from ..comparison.study import Comparison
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
        findings = [_effect(model, fit, e, histories) for e in effects_of(model) if e.meaning]
        if not findings and analysis.key:
            findings = [_key_terms(model, fit)]
        elif analysis.compare and not predictors(fit.design.formula):
            findings = [_overall(fit)]
        yield from ([*finding, *_cautions(model, fit)] for finding in findings)


def _cautions(model: Model, fit: MixedFit) -> Iterator[str]:
    if len(model.tried) > 1:
        yield f"The planned model could not be fitted, so this comes from {fit.formula}."
    if fit.penalised:
        yield "Some cell is all right or all wrong, so these estimates are penalised."
    if model.participants < FEW_PARTICIPANTS:
        yield (
            f"With only {count(model.participants, 'participant')}, such tests find too many "
            "effects and their intervals are too narrow. Treat this as a pilot."
        )


def _effect(model: Model, fit: MixedFit, effect: Effect, histories: pd.Series) -> Finding:
    tests = effect_table(fit, effect)
    tests["clear"], tests["blocking"] = tests["p"] < ALPHA, 0
    if effect.factor in fit.references:
        tests = tests.join(compared_cells(fit, effect)[0])
        tests["what"] = "for " + tests["level"] + " than for " + tests["baseline"]
        tests["blocking"] = _blocking_signs(model, fit, effect, tests, histories)
    else:
        tests["what"] = f"as {effect.factor} rose"
    subject = _subject(fit)
    lines = [_contrast(subject, test) for _, test in tests.iterrows()]
    if len(tests) > MOST_CONTRASTS_NAMED:
        lines = [lines[row] for row in tests["p"].nsmallest(2).index]
        lines.append(f"These are the clearest. All {len(tests)} are in the table of effects.")
    if not tests["clear"].all():
        lines.append(NOT_THE_SAME)
    if tests["blocking"].any():
        return [*_blocking(subject, tests[tests["blocking"] != 0]), *lines]
    verdict = _verdict(f"effect of {effect.factor}", subject, tests, tests["clear"])
    named = effect.meaning.lower() != effect.factor.lower()
    return [_sentence(f"{effect.meaning}: {verdict}" if named else verdict), *lines]


def _verdict(name: str, subject: str, tests: pd.DataFrame, found: pd.Series) -> str:
    """Whether it was found, how often, and in which direction."""
    if not found.any():
        return f"no {name} was found"
    article, kind = ("", "tests of it") if name == "blocking" else ("an ", "comparisons")
    verdict = f"{article}{name} was found"
    if len(tests) > 1:
        holm = (found & (tests["p_holm"] < ALPHA)).sum() or "none"
        verdict += f" in {found.sum()} of {len(tests)} {kind} ({holm} after Holm's correction)"
    if tests["what"][found].nunique() > 1:
        return verdict
    what, more = tests["what"][found].iloc[0], int((tests["estimate"][found] > 0).sum())
    if found.sum() == 1 and (at := tests["at"][found].iloc[0]):
        what += f" at {at}"
    way = f"{'more' if more else 'less'} likely {what}"
    if 0 < more < found.sum():
        way += f" in {more}, but less likely in {found.sum() - more}"
    return f"{verdict}. {subject[0].upper()}{subject[1:]} was {way}"


def _blocking_signs(
    model: Model, fit: MixedFit, effect: Effect, tests: pd.DataFrame, histories: pd.Series
) -> list[int]:
    """The sign that blocking gives each contrast: 0 unless it is of blocked and control cues."""
    names = [*effect.by, effect.factor]
    if fit.design.formula.response.lower() != "chose_target":
        return [0] * len(tests)
    rows = model.data[fit.used]
    keys = [rows[find_column(rows, name)].rename(name) for name in names]
    kinds = histories[rows.index].groupby(keys).agg(lambda h: h.iloc[0] * (h.nunique() == 1))
    cells = kinds.index.to_frame()
    places = zip(cell_labels(cells[effect.by]), cells[effect.factor].astype(str), strict=True)
    kind = dict(zip(places, kinds, strict=True))
    signs = {(BLOCKED, CONTROL): -1, (CONTROL, BLOCKED): 1}
    return [
        signs.get((kind.get((at, level), ""), kind.get((at, baseline), "")), 0)
        for at, level, baseline in tests[["at", "level", "baseline"]].to_numpy()
    ]


def _blocking(subject: str, tests: pd.DataFrame) -> Finding:
    found = tests["clear"] & (tests["estimate"] * tests["blocking"] > 0)
    blocked = tests["level"].where(tests["blocking"] < 0, tests["baseline"]).unique()
    control = tests["baseline"].where(tests["blocking"] < 0, tests["level"]).unique()
    places = "; ".join(dict.fromkeys(tests["at"]))
    verdict = _verdict("blocking", subject, tests, found)
    if reverse := (tests["clear"] & ~found).sum():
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
    return _sentence(f"{place}{subject} was {way} likely {test['what']} ({numbers})")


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
