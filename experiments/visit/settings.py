"""The [station] table of a settings file: the equipment, and every word that a participant sees."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from ...model.settings import Settings, read_toml

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000)]
Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]
StoredValue = Annotated[str, StringConstraints(pattern=r"^[^\x00-\x1f]+$")]
ColumnName = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$")]
Pixels = Annotated[int, Field(ge=360, le=8192)]


class Wording(Settings):
    """The text of each page and button."""

    loading: Label = "One moment, please."
    consent: Text = (
        "Welcome. In this study you will play a short learning game with the mouse. "
        "Your answers are stored under a code, without your name.\n\n"
        "Taking part is up to you, and you can stop at any time by pressing Escape."
    )
    agree: Label = "I agree to take part"
    decline: Label = "I do not agree"
    declined: Text = "Thank you. Nothing has been stored. Please tell the researcher."
    sound_check: Text = (
        "First, a check of the sound. Please put on the headphones.\n\n"
        "You will hear a word one or more times. Count how many times you hear it."
    )
    listen: Text = "Listen and count."
    how_many: Text = "How many times did you hear the word?"
    sound_failed: Text = (
        "That was not the right number. Please ask the researcher to check the sound."
    )
    rest: Text = "Time for a short break. Go on when you are ready."
    welcome_back: Text = "Welcome back. You will go on from where you stopped."
    confirm_stop: Text = "Do you want to stop the session?"
    debriefing: Text = "That is the end. Thank you for taking part!\n\nPlease tell the researcher."
    go_on: Label = "Continue"
    back: Label = "Back"
    stop: Label = "Stop"
    close: Label = "Close"


class Question(Settings):
    """A closed question. `choices` leads from the value that is stored to the label shown."""

    text: Annotated[Text, StringConstraints(max_length=300)]
    choices: dict[StoredValue, Label] = Field(min_length=2, max_length=12)


_UNDISCLOSED = {"undisclosed": "I prefer not to say"}
_LANGUAGES = "English Arabic Chinese French German Hindi Japanese Portuguese Russian Spanish"
_PLACES = {"Africa": "Africa", "Asia": "Asia", "Europe": "Europe", "Oceania": "Oceania"}
_PLACES |= {"US": "The United States", "Americas": "Elsewhere in the Americas"}
QUESTIONS = {
    "native_language": Question(
        text="What is your native language?",
        choices={name: name for name in _LANGUAGES.split()}
        | {"other": "Another language"}
        | _UNDISCLOSED,
    ),
    "native_country": Question(
        text="Where did you learn your native language?",
        choices=_PLACES | {"other": "Somewhere else"} | _UNDISCLOSED,
    ),
    "gender": Question(
        text="What is your gender?",
        choices={"female": "Female", "male": "Male", "other": "Another gender"} | _UNDISCLOSED,
    ),
}


class StationSettings(Settings):
    """What a lab can set without touching a paradigm. See docs/station.md."""

    screen: int = Field(default=0, ge=0)
    window: tuple[Pixels, Pixels] | None = None
    speaker: str | None = None
    font: str = "Noto Sans"
    stimuli: Path | None = None
    break_every: int = Field(default=48, ge=0)
    feedback_duration: float = Field(default=0.6, ge=0.05, le=10)
    sound_check_rounds: int = Field(default=3, ge=0, le=10)
    wording: Wording = Wording()
    questions: dict[ColumnName, Question] = QUESTIONS
    ask: list[str] | None = None

    @field_validator("questions", mode="before")
    @classmethod
    def _with_built_in(cls, given: Any) -> Any:
        """Choices replace a built-in question's, but for `undisclosed`. One alone is reworded."""
        if not isinstance(given, dict):
            return given
        questions = QUESTIONS | given
        for name, default in QUESTIONS.items():
            changes = given.get(name)
            if isinstance(changes, dict) and isinstance(own := changes.get("choices", {}), dict):
                rewords = len(own) < 2 and own.keys() <= default.choices.keys()
                if len(own) < 2 and not rewords:
                    raise ValueError(f"{name} needs two choices or more: list them all")
                choices = (default.choices if rewords else own | _UNDISCLOSED) | own
                questions[name] = {"text": default.text} | changes | {"choices": choices}
        return questions

    @model_validator(mode="after")
    def _known_questions(self) -> Self:
        if "participant" in self.questions:
            raise ValueError("a question cannot be called participant")
        if unknown := [name for name in self.ask or [] if name not in self.questions]:
            raise ValueError(f"ask names {unknown[0]!r}, which is not among the questions")
        return self

    def asked(self) -> dict[str, Question]:
        """The questions to ask, in order."""
        return self.questions if self.ask is None else {n: self.questions[n] for n in self.ask}

    def texts(self) -> list[str]:
        """Everything here that can appear on the screen."""
        questions = [text for q in self.asked().values() for text in (q.text, *q.choices.values())]
        return [*self.wording.model_dump().values(), *questions]

    def recorded(self) -> dict[str, Any]:
        """The values for a session's record, less a path, which could hold a user's name."""
        return self.model_dump(mode="json") | {"stimuli": "own" if self.stimuli else "built-in"}


class _File(Settings):
    station: StationSettings = StationSettings()


def read_station_settings(file: str | Path | None) -> StationSettings:
    """The defaults, changed by the [station] table of `file`. Paths start at the file's folder."""
    if file is None:
        return StationSettings()
    settings = _File.checked({"station": read_toml(file).get("station", {})}, file).station
    if settings.stimuli is None:
        return settings
    return settings.model_copy(update={"stimuli": Path(file).parent / settings.stimuli})
