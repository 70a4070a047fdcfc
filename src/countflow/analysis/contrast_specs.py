"""From the contrasts of a config to specifications: one a contrast, small, and complete in themselves.

A specification is a JSON dict in the config's own words, but with levels spelled as the sheet has them, with
`each` and `by` expanded, and with the parts of a `difference` written out. `each` against the rest becomes
{"rest": [column, level]}. The first of a family lists, as "skipped", those that have no samples.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any

import numpy as np

from countflow.analysis.coding import CURVES, Coding, Term
from countflow.analysis.columns import NUMBER, match_level
from countflow.analysis.confounding import between_subjects
from countflow.analysis.design_columns import interacting, is_curved, levels_of, samples_with
from countflow.analysis.formula import parse_formula
from countflow.analysis.types import Design, Options, Spec
from countflow.errors import InputError, Problems, did_you_mean, listed
from countflow.wording import joined

MAX_CONTRASTS = 2_500  # from one entry of the config; all pairs of 70 levels
LONGEST_LEVEL_IN_NAME = 40


def gather_specs(design: Design, options: Options, problems: Problems) -> dict[str, Spec]:
    """Each contrast's specification, by its final name. What is wrong goes to `problems`."""
    written, specs, taken = options["contrasts"] or {}, {}, set()
    for name, contrast in written.items():
        with problems.collecting(f"contrast '{name}'"):
            own = contrast["lfc_threshold"]
            threshold = float(options["lfc_threshold"] if own is None else own)
            for suffix, spec in _without_empty(design, name, _expanded(design, contrast, written)).items():
                if (name + suffix).casefold() in taken:
                    raise InputError(f"the name '{name + suffix}' is made twice. Rename a contrast.")
                taken.add((name + suffix).casefold())
                specs[name + suffix] = spec | {"lfc_threshold": threshold}
    return specs


def _expanded(
    design: Design, contrast: Mapping[str, Any], written: Mapping[str, Any], depth: int = 0
) -> dict[str, Spec]:
    """Specifications by the suffix of their name."""
    if contrast["difference"]:
        parts = [_part(design, part, written, depth + 1) for part in contrast["difference"]]
        return {"": {"difference": parts}}
    if contrast["drop"]:
        return {"": {"drop": _dropped_terms(design, contrast["drop"])}}
    if contrast["weights"]:
        return {"": {"weights": dict(sorted(contrast["weights"].items()))}}
    column, effects = _effects(design, contrast)
    strata = _strata(design, column, contrast, alone=depth == 0)
    if len(effects) * len(strata) > MAX_CONTRASTS:
        raise InputError(f"it expands to more than {MAX_CONTRASTS:,} contrasts. Use `subset`, or `drop`.")
    return {a + b: effect | stratum for a, effect in effects.items() for b, stratum in strata.items()}


def _without_empty(design: Design, name: str, specs: dict[str, Spec]) -> dict[str, Spec]:
    """An empty cell, such as a treatment at a shared time zero, has nothing to compare."""
    kept = {suffix: spec for suffix, spec in specs.items() if suffix and _has_samples(design, spec)}
    if not kept or len(kept) == len(specs):
        return specs
    first = next(iter(kept))
    skipped = [name + suffix for suffix in specs if suffix not in kept]
    return kept | {first: kept[first] | {"skipped": skipped}}


def _part(design: Design, part: Any, written: Mapping[str, Any], depth: int) -> Spec:
    if depth > len(written) + 2:
        raise InputError("`difference` is nested too deeply, or is defined by way of itself.")
    if not isinstance(part, str) or part in written:
        specs = _expanded(design, written[part] if isinstance(part, str) else part, written, depth)
    else:
        families = [
            name for name in written if part.startswith(f"{name}.") and not written[name]["difference"]
        ]
        made = {
            name + suffix: spec
            for name in families
            for suffix, spec in _expanded(design, written[name], written, depth).items()
        }
        if part not in made:
            raise InputError(f"`difference` names '{part}', which is no contrast.{did_you_mean(part, made)}")
        specs = {"": made[part]}
    if list(specs) != [""] or "drop" in specs[""]:
        raise InputError(
            "each part of a `difference` must be one fold change, without `each`, `by` or `drop`."
        )
    return specs[""]


