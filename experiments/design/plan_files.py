"""Where the built-in paradigms' analysis plans are: beside their scripts."""

from pathlib import Path


def built_in_plans() -> dict[str, Path]:
    """The file of each built-in plan, by its paradigm's name."""
    files = sorted(Path(__file__).parents[1].glob("*.plan.toml"))
    return {path.name.removesuffix(".plan.toml"): path for path in files}
