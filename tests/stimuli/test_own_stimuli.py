"""A lab's own recordings and pictures, and the command that writes and measures them."""

import hashlib
import json
import re
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
import soundfile
from PIL import Image

from cuelab.stimuli.library import collect
from cuelab.stimuli.manifest import measure, write_stimuli
from cuelab.stimuli.sound import RATE
from cuelab.stimuli.words import Word

PA = Word("pa")


def hum(rate=44100, amplitude=0.25):
    """0.3 s of silence, 0.4 s of 130 Hz, and 0.2 s of silence."""
    tone = amplitude * np.sin(2 * np.pi * 130 * np.arange(round(0.4 * rate)) / rate)
    return np.pad(tone, (round(0.3 * rate), round(0.2 * rate)))


def record(folder, samples, rate=44100, subtype="PCM_16", word=PA):
    path = folder / "sounds" / f"{word.name}.wav"
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, subtype)
    return path


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 44100, 48000, 96000])
@pytest.mark.parametrize(("channels", "subtype"), [(1, "PCM_16"), (2, "PCM_24"), (2, "FLOAT")])
def test_any_common_recording_keeps_its_pitch_length_and_level(tmp_path, rate, channels, subtype):
    path = record(tmp_path, np.column_stack([hum(rate)] * channels), rate, subtype)
    found = collect([PA], [], tmp_path)
    assert found.sounds[PA].samples.shape == (round(0.9 * RATE),)
    assert found.sounds[PA].samples.dtype == np.float32
    [row] = measure(found).itertuples()
    assert row.source == "own" and row.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()
    assert (row.lead, row.duration) == pytest.approx((0.3, 0.4), abs=0.002)
    assert row.f0 == pytest.approx(130, abs=1)
    assert row.level == pytest.approx(20 * np.log10(0.25 / np.sqrt(2)), abs=0.05)


def test_room_noise_and_an_offset_are_not_the_start_of_the_word(tmp_path):
    record(tmp_path, hum() + np.random.default_rng(0).normal(0.02, 0.003, len(hum())))
    assert collect([PA], [], tmp_path).sounds[PA].lead == pytest.approx(0.3, abs=0.002)


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "FLOAT"])
@pytest.mark.parametrize("amplitude", [0.02, 1])
def test_a_smooth_peak_is_not_clipped_even_at_full_scale(tmp_path, subtype, amplitude):
    record(tmp_path, np.column_stack([hum(96000, amplitude), hum(96000, 0)]), 96000, subtype)
    assert np.abs(collect([PA], [], tmp_path).sounds[PA].samples).max() <= 1


@pytest.mark.parametrize(
    ("samples", "subtype", "reason"),
    [
        (hum() * 0, "PCM_16", "is silent"),
        (hum() * 0 + 0.2, "PCM_16", "is silent"),
        (hum(amplitude=0.001), "PCM_16", "is silent"),
        (np.zeros(0), "PCM_16", "is silent"),
        (np.column_stack([hum(), -hum()]), "FLOAT", "is silent"),
        (hum(amplitude=1.2).clip(-1, 1), "PCM_16", "is clipped"),
        (hum(amplitude=1.2), "FLOAT", "is clipped"),
        (hum(amplitude=2).clip(-1, 1) * 0.7, "PCM_16", "is clipped"),
        (np.column_stack([hum(), hum(amplitude=2).clip(-1, 1)]), "PCM_24", "is clipped"),
        (hum() * np.nan, "FLOAT", "holds samples that are not numbers"),
        (np.tile(hum(), 12), "PCM_16", "is longer than 10 s"),
    ],
)
def test_an_unfit_recording_is_named(tmp_path, samples, subtype, reason):
    path = record(tmp_path, samples, subtype=subtype)
    found = collect([PA], [], tmp_path)
    assert found.problems[0].startswith(f"{path} {reason}") and not found.sounds


