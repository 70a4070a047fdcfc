import numpy as np
import pytest

from countflow.stats.margins import chosen_genes, column_totals, of_genes, of_samples
from countflow.threads import using_threads


@pytest.fixture(scope="module")
def counts():
    """Several chunks, whose sums overflow 32 bits."""
    return np.random.default_rng(0).integers(2**31, size=(30_000, 100), dtype=np.int32)


@pytest.mark.parametrize("operation", [np.add, np.minimum, np.maximum])
def test_margins_are_those_of_the_whole_matrix(counts, operation):
    with using_threads(2):
        assert np.array_equal(of_genes(operation, counts), operation.reduce(counts.astype(np.int64), 1))
        assert np.array_equal(of_samples(operation, counts), operation.reduce(counts.astype(np.int64), 0))


def test_no_genes_have_totals_of_zero():
    assert column_totals(np.empty((0, 3), np.int32)).tolist() == [0, 0, 0]


def test_genes_are_copied_only_if_some_are_left_out(counts):
    chosen = counts[:, 0] % 3 > 0
    with using_threads(2):
        assert np.array_equal(chosen_genes(counts, chosen), counts[chosen])
    assert chosen_genes(counts, np.ones(len(counts), bool)) is counts
