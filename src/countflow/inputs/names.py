"""Which column of a matrix belongs to which sample of the sheet."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal
from unicodedata import normalize

import pandas as pd

from countflow.analysis.columns import as_numbers
from countflow.errors import InputError, did_you_mean, listed
from countflow.inputs.identifiers import plain_name
from countflow.inputs.limits import MAX_NAME_CHARACTERS, MOST_REPORTED
from countflow.inputs.sheet import row_of
from countflow.inputs.sources import ONE_FILE_A_SAMPLE

TOOL_SUFFIX = re.compile(
    r"([._-]?(Aligned|ReadsPerGene)\b.*|(\.(sorted|markdup|dedup|[bs]am|cram|txt|tsv|gz|counts?))+)$"
)
# A name begins and ends at a separator or at a change between letters and digits, never within a word.
NAME_START = re.compile(r"(?<![^\W_])|(?<=[^\W\d])(?=\d)|(?<=[a-z])(?=[A-Z])")
NAME_END = re.compile(r"(?![^\W_])|(?<=[a-z\d])(?=[A-Z][a-z])")
COUNT_WORD = re.compile(r"count|reads|raw", re.IGNORECASE)
ACCENT_FORMS: tuple[Literal["NFC", "NFD"], ...] = ("NFC", "NFD")  # é is one character or, from macOS, two
FEWEST_GENES = 15  # a shorter table of numbers is more likely a sheet than counts


class UnmatchedSamplesError(InputError):
    """Knows the samples that have no column, so that the others' counts can still be checked."""

    samples: Sequence[str] = ()


def match_samples(samples: Iterable[str], columns: Sequence[str]) -> dict[str, int]:
    """The position of each sample that has exactly one column."""
    candidates = _candidates(list(samples), columns)
    return {sample: found[0] for sample, found in candidates.items() if len(found) == 1}


def sample_positions(sheet: pd.DataFrame, columns: Sequence[str], source: str) -> tuple[list[int], list[str]]:
    """The column of each sample, in the sheet's order, and a note if the names differ."""
    samples = sheet.index.tolist()
    candidates = _candidates(samples, columns)
    unmatched = [sample for sample in samples if len(candidates.get(sample, ())) != 1]
    if unmatched:
        error = UnmatchedSamplesError(*_problems(unmatched, candidates, sheet, columns, source))
        error.samples = unmatched
        raise error
    positions = [candidates[sample][0] for sample in samples]
    renamed = [
        (sample, columns[at])
        for sample, at in zip(samples, positions, strict=True)
        if normalize("NFC", columns[at]) != normalize("NFC", sample)
    ]
    if not renamed:
        return positions, []
    pairs = "; ".join(f"'{sample}' is '{column}'" for sample, column in renamed[:MOST_REPORTED])
    rest = f"; and {len(renamed) - MOST_REPORTED:,} more" if len(renamed) > MOST_REPORTED else ""
    return positions, [f"Samples were matched to columns of {source} that have longer names: {pairs}{rest}."]


def _candidates(samples: list[str], columns: Sequence[str]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}

    def claim(names_in: Callable[[str], Iterable[str]]) -> None:
        taken = {position for positions in found.values() for position in positions}
        wanted, new = set(samples) - found.keys(), defaultdict(list)
        for position, column in enumerate(columns if wanted else ()):
            if position not in taken and len(column) <= MAX_NAME_CHARACTERS:
                for sample in wanted.intersection(names_in(column)):
                    new[sample].append(position)
        found.update(new)

    claim(lambda column: [column])
    claim(lambda column: [normalize(form, column) for form in ACCENT_FORMS])
    # Beside exact names, `s1_old` is another sample, not a spelling of a missing `s1`.
    any_exact = bool(found)
    claim(_bare_name)
    if not any_exact:
        known, lengths = set(samples), sorted({len(sample) for sample in samples}, reverse=True)
        claim(lambda column: _names_within(column, known, lengths))
    for sample, positions in found.items():
        counted = [at for at in positions if COUNT_WORD.search(columns[at].replace(sample, ""))]
        if len(counted) == 1 and not re.search("norm", columns[counted[0]].replace(sample, ""), re.I):
            found[sample] = counted  # s1_count beside s1_FPKM
    claims = Counter(position for positions in found.values() for position in positions)
    return {sample: at for sample, at in found.items() if all(claims[position] == 1 for position in at)}


def _bare_name(column: str) -> list[str]:
    """Without its folder, an aligner's suffix, and the X that R puts before a digit."""
    name = TOOL_SUFFIX.sub("", re.split(r"[/\\]", column)[-1])
    return [name, re.sub(r"^X(?=\d)", "", name)]


def _names_within(column: str, known: set[str], lengths: list[int]) -> Iterator[str]:
    """The known names that stand in the column's name, but not those that are part of a longer one."""
    ends = {match.start() for match in NAME_END.finditer(column)}
    covered = 0
    for start in (match.start() for match in NAME_START.finditer(column)):
        for end in (start + length for length in lengths):
            if end > covered and end in ends and column[start:end] in known:
                covered = end
                yield column[start:end]


def _remedy(sheet: pd.DataFrame, columns: Sequence[str]) -> str:
    """What to do if no sample is a column."""
    numeric = sum(as_numbers(cells.head(MOST_REPORTED)).notna().all() for _, cells in sheet.items())
    if len(sheet) > FEWEST_GENES and len(sheet) > len(columns) and 2 * numeric > len(sheet.columns):
        return f"{sheet.attrs['source']} looks like the counts: are `counts` and `samples` swapped?"
    if 2 * len(match_samples(sheet.columns, columns)) > max(len(sheet.columns), 2):
        return f"{sheet.attrs['source']} has a column for each sample. Turn it, so that each has a row."
    if better := [name for name in sheet if len(match_samples(sheet[name], columns)) == len(sheet)]:
        return f"Set `sample_column: {better[0]}`."
    if len(columns) <= len(sheet):
        return f"Use the same names in both files. {ONE_FILE_A_SAMPLE}"
    return "Use the same names in both files."


def _problems(
    unmatched: list[str],
    candidates: dict[str, list[int]],
    sheet: pd.DataFrame,
    columns: Sequence[str],
    source: str,
) -> Iterator[str]:
    taken = {positions[0] for positions in candidates.values() if len(positions) == 1}
    free = [column for position, column in enumerate(columns) if position not in taken and column]
    by_plain_name = {plain_name(column): column for column in free}
    if not candidates and not any(plain_name(sample) in by_plain_name for sample in unmatched):
        yield (
            f"No sample of {sheet.attrs['source']} ({listed(unmatched, 3)}) is a column of {source} "
            f"({listed(free, 6)}). {_remedy(sheet, columns)}"
        )
        return
    for sample in unmatched[:MOST_REPORTED]:
        if several := candidates.get(sample):
            yield (
                f"{row_of(sheet, sample)}: '{sample}' matches more than one column of {source}: "
                f"{listed(columns[at] for at in several)}. Give each column its own name, and write the "
                "whole name in the sheet."
            )
            continue
        twin = by_plain_name.get(plain_name(sample))
        hint = f" Did you mean '{twin}'?" if twin else did_you_mean(sample, free)
        yield (
            f"{row_of(sheet, sample)}: '{sample}' is not a column of {source}."
            + (hint or " Correct the name, or delete the row.")
        )
    if rest := unmatched[MOST_REPORTED:]:
        yield (f"{len(rest):,} more samples have no column of their own in {source}: {listed(rest)}.")
