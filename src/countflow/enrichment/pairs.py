"""Which samples GAGE compares with which. It follows from the design, and is checked before any fit."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from countflow.analysis.types import Contrast, Design
from countflow.arrays import Integers
from countflow.errors import InputError

MOST_COMPARISONS = 2500  # 50 against 50; each costs a pass over all sets


def sample_pairs(design: Design, contrast: Contrast, method: Mapping[str, Any]) -> list[tuple[Any, Any]]:
    """The position of each sample and of its reference, in a contrast of two groups. Empty for `as.group`."""
    samples, references = map(np.flatnonzero, contrast.groups.values())
    if method["compare"] == "paired":
        return list(zip(samples, _partners(design, method["pairs"], samples, references), strict=True))
    if method["compare"] != "unpaired":
        return []
    if len(samples) * len(references) > MOST_COMPARISONS:
        raise InputError(
            f"enrichment: `compare: unpaired` would compare {len(samples) * len(references):,} pairs of "
            f"samples, and the limit is {MOST_COMPARISONS:,}. Use `compare: as.group`."
        )
    return list(product(samples, references))


def _partners(design: Design, column: str | None, samples: Integers, references: Integers) -> Integers:
    """The reference of each sample: the one that shares its value in the column, or in some design column."""
    for name in [column] if column else design.columns:
        ours, theirs = (
            pd.Index(design.samples[name].iloc[group].astype(str)) for group in (samples, references)
        )
        if ours.is_unique and theirs.is_unique and set(ours) == set(theirs) and len(ours) == len(theirs):
            return references[theirs.get_indexer(ours)]
    raise InputError(
        "enrichment: `compare: paired` needs a column whose every value has one sample in each of the two "
        f"groups, and {f'{column!r} is not one' if column else 'the design has none'}. Name it as `pairs`, "
        "or use `compare: as.group`."
    )
