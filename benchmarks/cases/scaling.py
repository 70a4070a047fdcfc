"""The default test, and countflow against itself: pairs against no pairs, two threads against one."""

from dataclasses import replace

import numpy as np

from benchmarks.cases.edger import QL_PEERS
from benchmarks.harness import AIRWAY, SIZES, Case, Cohort, Data, Timer, counts_to_table, in_python
from countflow.stats.glm import Glm
from countflow.stats.types import Exposure
from countflow.threads import in_parallel, using_threads

HUNDRED_PAIRS = Cohort(20_000, 200, "~ subject + condition")
METHODS = ("robust-ql", "deseq2")


def unpaired(method: str) -> Timer:
    return lambda data: counts_to_table(method=method)(replace(data, design="~ condition"))


def two_kernel_calls(threads: int) -> Timer:
    """What the machine allows: the same long fit twice, with no Python between to hold the GIL."""

    def setup(data: Data) -> Glm:
        counts = np.array(data.counts, float, order="C")
        return Glm(counts, data.matrix, Exposure(counts.sum(axis=0)))

    def work(glm: Glm) -> None:
        with using_threads(threads):
            in_parallel(glm.fitter(0.1), [slice(None)] * 2)

    return in_python(work, setup)


CASES = [
    *(Case("robust-ql", size, counts_to_table(filter="none"), QL_PEERS, 8) for size in SIZES),
    Case("robust-ql", AIRWAY, counts_to_table(filter="none"), QL_PEERS),
    *(
        Case(name, HUNDRED_PAIRS, counts_to_table(method=name), {"unpaired": unpaired(name)}, 1 / 3)
        for name in METHODS
    ),
    *(
        Case(
            f"{name}, two threads",
            size,
            counts_to_table(method=name, threads=2),
            {"one thread": counts_to_table(method=name)},
            1.7,
        )
        for name in METHODS
        for size in SIZES[1:3]
    ),
    Case(
        "the machine's limit, two threads", SIZES[2], two_kernel_calls(2), {"one thread": two_kernel_calls(1)}
    ),
]
