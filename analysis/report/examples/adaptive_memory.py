"""The tracking simulations of "Memory length as a feedback parameter in learning systems".

The text gives no period, slope, noise level or K, and no limits for its three-way rule. All the
numbers here are assumed.
"""

from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ....model.adaptive_memory import Tracked, track_series
from ..figures import COLOURS, new_figure
from ..page import Page
from ..wording import listing

PERIOD, LEGS, SEEDS = 50, 10, 200
SIGMAS, KS = (0.5, 1.0, 2.0, 4.0, 8.0), (1.0, 2.0, 3.0)
SHOWN_SIGMA, SHOWN_K = 2.0, 2.0
# p, s, and how far to either side of K, as a share of it, the memory is left unchanged.
RULES = {
    "(0, 1)": (0, 1, 0.0),
    "three-way": (0, 1, 0.25),
    "(1, 2)": (1, 2, 0.0),
    "(4, 5)": (4, 5, 0.0),
    "(19, 20)": (19, 20, 0.0),
}
BASELINE = "(0, 1)"
# Each question, the answer that the text gives, and the rules that it concerns.
QUESTIONS = (
    ("Does a third choice, to leave the memory unchanged, help?", "no", ("three-way",)),
    ("Do steps of two help?", "yes", ("(1, 2)",)),
    ("Do large steps help?", "no, they are very poor", ("(4, 5)", "(19, 20)")),
)

PATH = PERIOD - np.abs(np.arange(PERIOD * LEGS, dtype=float) % (2 * PERIOD) - PERIOD)


def add_to(page: Page) -> None:
    """Add the filter's track, and the text's three questions with measured answers."""
    results = compare_rules()
    page.heading("Memory that adapts")
    page.text(
        "A straight-line filter follows a noisy zigzag that turns every "
        f"{PERIOD} samples. Its memory f grows by p + 1 while its error is within K sigma, and "
        "shrinks by s otherwise. The text gives no period, slope, noise or K: ours are assumed."
    )
    page.figure(
        _track_figure(),
        f"Two rules (p, s) on one simulated series, with sigma = {SHOWN_SIGMA:g} and "
        f"K = {SHOWN_K:g}. The dashed line is the number of samples between turns.",
        "adaptive_memory_track",
    )
    page.text(
        f"Each rule ran on the same {SEEDS} simulated series at {len(SIGMAS)} noise levels and "
        f"{len(KS)} values of K. A rule counts as better or worse than {BASELINE} where the 95% "
        "interval of the paired difference in RMS error excludes zero."
    )
    page.bullets(
        f"{question} The text: {claim}. Measured: " + " ".join(_answer(results, r) for r in rules)
        for question, claim, rules in QUESTIONS
    )
    page.figure(
        _error_figure(results),
        "RMS distance of the filter from the true path, as a multiple of the noise. Above the "
        "dashed line, the raw samples are closer than the filter.",
        "adaptive_memory_rules",
    )
    shown = results[(results["k"] == SHOWN_K) & (results["sigma"] == SHOWN_SIGMA)]
    page.text(_steady_state(shown.set_index("rule").loc["(1, 2)"].to_dict()))
    page.save_table(results, "adaptive_memory_rules")


