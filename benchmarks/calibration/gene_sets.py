"""How often each set test calls a set where nothing differs, and how often it finds a planted one.

The human samples are tested on the Gene Ontology. For yeast the sets are modules of genes that vary together
in other cultures, the snf2 mutants: a harder null than curated sets. A planted set has 100 genes, half of
them doubled in one group; its genes are random, or those of a real set with their real correlation.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.calibration.analyses import prepared
from benchmarks.calibration.runner import SETTING, parser_for, run
from benchmarks.calibration.scores import summarize
from benchmarks.calibration.splits import POOLS, Split, draw, generator, plant_changes, pool, thin
from benchmarks.gene_ontology import enrichment_settings, gene_lengths, human_go
from countflow.analysis.results import evaluate_contrast
from countflow.analysis.steps import fit_model
from countflow.enrichment.scoring import score_sets
from countflow.genesets.types import Collection, GeneSets, MatchReport
from countflow.stats.set_index import SetIndex, joined

TESTS: dict[str, dict[str, Any]] = {
    "camera": {"methods": ["camera"]},
    "camera, estimated": {"methods": ["camera"], "correlation": "estimated"},
    "camera, 0.01": {"methods": ["camera"], "correlation": 0.01},
    **{method: {"methods": [method]} for method in ("ora", "goseq", "fry", "gsea")},
    "gage": {"methods": ["gage"]},
    "gage, unpaired": {"methods": [{"method": "gage", "compare": "unpaired"}]},
}
PLANTED_SIZE, SIZE_TOLERANCE, PLANTED_GROUP_SIZE = 100, 5, 6
MODULES, MODULE_SIZES = 500, (10, 200)


def coexpression_modules(data: Path) -> GeneSets:
    counts = pd.read_csv(
        data / POOLS["yeast"] / "counts.tsv.gz", sep="\t", index_col=0, keep_default_na=False
    )
    sheet = pd.read_csv(data / POOLS["yeast"] / "samples.tsv", sep="\t", index_col=0)
    counts = counts[sheet.query("genotype != 'WT' and bad_replicate == 'no'").index]
    counts = counts[counts.min(axis=1) >= 10]
    values = np.log(counts.to_numpy())
    values -= values.mean(axis=1, keepdims=True)
    values -= np.median(values, axis=0)
    values /= np.linalg.norm(values, axis=1, keepdims=True)
    sizes = np.geomspace(*MODULE_SIZES, MODULES).astype(int)
    seeds = generator("modules").choice(len(values), MODULES, replace=False)
    genes = [np.argsort(-values @ values[seed])[:size] for seed, size in zip(seeds, sizes, strict=True)]
    members = SetIndex.from_pairs(
        np.repeat(np.arange(MODULES), sizes), np.concatenate(genes), (MODULES, len(values))
    )
    names, unmatched = pd.Index(counts.index[seeds]), MatchReport(0, {}, 0, 0, (), {})
    return GeneSets(counts.index, (Collection("modules", "", names, names, members, False, unmatched),))


@cache
def sets_of(pool_name: str, data: Path) -> GeneSets:
    return human_go(pool(pool_name, data), data) if pool_name == "human" else coexpression_modules(data)


def on_genes(gene_sets: GeneSets, genes: pd.Index, planted: pd.Index | None) -> GeneSets:
    """The collections over a split's genes, with the planted set at the end of the first."""
    positions = genes.get_indexer(gene_sets.gene_ids)
    first, *others = (
        replace(each, members=each.members.renumbered(positions, len(genes)))
        for each in gene_sets.collections
    )
    if planted is not None:
        added = SetIndex.from_pairs(np.zeros(len(planted), int), genes.get_indexer(planted), (1, len(genes)))
        ids = first.ids.append(pd.Index(["planted"]))
        first = replace(first, ids=ids, names=ids, members=joined([first.members, added]))
    return GeneSets(genes, (first, *others))


def cases(split: Split, gene_sets: GeneSets, rng: np.random.Generator) -> Iterator[tuple[str, Split, Any]]:
    yield "nothing", split, None
    yield "scattered", plant_changes(split, rng), None
    if len(split.sheet) != 2 * PLANTED_GROUP_SIZE:
        return
    tested = prepared(split).model.experiment.counts.genes.index
    real = joined([each.members for each in on_genes(gene_sets, tested, None).collections])
    near = np.flatnonzero(np.abs(real.sizes - PLANTED_SIZE) <= SIZE_TOLERANCE)
    choices = {"random": rng.choice(len(tested), PLANTED_SIZE, replace=False), "real": real[rng.choice(near)]}
    for kind, members in choices.items():
        changed = split.counts.index.isin(tested[rng.permutation(members)[: len(members) // 2]])
        counts = thin(
            split.counts, changed, np.ones(changed.sum()), (split.sheet["group"] == "b").to_numpy(), rng
        )
        yield kind, replace(split, counts=counts), tested[members]


def measure(
    pool_name: str, size: int, number: int, arguments: argparse.Namespace
) -> Iterator[dict[str, Any]]:
    rng = generator(pool_name, size, number)
    gene_sets, unchanged = (
        sets_of(pool_name, arguments.data),
        draw(pool(pool_name, arguments.data), size, rng),
    )
    for case, split, planted in cases(unchanged, gene_sets, rng):
        analysis = prepared(split, shrink="none", method=arguments.method)
        model, options = analysis.model, analysis.options
        model.experiment.counts.genes["length"] = gene_lengths(arguments.data)
        result = evaluate_contrast(model, fit_model(model, options), analysis.contrast, options)
        sets = on_genes(gene_sets, result.genes.index, planted)
        for test in arguments.tests:
            if test == "goseq" and pool_name != "human":  # no lengths
                continue
            table = score_sets(model, result, sets, enrichment_settings(**TESTS[test]), options)
            if planted is not None:
                table = table[(table["set"] == "planted") & (table["direction"] == "up")]
            yield {"test": test, "case": case, "called": float((table["padj"] < options["alpha"]).any())}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--tests", nargs="+", choices=list(TESTS), default=list(TESTS))
    parser.add_argument("--method", default=None, help="the test of genes; the default one if not given")
    summary = summarize(run(measure, parser.parse_args()), ["test", "case", *SETTING], ["called"])
    print(summary["called"].unstack([*SETTING, "case"], sort=False).sort_index(axis=1).round().to_string())


if __name__ == "__main__":
    main()
