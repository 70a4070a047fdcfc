import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from countflow.stats.margins import column_totals
from countflow.stats.normalization import tmm, tmm_reference


def tmm_by_ranks(observed, reference, log_ratio_trim, abundance_trim):
    """The paper's definition."""
    both = (observed > 0) & (reference > 0)
    shares, reference_shares = observed[both] / observed.sum(), reference[both] / reference.sum()
    log_ratios, kept = np.log2(shares / reference_shares), True
    abundances = np.log2(shares) + np.log2(reference_shares)
    for values, trim in (log_ratios, log_ratio_trim), (abundances, abundance_trim):
        ranks, dropped = rankdata(values), int(both.sum() * trim)
        kept &= (ranks >= dropped + 1) & (ranks <= both.sum() - dropped)
    variances = (1 - shares) / observed[both] + (1 - reference_shares) / reference[both]
    return 2 ** np.average(log_ratios[kept], weights=1 / variances[kept])


@given(st.integers(0, 1000), st.sampled_from([0, 0.1, 0.3]), st.sampled_from([0, 0.05, 0.2]))
def test_tmm_trims_tied_low_counts_by_their_mean_rank(seed, log_ratio_trim, abundance_trim):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rng.lognormal(1, 1, (300, 1)), (300, 3))
    found = tmm(
        counts,
        column_totals(counts),
        reference=1,
        log_ratio_trim=log_ratio_trim,
        abundance_trim=abundance_trim,
    )
    expected = [tmm_by_ranks(column, counts[:, 1], log_ratio_trim, abundance_trim) for column in counts.T]
    assert found == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("mean", [0.2, 5])
def test_samples_that_tie_as_reference_are_not_chosen_by_position(mean):
    counts, libraries = np.random.default_rng(0).poisson(mean, (2000, 20)), np.full(20, 1e4)
    assert tmm_reference(counts, libraries) == 19 - tmm_reference(counts[:, ::-1], libraries)
