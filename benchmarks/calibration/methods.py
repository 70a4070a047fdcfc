"""False discoveries and power of every test method, on random splits of real samples.

Each split is tested as it is, and again with changes planted in a tenth of its genes. All methods get the
`auto` filter. Besides the results at a nominal 5%, each method's power is given at the threshold where its
mean false discovery proportion really is 5%.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.calibration.analyses import prepared
from benchmarks.calibration.runner import SETTING, parser_for, run
from benchmarks.calibration.scores import score, summarize
from benchmarks.calibration.splits import Split, numbered_split, plant_changes, pool
from countflow.analysis.methods import METHODS
from countflow.analysis.normalization import normalize
from countflow.analysis.results import run_tests
from countflow.analysis.steps import fit_model
from countflow.analysis.types import Options
from countflow.arrays import Floats
from countflow.config import resolve_analysis

NOMINAL = 0.05
THRESHOLDS = (
    0.001,
    0.002,
    0.005,
    0.01,
    0.02,
    0.03,
    0.04,
    NOMINAL,
    0.06,
    0.07,
    0.08,
    0.1,
    0.125,
    0.15,
    0.2,
    0.3,
)


@cache
def options_for(method: str) -> Options:
    return resolve_analysis({"method": method, "filter": "auto"})


def adjusted_pvalues(split: Split, methods: list[str]) -> dict[str, Floats]:
    """By method, for all genes of the split."""
    plain, found = prepared(split), {}
    for method in methods:
        options, model = options_for(method), plain.model
        if options["normalization"] != plain.options["normalization"]:
            model = replace(model, normalization=normalize(model.experiment, options))
        tested = run_tests(model, fit_model(model, options), plain.contrast, options)
        found[method] = np.ones(len(split.counts))
        found[method][model.experiment.tested] = tested.adjusted.padj
    return found


def measure(
    name: str, per_group: int, number: int, arguments: argparse.Namespace
) -> Iterator[dict[str, Any]]:
    if 2 * per_group > pool(name, arguments.data).shape[1]:
        return
    yield from compare(*numbered_split(name, per_group, number, arguments.data), arguments.methods)


def compare(unchanged: Split, rng: np.random.Generator, methods: list[str]) -> Iterator[dict[str, Any]]:
    changed = plant_changes(unchanged, rng)
    where_none_differ = adjusted_pvalues(unchanged, methods)
    for method, padj in adjusted_pvalues(changed, methods).items():
        scores = [score(padj < threshold, changed.changed) for threshold in THRESHOLDS]
        yield {
            "method": method,
            "any": bool((where_none_differ[method] < NOMINAL).any()),
            **scores[THRESHOLDS.index(NOMINAL)],
            "curve": [[round(each["fdp"], 5), round(each["power"], 5)] for each in scores],
        }


def power_at_realised_rate(curves: pd.Series) -> float:
    fdp, power = np.mean(curves.tolist(), axis=0).T
    return 100 * float(np.interp(NOMINAL, np.maximum.accumulate(fdp), power, left=np.nan, right=np.nan))


def print_table(rows: pd.DataFrame) -> None:
    by = [*SETTING, "method"]
    table = summarize(rows, by, ["any", "fdp", "power"])
    table["power_at_realised"] = rows.groupby(by)["curve"].apply(power_at_realised_rate)
    print(table.drop(columns=["any_se", "power_se"]).round(2).to_string())


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.set_defaults(sizes=[3, 6, 30], splits=1000)
    print_table(run(measure, parser.parse_args()))


if __name__ == "__main__":
    main()
