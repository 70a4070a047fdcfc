"""The command line that the calibration benchmarks share. Splits are saved as they end, so runs resume."""

import argparse
import itertools
import json
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.calibration.splits import DATA, POOLS
from countflow.threads import using_threads

SETTING = ["pool", "per_group"]
# (pool, samples a group, the split's number, the arguments) -> a row for each thing measured
Measure = Callable[[str, int, int, argparse.Namespace], Iterable[dict[str, Any]]]


def parser_for(description: str | None, pools: Collection[str] = POOLS) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("results", type=Path, help="a file of JSON lines; splits already in it are not rerun")
    parser.add_argument("--pools", nargs="+", choices=list(pools), default=list(pools))
    parser.add_argument("--sizes", nargs="+", type=int, default=[3, 6], help="samples in each group")
    parser.add_argument("--splits", type=int, default=500)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the public data sets")
    return parser


def run(measure: Measure, arguments: argparse.Namespace) -> pd.DataFrame:
    """The rows of every split asked for, with the columns pool, per_group and split added."""
    options = {
        name: value
        for name, value in vars(arguments).items()
        if name not in ("results", "pools", "sizes", "splits", "data")
    }
    with arguments.results.open("a+", encoding="utf-8") as file, using_threads(1):
        file.seek(0)
        saved = {
            tuple(line["key"]): line["rows"] for line in map(json.loads, file) if line["options"] == options
        }
        rows = []
        for number, pool, size in itertools.product(
            range(arguments.splits), arguments.pools, arguments.sizes
        ):
            key = (pool, size, number)
            if key not in saved:
                saved[key] = list(measure(*key, arguments))
                print(json.dumps({"key": key, "options": options, "rows": saved[key]}), file=file, flush=True)
            rows += [{"pool": pool, "per_group": size, "split": number, **row} for row in saved[key]]
    return pd.DataFrame(rows)
