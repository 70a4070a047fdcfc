"""GAGE on log2(normalised count + 1) of the two groups of a contrast. It cannot allow for covariates."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from countflow.arrays import Floats
from countflow.enrichment.evidence import Evidence, NotApplicable, Scored
from countflow.enrichment.pairs import sample_pairs
from countflow.stats.gage import gage
from countflow.threads import map_genes


def run_gage(evidence: Evidence, method: Mapping[str, Any]) -> Iterator[Scored]:
    model, groups = evidence.model, list(evidence.result.contrast.groups.values())
    if len(groups) != 2:
        raise NotApplicable("it compares two groups of samples, which this contrast does not")
    samples, references = map(np.flatnonzero, groups)
    compare = method["compare"]
    pairs = sample_pairs(model.experiment.design, evidence.result.contrast, method)
    evidence.notes.append(
        f"GAGE ({compare}) compares the normalised counts of the two groups directly, so it ignores "
        "covariates and unwanted factors."
    )

    def group_change(rows: slice) -> Floats:
        values = np.log2(model.normalization.normalized(model.counts, rows) + 1)
        return values[:, samples].mean(axis=1) - values[:, references].mean(axis=1)

    exposure = model.normalization.by_size_factor

    def values_of(sample: np.integer[Any]) -> Floats:
        lengths = 1 if exposure.genes is None else exposure.genes[:, sample]
        return np.log2(model.counts[:, sample] / (exposure.samples[sample] * lengths) + 1)

    as_group = [] if pairs else [map_genes(group_change, model.counts.shape)]
    for eligible in evidence.each_eligible(model.experiment.tested, partial=True):
        changes = as_group or (values_of(sample) - values_of(reference) for sample, reference in pairs)
        found = gage(eligible.sets, changes, reuse=len(references) if compare == "unpaired" else 1)
        for sign, log_pvalue in ((1, found.log_pvalue_greater), (-1, found.log_pvalue_less)):
            yield Scored("gage", eligible, sign, found.statistic, log_pvalue, evidence.moving(eligible, sign))
