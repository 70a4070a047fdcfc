"""From the sample sheet and a formula to a model matrix of full rank."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from countflow.analysis.coding import CURVES, Coding, Variable, find_aliases
from countflow.analysis.columns import (
    case_variants,
    inferred_type,
    misspellings,
    require_column,
    sorted_levels,
    type_question,
)
from countflow.analysis.formula import parse_formula
from countflow.analysis.selection import numbers_of, select_samples, source_of
from countflow.analysis.types import Design, Options
from countflow.errors import InputError, Problems, listed
from countflow.wording import counted, joined

DESIGN_KEYS = (
    "design",
    "subset",
    "exclude",
    "missing",
    "numeric",
    "categorical",
    "block",
    "collapse",
    "library_size",
)
MAX_COLUMNS = 2_500  # of a model matrix, aliased ones included: 400 MB for 20,000 samples


def build_design(sheet: pd.DataFrame, options: Options) -> Design:
    """The design of one analysis. `sheet` is indexed by sample; of `options`, DESIGN_KEYS are read."""
    if not all(isinstance(kind, pd.StringDtype) for kind in sheet.dtypes) or sheet.isna().to_numpy().any():
        sheet = sheet.astype(str).where(sheet.notna(), "")
    coding = _checked_names(sheet, options)
    columns = tuple(dict.fromkeys(variable.column for variable in coding.variables))
    block = options["block"]
    needed = [*columns, block] if block else list(columns)
    selection = select_samples(sheet, needed, options)
    whole = sheet.drop_duplicates(options["collapse"]) if options["collapse"] else sheet

    problems, typed = Problems(), {}
    for column in columns:
        with problems.collecting():
            uses = [variable for variable in coding.variables if variable.column == column]
            cells = selection.samples[column].astype(str)
            typed[column] = _typed(cells, whole[column], uses, options, source_of(sheet))
    for problem in _spelling_problems(sheet, selection.members, needed, options):
        problems.add(problem)
    problems.raise_if_any()

    samples = selection.samples.copy()
    for column, values in typed.items():
        samples[column] = values
    samples.attrs = {}
    draft = Design(
        formula=options["design"],
        samples=samples,
        columns=columns,
        matrix=np.empty((len(samples), 0)),
        coefficients=(),
        members=selection.members,
        block_column=block,
        coding=coding,
    )
    design = redesign(draft, samples)
    _check_blocks(design)
    return replace(design, notes=(*selection.notes, *_notes(design, options)))


def redesign(design: Design, samples: pd.DataFrame) -> Design:
    """The same model for a shuffled or reduced copy of `design.samples`. Contrasts must be built anew."""
    samples = samples.copy()
    for column in design.columns:
        if isinstance(design.samples[column].dtype, pd.CategoricalDtype):
            samples[column] = _factor(samples[column])
    variables = tuple(variable.learned(samples[variable.column]) for variable in design.coding.variables)
    coding = Coding(variables, design.coding.terms)
    _check_size(coding)
    matrix = coding.matrix(coding.standardized(samples), len(samples))
    aliasing = find_aliases(matrix)
    kept = np.flatnonzero(aliasing.kept)
    names, terms = coding.names(), [coding.columns_of(term) for term, _ in coding.cells()]
    block = design.block_column
    return replace(
        design,
        samples=samples,
        matrix=np.ascontiguousarray(matrix[:, kept]),
        coefficients=tuple(names[j] for j in kept),
        terms=tuple(terms[j] for j in kept),
        block=np.unique(samples[block].to_numpy(str), return_inverse=True)[1] if block else None,
        members={name: design.members.get(name, (name,)) for name in samples.index.tolist()},
        coding=coding,
        aliasing=aliasing,
    )


def _checked_names(sheet: pd.DataFrame, options: Options) -> Coding:
    problems, coding = Problems(), Coding((), ())
    with problems.collecting("design"):
        coding = parse_formula(options["design"], list(sheet.columns))
    for key in ("block", "collapse", "library_size", "numeric", "categorical"):
        for column in [options[key]] if isinstance(options[key], str) else options[key] or ():
            with problems.collecting(key):
                require_column(column, sheet.columns)
    problems.raise_if_any()
    return coding


def _typed(
    cells: pd.Series, whole_column: pd.Series, uses: list[Variable], options: Options, source: str
) -> pd.Series:
    declared = {variable.declared for variable in uses} - {""}
    declared = declared or {kind for kind in ("numeric", "categorical") if cells.name in options[kind]}
    if len(declared) > 1:
        raise InputError(f"design: '{cells.name}' is used both as a factor and as a number. Keep one.")
    kind = declared.pop() if declared else inferred_type(cells.tolist(), whole_column.tolist())
    if kind is None:
        raise InputError(f"{source}: {type_question(cells)}")
    if kind == "categorical":
        return _factor(cells)
    numbers = numbers_of(cells, source, "since the design takes it as numeric")
    for variable in uses:
        undefined = ~np.isfinite(variable.transformed(numbers.to_numpy()))
        if undefined.any():
            raise InputError(
                f"design: {variable.label} is undefined for {listed(numbers.index[undefined])}, where "
                f"'{cells.name}' is {numbers[undefined].iloc[0]:g}. Add a constant, as in "
                f"{variable.transform}({cells.name} + 1), or leave the samples out."
            )
        if variable.basis in CURVES and numbers.nunique() <= variable.width:
            raise InputError(
                f"design: {variable.label} needs more than {variable.width} different values, but "
                f"'{cells.name}' has {numbers.nunique()}. Ask for fewer, or use factor({cells.name})."
            )
    return numbers


def _factor(cells: pd.Series) -> pd.Series:
    """With the levels that occur, and no others."""
    values = cells.tolist()
    levels = sorted_levels(values)
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.categories.tolist() == levels:
        return cells
    position = {level: i for i, level in enumerate(levels)}
    codes = np.array([position[value] for value in values], int)
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(levels), validate=False), cells.index)


def _spelling_problems(
    sheet: pd.DataFrame, members: Mapping[str, tuple[str, ...]], needed: list[str], options: Options
) -> Iterator[str]:
    """WT beside wt, or one `contorl`, is a slip, unless the user has listed the column, as for genotypes."""
    selected, names = {name for names in members.values() for name in names}, sheet.index.tolist()
    used = {*needed, options["collapse"], *options["subset"]}.difference(options["categorical"])
    for column in (column for column in sheet if column in used):
        cells = zip(sheet[column].tolist(), names, strict=True)
        sample_with = {
            level: name for level, name in cells if name in selected or column in options["subset"]
        }
        slips = [
            joined(f"'{level}' (sample '{sample_with[level]}')" for level in levels)
            + " differ only in letter case"
            for levels in case_variants(sample_with)
        ]
        slips += [
            f"only sample '{sample_with[level]}' has '{level}', which looks like a slip for '{meant}'"
            for level, meant in misspellings(sheet[column].tolist()).items()
            if level in sample_with
        ]
        for slip in slips:
            yield (
                f"{source_of(sheet)}: in column '{column}', {slip}. Spell them alike; or, if they are "
                f"different groups, add `categorical: [{column}]`."
            )


def _check_size(coding: Coding) -> None:
    widths = {coding.label(term): coding.width(term) for term in coding.terms}
    if sum(widths.values()) > MAX_COLUMNS:
        raise InputError(
            f"design: it has {sum(widths.values()):,} coefficients, most of them for "
            f"'{max(widths, key=widths.__getitem__)}', and the limit is {MAX_COLUMNS:,}. List a measurement "
            "under `numeric`; move subjects out of the design, to `block` with `method: voom`."
        )


def _check_blocks(design: Design) -> None:
    if design.block is None:
        return
    column, count = design.block_column, int(design.block.max()) + 1
    if count == len(design.block):
        raise InputError(
            f"block: no two samples share a value of '{column}', so none are correlated. Remove it."
        )
    rank = design.matrix.shape[1]
    if count <= rank:
        indicators = design.block[:, None] == np.arange(count)
        if not find_aliases(np.hstack([design.matrix, indicators])).kept[rank:].any():
            raise InputError(
                f"block: the design already fits a mean for each value of '{column}', so no correlation is "
                f"left to estimate. Use '{column}' in `design` or in `block`, not both; a comparison "
                "between blocks needs several of them in a group."
            )


def _notes(design: Design, options: Options) -> Iterator[str]:
    for variable in design.coding.variables:
        column = variable.column
        guessed = not variable.declared and column not in options["categorical"]
        if len(set(design.samples[column].tolist())) == 1:
            yield f"'{column}' is the same in all samples, so the design cannot see an effect of it."
        elif guessed and variable.levels and all(level.isdigit() for level in variable.levels):
            yield f"The numbers in '{column}' are taken as {len(variable.levels)} categories."
    cells = zip(design.coding.cells(), design.aliasing.kept, strict=True)
    aliased = [design.coding.label(term) for (term, _), kept in cells if not kept]
    if aliased:
        yield (
            f"The model leaves out {counted(len(aliased), 'coefficient')} of "
            f"{listed(dict.fromkeys(aliased))} that the samples cannot tell apart from others (empty cells, "
            f"nesting or confounding)."
        )
