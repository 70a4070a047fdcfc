"""Power as a pilot experiment predicts it, against what other samples, more samples and fewer reads give.

The pilot has a part of the pool's reads, so that depth matters. Each plan draws its samples anew, and a tenth
of their genes are changed by thinning, by a multiple of the log2 fold change that the pilot calls detectable.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.calibration.analyses import called, prepared
from benchmarks.calibration.checks_data import FIRST_SPLIT, analysed
from benchmarks.calibration.runner import SETTING, parser_for, run
from benchmarks.calibration.splits import Split, draw, generator, pool, some_genes, thin
from countflow.checks.power import CHANGED_SHARE, LEAST_MEAN, assess_power

DEPTHS = {"human": 0.5, "yeast": 0.1}  # of the pilot; the human libraries are shallow already
MULTIPLES = (0.5, 1.0)


def thinned(split: Split, depth: float, rng: np.random.Generator) -> Split:
    values = rng.binomial(split.counts.to_numpy(), depth)
    return replace(split, counts=pd.DataFrame(values, split.counts.index, split.counts.columns))


def measure(name: str, size: int, number: int, arguments: argparse.Namespace) -> Iterator[dict[str, Any]]:
    rng, samples = generator("pilot", name, size, FIRST_SPLIT + number), pool(name, arguments.data)
    model, dispersions, result, options = analysed(thinned(draw(samples, size, rng), DEPTHS[name], rng))
    power = assess_power(model, dispersions, result, options)
    covered = result.genes.index[result.genes["baseMean"] >= LEAST_MEAN]
    detectable = np.nan_to_num(power.plans["detectable_log2_fold_change"].iloc[0], nan=power.curves.index[-1])
    for plan, (replicates, depth, _) in power.plans.iterrows():
        split = thinned(draw(samples, int(size * replicates), rng), DEPTHS[name] * depth, rng)
        changed = some_genes(len(split.counts), CHANGED_SHARE, rng)
        for multiple in MULTIPLES:
            changes = multiple * detectable * rng.choice([-1, 1], changed.sum())
            counts = thin(split.counts, changed, changes, split.sheet["group"] == "b", rng)
            ready = prepared(replace(split, counts=counts))
            found = called(ready.model, ready.contrast, ready.options)
            yield {
                "plan": plan,
                "multiple": multiple,
                "predicted": float(np.interp(multiple * detectable, power.curves.index, power.curves[plan])),
                "realised": float(found[changed & counts.index.isin(covered)].mean()),
            }


if __name__ == "__main__":
    parser = parser_for(__doc__.split("\n")[0])
    parser.set_defaults(splits=100)
    rows = run(measure, parser.parse_args())
    rows["typical_miss"] = (rows["predicted"] - rows["realised"]).abs()
    means = rows.groupby([*SETTING, "multiple", "plan"])[["predicted", "realised", "typical_miss"]].mean()
    print((100 * means).round(1).to_string())
