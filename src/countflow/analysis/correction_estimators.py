"""Each correction, from an experiment to its factors. What does not depend on k is computed once."""

from functools import cached_property

import numpy as np

from countflow.analysis.controls import control_mask
from countflow.analysis.types import Experiment, Options
from countflow.arrays import CountArray, Floats, Mask
from countflow.errors import InputError, listed
from countflow.stats import calibrated_factors, factor_allowance, ruv, sva
from countflow.stats.calibrated_factors import Completion, Spectrum
from countflow.stats.empirical_bayes import squeeze_variances
from countflow.stats.sample_axes import constant_basis, leading_axes, orthonormal_basis, residual_squares
from countflow.stats.types import Normalization
from countflow.threads import gene_chunks, in_parallel, map_genes

EXPRESSED_MEAN = 10  # edgeR's least useful count; the logs of smaller ones follow depth, not biology
FEWEST_EXPRESSED = 20  # with fewer, genes of any count are used
EMPIRICAL_PVALUE = 0.1  # controls lie above it, as in the rnaseqGene workflow (Love et al. 2015)
MOST_DF_WITH_ALLOWANCE = 200  # beyond, a gene's own residuals outweigh any prior
CONTROLS_MOVED = 3  # times the variance that is expected of them


class Estimator:
    """The genes and their log counts, which the published and the calibrated procedures share."""

    def __init__(
        self,
        experiment: Experiment,
        normalization: Normalization,
        correction: Options,
        replicates: Floats | None,
        most: int,
    ) -> None:
        """`replicates` holds the groups' indicators, for RUVs. `most` is the largest k to be asked for."""
        self.experiment, self.normalization = experiment, normalization
        self.replicates, self.most = replicates, most
        self.method: str = correction["method"]
        self.wanted = correction["controls"]
        self.design = orthonormal_basis(experiment.design.matrix)
        self.named, self.spare = self._find_controls()

    def factors(self, k: int) -> Floats:
        """samples x k; fewer where the genes vary in fewer directions."""
        raise NotImplementedError

    def scale_df(self, factors: Floats) -> float | None:
        """For the allowance that tests with these factors make, if any."""
        return None

    @property
    def notes(self) -> list[str]:
        raise NotImplementedError

    def _find_controls(self) -> tuple[Mask | None, CountArray]:
        """The named controls among the tested genes, and the counts of those that the filter left out."""
        tested, left_out = self.experiment.counts, self.experiment.left_out
        if self.wanted in (None, "empirical"):
            return None, left_out.values[:0]
        named = control_mask(tested.genes, self.wanted)
        spare = left_out.values[control_mask(left_out.genes, self.wanted)]
        spare = spare[spare.any(axis=1)]
        if named.sum() + len(spare) == 0:
            asked = listed([self.wanted] if isinstance(self.wanted, str) else self.wanted, 3)
            raise InputError(
                f"correction: no gene with reads matches the controls ({asked}). The genes are named like "
                f"{listed(tested.genes.index[:3])}. Give ids of that kind, or symbols with a `genes` table."
            )
        return np.r_[named, np.ones(len(spare), bool)], spare

    def _log_counts(self, kept: Mask, *, normalized: bool) -> Floats:
        """log(count + 1) of some of the tested genes and spare controls, which follow them."""
        counts = self.experiment.counts.values
        tested, spare = np.flatnonzero(kept[: len(counts)]), self.spare[kept[len(counts) :]]
        logs = np.empty((len(tested) + len(spare), counts.shape[1]))

        def fill(rows: slice) -> None:
            genes = tested[rows]
            values = self.normalization.normalized(counts, genes) if normalized else counts[genes]
            np.log1p(values, out=logs[rows])

        in_parallel(fill, gene_chunks((len(tested), counts.shape[1])))
        logs[len(tested) :] = np.log1p(spare / self.normalization.size_factors if normalized else spare)
        return logs


