"""edgeR's three tests and `deseq1` against R's tables."""

import numpy as np
import pytest
from analyses import Analysis
from reference import assert_agrees, experiment, log10_p_error, r_table

from countflow import differential_expression

CASE = ["group", "case", "ctrl"]
DEX = ["dex", "trt", "untrt"]


def later_against_earlier(name, column):
    earlier, later = sorted(set(experiment(name)[1][column]), key=str.casefold)
    return [column, later, earlier]


def analysed(name, design, contrast, **options):
    """The table and the method's fit."""
    counts, samples = experiment(name)
    options = {"method": "edger-ql", "categorical": ["patient"] if "patient" in design else [], **options}
    fit = Analysis(counts, samples, design, contrast, **options).fit
    return differential_expression(counts, samples, design, contrast, **options), fit


def assert_agrees_closely(ours, theirs, bound):
    assert ours["pvalue"].dropna().index.equals(theirs.index)
    assert_agrees(ours, theirs)
    assert log10_p_error(ours.loc[theirs.index, "pvalue"], theirs["pvalue"]).max() < bound


@pytest.mark.parametrize(
    ("table", "design", "contrast"),
    [
        ("simulated/edger_ql", "~ batch + group", CASE),
        ("airway/edger_ql", "~ cell + dex", DEX),
        ("pickrell2010/edger_ql", "~ sex", "sex"),
        ("fission/edger_ql_interaction", "~ strain * minute", {"drop": "strain:minute"}),
    ],
)
def test_quasi_likelihood_agrees_with_edger_4(table, design, contrast):
    name, theirs = table.split("/")[0], r_table(f"{table}.tsv.gz")
    ours, fit = analysed(name, design, later_against_earlier(name, "sex") if contrast == "sex" else contrast)
    assert_agrees_closely(ours, theirs, 0.002)
    # edgeR's own approximations of the deviance's moments are off by about 0.1%.
    found = fit.quasi_likelihood
    np.testing.assert_allclose(found.squeezed.posterior, theirs["s2.post"], rtol=0.003)
    np.testing.assert_allclose(found.squeezed.prior_df, theirs["df.prior"], rtol=0.003)
    np.testing.assert_allclose(found.residual_df, theirs["df.residual.adj"], rtol=0.001, atol=0.001)
    statistic = ours.loc[theirs.index, "stat"] ** (2 if "log2FoldChange" in theirs else 1)
    np.testing.assert_allclose(statistic, theirs["stat"], rtol=0.003, atol=1e-4)


def test_treat_agrees_with_edger_4():
    theirs = r_table("airway/treat_pvalues.tsv.gz")["edger_ql"]
    ours = differential_expression(
        *experiment("airway"), "~ cell + dex", DEX, method="edger-ql", lfc_threshold=1
    )
    assert log10_p_error(ours.loc[theirs.index, "pvalue"], theirs).max() < 0.002


@pytest.mark.parametrize(
    ("name", "design"), [("simulated", "~ batch + group"), ("tuch2010", "~ patient + tissue")]
)
def test_the_likelihood_ratio_test_and_its_dispersions_agree_with_edger(name, design):
    contrast = CASE if name == "simulated" else later_against_earlier(name, "tissue")
    (ours, fit), theirs = (
        analysed(name, design, contrast, method="edger-lrt"),
        r_table(f"{name}/edger_lrt.tsv.gz"),
    )
    assert_agrees_closely(ours, theirs, 0.001)
    np.testing.assert_allclose(fit.dispersions.trend, theirs["trended"], rtol=1e-4)
    np.testing.assert_allclose(fit.dispersions.final, theirs["tagwise"], rtol=1e-3)
    common = analysed(name, design, contrast, method="edger-lrt", dispersion="common")[1]
    np.testing.assert_allclose(common.dispersions.final, theirs["common"], rtol=1e-4)


@pytest.mark.parametrize(
    ("name", "column"), [("zhang1997", "group"), ("li2008", "treatment"), ("marioni2008", "tissue")]
)
@pytest.mark.parametrize(
    ("dispersion", "pvalues", "dispersions"),
    [
        ({"prior_df": 10, "trend": "none"}, "pvalue", "tagwise"),
        ({"use": "common"}, "pvalue_common", "common"),
        ({"value": 1e-6}, "pvalue_poisson", None),
    ],
)
def test_the_exact_test_agrees_with_edger(name, column, dispersion, pvalues, dispersions):
    options = {"method": "edger-exact", "filter": {"min_total": 5}, "dispersion": dispersion}
    ours, fit = analysed(name, f"~ {column}", later_against_earlier(name, column), **options)
    theirs = r_table(f"{name}/edger_exact.tsv.gz")
    assert np.quantile(log10_p_error(ours.loc[theirs.index, "pvalue"], theirs[pvalues]), 0.999) < 0.001
    if dispersions:
        np.testing.assert_allclose(fit.dispersions.final, theirs[dispersions], rtol=1e-3)
    if dispersions == "tagwise":
        assert_agrees(ours, theirs)


def test_deseq1_agrees_with_deseq():
    (counts, samples), theirs = experiment("pasilla"), r_table("pasilla/deseq1_paired_end.tsv.gz")
    contrast = ["condition", "treated", "untreated"]
    ours = differential_expression(
        counts, samples, "~ condition", contrast, method="deseq1", subset={"type": "paired"}
    )
    assert_agrees_closely(ours, theirs, 0.01)
    assert np.isfinite(ours.loc[theirs.index, "log2FoldChange"]).all()
