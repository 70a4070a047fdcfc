from countflow.workflow.job import running
from countflow.checks.robustness import check_robustness
from countflow.store import load, save
from countflow.workflow.loading import load_model, with_control_files

with running(snakemake):
    model, options = load_model(snakemake.input), snakemake.params.options
    for step in ("normalization", "correction"):
        options = with_control_files(options, step, model.experiment)
    counts, fit, result = (load(snakemake.input[name]) for name in ("counts", "fit", "result"))
    found = check_robustness(counts, model, fit.dispersions, result, options, snakemake.params.share)
    save(found, snakemake.output[0])
