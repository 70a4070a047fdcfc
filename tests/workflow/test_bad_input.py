"""Bad input stops a run with a message, and every file of the earlier results stays as it was."""

import pytest
from projects import IN_CLONE, RUN


def missing_sample(project):
    with (project / "samples.tsv").open("a") as sheet:
        sheet.write("S99\ttreated\n")
    return "samples.tsv", "S99", "counts.tsv.gz"


def negative_count(project):
    counts = project.table("counts.tsv.gz")
    counts.loc["G00007", "S03"] = -4
    counts.to_csv(project / "counts.tsv.gz", sep="\t")
    return "counts.tsv.gz", "G00007", "S03"


def unknown_level_and_negative_count(project):
    config = project.config
    config["analyses"]["main"]["contrasts"]["treatment"][1] = "treatd"
    project.configure(config)
    return "treatd", "Did you mean 'treated'?", *negative_count(project)


def confounded_design(project):
    sheet = project.table("samples.tsv")
    sheet.assign(lab=sheet["condition"].str[0]).to_csv(project / "samples.tsv", sep="\t")
    config = project.config
    config["analyses"]["main"]["design"] = "~ lab + condition"
    project.configure(config)
    return "lab", "condition"


def new_method_and_sets_of_another_species(project):
    config = project.config
    config["analyses"]["main"]["method"] = "deseq2"
    project.configure(config)
    (project / "sets.gmt").write_text("mouse\t\tActb\tGapdh\tXist\n")
    return "sets.gmt", "Actb"


def new_method_and_goseq_without_lengths(project):
    config = project.config | {"enrichment": {"methods": ["goseq"]}}
    config["analyses"]["main"]["method"] = "deseq2"
    project.configure(config)
    return "goseq", "`length` column"


def missing_file(project):
    project.configure(project.config | {"counts": "count.tsv"})
    return "count.tsv", "working directory"


def key_written_twice(project):
    with (project / "config.yaml").open("a") as config:
        config.write("samples: samples.tsv\n")
    return "config.yaml, line", "samples"


SNAKEMAKE = (*IN_CLONE, "--configfile", "config.yaml")


@pytest.mark.parametrize(
    ("spoil", "command"),
    [
        (missing_sample, SNAKEMAKE),
        (negative_count, RUN),
        (unknown_level_and_negative_count, RUN),
        (confounded_design, SNAKEMAKE),
        (new_method_and_sets_of_another_species, RUN),
        (new_method_and_goseq_without_lengths, RUN),
        (missing_file, RUN),
        (key_written_twice, SNAKEMAKE),
    ],
)
def test_bad_input_is_explained_and_costs_no_result(finished, spoil, command):
    before = finished.files()
    expected = spoil(finished)
    printed = finished.call(*command, fails=True)
    assert [words for words in expected if words not in printed] == [], printed
    assert finished.files() == before
