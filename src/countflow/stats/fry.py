"""fry: do a set's genes change at all, on average? It does not compare them with other genes.

Each gene is divided by a robust, moderated standard deviation. The set's average gene then gets an ordinary
t-test, which is what the rotation test ROAST (Wu et al. 2010, Bioinformatics 26:2176,
doi:10.1093/bioinformatics/btq401) becomes with infinitely many rotations and a fixed scale for each gene.

The robust variance leaves out the largest of a gene's orthogonal effects, so it depends a little on their
basis, and thereby on the order of the samples. Departure from R: all genes share the basis of the unweighted
design.
"""

import numpy as np
from scipy import special
from scipy.linalg import lapack, qr

from countflow.arrays import Floats, Integers
from countflow.stats.empirical_bayes import squeeze_variances, squeezed
from countflow.stats.gene_effects import GeneEffects
from countflow.stats.pvalues import log_t_two_sided
from countflow.stats.set_index import SetIndex
from countflow.stats.set_scores import SetTests
from countflow.threads import map_genes

ROBUST_EFFICIENCY = 0.92  # limma's: the share of its degrees of freedom that the robust variance is worth
QUADRATURE_POINTS = 128
SMALLEST_VARIANCE = 1e-12


def _expected_largest_square(count: int) -> float:
    """Of so many standard normal deviates. The largest of `count` uniforms is one uniform's root."""
    nodes, weights = np.polynomial.legendre.leggauss(QUADRATURE_POINTS)
    return float(weights @ special.chdtri(1, -np.expm1(np.log((nodes + 1) / 2) / count)) / 2)


def gene_scales(effects: GeneEffects, design: Floats, sample_order: Integers) -> Floats:
    """(genes,) one over the standard deviation. `design` is whitened; `sample_order` fixes the basis."""
    (reflectors, factors), _ = qr(design[sample_order], mode="raw")

    def largest_square(rows: slice) -> Floats:
        residuals = effects.residuals[rows][:, sample_order].T.astype(float)
        rotated = lapack.dormqr("L", "T", reflectors, factors, residuals, max(residuals.shape[1], 1))[0]
        return np.square(rotated[design.shape[1] :]).max(axis=0)

    squared, df = effects.effect**2, effects.df
    largest = np.maximum(squared, map_genes(largest_square, effects.residuals.shape))
    expected_rest = df + 1 - _expected_largest_square(df + 1)
    robust = np.maximum(effects.variance * df + squared - largest, 0) / expected_rest
    prior = squeeze_variances(effects.variance, df)
    posterior = squeezed(robust, ROBUST_EFFICIENCY * df, prior.prior_variance, prior.prior_df).posterior
    return np.maximum(posterior, SMALLEST_VARIANCE) ** -0.5


def fry(sets: SetIndex, effects: GeneEffects, scales: Floats) -> SetTests:
    variance = np.maximum(effects.variance_of_means(sets, scales), SMALLEST_VARIANCE)
    t = sets.means(effects.effect * scales) / np.sqrt(variance)
    return SetTests(t, log_t_two_sided(t, effects.df))
