"""Gene sets and fitted contrasts for the tests of enrichment."""

from functools import cache

import numpy as np
import pandas as pd
from analyses import Analysis
from reference import shared

from countflow.config import resolve_config
from countflow.counts import Counts
from countflow.enrichment.run import enrich
from countflow.genesets.listings import ListedSet, read_gmt
from countflow.genesets.load import listed_collection, load_gene_sets
from countflow.genesets.matching import GeneMatcher
from countflow.genesets.types import GeneSets
from countflow.stats.set_index import SetIndex


def index_of(sets, genes):
    """From lists of positions."""
    owners = np.repeat(np.arange(len(sets)), [len(each) for each in sets])
    return SetIndex.from_pairs(owners, np.concatenate(sets).astype(int), (len(sets), genes))


@cache
def hallmark():
    return {each.id: each.genes for each in read_gmt(shared("data/genesets/h.all.v7.0.symbols.gmt"))}


def hallmark_index(names, genes):
    return index_of([np.flatnonzero(genes.isin(hallmark()[name])) for name in names], len(genes))


def config_with(**keys):
    analysis = {"design": "~ group", "contrasts": {"c": ["group", "b", "a"]}}
    return resolve_config({"counts": "c.tsv", "samples": "s.tsv", "analyses": {"a": analysis}, **keys})


def counted(ids, reads=None, **columns):
    reads = np.ones(len(ids), int) if reads is None else np.array(reads)
    return Counts(reads[:, None], pd.DataFrame(columns, pd.Index(ids, name="gene_id")), ("s",))


def loaded(counts, source, **keys):
    return load_gene_sets(config_with(gene_sets={"c": source}, **keys), counts)


def as_dict(gene_sets):
    return {
        set_id: set(gene_sets.members(each.name, set_id))
        for each in gene_sets.collections
        for set_id in each.ids
    }


class Fitted(Analysis):
    def __init__(self, counts, samples, design, contrast, lengths=None, **options):
        super().__init__(counts, samples, design, contrast, **options)
        if lengths is not None:
            self.counts.genes["length"] = lengths

    def enriched(self, sets, **settings):
        """`sets` maps names to genes, or is matched already."""
        if not isinstance(sets, GeneSets):
            listed = [ListedSet(name, name, tuple(genes)) for name, genes in sets.items()]
            collection = listed_collection("c", listed, GeneMatcher(self.counts), "c.gmt")
            sets = GeneSets(self.counts.genes.index, (collection,))
        return enrich(
            self.model, self.result, sets, config_with(enrichment=settings)["enrichment"], self.options
        )
