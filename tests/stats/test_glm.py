import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from countflow.stats.glm import Glm, Prior, null_basis
from countflow.stats.types import Exposure
from countflow.threads import using_threads

seeds = st.integers(0, 2**32)


def random_model(seed, *, genes=20, log_mean=4.0):
    """Crossed factors and a covariate, so that the sparse factorisation meets fill."""
    rng = np.random.default_rng(seed)
    levels, samples = rng.integers(2, 7), 30
    factors = [np.eye(size)[rng.permutation(np.arange(samples) % size)][:, 1:] for size in (levels, 4)]
    design = np.column_stack([np.ones(samples), *factors, rng.normal(size=samples)])
    exposure = Exposure(rng.uniform(0.5, 2, samples), rng.uniform(0.8, 1.2, (genes, samples)))
    dispersion = np.exp(rng.normal(-2, 1, genes))
    means = np.exp(log_mean + rng.normal(0, 0.7, (genes, design.shape[1])) @ design.T) * exposure.of(
        slice(None)
    )
    counts = rng.poisson(rng.gamma(1 / dispersion[:, None], means * dispersion[:, None]))
    return Glm(counts, design, exposure), dispersion


def means_of(glm, coefficients):
    return np.exp(coefficients @ glm.design.T) * glm.exposure.of(slice(None))


def log_likelihood(counts, means, dispersion):
    size = 1 / dispersion[:, None]
    return stats.nbinom.logpmf(counts, size, size / (size + means)).sum(axis=1)


def information(glm, means, dispersion):
    weights = means / (1 + dispersion[:, None] * means)
    return weights, np.einsum("gn,na,nb->gab", weights, glm.design, glm.design)


@given(seeds)
def test_the_fit_zeroes_the_score_and_reports_the_deviance(seed):
    glm, dispersion = random_model(seed)
    fit = glm.fit(dispersion, deviance=True)
    means = means_of(glm, fit.coefficients)
    assert fit.converged.all()
    np.testing.assert_allclose(
        (glm.counts - means) / (1 + dispersion[:, None] * means) @ glm.design, 0, atol=1e-4
    )
    saturated = log_likelihood(glm.counts, glm.counts + 1e-12, dispersion)
    np.testing.assert_allclose(
        fit.deviance, 2 * (saturated - log_likelihood(glm.counts, means, dispersion)), 1e-7
    )


@given(seeds)
def test_covariance_and_leverages_match_dense_algebra(seed):
    glm, dispersion = random_model(seed)
    coefficients = glm.fit(dispersion).coefficients
    weights, gram = information(glm, means_of(glm, coefficients), dispersion)
    inverse, contrast = np.linalg.inv(gram), np.random.default_rng(seed).normal(size=(2, glm.design.shape[1]))
    np.testing.assert_allclose(
        glm.covariance(coefficients, dispersion, contrast), contrast @ inverse @ contrast.T, 1e-6
    )
    _, leverages = glm.means_and_leverages(coefficients, dispersion, slice(None))
    np.testing.assert_allclose(
        leverages, weights * np.einsum("na,gab,nb->gn", glm.design, inverse, glm.design), 1e-6
    )


@given(seeds)
def test_the_best_dispersion_is_the_peak_of_the_cox_reid_likelihood(seed):
    glm, dispersion = random_model(seed)
    coefficients = glm.fit(dispersion).coefficients
    means = means_of(glm, coefficients)

    def adjusted(value):
        return (
            log_likelihood(glm.counts, means, value)
            - np.linalg.slogdet(information(glm, means, value)[1])[1] / 2
        )

    best = glm.best_dispersion(coefficients, np.ones_like(dispersion), (1e-5, 30)).dispersion
    assert (
        adjusted(best) >= np.maximum(adjusted(np.maximum(best * 0.99, 1e-5)), adjusted(best * 1.01)) - 1e-8
    ).all()
    change = glm.adjusted_likelihood(coefficients, 2 * dispersion) - glm.adjusted_likelihood(
        coefficients, dispersion
    )
    np.testing.assert_allclose(change, adjusted(2 * dispersion) - adjusted(dispersion), atol=1e-7)


@given(seeds, st.sampled_from([0, 0.5]), st.sampled_from([0, 1e-8, 0.1, 30]))
def test_sparse_counts_with_huge_outliers_converge(seed, floor, dispersion):
    glm, _ = random_model(seed, genes=200, log_mean=-1.5)
    counts = glm.counts.astype(float)
    counts[::3, seed % 30] = 10.0 ** (seed % 10)
    counts[:, 0] += 1
    fit = Glm(counts, glm.design, glm.exposure, floor).fit(dispersion, deviance=True)
    assert fit.converged.all()
    assert np.isfinite(fit.deviance).all()


def test_a_cauchy_prior_balances_the_score():
    glm, dispersion = random_model(0)
    row = np.eye(glm.design.shape[1])[-1:]
    coefficients = glm.fit(dispersion, prior=Prior(row, 2 / 0.3**2, 1 / 0.3**2)).coefficients
    means, slope = means_of(glm, coefficients), coefficients[:, -1]
    score = (glm.counts - means) / (1 + dispersion[:, None] * means) @ glm.design[:, -1]
    np.testing.assert_allclose(score, 2 * slope / (0.3**2 + slope**2), atol=1e-3)


def test_a_gene_gets_the_same_bytes_whatever_its_neighbours_or_the_threads():
    glm, dispersion = random_model(1, genes=5000)
    order = np.random.default_rng(0).permutation(5000)
    with using_threads(3):
        shuffled = glm.take(order).fit(dispersion[order])
    np.testing.assert_array_equal(shuffled.coefficients, glm.fit(dispersion).coefficients[order])


def test_genes_that_are_reordered_by_their_zeros_keep_their_own_offsets_and_results():
    glm, dispersion = random_model(2, genes=37, log_mean=0.5)
    assert len(set((glm.counts == 0).sum(axis=1))) > 5
    together = glm.fit(dispersion, deviance=True)
    peaks = glm.best_dispersion(together.coefficients, dispersion, (1e-8, 10)).dispersion
    for gene in np.arange(37)[:, None]:
        alone = glm.take(gene).fit(dispersion[gene], deviance=True)
        assert np.array_equal(alone.coefficients, together.coefficients[gene])
        assert alone.deviance == together.deviance[gene]
        peak = glm.take(gene).best_dispersion(alone.coefficients, dispersion[gene], (1e-8, 10)).dispersion
        assert peak == pytest.approx(peaks[gene], rel=1e-12)


@pytest.mark.parametrize("contrast", [[[0, 1, -1, 0]], [[1, 1, 0, 2], [0, 1, 1, 0]]])
def test_the_null_basis_spans_all_that_the_contrast_leaves(contrast):
    basis = null_basis(np.array(contrast))
    np.testing.assert_allclose(contrast @ basis, 0, atol=1e-15)
    assert np.linalg.matrix_rank(basis) == 4 - len(contrast)
