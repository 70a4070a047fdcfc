"""Every form of contrast as a matrix over the design's coefficients, with a sentence and the groups compared.

A comparison is a difference between the model's rows for imagined samples (Searle, Speed and Milliken 1980,
doi:10.1080/00031305.1980.10483031), so it does not depend on which level is the baseline. It is formed over
all the columns of the coding, and can be estimated if it gives the aliased ones the weights that they imply.
"""

import re
from dataclasses import dataclass, field

import numpy as np

from countflow.analysis.coding import Variable
from countflow.analysis.columns import match_level
from countflow.analysis.confounding import nested_subjects, why_not_estimable
from countflow.analysis.contrast_specs import gather_specs
from countflow.analysis.design_columns import interacting, levels_of, samples_with
from countflow.analysis.dropped_terms import dropped_terms
from countflow.analysis.types import Contrast, Design, Options, Spec
from countflow.arrays import Floats, Mask
from countflow.errors import InputError, Problems, did_you_mean, listed
from countflow.wording import joined

ESTIMABLE_WITHIN = 1e-7  # relative to the contrast's largest weight
ROUNDING_NOISE = 1e-12


@dataclass(frozen=True)
class _Effect:
    """One fold change, over all the columns of the coding."""

    row: Floats
    phrase: str
    positive: str  # completes "Positive means ..."
    columns: tuple[str, ...]
    groups: dict[str, Mask] = field(default_factory=dict)


def resolve_contrasts(design: Design, options: Options) -> dict[str, Contrast]:
    """All the contrasts of an analysis, by name."""
    problems = Problems()
    contrasts = gather_contrasts(design, options, problems)
    problems.raise_if_any()
    return contrasts


def gather_contrasts(design: Design, options: Options, problems: Problems) -> dict[str, Contrast]:
    """As `resolve_contrasts`, but what is wrong goes to `problems`, and the rest is returned."""
    contrasts, reasons = {}, set()
    for name, spec in gather_specs(design, options, problems).items():
        try:
            contrasts[name] = build_contrast(design, name, spec)
        except InputError as error:
            if str(error) not in reasons:  # `each` and `by` would repeat one many times
                problems.add(f"contrast '{name}': {error}")
            reasons.add(str(error))
    return contrasts


def build_contrast(design: Design, name: str, spec: Spec) -> Contrast:
    """One contrast, from a specification that `gather_specs` made."""
    threshold = spec["lfc_threshold"]
    if "drop" in spec:
        matrix, sentence, columns, groups = dropped_terms(design, spec["drop"])
    else:
        _check_nesting(design, spec)
        effect = _effect(design, spec)
        matrix, columns, groups = _estimable(design, spec, effect), effect.columns, effect.groups
        sentence = f"{effect.phrase[0].upper()}{effect.phrase[1:]}. Positive means {effect.positive}."
    if threshold and len(matrix) > 1:
        raise InputError(
            "it tests several coefficients at once, so it has no fold change to hold against "
            "`lfc_threshold`. Give this contrast `lfc_threshold: 0`."
        )
    if threshold:
        sentence += f" The test asks whether the absolute log2 fold change exceeds {threshold:g}."
    if skipped := spec.get("skipped"):
        sentence += f" There is no {listed(skipped)}: a group to compare has no sample there."
    matrix = np.where(np.abs(matrix) > ROUNDING_NOISE * np.abs(matrix).max(), matrix, 0.0)
    return Contrast(name, matrix, sentence, columns, groups, threshold, spec)


def _check_nesting(design: Design, spec: Spec) -> None:
    parts = spec.get("difference", [])
    if parts and "compare" in parts[0] and parts[0]["compare"] == parts[1].get("compare"):
        return  # the subjects' own means cancel
    for part in parts:
        _check_nesting(design, part)
    compared = spec.get("compare") or spec.get("rest")
    if compared and (why := nested_subjects(design, compared[0])):
        raise InputError(why)


