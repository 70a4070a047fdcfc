import numpy as np
import pandas as pd
import pytest
from analyses import Analysis
from reference import agreement, assert_agrees, experiment, log10_p_error, r_table

from countflow import differential_expression
from countflow.analysis.tables import dispersions_table

DEX, CASES = ["dex", "trt", "untrt"], ["group", "CASE", "CTRL"]
TREATED = ["condition", "treated", "untreated"]
TIME_COURSE = "~ strain + minute + strain:minute"


def deseq2(name, design, contrast, **options):
    options = {"method": "deseq2", "alpha": 0.1, "shrink": "none", **options}
    return differential_expression(*experiment(name), design, contrast, **options)


@pytest.mark.parametrize(
    ("table", "design", "contrast", "options"),
    [
        ("simulated/deseq2", "~ batch + group", ["group", "case", "ctrl"], {}),
        ("airway/deseq2", "~ cell + dex", DEX, {}),
        ("airway/deseq2_cell", "~ cell + dex", ["cell", "N061011", "N61311"], {}),
        ("pasilla/deseq2", "~ type + condition", TREATED, {}),
        ("pasilla/deseq2_paired_end", "~ condition", TREATED, {"subset": {"type": "paired"}}),
        ("SRP029880/deseq2", "~ group", CASES, {"filter": {"min_total": 2}}),
        ("SRP021193/deseq2_local_trend", "~ LibrarySelection + group", CASES, {"filter": {"min_total": 2}}),
        ("pickrell2010/deseq2", "~ sex", ["sex", "male", "female"], {}),
        ("tuch2010/deseq2", "~ patient + tissue", ["tissue", "tumour", "normal"], {}),
        ("fission/deseq2_lrt_interaction", TIME_COURSE, {"drop": "strain:minute"}, {}),
        (
            "fission/deseq2_mut_vs_wt_at_30",
            TIME_COURSE,
            {"compare": ["strain", "mut", "wt"], "at": {"minute": 30}},
            {},
        ),
    ],
)
def test_tables_agree_with_r(table, design, contrast, options):
    assert_agrees(deseq2(table.split("/")[0], design, contrast, **options), r_table(f"{table}.tsv.gz"))


def test_dispersions_agree_with_r():
    analysis = Analysis(*experiment("simulated"), "~ batch + group", method="deseq2")
    ours = dispersions_table(analysis.model, analysis.fit)
    errors = np.abs(np.log(ours / r_table("simulated/deseq2.tsv.gz")[ours.columns]))
    assert (errors.quantile(0.99) < 0.01).all()


def test_the_threshold_test_agrees_with_r():
    theirs = r_table("airway/deseq2.tsv.gz").query("baseMean >= 10")
    ours = deseq2("airway", "~ cell + dex", DEX, lfc_threshold=1).loc[theirs.index]
    assert np.quantile(log10_p_error(ours["pvalue"], theirs["pvalue_threshold1"]), 0.99) <= 0.05


def test_replaced_outliers_change_the_base_mean_as_in_r():
    theirs = r_table("pickrell2010/deseq2.tsv.gz").query("replaced")
    ours = deseq2("pickrell2010", "~ sex", ["sex", "male", "female"])
    np.testing.assert_allclose(ours.loc[theirs.index, "baseMean"], theirs["baseMean"], rtol=1e-6)


def test_cooks_rule_removes_the_genes_that_r_removes_and_nothing_diverges():
    theirs = r_table("SRP029880/deseq2.tsv.gz")
    ours = deseq2("SRP029880", "~ group", CASES, filter={"min_total": 2}).loc[theirs.index]
    sound = theirs["irls_converged"]
    assert ((ours["status"] == "outlier") == theirs["pvalue"].isna())[sound].all()
    assert not (ours["status"] == "not_converged").any()
    # R reports 73 of these, 69 of them with reads in just two samples.
    artefacts = (theirs["log2FoldChange"].abs() > 15) & (theirs["padj"] < 0.1) & ~sound
    assert artefacts.sum() > 60
    assert ours.loc[artefacts, "log2FoldChange"].abs().max() < 15


def test_one_dropped_coefficient_gives_a_signed_likelihood_ratio():
    wald = deseq2("simulated", "~ batch + group", ["group", "case", "ctrl"]).query("baseMean >= 10")
    ratio = deseq2(
        "simulated", "~ batch + group", ["group", "case", "ctrl"], method={"method": "deseq2", "test": "lrt"}
    )
    ratio = ratio.loc[wald.index]
    pd.testing.assert_series_equal(ratio["log2FoldChange"], wald["log2FoldChange"])
    assert 0.999 < np.corrcoef(ratio["stat"], wald["stat"])[0, 1] < 1


@pytest.mark.parametrize("trend", ["local", "mean"])
def test_other_trends_change_the_pvalues_but_not_the_fold_changes(trend):
    ours = deseq2("simulated", "~ batch + group", ["group", "case", "ctrl"], dispersion={"trend": trend})
    measures = agreement(ours, r_table("simulated/deseq2.tsv.gz"))
    assert measures["lfc"] < 0.05
    assert 0.005 < measures["log10_p"] < 0.5
