# Which files a run makes. Results go to `outdir`; logs and the files between rules go under .snakemake.
OUT, WORK, LOGS = PLAN.outdir, PLAN.work, PLAN.work / "logs"
ANALYSIS, CONTRAST = "analyses/{analysis}", "analyses/{analysis}/contrasts/{contrast}"

STARTED = WORK / launch.MARKER
ORGANISM = WORK / "organism.arrow"
RELEASES = WORK / "releases.listing.json"
SHEET = WORK / "sheet.arrow"
COUNTS = WORK / "counts.arrow"
GENE_SETS = WORK / "gene_sets.arrow"
CHECKSUMS = WORK / "checksums.json"
ACCEPTED = WORK / "accepted"
EXPRESSION = WORK / "expression.listing.json"
MODEL = {part: WORK / ANALYSIS / f"{part}.arrow" for part in ("experiment", "normalization", "unwanted")}
FIT = WORK / ANALYSIS / "fit.arrow"
TRANSFORMED = WORK / ANALYSIS / "transformed.arrow"
EXPLORATION = WORK / ANALYSIS / "exploration.arrow"
REVIEW = WORK / ANALYSIS / "correction_review.arrow"
FIGURES = WORK / ANALYSIS / "figures.listing.json"
RESULT = WORK / CONTRAST / "result.arrow"
TALLY = WORK / CONTRAST / "tally.json"
ENRICHMENT = WORK / CONTRAST / "enrichment.arrow"
CONTRAST_FIGURES = WORK / CONTRAST / "figures.listing.json"
SAMPLE_CHECKS = WORK / ANALYSIS / "sample_checks.arrow"
SHUFFLES = WORK / CONTRAST / "shuffles.arrow"
ROBUSTNESS = WORK / CONTRAST / "robustness.arrow"
CHECKS = WORK / CONTRAST / "checks.arrow"

SAMPLES_TSV = OUT / ANALYSIS / "samples.tsv"
DISPERSIONS_TSV = OUT / ANALYSIS / "dispersions.tsv"
MATRIX = {
    kind: OUT / ANALYSIS / f"{kind}{PLAN.matrix_suffix}"
    for kind in ("normalized", "transformed", "corrected")
}
H5AD = OUT / ANALYSIS / "experiment.h5ad"
GENES_TSV = OUT / CONTRAST / "genes.tsv"
ENRICHMENT_TSV = OUT / CONTRAST / "enrichment.tsv"
CHECKS_JSON = OUT / CONTRAST / "checks.json"
STABILITY_TSV = OUT / CONTRAST / "stability.tsv"
WORKBOOK = OUT / "results.xlsx"
REPORT = OUT / "report.html"
PROVENANCE = OUT / "provenance.json"


def with_organism(*files):
    return list(files) if config["organism"] else []


def with_gene_sets(*files):
    return list(files) if PLAN.has_gene_sets else []


def with_matrices(*files):
    return list(files) if config["matrices"] != "none" else []


def with_checks(*files):
    return list(files) if config["checks"] else []


def findings(analyses):
    """What is stored about these analyses, but for their gene sets and their checks."""
    return [
        *PLAN.for_analyses(*MODEL.values(), TRANSFORMED, EXPLORATION, among=analyses),
        *PLAN.for_analyses(REVIEW, among=[name for name in analyses if name in PLAN.corrected]),
        *PLAN.for_contrasts(RESULT, among=analyses),
    ]


def options(*keys):
    """A rule's params: these options of its analysis."""
    return lambda wildcards: PLAN.options(wildcards.analysis, *keys)


def options_but(*keys):
    """All options of its analysis, but for the contrasts and these keys of other steps."""
    others = {"contrasts", *keys}
    return lambda wildcards: {
        key: value for key, value in PLAN.analyses[wildcards.analysis].options.items() if key not in others
    }


def control_files(wildcards):
    return [path for paths in PLAN.analyses[wildcards.analysis].controls.values() for path in paths]


def budget_share(wildcards):
    analysis = PLAN.analyses[wildcards.analysis]
    return share_of_budget(analysis.samples, len(analysis.contrasts))


def analysis_threads(wildcards):
    return threads_for(PLAN.analyses[wildcards.analysis].samples)


DRAWN_CHECKS = with_checks(CHECKS) if config["plots"]["figures"] == "all" else []
ALL_FINDINGS = [
    *findings(PLAN.analyses),
    *with_gene_sets(GENE_SETS),
    *PLAN.for_contrasts(*with_gene_sets(ENRICHMENT), *with_checks(CHECKS)),
]
CORRECTABLE = [name for name, one in PLAN.analyses.items() if name in PLAN.corrected or one.has_known_batches]
TABLES = [
    *PLAN.for_analyses(SAMPLES_TSV, DISPERSIONS_TSV),
    *PLAN.for_analyses(*with_matrices(MATRIX["normalized"], MATRIX["transformed"], H5AD)),
    *PLAN.for_analyses(*with_matrices(MATRIX["corrected"]), among=CORRECTABLE),
    *PLAN.for_contrasts(GENES_TSV, *with_gene_sets(ENRICHMENT_TSV), *with_checks(CHECKS_JSON, STABILITY_TSV)),
    str(WORKBOOK),
]
RESULTS = [*TABLES, str(REPORT), str(PROVENANCE)]
# These are targets too. Otherwise, once a failed job had lost one, the older results after it would stand.
INTERMEDIATES = [
    *(STARTED, SHEET, COUNTS, CHECKSUMS, ACCEPTED),
    *with_organism(ORGANISM, RELEASES),
    *with_matrices(EXPRESSION),
    *ALL_FINDINGS,
    *PLAN.for_analyses(FIT, FIGURES, *with_checks(SAMPLE_CHECKS)),
    *PLAN.for_contrasts(TALLY, CONTRAST_FIGURES, *with_checks(SHUFFLES, ROBUSTNESS)),
]
launch.keep_inputs_safe(PLAN, RESULTS)
