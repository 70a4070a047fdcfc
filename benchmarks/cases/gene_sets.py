"""The set tests on airway and the Gene Ontology, from the fitted contrast to the table of enrichment.tsv."""

import warnings
from dataclasses import dataclass
from typing import Any

import pandas as pd

from benchmarks.gene_ontology import enrichment_settings, gene_lengths, human_go
from benchmarks.harness import AIRWAY, SHARED, Case, Data, Timer, in_python, in_r
from countflow.analysis.results import evaluate_contrast
from countflow.analysis.steps import fit_model
from countflow.analysis.types import ContrastResult, Model, Options
from countflow.enrichment.run import enrich
from countflow.genesets.types import GeneSets

SIZES = {"min_size": 10, "max_size": 500}


@dataclass(frozen=True)
class Fitted:
    model: Model
    result: ContrastResult
    gene_sets: GeneSets
    options: Options


def fitted(data: Data) -> Fitted:
    model, contrast, options = data.modelled()
    model.experiment.counts.genes["length"] = gene_lengths(SHARED / "data")
    result = evaluate_contrast(model, fit_model(model, options), contrast, options)
    return Fitted(model, result, human_go(data.counts, SHARED / "data"), options)


def ours(method: str) -> Timer:
    settings = enrichment_settings(methods=[method], **SIZES)
    return in_python(lambda it: enrich(it.model, it.result, it.gene_sets, settings, it.options), fitted)


def ranking_and_sets(data: Data) -> tuple[pd.Series, dict[str, list[str]]]:
    """The same statistics and the same sets, cut down to size beforehand."""
    it = fitted(data)
    statistics = it.result.genes["stat"]
    ranking, sets = statistics.dropna(), {}
    for collection in it.gene_sets.collections:
        members = collection.members.within(statistics.notna().to_numpy())
        for i, size in enumerate(members.sizes):
            if SIZES["min_size"] <= size <= SIZES["max_size"]:
                sets[collection.ids[i]] = ranking.index[members[i]].tolist()
    return ranking.sort_values(ascending=False), sets


def gseapy(given: Any) -> None:
    from gseapy import prerank

    prerank(*given, threads=1, permutation_num=1000, outdir=None, no_plot=True, **SIZES)


def blitzgsea(given: Any) -> None:
    from blitzgsea import gsea

    with warnings.catch_warnings(action="ignore"):
        gsea(given[0].reset_index(), given[1], processes=2, signature_cache=False, **SIZES)


def fgsea(data: Data) -> float:
    ranking, sets = ranking_and_sets(data)
    ranking.to_csv(data.folder / "ranking.tsv", sep="\t")
    lines = ("\t".join([name, "", *genes]) + "\n" for name, genes in sets.items())
    (data.folder / "sets.gmt").write_text("".join(lines))
    setup = "sets <- fgsea::gmtPathways('sets.gmt'); r <- read.delim('ranking.tsv')"
    return in_r("fgsea::fgsea(sets, setNames(r$stat, r[[1]]), eps = 0, nproc = 1)", setup)(data)


GSEA_PEERS = {
    "fgsea": fgsea,
    "blitzgsea (two processes; it fails with one)": in_python(blitzgsea, ranking_and_sets, warm=False),
    "gseapy": in_python(gseapy, ranking_and_sets, warm=False),
}
CASES = [
    Case(
        "sets: read, match and propagate GO",
        AIRWAY,
        in_python(lambda data: human_go(data.counts, SHARED / "data")),
        {},
    ),
    *(
        Case(f"sets: {method}", AIRWAY, ours(method), {})
        for method in ("ora", "goseq", "camera", "fry", "gage")
    ),
    Case("sets: gsea", AIRWAY, ours("gsea"), GSEA_PEERS, target=1),
]
