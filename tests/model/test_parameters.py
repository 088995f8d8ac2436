import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuelab.model import InputError
from cuelab.model.parameters import RATE, RATE_ABSENT, Parameter, with_defaults


@given(st.sampled_from(["log", "logit", "identity"]), st.floats(0.001, 0.999))
def test_a_link_is_undone(scale, value):
    parameter = Parameter("share", 0.5, scale=scale)
    assert parameter.unlink(parameter.link(value)) == pytest.approx(value)


def test_a_parameter_follows_another_until_it_is_given():
    both = {p.name: p for p in (RATE, RATE_ABSENT)}
    assert with_defaults(both, {"rate": 0.3}) == {"rate": 0.3, "rate_absent": 0.3}
    assert with_defaults(both, {"rate_absent": 0.3}) == {"rate": 0.01, "rate_absent": 0.3}


@pytest.mark.parametrize(
    ("description", "message"),
    [
        ({"bounds": (0, 1)}, "finite on the log scale"),
        ({"bounds": (0.1, 2), "scale": "logit"}, "from 0 to 1, not 2"),
        ({"bounds": (-1, 1), "scale": "identity"}, "from 0 to 1000, not -1"),
    ],
)
def test_a_description_that_cannot_work_is_refused(description, message):
    with pytest.raises(InputError, match=message):
        Parameter("share", 0.5, **description)
