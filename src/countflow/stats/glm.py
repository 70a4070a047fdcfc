"""The negative-binomial GLM, for all genes: log mean = design @ coefficients + log exposure.

Coefficients are in natural logs. The design must have full rank, together with the rows of any prior.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from countflow.arrays import CountArray, Floats, Mask
from countflow.kernels import cox_reid, glm
from countflow.kernels.jit import doubles
from countflow.kernels.linear import Layout, layout_of
from countflow.stats.types import Exposure, Rows
from countflow.threads import gene_chunks, in_parallel, map_genes

PerGene = Floats | float


@dataclass(frozen=True)
class Prior:
    """A prior centred on zero for some linear functions of the coefficients."""

    rows: Floats  # functions x coefficients
    precision: PerGene  # the curvature of the log density at zero
    tail: float = 0.0  # 0 is normal; Cauchy of scale s has tail 1 / s^2 and precision 2 / s^2


@dataclass(frozen=True)
class GlmFit:
    coefficients: Floats  # genes x coefficients
    converged: Mask
    deviance: Floats  # (genes,), or empty if it was not asked for


@dataclass(frozen=True)
class Peaks:
    """Each (genes,). Derivatives are in the log dispersion."""

    dispersion: Floats
    curvature: Floats  # at the peak
    first_slope: Floats  # at the start


def per_gene(values: PerGene, rows: slice) -> Floats:
    """For a kernel: the chunk's values, or the one value that all genes share."""
    return doubles(values[rows] if isinstance(values, np.ndarray) else [values])


