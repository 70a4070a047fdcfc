"""The sheet's columns: what is missing, which level a config means, and what is a number."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import yaml

from countflow.arrays import Mask
from countflow.errors import InputError, did_you_mean, listed

MISSING = ("", "NA", "N/A", "n/a", "#N/A")
MOST_NUMBERED_LEVELS = 12  # whole numbers with more values than this are not taken for labels
LONGEST_TYPED = 60  # characters; a longer value was pasted
NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")

# A sign before a digit is no separator: day-1 is not day1.
SEPARATOR = re.compile(r"(?<=[^\W\d_])[ _-]+(?=[^\W\d_])|(?<=[^\W\d_])[ _]+(?=\d)|(?<=\d)[ _]+(?=[^\W\d_])")
LONG_WORD = re.compile(r"(?<=[A-Za-z])[a-z]{4,}")  # but for its initial; one letter tells short words apart


def is_missing(cells: pd.Series) -> Mask:
    return np.array([cell in MISSING for cell in cells.tolist()], bool)


def present(cells: pd.Series) -> pd.Series:
    return cells[~is_missing(cells)]


def as_numbers(cells: pd.Series) -> pd.Series:
    """NaN where a cell is not a plain finite number."""
    numbers = [float(cell) if NUMBER.fullmatch(cell) else np.nan for cell in cells.tolist()]
    return pd.Series(numbers, cells.index, dtype=float, name=cells.name)


def sorted_levels(cells: Iterable[str]) -> list[str]:
    """Numbers by size, then text by the alphabet: an order that owes nothing to the order of samples."""
    return sorted(
        set(cells),
        key=lambda level: (float(level) if NUMBER.fullmatch(level) else np.inf, level.casefold(), level),
    )


def require_column(column: str, columns: Collection[str]) -> None:
    if column not in columns:
        hint = did_you_mean(column, columns) or f" Its columns are {listed(columns, most=20)}."
        raise InputError(f"'{column}' is not a column of the sample sheet.{hint}")


def match_level(value: Any, levels: Collection[str], what: str) -> str:
    """The level that a config's value means, although YAML reads `yes` as true and `010` as 8."""
    if isinstance(value, str):
        matches = [value] if value in levels else []
    else:
        matches = [level for level in levels if level == str(value) or _same(_as_yaml(level), value)]
    if len(matches) == 1:
        return matches[0]
    shown = value if isinstance(value, str) else yaml.safe_dump(value).splitlines()[0]
    if matches:
        raise InputError(f"YAML reads all of {listed(matches)} as {shown}. Put the one you mean in quotes.")
    advice = did_you_mean(value, levels) if isinstance(value, str) else " Put it in quotes, as it is spelled."
    raise InputError(f"'{shown}' is not {what}, which has {listed(levels, most=12)}.{advice}")


@cache
def _as_yaml(level: str) -> Any:
    if re.fullmatch(r"[-+.\d][\w.:+-]*|[A-Za-z~]{1,5}", level):
        with suppress(yaml.YAMLError, ValueError):
            return yaml.safe_load(level)
    return level


def _same(parsed: Any, value: Any) -> bool:
    return parsed == value and isinstance(parsed, bool) == isinstance(value, bool)


def case_variants(cells: Iterable[str]) -> list[list[str]]:
    """The sets of values that differ only in letter case."""
    spellings: dict[str, list[str]] = {}
    for level in sorted(set(cells).difference(MISSING)):
        spellings.setdefault(level.casefold(), []).append(level)
    return [levels for levels in spellings.values() if len(levels) > 1]


def misspellings(cells: Iterable[str]) -> dict[str, str]:
    """Values of a single sample, each with the value of several from which it differs by a slip."""
    sizes = Counter(cell for cell in cells if cell not in MISSING)
    common = {form: level for level in sorted(sizes) if sizes[level] > 1 for form in _slipped(level)}
    found = {}
    for level in (level for level in sorted(sizes) if common and sizes[level] == 1):
        for meant in (common[form] for form in _slipped(level) if form in common):
            is_series = len(level) == len(meant) and level[:-1] == meant[:-1]  # groupa, groupb
            if not is_series and level.casefold() != meant.casefold():
                found[level] = meant
    return found


def _slipped(level: str) -> list[str]:
    """Without separators, and without each letter of a long word. Values one slip apart share such a form."""
    level = unicodedata.normalize("NFKC", level).rstrip(".,;")  # also full-width letters, and a stray stop
    words = LONG_WORD.finditer(level) if len(level) <= LONGEST_TYPED else ()
    letters = [at for word in words for at in range(*word.span())]
    return [SEPARATOR.sub("", form) for form in (level, *(level[:at] + level[at + 1 :] for at in letters))]


def inferred_type(cells: list[str], whole_column: list[str] | None = None) -> str | None:
    """Whether the cells are "categorical" or "numeric"; None where only the user can know.

    The whole column has a say, so that leaving a sample out does not change a type.
    """
    known, numbers = sum(cell not in MISSING for cell in cells), _number_counts(cells)
    if numbers.total() < known:
        measurements_with_a_remark = numbers.total() > known / 2 and not _are_labels(numbers)
        return None if measurements_with_a_remark else "categorical"
    everywhere = _number_counts(whole_column or cells)
    if not all(number.is_integer() for number in everywhere):
        return "numeric"
    return "categorical" if _are_labels(numbers) or _are_labels(everywhere) else None


def _number_counts(cells: list[str]) -> Counter[float]:
    return Counter(float(cell) for cell in cells if NUMBER.fullmatch(cell))


def _are_labels(numbers: Counter[float]) -> bool:
    return len(numbers) <= MOST_NUMBERED_LEVELS and all(size >= 2 for size in numbers.values())


def type_question(cells: pd.Series) -> str:
    """What to ask where `inferred_type` has no answer."""
    column, words = cells.name, cells[as_numbers(cells).isna()]
    if len(words):
        return (
            f"column '{column}' holds numbers, but sample '{words.index[0]}' has '{words.iloc[0]}'. If the "
            f"numbers are measurements, mend or empty such cells. If all are labels, add `categorical: "
            f"[{column}]`."
        )
    return (
        f"column '{column}' holds whole numbers ({listed(sorted_levels(cells), most=5)}), which could be "
        f"measurements or labels. Add `numeric: [{column}]` or `categorical: [{column}]` to the config."
    )
