import numpy as np
import pandas as pd
import pytest
from analyses import Analysis
from reference import assert_agrees, experiment, log10_p_error, r_table

from countflow import differential_expression
from countflow.errors import InputError

DEX = ["dex", "trt", "untrt"]


def voom(data, design, contrast, **options):
    counts, samples = experiment(data) if isinstance(data, str) else data
    return differential_expression(counts, samples, design, contrast, method="voom", **options)


def simulated(sheet, subject_sd=0.0, genes=1500, seed=0):
    """Counts in which no column of the sheet has an effect, but for a random one of `subject`."""
    rng, sheet = np.random.default_rng(seed), pd.DataFrame(sheet).rename(index="s{}".format)
    subjects = pd.factorize(sheet["subject"])[0] if "subject" in sheet else np.zeros(len(sheet), int)
    means = rng.lognormal(5, 1, (genes, 1)) * rng.lognormal(0, subject_sd, (genes, len(sheet)))[:, subjects]
    counts = rng.poisson(means * rng.gamma(20, 1 / 20, means.shape))
    return pd.DataFrame(counts, columns=sheet.index).rename(index="g{}".format), sheet


@pytest.mark.parametrize(
    ("table", "design", "contrast", "options"),
    [
        ("simulated/voom", "~ batch + group", ["group", "case", "ctrl"], {}),
        ("airway/voom", "~ cell + dex", DEX, {}),
        ("airway/voom_block_cell", "~ dex", DEX, {"block": "cell"}),
    ],
)
def test_agrees_with_limma(table, design, contrast, options):
    ours, theirs = voom(table.split("/")[0], design, contrast, **options), r_table(f"{table}.tsv.gz")
    assert ours["pvalue"].dropna().index.equals(theirs.index)
    assert_agrees(ours, theirs)
    np.testing.assert_allclose(ours.loc[theirs.index, "stat"], theirs["stat"], rtol=1e-4, atol=1e-4)
    if "correlation" in theirs:
        assert f"correlation of {theirs['correlation'].iloc[0]:.3f}" in " ".join(ours.attrs["notes"])


def test_treat_agrees_with_limma():
    theirs = r_table("airway/treat_pvalues.tsv.gz")["voom"]
    ours = voom("airway", "~ cell + dex", DEX, lfc_threshold=1).loc[theirs.index]
    assert log10_p_error(ours["pvalue"], theirs).max() < 1e-4
    assert (ours["stat"][ours["log2FoldChange"].abs() <= 1] == 0).all()


@pytest.mark.parametrize("contrast", [["group", "c", "b"], {"drop": "group"}])
def test_a_contrast_does_not_depend_on_the_baseline(contrast):
    counts, sheet = simulated({"group": list("aaabbbbccccc"), "age": np.linspace(20.5, 70, 12) ** 0.5})
    first = voom((counts, sheet), "~ age + group", contrast)
    renamed = voom((counts, sheet.replace({"a": "z"}).iloc[::-1]), "~ 0 + group + age", contrast)
    np.testing.assert_allclose(renamed["stat"], first["stat"], rtol=1e-6, atol=1e-8)


def test_the_f_test_is_uniform_under_the_null():
    genes = voom(simulated({"group": list("aaabbbcccddd")}, genes=5000), "~ group", {"drop": "group"})
    assert genes["log2FoldChange"].isna().all()
    assert [(genes["pvalue"] < level).mean() for level in (0.05, 0.5)] == pytest.approx([0.05, 0.5], abs=0.02)


def test_block_keeps_repeated_measures_from_counting_as_replicates():
    data = simulated({"group": list("a" * 18 + "b" * 18), "subject": [f"p{i // 3}" for i in range(36)]}, 0.3)
    naive, blocked = (
        voom(data, "~ group", ["group", "b", "a"], **more) for more in ({}, {"block": "subject"})
    )
    assert (naive["pvalue"] < 0.05).mean() > 0.15
    assert 0.03 < (blocked["pvalue"] < 0.05).mean() < 0.08


def test_dispersions_are_those_that_the_variances_imply():
    fit = Analysis(*simulated({"group": list("ab" * 10)}), "~ group", method="voom").fit
    assert np.median(fit.dispersions.final) == pytest.approx(1 / 20, rel=0.1)


def test_copies_given_as_replicates_are_refused():
    counts, sheet = simulated({"group": list("aabb")})
    counts = counts.assign(s1=counts["s0"], s3=counts["s2"])
    with pytest.raises(InputError, match="same column"):
        voom((counts, sheet), "~ group", ["group", "b", "a"])


@pytest.mark.parametrize("genes", [2, 3, 12])
def test_a_handful_of_genes_gets_finite_results(genes):
    found = voom(simulated({"group": list("aaabbb")}, genes=genes), "~ group", ["group", "b", "a"])
    assert found["pvalue"].between(1e-4, 1).all()
