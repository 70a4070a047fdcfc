"""The tests that count significant genes: ora and goseq."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from countflow.arrays import Floats, Mask
from countflow.enrichment.evidence import Eligible, Evidence, NotApplicable, Scored
from countflow.enrichment.types import LengthBias
from countflow.genesets.types import Collection
from countflow.stats.goseq import goseq, hit_chances
from countflow.stats.ora import Representation, over_representation

# A collection whose genes would fill fewer of its typical sets is a selection, and no background.
SETS_FOR_BACKGROUND = 10
BIAS_BINS = 50


def _background(evidence: Evidence, collection: Collection, tested: Mask) -> Mask:
    annotated, choice = tested & collection.members.annotated, evidence.settings["background"]
    typical_size = np.median(collection.members.count(tested))
    is_broad = collection.is_ontology or annotated.sum() >= SETS_FOR_BACKGROUND * typical_size
    if choice == "annotated" or (choice == "auto" and is_broad and 2 * annotated.sum() < tested.sum()):
        evidence.notes.append(
            f"{collection.name}: significant genes are counted against the {annotated.sum():,} tested genes "
            f"that are in one of its sets, of {tested.sum():,} (`background: tested` uses them all)."
        )
        return annotated
    return tested


def _each_eligible(evidence: Evidence, tested: Mask) -> Iterator[Eligible]:
    for collection in evidence.gene_sets.collections:
        eligible = evidence.eligible(collection, _background(evidence, collection, tested))
        if len(eligible.positions):
            yield eligible


def _scored(method: str, eligible: Eligible, sign: int, hits: Mask, found: Representation) -> Scored:
    drivers = eligible.sets.where(hits[eligible.background][eligible.sets.genes])
    return Scored(method, eligible, sign, found.fold_enrichment, found.log_pvalue_over, drivers)


def run_ora(evidence: Evidence, method: Mapping[str, Any]) -> Iterator[Scored]:
    for eligible in _each_eligible(evidence, ~np.isnan(evidence.column("padj"))):
        for sign, hits in evidence.hits().items():
            found = over_representation(eligible.sets, hits[eligible.background])
            yield (scored := _scored("ora", eligible, sign, hits, found))
            if evidence.settings["depletion"]:
                yield replace(scored, method="ora-depletion", log_pvalue=found.log_pvalue_under)


def _lengths(evidence: Evidence) -> Floats:
    """NaN where a gene has no known length, or no adjusted p-value."""
    counts, tested = evidence.model.experiment.counts, evidence.model.experiment.tested
    lengths = np.full(len(tested), np.nan)
    if counts.effective_lengths is not None:
        lengths[tested] = counts.effective_lengths.mean(axis=1)
    elif "length" in counts.genes:
        lengths[tested] = counts.genes["length"]
    if np.isnan(lengths).all():
        raise NotApplicable("no tested gene has a known length")
    return np.where(np.isnan(evidence.column("padj")), np.nan, lengths)


def run_goseq(evidence: Evidence, method: Mapping[str, Any]) -> Iterator[Scored]:
    lengths = _lengths(evidence)
    known = ~np.isnan(lengths)
    if unknown := int((~np.isnan(evidence.column("padj"))).sum() - known.sum()):
        evidence.notes.append(f"goseq leaves out {unknown:,} tested genes whose length is unknown.")
    for eligible in _each_eligible(evidence, known):
        background = eligible.background
        for sign, hits in evidence.hits().items():
            chances = hit_chances(lengths[background], hits[background])
            yield _scored("goseq", eligible, sign, hits, goseq(eligible.sets, hits[background], chances))


def length_bias(evidence: Evidence, hits: Mask) -> LengthBias:
    lengths = _lengths(evidence)
    lengths, hits = lengths[~np.isnan(lengths)], hits[~np.isnan(lengths)]
    chances = hit_chances(lengths, hits)
    # Bins never part genes of equal length, whose order is arbitrary.
    bins = np.searchsorted(np.sort(lengths), lengths) * BIAS_BINS // max(len(lengths), 1)
    rows = [
        (np.median(lengths[at]), hits[at].mean(), chances[at].mean())
        for at in np.unique(bins)[:, None] == bins
    ]
    return LengthBias(*np.reshape(rows, (-1, 3)).T)
