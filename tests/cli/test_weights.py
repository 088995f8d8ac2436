import subprocess
import sys

import pandas as pd
import pytest

from cuelab.tables.weight_files import load_weights


@pytest.fixture
def events(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "events.tab"
    path.write_text("cues\toutcomes\n=a_b\tX\t3\nb\tY\t1\n", encoding="utf-8")
    return path


def test_csv_has_a_row_per_cue_and_a_column_per_outcome(cuelab, events):
    assert cuelab("learn", events, "--equilibrium", "--out", "w.csv").returncode == 0
    table = pd.read_csv("w.csv", index_col="cue").round(9)
    assert table.to_dict() == {"X": {"'=a": 1, "b": 0}, "Y": {"'=a": -1, "b": 1}}


def test_learning_goes_on_from_a_file(cuelab, events):
    cuelab("learn", events, "--learner", "counts", "--out", "one.nc")
    options = "--learner", "counts", "--salience", "b=2", "--shuffle", 1
    result = cuelab("learn", events, *options, "--weights", "one.nc", "--out", "two.nc")
    assert "trials: 4, shuffled" in result.stdout
    assert load_weights("two.nc").loc[["X", "Y"], ["=a", "b"]].values.tolist() == [[6, 9], [0, 3]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--out", "w.txt"], "must end in .nc or .csv"),
        (["--out", "w.nc", "--rate", 5], "diverges"),
        (["--out", "w.nc", "--salience", "b"], "NAME=NUMBER"),
        (["--out", "w.nc", "--equilibrium", "--limit", 2], "cannot go with"),
        (["--out", "w.nc", "--weights", "events.tab"], "not a whole netCDF"),
        (["--out", "w.nc", "--encoding", "klingon"], "no text encoding"),
    ],
)
def test_a_mistake_leaves_no_file(cuelab, events, options, message):
    result = cuelab("learn", events, *options)
    assert result.returncode == 2
    assert message in result.stderr
    assert list(events.parent.iterdir()) == [events]


def test_a_small_file_loads_no_large_library(events):
    code = "import sys, cuelab.cli.main as m; m.app(standalone_mode=False); print(*sys.modules)"
    command = [sys.executable, "-c", code, "learn", events, "--out", "w.nc"]
    loaded = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    assert "numpy" in loaded.split()
    assert not {"numba", "pandas", "xarray", "scipy", "pyarrow"} & set(loaded.split())


def test_examples_writes_every_figure_beside_its_code(cuelab, tmp_path):
    assert cuelab("examples", "--out", tmp_path).returncode == 0
    drawn = {path.stem for path in tmp_path.glob("figures/*.svg")}
    assert drawn > {"nixon-2", "nixon-8", "moving-window", *(f"hoppe-{n}" for n in range(2, 10))}
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "from cuelab.model import" in page
    assert "def negative_patterning" in page
