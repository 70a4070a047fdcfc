"""Runs the chosen tests on every collection, and gathers their scores in one table."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from countflow.analysis.types import ContrastResult, Model, Options
from countflow.enrichment.evidence import Evidence, NotApplicable, Scored
from countflow.genesets.types import GeneSets
from countflow.stats.multiple_testing import benjamini_hochberg

# The module of each method's `run_METHOD`, imported on demand since some load kernels.
MODULES = {
    "ora": "hit_tests",
    "goseq": "hit_tests",
    "camera": "value_tests",
    "fry": "value_tests",
    "gsea": "value_tests",
    "gage": "gage_tests",
}
DIRECTIONS = {1: "up", -1: "down", 0: "any"}
SCORE_COLUMNS = {
    **dict.fromkeys(("collection", "set", "name", "method", "direction"), "str"),
    **dict.fromkeys(("size", "overlap"), "int64"),
    **dict.fromkeys(("effect", "pvalue", "padj"), "float64"),
}


def run_set_tests(evidence: Evidence) -> list[Scored]:
    methods = evidence.settings["methods"]
    if not evidence.result.contrast.is_directed:
        if [method["method"] for method in methods] != ["ora"]:
            evidence.notes.append(
                "This contrast has no direction, so over-representation is its only test of sets."
            )
        methods = [{"method": "ora"}]
    scored: list[Scored] = []
    for method in methods:
        name = method["method"]
        run = getattr(import_module(f"{__package__}.{MODULES[name]}"), f"run_{name}")
        try:
            scored += run(evidence, method)
        except NotApplicable as reason:
            evidence.notes.append(f"{name} is left out: {reason}.")
    return scored


def _frame(scored: Scored) -> pd.DataFrame:
    eligible, pvalues = scored.eligible, np.exp(scored.log_pvalue)
    columns = {
        "collection": eligible.collection.name,
        "set": eligible.collection.ids[eligible.positions],
        "name": eligible.collection.names[eligible.positions],
        "method": scored.method,
        "direction": pd.Series(np.broadcast_to(scored.signs, len(pvalues))).map(DIRECTIONS),
        "size": eligible.sets.sizes,
        "overlap": scored.drivers.sizes,
        "effect": scored.effect,
        "pvalue": pvalues,
        "padj": benjamini_hochberg(pvalues),
    }
    return pd.DataFrame(columns)


def score_table(scored: list[Scored]) -> pd.DataFrame:
    frames = [_frame(each) for each in scored] or [pd.DataFrame(columns=list(SCORE_COLUMNS))]
    return pd.concat(frames, ignore_index=True).astype(SCORE_COLUMNS)


def score_sets(
    model: Model, result: ContrastResult, gene_sets: GeneSets, enrichment: Mapping[str, Any], options: Options
) -> pd.DataFrame:
    """The tests alone, unsorted and without gene lists or groups: for callers that repeat them many times."""
    return score_table(run_set_tests(Evidence(model, result, gene_sets, enrichment, options)))