def _effects(design: Design, contrast: Mapping[str, Any]) -> tuple[str, dict[str, Spec]]:
    if contrast["slope"]:
        column = _sloped_column(design, contrast["slope"])
        return column, {"": {"slope": column}}
    column, *values = contrast["compare"] or [contrast["each"]]
    if not isinstance(column, str):
        column = match_level(column, design.columns, "a column of the design")
    levels = levels_of(design, column)
    if not levels and not (values and is_curved(design, column)):
        raise InputError(
            f"'{column}' is numeric, so it has no levels to compare. Test {{slope: {column}}}, "
            f"or list it under `categorical`."
        )
    if not values:
        return column, _each(column, levels, contrast["against"])
    level, reference = (_value(design, column, value) for value in values)
    if level == reference:
        raise InputError(f"it compares '{level}' with itself. Name two levels of '{column}'.")
    return column, {"": {"compare": [column, level, reference]}}


def _sloped_column(design: Design, name: str) -> str:
    column = next((v.column for v in design.coding.variables if _unspaced(v.label) == _unspaced(name)), name)
    if levels := levels_of(design, column):
        raise InputError(
            f"'{column}' is categorical ({listed(levels, most=5)}), so it has no slope. List it under "
            "`numeric`, or compare two of its levels."
        )
    if is_curved(design, column):
        raise InputError(
            f"the design fits a curve to '{column}', which has no one slope. Test all of it with "
            f"{{drop: {column}}}, or compare two of its values: [{column}, value, reference]."
        )
    return column


def _unspaced(text: str) -> str:
    return "".join(text.split()) if "(" in text else text


def _each(column: str, levels: tuple[str, ...], against: Any) -> dict[str, Spec]:
    if len(levels) < 2:
        raise InputError(f"'{column}' is '{levels[0]}' in all samples, so there is nothing to compare.")
    if against in ("pairs", "rest") and against in levels:
        raise InputError(
            f"`against: {against}` is ambiguous, since '{against}' is also a level of '{column}'. "
            f"Write the contrasts out as [{column}, level, reference], or rename the level."
        )
    safe = _file_names(levels)
    if against == "rest":
        return {f".{safe[level]}_vs_rest": {"rest": [column, level]} for level in levels}
    if against == "pairs":
        pairs = [(level, reference) for reference, level in combinations(levels, 2)]
    else:
        reference = match_level(against, levels, f"`pairs`, `rest` or a level of '{column}'")
        pairs = [(level, reference) for level in levels if level != reference]
    specs = {f".{safe[a]}_vs_{safe[b]}": {"compare": [column, a, b]} for a, b in pairs}
    if len(specs) < len(pairs):
        raise InputError(
            f"levels of '{column}' hold '_vs_', which gives two contrasts one name. Rename them."
        )
    return specs


def _file_names(levels: Iterable[str]) -> dict[str, str]:
    """A safe name for each level. Those that would be alike get a checksum of their true spelling."""
    safe = {level: re.sub(r"[^A-Za-z0-9_.-]", "_", level)[:LONGEST_LEVEL_IN_NAME] for level in levels}
    uses = Counter(name.casefold() for name in safe.values())
    for level, name in safe.items():
        if uses[name.casefold()] > 1:
            safe[level] = f"{name}-{hashlib.sha256(level.encode()).hexdigest()[:6]}"
    return safe


def _value(design: Design, column: str, value: Any) -> str | float:
    if levels := levels_of(design, column):
        return match_level(value, levels, f"a level of '{column}' in this analysis")
    if not NUMBER.fullmatch(str(value)):
        raise InputError(f"'{column}' is numeric, so '{value}' must be a number.")
    for variable in (variable for variable in design.coding.variables if variable.column == column):
        if not np.isfinite(variable.transformed(np.array([float(value)]))).all():
            raise InputError(f"{variable.label} is undefined at {value}. Choose another value.")
        low, high = design.samples[column].min(), design.samples[column].max()
        if variable.basis in CURVES and not low <= float(value) <= high:
            raise InputError(f"the curve for '{column}' runs from {low:g} to {high:g}. Choose a value there.")
    return float(value)


