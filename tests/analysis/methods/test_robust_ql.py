import numpy as np
import pandas as pd
import pytest
from reference import experiment

from countflow import differential_expression, evaluate_contrasts
from countflow.simulate import simulate

TREATED = ["condition", "treated", "control"]


def test_it_is_the_default():
    made = simulate(genes=300, samples=6)
    named = differential_expression(made.counts, made.samples, "~ condition", TREATED, method="robust-ql")
    pd.testing.assert_frame_equal(
        differential_expression(made.counts, made.samples, "~ condition", TREATED), named
    )


@pytest.mark.parametrize("samples", [6, 60])
def test_estimates_are_unbiased_and_their_errors_true(samples):
    made = simulate(genes=4000, samples=samples, seed=1, changed=0.2, batches=3)
    genes = differential_expression(made.counts, made.samples, "~ batch + condition", TREATED).query(
        "baseMean > 50"
    )
    truth = made.genes["log2_fold_change"][genes.index]
    assert np.polyfit(truth, genes["log2FoldChange"], 1)[0] == pytest.approx(1, abs=0.04)
    assert 0.93 < (np.abs(genes["log2FoldChange"] - truth) < 2 * genes["lfcSE"]).mean() < 0.97


def test_single_high_counts_do_not_make_discoveries():
    made = simulate(genes=3000, samples=60, seed=2, changed=0)
    spiked = made.counts * np.where(np.random.default_rng(0).random(made.counts.shape) < 0.02, 15, 1)

    def share_below_one_percent(method):
        genes = differential_expression(spiked, made.samples, "~ condition", TREATED, method=method)
        return (genes["pvalue"].dropna() < 0.01).mean()

    assert share_below_one_percent("robust-ql") < 0.015 < share_below_one_percent("edger-ql")


def test_shallower_libraries_do_not_lower_faint_genes():
    made = simulate(genes=3000, samples=400, seed=3, changed=0)
    kept = np.where(made.samples["condition"] == "treated", 0.25, 1)
    counts = made.counts.copy()
    counts[:] = np.random.default_rng(0).binomial(made.counts, kept).astype(np.int32)
    genes = differential_expression(counts, made.samples, "~ condition", TREATED).query("status == 'ok'")
    faint = genes["baseMean"] < genes["baseMean"].quantile(0.25)
    assert abs(genes["stat"][faint].mean() - genes["stat"][~faint].mean()) < 0.12


def test_a_gene_that_is_switched_on_is_found():
    made = simulate(genes=1000, samples=6, seed=4)
    counts = made.counts.copy()
    counts.iloc[0] = np.where(
        made.samples["condition"] == "treated", [190, 200, 230, 180, 210, 220], 0
    ).astype(np.int32)
    gene = differential_expression(counts, made.samples, "~ condition", TREATED).iloc[0]
    assert gene["padj"] < 0.05
    assert gene["log2FoldChange"] > 6


def test_on_airway_it_finds_much_the_same_genes_as_the_f_test():
    given = *experiment("airway"), "~ cell + dex", ["dex", "trt", "untrt"]
    ours, theirs = (
        differential_expression(*given, method=method)["padj"] < 0.05 for method in ("robust-ql", "edger-ql")
    )
    assert (ours & theirs).sum() > 0.95 * (ours | theirs).sum()


def two_factors():
    """Simulated: all effects add on the log scale, but for a true interaction in the first 100 genes."""
    rng, cell = np.random.default_rng(5), np.repeat(np.arange(4), 50)
    drug, genotype = cell % 2, cell // 2
    main = rng.normal(0, 2, (1500, 2)) * (rng.random((1500, 2)) < 0.5)
    logs = rng.normal(3, 2, (1500, 1)) + main @ np.array([drug - 0.5, genotype - 0.5])
    logs[:100] += np.outer(np.tile([-1.5, 1.5], 50), drug * genotype)
    counts = pd.DataFrame(rng.negative_binomial(20, 20 / (20 + np.exp(logs))))
    counts = counts.rename(index="g{}".format, columns="s{}".format)
    samples = {"drug": np.array(["no", "yes"])[drug], "genotype": np.array(["ko", "wt"])[genotype]}
    return counts, pd.DataFrame(samples, index=counts.columns)


def test_equal_fold_changes_of_faint_and_bright_genes_are_no_interaction():
    within = {level: {"compare": ["drug", "yes", "no"], "at": {"genotype": level}} for level in ("ko", "wt")}
    tables = evaluate_contrasts(
        *two_factors(), "~ genotype * drug", {**within, "both": {"difference": ["wt", "ko"]}}
    )
    genes = tables["both"]
    assert (genes["pvalue"][100:].dropna() < 0.001).mean() < 0.004
    assert (genes["pvalue"][:100].dropna() < 0.001).mean() > 0.85
    assert not (genes["stat"] * genes["log2FoldChange"] < 0).any()
    read = (tables["wt"]["status"] == "ok") & (tables["ko"]["status"] == "ok")
    difference = tables["wt"]["log2FoldChange"] - tables["ko"]["log2FoldChange"]
    np.testing.assert_allclose(genes["log2FoldChange"][read], difference[read], atol=1e-9)


def test_nor_are_they_in_a_joint_test():
    counts, samples = two_factors()
    samples.loc[samples.index[:100:2], "genotype"] = "ko2"
    genes = differential_expression(counts, samples, "~ genotype * drug", {"drop": "genotype:drug"})
    assert (genes["pvalue"][100:].dropna() < 0.001).mean() < 0.004
    assert (genes["pvalue"][:100].dropna() < 0.001).mean() > 0.85


