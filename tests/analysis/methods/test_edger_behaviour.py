"""edgeR's three tests and `deseq1` against simulated truth, and on hard cases."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from analyses import Analysis

from countflow import InputError, differential_expression
from countflow.analysis.types import UnwantedVariation

GLM_METHODS = ["edger-ql", "edger-lrt"]
GROUP_METHODS = ["edger-exact", "deseq1"]
every_method = pytest.mark.parametrize("method", GLM_METHODS + GROUP_METHODS)
B_AGAINST_A = ["group", "b", "a"]
NUMBERS = ["log2FoldChange", "lfcSE", "stat", "neglog10p"]


def simulated(groups, *, genes=2000, log_mean=5.0, dispersion=0.05, spread=0.5, effects=1.0, **columns):
    """Nothing differs, but for `effects`, which multiplies the means."""
    rng, sheet = np.random.default_rng(0), pd.DataFrame({"group": list(groups), **columns})
    means = rng.lognormal(log_mean, 1.5, (genes, 1)) * rng.lognormal(0, 0.3, len(sheet)) * effects
    if dispersion:
        own = dispersion * rng.lognormal(0, spread, (genes, 1))
        means *= rng.gamma(1 / own, own, means.shape)
    sheet = sheet.rename(index="s{}".format)
    return pd.DataFrame(rng.poisson(means), columns=sheet.index).rename(index="g{}".format), sheet


def run(data, method, contrast=B_AGAINST_A, design="~ group", **options):
    options = {"filter": "none", "shrink": "none", **options}
    return differential_expression(*data, design, contrast, method=method, **options)


def run_altered(data, method, alter):
    """With a change to the model that no option makes."""
    analysis = Analysis(*data, "~ group", B_AGAINST_A, method=method, filter="none", shrink="apeglm")
    return analysis.but_with(model=alter(analysis.model)).result.genes


def assert_holds_its_level(genes, method):
    # The "maximum" rule of deseq1 is conservative by design.
    assert (0.005 if method == "deseq1" else 0.03) < (genes["pvalue"] < 0.05).mean() < 0.075


@every_method
@pytest.mark.parametrize("groups", ["aab", "aabb", "aaaaabbbbbbb"])
def test_null_pvalues_hold_their_level(method, groups):
    assert_holds_its_level(run(simulated(groups, spread=0.2), method), method)


@pytest.mark.parametrize("method", GLM_METHODS)
def test_a_70_level_factor_is_adjusted_for_and_can_be_dropped(method):
    subjects = np.arange(140) // 2
    effects = np.random.default_rng(1).lognormal(0, 0.5, (2000, 70))[:, subjects]
    data = simulated("ab" * 70, effects=effects, subject=[f"p{number}" for number in subjects])
    assert_holds_its_level(run(data, method, design="~ subject + group"), method)
    dropped = run(data, method, {"drop": "subject"}, "~ subject + group")
    assert (dropped["padj"] < 0.05).mean() > 0.95
    assert dropped["log2FoldChange"].isna().all()


@pytest.mark.parametrize("method", GLM_METHODS)
@pytest.mark.parametrize("contrast", [["group", "c", "b"], {"drop": "group"}])
@pytest.mark.parametrize("log_mean", [5, 0])
def test_no_result_depends_on_the_baseline(method, contrast, log_mean):
    counts, sheet = simulated("aaabbbccc", genes=500, log_mean=log_mean)
    first = run((counts, sheet), method, contrast, normalization="total")
    other = run((counts, sheet.replace({"a": "z"})), method, contrast, normalization="total")
    np.testing.assert_allclose(other[NUMBERS], first[NUMBERS], rtol=1e-4, atol=1e-4)


@every_method
def test_a_threshold_is_passed_only_by_larger_changes(method):
    effects = np.ones((2000, 12))
    effects[:100, 8:], effects[100:200, 8:] = 2, 16
    data = simulated("aaaabbbbcccc", log_mean=8, dispersion=0.01, effects=effects)
    genes = run(data, method, ["group", "c", "b"], lfc_threshold=1.5)
    assert (genes["pvalue"][:100] > 0.05).all()
    assert (genes["padj"][100:200] < 0.01).all()
    assert (genes["stat"][100:200] > 0).all()


@every_method
def test_gene_level_offsets_explain_what_they_cause(method):
    lengths = np.exp(np.outer(np.random.default_rng(1).normal(0, 0.3, 2000), [-1] * 4 + [1] * 4))
    data = simulated("aaaabbbb", log_mean=7, effects=lengths)

    def with_lengths(model):
        return replace(model, normalization=replace(model.normalization, length_factors=lengths))

    assert (run(data, method)["pvalue"] < 0.05).mean() > 0.3
    assert_holds_its_level(run_altered(data, method, with_lengths), method)


@every_method
def test_a_partly_confounded_factor_is_adjusted_for_without_false_discoveries(method):
    factor = np.array([-1.0, -1, -1, -1, 1, -1, 1, 1, 1, 1])
    data = simulated(
        "aaaaabbbbb", effects=np.exp(np.outer(np.random.default_rng(1).normal(0, 0.3, 2000), factor))
    )

    def with_factor(model):
        return replace(model, unwanted=UnwantedVariation("ruvg", factor[:, None]))

    assert (run(data, method)["pvalue"] < 0.05).mean() > 0.1
    assert_holds_its_level(run_altered(data, method, with_factor), method)


@every_method
def test_one_against_one_is_refused_with_the_ways_on(method):
    with pytest.raises(InputError, match=r"value.*blind"):
        run(simulated("ab"), method)


@pytest.mark.parametrize("method", ["edger-lrt", *GROUP_METHODS])
@pytest.mark.parametrize("dispersion", [0, 0.1])
def test_one_against_one_holds_its_level_with_the_true_dispersion(method, dispersion):
    data = simulated("ab", log_mean=7, dispersion=dispersion, spread=0)
    genes = run(data, method, dispersion={"value": dispersion})
    assert (genes["pvalue"] < 0.05).mean() == pytest.approx(0.05, abs=0.015)
    assert "stated" in " ".join(genes.attrs["notes"])


def test_blind_dispersions_rank_the_changed_genes_first():
    effects = np.ones((2000, 2))
    effects[:20, 1] = 30
    data = simulated("ab", log_mean=7, effects=effects)
    cautious, by_trend = (
        run(data, "deseq1", dispersion={"blind": True, "use": use}) for use in ("tagwise", "trended")
    )
    assert (by_trend["padj"][:20] < 0.05).all()
    assert (cautious["pvalue"] >= by_trend["pvalue"] - 1e-9)[:20].all()
    assert (by_trend["pvalue"][20:] < 0.05).mean() < 0.05
    assert "explore" in " ".join(cautious.attrs["notes"])


@pytest.mark.parametrize("method", ["edger-ql", "edger-lrt", "edger-exact"])
def test_a_heavier_prior_brings_dispersions_to_the_trend(method):
    counts, sheet = simulated("aaabbb", log_mean=8, genes=500)

    def spread(**dispersion):
        found = Analysis(counts, sheet, "~ group", method=method, dispersion=dispersion).fit.dispersions
        return np.median(np.abs(np.log(found.final / found.trend)))

    assert spread(prior_df=0) > 2 * spread(prior_df=10) > 100 * spread(prior_df=1e5)


def test_given_library_sizes_set_the_fold_changes():
    counts, sheet = simulated("aabb", log_mean=8, genes=300)
    options = {"library_size": "reads", "normalization": "total"}
    even, uneven = (
        run((counts, sheet.assign(reads=np.array(reads) * 10**7)), "edger-exact", **options)["log2FoldChange"]
        for reads in ([1, 1, 1, 1], [1, 1, 2, 2])
    )
    np.testing.assert_allclose(even - uneven, 1, atol=0.02)


@every_method
def test_groups_of_zeros_get_finite_values(method):
    counts, sheet = simulated("aaaaabbbbbccc", dispersion=0.1, spread=1)
    counts.iloc[0], counts.iloc[1] = [0] * 5 + [24, 202, 0, 0, 0] + [0] * 3, [0] * 10 + [50, 70, 90]
    genes = run((counts, sheet), method)
    one_group, both_groups = genes.iloc[0], genes.iloc[1]
    assert one_group["status"] == "zero_group"
    assert 0 < one_group["log2FoldChange"] < 10
    assert one_group["pvalue"] > 1e-6
    assert (both_groups["log2FoldChange"], both_groups["pvalue"]) == (0, 1)


@every_method
@pytest.mark.parametrize("threshold", [0, 1])
def test_counts_beyond_32_bits_give_finite_log_pvalues(method, threshold):
    counts, sheet = simulated("aaabbb", genes=500, log_mean=19, spread=0)
    counts.iloc[0] = [5 * 10**12, 4 * 10**12, 6 * 10**12, 3, 0, 5]
    genes = run((counts, sheet), method, lfc_threshold=threshold)
    assert np.isfinite(genes[NUMBERS]).all(axis=None)
    assert 20 < genes["neglog10p"].iloc[0] < 1000
    assert (genes["pvalue"] < 0.05).mean() < 0.08


@every_method
@pytest.mark.parametrize("genes", [2, 3, 12])
def test_a_handful_of_genes_gets_finite_results(method, genes):
    assert np.isfinite(run(simulated("aaabbb", genes=genes), method)[NUMBERS]).all(axis=None)


def test_quasi_likelihood_refuses_copies_given_as_replicates():
    counts, sheet = simulated("aabb", genes=300)
    with pytest.raises(InputError, match="copies"):
        run((counts.assign(s1=counts["s0"], s3=counts["s2"]), sheet), "edger-ql")


@pytest.mark.parametrize("method", GROUP_METHODS)
@pytest.mark.parametrize(
    ("design", "contrast", "message"),
    [
        ("~ batch + group", B_AGAINST_A, "plain groups"),
        ("~ group", {"drop": "group"}, "one group with one other"),
        ("~ batch * group", {"compare": B_AGAINST_A, "average": True}, "one group with one other"),
    ],
)
def test_the_tests_of_two_groups_refuse_what_they_cannot_express(method, design, contrast, message):
    with pytest.raises(InputError, match=message):
        run(simulated("aaaabbbbcccc", genes=50, batch=list("xy" * 6)), method, contrast, design)


@pytest.mark.parametrize("method", GROUP_METHODS)
def test_two_cells_of_a_factorial_design_are_two_groups(method):
    counts, sheet = simulated("aaaabbbb", genes=300, batch=list("xy" * 4))
    factorial = run(
        (counts, sheet), method, {"compare": B_AGAINST_A, "at": {"batch": "y"}}, "~ batch * group"
    )
    cells = run((counts, sheet.assign(group=sheet["group"] + sheet["batch"])), method, ["group", "by", "ay"])
    np.testing.assert_allclose(factorial[NUMBERS], cells[NUMBERS], rtol=1e-6, atol=1e-8)
