"""Which genes other tests call. They share the analysis's normalisation, factors and adjustment."""

from dataclasses import replace

import numpy as np
import pandas as pd

from countflow.analysis.methods import NEED_WHOLE_COUNTS
from countflow.analysis.subsets import only_genes
from countflow.analysis.types import Contrast, ContrastResult, Model, Options
from countflow.arrays import Mask
from countflow.checks.refits import affordable, discovered, retested
from countflow.checks.types import FEW_DISCOVERIES, Agreement, Finding
from countflow.errors import InputError
from countflow.stats.filtering import filter_by_expression
from countflow.stats.multiple_testing import benjamini_hochberg
from countflow.stats.rank_sum import rank_sum_pvalues
from countflow.threads import in_parallel
from countflow.wording import counted, joined, percent

COMPARED = ("edger-ql", "deseq2", "voom")
RANK_TEST = "wilcoxon"
RANK_TEST_FROM = 8  # samples a group; with fewer it has next to no power (Li et al. 2022)
COST_IN_REFITS = 3
UNSUPPORTED = 0.5  # of the discoveries, called by no other test
TOPIC = "other methods"


def compare_methods(model: Model, result: ContrastResult, options: Options, share: float = 1) -> Agreement:
    own, tested = options["method"]["method"], model.experiment.tested
    calls = pd.DataFrame({own: discovered(result, options)}, result.genes.index)
    if model.experiment.design.block is not None:
        return _skipped(calls[tested], "only voom allows for `block`")
    if model.residual_df < 1:
        return _skipped(calls[tested], "they need replicates")
    others = [method for method in COMPARED if method != own]
    scope = affordable(model, result, options, TOPIC, (COST_IN_REFITS, COST_IN_REFITS), share)
    found = _calls_of_others(scope.model, result.contrast, options, others)
    if not found:
        return _skipped(calls[tested], "they cannot be fitted to these counts")
    table = calls[scope.model.experiment.tested].assign(**found)
    findings = [_finding(table), *scope.notes]
    if failed := [method for method in others if method not in found]:
        findings.append(Finding(TOPIC, "skipped", f"{joined(failed)} cannot be fitted to these counts."))
    return Agreement(tuple(findings), table)


def _skipped(calls: pd.DataFrame, reason: str) -> Agreement:
    return Agreement((Finding(TOPIC, "skipped", f"No other method was tried: {reason}."),), calls)


def _calls_of_others(
    model: Model, contrast: Contrast, options: Options, methods: list[str]
) -> dict[str, Mask]:
    """Over the tested genes, for each method that can be fitted, and the rank test where it suits."""
    kept, expressed = np.ones(len(model.counts), bool), model
    if options["filter"]["method"] != "auto":  # the variance trends break down on genes with hardly a read
        kept = filter_by_expression(
            model.counts, model.experiment.design.matrix, model.experiment.library_sizes
        )
        expressed = only_genes(model, kept)

    def called_by(method: str) -> Mask | None:
        called = np.zeros(len(kept), bool)
        try:
            called[kept] = _calls(expressed, contrast, options, method)
        except InputError:
            return None
        return called

    found = in_parallel(called_by, methods) if kept.any() else [None] * len(methods)
    calls = {method: called for method, called in zip(methods, found, strict=True) if called is not None}
    if _suits_rank_test(model, contrast):
        pvalues = rank_sum_pvalues(
            model.counts, model.normalization.by_size_factor, *contrast.groups.values()
        )
        calls[RANK_TEST] = benjamini_hochberg(pvalues) < options["alpha"]
    return calls


def _calls(model: Model, contrast: Contrast, options: Options, method: str) -> Mask:
    counts = model.experiment.counts
    if method in NEED_WHOLE_COUNTS and counts.values.dtype.kind == "f":
        whole = replace(counts, values=np.rint(counts.values))
        model = replace(model, experiment=replace(model.experiment, counts=whole))
    its_own = {"method": {"method": method, "test": None}, "dispersion": dict.fromkeys(options["dispersion"])}
    return retested(model, contrast, {**options, **its_own}).adjusted.padj < options["alpha"]


def _suits_rank_test(model: Model, contrast: Contrast) -> bool:
    """It can allow for no covariate, factor or threshold."""
    groups = list(contrast.groups.values())
    plain = len(model.experiment.design.columns) == 1 and not model.unwanted.factors.size
    large = len(groups) == 2 and min(group.sum() for group in groups) >= RANK_TEST_FROM
    return plain and large and not contrast.lfc_threshold


def _finding(calls: pd.DataFrame) -> Finding:
    own, others = calls.iloc[:, 0], calls.iloc[:, 1:]
    totals = joined(f"{method} {count:,}" for method, count in others.sum().items())
    if not own.any():
        text = f"Genes found by other methods: {totals}."
        if others.sum().max() < FEW_DISCOVERIES:
            return Finding(TOPIC, "passed", text)
        return Finding(TOPIC, "note", f"{text} Choosing a method by its result adds false discoveries.")
    alone = float((~others[own].any(axis=1)).mean())
    if alone > UNSUPPORTED:
        text = (
            f"No other method calls {percent(alone)} of these genes (in all they find: {totals}). "
            "Prefer the genes that several call in stability.tsv."
        )
        return Finding(TOPIC, "warning" if own.sum() >= FEW_DISCOVERIES else "note", text)
    shared = joined(
        f"{method} finds {called[own].sum():,} (and {called[~own].sum():,} more)"
        for method, called in others.items()
    )
    return Finding(TOPIC, "passed", f"Of the {counted(own.sum(), 'gene')} found, {shared}.")
