from countflow.workflow.job import running
from countflow.checks.shuffles import SetTesting, shuffle_labels
from countflow.store import load, save
from countflow.workflow.loading import load_model, with_control_files

with running(snakemake):
    model, options, sets = load_model(snakemake.input), snakemake.params.options, None
    for step in ("normalization", "correction"):
        options = with_control_files(options, step, model.experiment)
    if snakemake.input.sets:
        gene_sets, enrichment = map(load, snakemake.input.sets)
        sets = SetTesting(gene_sets, snakemake.params.config["enrichment"], enrichment.table)
    result = load(snakemake.input.result)
    save(shuffle_labels(model, result, options, sets, snakemake.params.share), snakemake.output[0])
