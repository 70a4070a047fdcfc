"""Work over genes, in chunks that fit the CPU's cache and on as many threads as the caller allows.

The chunks depend on the matrix's shape alone, so any number of threads gives the same bytes.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

CELLS_PER_CHUNK = 1 << 17  # a megabyte of doubles
GENES_PER_STEP = 64  # chunks are multiples of this, so that only the last leaves SIMD lanes empty

# The threads that work beside the caller's, and their number.
_helpers: ContextVar[tuple[ThreadPoolExecutor, int] | None] = ContextVar("helpers", default=None)


@cache
def _native_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def _helped_by(helpers: tuple[ThreadPoolExecutor, int] | None) -> Iterator[None]:
    token = _helpers.set(helpers)
    try:
        yield
    finally:
        _helpers.reset(token)


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    """Let the work inside use `count` threads. BLAS gets one, because its sums vary with its threads."""
    with (
        _native_pools().limit(limits=1),
        ThreadPoolExecutor(count) as pool,
        _helped_by((pool, count - 1) if count > 1 else None),
    ):
        yield


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """The results in the order of the items, or the first item's error. Work nested inside gets one thread.

    The caller works too, and each thread takes its next item itself: a future for each item would wake a
    further thread to compete for the GIL.
    """
    helpers, tasks = _helpers.get(), list(items)
    if helpers is None or len(tasks) < 2:
        return [work(task) for task in tasks]
    waiting = iter(range(len(tasks)))
    results: dict[int, Result] = {}
    errors: dict[int, BaseException] = {}

    def take_turns() -> None:
        for index in waiting:
            try:
                results[index] = work(tasks[index])
            except BaseException as error:  # an interrupt too must stop the other threads
                errors[index] = error
            if errors:
                return

    pool, count = helpers
    started = [pool.submit(take_turns) for _ in range(min(count, len(tasks) - 1))]
    with _helped_by(None):
        take_turns()
    wait(started)
    if errors:
        raise errors[min(errors)]
    return [results[index] for index in range(len(tasks))]


def gene_chunks(shape: tuple[int, ...], cells: int = CELLS_PER_CHUNK) -> list[slice]:
    """Of nearly equal size, so that threads finish together."""
    genes, samples = shape
    chunks = max(1, math.ceil(genes * samples / cells))
    size = max(1, math.ceil(genes / chunks / GENES_PER_STEP)) * GENES_PER_STEP
    return [slice(start, min(start + size, genes)) for start in range(0, max(genes, 1), size)]


def map_genes(work: Callable[[slice], Any], shape: tuple[int, ...]) -> Any:
    """Run `work(rows)` over the chunks of a genes x samples matrix and join what it returns.

    `work` returns an array, or a tuple of arrays, with a row for each gene of its chunk.
    """
    parts = in_parallel(work, gene_chunks(shape))
    if isinstance(parts[0], tuple):
        return tuple(np.concatenate(column) for column in zip(*parts, strict=True))
    return np.concatenate(parts)


def in_single_precision(work: Callable[[slice], NDArray[Any]], shape: tuple[int, ...]) -> NDArray[np.float32]:
    """As `map_genes`, for a result that is itself genes x samples, and so is held only once."""
    out = np.empty(shape, np.float32)
    in_parallel(lambda rows: np.copyto(out[rows], work(rows), "same_kind"), gene_chunks(shape))
    return out