def _strata(design: Design, column: str, contrast: Mapping[str, Any], *, alone: bool) -> dict[str, Spec]:
    """Where the effect is taken. A column that interacts and is not in "at" is averaged over."""
    others, by = interacting(design, column), contrast["by"]
    named = [*(contrast["at"] or {}), *([by] if by else [])]
    for other in named:
        levels_of(design, other)
        if other == column or named.count(other) > 1:
            raise InputError(f"'{other}' is named twice in it. Keep one.")
        if other not in others:
            raise InputError(
                f"'{column}' does not interact with '{other}' in '{design.formula}', so its effect is the "
                f"same at every value. Remove '{other}' from the contrast, or add {column}:{other} to the "
                f"design."
            )
    unsettled = [other for other in others if other not in named and len(levels_of(design, other)) != 1]
    if unsettled and not contrast["average"]:
        hopeless = between_subjects(design, column) if alone else ""
        raise InputError(hopeless or _which_is_meant(design, column, unsettled))
    at = {other: _value(design, other, value) for other, value in sorted((contrast["at"] or {}).items())}
    if not by:
        return {"": {"at": at}}
    if not levels_of(design, by):
        raise InputError(
            f"`by` needs levels, but '{by}' is numeric. Use `at`, or list it under `categorical`."
        )
    return {
        f".{name}": {"at": at | {by: level}} for level, name in _file_names(levels_of(design, by)).items()
    }


def _which_is_meant(design: Design, column: str, others: list[str]) -> str:
    other = others[0]
    levels = levels_of(design, other)
    example = f'"{levels[0]}"' if levels else f"{design.samples[other].median():g}"
    each = f", `by: {other}` for a contrast at each level" if levels else ""
    return (
        f"in '{design.formula}' the effect of '{column}' depends on {joined(repr(o) for o in others)}. "
        f"Which is meant? In the long form of the contrast, as in {{compare: [...], at: ...}}, add "
        f"`at: {{{other}: {example}}}` for one value{each}, or `average: true`."
    )


def _has_samples(design: Design, spec: Spec) -> bool:
    at = {column: [level] for column, level in spec["at"].items() if isinstance(level, str)}
    column, *compared = spec.get("compare") or spec.get("rest") or [spec["slope"]]
    cells = [at | {column: [level]} for level in compared if isinstance(level, str)] or [at]
    return not at or all(samples_with(design, cell).any() for cell in cells)


def _dropped_terms(design: Design, texts: list[str]) -> list[str]:
    coding = design.coding
    dropped: list[Term] = []
    for text in texts:
        asked = parse_formula(text, list(design.samples.columns))
        for term in filter(None, asked.terms):
            dropped += _terms_called(coding, asked, term)
    if not dropped:
        raise InputError(f"`drop` names no term. The design has {listed(map(coding.label, coding.terms))}.")
    for higher in (term for term in coding.terms if term not in dropped):
        for term in (term for term in dropped if set(term) < set(higher)):
            both = f'["{coding.label(term)}", "{coding.label(higher)}"]'
            raise InputError(
                f"'{coding.label(term)}' cannot be dropped while '{coding.label(higher)}' needs it. "
                f"For any effect of it, drop both: {{drop: {both}}}."
            )
    return [coding.label(term) for term in coding.terms if term in dropped]


def _terms_called(coding: Coding, asked: Coding, term: Term) -> list[Term]:
    """The design's terms with these labels, or with these columns: `time` stands for `ns(time, 3)` too."""
    labels = {asked.variables[i].label for i in term}
    terms = [own for own in coding.terms if set(coding.columns_of(own)) == labels]
    terms = terms or [own for own in coding.terms if {coding.variables[i].label for i in own} == labels]
    if not terms:
        known = [coding.label(own) for own in coding.terms if own]
        raise InputError(f"'{asked.label(term)}' is not a term of the design, which has {listed(known, 20)}.")
    return terms
