"""The whole analysis again without one sample, exactly as `exclude` would run it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from countflow.analysis.contrasts import build_contrast
from countflow.analysis.design import redesign
from countflow.analysis.factor_relations import contrast_basis
from countflow.analysis.sample_views import surveyed_genes
from countflow.analysis.steps import build_model
from countflow.analysis.types import Contrast, ContrastResult, Design, Model, Options
from countflow.arrays import Floats, Integers, Mask
from countflow.checks.refits import Scope, affordable, discovered, over_input, retested
from countflow.checks.types import FEW_DISCOVERIES, Finding, LeaveOneOut, weakest_link
from countflow.counts import Counts
from countflow.errors import InputError
from countflow.stats.odd_samples import ALONE
from countflow.stats.sample_axes import orthonormal_basis
from countflow.stats.types import Normalization
from countflow.threads import in_parallel
from countflow.wording import counted, joined, percent

FEWEST_REFITS, MOST_REFITS = 2, 24
LEANING = 0.5  # of the discoveries that the loss of a typical sample keeps
HINDERING = 2.0  # times the discoveries with all samples
TOPIC = "leave one out"


def leave_one_out(
    counts: Counts, model: Model, result: ContrastResult, options: Options, share: float = 1
) -> LeaveOneOut:
    """`counts` are the input's, since the filter and the normalisation are made again too."""
    scope = affordable(model, result, options, TOPIC, (FEWEST_REFITS, MOST_REFITS), share)
    design, contrast = model.experiment.design, result.contrast
    found = discovered(result, options) & discovered(scope.result, options)
    if not found.any():
        return _skipped("there is no discovery to lose", *scope.notes)
    compared = np.flatnonzero(np.abs(contrast_basis(design, contrast)).max(axis=1) > ALONE)

    def padj_without(sample: str) -> Floats | None:
        try:
            reduced = redesign(design, design.samples.drop(index=sample))
            rebuilt = build_contrast(reduced, contrast.name, contrast.spec)
            if scope.has_all_genes:
                refit = build_model(counts, reduced, _without_reference(options, sample))
            else:
                refit = _without_column(scope.model, reduced)
            padj = over_input(refit, retested(refit, rebuilt, options).adjusted.padj)
        except InputError:  # it was the last of its group, or the last replicate
            return None
        return np.nan_to_num(padj, nan=np.inf)

    names = sorted(design.samples.index[_chosen(scope, found, compared, options["seed"])])
    refits = zip(names, in_parallel(padj_without, names), strict=True)
    padj = pd.DataFrame({name: each for name, each in refits if each is not None}, result.genes.index)
    if padj.empty:
        return _skipped("the contrast cannot be tested with a sample fewer")
    calls = padj < options["alpha"]
    samples = pd.DataFrame({"discoveries": calls.sum(), "kept": calls[found].sum()})
    survival = calls[found].mean(axis=1)
    genes = pd.DataFrame({"survival": survival, "leans_on": padj[found].idxmax(axis=1).where(survival < 1)})
    findings = [
        *_findings(samples, genes, len(samples) == len(compared)),
        *_limits(len(compared), names, list(padj.columns)),
        *scope.notes,
    ]
    return LeaveOneOut(tuple(findings), samples.rename_axis("sample"), genes, not scope.has_all_genes)


def _without_reference(options: Options, sample: str) -> Options:
    if options["normalization"]["reference"] != sample:
        return options
    return {**options, "normalization": {**options["normalization"], "reference": None}}


def _without_column(model: Model, reduced: Design) -> Model:
    """For a model of only some genes: the normalisation and the factors, which all genes gave, stand."""
    experiment, scales = model.experiment, model.normalization
    kept = experiment.design.samples.index.isin(reduced.samples.index)
    counts = Counts(
        model.counts.compress(kept, axis=1), experiment.counts.genes, tuple(reduced.samples.index)
    )
    lengths = None if scales.length_factors is None else scales.length_factors.compress(kept, axis=1)
    by_sample = scales.library_sizes[kept], scales.norm_factors[kept], scales.size_factors[kept]
    return Model(
        replace(experiment, design=reduced, counts=counts, library_sizes=experiment.library_sizes[kept]),
        Normalization(scales.method, *by_sample, lengths),
        replace(model.unwanted, factors=model.unwanted.factors[kept]),
    )


