"""DESeq2's dispersions (Love et al. 2014, doi:10.1186/s13059-014-0550-8).

Each gene's Cox-Reid estimate, a trend through them, a log-normal prior around the trend, and the posterior
mode. Departures from R: the peaks are found by Newton's method, where R's gradient ascent stops a little
short; and with 3 or fewer residual degrees of freedom the prior's width comes from exact probabilities,
where R simulates them.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

from countflow.arrays import Floats
from countflow.kernels.jit import doubles
from countflow.kernels.moments import moments
from countflow.stats.dispersion_trend import Trend, fit_trend, local_quadratic
from countflow.stats.glm import Glm, Peaks
from countflow.stats.selection import distinct_rows, quantile
from countflow.stats.types import SMALLEST_DISPERSION
from countflow.threads import map_genes

# All as in DESeq2.
MIN_FITTED_MEAN = 0.5  # keeps all-zero groups finite
INFORMATIVE = 100 * SMALLEST_DISPERSION  # genes below it say nothing about the trend or the prior
MIN_PRIOR_VARIANCE = 0.25
OUTLIER_DEVIATIONS = 2  # a gene this far above the trend keeps its own dispersion
NEGLIGIBLE_GAIN = 1e-6  # of the likelihood's size: a gene that gains less keeps its moment estimate
SIMULATED_PRIOR_DF = 3
RESIDUAL_BINS = np.arange(-20, 21) / 2
TRIED_VARIANCES = np.linspace(0, 8, 200)
SIMULATED_DRAWS = 10_000
DIVERGENCE_SPAN = 0.2
POINTS_PER_VERTEX = 6  # of R's loess at that span

# On a flatter peak R's ascent runs out of steps, and its grid search finds the peak after all.
FLAT_PEAK = 0.05
# Between these first slopes its shrinking steps stop early, having gone about this many times the slope.
STALLING_SLOPES = (1e-3, 1e-2)
STALLED_REACH = 20
SHARP_PEAK = 2  # the likelihood's curvature over the prior's
MAD_TO_SD = 1.4826


@dataclass(frozen=True)
class GeneWise:
    base_mean: Floats
    dispersion: Floats
    coefficients: Floats  # of the means at which the dispersions are estimated
    peaks: Peaks  # of the likelihood, which `dispersion` does not always reach


@dataclass(frozen=True)
class DispersionPrior:
    trend: Trend
    spread: float  # the variance of the log gene-wise estimates around the trend
    variance: float  # the part of it that sampling does not explain


def _bounds(glm: Glm) -> tuple[float, float]:
    return SMALLEST_DISPERSION, max(10.0, len(glm.design))


def _moment_estimates(glm: Glm) -> tuple[Floats, Floats, Floats]:
    """The mean normalised count, a rough dispersion, and the least-squares coefficients."""

    def work(rows: slice) -> tuple[Floats, Floats]:
        normalized = doubles(glm.counts[rows] / glm.exposure.of(rows))
        coefficients = np.empty((len(normalized), glm.design.shape[1]))
        summaries = np.empty((len(normalized), 3))
        moments(glm.layout, normalized, coefficients, summaries)
        return coefficients, summaries

    coefficients, summaries = map_genes(work, glm.counts.shape)
    mean, variance, around_fit = summaries.T
    lengths = 1.0 if glm.exposure.genes is None else glm.exposure.genes.mean(axis=0)
    around_mean = (variance - np.mean(1 / (glm.exposure.samples * lengths)) * mean) / mean**2
    return mean.copy(), np.clip(np.minimum(around_fit, around_mean), *_bounds(glm)), coefficients


def _where_r_ends(glm: Glm, coefficients: Floats, rough: Floats, peaks: Peaks) -> Floats:
    """The likelihood's peak, except where DESeq2 stays near the moment estimate that it starts from.

    Such genes are many, and they move the trend, so no table agrees with R's without this.
    """
    at_start = glm.adjusted_likelihood(coefficients, rough)
    gain = glm.adjusted_likelihood(coefficients, peaks.dispersion) - at_start
    negligible = (gain < NEGLIGIBLE_GAIN * np.abs(at_start)) & (peaks.curvature > FLAT_PEAK)
    steepness, distance = np.abs(peaks.first_slope), np.log(peaks.dispersion / rough)
    stalls = (steepness > STALLING_SLOPES[0]) & (steepness < STALLING_SLOPES[1])
    reach = STALLED_REACH * (steepness - STALLING_SLOPES[0] ** 2 / steepness.clip(STALLING_SLOPES[0]))
    reached = np.where(stalls, rough * np.exp(np.clip(distance, -reach, reach)), peaks.dispersion)
    return np.where((rough <= SMALLEST_DISPERSION) | negligible, rough, reached)


def gene_wise_dispersions(glm: Glm) -> GeneWise:
    base_mean, rough, least_squares = _moment_estimates(glm)
    cells = distinct_rows(glm.design)[0]
    if len(cells) == glm.design.shape[1]:  # plain groups: DESeq2 takes each group's mean normalised count
        coefficients = np.log(np.maximum(least_squares @ cells.T, 1e-4)) @ np.linalg.inv(cells).T
    else:
        coefficients = glm.fit(rough).coefficients
    peaks = glm.best_dispersion(coefficients, rough, _bounds(glm))
    return GeneWise(base_mean, _where_r_ends(glm, coefficients, rough, peaks), coefficients, peaks)


def dispersion_trend(gene_wise: GeneWise, kind: str) -> Trend:
    informative = gene_wise.dispersion > INFORMATIVE
    if not informative.any():  # no gene varies more than Poisson
        return Trend("mean", SMALLEST_DISPERSION)
    return fit_trend(gene_wise.base_mean[informative], gene_wise.dispersion[informative], kind)


@cache
def _expected_draws(df: int) -> Floats:
    """Variances x bins: the expected number of R's simulated residuals, log(chi-squared / df) + normal."""
    shifts = np.linspace(-16, 6, 441)
    mass = np.diff(special.chdtr(df, df * np.exp(shifts)))
    distances = RESIDUAL_BINS[:, None] - (shifts[1:] + shifts[:-1]) / 2
    steps, where = np.unique(distances.round(6), return_inverse=True)
    below = special.ndtr(steps / np.sqrt(TRIED_VARIANCES[:, None] + 1e-12))
    shares = np.diff(below[:, where] @ mass)
    return SIMULATED_DRAWS * shares / shares.sum(axis=1, keepdims=True)


