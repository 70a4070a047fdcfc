"""The share of changed genes that a moderated test finds at a false discovery rate.

A gene's statistic is taken as t-distributed around its log fold change over its standard error, where a log
count has the variance 1 / mean + dispersion (Hart et al. 2013, doi:10.1089/cmb.2012.0283). The p-value that
counts as a discovery is the fixed point of Benjamini and Hochberg's rule (Genovese and Wasserman 2002,
doi:10.1111/1467-9868.00347).

Counting noise is known, and independent between genes. Only the biological share of the variance is
uncertain, so the reciprocals of the prior's degrees of freedom, and of any allowance for correlated genes,
go with that share's square. More reads raise it, and so give back part of what they gain.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr, stdtrit

from countflow.arrays import Floats

PRIOR_COUNT = 1.0  # keeps the error of a group without reads finite
MOST_ROUNDS, SETTLED = 50, 5e-4  # of the fixed point, which falls from full power
SMALLEST_RATE = 1e-12
LARGEST_DF = 1000  # the t distribution is normal by then


@dataclass(frozen=True)
class Precision:
    """An experiment, made or planned. Each array is (genes,)."""

    means: Floats  # counts
    dispersions: Floats
    design_variances: Floats  # of the contrast, in units of 1 / mean + dispersion
    residual_df: float
    prior_df: float
    caution: float  # what the test adds to the reciprocal of these two's sum; negative for a Wald test

    @property
    def test_df(self) -> float:
        return 1 / max(1 / (self.residual_df + self.prior_df) + self.caution, 1 / LARGEST_DF)

    def _biological_share(self, depth: float) -> float:
        return float(np.mean(self.dispersions / (self.dispersions + 1 / (depth * self.means))))

    def scaled(self, replicates: float, depth: float, residual_df: float) -> "Precision":
        growth = (self._biological_share(depth) / self._biological_share(1)) ** 2
        return replace(
            self,
            means=self.means * depth,
            design_variances=self.design_variances / replicates,
            residual_df=residual_df,
            prior_df=self.prior_df / growth,
            caution=self.caution * growth / replicates,
        )

    def statistics(self, log2_changes: Floats | float) -> Floats:
        """The expected statistic where one side keeps the gene's mean and the other falls by so much."""
        high, low = self.means + PRIOR_COUNT, self.means * np.exp2(-log2_changes) + PRIOR_COUNT
        variances = self.design_variances * (self.dispersions + (1 / high + 1 / low) / 2)
        return np.log(high / low) / np.sqrt(variances)


def power(
    precision: Precision, log2_changes: Floats | float, *, changed: float, alpha: float, threshold: float = 0
) -> float:
    """`changed` is the share of all genes that change; `threshold` the log2 change that the test allows."""
    df = precision.residual_df + precision.prior_df
    beyond = precision.statistics(log2_changes) - precision.statistics(threshold)
    tails, found = (1 if threshold else 2), 1.0
    for _ in range(MOST_ROUNDS):
        pvalue = alpha * changed * found / (1 - alpha * (1 - changed))
        critical = -stdtrit(precision.test_df, max(pvalue / tails, SMALLEST_RATE))
        before, found = found, float(stdtr(df, beyond - critical).mean())
        if before - found < SETTLED:
            break
    return found
