"""Wording in any script, as painted for the screen."""

import numpy as np
import pytest

from cuelab.experiments.station.art import Artist, check_fonts
from cuelab.model.errors import InputError


def pages(text, pixels=720):
    return Artist(pixels, "Noto Sans").pages(text, 1.04, 0.5)


def width(image):
    left, _, right, _ = image.getbbox()
    return right - left


@pytest.mark.parametrize(
    ("line", "on_the_right"), [("Hello", False), ("שלום", True), ("مرحبا", True)]
)
def test_a_paragraph_starts_on_the_side_that_its_script_starts_on(line, on_the_right):
    page = pages(f"{line}\n" * 50)[0]
    assert (page.getbbox()[0] > page.width / 2) == on_the_right


def test_arabic_letters_are_joined():
    joined, apart = (pages(between.join("سسسس"))[0] for between in ("", "\u200c"))
    assert width(joined) < 0.85 * width(apart)


@pytest.mark.parametrize("pixels", [720, 2160])
def test_a_long_text_runs_over_pages_and_no_line_is_cut_or_lost(pixels):
    lines = 0
    for page in pages("\n".join(["HHHH"] * 50), pixels):
        inked = np.asarray(page)[..., 3].any(axis=1)
        assert not inked[0] and not inked[-1]
        lines += np.sum(inked[1:] & ~inked[:-1])
    assert lines == 50


def test_text_scales_with_the_window_and_markup_stays_text():
    assert width(pages("Hello", 2160)[0]) == pytest.approx(3 * width(pages("Hello")[0]), rel=0.06)
    assert width(pages("<b>Hello</b>")[0]) > 1.5 * width(pages("Hello")[0])


def test_a_missing_font_or_character_is_named_beforehand():
    check_fonts("Noto Sans", ["Привет, שלום, مرحبا"])
    with pytest.raises(InputError, match="'No Such Font' is not installed"):
        check_fonts("No Such Font", [])
    with pytest.raises(InputError, match=r"U\+2B81D"):
        check_fonts("Noto Sans", ["\U0002b81d"])
