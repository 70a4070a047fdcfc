"""How far the tests are from the time that their exponentials and logarithms alone must take.

python -m benchmarks.floor prints a Markdown table, for one thread. A pass is one exp or log for each cell.
The passes are counted in a run of their own (`count_passes`), and their cost is timed in the CPU's cache.
"""

import json
import subprocess
import sys
import timeit
from collections.abc import Callable

import numba
import numpy as np

from benchmarks.count_passes import GENES, METHODS, SAMPLES, run_test
from benchmarks.harness import Cohort
from countflow.kernels.lanes import WIDTH, Lanes, block, read_genes, write_genes
from countflow.kernels.special import exp, log

HEADER = "| Test | Genes x samples | Passes of exp | of log | Floor, s | Measured, s | Times the floor |"
TIMED_COLUMNS = 100
TIMED_ROUNDS = 2000
REPEATS = 3
REPEATS_OF_COST = 100


def seconds_per_cell(function: Callable[[Lanes], Lanes]) -> float:
    @numba.njit(fastmath={"contract"})
    def repeat(values: np.ndarray, out: np.ndarray) -> None:
        given, found = block(TIMED_COLUMNS), block(TIMED_COLUMNS)
        read_genes(values, 0, given)
        for turn in range(TIMED_ROUNDS):
            for column in range(TIMED_COLUMNS):
                found[column] = function(given[column])
            given[turn % TIMED_COLUMNS] += 1e-9 * found[0]  # or the compiler could skip all rounds but one
        write_genes(found, 0, out)

    values = np.random.default_rng(0).uniform(0.1, 5, (WIDTH, TIMED_COLUMNS))
    seconds = best_seconds(lambda: repeat(values, np.empty_like(values)), REPEATS_OF_COST)
    return seconds / (TIMED_ROUNDS * values.size)


def best_seconds(work: Callable[[], object], repeats: int = REPEATS) -> float:
    """The first call may compile, but is then not the best."""
    return min(timeit.repeat(work, number=1, repeat=repeats))


def main() -> None:
    counting = [sys.executable, "-m", "benchmarks.count_passes"]
    passes = json.loads(subprocess.run(counting, stdout=subprocess.PIPE, check=True).stdout)
    costs = seconds_per_cell(exp), seconds_per_cell(log)
    print(f"A cell's exp takes {costs[0] * 1e9:.2f} ns, and its log {costs[1] * 1e9:.2f} ns.\n")
    print(HEADER, "|---" * 7 + "|", sep="\n")
    for samples in SAMPLES:
        cohort = Cohort(GENES, samples)
        data = cohort.load()
        for method in METHODS:
            exps, logs = passes[method][str(samples)]
            floor = GENES * samples * (exps * costs[0] + logs * costs[1])
            measured = best_seconds(lambda data=data, method=method: run_test(method, data))
            figures = f"{exps:.0f} | {logs:.0f} | {floor:.2g} | {measured:.3g} | {measured / floor:.1f}"
            print(f"| {method} | {cohort} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
