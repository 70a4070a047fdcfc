from pathlib import Path

from countflow.workflow.job import publishing, running
from countflow.figures.publication import analysis_figures, figure_files, write_figures
from countflow.workflow.findings import load_findings

with running(snakemake):
    [analysis] = load_findings(snakemake.input.findings, snakemake.params.analyses)
    figures = analysis_figures(analysis, snakemake.params.config["plots"])
    folder = Path(snakemake.config["outdir"], "analyses", analysis.name, "figures")
    with publishing(snakemake, figure_files(folder, figures)):
        write_figures(folder, figures)
