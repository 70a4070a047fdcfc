from countflow.workflow.job import running
from countflow.enrichment.lengths import require_lengths
from countflow.genesets.load import load_gene_sets
from countflow.store import load, save

with running(snakemake):
    counts, organism = load(snakemake.input.counts), map(load, snakemake.input.organism)
    if snakemake.params.needs_lengths:
        require_lengths(counts)
    save(load_gene_sets(snakemake.params.config, counts, *organism), snakemake.output[0])
