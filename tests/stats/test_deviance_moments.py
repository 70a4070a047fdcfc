import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from countflow.stats.deviance_moments import chi_squared_match, mean_at_large_counts


@given(log_mean=st.floats(-8, 7), dispersion=st.one_of(st.just(0), st.floats(1e-3, 8)))
def test_the_moments_are_those_of_a_sum_over_every_count(log_mean, dispersion):
    def distribution(mean):
        return (
            stats.nbinom(1 / dispersion, 1 / (1 + dispersion * mean)) if dispersion else stats.poisson(mean)
        )

    fitted = distribution(np.exp(log_mean))
    counts = np.arange(fitted.isf(1e-14) + 10)
    deviance = 2 * (distribution(counts).logpmf(counts) - fitted.logpmf(counts))
    mean = fitted.pmf(counts) @ deviance
    variance = fitted.pmf(counts) @ (deviance - mean) ** 2
    found = np.ravel(chi_squared_match(np.exp([log_mean]), dispersion))
    np.testing.assert_allclose(found, [2 * mean / variance, 2 * mean**2 / variance], rtol=1e-5)


def test_large_poisson_counts_have_one_degree_of_freedom():
    np.testing.assert_allclose(chi_squared_match(np.array([1e5, 5e8]), 0), 1, atol=1e-4)


@pytest.mark.parametrize("dispersion", [0, 0.05, 1])
def test_the_mean_at_large_counts_is_the_limit_of_the_sums(dispersion):
    multiplier, df = chi_squared_match(np.array([1e6]), dispersion)
    assert mean_at_large_counts(dispersion) == pytest.approx(df[0] / multiplier[0], rel=1e-3)
