"""The tests that use every gene's value: camera, fry and gsea."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from countflow.analysis.correction import allow_for_factors
from countflow.analysis.methods.voom import precision_model
from countflow.analysis.subsets import only_genes
from countflow.arrays import Floats, Mask
from countflow.enrichment.evidence import Eligible, Evidence, NotApplicable, Scored
from countflow.stats.camera import camera, gene_scores
from countflow.stats.filtering import filter_by_expression
from countflow.stats.gene_effects import GeneEffects, gene_effects
from countflow.stats.linear_model import LinearModel
from countflow.stats.set_index import joined
from countflow.stats.set_scores import SetTests

LEAST_GENES = 3  # the comparison of a set with the rest takes two degrees of freedom


@dataclass(frozen=True)
class _VoomFit:
    background: Mask
    model: LinearModel
    effects: GeneEffects


def _fit_voom(evidence: Evidence) -> _VoomFit:
    model, background = evidence.model, evidence.model.experiment.tested.copy()
    if model.matrix.shape[0] <= model.matrix.shape[1]:
        raise NotApplicable("it needs replicates")
    # voom's trend breaks down on genes with next to no reads.
    if evidence.options["filter"]["method"] != "auto":
        kept = filter_by_expression(
            model.counts, model.experiment.design.matrix, model.experiment.library_sizes
        )
        if not kept.all():
            model, background[model.experiment.tested] = only_genes(model, kept), kept
            evidence.notes.append(
                f"Set tests on voom's values use the {kept.sum():,} tested genes that pass `filter: auto`."
            )
    if background.sum() < LEAST_GENES:
        raise NotApplicable("too few genes are expressed")
    voom = precision_model(model)
    return _VoomFit(
        background, voom.model, gene_effects(model.counts, voom, model.weights(evidence.result.contrast))
    )


def _signs(statistic: Floats) -> Any:
    return np.where(statistic < 0, -1, 1)


def _scored(method: str, evidence: Evidence, eligible: Eligible, tests: SetTests) -> Scored:
    signs = _signs(tests.statistic)
    log_pvalue = allow_for_factors(tests.log_pvalue, evidence.model.unwanted)
    return Scored(method, eligible, signs, tests.statistic, log_pvalue, evidence.moving(eligible, signs))


def run_camera(evidence: Evidence, method: Mapping[str, Any]) -> Iterator[Scored]:
    fit = _fit_voom(evidence)
    scores = gene_scores(fit.effects)
    for eligible in evidence.each_eligible(fit.background, partial=True):
        tests = camera(eligible.sets, fit.effects, scores, correlation=evidence.settings["correlation"])
        yield _scored("camera", evidence, eligible, tests)


def run_fry(evidence: Evidence, method: Mapping[str, Any]) -> Iterator[Scored]:
    from countflow.stats.fry import fry, gene_scales

    fit = _fit_voom(evidence)
    # So that the sheet's order is of no account.
    by_name = np.argsort(evidence.model.experiment.counts.samples)
    scales = gene_scales(fit.effects, fit.model.whiten(fit.model.design.T).T, by_name)
    for eligible in evidence.each_eligible(fit.background):
        yield _scored("fry", evidence, eligible, fry(eligible.sets, fit.effects, scales))


def run_gsea(evidence: Evidence, method: Mapping[str, Any]) -> Iterator[Scored]:
    """Takes no allowance for estimated factors: a scale common to all genes changes none of its p-values."""
    from countflow.stats.gsea import gsea

    statistics = evidence.column("stat")
    ranked = ~np.isnan(statistics)
    parts = list(evidence.each_eligible(ranked, partial=True))
    if not parts:
        return
    # All collections at once, since they share the null distributions.
    found = gsea(joined([part.sets for part in parts]), statistics[ranked], seed=evidence.options["seed"])
    if bounds := int(np.isnan(found.log2_error).sum()):
        evidence.notes.append(
            f"GSEA's p-value is an upper bound for {bounds:,} set(s), which no random set that it drew "
            "could match."
        )
    ends = np.cumsum([len(part.sets) for part in parts])
    for part, rows in zip(parts, np.split(np.arange(ends[-1]), ends[:-1]), strict=True):
        score = found.normalized_score[rows]
        yield Scored(
            "gsea", part, _signs(score), score, found.log_pvalue[rows], found.leading_edge.take(rows)
        )