def compare_rules() -> pd.DataFrame:
    """Each rule's errors, in units of sigma, and its change from the baseline's, in per cent."""
    noise = np.random.default_rng(0).normal(size=(SEEDS, len(PATH)))
    rows = []
    for k, sigma in product(KS, SIGMAS):
        baseline = np.zeros(SEEDS)
        for rule in RULES:
            runs = [_track(PATH + sigma * row, sigma, k, rule) for row in noise]
            miss = (np.array([run.estimate for run in runs]) - PATH) / sigma
            error = np.sqrt((miss**2).mean(axis=1))
            baseline = error if rule == BASELINE else baseline
            change = 100 * (error - baseline) / baseline.mean()
            margin = 1.96 * change.std(ddof=1) / SEEDS**0.5
            # After a turn, the filter overshoots in the direction that the path was going.
            overshoot = (
                miss.mean(axis=0).reshape(LEGS, PERIOD).T * (-1) ** np.arange(1, LEGS + 1)
            ).max(axis=0)
            excess = np.array([run.memory for run in runs]) - PERIOD
            steady = excess[:, len(PATH) // 2 :]
            rows.append(
                {"k": k, "sigma": sigma, "rule": rule, "error": error.mean()}
                | {
                    "change": change.mean(),
                    "low": change.mean() - margin,
                    "high": change.mean() + margin,
                }
                | {"first_overshoot": overshoot[1], "last_overshoot": overshoot[-1]}
                | {"memory_bias": steady.mean(), "memory_rms": np.sqrt((steady**2).mean())}
            )
    return pd.DataFrame(rows)


def _track(samples: np.ndarray, sigma: float, k: float, rule: str) -> Tracked:
    p, s, band = RULES[rule]
    return track_series(samples, sigma, k=k * (1 - band), k_shrink=k * (1 + band), p=p, s=s)


def _answer(results: pd.DataFrame, rule: str) -> str:
    rows = results[results["rule"] == rule]
    medians = rows.groupby("k")["change"].median()
    return (
        f"{rule} is better in {(rows['high'] < 0).sum()} of {len(rows)} settings and worse in "
        f"{(rows['low'] > 0).sum()}; its median change in error is "
        f"{listing(f'{change:+.0f}% at K = {k:g}' for k, change in medians.items())}."
    )


def _steady_state(row: dict) -> str:
    return (
        "The text also says that under (1, 2) the overshoot falls quickly from turn to turn, and "
        "that f learns the period, to an RMS error of 3.5 samples with no bias. With sigma = "
        f"{SHOWN_SIGMA:g} and K = {SHOWN_K:g}, the mean overshoot is {row['first_overshoot']:.1f} "
        f"sigma at the first turn and {row['last_overshoot']:.1f} at the last. Against the period "
        f"of {PERIOD}, f has an RMS error of {row['memory_rms']:.1f} and a bias "
        f"of {row['memory_bias']:+.1f} over the last {LEGS // 2} legs."
    )


def _track_figure() -> Figure:
    figure, grid = new_figure(2, 1, figsize=(9, 5), sharex=True, height_ratios=(3, 2))
    position, memory = grid[:, 0]
    shown = slice(6 * PERIOD)
    samples = PATH[shown] + np.random.default_rng(0).normal(0, SHOWN_SIGMA, 6 * PERIOD)
    position.plot(samples, ".", ms=2.5, color=COLOURS[7], label="samples")
    position.plot(PATH[shown], color="black", lw=0.8, label="true path")
    memory.axhline(PERIOD, color="black", ls="--", lw=0.8)
    for rule in (BASELINE, "(1, 2)"):
        tracked = _track(samples, SHOWN_SIGMA, SHOWN_K, rule)
        colour = COLOURS[list(RULES).index(rule)]
        position.plot(tracked.estimate, color=colour, label=rule)
        memory.plot(tracked.memory, color=colour)
    position.set_ylabel("Position")
    memory.set(xlabel="Sample", ylabel="Memory f")
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    return figure


def _error_figure(results: pd.DataFrame) -> Figure:
    figure, grid = new_figure(1, len(KS), figsize=(9, 3.8), sharey=True)
    for axes, k in zip(grid[0], KS, strict=True):
        for rule in RULES:
            rows = results[(results["k"] == k) & (results["rule"] == rule)]
            axes.loglog(rows["sigma"], rows["error"], "o-", ms=3, label=rule)
        axes.axhline(1, color=COLOURS[7], ls="--", lw=0.8)
        axes.set_title(f"K = {k:g}", fontsize=10)
        axes.set_xlabel("Noise, sigma")
        axes.set_xticks(SIGMAS, [f"{sigma:g}" for sigma in SIGMAS])
        axes.minorticks_off()
    ticks = (1, 2, 4, 8)
    grid[0, 0].set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    grid[0, 0].set_ylabel("RMS error / sigma")
    figure.legend(
        *grid[0, 0].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=len(RULES),
        frameon=False,
    )
    return figure
