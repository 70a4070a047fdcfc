"""False discoveries and power of the default test under plain and centred TMM, where TMM is known to err.

In random splits of real samples, a tenth or three tenths of the genes are made higher in one group, or a
tenth change both ways while that group keeps only a thirtieth of its reads.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.calibration.analyses import called, prepared
from benchmarks.calibration.runner import SETTING, parser_for, run
from benchmarks.calibration.scores import score, summarize
from benchmarks.calibration.splits import Split, numbered_split, plant_changes, pool, thin

SHALLOWER = 30


def shallow(split: Split, rng: np.random.Generator) -> Split:
    genes, in_a = len(split.counts), (split.sheet["group"] == "a").to_numpy()
    return replace(
        split, counts=thin(split.counts, np.ones(genes, bool), np.full(genes, np.log2(SHALLOWER)), in_a, rng)
    )


def measure(
    name: str, per_group: int, number: int, arguments: argparse.Namespace
) -> Iterator[dict[str, Any]]:
    if 2 * per_group > pool(name, arguments.data).shape[1]:
        return
    unchanged, rng = numbered_split(name, per_group, number, arguments.data)
    scenarios = {
        "10% up": plant_changes(unchanged, rng, 0.1, all_up=True),
        "30% up": plant_changes(unchanged, rng, 0.3, all_up=True),
        "shallow": shallow(plant_changes(unchanged, rng), rng),
    }
    for scenario, split in scenarios.items():
        for normalization in ("tmm", "centred-tmm"):
            ready = prepared(split, normalization=normalization)
            calls = called(ready.model, ready.contrast, ready.options)
            yield {"scenario": scenario, "normalization": normalization, **score(calls, split.changed)}


def main() -> None:
    parser = parser_for(__doc__)
    parser.set_defaults(sizes=[3, 6, 30], splits=100)
    rows = run(measure, parser.parse_args())
    print(summarize(rows, [*SETTING, "scenario", "normalization"]).round(1).to_string())


if __name__ == "__main__":
    main()
