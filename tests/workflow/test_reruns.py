import gzip
import json
import os
import shutil
from importlib.util import find_spec

import pytest
from projects import COUNTFLOW, GENES, Project, small_project
from reference import ROOT

CLOSING = {"workbook", "figures", "contrast_figures", "report", "provenance"}
VOLCANO = "analyses/main/figures/contrasts/treatment/volcano.pdf"
FROM_THE_COUNTS = {"read_counts", "dispersions", "test_contrast", "enrichment", "expression", *CLOSING}


def test_a_second_run_does_nothing_and_still_gives_the_answer(finished):
    before = finished.files()
    finished.configure(dict(reversed(finished.config.items())) | {"alpha": 0.05})
    printed = finished.run()
    assert finished.files() == before
    found = (finished.table(GENES)["padj"] < 0.05).sum()
    assert f"main/treatment: {found} of" in printed
    assert printed.endswith("Report: results/report.html\n")


@pytest.mark.skipif(find_spec("snakemake_executor_plugin_slurm"), reason="the SLURM plugin imports pandas")
def test_a_run_with_nothing_to_do_loads_neither_pandas_nor_numba(finished):
    (finished / "config.yaml").touch()
    imports = finished.run(env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert {"snakemake", "pandas", "numba"} & set(imports.split()) == {"snakemake"}


def test_a_new_contrast_refits_nothing(finished):
    config = finished.config
    config["analyses"]["main"]["contrasts"]["reverse"] = ["condition", "control", "treated"]
    finished.configure(config)
    assert finished.would_run() == {"test_contrast", "enrichment", "h5ad", *CLOSING}
    before = finished.files()
    finished.run("--until", "test_contrast")
    changed = {name for name, file in finished.files().items() if before.get(name) != file}
    assert changed == {"analyses/main/contrasts/reverse/genes.tsv", ".countflow/written/results.json"}


def test_a_changed_contrast_is_redone_even_beside_a_new_one(finished):
    before, config = finished.table(GENES)["log2FoldChange"], finished.config
    config["analyses"]["main"]["contrasts"] = {
        "treatment": ["condition", "control", "treated"],
        "new": ["condition", "treated", "control"],
    }
    finished.configure(config)
    finished.run("--until", "test_contrast")
    assert finished.table(GENES)["log2FoldChange"].corr(before) == pytest.approx(-1)


def test_a_new_gene_set_reruns_no_test_even_after_a_mistake(finished):
    finished.configure(finished.config | {"gene_sets": {"simulated": "sets.gmt", "new": "new.gmt"}})
    (finished / "new.gmt").write_text("mouse\t\tActb\tGapdh\tXist\n")
    assert "Actb" in finished.run(fails=True)
    shutil.copy(finished / "sets.gmt", finished / "new.gmt")
    assert finished.would_run() == {"read_gene_sets", "enrichment", *CLOSING} - {"figures"}


def test_an_input_replaced_by_an_older_file_is_read_again(finished):
    counts = finished / "counts.tsv.gz"
    counts.write_bytes(gzip.compress(gzip.decompress(counts.read_bytes()).replace(b"\t1\t", b"\t2\t")))
    os.utime(counts, (1e9, 1e9))
    assert finished.would_run() > FROM_THE_COUNTS


def test_a_change_to_the_package_reruns_everything(finished, tmp_path):
    for part in ("src", "workflow", "scripts", "envs"):
        shutil.copytree(ROOT / part, tmp_path / part)
    from_the_copy = os.environ | {"PYTHONPATH": str(tmp_path / "src")}
    assert finished.would_run(env=from_the_copy) == set()
    with (tmp_path / "src/countflow/stats/glm.py").open("a") as source:
        source.write("# mended\n")
    assert finished.would_run(env=from_the_copy) > FROM_THE_COUNTS


def test_a_deleted_output_is_made_again(finished):
    (finished / "results/expression/cpm.tsv.gz").unlink()
    next((finished / "results/analyses/main/figures").glob("*.pdf")).unlink()
    assert finished.would_run() == {"expression", "figures", "provenance"}
    (finished / "results" / VOLCANO).unlink()
    assert "contrast_figures" in finished.would_run()


def test_results_made_from_another_working_directory_are_not_taken_as_current(finished, tmp_path):
    other = small_project(tmp_path / "other", seed=1)
    (other / "results").symlink_to(finished / "results")
    other.run("--until", "start")
    assert finished.would_run() > FROM_THE_COUNTS


def test_nothing_of_an_earlier_config_is_shown_as_current(finished):
    assert "Gene sets" in (finished / "results/report.html").read_text()
    config = finished.config | {"gene_sets": {}}
    config["analyses"]["main"]["contrasts"] = {"reverse": ["condition", "control", "treated"]}
    finished.configure(config)
    finished.run("results/report.html", "results/provenance.json")
    page = (finished / "results/report.html").read_text()
    assert "reverse" in page
    assert "treatment" not in page
    assert "UP_1" not in page
    provenance = json.loads((finished / "results/provenance.json").read_text())
    assert GENES.removeprefix("results/") in set(provenance["earlier_outputs"]) - set(provenance["outputs"])
    assert VOLCANO in provenance["earlier_outputs"]
    assert (finished / GENES).exists()


def test_a_figure_that_is_no_longer_drawn_is_named_as_an_earlier_output(finished):
    finished.configure(finished.config | {"gene_sets": {}})
    assert "Files of an earlier config remain" in finished.run()
    provenance = json.loads((finished / "results/provenance.json").read_text())
    assert VOLCANO in provenance["outputs"]
    assert VOLCANO.replace("volcano", "gene_sets") in provenance["earlier_outputs"]


def test_tables_have_the_same_bytes_for_any_number_of_cores(tmp_path):
    project = small_project(tmp_path, genes=3000, samples=60)
    for cores in "13":
        table = f"on{cores}/analyses/main/contrasts/treatment/enrichment.tsv"
        printed = project.run(table, "--printshellcmds", "--cores", cores, "--config", f"outdir=on{cores}")
    assert "threads: 3" in printed
    assert project.tables("on1") == project.tables("on3")


def test_provenance_repeats_the_run(original, fresh):
    (fresh / "config.yaml").unlink()
    shutil.copy(original / "results/provenance.json", fresh.folder)
    fresh.call(*COUNTFLOW, "run", "provenance.json", "results/provenance.json")
    assert fresh.tables() == original.tables()
    assert (fresh / "results/provenance.json").read_text() == (fresh / "provenance.json").read_text()


def test_provenance_says_which_input_has_changed(finished):
    in_results = Project(finished / "results")
    assert "up to date" in in_results.call(*COUNTFLOW, "run", "provenance.json")
    with (finished / "sets.gmt").open("a") as sets:
        sets.write("more\t\tG00001\n")
    printed = in_results.call(*COUNTFLOW, "run", "provenance.json", fails=True)
    assert "sets.gmt has changed" in printed
    assert "counts" not in printed
