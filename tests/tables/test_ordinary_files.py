"""Files as labs have them: missing marks, signs in names, copies, drop-outs, other alphabets."""

import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuelab.analysis.rows import read_rows
from cuelab.model.errors import InputError
from cuelab.model.events import features
from cuelab.tables.columns import sorted_levels
from cuelab.tables.event_files import read_events
from cuelab.tables.importing.converting import import_trials
from cuelab.tables.query import select
from cuelab.tables.reader import read_table
from cuelab.tables.trials import as_trials, read_people, read_trials
from cuelab.tables.writer import csv_line

MARKS = ["NA", "NaN", "nan", "None", "null", "#N/A", "#DIV/0!", "#VALUE!", "#REF!"]
MAP = {"participant": "{who}", "cues": ["{a}", "{b}"], "outcomes": "{result}"}
HEADER = "who,a,b,result\n"


@pytest.fixture
def file(tmp_path):
    def file(content, name="raw.csv"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return file


def trials_of(**columns):
    return as_trials(pd.DataFrame({"participant": "p", "outcomes": "x"} | columns))


@pytest.mark.parametrize("mark", MARKS)
def test_a_mark_is_missing_and_counted_wherever_it_stands(file, caplog, mark):
    cues = [mark, f"a+{mark}", f"none+tone={mark}"]
    group = pd.Categorical([mark, "none", mark])
    trials = trials_of(participant="NA", cues=cues, phase=mark, group=group)
    assert trials["cues"].tolist() == ["", "a", "none"]
    assert trials["group"].isna().tolist() == [True, False, True]
    assert trials[["participant", "phase"]].iloc[0].tolist() == ["NA", ""]
    assert f"2 {mark!r} in cues" in caplog.text
    assert f"2 {mark!r} in group" in caplog.text

    text = f"participant,group,age\nNA,{mark},{mark}\np,none,30\n"
    for table in (read_table(path := file(text, "people/a.csv")), read_people(path.parent.parent)):
        assert table.fillna(-1).to_numpy().tolist() == [["NA", "", -1], ["p", "none", 30]]
    rows = read_rows(path, "age ~ group + (1|participant)", None, None, None)[0]
    assert rows["participant"].tolist() == ["", "p"]

    events = read_events(file(f"Cues,Outcomes\na_{mark},x\nb,{mark}\n"))
    assert [event[:2] for event in events] == [(("a",), ("x",)), (("b",), ())]

    raw = file(f'{HEADER}p,A,{mark},x\np,"[""B"", ""{mark}"", null]",,x\np,"[\'C\', nan]",1,x\n')
    imported = import_trials(raw, MAP | {"cues": ["{a}", "size={b}"]})
    assert imported["cues"].tolist() == ["A", "B", "C+size=1"]


def test_a_mark_among_the_options_stops():
    with pytest.raises(InputError, match=r"row 2 .*'None' marks a missing value"):
        trials_of(cues="a", options=["NA", "x|None"], choice=["NA", "x"])
    logged = trials_of(cues=["a"], options="x|None", choice="None", planned_trials=1)
    assert logged["choice"].tolist() == ["None"]


def test_a_spare_column_of_options_is_missing_unless_it_was_chosen(file):
    mapping = MAP | {"options": ["x", "y", "{b}"], "cues": "{a}", "choice": "{key}"}
    text = "who,a,b,result,key\np,A,z,x,None\np,B,None,x,"
    trials = import_trials(file(text + "y\n"), mapping)
    assert trials[["options", "choice"]].to_numpy().tolist() == [["x|y|z", ""], ["x|y", "y"]]
    with pytest.raises(InputError, match="among the options"):
        import_trials(file(text + "None\n"), mapping)
    renamed = mapping | {"rename": {name: {"None": "nil"} for name in ("options", "choice")}}
    assert import_trials(file(text.replace("x,None", "x,x") + "None\n"), renamed).choice[1] == "nil"


def test_a_marked_outcome_teaches_nothing(file):
    raw = file(f"{HEADER}p,A,,x\np,B,,NA\n")
    assert import_trials(raw, MAP | {"learn": "result != ''"})["learn"].tolist() == [1, 0]
    with pytest.raises(InputError, match="row 3 has no outcome"):
        import_trials(raw, MAP)


def test_an_ngram_is_no_mark():
    table = pd.DataFrame({"Cues": ["#na_nan_an#", "#N_NA_A#"], "Outcomes": ["nan", "NA"]})
    events = [event[:2] for event in read_events(table)]
    assert events == [(("#na", "nan", "an#"), ("nan",)), (("#N", "NA", "A#"), ())]


@pytest.mark.parametrize(
    ("cell", "cues"),
    [
        ("[A, None, B c]", "A+B c"),
        ("['A' nan 'B']", "A+B"),
        ("[u'A', <NA>, np.nan, np.str_('B')]", "A+B"),
        ('["A",#N/A,,undefined,"B, c"]', "A+B, c"),
        ('[["A",null],"B"]', "A+B"),
        (r"""["it's", 'caf\xe9', None]""", "it's+café"),
        ("[np.float64(0.5), NaN]", "0.5"),
        ("[None]", ""),
        ("[p'a]", "[p'a]"),
        ("[pa], [ta]", "[pa]+[ta]"),
    ],
)
def test_a_list_however_it_is_written(file, cell, cues):
    raw = file(HEADER + csv_line(["p", cell, "", "x"]))
    assert import_trials(raw, MAP | {"separator": ","})["cues"].tolist() == [cues]


NAMES = ["CS", "CS+", "CS-", "C++", "a", "b", "a+b", "a|b", "a&b", "a=b", "+1", "1", "=", "x\\"]


@given(st.lists(st.lists(st.sampled_from(NAMES), min_size=1, max_size=2), min_size=1, max_size=5))
def test_names_with_signs_neither_merge_nor_split(tmp_path_factory, rows):
    folder = tmp_path_factory.mktemp("t")
    lines = "".join(csv_line(["p", json.dumps(names), "", "x"]) for names in rows)
    (folder / "raw.csv").write_text(HEADER + lines, encoding="utf-8")
    import_trials(folder / "raw.csv", MAP | {"separator": ""}, out=folder / "out")
    cells = read_trials(folder / "out")["cues"]
    read = [set(features(cell)) for cell in cells]
    wide = {"a+b": "a＋b", "a|b": "a｜b"}
    assert read == [{wide.get(name, name) for name in names} for names in rows]


def test_a_plus_that_could_be_either_is_asked_about(file):
    raw = file(f"{HEADER}p,A,,x\np,A+B,,x\np,B+A,CS+,x\n")
    with pytest.raises(InputError, match="compound or one name"):
        import_trials(raw, MAP)
    cues = import_trials(raw, MAP | {"separator": "+"})["cues"]
    assert cues.tolist() == ["A", "A+B", "B+A+CS+"]


def test_columns_pasted_together_leave_no_sign_on_a_name():
    assert trials_of(cues=["a+", "a+b", "+b"])["cues"].tolist() == ["a", "a+b", "b"]


def test_a_name_keeps_its_sign_beside_compounds(file):
    assert trials_of(cues=["CS+", "a+b"])["cues"].tolist() == ["CS+", "a+b"]
    with pytest.raises(InputError, match=r"rename\.cues"):
        import_trials(file(f"{HEADER}p,CS+,,x\np,CS,tone,x\n"), MAP)


def test_an_option_in_the_map_may_hold_a_bar(file):
    mapping = MAP | {"cues": "{a}", "options": ["a|b", "c"], "choice": "{b}"}
    trials = import_trials(file(f"{HEADER}p,A,a|b,c\n"), mapping)
    assert trials[["options", "choice"]].iloc[0].tolist() == ["a｜b|c", "a｜b"]


def test_a_compound_is_the_same_in_any_order():
    trials = trials_of(cues=["B+A", "A + B", "C+A"])
    assert trials["cues"].tolist() == ["A+B", "A+B", "C+A"]
    assert select(trials, "cues == 'B+A'").tolist() == [True, True, False]
    assert select(trials, "cues not in ['A+C']").tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("name", "more", "changes"),
    [
        ("p (1).csv", "", {"participant": "{file_name}"}),
        ("p (1).csv", "p,D,,x\n", {"participant": "{file_name}"}),
        ("p-1.csv", "", {"participant": "{file_name}"}),
        ("p - 副本.csv", "\r\n", {"participant": "{file_name}"}),
        ("tuesday.csv", "p,D,,x\n", {"join_files": True}),
        ("p - Copy.csv", "p,B,,x\n", {"join_files": True}),
        ("tuesday.csv", "q,B,,x\n", {"join_files": True}),
    ],
)
def test_a_second_download_stops(file, tmp_path, name, more, changes):
    file(text := f"{HEADER}p,A,,x\np,B,,x\np,C,,x\n", "p.csv")
    file(text + more, name)
    with pytest.raises(InputError, match="Move one away"):
        import_trials(tmp_path, MAP | changes)


