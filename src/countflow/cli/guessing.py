"""A first guess at an analysis, from the sample sheet alone. `countflow init` marks every part as a guess."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from countflow.analysis.coding import find_aliases
from countflow.analysis.columns import as_numbers, inferred_type, present, sorted_levels
from countflow.errors import InputError, listed
from countflow.inputs.identifiers import plain_name

# Words in a column's name, and levels, by what they usually stand for.
CONDITIONS = {
    *("condition", "treatment", "treated", "group", "genotype", "strain", "disease", "diagnosis", "status"),
    *("phenotype", "drug", "dose", "tissue", "infection", "stimulation", "diet", "knockdown", "sirna"),
}
TIMES = {"time", "timepoint", "minute", "min", "hour", "day", "week", "month", "visit", "stage"}
SUBJECTS = {"patient", "subject", "donor", "individual", "animal", "mouse", "pair", "participant"}
BATCHES = {
    *("batch", "run", "lane", "flowcell", "plate", "date", "site", "center", "centre", "litter", "cell"),
    *("line", "library", "layout", "kit", "protocol", "sex", "gender"),
}
COUNTERS = {"replicate", "rep", "number", "num", "index"}
WEAK_BASELINES = ("no", "false", "0", "-")  # a covariate has them as well as a treatment does
BASELINES = (
    *("control", "ctrl", "ctl", "untreated", "untrt", "vehicle", "veh", "dmso", "pbs", "mock", "placebo"),
    *("sham", "wt", "wildtype", "wild", "normal", "healthy", "uninfected", "unstimulated", "naive"),
    *("scramble", "scrambled", "empty", "vector", "gfp", "egfp", "mcherry", "lacz"),
    *("baseline", "before", "pre", "none", "nt", "ntc", "scr", *WEAK_BASELINES),
)
NEGATIONS = ("non", "not", "un")
MOST_COVARIATES = 3
MOST_LEVELS = 500  # of a guessed covariate; more subjects than this become blocks
FEWEST_SPARE_SAMPLES = 2  # residual degrees of freedom that a guessed covariate must leave


@dataclass
class Guess:
    kinds: dict[str, str]  # each column: "categorical", "numeric", "constant", "empty" or "names"
    condition: str  # the column to test
    partner: str = ""  # a second factor of the experiment, crossed with the condition
    covariates: list[str] = field(default_factory=list)
    block: str = ""  # subjects that have one level of the condition
    confounded: list[str] = field(default_factory=list)  # batches that cannot be told from the condition
    has_replicates: bool = True


def guess_analysis(sheet: pd.DataFrame) -> Guess:
    kinds = {column: _kind(sheet[column]) for column in sheet.columns}
    factors = [column for column in sheet.columns if kinds[column] == "categorical"]
    if not factors:
        return _without_factors(sheet, kinds)
    interest = {column: _interest(sheet[column]) for column in factors}
    condition = max(factors, key=interest.__getitem__)
    sheet = sheet.loc[present(sheet[condition]).index]
    guess = Guess(kinds, condition, has_replicates=not sheet[condition].is_unique)
    others = [column for column in factors if column != condition and _may_enter_design(sheet[column])]
    guess.partner = next((column for column in others if _is_partner(sheet[column], sheet[condition])), "")
    _add_nuisances(guess, sheet, [column for column in others if column != guess.partner])
    return guess


def _may_enter_design(cells: pd.Series) -> bool:
    words = _words(str(cells.name))
    only_counts = words & COUNTERS and not words & (SUBJECTS | BATCHES)
    return len(present(cells)) == len(cells) and cells.nunique() > 1 and not only_counts


def _is_partner(cells: pd.Series, condition: pd.Series) -> bool:
    """A factor of the experiment, with replicates at every level of the condition."""
    has_control = baseline_of(cells) not in ("", *WEAK_BASELINES)
    is_experimental = has_control or bool(_words(str(cells.name)) & (CONDITIONS | TIMES))
    return is_experimental and pd.crosstab(cells, condition).to_numpy().min() > 1


def _add_nuisances(guess: Guess, sheet: pd.DataFrame, columns: list[str]) -> None:
    """Makes each column a covariate, the block, a confounded batch or nothing. Subjects choose first."""
    condition = guess.condition
    model = [sheet.groupby([condition, *filter(None, [guess.partner])]).ngroup()]
    for column in sorted(columns, key=lambda c: (not _words(c) & SUBJECTS, not _words(c) & BATCHES)):
        cells, subjects = sheet[column], bool(_words(column) & SUBJECTS)
        if cells.nunique() > MOST_LEVELS:
            guess.block = guess.block or (column if subjects else "")
            continue
        rank = _rank([*model, cells])
        separable = rank == _rank(model) + cells.nunique() - 1
        repeated = subjects or cells.value_counts().min() > 1
        if separable and repeated and len(sheet) - rank >= FEWEST_SPARE_SAMPLES - subjects:
            if len(guess.covariates) < MOST_COVARIATES:
                guess.covariates.append(column)
                model.append(cells)
        elif subjects and not guess.block and not guess.covariates and rank > _rank(model):
            guess.block = column
        elif _words(column) & (BATCHES | SUBJECTS) and _rank([cells, sheet[condition]]) == cells.nunique():
            guess.confounded.append(column)


def _check_replicate_labels(cells: pd.Series, source: str) -> None:
    """A column in which no value comes twice, though the experiment seems to have replicates."""
    values = present(cells)
    if len(values) < len(cells):
        raise InputError(
            f"{source}: column '{cells.name}' is empty for {listed(cells.index.difference(values.index))}, "
            "and no two other samples share a value. Write each sample's group in its own row."
        )
    numbered = values.str.extract(r"^(?P<group>.*?\D)[ _.-]*(?:rep|r)?[ _.-]*(?P<number>\d{1,2})$")
    numbers = numbered["number"].astype(float).groupby(numbered["group"]).agg(["size", "min", "max"])
    counted_up = (numbers["size"] > 1) & (numbers["max"] - numbers["min"] + 1 == numbers["size"])
    if counted_up.sum() > 1:
        raise InputError(
            f"{source}: column '{cells.name}' seems to number the replicates ({listed(values, 3)}), so each "
            f"sample would be a group of its own. Write the group alone: {listed(numbers.index)}."
        )


def baseline_of(cells: pd.Series) -> str:
    """The level that looks most like a control; "" if none does."""
    levels = sorted_levels(present(cells).tolist())
    ranks = {level: _baseline_ranks(level) for level in levels}
    if found := [level for level in levels if ranks[level]]:
        return min(found, key=lambda level: (-len(ranks[level]), ranks[level], len(_words(level))))
    plain = {plain_name(level): level for level in levels}
    return next((plain[no + name] for name in plain for no in NEGATIONS if no + name in plain), "")


def _baseline_ranks(level: str) -> list[int]:
    words = {level, *re.split(r"[\W_]+", level.casefold()), *_words(level)} - ({"0"} - {level})
    return [rank for rank, word in enumerate(BASELINES) if word in words]


def _words(name: str) -> set[str]:
    """The words of "LibrarySelection", "cell_line" or "days", in the singular too."""
    words = {word.casefold() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}
    return words | {word.removesuffix("s") for word in words}


def _kind(cells: pd.Series) -> str:
    values, words = present(cells), _words(str(cells.name))
    if values.nunique() < 2:
        return "constant" if len(values) else "empty"
    kind = inferred_type(values.tolist())
    if kind is None:
        are_labels = words & (CONDITIONS | SUBJECTS | BATCHES | COUNTERS) or as_numbers(values).isna().any()
        kind = "categorical" if are_labels else "numeric"
    return "names" if kind == "categorical" and values.is_unique else kind


def _interest(cells: pd.Series) -> tuple[bool, int, int]:
    """How much a factor looks like the one that the experiment is about. Ties go to the first column."""
    words, values = _words(str(cells.name)), present(cells)
    score = 3 * bool(words & CONDITIONS) + 2 * bool(baseline_of(cells)) + bool(words & TIMES)
    score -= 3 * bool(words & (SUBJECTS | COUNTERS)) + 2 * bool(words & BATCHES and not words & CONDITIONS)
    return len(values) > len(cells) / 2, score, -values.nunique()


def _without_factors(sheet: pd.DataFrame, kinds: dict[str, str]) -> Guess:
    unreplicated = [c for c in sheet.columns if kinds[c] == "names" and _interest(sheet[c])[1] > 0]
    if unreplicated:
        _check_replicate_labels(sheet[unreplicated[0]], sheet.attrs["source"])
        return Guess(kinds | {unreplicated[0]: "categorical"}, unreplicated[0], has_replicates=False)
    if measured := [column for column in sheet.columns if kinds[column] == "numeric" and len(sheet) > 2]:
        interest = {column: _interest(sheet[column])[:2] for column in measured}
        return Guess(kinds, max(measured, key=interest.__getitem__))
    has = f"its columns are {listed(sheet.columns)}" if len(sheet.columns) else "it has only their names"
    raise InputError(
        f"{sheet.attrs['source']}: no column puts the samples into groups ({has}). "
        "Add one, such as 'condition', with the same value for replicates."
    )


def _rank(factors: list[pd.Series]) -> int:
    indicators = np.hstack([pd.get_dummies(cells, dtype=float).to_numpy() for cells in factors])
    return int(find_aliases(indicators).kept.sum())
