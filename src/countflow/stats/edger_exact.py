"""Classic edgeR: quantile-adjusted conditional maximum likelihood (qCML) and the exact test.

Counts are moved to the same quantiles under a common library size. A group's total is then sufficient for
its mean, so conditioning on it leaves a likelihood of the dispersion alone (Robinson and Smyth 2008,
doi:10.1093/biostatistics/kxm030). Tagwise dispersions are those of Robinson and Smyth (2007,
doi:10.1093/bioinformatics/btm453). In edgeR: `estimateCommonDisp`, `estimateTagwiseDisp` and `exactTest`.

Departure from edgeR: at a dispersion of exactly zero it changes to another binomial test, whereas this one
stays the limit of small dispersions.
"""

import numpy as np
from scipy.special import gammaln

from countflow.arrays import CountArray, Floats, Integers
from countflow.kernels.jit import doubles
from countflow.kernels.pseudo_counts import log_gamma_sums, move_counts
from countflow.stats.conditional_test import TwoGroups, log_doubled_tail
from countflow.stats.edger_dispersion import EdgerDispersions, with_enough_reads
from countflow.stats.edger_glm import average_log_cpm, one_group
from countflow.stats.glm import Glm, PerGene, per_gene
from countflow.stats.likelihood_grid import moving_average, peaks
from countflow.stats.pvalues import LARGEST_DF, log_f_tail
from countflow.stats.search import least
from countflow.stats.types import Exposure
from countflow.threads import map_genes

# edgeR's settings.
FEWEST_READS = 6  # for a gene to take part in the common dispersion
FIRST_DISPERSION = 0.01
ROUNDS = 2
COMMON_RANGE = (1e-4, 100.0)
GRID = np.linspace(-6, 6, 11)  # log2 of the ratio to the common dispersion
PRIOR_DF = 10.0
TREND_SPAN = 0.3
LARGE_TOTAL = 900  # where both groups have more reads, a beta distribution stands in for the sum

LOG_TOLERANCE = 1e-3  # of the common dispersion
SMALLEST_MEAN = 1e-10


def _pseudo_counts(counts: CountArray, exposures: Floats, rates: Floats, dispersions: Floats) -> Floats:
    """For a chunk of genes. A count's mean is its rate times its exposure; both broadcast to the counts."""
    common = np.exp(np.log(exposures).mean(axis=1, keepdims=True))
    means = (
        np.broadcast_to(np.maximum(rates * size, SMALLEST_MEAN), counts.shape) for size in (exposures, common)
    )
    moved = np.empty(counts.shape)
    move_counts(doubles(counts), *map(doubles, means), dispersions, moved)
    return moved


class _Equalized:
    """Pseudo-counts, and their likelihood given each group's total."""

    def __init__(self, glm: Glm, groups: Integers, dispersion: PerGene) -> None:
        rates = np.exp(glm.fit(dispersion).coefficients)
        self.counts: Floats = np.empty(glm.counts.shape)
        self.sizes = glm.design.sum(axis=0)

        def work(rows: slice) -> Floats:
            exposures, own_rates = glm.exposure.of(rows), rates[rows][:, groups]
            moved = _pseudo_counts(glm.counts[rows], exposures, own_rates, per_gene(dispersion, rows))
            return np.maximum(moved, 0, out=self.counts[rows]) @ glm.design

        self.totals = map_genes(work, glm.counts.shape)

    def likelihoods(self, dispersions: Floats) -> Floats:
        """Genes x dispersions."""
        by_sample = np.outer(1 / dispersions, np.ones(self.counts.shape[1]))
        by_group = np.outer(1 / dispersions, self.sizes)

        def work(rows: slice) -> Floats:
            of_counts, of_totals = np.empty((2, rows.stop - rows.start, len(dispersions)))
            log_gamma_sums(self.counts[rows], by_sample, of_counts)
            log_gamma_sums(self.totals[rows], by_group, of_totals)
            return of_counts - of_totals

        without_counts = gammaln(by_group).sum(axis=1) - gammaln(by_sample).sum(axis=1)
        return map_genes(work, self.counts.shape) + without_counts


