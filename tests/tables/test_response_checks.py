import pytest

from cuelab.model.errors import InputError
from cuelab.tables.trials import read_trials
from cuelab.tables.writer import write_table

RATING = "cues,outcomes,options,target,rating,scale_min,scale_max"
REWARD = "cues,outcomes,options,choice,reward,rewards"


@pytest.fixture
def read(tmp_path):
    def read(header, *rows):
        text = "\n".join([f"participant,{header}", *(f"p,{row}" for row in rows), ""])
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return read_trials(tmp_path / "t.csv")

    return read


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        (RATING, "a,,,x,8,1,7", "row 2, column rating: 8 is not on the scale from 1 to 7"),
        (RATING, "a,,,x,high,1,7", "column rating: 'high' is not a number"),
        (RATING, "a,,,x,3,1,", "column scale_max: a rating needs both ends"),
        (RATING, "a,,,x,3,7,1", "1 must be above scale_min"),
        (RATING, "a,,,,3,1,7", "needs a target"),
        (RATING, "a,,x|y,x,3,1,7", "options or a rating, not both"),
        (RATING, "(nothing),x,,x,,,", "never among the cues"),
        (RATING, "a,x,x|(Nothing),x,,,", "in lower case"),
        (RATING, "a,x,x|y+(nothing),x,,,", "by itself"),
        (REWARD, ",,L|R,L,1,1|0|0", "one number for each of the options"),
        (REWARD, ",,L|R,L,1,1|none", "one number for each of the options"),
        (REWARD, ",,L|R,R,1,1|0", "it is 1, but rewards says that 'R' paid 0"),
        ("cues,outcomes,lambda_share", "a,x,-1", "-1 is not from 0"),
        ("cues,outcomes,lambda_share", "a,x,half", "'half' is not a number"),
    ],
)
def test_mistakes(read, header, row, message):
    with pytest.raises(InputError, match=message):
        read(header, row)


def test_a_tables_own_columns_of_these_names_stay_plain_data(read):
    trials = read("cues,outcomes,options,rating,reward,rewards", "a,x,x|y,good,sweets,many")
    assert trials.loc[0, ["rating", "reward", "rewards"]].tolist() == ["good", "sweets", "many"]


def test_half_a_scale_is_pointed_out(read, caplog):
    read("cues,outcomes,rating,scale_max", "a,x,3,7")
    assert "no column scale_min" in caplog.text


def test_what_a_rating_and_nothing_mean_without_the_columns_learn_and_target(read):
    header = "cues,outcomes,options,rating,scale_min,scale_max"
    trials = read(header, "a,x,x|(nothing),,1,7", "b,,x|(nothing),,1,7", "b,x,,3,1,7")
    assert trials["target"].tolist() == ["x", "(nothing)", "x"] and trials["learn"].all()
    assert read(RATING, "a,x,,x,,,", "a,,,x,3,1,7")["learn"].tolist() == [1, 0]


def test_losses_survive_writing_and_reading(read, tmp_path):
    trials = read(REWARD, ",,L|R,L,-1.5,-1.5|2", ",,L|R,,,0|1", "a,x,,,,")
    write_table(trials, tmp_path / "again.csv")
    assert read_trials(tmp_path / "again.csv")["rewards"].tolist() == ["-1.5|2", "0|1", ""]
