"""Numbers and names as they stand in a sentence."""

import re
from collections.abc import Sequence
from itertools import takewhile


def rate(alpha: float) -> str:
    """A rate that the user chose, unrounded."""
    return f"{100 * alpha:g}%"


def amount(number: float) -> str:
    for size, word in ((1e9, "billion"), (1e6, "million")):
        if number >= size:
            return f"{number / size:,.1f} {word}"
    return f"{number:,.0f}"


def signed(number: float, decimals: int = 2) -> str:
    text = f"{number:+.{decimals}f}"
    return text.replace("-", "\N{MINUS SIGN}") if float(text) else text[1:]


def probability(value: float) -> str:
    if value < 1e-300:
        return "< 1e-300"
    return f"{value:.2g}" if value >= 0.001 else f"{value:.1e}".replace("e-0", "e-")


def shortened(name: str, most: int = 24) -> str:
    """Cut in the middle, because long names tend to differ at their ends."""
    return name if len(name) <= most else f"{name[: most // 2]}…{name[-((most - 1) // 2) :]}"


def told_apart(names: Sequence[str], most: int = 24) -> list[str]:
    """Short enough for a plot. Long names first lose the words that they all start or end with."""
    if len(set(names)) > 1 and max(map(len, names)) > most:
        words = [re.findall(r"[^\W_]+|[\W_]", name) for name in names]
        start = _shared(words)
        end = _shared([each[start:][::-1] for each in words])
        names = [
            "…" * bool(start) + "".join(each[start : len(each) - end]) + "…" * bool(end) for each in words
        ]
    return [shortened(name, most) for name in names]


def _shared(lists: list[list[str]]) -> int:
    """How many items all the lists start with."""
    return len(list(takewhile(lambda items: len(set(items)) == 1, zip(*lists, strict=False))))


def natural(name: str) -> list[str]:
    """A key that sorts b2 before b10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def as_sentence(text: str) -> str:
    return text if text.endswith((".", "?", "!")) else text + "."


def capitalized(text: str) -> str:
    """For a sentence that starts with `percent`. Any other first word may be a name, whose case must stay."""
    return re.sub(r"^(over|under)(?= \d)", lambda word: word[0].capitalize(), text)
