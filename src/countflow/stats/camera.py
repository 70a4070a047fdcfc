"""camera: are a set's genes more changed than the other genes, allowing for their correlation?

The genes' moderated t statistics become normal scores, and a two-sample t-test compares the set's scores with
the rest. The variance of the set's mean is inflated by 1 + (size - 1) * correlation, where the correlation is
fixed, or estimated from the residuals. Wu and Smyth 2012, Nucleic Acids Res 40:e133, doi:10.1093/nar/gks461.

The moderated form is not in limma. A fixed correlation calls strongly co-expressed sets where nothing
differs, and an estimated one rests on few degrees of freedom. So:
- Each set's inflation is estimated from the residuals of the very quantity that is tested, the set's mean
  less that of the rest. It is a variance like any other, and is shrunk towards those of the other sets of its
  size by robust empirical Bayes (Phipson et al. 2016, doi:10.1214/16-AOAS920).
- The residuals measure noise, which gives the scores a variance of 1. Only that part is inflated. The
  remainder is the spread of the genes' true changes, which thousands of genes estimate; Satterthwaite's rule
  gives the degrees of freedom of the sum.
"""

import numpy as np
from scipy import special

from countflow.arrays import Floats
from countflow.stats.empirical_bayes import squeeze_variances, squeezed
from countflow.stats.gene_effects import GeneEffects
from countflow.stats.pvalues import log_t_two_sided
from countflow.stats.set_index import SetIndex
from countflow.stats.set_scores import SetTests, normal_scores

SMALLEST_VARIANCE = 1e-8  # limma's floor
# With few samples all sets share the same few residual directions, and look more alike than they are. The GO
# sets of 60 human cell lines (Pickrell et al. 2010) give a prior of 12 degrees of freedom.
MOST_PRIOR_DF = 10.0
CONFIDENCE = 0.999
SETS_FOR_PRIOR = 10
SETS_FOR_TREND = 200


def gene_scores(effects: GeneEffects) -> Floats:
    """(genes,) the moderated t statistics as normal deviates."""
    variances = squeeze_variances(effects.variance, effects.df)
    df = np.minimum(effects.df + variances.prior_df, effects.df * len(effects.effect))
    return normal_scores(effects.effect / np.sqrt(variances.posterior), df)


def _moderated(inflation: Floats, sizes: Floats, df: int) -> tuple[Floats, Floats]:
    if len(inflation) < SETS_FOR_PRIOR:
        return inflation, np.full(len(inflation), float(df))
    trend = np.log(sizes) if len(sizes) >= SETS_FOR_TREND and np.ptp(sizes) else None
    prior = squeeze_variances(inflation, df, covariate=trend, robust=True)
    shrunken = squeezed(inflation, df, prior.prior_variance, np.minimum(prior.prior_df, MOST_PRIOR_DF))
    # A loose set among tight ones is not held to a variance that its own residuals rule out.
    upper_limit = inflation * df / special.chdtri(df, CONFIDENCE)
    return np.minimum(shrunken.posterior, upper_limit), df + shrunken.prior_df


def camera(sets: SetIndex, effects: GeneEffects, scores: Floats, *, correlation: float | str) -> SetTests:
    """`correlation` is a number, "estimated" or "moderated". Each set has a gene, and lacks one."""
    genes, inside = sets.gene_count, sets.sizes.astype(float)
    outside = genes - inside
    difference = (sets.means(scores) - scores.mean()) * genes / outside
    spread = ((genes - 1) * scores.var(ddof=1) - difference**2 * inside * outside / genes) / (genes - 2)
    independent = 1 / inside + 1 / outside
    to_unit = np.maximum(effects.variance, SMALLEST_VARIANCE) ** -0.5

    df: Floats | float
    if correlation == "moderated":
        own = effects.variance_of_means(sets, to_unit, against_rest=True) / independent
        inflation, df = _moderated(own, inside, effects.df)
        inflation = np.maximum(inflation, 1)
        total = inflation + np.maximum(spread - 1, 0)
        variance, df = total * independent, np.minimum(df * (total / inflation) ** 2, genes - 2)
    else:
        if isinstance(correlation, str):
            inflation = np.maximum(inside * effects.variance_of_means(sets, to_unit), 1)
            df = min(effects.df, genes - 2)
        else:
            inflation, df = 1 + (inside - 1) * correlation, genes - 2
        variance = np.maximum(spread, SMALLEST_VARIANCE) * (inflation / inside + 1 / outside)
    t = difference / np.sqrt(variance)
    return SetTests(t, log_t_two_sided(t, df))