@dataclass(frozen=True)
class Glm:
    counts: CountArray  # genes x samples
    design: Floats  # samples x coefficients
    exposure: Exposure
    floor: float = 0.0  # fitted means below it count as this much

    @cached_property
    def layout(self) -> Layout:
        return layout_of(self.design)

    def take(self, rows: Rows) -> "Glm":
        return replace(self, counts=self.counts[rows], exposure=self.exposure.take(rows))

    def chunk(self, rows: slice) -> tuple[Floats, Floats]:
        """For a kernel: the counts and the offsets."""
        return doubles(self.counts[rows]), self.offsets(rows)

    def offsets(self, rows: slice) -> Floats:
        return doubles(np.log(self.exposure.of(rows)))

    def mean_normalized(self) -> Floats:
        return map_genes(
            lambda rows: (self.counts[rows] / self.exposure.of(rows)).mean(axis=1), self.counts.shape
        )

    def fit(
        self,
        dispersion: PerGene,
        *,
        start: Floats | None = None,
        prior: Prior | None = None,
        deviance: bool = False,
    ) -> GlmFit:
        fit_rows = self.fitter(dispersion, start=start, prior=prior, deviance=deviance)
        return GlmFit(*map_genes(fit_rows, self.counts.shape))

    def fitter(
        self,
        dispersion: PerGene,
        *,
        start: Floats | None = None,
        prior: Prior | None = None,
        deviance: bool = False,
    ) -> Callable[[slice], tuple[Floats, Mask, Floats]]:
        """The function that gives the fields of a GlmFit for one chunk of genes."""
        layout = self.layout if prior is None else layout_of(np.vstack([self.design, prior.rows]))
        precision, tail = (0.0, 0.0) if prior is None else (prior.precision, float(prior.tail))

        def work(rows: slice) -> tuple[Floats, Mask, Floats]:
            counts, offsets = self.chunk(rows)
            genes = len(counts)
            coefficients = np.empty((genes, layout.coefficients))
            if start is not None:
                coefficients[:] = start[rows]
            deviances, converged = np.empty(genes if deviance else 0), np.empty(genes)
            settings = per_gene(dispersion, rows), float(self.floor), per_gene(precision, rows), tail
            glm.fit(layout, counts, offsets, *settings, start is not None, coefficients, deviances, converged)
            return coefficients, converged > 0, deviances

        return work

    def deviance(self, coefficients: Floats, dispersion: PerGene) -> Floats:
        def work(rows: slice) -> Floats:
            counts, offsets = self.chunk(rows)
            out = np.empty(len(counts))
            glm.deviance(
                self.layout, counts, offsets, doubles(coefficients[rows]), per_gene(dispersion, rows), out
            )
            return out

        return map_genes(work, self.counts.shape)

    def _describe(
        self, coefficients: Floats, dispersion: PerGene, contrast: Floats, rows: slice, by_sample: bool
    ) -> tuple[Floats, Floats, Floats]:
        chunk = doubles(coefficients[rows])
        covariances = np.empty((len(chunk), len(contrast) ** 2))
        means, leverages = np.empty((2, len(chunk) if by_sample else 0, len(self.design)))
        settings = per_gene(dispersion, rows), float(self.floor), doubles(contrast)
        glm.describe(self.layout, chunk, self.offsets(rows), *settings, covariances, means, leverages)
        return covariances.reshape(len(chunk), len(contrast), len(contrast)), means, leverages

    def covariance(self, coefficients: Floats, dispersion: PerGene, contrast: Floats) -> Floats:
        """Of the contrast's rows, from the expected information: genes x rows x rows."""
        return map_genes(
            lambda rows: self._describe(coefficients, dispersion, contrast, rows, False)[0], self.counts.shape
        )

    def means_and_leverages(
        self, coefficients: Floats, dispersion: PerGene, rows: slice
    ) -> tuple[Floats, Floats]:
        """For one chunk of genes, each rows x samples."""
        return self._describe(coefficients, dispersion, np.empty((0, self.design.shape[1])), rows, True)[1:]

    def adjusted_likelihood(self, coefficients: Floats, dispersion: PerGene) -> Floats:
        """Cox and Reid's, without sum(count * log(mean) - log(count!)), which holds no dispersion."""

        def work(rows: slice) -> Floats:
            counts, offsets = self.chunk(rows)
            out = np.empty(len(counts))
            settings = doubles(coefficients[rows]), per_gene(dispersion, rows), float(self.floor)
            cox_reid.evaluate(self.layout, counts, offsets, *settings, out)
            return out

        return map_genes(work, self.counts.shape)

    def best_dispersion(
        self,
        coefficients: Floats,
        start: Floats,
        bounds: tuple[float, float],
        *,
        centre: PerGene = 1.0,
        variance: float = np.inf,
    ) -> Peaks:
        """The peak of the adjusted likelihood at fixed means, times a log-normal prior around `centre`."""

        # The kernel fills these in place.
        positions, (curvatures, slopes) = np.log(np.clip(start, *bounds)), np.empty((2, len(start)))
        centres, settings = np.log(centre), (1 / float(variance), tuple(np.log(bounds)))

        def work(rows: slice) -> None:
            given = *self.chunk(rows), doubles(coefficients[rows]), float(self.floor), per_gene(centres, rows)
            cox_reid.maximize(self.layout, *given, *settings, positions[rows], curvatures[rows], slopes[rows])

        in_parallel(work, gene_chunks(self.counts.shape))
        return Peaks(np.clip(np.exp(positions), *bounds), curvatures, slopes)

    def fit_null(self, contrast: Floats, dispersion: PerGene) -> GlmFit:
        """The fit, with its deviance, where the contrast is zero. Its coefficients are the full design's."""
        basis = null_basis(contrast)
        null = replace(self, design=self.design @ basis).fit(dispersion, deviance=True)
        return replace(null, coefficients=null.coefficients @ basis.T)


def null_basis(contrast: Floats) -> Floats:
    """Coefficients x free coefficients: spans contrast @ b = 0, and keeps a sparse design sparse."""
    reduced, pivots = contrast.astype(float), []
    for row in range(len(reduced)):
        pivots.append(pivot := int(np.argmax(np.abs(reduced[row]))))
        unit = reduced[row] / reduced[row, pivot]
        reduced -= np.outer(reduced[:, pivot], unit)
        reduced[row] = unit
    basis = np.eye(contrast.shape[1])
    basis[pivots] -= reduced
    return np.delete(basis, pivots, axis=1)
