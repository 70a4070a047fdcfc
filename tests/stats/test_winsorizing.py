import numpy as np
import pytest

from countflow.stats.glm import Glm
from countflow.stats.types import Exposure
from countflow.stats.winsorizing import winsorized


def grouped(counts, groups, depths=None):
    design = np.eye(groups).repeat(counts.shape[1] // groups, axis=0)
    return Glm(counts, design, Exposure(np.ones(counts.shape[1]) if depths is None else depths))


def lowered(glm):
    return winsorized(glm).applied_to(glm).counts


@pytest.mark.parametrize("kind", [np.int32, np.float64])
def test_only_the_extreme_count_is_lowered_and_stays_the_highest(kind):
    counts = np.tile(np.array([90, 100, 110, 95, 105], kind), (3, 8))
    counts[1, 7] = 100_000
    glm = grouped(counts, 2)
    after = lowered(glm)
    assert after.dtype == kind
    assert np.argwhere(after != counts).tolist() == [[1, 7]]
    assert 110 < after[1, 7] < 200
    assert counts[1, 7] == 100_000
    np.testing.assert_allclose(winsorized(glm).variance_factors, [1, (40 / 39) ** 2, 1])


def test_three_against_three_are_left_alone():
    counts = np.exp(np.random.default_rng(0).normal(5, 3, (2000, 6))).astype(np.int32)
    np.testing.assert_array_equal(lowered(grouped(counts, 2)), counts)


def test_groups_without_reads_do_not_narrow_the_edge_for_the_others():
    counts = np.random.default_rng(1).poisson(np.exp(np.random.default_rng(2).normal(6, 0.6, (500, 40))))
    beside_zeros = lowered(grouped(np.pad(counts, ((0, 0), (0, 160))), 10))[:, :40]
    np.testing.assert_array_equal(beside_zeros, lowered(grouped(counts, 2)))


@pytest.mark.parametrize("mean", [0.1, 1, 10, 100])
def test_shallow_libraries_lose_hardly_more_than_deep_ones(mean):
    depths = np.repeat([1.0, 20.0], 200)
    counts = np.random.default_rng(3).negative_binomial(10, 10 / (10 + mean * depths), (300, 400))
    after = lowered(grouped(counts, 2, depths))
    shallow, deep = (after[:, side].sum() / counts[:, side].sum() for side in (depths == 1, depths > 1))
    assert shallow == pytest.approx(deep, abs=0.01)
