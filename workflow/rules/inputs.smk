# Reading and validating. No result is written, or removed, until `accept_inputs` has run.


rule start:
    """Every other rule follows this one, so new software reruns them all."""
    output:
        STARTED,
    log:
        LOGS / "start.log",
    localrule: True
    conda:
        "../../envs/start.yaml"
    threads: 1
    resources:
        mem_mb=memory(),
        runtime=minutes(),
    params:
        software=software_digest(),
    script:
        "../../scripts/start.py"


rule fetch_organism:
    input:
        STARTED,
    output:
        organism=ORGANISM,
        listing=RELEASES,
    log:
        LOGS / "fetch_organism.log",
    localrule: True
    conda:
        "../../envs/fetch_organism.yaml"
    threads: 1
    resources:
        mem_mb=memory(),
        runtime=minutes(),
    params:
        organism=lambda _: {key: config["organism"][key] for key in ("method", "mirror", "cache")},
    script:
        "../../scripts/fetch_organism.py"


rule read_counts:
    input:
        STARTED,
        declarable([config["samples"], *PLAN.count_files]),
        organism=with_organism(ORGANISM),
    output:
        sheet=SHEET,
        counts=COUNTS,
    log:
        LOGS / "read_counts.log",
    priority: 2
    conda:
        "../../envs/read_counts.yaml"
    threads: threads_for(PLAN.samples)
    resources:
        mem_mb=memory(4, *PLAN.count_files),
        runtime=minutes(10, *PLAN.count_files),
    params:
        config=lambda _: PLAN.settings(*PLAN.keys["counts"]),
        files=lambda _: files_digest([config["samples"], *PLAN.count_files]),
    script:
        "../../scripts/read_counts.py"


rule read_gene_sets:
    input:
        declarable(PLAN.gene_set_files),
        counts=COUNTS,
        organism=with_organism(ORGANISM),
    output:
        GENE_SETS,
    log:
        LOGS / "read_gene_sets.log",
    priority: 2
    conda:
        "../../envs/read_gene_sets.yaml"
    threads: 1
    resources:
        mem_mb=memory(10, *PLAN.gene_set_files),
        runtime=minutes(10, *PLAN.gene_set_files),
    params:
        config=lambda _: PLAN.settings("gene_sets", "genes", "organism"),
        needs_lengths=needs_lengths(config["enrichment"]),
        files=lambda _: files_digest(PLAN.gene_set_files),
    script:
        "../../scripts/read_gene_sets.py"


rule checksum_inputs:
    input:
        STARTED,
        declarable(PLAN.inputs),
    output:
        CHECKSUMS,
    log:
        LOGS / "checksum_inputs.log",
    localrule: True
    conda:
        "../../envs/checksum_inputs.yaml"
    threads: 1
    resources:
        mem_mb=memory(),
        runtime=minutes(1, *PLAN.inputs),
    params:
        inputs=lambda _: {"paths": PLAN.inputs},
        files=lambda _: files_digest(PLAN.inputs),
    script:
        "../../scripts/checksum_inputs.py"


rule accept_inputs:
    """Rules that write results take this as an ancient input: they wait for it, but it reruns none of them."""
    input:
        with_gene_sets(GENE_SETS),
        PLAN.for_analyses(*MODEL.values()),
    output:
        ACCEPTED,
    log:
        LOGS / "accept_inputs.log",
    priority: 2
    localrule: True
    conda:
        "../../envs/accept_inputs.yaml"
    threads: 1
    resources:
        mem_mb=memory(),
        runtime=minutes(),
    params:
        results=lambda _: {"paths": RESULTS},
    script:
        "../../scripts/accept_inputs.py"
