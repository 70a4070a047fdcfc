"""The contrast that is zero exactly where the design without some terms would do."""

from math import prod

import numpy as np

from countflow.analysis.coding import CURVES, Coding, Term, by_degree, find_aliases
from countflow.analysis.confounding import why_not_estimable
from countflow.analysis.types import Design
from countflow.arrays import Floats, Mask
from countflow.errors import InputError
from countflow.wording import counted, joined

MOST_GROUPS = 24  # each group is a column of genes.tsv


def dropped_terms(design: Design, labels: list[str]) -> tuple[Floats, str, tuple[str, ...], dict[str, Mask]]:
    """The matrix, sentence, columns and groups of the contrast."""
    coding = design.coding
    dropped = [term for term in coding.terms if term and coding.label(term) in labels]
    columns = tuple(dict.fromkeys(column for term in dropped for column in coding.columns_of(term)))
    # `~ 0 + group` without group still has a mean.
    remaining = [()] * coding.spans(set()) + [term for term in coding.terms if term not in dropped]
    reduced = Coding(coding.variables, by_degree(remaining))
    # The dropped terms are coded after the others, so that their coefficients are what they add.
    extended = Coding(coding.variables, (*reduced.terms, *dropped))
    values, rows = coding.standardized(design.samples), len(design.samples)
    base = reduced.matrix(values, rows)
    first_added = sum(map(extended.width, reduced.terms))
    candidates = np.hstack([base, extended.matrix(values, rows)[:, first_added:]])
    kept = find_aliases(candidates).kept
    added = np.flatnonzero(kept[base.shape[1] :]) + first_added
    if not len(added):
        raise InputError(why_not_estimable(design, columns, {}))
    basis = candidates[:, kept]
    matrix = np.linalg.solve(basis.T @ basis, basis.T @ design.matrix)[-len(added) :].astype(float)

    rest = " + ".join(coding.label(term) for term in reduced.terms if term) or "1"
    sentence = f"Any effect of {joined(labels, None)}, beyond what ~ {rest} explains"
    if len(added) > 1:
        sentence += f". It tests {counted(len(added), 'coefficient')} at once, so it has no direction."
    else:
        term, cell = list(extended.cells())[added[0]]
        matrix /= prod(coding.variables[i].units[0] for i in term if not coding.variables[i].levels)
        sentence += f". Positive means {_direction(coding, term, cell)}."
    return matrix, sentence, columns, _groups(design, columns)


def _direction(coding: Coding, term: Term, cell: tuple[str, ...]) -> str:
    steps = []
    for i, level in zip(term, cell, strict=True):
        variable = coding.variables[i]
        if variable.levels:
            others = [other for other in variable.levels if other != level]
            steps.append(
                f"from {others[0] if len(others) == 1 else 'other levels'} to {level} in {variable.column}"
            )
        else:
            steps.append(f"{'along' if variable.basis in CURVES else 'per unit of'} {variable.label}")
    if len(steps) == 1:
        return f"a rise {steps[0]}"
    return f"that the change {steps[0]} grows {joined(steps[1:])}"


def _groups(design: Design, columns: tuple[str, ...]) -> dict[str, Mask]:
    """The cells of the factors that are tested, with the first level last."""
    factors = design.samples[list(columns)].select_dtypes("category")
    if factors.shape[1] < len(columns):
        return {}
    cells = factors.drop_duplicates().sort_values(list(columns), ascending=False)
    if len(cells) > MOST_GROUPS:
        return {}

    def label(first: str, *others: str) -> str:
        return first + "".join(f", {name}={level}" for name, level in zip(columns[1:], others, strict=True))

    return {label(*cell): (factors.to_numpy() == cell).all(axis=1) for cell in cells.to_numpy()}
