"""Refusing a wrong call before any work is done."""

from collections.abc import Sequence

from cloud2curve.errors import OptionError

LOSSES = ("swd", "mse", "both")
TEMPERATURE = 0.8  # the default in generation
MOST_DRAWINGS = 2500  # in one series, whose contact sheet is then 8,000 px a side


def check_range(name: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise OptionError(f"{name} must be from {least:,} to {most:,}, not {value}")


def check_choice(name: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise OptionError(f"{name} must be one of {', '.join(choices)}; not {value!r}")
