import hashlib
import html
import json

import numpy as np
import pandas as pd
import pytest
from projects import COUNTFLOW, IN_CLONE, TREATMENT, Project
from reference import ROOT

import countflow

DATA = Project(ROOT / "resources" / "example")


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """Snakemake, given no config."""
    project = Project(tmp_path_factory.mktemp("example"))
    project.call(*IN_CLONE)
    return project


@pytest.mark.parametrize("analysis", ["known_batch", "hidden_batch"])
def test_the_planted_genes_and_sets_are_found(example, analysis):
    genes = example.table(f"results/analyses/{analysis}/contrasts/treatment/genes.tsv")
    planted = DATA.table("truth.tsv")["log2_fold_change"]
    found = genes["padj"] < 0.05
    right = np.sign(genes["log2FoldChange"]) == np.sign(planted)
    assert found.sum() > 150
    assert right[found].mean() > 0.9
    sets = example.table(f"results/analyses/{analysis}/contrasts/treatment/enrichment.tsv")
    called = sets[(sets["method"] == "ora") & (sets["padj"] < 0.001)]
    assert len(called) >= 8
    assert (called["set"].str.extract("([A-Z]+)_")[0].str.lower() == called["direction"]).all()


def test_the_hidden_factor_is_the_batch(example):
    factor = example.table("results/analyses/hidden_batch/samples.tsv")["W_1"]
    assert abs(factor.corr(DATA.table("samples.tsv")["batch"] == "b1")) > 0.95


@pytest.mark.parametrize("analysis", ["known_batch", "hidden_batch"])
def test_the_checks_reach_their_files_and_the_report(example, analysis):
    folder = f"results/analyses/{analysis}/contrasts/treatment"
    checks = json.loads((example / folder / "checks.json").read_text())
    genes, stability = (example.table(f"{folder}/{name}.tsv") for name in ("genes", "stability"))
    assert checks["flagged_samples"] == []
    assert checks["verdict"] in html.unescape((example / "results/report.html").read_text())
    assert set(checks["shuffled_labels"]["shuffled"]) >= {"genes", "ora", "camera"}
    assert stability["survival"].notna().equals(genes["padj"] < 0.05)


def test_the_function_gives_the_same_table_as_the_rules(example):
    counts, samples = DATA.table("counts.tsv.gz"), DATA.table("samples.tsv")
    in_memory = countflow.differential_expression(counts, samples, "~ batch + condition", TREATMENT)
    written = example.table("results/analyses/known_batch/contrasts/treatment/genes.tsv")
    pd.testing.assert_frame_equal(written.drop(columns="symbol"), in_memory, check_exact=True)


def test_provenance_names_what_was_read_and_all_that_was_written(example):
    provenance = json.loads((example / "results/provenance.json").read_text())
    counts = DATA / "counts.tsv.gz"
    assert provenance["inputs"][str(counts)]["sha256"] == hashlib.sha256(counts.read_bytes()).hexdigest()
    assert provenance["config"]["analyses"]["known_batch"]["filter"]["method"] == "auto"
    assert (provenance["seed"], provenance["versions"]["numpy"]) == (0, np.__version__)
    written = {name for name in example.files() if not name.startswith(".")}
    assert written == set(provenance["outputs"]) > {"report.html", "results.xlsx", "expression/tpm.tsv.gz"}


def test_snakemake_makes_its_own_report(example):
    example.call(*IN_CLONE, "--report", "steps.html")
    assert "genes.tsv" in (example / "steps.html").read_text()


def test_the_example_is_written_ready_to_run_and_replaces_nothing(tmp_path):
    here = Project(tmp_path)
    here.call(*COUNTFLOW, "example", "my example")
    assert "report" in Project(here / "my example").would_run()
    (here / "my example/config.yaml").write_text("mine")
    assert "would replace" in here.call(*COUNTFLOW, "example", "my example", fails=True)
    assert (here / "my example/config.yaml").read_text() == "mine"
