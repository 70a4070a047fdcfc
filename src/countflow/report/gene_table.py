"""The data behind a contrast's table of genes and its plot of one gene's counts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from countflow.arrays import Integers
from countflow.report.comparison import Comparison
from countflow.report.findings import AnalysisFindings
from countflow.report.gene_view import gene_view
from countflow.report.packing import Pieces

COUNT_BYTES = 8_000_000  # for the counts of all analyses, compressed: 30,000 genes x 200 samples fit
CELLS_PER_PIECE = 1 << 16  # what a click unpacks
SPREAD_TO_STATES = 4.2  # a bell curve's entropy is log2(4.13 x its standard deviation)


def packed_counts(comparisons: Sequence[Comparison], pieces: Pieces, share: float) -> dict[str, Any]:
    """One analysis's counts: of all tested genes, or of the most significant if they exceed its share."""
    analysis = comparisons[0].analysis
    counts, normalization = analysis.model.counts, analysis.model.normalization
    rows = _affordable(analysis, comparisons, COUNT_BYTES * share)
    rows = rows[np.argsort(analysis.exploration.means[rows], kind="stable")]  # like genes compress together
    places = np.full(len(counts), -1)
    places[rows] = np.arange(len(rows))
    size = max(1, CELLS_PER_PIECE // counts.shape[1])
    blocks = []
    for start in range(0, len(rows), size):
        some = rows[start : start + size]
        block = {"counts": pieces.array(np.rint(counts[some]).astype(np.int64))}
        if normalization.length_factors is not None:
            block["lengthFactors"] = pieces.array(normalization.length_factors[some])
        blocks.append(pieces.add(block))
    return {
        "places": places,
        "genesPerBlock": size,
        "blocks": blocks,
        "samples": analysis.samples,
        "sizeFactors": pieces.array(normalization.size_factors, exact=True),
    }


def _affordable(analysis: AnalysisFindings, comparisons: Sequence[Comparison], budget: float) -> Integers:
    evidence = np.array([comparison.column("neglog10p") for comparison in comparisons])
    # A gene that lost its p-value is one that the reader will want to see.
    order = np.argsort(-np.nan_to_num(evidence, nan=np.inf).max(axis=0), kind="stable")
    means, dispersions = analysis.exploration.means, np.nan_to_num(analysis.exploration.dispersions.final)
    bits = np.log2(2 + SPREAD_TO_STATES * np.sqrt(means + dispersions * means**2))
    if analysis.model.normalization.length_factors is not None:
        bits += 12
    return order[np.cumsum(bits[order]) * len(analysis.samples) / 8 <= budget]


def gene_table(comparison: Comparison, counts: dict[str, Any], pieces: Pieces) -> dict[str, Any]:
    """Call it before the contrast's plots are packed, so that they share its exact columns."""
    with np.errstate(divide="ignore"):
        adjusted = -np.log10(comparison.column("padj"))
    columns = {
        name: comparison.column(name) for name in ("baseMean", "log2FoldChange", "log2FoldChangeShrunk")
    }
    columns = {name: values for name, values in columns.items() if not np.isnan(values).all()}
    columns |= {"pvalue": comparison.column("neglog10p"), "padj": adjusted}  # -log10 cannot underflow
    status, statuses = pd.factorize(comparison.genes["status"])
    return {
        "file": f"{comparison.analysis.name}.{comparison.contrast.name}",
        "ids": comparison.analysis.gene_ids,
        "names": comparison.analysis.gene_names,
        "hasSymbols": "symbol" in comparison.genes,
        "columns": {name: pieces.array(values, exact=True) for name, values in columns.items()},
        "calls": comparison.groups,
        "status": status,
        "statuses": list(statuses),
        "counts": counts,
        "view": gene_view(comparison),
    }