def test_a_browser_numbers_the_files_of_different_people(file, tmp_path):
    for name, last in {"data": "B", "data (1)": "C", "data (2)": "D"}.items():
        file(f"{HEADER}p,A,,x\np,{last},,x\n", f"{name}.csv")
    file("\r\n\r\n", "data (3).csv")
    trials = import_trials(tmp_path, MAP | {"participant": "{file_name}"})
    assert trials["cues"].tolist() == list("ABACAD")


def test_numbered_files_follow_their_numbers_unless_ordered_by_hand(file, tmp_path):
    one, ten, two = (file(f"{HEADER}p,c{n},,x\n", f"block{n}.csv") for n in (1, 10, 2))
    mapping = MAP | {"join_files": True}
    for files in (tmp_path, tmp_path / "*.csv", [one, ten, two]):
        assert import_trials(files, mapping)["cues"].tolist() == ["c1", "c2", "c10"]
    assert import_trials([two, one], mapping)["cues"].tolist() == ["c2", "c1"]


@pytest.mark.parametrize("quote", ["", '"'])
def test_a_file_cut_at_any_byte_gives_only_whole_trials(file, tmp_path, caplog, quote):
    rows = [["participant", "cues", "outcomes"], *(["who", c, "fièvre"] for c in ("thé", "b", "c"))]
    text = "".join(",".join(quote + cell + quote for cell in row) + "\n" for row in rows)
    file(text.replace("who", "p1") + "p1,d,x\n", "p1.csv")
    whole = text.replace("who", "p2").encode()
    for size in range(len(whole)):
        file(content := whole[:size], "p2.csv")
        mapping = {name: f"{{{name}}}" for name in rows[0]}
        for trials in (import_trials(tmp_path, mapping), read_trials(tmp_path)):
            own = trials[trials["participant"] != "p1"]
            at_row_end = whole[size : size + 1] == b"\n"
            assert len(own) == max(0, content.count(b"\n") + at_row_end - 1), content
            assert own["cues"].tolist() == ["thé", "b", "c"][: len(own)]
            assert (own["outcomes"] == "fièvre").all()
            if len(own) and not at_row_end and not content.endswith(b"\n"):
                assert trials["complete"].tolist() == [1] * 4 + [0] * len(own), content


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("cell", ['<p style="a:1;b:2;c:3">\na;b;c;d\n</p>', '{"a":1,"b":[2,3,4]}'])
def test_a_cell_of_css_or_json(file, separator, cell):
    table = pd.DataFrame({"a": [1, 2, 3], "b": cell})
    for quoting in (0, 1):
        text = table.to_csv(sep=separator, index=False, quoting=quoting, lineterminator="\n")
        pd.testing.assert_frame_equal(read_table(file(text)), table)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gb18030", "苹果 香蕉"),
        ("big5", "蘋果 香蕉 生病"),
        ("cp932", "りんご 病気"),
        ("cp949", "사과 바나나"),
        ("cp1252", "élevé Größe"),
    ],
)
def test_a_few_words_many_times_from_any_excel(file, encoding, words):
    text = "n,word\r\n" + "".join(f"1,{word}\r\n" for word in words.split() * 100)
    assert read_table(file(text.encode(encoding)))["word"].unique().tolist() == words.split()


