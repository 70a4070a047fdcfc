# How far to trust each contrast. No other table depends on these rules.


rule check_samples:
    input:
        **MODEL,
    output:
        SAMPLE_CHECKS,
    log:
        LOGS / ANALYSIS / "check_samples.log",
    priority: 1
    conda:
        "../../envs/check_samples.yaml"
    threads: 1
    resources:
        mem_mb=memory(4, COUNTS),
        runtime=minutes(10, COUNTS),
    script:
        "../../scripts/check_samples.py"


rule shuffle_labels:
    input:
        control_files,
        **MODEL,
        result=RESULT,
        sets=with_gene_sets(GENE_SETS, ENRICHMENT),
    output:
        SHUFFLES,
    log:
        LOGS / CONTRAST / "shuffle_labels.log",
    priority: 1
    conda:
        "../../envs/shuffle_labels.yaml"
    threads: analysis_threads
    resources:
        mem_mb=memory(12, COUNTS),
        runtime=minutes(240, COUNTS),
    params:
        config=lambda _: PLAN.settings(*with_gene_sets("enrichment")),
        options=options_but("transform", "shrink"),
        share=budget_share,
    script:
        "../../scripts/shuffle_labels.py"


rule check_robustness:
    input:
        control_files,
        **MODEL,
        counts=COUNTS,
        fit=FIT,
        result=RESULT,
    output:
        ROBUSTNESS,
    log:
        LOGS / CONTRAST / "check_robustness.log",
    priority: 1
    conda:
        "../../envs/check_robustness.yaml"
    threads: analysis_threads
    resources:
        mem_mb=memory(12, COUNTS),
        runtime=minutes(240, COUNTS),
    params:
        options=options_but("transform", "shrink"),
        share=budget_share,
    script:
        "../../scripts/check_robustness.py"


rule verdict:
    input:
        ancient(ACCEPTED),
        result=RESULT,
        parts=[SAMPLE_CHECKS, SHUFFLES, ROBUSTNESS],
    output:
        checks=CHECKS,
        record=CHECKS_JSON,
        table=STABILITY_TSV,
    log:
        LOGS / CONTRAST / "verdict.log",
    priority: 1
    conda:
        "../../envs/verdict.yaml"
    threads: 1
    resources:
        mem_mb=memory(),
        runtime=minutes(),
    script:
        "../../scripts/verdict.py"
