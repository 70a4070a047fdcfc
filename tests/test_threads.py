import threading

import pytest

from countflow.threads import GENES_PER_STEP, gene_chunks, in_parallel, using_threads


def test_two_threads_work_at_once_and_keep_the_order():
    both = threading.Barrier(2, timeout=30)

    def meet(item):
        both.wait()
        return item

    with using_threads(2):
        assert in_parallel(meet, range(10)) == list(range(10))


def test_nested_work_stays_on_its_thread():
    def nested(_):
        return set(in_parallel(lambda _: threading.get_ident(), range(50))) == {threading.get_ident()}

    with using_threads(3):
        assert all(in_parallel(nested, range(6)))


def test_the_first_items_error_is_raised_and_later_items_are_not_started():
    both, started = threading.Barrier(2, timeout=30), []

    def fail(item):
        started.append(item)
        both.wait()
        raise ValueError(f"item {item}")

    with using_threads(2), pytest.raises(ValueError, match="item 0"):
        in_parallel(fail, range(10))
    assert sorted(started) == [0, 1]


@pytest.mark.parametrize("shape", [(0, 4), (1, 1), (1000, 200), (20_000, 12), (300, 10_000)])
def test_chunks_cover_each_gene_once_and_fill_their_lanes(shape):
    chunks = gene_chunks(shape)
    assert [gene for rows in chunks for gene in range(rows.start, rows.stop)] == list(range(shape[0]))
    assert all((rows.stop - rows.start) % GENES_PER_STEP == 0 for rows in chunks[:-1])
