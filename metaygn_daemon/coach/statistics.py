"""Rates and differences with their 95% intervals, or no figure at all where the data is too thin."""

import math
from typing import Self

from msgspec import Struct

Z = 1.96
FEWEST_FOR_A_RATE = 10
FEWEST_PER_ARM = 30


class Rate(Struct, frozen=True):
    count: int
    successes: int
    rate: float | None = None
    interval: tuple[float, float] | None = None

    @classmethod
    def of(cls, successes: int, count: int) -> Self:
        if count < FEWEST_FOR_A_RATE:
            return cls(count, successes)
        low, high = _wilson(successes, count)
        return cls(count, successes, round(successes / count, 3), (round(low, 3), round(high, 3)))


class Experiment(Struct, frozen=True):
    """Chance decides which episodes are coached, so this difference alone is an effect."""

    coached: Rate
    withheld: Rate
    effect: float | None = None
    interval: tuple[float, float] | None = None

    @classmethod
    def of(cls, coached: Rate, withheld: Rate) -> Self:
        """Newcombe's interval, which combines the two Wilson intervals."""
        if min(coached.count, withheld.count) < FEWEST_PER_ARM:
            return cls(coached, withheld)
        one, other = (arm.successes / arm.count for arm in (coached, withheld))
        (low, high), (other_low, other_high) = (
            _wilson(arm.successes, arm.count) for arm in (coached, withheld)
        )
        effect = one - other
        below, above = math.hypot(one - low, other_high - other), math.hypot(high - one, other - other_low)
        return cls(coached, withheld, round(effect, 3), (round(effect - below, 3), round(effect + above, 3)))


def _wilson(successes: int, count: int) -> tuple[float, float]:
    middle = (successes + Z**2 / 2) / (count + Z**2)
    spread = Z / (count + Z**2) * math.sqrt(successes * (count - successes) / count + Z**2 / 4)
    return max(0, middle - spread), min(1, middle + spread)
