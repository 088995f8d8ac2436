"""The reader gives the same table however a file was saved, or says what is wrong with it."""

import math

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuelab.model.errors import InputError
from cuelab.tables.columns import check_spelling, find_column
from cuelab.tables.reader import read_table
from cuelab.tables.writer import csv_line, write_table

PLAIN = "participant,trial,rt,word\n007,1,0.5,phé\nNA,2,1234.25,ka\nNA,3,,tu\n"
GERMAN = PLAIN.replace(",", ";").replace(".", ",")
EXPECTED = pd.DataFrame(
    {
        "participant": ["007", "NA", "NA"],
        "trial": [1, 2, 3],
        "rt": [0.5, 1234.25, math.nan],
        "word": ["phé", "ka", "tu"],
    }
)


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read


SAVED = {
    "plain": PLAIN,
    "byte-order mark": PLAIN.encode("utf-8-sig"),
    "UTF-16 with tabs": PLAIN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": PLAIN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac line ends": PLAIN.replace("\n", "\r"),
    "no last newline": PLAIN.rstrip(),
    "separate accent": PLAIN.replace("é", "e\u0301"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1234", "1.234"),
    "thousands spaces": GERMAN.replace("1234", "1\u202f234"),
    "thousands commas": PLAIN.replace("1234.25", '"1,234.25"'),
    "quoted decimal commas": PLAIN.replace("0.5", '"0,5"').replace("1234.25", '"1234,25"'),
    "Excel's first line": "sep=;\n" + GERMAN,
    "title": "Study 1, second try\n\n" + PLAIN,
    "padded title": "Study 1, second try;;;\n;;;\n" + GERMAN,
    "footer": PLAIN + "\nExported by the lab\n",
    "Gorilla's footer": PLAIN + "END OF FILE\n",
    "total": PLAIN + "Total,6,1234.75,\n",
    "empty rows": PLAIN.replace("ka\n", "ka\n\n , ,,\n") + ",,,\n",
    "pasted together": PLAIN.replace("ka\n", "ka\nparticipant,trial,rt,word\n"),
    "spaces": PLAIN.replace(",", " , ").replace("ka", '"ka\xa0"'),
    "header case": PLAIN.replace("participant,trial,rt", "Participant,TRIAL,RT"),
    "trailing commas": PLAIN.replace("\n", ",\n"),
    "R's NA": PLAIN.replace("3,,", "3,NA,"),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_however_it_was_saved(read, content):
    pd.testing.assert_frame_equal(read(content), EXPECTED)


def test_workbook_with_a_title_and_a_sheet_of_notes(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "table.xlsx"
    book.active.append(["Read me first"])
    rows = [["Study 1"], [], list(EXPECTED), *EXPECTED.replace(math.nan, None).to_numpy().tolist()]
    sheet = book.create_sheet("data")
    for row in rows:
        sheet.append(row)
    book.save(path)
    pd.testing.assert_frame_equal(read_table(path), EXPECTED)
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(InputError, match="several sheets"):
        read_table(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (bytes(range(256)), "is not text"),
        (b"PK\x03\x04 cut short", "xlsx workbook"),
        (PLAIN + "NA,4,0.", "row 5 has 3 cells.*cut short"),
        (PLAIN + 'NA,4,0.5,"t', "row 5: a quotation mark"),
        (PLAIN.replace("ka", "k,a"), "row 3 has 5 cells"),
        (PLAIN.replace("phé", '"phé'), "row 2: a quotation mark"),
        (PLAIN + "\np9,,,\n", "row 6: is 'p9' data or a footer"),
        ("level,score\nlow,1\naverage,2\n", "data or a footer"),
        ("a,A\n1,2\n", "two different columns called 'a'"),
        ('a,b\n"1,234",1\n"2,500",2\n', "column a: '1,234' could be"),
        ("a;b\n1.234;0,5\n", "column a: '1.234' could be"),
    ],
)
def test_refusals(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    "content",
    [
        "participant,cues,outcomes\np 1,a,b\np 1,,\n",
        "participant,cues,outcomes\nTotal,1,2\nTotal,3,4\n",
        "cues,outcomes\nsmall dog,bark\na big old dog,\n",
        "a,b,comment\n1,2,\n,,it was too long\n",
    ],
)
def test_a_sparse_last_row_is_data(read, content):
    assert len(read(content)) == 2


def test_what_is_skipped_or_doubtful_is_told(read, caplog):
    read("My study\n" + PLAIN.replace("3,,", "3,fast,"))
    assert "row 1: skipped as a title or footer: My study" in caplog.text
    assert "row 5: 'fast' is not a number, so column rt is text" in caplog.text


def test_kinds_of_column(read):
    table = read(
        'code,ok,keys,x,dose,Two Words\n007,TRUE,"90,76",−0.5,1,1\n7,false,"1,2",2,none,2\n'
    )
    assert table.to_dict("list") == {
        "code": ["007", "7"],
        "ok": [1, 0],
        "keys": ["90,76", "1,2"],
        "x": [-0.5, 2],
        "dose": ["1", "none"],
        "two_words": [1, 2],
    }


@pytest.mark.parametrize("word", ["−", "痢酒渴了" * 40, "tʰẽ˥", "🙂", "é charset=windows-1252"])
def test_valid_utf8_is_never_read_as_windows_text(read, word):
    assert read(f"a,b\n{word},José\n")["a"][0] == word


def test_another_encoding(read):
    assert read("a,b\nжук,1\n".encode("cp1251"), encoding="cp1251")["a"][0] == "жук"
    with pytest.raises(InputError, match="not text in klingon"):
        read(PLAIN, encoding="klingon")


def test_the_writer_escapes_text_and_not_numbers():
    line = csv_line(["=1+1", "-a", "'q", "@x", "+", -1.5, 2.0, None, math.nan, True, 'a,"b"'])
    assert line == "'=1+1,'-a,''q,'@x,'+,-1.5,2,,,1,\"a,\"\"b\"\"\"\n"


def test_the_reader_takes_off_only_that_escape(read):
    assert read("a,b\n'=1,1\n'tis,1\n''x,1\n")["a"].tolist() == ["=1", "'tis", "'x"]


names = st.text("ab1 ,;\t\n\"'=+-@é马", max_size=6).map(str.strip)


@given(st.lists(st.tuples(names, st.floats(allow_nan=False), names), min_size=1, max_size=6))
def test_what_is_written_is_read_back(tmp_path_factory, rows):
    table, path = (
        pd.DataFrame(rows, columns=["participant", "x", "=y"]),
        tmp_path_factory.mktemp("t"),
    )
    write_table(table.assign(n=1), path / "t.csv")
    assert read_table(path / "t.csv", text=["=y"]).drop(columns="n").to_dict() == table.to_dict()


@given(st.text('ab1.,;\t\n\r" ', max_size=40))
def test_no_text_crashes_the_reader(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("t") / "t.csv"
    path.write_bytes(text.encode())
    try:
        assert read_table(path).columns.is_unique
    except InputError as error:
        assert "t.csv" in str(error)


def test_find_column():
    table = pd.DataFrame(columns=["trialnum", "reaction_time"])
    assert find_column(table, "trialNum") == "trialnum"
    assert find_column(table, "Reaction Time") == "reaction_time"
    with pytest.raises(InputError, match="Did you mean 'trialnum'"):
        find_column(table, "trailnum")


@pytest.mark.parametrize("other", ["Control", "con trol", "control.", "ｃontrol"])
def test_spellings_of_one_level_are_refused(other):
    with pytest.raises(InputError, match="differ only in"):
        check_spelling(pd.DataFrame({"group": ["control", other]}), "group")


def test_measurements_with_a_typo_are_no_factor():
    check_spelling(pd.DataFrame({"x": ["A", "a", "tʰa", "tha", "1", "2"]}), "x")
    with pytest.raises(InputError, match="holds numbers, but also '0,5'"):
        check_spelling(pd.DataFrame({"x": ["0.1", "0.2", "0.3", "0.4", "0,5"]}), "x")