def test_renames_that_never_occur(file, caplog):
    raw = file(f"{HEADER}p,A,,ill\n")
    with pytest.raises(InputError, match=r"'Ill' never occurs\. Did you mean 'ill'"):
        import_trials(raw, MAP | {"rename": {"outcomes": {"Ill": "sick"}}})
    with pytest.raises(InputError, match="'lil' never occurs"):
        import_trials(raw, MAP | {"rename": {"outcomes": {"ill": "sick", "lil": "sick"}}})
    import_trials(raw, MAP | {"rename": {"outcomes": {"Ill": "ill", "": "x", "None": ""}}})
    assert caplog.text.count("never occurs") == 1


def test_levels_sort_as_in_r():
    """The order is that of R 4.2's sort() in the locale en_US.UTF-8."""
    ordered = "_a -1 +1 1 10 2 a A a_b a-b ab Äb æon af cote coté côte eleve élevé facile øl ßa z"
    assert sorted_levels(sorted(ordered.split())) == ordered.split()


@given(st.lists(st.text(st.characters(min_codepoint=32, max_codepoint=126), max_size=3)))
def test_plain_levels_sort_alike_beside_an_accent(levels):
    levels += [level.swapcase() for level in levels]
    assert sorted_levels(levels) == sorted_levels([*levels, "ω"])[:-1]