def test_every_problem_is_named_and_no_recording_is_replaced_by_the_synthetic_voice(tmp_path):
    record(tmp_path, hum()).write_bytes(b"not sound")
    (tmp_path / "pictures").mkdir()
    (tmp_path / "pictures" / "cow.png").write_bytes(b"not a picture")
    Image.new("RGBA", (9, 9)).save(tmp_path / "pictures" / "pig.png")
    Image.new("1", (6000, 5000)).save(tmp_path / "pictures" / "tent.png")
    found = collect([PA, Word("ta")], ["cow", "dog", "pig", "tent", "creature"], tmp_path)
    assert [re.split(r"[/\\]", problem)[-1].split(":")[0][:41] for problem in found.problems] == [
        "cow.png cannot be read",
        "dog is missing. Add it as .png, .jpg, .jp",
        "pig.png is wholly transparent.",
        "tent.png has more than 25,000,000 pixels.",
        "pa_mid_1.wav cannot be read",
        "ta_mid_1 is missing. Add it as .wav, .fla",
    ]
    assert list(found.pictures) == ["creature"]


def test_a_labs_picture_is_made_square_without_stretching_and_follows_its_file(tmp_path):
    (tmp_path / "pictures").mkdir()
    for colour in ((255, 0, 0), (0, 0, 255)):
        Image.new("RGB", (200, 100), colour).save(tmp_path / "pictures" / "wug.png")
        found = collect([PA], ["wug"], tmp_path)
        image = Image.open(found.pictures["wug"])
        assert image.getbbox() == (0, 128, 512, 384)
        assert image.getpixel((256, 256)) == (*colour, 255)
    assert measure(found).source.tolist() == ["built-in", "own"]


def test_a_folder_in_another_layout_is_not_passed_over(tmp_path):
    for folder in (tmp_path, tmp_path / "absent"):
        [problem] = collect([PA], [], folder).problems
        assert str(folder) in problem and "sounds/ or pictures/" in problem


def picture(folder, name, image=None, **options):
    path = folder / "pictures" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    (image or Image.new("RGB", (8, 8), "red")).save(path, **options)
    return path


def test_a_name_cannot_lead_out_of_its_folder(tmp_path):
    outside, own = picture(tmp_path, "secret.png"), tmp_path / "own"
    picture(own, "dog.png")
    (own / "names.toml").write_text('cat = "../../pictures/secret.png"', encoding="utf-8")
    names = ["../../pictures/secret", str(outside), "cat", "a\0", "x" * 999]
    for folder in (own, None):
        found = collect(
            [Word("../pa")], [name for name in names if folder or name != "cat"], folder
        )
        assert not found.files and len(found.problems) == 5 + bool(folder)


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("dog", "dog.JPG"),
        ("dog", "Dog.jpeg"),
        ("dog.jpg", "dog.jpg"),
        ("St. Bernard no. 2", "St. Bernard no. 2.webp"),
        ("caf\u00e9", "cafe\u0301.gif"),
        ("cafe\u0301.bmp", "caf\u00e9.bmp"),
        ("犬 [1]", "犬 [1].tif"),
        ("animals/dog", "animals/dog.png"),
        ("creature", "creature.jpg"),
    ],
)
def test_a_picture_has_any_name_and_usual_format(tmp_path, name, file):
    path = picture(tmp_path, file)
    found = collect([], [name], tmp_path)
    assert found.hashes == {f"pictures/{name}.png": hashlib.sha256(path.read_bytes()).hexdigest()}
    pixel = Image.open(found.pictures[name]).getpixel((256, 256))
    assert pixel == pytest.approx((255, 0, 0, 255), abs=3)