def _estimable(design: Design, spec: Spec, effect: _Effect) -> Floats:
    kept, row = design.aliasing.kept, effect.row
    largest = np.abs(row).max(initial=0)
    if "difference" in spec and largest <= ESTIMABLE_WITHIN * _largest_weight(design, spec):
        raise InputError(
            f"its two parts are the same in '{design.formula}', so their difference is zero for every gene. "
            "For an interaction, the design needs one, as in a * b."
        )
    mismatch = np.abs(row[~kept] - row[kept] @ design.aliasing.weights).max(initial=0)
    if largest == 0 or mismatch > ESTIMABLE_WITHIN * largest:
        raise InputError(why_not_estimable(design, effect.columns, spec))
    return row[None, kept]


def _largest_weight(design: Design, spec: Spec) -> float:
    return max(np.abs(_effect(design, part).row).max() for part in spec["difference"])


def _effect(design: Design, spec: Spec, in_difference: bool = False) -> _Effect:
    if "weights" in spec:
        return _weighted(design, spec["weights"])
    if "difference" in spec:
        first, second = (_effect(design, part, in_difference=True) for part in spec["difference"])
        strata = [part.get("at", {}) for part in spec["difference"]]
        varied = [
            column for column in strata[0] | strata[1] if strata[0].get(column) != strata[1].get(column)
        ]
        return _Effect(
            first.row - second.row,
            f"the difference between two log2 fold changes: ({first.phrase}) minus ({second.phrase})",
            "that the first is greater: a larger rise, or a smaller fall",
            tuple(dict.fromkeys([*first.columns, *second.columns, *varied])),
            first.groups | second.groups,
        )
    column, *levels = spec.get("compare") or spec.get("rest") or [spec["slope"]]
    where = _where(design, column, spec["at"])
    if "slope" in spec:
        variable = next(v for v in design.coding.variables if v.column == column)
        step, index = 1 / variable.units[None, :], design.coding.variables.index(variable)
        row = _row(design, column, spec["at"], {index: step}, {index: 0 * step})
        return _Effect(row, f"the change {_per(variable)}{where}", f"rising with {column}", (column,))
    return _comparison(design, column, levels, spec["at"], where, in_difference)


def _comparison(
    design: Design, column: str, levels: list, at: Spec, where: str, in_difference: bool
) -> _Effect:
    level, references = levels[0], levels[1:] or [v for v in levels_of(design, column) if v != levels[0]]
    sides = [_mean_values(design, column, values) for values in ([level], references)]
    row = _row(design, column, at, *sides)
    if not isinstance(level, str):
        phrase = f"the fitted curve at {column} {level:g} against {references[0]:g}{where}"
        return _Effect(row, phrase, f"higher at {level:g}", (column,))
    other = levels[1] if levels[1:] else "the other levels"
    strata = {name: [value] for name, value in at.items() if isinstance(value, str)}
    suffix = "".join(f", {name}={at[name]}" for name in strata) if in_difference else ""
    groups = {
        label + suffix: mask
        for label, members in ((level, [level]), (other, references))
        if (mask := samples_with(design, strata | {column: members})).any()
    }
    against = other if levels[1:] else "the mean of the other levels"
    phrase = f"the effect of {column}, {level} against {against}{where}"
    return _Effect(row, phrase, f"higher in {level} than in {other}", (column,), groups)


def _mean_values(design: Design, column: str, values: list) -> dict[int, Floats]:
    """The column's variables, each averaged over imagined samples with these values."""
    if levels := levels_of(design, column):
        values = [match_level(value, levels, f"a level of '{column}' in this analysis") for value in values]
    return {
        i: variable.standardized(np.array(values, dtype=object)).mean(axis=0, keepdims=True)
        for i, variable in enumerate(design.coding.variables)
        if variable.column == column
    }


def _row(design: Design, column: str, at: Spec, high: dict[int, Floats], low: dict[int, Floats]) -> Floats:
    """The change in the model's row from `low` to `high`, with the columns that interact held or averaged."""
    held: dict[int, Floats] = {}
    for other in interacting(design, column):
        average = list(levels_of(design, other)) or [design.samples[other].mean()]
        held |= _mean_values(design, other, [at[other]] if other in at else average)
    return (design.coding.matrix(held | high, 1) - design.coding.matrix(held | low, 1))[0]


