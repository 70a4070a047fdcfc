"""What the steps of an analysis hand to each other. Importing this module loads no kernel."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd

from countflow.analysis.coding import Aliasing, Coding
from countflow.arrays import CountArray, Floats, Integers, Mask
from countflow.counts import Counts
from countflow.stats.types import Dispersions, Normalization

# The keys of one analysis, resolved: defaults are filled in, and a word has become {"method": word, ...}.
Options: TypeAlias = Mapping[str, Any]
# One contrast in JSON's types, complete in itself: see contrast_specs.py.
Spec: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Design:
    formula: str
    samples: pd.DataFrame  # the sheet's rows in this analysis; design columns are categorical or float
    columns: tuple[str, ...]  # the sheet's columns that the formula uses
    matrix: Floats  # samples x coefficients, of full rank
    coefficients: tuple[str, ...]
    block: Integers | None = None  # (samples,) equal for samples that are correlated
    notes: tuple[str, ...] = ()
    members: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # sample: the sheet's rows to sum
    terms: tuple[tuple[str, ...], ...] = ()  # for each coefficient, the sheet's columns in its term
    block_column: str | None = None
    coding: Coding = field(default_factory=lambda: Coding((), ()))  # makes `matrix`, and its aliased columns
    aliasing: Aliasing = field(default_factory=lambda: Aliasing(np.empty(0, bool), np.empty((0, 0))))


@dataclass(frozen=True)
class Contrast:
    name: str
    matrix: Floats  # rows x the design's coefficients; one row gives a fold change, several a joint test
    sentence: str  # what is compared, and which direction is positive
    columns: tuple[str, ...] = ()  # the sheet's columns whose effect is tested
    groups: Mapping[str, Mask] = field(default_factory=dict)  # label: its samples; the reference comes last
    lfc_threshold: float = 0.0
    spec: Spec = field(default_factory=dict)  # builds the same contrast for other samples

    @property
    def is_directed(self) -> bool:
        return len(self.matrix) == 1

    @property
    def is_drop(self) -> bool:
        return "drop" in self.spec

    @property
    def compares_two_groups(self) -> bool:
        """Whether the fold change is that of the first of `groups` against the second."""
        return len(self.groups) == 2 and self.is_directed and "difference" not in self.spec


@dataclass(frozen=True)
class Experiment:
    """The counts of one analysis, in the design's order of samples and split by the filter."""

    design: Design
    counts: Counts  # the genes to test: they pass the filter and have a read
    left_out: Counts  # the other genes
    tested: Mask  # over the input's genes, in its order
    passed_filter: Mask  # the same, with any all-zero genes that the filter would keep
    library_sizes: Floats  # given by the user, or the totals of the tested genes
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class UnwantedVariation:
    method: str
    factors: Floats  # samples x k, and k may be 0
    notes: tuple[str, ...] = ()
    scale_df: float | None = None  # of the allowance that calibrated factors ask of the p-values


@dataclass(frozen=True)
class Model:
    """All that a method fits. It knows no contrast."""

    experiment: Experiment
    normalization: Normalization
    unwanted: UnwantedVariation

    @property
    def counts(self) -> CountArray:
        return self.experiment.counts.values

    @property
    def matrix(self) -> Floats:
        """The design's columns, then the unwanted factors."""
        return np.hstack([self.experiment.design.matrix, self.unwanted.factors])

    @property
    def residual_df(self) -> int:
        samples, coefficients = self.matrix.shape
        return samples - coefficients

    def weights(self, contrast: Contrast) -> Floats:
        """The contrast over the columns of `matrix`."""
        return np.pad(contrast.matrix, ((0, 0), (0, self.unwanted.factors.shape[1])))


class Fit(Protocol):
    """A method's own frozen dataclass: what it estimates once for all contrasts."""

    @property
    def dispersions(self) -> Dispersions: ...

    @property
    def notes(self) -> tuple[str, ...]: ...


@dataclass(frozen=True)
class ContrastResult:
    contrast: Contrast
    genes: pd.DataFrame  # genes.tsv, indexed by gene_id
    outliers: Mapping[str, str] = field(default_factory=dict)  # gene: the sample that cost it its p-value
    notes: tuple[str, ...] = ()
