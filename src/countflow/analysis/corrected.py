"""Transformed values without unwanted factors and known batches: for plots and export, never for a test."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from countflow.analysis.types import Contrast, Design, Model
from countflow.arrays import Floats
from countflow.threads import in_single_precision


def known_batches(design: Design, contrasts: Iterable[Contrast]) -> tuple[str, ...]:
    """The design's columns that no contrast tests, and that interact with none that is tested."""
    kept = {column for contrast in contrasts for column in contrast.columns}
    for _ in design.columns:
        kept.update(*(term for term in design.terms if kept.intersection(term)))
    return tuple(column for column in design.columns if column not in kept)


def removal(design: Design, factors: Floats, batches: tuple[str, ...]) -> tuple[Floats, Floats]:
    """The pair (estimate, unwanted), with which corrected = values - values @ estimate @ unwanted.

    The unwanted effects are fitted beside the whole design, as in limma's removeBatchEffect, and centred, so
    that each gene keeps its mean.
    """
    matrix = np.hstack([design.matrix, factors])
    removed = [bool(term) and set(term) <= set(batches) for term in design.terms] + [True] * factors.shape[1]
    estimate = np.asarray(np.linalg.pinv(matrix), float)
    return estimate[removed].T, (matrix - matrix.mean(axis=0))[:, removed].T


def correct(values: NDArray[np.floating], estimate: Floats, unwanted: Floats) -> Floats:
    return values - values @ estimate @ unwanted


def corrected_matrix(
    model: Model, transformed: NDArray[np.float32], contrasts: Mapping[str, Contrast]
) -> NDArray[np.float32]:
    """Tested genes x samples, without the model's factors and known batches."""
    design = model.experiment.design
    operator = removal(design, model.unwanted.factors, known_batches(design, contrasts.values()))
    return in_single_precision(lambda rows: correct(transformed[rows], *operator), transformed.shape)
