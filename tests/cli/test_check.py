from pathlib import Path

import pandas as pd
import pytest

from countflow.cli import main
from countflow.simulate import simulate, write_simulation

CONFIG = """
counts: counts.tsv.gz
samples: samples.tsv
gene_sets: {sets: sets.gmt}
analyses:
  main:
    design: ~ batch + condition
    contrasts:
      effect: [condition, treated, control]
"""


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    write_simulation(simulate(genes=400, samples=8, batches=2, sets=6), tmp_path)
    monkeypatch.chdir(tmp_path)

    def run(text):
        (tmp_path / "my.yaml").write_text(text)
        before = sorted(tmp_path.rglob("*"))
        status = main(["check", "my.yaml"])
        assert sorted(tmp_path.rglob("*")) == before
        return status, " ".join("".join(capsys.readouterr()).split())

    return run


def test_the_samples_are_shown_by_name_since_their_column_may_have_none(check):
    Path("samples.tsv").write_text(Path("samples.tsv").read_text().partition("\t")[2])  # as R writes it
    assert "has 8 samples, with names like 'S01', 'S02'." in check(CONFIG)[1]


def test_a_good_config_is_explained(check):
    status, text = check(CONFIG)
    assert status == 0
    for expected in (
        "has 8 samples",
        "has 400 genes",
        "condition: categorical; control (4) and treated (4)",
        "b1/control (2)",
        "Coefficients: (Intercept), batchb2 and conditiontreated",
        "Positive means higher in treated than in control",
        "(100%) match a counted gene",
    ):
        assert expected in text


def test_the_problems_of_config_sheet_and_files_come_together(check):
    broken = CONFIG.replace("treated,", "traeted,").replace("sets.gmt", "absent.gmt") + "alpha: 5\nseeed: 1\n"
    status, text = check(broken.replace("counts.tsv.gz", "truth.tsv"))
    assert status == 1
    for expected in ("5 problems", "my.yaml: alpha", "'seed'", "'treated'?", "truth.tsv", "absent.gmt"):
        assert expected in text


def test_controls_that_match_no_gene_are_found_before_a_run(check):
    status, text = check(CONFIG + "    correction: {method: ruvg, controls: ERCC-*}\n")
    assert status == 1
    assert "correction.controls: no gene matches" in text


def test_an_organism_is_not_fetched(check):
    status, text = check(CONFIG + "organism: {method: human, cache: cache, mirror: 'file:///absent'}\n")
    assert status == 0
    assert "the first run fetches the files for human" in text


def test_an_empty_library_is_refused_unless_it_is_excluded(check):
    counts = pd.read_csv("counts.tsv.gz", sep="\t", index_col=0)
    failed = pd.read_csv("samples.tsv", sep="\t").iloc[0, 0]
    counts.assign(**{failed: 0}).to_csv("counts.tsv.gz", sep="\t")
    status, text = check(CONFIG)
    assert status == 1
    assert f"no reads at all in '{failed}'" in text
    status, text = check(CONFIG + f"    exclude: [{failed}]\n")
    assert status == 0
    assert f"but '{failed}' has 0." in text


def test_a_sheet_without_a_header_does_not_lose_its_first_sample(check):
    Path("samples.tsv").write_text(Path("samples.tsv").read_text().partition("\n")[2])
    assert "samples.tsv seems to have no header" in check(CONFIG)[1]


def test_by_says_which_contrasts_it_skips(check):
    sheet = pd.read_csv("samples.tsv", sep="\t", index_col=0)
    cell = sheet.index[(sheet["batch"] == "b1") & (sheet["condition"] == "treated")].tolist()
    config = CONFIG.replace("+", "*").replace("[condition, treated, control]", "")
    status, text = check(
        f"{config[:-1]}{{compare: [condition, treated, control], by: batch}}\n    exclude: {cell}"
    )
    assert status == 0
    assert "effect.b2: The effect" in text
    assert "There is no 'effect.b1'" in text


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("counts.tsv.gz\nsamples: samples.tsv", "samples.tsv\nsamples: counts.tsv.gz", "`samples` swapped?"),
        ("counts.tsv.gz", ".", "give a pattern in quotes, with {sample}"),
        ("counts.tsv.gz", "'*.txt'", "give a pattern in quotes, with {sample}"),
        ("counts.tsv.gz", "~/counts.tsv.gz", "~ is not expanded"),
        ("\n      effect:", "", "as in {effect: [column, level, reference]}"),
        ("{sets: sets.gmt}", "sets.gmt", "names, each with its file"),
        ("counts.tsv.gz\nsamples: samples.tsv", "a.tsv\nsamples: b.tsv", "a.tsv does not exist"),
        ("analyses:", "outdir: sets.gmt\nanalyses:", "outdir: sets.gmt is a file"),
        ("    design", "\u00a0\u00a0  design", "no-break space for a space. Type the spaces anew on line 7"),
        ("  main:\n", "", "a name of your choice"),
        ("  main:", "  main:\n    method: limma", "analyses.main.method: must be one of"),
        (
            "analyses:",
            "enrichment: {methods: [{method: gage, compare: paired}]}\nanalyses:",
            "needs a column",
        ),
    ],
)
def test_a_common_mistake_is_named(check, old, new, expected):
    status, text = check(CONFIG.replace(old, new))
    assert status == 1
    assert expected in text


def test_a_sheet_with_its_samples_in_columns_is_recognised(check):
    pd.read_csv("samples.tsv", sep="\t", index_col=0).T.to_csv("samples.tsv", sep="\t")
    assert "samples.tsv has a column for each sample" in check(CONFIG)[1]
