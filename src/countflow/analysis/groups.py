"""Designs that are a plain set of groups, which is all that `edger-exact` and `deseq1` can test."""

import numpy as np

from countflow.analysis.types import Contrast, Design
from countflow.arrays import Integers, Mask
from countflow.errors import InputError
from countflow.stats.selection import distinct_rows

_REMEDY = "Use `method: edger-ql`, `edger-lrt`, `deseq2` or `voom`."


def groups_of(design: Design, method: str) -> Integers:
    """Each sample's group, numbered from zero."""
    distinct, groups = distinct_rows(design.matrix)
    if len(distinct) > design.matrix.shape[1]:
        raise InputError(
            f"`{method}` compares plain groups, so it cannot fit '{design.formula}', which adjusts for a "
            f"batch, a pairing or a covariate. {_REMEDY}"
        )
    return groups


def compared_groups(design: Design, contrast: Contrast, method: str) -> tuple[Mask, Mask]:
    """The samples of the group that is higher under a positive fold change, and of the reference."""
    groups = groups_of(design, method)
    if contrast.is_directed:
        firsts = np.unique(groups, return_index=True)[1]
        weights = np.linalg.solve(design.matrix[firsts].T, contrast.matrix[0])
        if np.allclose(np.sort(weights), [-1, *np.zeros(max(len(weights) - 2, 0)), 1], atol=1e-8):
            return groups == weights.argmax(), groups == weights.argmin()
    raise InputError(
        f"`{method}` compares one group with one other, which '{contrast.name}' does not. {_REMEDY}"
    )
