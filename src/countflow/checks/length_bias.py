"""Fold changes and discoveries against gene length.

Every library has a length effect of its own (Mandelboum et al. 2019, doi:10.1371/journal.pbio.3000481), so a
few samples against a few others often show a trend. The groups' trend is judged against that spread.
"""

import numpy as np
import pandas as pd

from countflow.analysis.types import Contrast, Model
from countflow.checks.types import Finding
from countflow.stats.glm import null_basis
from countflow.stats.sample_axes import orthonormal_basis
from countflow.stats.selection import evenly_spaced
from countflow.stats.sva import f_test
from countflow.wording import percent

FEWEST_GENES, SURVEYED_GENES = 200, 5000
BINS = 10
NOTICEABLE = 0.3  # Spearman's correlation of the fold change with the length
BY_LUCK = 0.05  # the p-value above which the groups' trend is one that replicates show too
TOPIC = "gene length"


def length_bias(
    model: Model, contrast: Contrast, genes: pd.DataFrame, alpha: float
) -> tuple[pd.DataFrame, Finding]:
    """`genes` are the rows of genes.tsv to judge. The table has a row for each bin of lengths."""
    genes = genes.assign(length=_lengths(model), found=genes["padj"] < alpha)
    genes = genes[genes["length"] > 0]
    if len(genes) < FEWEST_GENES or genes["length"].nunique() < BINS:
        text = "Bias by gene length was not checked. Give lengths with `genes`."
        return pd.DataFrame(), Finding(TOPIC, "skipped", text)
    table = genes.groupby(pd.qcut(genes["length"], BINS, labels=False, duplicates="drop")).agg(
        length=("length", "median"),
        log2_fold_change=("log2FoldChange", "median"),
        share_found=("found", "mean"),
    )
    return table.reset_index(drop=True), _finding(model, contrast, genes, table["share_found"])


def _lengths(model: Model) -> pd.Series:
    counts = model.experiment.counts
    if "length" in counts.genes:
        return counts.genes["length"].astype(float)
    lengths = counts.effective_lengths
    return pd.Series(np.nan if lengths is None else lengths.mean(axis=1), counts.genes.index)


def _finding(model: Model, contrast: Contrast, genes: pd.DataFrame, shares_found: pd.Series) -> Finding:
    shortest, longest = map(percent, shares_found.iloc[[0, -1]])
    shares = f"{shortest} of the shortest genes are found, and {longest} of the longest."
    if not contrast.is_directed:
        return Finding(TOPIC, "passed", shares.capitalize())
    correlation = genes[["length", "log2FoldChange"]].dropna().rank().corr().to_numpy()[0, 1]
    measure = f"(rank correlation {np.nan_to_num(correlation).round(2) + 0.0:.2f})"
    if not abs(correlation) >= NOTICEABLE:
        ending = f"; {shares}" if genes["found"].any() else "."
        return Finding(TOPIC, "passed", f"Fold changes hardly follow gene length {measure}{ending}")
    trend = f"Fold changes {'rise' if correlation > 0 else 'fall'} with gene length {measure}"
    sets = "sets of very short or long genes, such as ribosomal or matrix proteins"
    if trend_pvalue(model, contrast, genes["length"]) > BY_LUCK:
        return Finding(TOPIC, "note", f"{trend}, but replicates differ as much in this way. Distrust {sets}.")
    text = (
        f"{trend}, more than between replicates. Library preparation or RNA quality can cause that. "
        f"Distrust small changes, and {sets}."
    )
    return Finding(TOPIC, "warning", text)


def trend_pvalue(model: Model, contrast: Contrast, lengths: pd.Series) -> float:
    """The contrast, tested on each sample's slope of log counts on the rank of length."""
    ranks = lengths.sort_index().sort_values(kind="stable").rank()
    ranks = ranks.iloc[evenly_spaced(len(ranks), SURVEYED_GENES)]
    rows = model.experiment.counts.genes.index.get_indexer(ranks.index)
    logs = np.log1p(model.normalization.normalized(model.counts, rows))
    slopes = (ranks - ranks.mean()).to_numpy() @ (logs - logs.mean(axis=1, keepdims=True))
    full, null = model.matrix, model.matrix @ null_basis(model.weights(contrast))
    return float(f_test(slopes[None], orthonormal_basis(full), orthonormal_basis(null))[0])