def _smoothed_minimum(x: Floats, y: Floats) -> float:
    """Of a loess curve, which is a cubic between the local fits at its vertices."""
    vertices = x[::POINTS_PER_VERTEX]
    values, slopes = local_quadratic(x, y, np.ones_like(y), vertices, DIVERGENCE_SPAN)
    width, t = vertices[1] - vertices[0], np.linspace(0, 1, 241)[:, None]
    curve = (1 - t) ** 2 * ((1 + 2 * t) * values[:-1] + t * width * slopes[:-1])
    curve += t**2 * ((3 - 2 * t) * values[1:] - (1 - t) * width * slopes[1:])
    return float((vertices[:-1] + t * width).flat[curve.argmin()])


def _variance_from_histogram(residuals: Floats, df: int) -> float:
    """The prior variance whose residuals lie nearest the observed ones, in Kullback-Leibler divergence.

    R pads each bin with the smallest share that it saw, and smooths the divergence; both move the minimum.
    """
    observed = np.histogram(residuals, RESIDUAL_BINS)[0]
    padding, expected = SIMULATED_DRAWS / max(observed.sum(), SIMULATED_DRAWS), _expected_draws(df)
    rates, draws = np.linspace(0, 5, 101) ** 2, np.arange(80)
    chances = np.exp(special.xlogy(draws, rates[:, None]) - rates[:, None] - special.gammaln(draws + 1))
    bias = chances @ np.log(draws + padding) - np.log(rates + padding)  # of the log of a Poisson count
    fading = rates[-1] / expected.clip(rates[-1])  # beyond the table, the bias falls as 1 / rate
    mean_log = np.log(expected + padding) + np.interp(expected, rates, bias) * fading
    divergence = -mean_log @ observed
    return _smoothed_minimum(TRIED_VARIANCES, divergence)


def dispersion_prior(gene_wise: GeneWise, kind: str, residual_df: int) -> DispersionPrior:
    trend = dispersion_trend(gene_wise, kind)
    informative = gene_wise.dispersion >= INFORMATIVE
    if not informative.any():
        return DispersionPrior(trend, 0.0, MIN_PRIOR_VARIANCE)
    residuals = np.log(gene_wise.dispersion[informative] / trend.at(gene_wise.base_mean[informative]))
    spread = (MAD_TO_SD * quantile(np.abs(residuals - quantile(residuals, 0.5)), 0.5)) ** 2
    if residual_df <= SIMULATED_PRIOR_DF:
        variance = _variance_from_histogram(residuals, residual_df)
    else:
        variance = spread - float(special.polygamma(1, residual_df / 2))
    return DispersionPrior(trend, spread, max(variance, MIN_PRIOR_VARIANCE))


def posterior_dispersions(glm: Glm, gene_wise: GeneWise, prior: DispersionPrior) -> Floats:
    own, trend = gene_wise.dispersion, prior.trend.at(gene_wise.base_mean)
    # A sharp peak and the prior all but give the mode, which saves Newton's steps. Other genes start as in R.
    sharpness = np.maximum(gene_wise.peaks.curvature * prior.variance, 0)
    between = trend * (gene_wise.peaks.dispersion / trend) ** (sharpness / (sharpness + 1))
    start = np.where(sharpness > SHARP_PEAK, between, np.where(own > 0.1 * trend, own, trend))
    mode = glm.best_dispersion(
        gene_wise.coefficients, start, _bounds(glm), centre=trend, variance=prior.variance
    ).dispersion
    return np.where(np.log(own / trend) > OUTLIER_DEVIATIONS * np.sqrt(prior.spread), own, mode)
