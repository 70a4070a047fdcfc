"""How much faster two threads are than one, as a Markdown table: python -m benchmarks.threads

A shared machine's speed drifts by more than the target's margin, so the two take turns, and the figure is the
median of the turns' ratios.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.harness import SIZES, Data
from countflow import differential_expression
from countflow.stats.glm import Glm
from countflow.stats.types import Exposure
from countflow.threads import in_parallel, using_threads

TARGET = 1.7
TURNS = 11


def analyse(data: Data, method: str, threads: int) -> None:
    given = data.counts, data.samples, data.design, data.contrast
    differential_expression(*given, method=method, shrink="none", threads=threads)


def fit_twice(glm: Glm, threads: int) -> None:
    """What the machine allows: two long kernel calls, with no Python between to hold the GIL."""
    with using_threads(threads):
        in_parallel(glm.fitter(0.1), [slice(None)] * 2)


def seconds(work: Callable[[int], None], threads: int) -> float:
    start = time.perf_counter()
    work(threads)
    return time.perf_counter() - start


def print_row(name: str, size: object, work: Callable[[int], None], target: float | None) -> None:
    work(2)
    times = np.array([[seconds(work, threads) for threads in (1, 2)] for _ in range(TURNS)])
    (one, two), ratio = np.median(times, axis=0), np.median(times[:, 0] / times[:, 1])
    verdict = "" if target is None else f"{target}" + " **missed**" * bool(ratio < target)
    print(f"| {name} | {size} | {one:.3g} | {two:.3g} | {ratio:.2f} | {verdict} |", flush=True)


if __name__ == "__main__":
    print("| Work | Genes x samples | One thread, s | Two, s | Times faster | Target |\n" + "|---" * 6 + "|")
    for size in SIZES[1:3]:
        data = size.load()
        for method in ("robust-ql", "deseq2"):
            print_row(method, size, partial(analyse, data, method), TARGET)
    counts = np.array(data.counts, float, order="C")
    glm = Glm(counts, data.matrix, Exposure(counts.sum(axis=0)))
    print_row("The machine's limit: one kernel, twice", size, partial(fit_twice, glm), None)