def _skipped(reason: str, *notes: Finding) -> LeaveOneOut:
    return LeaveOneOut((Finding(TOPIC, "skipped", f"No sample was left out: {reason}."), *notes))


def _chosen(scope: Scope, found: Mask, compared: Integers, seed: int) -> Integers:
    """All the samples compared; or the one that seems to matter most, and others at random."""
    if len(compared) <= scope.refits:
        return compared
    strongest = compared[_pull(scope.model, scope.result.contrast, found)[compared].argmax()]
    by_name = compared[scope.model.experiment.design.samples.index[compared].argsort()]
    others = np.random.default_rng(seed).permutation(by_name[by_name != strongest])
    return np.r_[strongest, others[: scope.refits - 1]]


def _pull(model: Model, contrast: Contrast, found: Mask) -> Floats:
    """(samples,) to first order, the mean share of a discovery's effect that goes with each sample."""
    rows = np.flatnonzero(found[model.experiment.tested])
    rows = rows[surveyed_genes((len(rows), len(model.matrix)))]
    logs = np.log1p(model.normalization.normalized(model.counts, rows))
    basis, tested = orthonormal_basis(model.matrix), contrast_basis(model.experiment.design, contrast)
    residuals, effects = logs - logs @ basis @ basis.T, logs @ tested
    shares = residuals * (effects @ tested.T) / (np.square(effects).sum(axis=1, keepdims=True) + ALONE)
    return shares.mean(axis=0) / np.maximum(1 - np.square(basis).sum(axis=1), ALONE)


def _findings(samples: pd.DataFrame, genes: pd.DataFrame, complete: bool) -> Iterator[Finding]:
    real, kept = len(genes), samples["kept"]
    weakest, robust = weakest_link(samples, genes), int((genes["survival"] == 1).sum())
    typical = kept.drop(weakest).median() if len(kept) > 1 else kept.min()
    one = "any one sample" if complete else f"any one of the {counted(len(samples), 'sample')} tried"
    survive = "survives" if robust == 1 else "survive"
    text = f"{robust:,} of {counted(real, 'gene')} {survive} the loss of {one}"
    if len(vital := kept.index[kept == 0]):
        text = f"None of the genes survives the loss of {joined(vital, conjunction='or')}"
    elif not robust:
        text = "Every gene found is lost without one sample or another"
    if real >= FEW_DISCOVERIES and kept.min() < LEANING * typical and typical > LEANING * real:
        text = (
            f"The result leans on {weakest}: without it {percent(kept.min() / real)} of the genes remain, "
            f"against {percent(typical / real)} without a typical sample. Check that sample, and prefer "
            "genes with a high `survival` in stability.tsv."
        )
        yield Finding(TOPIC, "warning", text)
    elif robust == real:
        yield Finding(TOPIC, "passed", f"{text}.")
    elif typical > LEANING * real and not len(vital):
        yield Finding(TOPIC, "passed", f"{text}; {weakest} matters most.")
    else:
        yield Finding(TOPIC, "note", f"{text}: the list is near the limit of what these replicates show.")
    if (best := samples["discoveries"].max()) >= HINDERING * real + FEW_DISCOVERIES:
        text = f"Without {samples['discoveries'].idxmax()}, {best:,} genes would be found, not {real:,}."
        yield Finding(TOPIC, "note", text)


def _limits(compared: int, tried: list[str], fitted: list[str]) -> Iterator[Finding]:
    if len(tried) < compared:
        text = (
            f"Of the {compared:,} samples compared, {len(tried)} were left out in turn: the one that seemed "
            "to matter most, and a seeded choice of the others."
        )
        yield Finding(TOPIC, "note", text)
    if needed := [name for name in tried if name not in fitted]:
        text = f"The contrast cannot be tested without {joined(needed)}, so `survival` does not cover that."
        yield Finding(TOPIC, "note", text)