@pytest.mark.parametrize(
    ("file", "image", "colour"),
    [
        ("a.jpg", Image.new("CMYK", (8, 8), (255, 0, 255, 0)), (0, 255, 0)),
        ("a.tif", Image.new("CMYK", (8, 8), (255, 0, 255, 0)), (0, 255, 0)),
        ("a.png", Image.new("RGB", (8, 8), (0, 51, 204)).convert("P"), (0, 51, 204)),
        ("a.png", Image.new("I;16", (8, 8), 100 * 257), (100, 100, 100)),
        ("a.tif", Image.fromarray(np.full((8, 8), 100 * 257, ">u2")), (100, 100, 100)),
        ("a.jpg", Image.new("L", (6000, 5000), 100), (100, 100, 100)),
    ],
)
def test_a_picture_keeps_its_colour(tmp_path, file, image, colour):
    picture(tmp_path, file, image)
    shown = Image.open(collect([], ["a"], tmp_path).pictures["a"])
    assert shown.getpixel((256, 256)) == pytest.approx((*colour, 255), abs=3)


def test_a_photograph_stands_as_the_camera_was_held(tmp_path):
    image, exif = Image.new("RGB", (200, 100), "blue"), Image.Exif()
    image.paste("red", (0, 0, 100, 100))
    exif[0x0112] = 6  # The left side is the top.
    picture(tmp_path, "a.jpg", image, exif=exif)
    shown = Image.open(collect([], ["a"], tmp_path).pictures["a"])
    assert shown.getbbox() == (128, 0, 384, 512)
    assert shown.getpixel((256, 100)) == pytest.approx((255, 0, 0, 255), abs=3)


def test_a_name_that_could_mean_two_files_is_a_problem_until_it_says_which(tmp_path):
    paths = [picture(tmp_path, name) for name in ("dog.jpg", "dog.png")]
    [problem] = collect([], ["dog"], tmp_path).problems
    assert f"could mean {paths[0]} or {paths[1]}" in problem
    assert list(collect([], ["dog.png"], tmp_path).files.values()) == paths[1:]
    (tmp_path / "names.toml").write_text('dog = "dog.jpg"', encoding="utf-8")
    assert list(collect([], ["dog"], tmp_path).files.values()) == paths[:1]


def test_two_names_in_other_case_never_share_a_file(tmp_path):
    picture(tmp_path, "a.png")
    [problem] = collect([], ["a", "A"], tmp_path).problems
    assert "cannot be both 'A' and 'a'" in problem


@pytest.mark.parametrize("ending", ["FLAC", "ogg", "mp3", "aiff"])
@pytest.mark.parametrize("amplitude", [0.25, 0.999])
def test_a_recording_has_any_name_and_usual_format(tmp_path, ending, amplitude):
    (tmp_path / "sounds").mkdir()
    words = {PA: "pa_mid_1", Word("Bär"): "Bär", Word("ta", "high"): "Sprecherin 2, take 1.5"}
    for name in words.values():
        stereo = np.column_stack([hum(amplitude=amplitude)] * 2)
        soundfile.write(tmp_path / "sounds" / f"{name}.{ending}", stereo, 44100)
    (tmp_path / "sounds" / "pa_mid_1.TextGrid").touch()
    (tmp_path / "names.toml").write_text('ta_high_1 = "Sprecherin 2, take 1.5"', encoding="utf-8")
    found = collect(words, [], tmp_path)
    assert not found.problems and set(found.hashes) == {f"sounds/{w.name}.wav" for w in words}
    table = write_stimuli(found, tmp_path / "out")
    assert set(table["file"]) == {f"sounds/{name}.{ending}" for name in words.values()}
    assert np.allclose(table["lead"], 0.3, atol=0.015) and np.allclose(table["f0"], 130, atol=1)
    assert collect(words, [], tmp_path / "out").hashes == found.hashes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pa_mid_1 = take", "must have lines like"),
        ("[sounds]\npa_mid_1 = 'take'", "must have lines like"),
        ("pa_mid_1 = 'take'", "take is missing, but names.toml names it"),
    ],
)
def test_a_mistake_in_the_names_is_not_passed_over(tmp_path, text, message):
    record(tmp_path, hum())
    (tmp_path / "names.toml").write_text(text, encoding="utf-8")
    [problem] = collect([PA], [], tmp_path).problems
    assert message in problem


