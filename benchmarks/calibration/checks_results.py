"""The checks of a result (shuffles, leaving one out, other methods, the model), against known truth."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.calibration.checks_data import (
    FIRST_SPLIT,
    analysed,
    mutant_against_wild_type,
    print_shares,
    table,
)
from benchmarks.calibration.runner import parser_for, run
from benchmarks.calibration.splits import Split, generator, scenarios, some_genes, thin
from countflow.checks.agreement import compare_methods
from countflow.checks.leave_one_out import leave_one_out
from countflow.checks.model import check_model
from countflow.checks.refits import discovered
from countflow.checks.shuffles import shuffle_labels
from countflow.counts import Counts

SPIKED_SHARE, SPIKE = 0.05, 4.0  # of the genes, and their log2 fold change, in one sample alone
LENGTH_SLOPE = 0.3  # log2 fold change for each doubling of length
Measured = Iterator[tuple[str, float]]


def warns(part: Any, topic: str = "") -> bool:
    return any(each.level == "warning" and each.topic.startswith(topic) for each in part.findings)


def counts_of(split: Split) -> Counts:
    values = np.ascontiguousarray(split.counts, np.int32)
    return Counts(values, pd.DataFrame(index=split.counts.index), tuple(split.counts.columns))


def shuffles(splits: dict[str, Split]) -> Measured:
    for name, split in splits.items():
        model, _, result, options = analysed(split, method="deseq2")
        found = discovered(result, options).any()
        yield f"deseq2, {name}: finds genes", found
        yield (
            f"deseq2, {name}: passes the shuffles",
            found and not warns(shuffle_labels(model, result, options)),
        )


def sound_result(split: Split) -> Measured:
    """Every warning here is a false alarm."""
    model, dispersions, result, options = analysed(split)
    left_out = leave_one_out(counts_of(split), model, result, options)
    agreement, of_model = (
        compare_methods(model, result, options),
        check_model(model, dispersions, result, options),
    )
    yield "false alarm: shuffles", warns(shuffle_labels(model, result, options))
    yield "false alarm: leave one out", warns(left_out)
    yield "false alarm: other methods", warns(agreement)
    yield "false alarm: distribution", warns(of_model, "distribution")
    yield "false alarm: rising p-values", of_model.pvalue_shape == "rising"
    if len(left_out.genes):
        true = pd.Series(split.changed, split.counts.index)[left_out.genes.index]
        marks = {
            "survival 1": left_out.genes["survival"] == 1,
            "called by all": agreement.calls.all(axis=1)[true.index],
        }
        for name, marked in marks.items():
            for label, chosen in ((name, marked), (f"not {name}", ~marked)):
                if chosen.any():
                    yield f"false among discoveries, {label}", 1 - true[chosen].mean()


def planted_faults(splits: dict[str, Split], rng: np.random.Generator) -> Measured:
    null = splits["nothing"]
    genes, first = some_genes(len(null.counts), SPIKED_SHARE, rng), np.arange(len(null.sheet)) == 0
    spiked = replace(null, counts=thin(null.counts, genes, np.full(genes.sum(), SPIKE), first, rng))
    model, _, result, options = analysed(spiked, method="edger-lrt", dispersion={"use": "trended"})
    left_out = leave_one_out(counts_of(spiked), model, result, options)
    yield "one sample makes the result: named", left_out.leans_on == null.sheet.index[0]
    yield "one sample makes the result: warned", warns(left_out)
    yield "hidden batch: rising p-values", check_model(*analysed(splits["balanced"])).pvalue_shape == "rising"
    lanes = rng.poisson(np.outer(null.counts.iloc[:, 0], np.ones(len(null.sheet))))
    technical = replace(null, counts=pd.DataFrame(lanes, null.counts.index, null.counts.columns))
    yield "Poisson counts: warned", warns(check_model(*analysed(technical)), "distribution")
    poisson = analysed(null, method="edger-lrt", dispersion={"value": 0})
    yield "Poisson test on real counts: warned", warns(check_model(*poisson), "distribution")


def length_bias(split: Split, lengths: pd.Series, rng: np.random.Generator) -> Measured:
    lengths = lengths.reindex(split.counts.index)
    changes = LENGTH_SLOPE * np.log2(lengths / lengths.median()).fillna(0).to_numpy()
    biased = thin(split.counts, np.ones(len(changes), bool), changes, split.sheet["group"] == "b", rng)
    for name, counts in (("no length bias planted", split.counts), ("length bias", biased)):
        model, *rest = analysed(replace(split, counts=counts))
        tested = model.experiment.counts
        experiment = replace(
            model.experiment, counts=replace(tested, genes=tested.genes.assign(length=lengths))
        )
        level = check_model(replace(model, experiment=experiment), *rest).findings[-1].level
        yield f"{name}: noted or warned", level != "passed"
        yield f"{name}: warned", level == "warning"


def measures(pool: str, size: int, number: int, data: Path) -> Measured:
    rng, splits = generator("results", pool, size, number), scenarios(pool, size, number, data)
    if pool == "human":
        yield from shuffles({"nothing differs": splits["nothing"]})
        yield from length_bias(splits["changes"], table(data, "pickrell2010", "genes.tsv.gz")["Length"], rng)
    else:
        yield from shuffles({"Snf2 v WT": mutant_against_wild_type(data, size, rng)})
    yield from sound_result(splits["changes"])
    yield from planted_faults(splits, rng)


def measure(pool: str, size: int, number: int, arguments: argparse.Namespace) -> list[dict[str, Any]]:
    found = measures(pool, size, FIRST_SPLIT + number, arguments.data)
    return [{"measure": name, "value": float(value)} for name, value in found]


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.set_defaults(splits=100)
    print_shares(run(measure, parser.parse_args()))
