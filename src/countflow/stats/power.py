"""The share of changed genes that a moderated test finds at a false discovery rate.

A gene's statistic is taken as t-distributed around its log fold change over its standard error, where a log
count has the variance 1 / mean + dispersion (Hart et al. 2013, doi:10.1089/cmb.2012.0283). The p-value that
counts as a discovery is the fixed point of Benjamini and Hochberg's rule (Genovese and Wasserman 2002,
doi:10.1111/1467-9868.00347).

Counting noise is known, and independent between genes. Only the biological share of the variance is
uncertain, so the reciprocals of the prior's degrees of freedom, and of any allowance for correlated genes,
go with that share's square. More reads raise it, and so give back part of what they gain. With fewer prior or
more residual degrees of freedom the moderated variances spread more widely, as Smyth's model has it (2004,
doi:10.2202/1544-6115.1027). And where genes are correlated, all their variances err together, in the pilot
and again in the planned experiment, so the power is averaged over that error.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import polygamma, stdtr, stdtrit

from countflow.arrays import Floats

PRIOR_COUNT = 1.0  # keeps the error of a group without reads finite
MOST_ROUNDS, SETTLED = 50, 5e-4  # of the fixed point, which falls from full power
SMALLEST_RATE = 1e-12
SMALLEST_DF, LARGEST_DF = 0.1, 1000  # by the second, the t distribution is normal
FEWEST_DF_FOR_MEAN = 4  # with fewer, the mean rests on a few wild genes
NORMAL_NODES = np.array([-1.46, -0.58, 0, 0.58, 1.46])  # equally likely, and of unit variance


@dataclass(frozen=True)
class Precision:
    """An experiment, made or planned. Each array is (genes,)."""

    means: Floats  # counts
    dispersions: Floats
    design_variances: Floats  # of the contrast, in units of 1 / mean + dispersion
    residual_df: float
    prior_df: float
    caution: float  # what the test adds to the reciprocal of these two's sum; negative for a Wald test
    doubt: float = 0.0  # the standard deviation of the log of a factor on all statistics

    @property
    def test_df(self) -> float:
        return 1 / max(1 / (self.residual_df + self.prior_df) + self.caution, 1 / LARGEST_DF)

    def _at_depth(self, depth: float) -> tuple[Floats, float]:
        """The dispersions, and the growth of the biological share's mean square.

        The trend is the harmonic mean of the genes' variances, but noise comes off their plain mean.
        """
        noise, less_noise = 1 / self.means, 1 / (depth * self.means)
        biological = (self.dispersions + noise) * _mean_over_harmonic(self.prior_df) - noise
        before, after = (np.square(biological / (biological + each)).mean() for each in (noise, less_noise))
        growth = float(after / before)
        trend = (biological + less_noise) / _mean_over_harmonic(self.prior_df / growth)
        return np.maximum(trend - less_noise, 0), growth

    def scaled(self, replicates: float, depth: float, residual_df: float) -> "Precision":
        dispersions, growth = self._at_depth(depth)
        prior_df, caution = self.prior_df / growth, self.caution * growth / replicates
        widening = _log_spread(prior_df, residual_df) / _log_spread(self.prior_df, self.residual_df)
        widened = self.design_variances**widening
        widened *= np.mean(1 / widened) / np.mean(1 / self.design_variances)  # the mean precision stays
        # An allowance c stands for a relative variance 2 c of the variances, or c / 2 of the statistics.
        doubt = np.sqrt(max(self.caution * growth + caution, 0) / 2)
        return Precision(
            self.means * depth, dispersions, widened / replicates, residual_df, prior_df, caution, doubt
        )

    def statistics(self, log2_change: float) -> Floats:
        """The expected statistic where one side keeps the gene's mean and the other falls by so much."""
        high, low = self.means + PRIOR_COUNT, self.means * np.exp2(-log2_change) + PRIOR_COUNT
        variances = self.design_variances * (self.dispersions + (1 / high + 1 / low) / 2)
        return np.log(high / low) / np.sqrt(variances)


def _mean_over_harmonic(prior_df: float) -> float:
    """Of variances with this prior, taken as log-normal."""
    return float(np.exp(polygamma(1, max(prior_df, FEWEST_DF_FOR_MEAN) / 2)))


def _log_spread(prior_df: float, residual_df: float) -> float:
    """The standard deviation of log moderated variances, whose reciprocals follow a beta distribution."""
    prior_df, residual_df = max(prior_df, SMALLEST_DF), max(residual_df, SMALLEST_DF)
    return float(np.sqrt(polygamma(1, prior_df / 2) - polygamma(1, (prior_df + residual_df) / 2)))


def power(
    precision: Precision, log2_change: float, *, changed: float, alpha: float, threshold: float = 0
) -> float:
    """`changed` is the share of all genes that change; `threshold` the log2 change that the test allows."""
    df, tails = precision.residual_df + precision.prior_df, 1 if threshold else 2
    beyond = precision.statistics(log2_change) - precision.statistics(threshold)
    statistics = np.outer(np.exp(precision.doubt * NORMAL_NODES), beyond)
    found, moving = np.ones(len(statistics)), np.ones(len(statistics), bool)
    for _ in range(MOST_ROUNDS):
        before = found.copy()
        pvalues = alpha * changed * found[moving] / (1 - alpha * (1 - changed))
        critical = -stdtrit(precision.test_df, np.maximum(pvalues / tails, SMALLEST_RATE))
        found[moving] = stdtr(df, statistics[moving] - critical[:, None]).mean(axis=1)
        if not (moving := before - found >= SETTLED).any():
            break
    return float(found.mean())
