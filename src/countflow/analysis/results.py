"""One contrast, from a fitted analysis to the table of genes.tsv. The same for every method."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from countflow.analysis.adjust import Adjusted, adjust_pvalues
from countflow.analysis.correction import allow_for_factors
from countflow.analysis.methods import method_of
from countflow.analysis.shrink import shrunken_fold_changes
from countflow.analysis.tables import left_out_means, normalized_means
from countflow.analysis.types import Contrast, ContrastResult, Fit, Model, Options
from countflow.arrays import Floats, Integers, Mask
from countflow.errors import listed
from countflow.stats.types import GeneTests
from countflow.wording import counted


@dataclass(frozen=True)
class AdjustedTests:
    """A contrast over the tested genes, without the shrinkage and the names, which a refit can skip."""

    tests: GeneTests
    adjusted: Adjusted
    means: Floats  # genes x (all samples, then each group compared)


def _zero_groups(means: Floats) -> Integers:
    """For each gene, how many of the groups compared have no read."""
    return np.equal(means.T[1:], 0, order="C").sum(axis=0)  # transposed, since numpy sums short rows slowly


def _unread_in_groups(means: Floats, contrast: Contrast) -> Mask:
    """Genes without a read in any group compared: other groups make them testable, but nothing differs."""
    return (_zero_groups(means) == len(contrast.groups)) & (len(contrast.groups) > 1)


def run_tests(model: Model, fit: Fit, contrast: Contrast, options: Options) -> AdjustedTests:
    tests = method_of(options).test(model, fit, contrast, options)
    means = normalized_means(model, list(contrast.groups.values()), tests.replacements)
    unread = _unread_in_groups(means, contrast)
    log_pvalue = (
        tests.log_pvalue if tests.converged is None else np.where(tests.converged, tests.log_pvalue, np.nan)
    )
    tests = replace(
        tests,
        log2_fold_change=np.where(unread & contrast.is_directed, 0, tests.log2_fold_change),
        statistic=np.where(unread & ~np.isnan(tests.statistic), 0, tests.statistic),
        log_pvalue=np.where(unread, 0, allow_for_factors(log_pvalue, model.unwanted)),
    )
    all_zero = int(model.experiment.passed_filter.sum()) - len(means)
    return AdjustedTests(
        tests, adjust_pvalues(np.exp(tests.log_pvalue), means[:, 0], options, all_zero=all_zero), means
    )


def _reasons(tested: AdjustedTests) -> dict[str, Mask]:
    """Why a tested gene's value is missing or doubtful. The first that holds is its status."""
    tests, missing = tested.tests, np.isnan(tested.tests.log_pvalue)
    return {
        "outlier": missing & (tests.outlier_sample is not None and tests.outlier_sample >= 0),
        "not_converged": missing,
        "low_mean": tested.adjusted.low_mean,
        "zero_group": _zero_groups(tested.means) > 0,
        "ok": np.ones(len(missing), bool),
    }


def numeric_columns(tested: AdjustedTests, shrunken: Floats) -> dict[str, Floats]:
    """The test's columns of genes.tsv, over the tested genes."""
    tests = tested.tests
    return {
        "log2FoldChange": tests.log2_fold_change,
        "lfcSE": tests.standard_error,
        "stat": tests.statistic,
        "pvalue": np.exp(tests.log_pvalue),
        "padj": tested.adjusted.padj,
        "log2FoldChangeShrunk": shrunken,
        "neglog10p": np.abs(tests.log_pvalue) / np.log(10),
    }


def _table(model: Model, contrast: Contrast, tested: AdjustedTests, shrunken: Floats) -> pd.DataFrame:
    experiment, reasons = model.experiment, _reasons(tested)
    others = left_out_means(model, list(contrast.groups.values()))
    values = numeric_columns(tested, shrunken)
    places = np.flatnonzero(experiment.tested), np.flatnonzero(~experiment.tested)

    def in_input_order(of_tested: NDArray[Any], of_others: NDArray[Any] | float = np.nan) -> NDArray[Any]:
        column = np.empty(len(experiment.tested), of_tested.dtype)
        column[places[0]], column[places[1]] = of_tested, of_others
        return column

    genes = experiment.counts.genes
    if len(others):
        order = in_input_order(np.arange(len(genes)), len(genes) + np.arange(len(others)))
        genes = pd.concat([genes, experiment.left_out.genes]).take(order)
    base_mean, *group_means = map(in_input_order, tested.means.T, others.T)
    codes = in_input_order(
        np.select([*reasons.values()], range(len(reasons))), len(reasons) + (others[:, 0] == 0)
    )
    columns = {
        **({"symbol": genes["symbol"].array.copy()} if "symbol" in genes else {}),
        "baseMean": base_mean,
        **{name: in_input_order(column) for name, column in values.items()},
        "status": pd.array([*reasons, "filtered", "all_zero"], "str").take(codes),
        **{f"mean_{label}": column for label, column in zip(contrast.groups, group_means, strict=True)},
    }
    return pd.DataFrame(columns, index=genes.index.copy(), copy=False)


def _against_their_means(tested: AdjustedTests, genes: pd.Index, alpha: float) -> tuple[str, ...]:
    """Names the discoveries whose row would seem to contradict itself."""
    _, first, second = tested.means.T
    opposed = (tested.adjusted.padj < alpha) & (tested.tests.log2_fold_change * (first - second) < 0)
    if not opposed.any():
        return ()
    return (
        f"For {counted(opposed.sum(), 'gene')} found, the groups' mean counts differ the other way than the "
        f"fold change: {listed(genes[opposed])}. A few high counts, or another column of the design, "
        "can do that to plain means.",
    )


def evaluate_contrast(model: Model, fit: Fit, contrast: Contrast, options: Options) -> ContrastResult:
    """Test, adjust and shrink."""
    tested = run_tests(model, fit, contrast, options)
    shrunken = shrunken_fold_changes(model, fit, contrast, tested.tests, tested.means[:, 0], options)
    shrunken[_unread_in_groups(tested.means, contrast) & ~np.isnan(shrunken)] = 0
    counts, outliers = model.experiment.counts, {}
    if (culprits := tested.tests.outlier_sample) is not None:
        flagged = _reasons(tested)["outlier"]
        pairs = zip(counts.genes.index[flagged], culprits[flagged], strict=True)
        outliers = {gene: counts.samples[sample] for gene, sample in pairs}
    notes = tested.tests.notes + tested.adjusted.notes
    if contrast.compares_two_groups:
        notes += _against_their_means(tested, counts.genes.index, options["alpha"])
    return ContrastResult(contrast, _table(model, contrast, tested, shrunken), outliers, notes)
