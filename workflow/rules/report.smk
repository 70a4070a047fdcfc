# The report, the figures and the record of the run. No table depends on them.


rule figures:
    input:
        ancient(ACCEPTED),
        findings=lambda wildcards: [
            *findings([wildcards.analysis]),
            *PLAN.for_contrasts(*DRAWN_CHECKS, among=[wildcards.analysis]),
        ],
    output:
        listing=FIGURES,
    log:
        LOGS / ANALYSIS / "figures.log",
    conda:
        "../../envs/figures.yaml"
    threads: 1
    resources:
        mem_mb=memory(3, COUNTS),
        runtime=minutes(10, COUNTS),
    params:
        config=lambda _: PLAN.settings("plots"),
        analyses=lambda wildcards: PLAN.outline([wildcards.analysis]),
    script:
        "../../scripts/figures.py"


rule contrast_figures:
    """Takes the results of the other contrasts too, since they decide the samples' colours."""
    input:
        ancient(ACCEPTED),
        findings=lambda wildcards: [
            *findings([wildcards.analysis]),
            *(
                str(file).format(**wildcards)
                for file in with_gene_sets(GENE_SETS, ENRICHMENT) + DRAWN_CHECKS
            ),
        ],
    output:
        listing=CONTRAST_FIGURES,
    log:
        LOGS / CONTRAST / "contrast_figures.log",
    priority: 1
    conda:
        "../../envs/contrast_figures.yaml"
    threads: 1
    resources:
        mem_mb=memory(3, COUNTS),
        runtime=minutes(10, COUNTS),
    params:
        config=lambda _: PLAN.settings("plots"),
        analyses=lambda wildcards: PLAN.outline([wildcards.analysis]),
    script:
        "../../scripts/contrast_figures.py"


rule report:
    input:
        ancient(ACCEPTED),
        findings=ALL_FINDINGS,
    output:
        report(REPORT, caption="../report/report.rst", category="Report", labels={"file": "report.html"}),
    log:
        LOGS / "report.log",
    conda:
        "../../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=memory(2 + len(PLAN.analyses), COUNTS),
        runtime=minutes(10 * len(PLAN.analyses), COUNTS),
    params:
        config=lambda _: config,
        analyses=lambda _: PLAN.outline(list(PLAN.analyses)),
    script:
        "../../scripts/report.py"


rule provenance:
    input:
        ancient(ACCEPTED),
        TABLES,
        checksums=CHECKSUMS,
        releases=with_organism(RELEASES),
        listings=[
            *with_matrices(EXPRESSION),
            *PLAN.for_analyses(FIGURES),
            *PLAN.for_contrasts(CONTRAST_FIGURES),
        ],
        tallies=PLAN.for_contrasts(TALLY),
    output:
        PROVENANCE,
    log:
        LOGS / "provenance.log",
    priority: 1
    localrule: True
    conda:
        "../../envs/provenance.yaml"
    threads: 1
    resources:
        mem_mb=memory(),
        runtime=minutes(),
    params:
        config=lambda _: config,
        outputs=lambda _: {"paths": RESULTS},
    script:
        "../../scripts/provenance.py"
