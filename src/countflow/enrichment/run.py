"""The enrichment of one contrast: its table, the test that leads, and what the reader should know."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from countflow.analysis.types import ContrastResult, Model, Options
from countflow.enrichment.evidence import Evidence, Scored
from countflow.enrichment.hit_tests import length_bias
from countflow.enrichment.scoring import DIRECTIONS, run_set_tests
from countflow.enrichment.table import enrichment_table
from countflow.enrichment.types import METHOD_WORDS, Enrichment
from countflow.genesets.types import GeneSets

# Which test leads the report, by the calibration in docs/enrichment.md.
PREFERENCE = ("camera", "ora", "goseq", "fry", "gsea", "gage", "ora-depletion")
CALIBRATED_GENE_TESTS = ("robust-ql", "voom")  # ora and goseq are as sound as their hits


def _is_calibrated(method: str, evidence: Evidence) -> bool:
    if method == "camera":
        return evidence.settings["correlation"] in ("moderated", "estimated")
    return method in ("ora", "goseq") and evidence.options["method"]["method"] in CALIBRATED_GENE_TESTS


def _ranking(evidence: Evidence) -> pd.Series | None:
    if not evidence.result.contrast.is_directed:
        return None
    return evidence.result.genes["stat"].dropna().sort_index().sort_values(ascending=False, kind="stable")


def _closing_notes(evidence: Evidence, scored: list[Scored], leading: str) -> list[str]:
    settings, tested = evidence.settings, {each.eligible.collection.name for each in scored}
    notes = [
        f"No set of {each.name} was tested: a set needs {settings['min_size']:,} to {settings['max_size']:,} "
        "tested genes (`min_size`, `max_size`)."
        for each in evidence.gene_sets.collections
        if each.name not in tested
    ]
    if scored and not _is_calibrated(leading, evidence):
        notes.append(
            f"{METHOD_WORDS[leading][0]} leads here, but run in this way it can call sets where nothing "
            "differs, since the genes of a set vary together. Read it as a ranking. For p-values that hold, "
            "use camera with its default `correlation`, on a contrast that has a direction and replicates."
        )
    return notes


def enrich(
    model: Model, result: ContrastResult, gene_sets: GeneSets, enrichment: Mapping[str, Any], options: Options
) -> Enrichment:
    """`enrichment` is the config's key of that name; `options` are the analysis's."""
    evidence = Evidence(model, result, gene_sets, enrichment, options)
    scored = run_set_tests(evidence)
    methods = sorted(
        {each.method for each in scored} or {"ora"},
        key=lambda method: (not _is_calibrated(method, evidence), PREFERENCE.index(method)),
    )
    hits = evidence.hits() if "goseq" in methods else {}
    return Enrichment(
        table=enrichment_table(scored, methods, evidence),
        leading_method=methods[0],
        calibrated=_is_calibrated(methods[0], evidence),
        ranking=_ranking(evidence),
        length_bias={DIRECTIONS[sign]: length_bias(evidence, mask) for sign, mask in hits.items()},
        notes=tuple(dict.fromkeys([*_closing_notes(evidence, scored, methods[0]), *evidence.notes])),
    )
