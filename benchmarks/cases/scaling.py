"""The default test, and what pairs cost against the same samples unpaired."""

from dataclasses import replace

from benchmarks.cases.edger import QL_PEERS
from benchmarks.harness import AIRWAY, SIZES, Case, Cohort, Timer, counts_to_table

HUNDRED_PAIRS = Cohort(20_000, 200, "~ subject + condition")
METHODS = ("robust-ql", "deseq2")


def unpaired(method: str) -> Timer:
    return lambda data: counts_to_table(method=method)(replace(data, design="~ condition"))


CASES = [
    *(Case("robust-ql", size, counts_to_table(filter="none"), QL_PEERS, 8) for size in SIZES),
    Case("robust-ql", AIRWAY, counts_to_table(filter="none"), QL_PEERS),
    *(
        Case(name, HUNDRED_PAIRS, counts_to_table(method=name), {"unpaired": unpaired(name)}, 1 / 3)
        for name in METHODS
    ),
]