def _where(design: Design, column: str, at: Spec) -> str:
    places = []
    for other in interacting(design, column):
        if other in at:
            value = at[other] if isinstance(at[other], str) else f"{at[other]:.12g}"
            places.append(f"where {other} is {value}")
        elif levels := levels_of(design, other):
            places += [f"averaged over the {len(levels)} levels of {other}"] * (len(levels) > 1)
        else:
            places.append(f"at the mean of {other} ({design.samples[other].mean():.6g})")
    return f", {joined(places, None)}" if places else ""


def _per(variable: Variable) -> str:
    if variable.basis == "scale":
        return f"per standard deviation of {variable.column} ({variable.spreads[0]:.4g})"
    return f"per unit of {variable.label}"


def _weighted(design: Design, weights: dict[str, float]) -> _Effect:
    """Weights are of R's coefficients, whose covariates are neither centred nor scaled."""
    coding, names = design.coding, design.coding.names()
    wanted = np.zeros(len(names))
    for name, weight in weights.items():
        wanted[_coefficient(name, names)] += weight
    if not wanted.any():
        raise InputError("all its weights are zero. Give at least one coefficient a weight.")
    used = [term for (term, _), weight in zip(coding.cells(), wanted, strict=True) if weight]
    columns = tuple(dict.fromkeys(column for term in used for column in coding.columns_of(term)))
    row = wanted
    if not all(variable.levels for variable in coding.variables):
        # Find the combination of samples that estimates the sum, and apply it to the matrix that is fitted.
        values, rows = coding.standardized(design.samples), len(design.samples)
        raw = coding.matrix(values, rows, as_in_r=True)
        norms = np.linalg.norm(raw, axis=0).clip(min=np.finfo(float).tiny ** 0.25)
        left, singular, right = np.linalg.svd(raw / norms, full_matrices=False)
        rank, target = design.matrix.shape[1], wanted / norms
        along = right[:rank] @ target
        if np.linalg.norm(target - along @ right[:rank]) > ESTIMABLE_WITHIN * np.linalg.norm(target):
            raise InputError(why_not_estimable(design, columns, {}))
        row = left[:, :rank] @ (along / singular[:rank]) @ coding.matrix(values, rows)
    if levels := _two_levels(design, columns, row):
        return _comparison(design, columns[0], levels, {}, where="", in_difference=False)
    total = " ".join(f"{weight:+g} x {name}" for name, weight in weights.items() if weight)
    return _Effect(row, f"the sum of coefficients {total}", "that this sum is above zero", columns)


def _two_levels(design: Design, columns: tuple[str, ...], row: Floats) -> list[str]:
    """The level and the reference, if the weights are only another way to compare them."""
    if len(columns) != 1 or interacting(design, columns[0]) or not (levels := levels_of(design, columns[0])):
        return []
    index = [variable.column for variable in design.coding.variables].index(columns[0])
    rows = design.coding.matrix({index: np.eye(len(levels))}, len(levels))
    shares = np.linalg.lstsq(rows.T, row, rcond=None)[0]
    high, low = int(shares.argmax()), int(shares.argmin())
    return [levels[high], levels[low]] if np.allclose(rows[high] - rows[low], row, rtol=0, atol=1e-9) else []


def _coefficient(name: str, names: list[str]) -> int:
    """Also finds a name that R's make.names has filled with dots."""
    matches = [j for j, known in enumerate(names) if known == name]
    matches = matches or [j for j, known in enumerate(names) if re.sub(r"\W", ".", known) == name]
    if len(matches) > 1:
        raise InputError(f"several coefficients are called '{name}'. Rename a column or a level.")
    if not matches:
        raise InputError(
            f"'{name}' is not a coefficient of the design, which has {listed(names, 20)}."
            f"{did_you_mean(name, names)}"
        )
    return matches[0]
