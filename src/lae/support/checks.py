"""Checks of settings, with messages that name the setting."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from lae.support.memory import available_memory


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}; got {value!r}")


def check_count(name: str, value: Any, least: int = 1) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}; got {value!r}")


def check_number(name: str, value: Any, *, zero: bool = False) -> None:
    if not (isinstance(value, Real) and 0 <= float(value) < np.inf and (zero or value != 0)):
        raise ValueError(f"{name} must be a number {'≥' if zero else '>'} 0; got {value!r}")


def check_memory(needed: float, job: str, on_device: int | None = None) -> None:
    """Against what the host has free, or all that there is `on_device`."""
    if needed > 2**28 and needed > (available := on_device or available_memory()):
        raise MemoryError(
            f"{job} needs about {needed / 1e9:,.1f} GB of memory, "
            f"and {available / 1e9:,.1f} GB is available" + " on the device" * bool(on_device)
        )
