"""What a moderated test must allow for where genes vary together.

Variation that genes share, such as a culture's growth rate, is seen only once in each residual degree of
freedom, however many genes show it. That has two consequences, and independent genes suffer neither.

**The prior variance is uncertain.** For a mean squared correlation r2 between genes it has the relative
variance 2 r2 / df. By Satterthwaite's (1946) rule that adds r2 / df, here times the prior's weight, to the
reciprocal of the test's degrees of freedom.

**The groups may follow it by chance.** Then hundreds of genes differ at once, each in proportion to how it
varies between replicates. So the genes' statistics are regressed on their loadings on the residuals' main
axes, as in CATE (Wang et al. 2017, doi:10.1214/16-AOS1511), and what that foretells is discounted. A true
effect can follow those axes too, as when replicates differ in how strongly they respond, and nothing tells
the two apart. So, unlike a `correction`, the discount is bounded and never strengthens a gene.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from countflow.arrays import Floats
from countflow.stats.sample_axes import NEGLIGIBLE, orthonormal_basis, without

MOST_AXES = 10
GENES_PER_AXIS = 10  # with fewer, the regression would mostly fit noise
# These two, in standard errors, were set on splits of real samples other than the published ones.
ORDINARY = 0.5  # what is foretold in a typical split, which the genes' variances already cover
LARGEST_SCORE = 4.0  # larger statistics count as this in the regression, since most are true effects


@dataclass(frozen=True)
class SharedVariation:
    axes: Floats  # samples x axes, orthonormal and outside the design
    correlation: float  # the mean squared correlation between genes


def survey(residuals: Floats, design: Floats) -> SharedVariation:
    """From the standardised residuals (genes x samples) of some genes."""
    df = design.shape[0] - design.shape[1]
    free = without(orthonormal_basis(design), residuals.T)
    by_sample = len(free) <= len(residuals)  # the smaller matrix of products has the same eigenvalues
    products = free @ free.T if by_sample else free.T @ free
    count = max(min(MOST_AXES, df, len(residuals) // GENES_PER_AXIS), 1)
    squares, vectors = eigh(products, subset_by_index=(len(products) - count, len(products) - 1))
    strongest = np.flatnonzero(squares > NEGLIGIBLE * np.square(residuals).sum())[::-1]
    axes = vectors[:, strongest] if by_sample else free @ vectors[:, strongest] / np.sqrt(squares[strongest])
    if df < 2 or not len(strongest):
        return SharedVariation(axes, 0.0)
    unevenness = (df * np.square(products).sum() / np.trace(products) ** 2 - 1) * df / (df - 1)
    return SharedVariation(axes, float(np.clip(unevenness / (df + 2), 0, 1)))


def allowing_for(correlation: float, df: Floats, own_df: Floats, residual_df: int) -> Floats:
    """`df` includes the prior's. Never fewer than the residuals' own, which hold whatever the genes share."""
    doubt = correlation * np.maximum(1 - own_df / df, 0) / residual_df
    return np.maximum(1 / (1 / df + doubt), np.minimum(df, residual_df))


def credited_share(scores: Floats, loadings: Floats, residual_df: int) -> Floats:
    """(genes,) from 0 to 1: how much of each gene's effect is left once the foretold part is discounted.

    `scores` are genes x the contrast's rows, in standard errors. Over all genes, the discount's root mean
    square is that of the foretold part less ORDINARY. It is at most 1 / sqrt(residual df), since more
    replicates tell better how much the genes share, and their variances then cover it.
    """
    scores = np.nan_to_num(scores)
    squares = np.einsum("gr,gr->g", scores, scores)
    bounded = scores / np.sqrt(np.maximum(squares / (scores.shape[1] * LARGEST_SCORE**2), 1))[:, None]
    foretold = loadings @ np.linalg.lstsq(loadings.T @ loadings, loadings.T @ bounded)[0]
    size = np.sqrt(np.square(foretold).mean())
    if size <= ORDINARY:
        return np.ones(len(scores))
    along = np.einsum("gr,gr->g", scores, foretold) * min(size - ORDINARY, residual_df**-0.5) / size
    return np.clip(1 - along / np.maximum(squares, np.finfo(float).tiny), 0, 1)