def _likeliest_common(equalized: _Equalized) -> float:
    def loss(log_dispersion: float) -> float:
        return -equalized.likelihoods(np.exp([log_dispersion])).sum()

    low, high = np.log(COMMON_RANGE)
    return float(np.exp(least(loss, low, high, tolerance=LOG_TOLERANCE)))


def qcml_dispersions(
    counts: CountArray, groups: Integers, exposure: Exposure, *, prior_df: float | None, trended: bool
) -> EdgerDispersions:
    """`groups` numbers each sample's group from zero, and some group must have replicates."""
    glm = Glm(counts, np.eye(groups.max() + 1)[groups], exposure)
    well_read, common = glm.take(with_enough_reads(counts, FEWEST_READS)), FIRST_DISPERSION
    for _ in range(ROUNDS):
        common = _likeliest_common(_Equalized(well_read, groups, common))

    own = _Equalized(glm, groups, common).likelihoods(common * 2**GRID)
    own -= own.max(axis=1, keepdims=True)
    if trended:
        shared = moving_average(own, average_log_cpm(counts, exposure, common), TREND_SPAN)
    else:
        shared = own.mean(axis=0, keepdims=True)
    prior_df = PRIOR_DF if prior_df is None else prior_df
    weighted = own + prior_df / (len(groups) - glm.design.shape[1]) * shared

    def peak(likelihoods: Floats) -> Floats:
        return common * 2 ** (GRID[0] + (GRID[1] - GRID[0]) * peaks(likelihoods))

    trend = peak(shared) if trended else np.full(len(own), common)
    return EdgerDispersions(common, peak(own), trend, peak(weighted), prior_df)


def _log_doubled_beta_tail(totals: Floats, shapes: Floats) -> Floats:
    """Each is genes x 2. With a continuity correction."""
    first_is_low = (totals[:, 0] * shapes[:, 1] < totals[:, 1] * shapes[:, 0])[:, None]
    low, high = np.where(first_is_low, totals, totals[:, ::-1]).T
    low_shape, high_shape = np.where(first_is_low, shapes, shapes[:, ::-1]).T
    ratio = (high - 0.5) / high_shape * low_shape / (low + 0.5)
    return np.minimum(log_f_tail(ratio, 2 * high_shape, 2 * low_shape) + np.log(2), 0)


def exact_log_pvalues(groups: TwoGroups, rows: slice) -> Floats:
    """For one chunk of genes."""
    counts, exposure = groups.counts[rows], groups.exposure.take(rows)
    dispersions = doubles(groups.dispersions[rows])
    rates = np.exp(one_group(counts, exposure).fit(dispersions).coefficients)
    totals = groups.totals(_pseudo_counts(counts, exposure.of(slice(None)), rates, dispersions))
    whole = np.round(totals)  # a group of zeros can come out negative, which the other then makes up for
    whole = np.maximum(np.minimum(whole, whole.sum(axis=1, keepdims=True)), 0)
    sizes = groups.totals(np.ones((1, counts.shape[1])))
    mean = np.maximum(totals.sum(axis=1, keepdims=True), SMALLEST_MEAN) / counts.shape[1]
    shapes = sizes * mean / (1 + dispersions[:, None] * mean)

    large = (whole.min(axis=1) > LARGE_TOTAL) & (2 * shapes.max(axis=1) < LARGEST_DF)
    log_pvalues = np.empty(len(counts))
    log_pvalues[large] = _log_doubled_beta_tail(totals[large], shapes[large])
    # Both groups' counts have one distribution, so only the ratio of their totals' means matters.
    means = np.broadcast_to(sizes, totals.shape)[~large]
    log_pvalues[~large] = log_doubled_tail(whole[~large], means, dispersions[~large, None] / sizes)
    return log_pvalues