@pytest.mark.parametrize("paradigm", ["blocking", "order", "reversal"])
def test_the_first_releases_records_name_the_same_files(paradigm):
    study = Path(__file__).parents[1] / "released" / "0.1.0" / "station" / paradigm
    recorded = json.loads((study / "p1.json").read_bytes())["stimuli"]
    trials = json.loads((study / "schedules" / "p1.json").read_bytes())["trials"]
    parts = [part for trial in trials for part in (trial, *trial["options"])]
    words = [Word(**part["word"]) for part in parts if part["word"]]
    found = collect(words, [part["picture"] for part in parts if part["picture"]])
    assert found.hashes.keys() == recorded.keys()


def test_names_stay_text_in_the_page_and_its_links_work(tmp_path):
    word = Word("má & 'x' #1")
    record(tmp_path, np.random.default_rng(0).normal(0, 0.1, 9000), word=word)
    write_stimuli(collect([word], ["dog"], tmp_path), tmp_path / "out")
    page = (tmp_path / "out" / "index.html").read_text(encoding="utf-8")
    assert "má &amp; &#39;x&#39; #1" in page and "unvoiced" in page and "OpenMoji" in page
    assert "//" not in page and "<script" not in page and "synthetic" not in page
    sources = re.findall(r'src="([^"#]*)"', page)
    assert len(sources) == 2 and all((tmp_path / "out" / unquote(s)).is_file() for s in sources)


def test_the_command_writes_what_every_paradigm_needs(cuelab, tmp_path):
    assert cuelab("stimuli", "--out", tmp_path).returncode == 0
    manifest = pd.read_csv(tmp_path / "manifest.csv")
    # Blocking: 4 words for each of 20 syllables, 2 for 20 and 3 for 24. Order: 12 words.
    assert manifest.kind.value_counts().to_dict() == {"sound": 204, "picture": 128 + 5}
    for row in manifest.itertuples():
        assert hashlib.sha256((tmp_path / row.file).read_bytes()).hexdigest() == row.sha256
    level = manifest.query("token == 1 and tone in ['mid', 'high']")
    assert np.allclose(level.f0, level.tone.map({"mid": 198, "high": 242}), atol=2)
    assert np.allclose(manifest.level.dropna(), -23, atol=0.1)


def test_the_command_measures_a_labs_folder_and_never_replaces_it(cuelab, tmp_path):
    own, out, settings = tmp_path / "own", tmp_path / "out", tmp_path / "lab.toml"
    settings.write_text('tokens = 1\n[station]\nstimuli = "own"\n', encoding="utf-8")
    cuelab("stimuli", "order", "--out", own)
    path = record(own, hum(), word=Word("o", "high"))
    recording = path.read_bytes()

    result = cuelab("stimuli", "order", "--settings", settings, "--out", out)
    assert "sounds, built-in: 5\nsounds, own: 1" in result.stdout
    assert cuelab("stimuli", "order", "--out", own).returncode == 2
    assert cuelab("stimuli", "order", "--from", own, "--out", own).returncode == 2
    assert path.read_bytes() == recording

    earlier = (out / "manifest.csv").read_bytes()
    path.unlink()
    result = cuelab("stimuli", "order", "--from", own, "--out", out)
    assert result.returncode == 2 and "o_high_1 is missing" in result.stderr
    assert (out / "manifest.csv").read_bytes() == earlier


def test_settings_need_a_paradigm(cuelab, tmp_path):
    result = cuelab("stimuli", "--settings", "lab.toml", "--out", tmp_path)
    assert result.returncode == 2 and "--settings belongs to one paradigm" in result.stderr
