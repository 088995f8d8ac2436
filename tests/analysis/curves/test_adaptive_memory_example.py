import numpy as np
import pytest

from cuelab.analysis.report.examples import adaptive_memory
from cuelab.analysis.report.page import Page
from cuelab.model.adaptive_memory import track_series


def test_the_page_reports_what_the_filter_did(monkeypatch):
    monkeypatch.setattr(adaptive_memory, "SEEDS", 5)
    page = Page("Examples")
    adaptive_memory.add_to(page)
    results = page.tables["adaptive_memory_rules"].set_index(["k", "sigma", "rule"])

    path = np.interp(np.arange(500), np.arange(0, 501, 50), np.resize([0, 50], 11))
    series = path + 4 * np.random.default_rng(0).normal(size=(5, 500))
    misses = [track_series(row, 4, k=3, p=1, s=2).estimate - path for row in series]
    error = np.sqrt(np.square(misses).mean(axis=1)).mean() / 4
    assert results.loc[(3, 4, "(1, 2)"), "error"] == pytest.approx(error)

    better = (results.xs("(1, 2)", level="rule")["high"] < 0).sum()
    (answers,) = (block["lines"] for block in page.blocks if block["kind"] == "bullets")
    assert f"(1, 2) is better in {better} of 15" in answers[1]