@pytest.mark.parametrize("sizes", [(3, 3), (2, 20)])
def test_very_noisy_genes_do_not_make_discoveries(sizes):
    rng = np.random.default_rng(0)
    means = np.exp(rng.normal(5, 1.5, (20_000, 1)))
    counts = pd.DataFrame(rng.negative_binomial(1, 1 / (1 + means), (20_000, sum(sizes)))).add_prefix("s")
    samples = pd.DataFrame({"condition": np.repeat(["treated", "control"], sizes)}, counts.columns)
    genes = differential_expression(counts.add_prefix("g", axis=0), samples, "~ condition", TREATED)
    assert (genes["pvalue"].dropna() < 0.001).mean() < 0.0015


def following_the_shared_variation(levels):
    """Simulated: nothing differs, but the groups lie apart on a factor that varies within them too."""
    rng, group = np.random.default_rng(0), np.repeat(np.arange(levels), 4)
    factor = np.tile([-1.2, -0.4, 0.4, 1.2], levels) + 1.5 * group
    logs = rng.normal(6, 1, (4000, 1)) + rng.normal(0, 0.1, (4000, 1)) * factor
    counts = pd.DataFrame(rng.negative_binomial(100, 100 / (100 + np.exp(logs)))).add_prefix("s")
    names = np.array(["control", "treated", "other"])[group]
    return counts.add_prefix("g", axis=0), pd.DataFrame({"condition": names}, counts.columns)


@pytest.mark.parametrize(("levels", "contrast"), [(2, TREATED), (3, {"drop": "condition"})])
def test_groups_that_follow_shared_variation_by_chance_give_fewer_false_discoveries(levels, contrast):
    given = *following_the_shared_variation(levels), "~ condition", contrast
    ours, theirs = (differential_expression(*given, method=method) for method in ("robust-ql", "edger-ql"))
    assert (ours["pvalue"] < 0.01).sum() < 0.65 * (theirs["pvalue"] < 0.01).sum()
    assert any("vary together" in note for note in ours.attrs["notes"])


def test_the_discount_of_a_joint_test_does_not_depend_on_the_baseline():
    counts, samples = following_the_shared_variation(3)
    first, second = (
        differential_expression(counts, sheet, "~ condition", {"drop": "condition"})["stat"]
        for sheet in (samples, samples.replace("control", "untreated"))
    )
    np.testing.assert_allclose(first, second, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(("samples", "extreme"), [(30, 1), (100, 1), (100, 2), (600, 4)])
def test_a_few_samples_with_a_thousand_times_the_count_make_no_discovery(samples, extreme):
    made = simulate(genes=1000, samples=samples, seed=6, changed=0)
    counts, treated = made.counts.copy(), made.samples.index[made.samples["condition"] == "treated"]
    spiked = counts.index[counts.min(axis=1).gt(5) & counts.max(axis=1).lt(1e5)][:40]
    counts.loc[spiked, treated[:extreme]] *= 1000
    genes = differential_expression(counts, made.samples, "~ condition", TREATED)
    assert len(spiked) == 40
    assert not (genes["padj"][spiked] < 0.05).any()
    assert abs(genes["log2FoldChange"][spiked].median()) < 0.5
    # The means are still those of the user's counts.
    assert (genes["mean_treated"] > 5 * genes["mean_control"])[spiked].all()
    assert any("far above their replicates" in note for note in genes.attrs["notes"])


def test_counts_that_spread_over_orders_of_magnitude_keep_the_error_rate():
    rng = np.random.default_rng(7)
    logs = rng.normal(6, 1, (20_000, 1)) + rng.normal(size=(20_000, 100)) * rng.uniform(0.3, 2, (20_000, 1))
    counts = pd.DataFrame(rng.poisson(np.exp(logs))).add_prefix("s").add_prefix("g", axis=0)
    samples = pd.DataFrame({"condition": np.repeat(["treated", "control"], 50)}, counts.columns)
    genes = differential_expression(counts, samples, "~ condition", TREATED)
    assert 0.006 < (genes["pvalue"].dropna() < 0.01).mean() < 0.012


@pytest.mark.parametrize("sizes", [(10, 40), (40, 10), (5, 5)])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_threshold_keeps_the_power_and_the_error_rate_in_either_direction(sizes, sign):
    rng, treated = np.random.default_rng(8), np.repeat([False, True], sizes)
    changes = sign * np.repeat([4.5, 3, 0], [200, 400, 3400])
    means = rng.lognormal(6, 1, (4000, 1)) * 2 ** np.outer(changes, treated)
    counts = pd.DataFrame(rng.negative_binomial(5, 5 / (5 + means))).add_prefix("s").add_prefix("g", axis=0)
    samples = pd.DataFrame({"condition": np.where(treated, "treated", "control")}, counts.columns)
    pvalues, of_voom = (
        differential_expression(counts, samples, "~ condition", TREATED, lfc_threshold=3, method=method)[
            "pvalue"
        ]
        for method in ("robust-ql", "voom")
    )
    assert (pvalues[:200] < 0.01).mean() > 0.9 * (of_voom[:200] < 0.01).mean() > 0.5
    assert (pvalues[200:600] < 0.05).mean() < 0.08


def test_a_discovery_whose_mean_counts_point_the_other_way_is_named():
    made = simulate(genes=500, samples=100, seed=9, changed=0)
    counts, treated = made.counts.copy(), (made.samples["condition"] == "treated").to_numpy()
    counts.iloc[0] = np.random.default_rng(0).poisson(np.where(treated, 100, 300)).astype(np.int32)
    counts.iloc[0, treated.argmax()] = 50_000
    genes = differential_expression(counts, made.samples, "~ condition", TREATED)
    assert genes["log2FoldChange"].iloc[0] == pytest.approx(np.log2(1 / 3), abs=0.2)
    assert any("the other way" in note and counts.index[0] in note for note in genes.attrs["notes"])
