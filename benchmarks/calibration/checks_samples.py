"""The checks of samples, against planted faults and against clean samples."""

import argparse
import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.calibration.analyses import prepared
from benchmarks.calibration.checks_data import FIRST_SPLIT, mutant_against_wild_type, print_shares, table
from benchmarks.calibration.runner import parser_for, run
from benchmarks.calibration.splits import Split, generator, scenarios
from countflow.checks.samples import check_samples
from countflow.checks.types import SampleChecks

SHALLOW_SHARE = 0.1


def checked(split: Split, design: str = "~ group") -> SampleChecks:
    return check_samples(prepared(split, design).model)


def having(checks: SampleChecks, problem: str) -> set[str]:
    return set(checks.flags["sample"][checks.flags["problem"] == problem])


def names_a_column(checks: SampleChecks) -> bool:
    return any(each.topic == "omitted columns" and each.level == "warning" for each in checks.findings)


def with_columns(split: Split, columns: dict[str, Any]) -> Split:
    return replace(split, counts=split.counts.assign(**columns))


def exchanged(split: Split, first: str, second: str) -> Split:
    return with_columns(split, {first: split.counts[second], second: split.counts[first]})


def measures(pool: str, size: int, number: int, data: Path) -> Iterator[tuple[str, float]]:
    rng, splits = generator("samples", pool, size, number), scenarios(pool, size, number, data)
    clean = splits["changes"]
    (first, second), last = clean.sheet.index[:2], clean.sheet.index[-1]
    noise = {"dice": rng.permutation(np.arange(2 * size) % 2), "weight": rng.normal(size=2 * size)}
    for name, split in (("nothing differs", splits["nothing"]), ("planted changes", clean)):
        checks = checked(replace(split, sheet=split.sheet.assign(**noise)))
        yield f"clean samples flagged, {name}", len(checks.flagged) / (2 * size)
        yield f"experiments with any flag, {name}", bool(checks.flagged)
    yield "one of two random columns named", names_a_column(checks)
    yield "omitted batch named", names_a_column(checked(splits["balanced"]))

    reads = clean.counts[first].to_numpy()
    half = rng.binomial(reads, 0.5)
    faults = {
        "duplicate": ({second: reads}, {first, second}),
        "technical replicate": ({first: half, second: reads - half}, {first, second}),
        "shallow": ({first: rng.binomial(reads, SHALLOW_SHARE)}, {first}),
    }
    for problem, (columns, culprits) in faults.items():
        yield f"{problem} found", culprits <= having(checked(with_columns(clean, columns)), problem)
    yield (
        "swap found, planted changes",
        having(checked(exchanged(clean, first, last)), "swap") == {first, last},
    )

    if pool == "human":
        sex = table(data, "pickrell2010", "samples.tsv")["sex"][clean.sheet.index]
        sex[first] = "male" if sex[first] == "female" else "female"
        wrong = having(checked(replace(splits["nothing"], sheet=clean.sheet.assign(sex=sex))), "sex")
        yield "wrong sex found", first in wrong
        yield "right sex flagged", len(wrong - {first}) / (2 * size - 1)
    else:
        real = mutant_against_wild_type(data, size, rng)
        yield "clean samples flagged, Snf2 v WT", len(checked(real).flagged) / (2 * size)
        pair = set(real.sheet.index[[0, -1]])
        yield "swap found, Snf2 v WT", having(checked(exchanged(real, *pair)), "swap") == pair


def measure(pool: str, size: int, number: int, arguments: argparse.Namespace) -> list[dict[str, Any]]:
    found = measures(pool, size, FIRST_SPLIT + number, arguments.data)
    return [{"measure": name, "value": float(value)} for name, value in found]


def whole(data: Path, name: str, column: str) -> Split:
    counts, sheet = (table(data, name, kind) for kind in ("counts.tsv.gz", "samples.tsv"))
    groups = np.where(sheet[column] == sheet[column].iloc[0], "a", "b")
    sheet = sheet.filter(["cell", "sex"]).assign(group=groups)
    return Split(counts[counts.any(axis=1)], sheet, np.zeros(0, bool))


def print_whole_experiments(data: Path) -> None:
    is_bad = table(data, "schurch2016", "samples.tsv")["bad_replicate"]
    flagged = is_bad.index.isin(checked(whole(data, "schurch2016", "genotype")).flagged)
    print(pd.crosstab(is_bad, pd.Series(flagged, is_bad.index, name="flagged in schurch2016")))
    print("pickrell2010, flagged of 69:", checked(whole(data, "pickrell2010", "sex")).flagged)
    airway, design = whole(data, "airway", "dex"), "~ cell + group"
    pairs = list(itertools.combinations(airway.sheet.index, 2))
    found = [set(pair) <= having(checked(exchanged(airway, *pair), design), "swap") for pair in pairs]
    across = [airway.sheet["group"][list(pair)].nunique() == 2 for pair in pairs]
    print("airway, flagged:", checked(airway, design).flagged)
    print(pd.crosstab(pd.Series(across, name="treatments differ"), pd.Series(found, name="swap found")))


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.set_defaults(splits=100)
    given = parser.parse_args()
    print_shares(run(measure, given))
    print_whole_experiments(given.data)
