"""What the checks that fit an analysis again have in common."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from countflow.analysis.adjust import adjust_pvalues
from countflow.analysis.controls import control_mask
from countflow.analysis.results import AdjustedTests, numeric_columns, run_tests
from countflow.analysis.steps import fit_model
from countflow.analysis.subsets import only_genes
from countflow.analysis.types import Contrast, ContrastResult, Model, Options
from countflow.arrays import Floats, Mask
from countflow.checks.budget import budget_for
from countflow.checks.types import Finding


@dataclass(frozen=True)
class Scope:
    """The real analysis, as far as a check can afford to repeat it."""

    refits: int
    model: Model
    result: ContrastResult
    notes: tuple[Finding, ...] = ()  # if these hold only some of the tested genes, the sentence that says so

    @property
    def has_all_genes(self) -> bool:
        return not self.notes


def affordable(
    model: Model, result: ContrastResult, options: Options, topic: str, refits: tuple[int, int], share: float
) -> Scope:
    """`refits` are the fewest and the most; `share` is the contrast's, from `budget.share_of_budget`."""
    genes = len(model.counts)
    budget = budget_for(genes, sum(model.matrix.shape), *refits, share)
    if budget.genes == genes:
        return Scope(budget.refits, model, result)
    chosen = _seeded_genes(model, options, budget.genes)
    fewer = _testing_only(model, chosen)
    text = (
        f"Many contrasts share this large cohort, so this check covers a seeded {chosen.sum():,} "
        f"of the {genes:,} tested genes, and its numbers count only those."
    )
    readjusted = _readjusted(result, fewer.experiment.tested, options)
    return Scope(budget.refits, fewer, readjusted, (Finding(topic, "note", text),))


def _seeded_genes(model: Model, options: Options, count: int) -> Mask:
    """Drawn by name, so that the order of the genes changes nothing. A correction keeps its controls."""
    genes, controls = model.experiment.counts.genes, options["correction"]["controls"]
    chosen = np.zeros(len(genes), bool)
    chosen[np.random.default_rng(options["seed"]).permutation(genes.index.argsort())[:count]] = True
    return chosen if controls in (None, "empirical") else chosen | control_mask(genes, controls)


def _testing_only(model: Model, chosen: Mask) -> Model:
    fewer, lengths = only_genes(model, chosen), model.experiment.counts.effective_lengths
    tested = model.experiment.tested.copy()
    tested[tested] = chosen
    counts = replace(fewer.experiment.counts, effective_lengths=None if lengths is None else lengths[chosen])
    experiment = replace(fewer.experiment, counts=counts, tested=tested, passed_filter=tested)
    return replace(fewer, experiment=experiment)


def _readjusted(result: ContrastResult, tested: Mask, options: Options) -> ContrastResult:
    """As if no other genes had been tested, which is how the refits are adjusted."""
    genes = result.genes[tested]
    adjusted = adjust_pvalues(genes["pvalue"].to_numpy(), genes["baseMean"].to_numpy(), options)
    return replace(result, genes=genes.assign(padj=adjusted.padj).reindex(result.genes.index))


def retested(model: Model, contrast: Contrast, options: Options) -> AdjustedTests:
    return run_tests(model, fit_model(model, options), contrast, options)


def over_input(model: Model, values: Floats) -> Floats:
    """The tested genes' values among all the input's genes, where the others are NaN."""
    spread = np.full(len(model.experiment.tested), np.nan)
    spread[model.experiment.tested] = values
    return spread


def bare_result(model: Model, contrast: Contrast, options: Options, genes: pd.Index) -> ContrastResult:
    """Without shrinkage, means or statuses, at a fraction of the whole table's cost."""
    found = retested(model, contrast, options)
    columns = numeric_columns(found, shrunken=np.full(len(model.counts), np.nan))
    return ContrastResult(
        contrast, pd.DataFrame({name: over_input(model, each) for name, each in columns.items()}, genes)
    )


def discovered(result: ContrastResult, options: Options) -> Mask:
    """Over the input's genes."""
    return (result.genes["padj"] < options["alpha"]).to_numpy()
