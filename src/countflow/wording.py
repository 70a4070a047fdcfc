"""Numbers and lists as they stand in a sentence."""

from collections.abc import Iterable
from typing import SupportsInt


def counted(number: SupportsInt, noun: str, plural: str = "") -> str:
    return f"{int(number):,} {noun if number == 1 else plural or noun + 's'}"


def joined(words: Iterable[str], most: int | None = 6, conjunction: str = "and") -> str:
    """As in "a, b and c", or "a, b and 7 more". With `most` None, nothing is left out."""
    parts = list(words)
    if most and len(parts) > most:
        parts = [*parts[:most], f"{len(parts) - most:,} more"]
    return f" {conjunction} ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def percent(share: float) -> str:
    """Whole percents, with a decimal where rounding would hide the difference from none or all."""
    if 0 < share < 0.001:
        return "under 0.1%"
    if 0.999 < share < 1 - 1e-9:
        return "over 99.9%"
    return f"{share:.1%}" if 0 < share < 0.01 or 0.99 < share <= 0.999 else f"{share:.0%}"
