import numpy as np
import pytest

from countflow.stats.shared_variation import allowing_for, credited_share, survey


@pytest.mark.parametrize("shared", [0, 0.5])
@pytest.mark.parametrize("samples", [40, 600])
def test_the_mean_squared_correlation_is_recovered(shared, samples):
    rng = np.random.default_rng(0)
    design = np.column_stack([np.ones(samples), np.arange(samples) % 2])

    def estimate():
        factor = rng.choice([-1, 1], (500, 1)) * rng.normal(size=samples)
        values = np.sqrt(shared) * factor + np.sqrt(1 - shared) * rng.normal(size=(500, samples))
        return survey(values, design).correlation

    assert np.mean([estimate() for _ in range(20)]) == pytest.approx(shared**2, abs=0.03)


@pytest.mark.parametrize("samples", [40, 600])
def test_the_first_axis_is_the_shared_factor_outside_the_design(samples):
    rng = np.random.default_rng(0)
    design, factor = np.column_stack([np.ones(samples), np.arange(samples) % 2]), rng.normal(size=samples)
    axes = survey(rng.normal(size=(500, 1)) * factor + rng.normal(size=(500, samples)), design).axes
    np.testing.assert_allclose(axes.T @ axes, np.eye(10), atol=1e-9)
    np.testing.assert_allclose(axes.T @ design, 0, atol=1e-9)
    assert abs(np.corrcoef(axes[:, 0], factor)[0, 1]) > 0.95


def test_degrees_of_freedom_fall_from_the_moderated_ones_to_the_residuals_own():
    df = [allowing_for(shared, np.array([16.0]), np.array([4.0]), 4)[0] for shared in (0, 0.05, 0.2, 1)]
    assert df[0] == 16
    assert df[0] > df[1] > df[2] > df[3] == 4


def test_effects_that_do_not_follow_the_shared_variation_are_credited_in_full():
    rng = np.random.default_rng(0)
    assert (credited_share(rng.normal(0, 5, (3000, 1)), rng.normal(size=(3000, 4)), 4) == 1).all()


@pytest.mark.parametrize("residual_df", [4, 100])
def test_the_discount_is_bounded_and_strengthens_no_gene(residual_df):
    rng = np.random.default_rng(0)
    loadings = rng.normal(size=(3000, 4))
    scores = 3 * loadings[:, :1] + rng.normal(size=(3000, 1))
    share = credited_share(scores, loadings, residual_df)
    assert ((share >= 0) & (share <= 1)).all()
    assert 0.9 < np.sqrt(residual_df * np.mean((scores[:, 0] * (1 - share)) ** 2)) <= 1
