import gzip

import pandas as pd
import pytest
import xarray as xr

from cuelab.model import InputError
from cuelab.model.corpus.training import learn
from cuelab.tables import event_files
from cuelab.tables.event_files import read_events
from cuelab.tables.weight_files import load_weights, save_weights

HEADER = b"cues\toutcomes\n"
EXPECTED = [(("a", "ü+"), ("007",), 2), (("na",), (), 1), ((), ("1.0", "X"), 100_000)]


def written(path, content):
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return path


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("e.tab.gz", "cues\toutcomes\na_ü+_a\t007\t2\nna\t\n\n\t1.0__X\t100000"),
        (
            "e.tab",
            "\ufeffCues\tOutcomes\tFrequency\r\na_ü+\t007\t2\r\nna\t\t1\r\n\t1.0_X\t1e+05\r\n",
        ),
        ("e.csv", '"Cues","Outcomes","Frequency"\n"a_ü+_a","007",2\nna,,1\n,1.0_X,1e+05\n'),
    ],
)
def test_each_format_gives_the_same_events(tmp_path, name, text):
    events = read_events(written(tmp_path / name, text.encode("utf-8")))
    assert list(events) == list(events) == EXPECTED
    xr.testing.assert_identical(learn(events), learn(EXPECTED))


def test_a_dataframe_is_a_table():
    table = pd.DataFrame({"Cues": ["a_b", None], "Outcomes": ["X", "Y"]})
    assert list(read_events(table)) == [(("a", "b"), ("X",), 1), ((), ("Y",), 1)]


def test_a_long_file_is_split_as_a_short_one_is(tmp_path, monkeypatch):
    lines = [f"{'ü' * 90}{i % 7}__{i % 11}_{i % 13}\t{i % 3}\n" for i in range(6000)]
    events = read_events(written(tmp_path / "e.gz", HEADER + "".join(lines).encode("utf-8")))
    whole = learn(events)
    monkeypatch.setattr(event_files, "PIECE", 10_000)
    xr.testing.assert_identical(whole, learn(events))
    xr.testing.assert_identical(whole, learn(list(events)))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("e.gz", b"", "no events"),
        ("e.gz", HEADER, "no events"),
        ("e.gz", b"a\tX\nb\tY\n", "must start with the header"),
        ("e.gz", HEADER + b"a\tX\n" * 30 + b"b\n", "line 32 must hold"),
        ("e.gz", HEADER + b"a\tX\t1\t1\n", "line 2 must hold"),
        ("e.gz", HEADER + b"a" * 2000 + b"\tX\n", "line 2 is over"),
        ("e.gz", HEADER + b"\xfc\tX\n", "not utf-8 text"),
        *[
            ("e.gz", HEADER + b"a\tX\t" + count, "line 2: the count")
            for count in (b"-1", b"1.5", b"", b"many", b"nan", b"1e99")
        ],
        ("e.csv", b"Cues,Outcomes,Frequency\na,X,1\nb,Y,\n", "row 3: the count"),
        ("e.csv", b"Cues,Frequency\na,1\n", "no column Outcomes"),
        ("e.csv", b"participant,cues,outcomes\n1,a+b,X\n", "is a trial table"),
    ],
)
def test_a_bad_file_is_named(tmp_path, monkeypatch, name, content, message):
    monkeypatch.setattr(event_files, "PIECE", 50)
    monkeypatch.setattr(event_files, "LONGEST_LINE", 1000)
    with pytest.raises(InputError, match=message) as caught:
        learn(read_events(written(tmp_path / name, content)))
    assert name in str(caught.value)


def test_a_truncated_gzip_file_gives_no_weights(tmp_path):
    path = tmp_path / "e.gz"
    path.write_bytes(gzip.compress(HEADER + b"a\tX\n" * 100)[:-5])
    with pytest.raises(InputError, match="not a whole gzip file"):
        learn(read_events(path))


def test_another_encoding_can_be_named(tmp_path):
    path = written(tmp_path / "e.gz", HEADER + b"\xfc\tX\n")
    assert list(read_events(path, "latin-1")) == [(("ü",), ("X",), 1)]


@pytest.mark.parametrize("engine", ["scipy", "netcdf4"])
def test_saved_weights_open_in_xarray(tmp_path, engine):
    weights = learn(EXPECTED)
    save_weights(weights, tmp_path / "w.nc")
    xr.testing.assert_equal(xr.load_dataarray(tmp_path / "w.nc", engine=engine), weights)
    save_weights(load_weights(tmp_path / "w.nc"), tmp_path / "w.nc")
    assert load_weights(tmp_path / "w.nc").attrs["rate"] == 0.01


def test_weights_load_as_pyndl_saves_them(tmp_path):
    weights = learn(EXPECTED)
    weights.to_netcdf(tmp_path / "w.nc", engine="netcdf4")
    xr.testing.assert_equal(load_weights(tmp_path / "w.nc"), weights)


def test_pyndl_takes_saved_weights(tmp_path):
    pyndl = pytest.importorskip("pyndl.activation")
    save_weights(learn([("a+ü", "X"), ("a", "Y")], 0.1), tmp_path / "w.nc")
    found = pyndl.activation([(["a", "ü"], [])], xr.load_dataarray(tmp_path / "w.nc"))
    assert found.loc[["X", "Y"]].values.ravel() == pytest.approx([0.19, 0.1])


@pytest.mark.parametrize("kept", [slice(-8), slice(30), slice(5, None)])
def test_damaged_weights_are_refused(tmp_path, kept):
    path = tmp_path / "w.nc"
    save_weights(learn(EXPECTED), path)
    path.write_bytes(path.read_bytes()[kept])
    with pytest.raises(InputError, match=r"w\.nc"):
        load_weights(path)


def test_spaces_around_a_name_in_a_table_make_no_new_cue(tmp_path):
    (tmp_path / "typed.csv").write_text("Cues,Outcomes\na_b,x\na _ b,x\n", encoding="utf-8")
    assert {event.cues for event in read_events(tmp_path / "typed.csv")} == {("a", "b")}