class Calibrated(Estimator):
    """The four methods differ in which genes and which differences between samples they learn from."""

    def factors(self, k: int) -> Floats:
        if self.spectrum.vectors.shape[1] == 0:
            return self.spectrum.vectors
        factors = self.completion.factors(k)
        if self.method != "sva" or self.wanted is not None:
            return factors
        with_factors = orthonormal_basis(np.hstack([self.protected, factors]))
        affected = 1 - sva.local_fdr(sva.f_test(self.logs, with_factors, self.protected))
        weights = self.weights * affected
        spectrum = self._spectrum(weights)
        return factors if spectrum.vectors.shape[1] < k else self._complete(weights, spectrum).factors(k)

    def scale_df(self, factors: Floats) -> float | None:
        model = orthonormal_basis(np.hstack([self.design, factors]))
        df = len(model) - model.shape[1]
        if df > MOST_DF_WITH_ALLOWANCE:
            return None
        variances = residual_squares(self.logs, model) / df
        varying = (variances > 0) & (self.weights > 0)
        if varying.sum() < FEWEST_EXPRESSED:
            return None
        levels = self.logs.mean(axis=1)[varying]
        prior_df = squeeze_variances(variances[varying], df, covariate=levels).prior_df[0]
        left = calibrated_factors.residual_spectrum(self.logs, model, self.weights, df)
        return factor_allowance.scale_df(prior_df, left.variances)

    @property
    def notes(self) -> list[str]:
        notes = [] if self.wanted is None else [f"{self.controls.sum():,} genes served as controls."]
        automatic = calibrated_factors.number_of_factors(self.spectrum)
        if 0 < self.most < automatic:
            notes.append(f"`k: auto` would add {automatic} factors. With fewer, part of a batch may remain.")
        if self.named is not None and self.spectrum.vectors.shape[1]:
            moved = np.nanmedian(self.completion.design_residuals)
            if moved > CONTROLS_MOVED * self.completion.unforetold:
                notes.append(
                    "Most controls differ with the design by more than unwanted variation explains. Either "
                    "they are no controls, or a batch coincides with the design. That was not removed."
                )
        return notes

    @cached_property
    def protected(self) -> Floats:
        """What is never taken for unwanted: the design, and differences between groups of replicates."""
        if self.replicates is None:
            return self.design
        return orthonormal_basis(np.hstack([self.design, self.replicates]))

    @cached_property
    def used(self) -> Mask:
        counts, normalization = self.experiment.counts.values, self.normalization
        means = map_genes(lambda rows: normalization.normalized(counts, rows).mean(axis=1), counts.shape)
        used = np.r_[means, (self.spare / normalization.size_factors).mean(axis=1)] >= EXPRESSED_MEAN
        if self.named is not None and (used & self.named).sum() < FEWEST_EXPRESSED:
            used |= self.named
        return used if used.sum() >= FEWEST_EXPRESSED else np.ones_like(used)

    @cached_property
    def logs(self) -> Floats:
        return self._log_counts(self.used, normalized=True)

    @cached_property
    def weights(self) -> Floats:
        return calibrated_factors.precision_weights(self.logs, self.protected)

    @cached_property
    def controls(self) -> Mask:
        if self.named is not None:
            return self.named[self.used]
        if self.wanted is None or not self.weights.any():
            return self.weights > 0
        # Ranked given the residuals: a plain test would leave out the genes that show a confounded batch.
        moved = self._complete(self.weights, self._spectrum(self.weights)).design_residuals
        return moved <= np.nanquantile(moved, 0.5)

    @cached_property
    def spectrum(self) -> Spectrum:
        return self._spectrum(self.weights if self.method == "ruvs" else self.weights * self.controls)

    @cached_property
    def completion(self) -> Completion:
        return self._complete(self.weights * self.controls, self.spectrum)

    def _spectrum(self, weights: Floats) -> Spectrum:
        informative = min(
            np.count_nonzero(weights), len(weights) if self.named is None else self.controls.sum()
        )
        axes = max(self.most, calibrated_factors.axes_supported(int(informative)))
        return calibrated_factors.residual_spectrum(self.logs, self.protected, weights, axes)

    def _complete(self, weights: Floats, spectrum: Spectrum) -> Completion:
        return calibrated_factors.complete(self.logs, self.protected, weights, spectrum)


class Published(Estimator):
    """RUVSeq's and svaseq's own procedures, on the tested genes and any named controls."""

    def factors(self, k: int) -> Floats:
        if self.method == "ruvs":
            return ruv.ruvs(
                self.logs, self.axes[:, :k], slice(None) if self.wanted is None else self.controls
            )
        if self.method == "sva" and self.wanted is None and self.axes.shape[1]:
            return sva.surrogate_variables(self.logs, self.design, self.axes[:, :k])
        return self.axes[:, :k]

    @property
    def notes(self) -> list[str]:
        counted = [] if self.wanted is None else [f"{self.controls.sum():,} genes served as controls."]
        return [*counted, "The factors are not calibrated, and can inflate the number of discoveries."]

    @cached_property
    def logs(self) -> Floats:
        everything = np.ones(len(self.experiment.counts.values) + len(self.spare), bool)
        return self._log_counts(everything, normalized=self.method == "sva")

    @cached_property
    def controls(self) -> Mask:
        """Over the tested genes and the spare controls."""
        if self.named is not None:
            return self.named
        everything = np.ones(len(self.experiment.counts.values), bool)
        if self.wanted is None:
            return everything
        logs = self._log_counts(everything, normalized=True)
        return sva.f_test(logs, self.design, constant_basis(len(self.design))) > EMPIRICAL_PVALUE

    @cached_property
    def axes(self) -> Floats:
        if self.method == "ruvr":
            return ruv.ruvr(self._deviance_residuals(), self.most)
        if self.replicates is not None:
            return leading_axes(self.logs, self.most, orthonormal_basis(self.replicates)).vectors
        if self.method == "sva" and self.wanted is None:
            return leading_axes(self.logs, self.most, self.design).vectors
        return ruv.ruvg(self.logs[self.controls], self.most)

    def _deviance_residuals(self) -> Floats:
        """Of the tested controls, from edgeR's fit with tagwise dispersions."""
        from countflow.stats.edger_dispersion import estimate_dispersions
        from countflow.stats.glm import Glm

        counts, design = self.experiment.counts.values, self.experiment.design.matrix
        exposure = self.normalization.by_library
        dispersions = estimate_dispersions(counts, design, exposure).tagwise
        coefficients = Glm(counts, design, exposure).fit(dispersions).coefficients

        def work(rows: slice) -> Floats:
            means = np.exp(coefficients[rows] @ design.T) * exposure.of(rows)
            return ruv.deviance_residuals(counts[rows], means, dispersions[rows])[self.controls[rows]]

        return map_genes(work, counts.shape)
