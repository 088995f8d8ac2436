"""The two-lever task of "Memory length as a feedback parameter in learning systems"."""

from pydantic import Field

from .design.schedule import Option, ParadigmSettings, Trial

GROUPS = ("left-first", "right-first")
PILOT = {"period": 4, "periods": 2}
COLUMNS = {
    "reversals": "Number of reversals so far.",
    "since_reversal": "Position of the trial since the last reversal.",
}


class Settings(ParadigmSettings):
    # The text gives no numbers: all of these are assumed.
    period: int = Field(20, ge=1, le=1000)
    periods: int = Field(8, ge=1, le=100)
    pause: float = Field(1.0, ge=0, le=10)
    instructions: dict[str, str] = {
        "training": "Click one of the two levers. If it turns green, your creature flies on. "
        "If it turns red, it is knocked down. Fly as far as you can.",
    }


def schedule(settings: Settings, group: str, seed: int) -> list[Trial]:
    """The rewarded lever swaps every `period` trials. Nothing is random."""
    sides = ("left", "right") if group == "left-first" else ("right", "left")
    return [
        Trial(
            phase="training",
            outcomes=f"lever={sides[reversals % 2]}",
            options=(Option("lever=left", "lever"), Option("lever=right", "lever")),
            feedback=True,
            pause=settings.pause,
            columns={"reversals": reversals, "since_reversal": position},
        )
        for reversals in range(settings.periods)
        for position in range(1, settings.period + 1)
    ]
