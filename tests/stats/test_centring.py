import numpy as np
import pandas as pd
import pytest

from countflow import differential_expression

TREATED = ["condition", "treated", "control"]


def two_groups(size, *, dispersion=0.2, mean=300, depth=1.0, share_up=0.0):
    """Simulated. The first `share_up` of the genes are higher in the treated, whose depth is `depth`."""
    rng, treated = np.random.default_rng(0), np.arange(2 * size) >= size
    changes = (np.arange(3000) < 3000 * share_up) * (0.5 + np.abs(rng.normal(size=3000)))
    means = (
        rng.lognormal(np.log(mean), 1.5, (3000, 1))
        * 2 ** np.outer(changes, treated)
        * np.where(treated, depth, 1)
    )
    counts = pd.DataFrame(rng.negative_binomial(1 / dispersion, 1 / (1 + dispersion * means))).add_prefix("s")
    samples = pd.DataFrame({"condition": np.where(treated, "treated", "control")}, counts.columns)
    return counts.add_prefix("g", axis=0), samples


def false_positive_rates(counts, samples, unchanged_from=0, design="~ condition"):
    """At 1%, by default and with plain TMM."""
    tables = (
        differential_expression(counts, samples, design, TREATED, shrink="none", **keys)
        for keys in ({}, {"normalization": "tmm"})
    )
    return [(genes["pvalue"][unchanged_from:].dropna() < 0.01).mean() for genes in tables]


def test_a_group_of_shallow_sparse_libraries_does_not_seem_to_change():
    default, plain = false_positive_rates(*two_groups(200, dispersion=1, mean=30, depth=0.1))
    assert default < 0.016
    assert plain > 0.2


@pytest.mark.parametrize("size", [15, 100])
def test_many_changes_in_one_direction_do_not_move_the_other_genes(size):
    default, plain = false_positive_rates(*two_groups(size, share_up=0.3), unchanged_from=900)
    assert default < 0.016
    assert plain > 0.03


def test_nor_do_they_in_pairs():
    counts, samples = two_groups(30, share_up=0.3)
    samples["subject"] = [f"p{number % 30}" for number in range(60)]
    default, plain = false_positive_rates(counts, samples, 900, "~ subject + condition")
    assert default < 0.016
    assert plain > 0.03


def test_where_tmm_is_right_it_stands_to_the_digit():
    given = *two_groups(10), "~ condition", TREATED
    pd.testing.assert_frame_equal(
        differential_expression(*given),
        differential_expression(*given, normalization="tmm"),
        check_exact=True,
    )


@pytest.mark.parametrize("design", ["~ site + subject + condition", "~ site * condition + age"])
def test_the_correction_does_not_depend_on_how_the_design_is_coded(design):
    counts, samples = two_groups(20, share_up=0.3)
    number = np.arange(40) % 20
    samples = samples.assign(site=np.where(number < 8, "x", "y"), subject=[f"p{n}" for n in number])
    samples["age"] = np.random.default_rng(1).normal(50, 10, 40)
    recoded = samples.replace({"x": "z", "p0": "q0"}).assign(age=samples["age"] * 12 + 3)
    contrast = {"compare": TREATED, "average": True} if "*" in design else TREATED
    first, second, plain = (
        differential_expression(counts, sheet, design, contrast, normalization=normalization)["baseMean"]
        for sheet, normalization in ((samples, "centred-tmm"), (recoded, "centred-tmm"), (samples, "tmm"))
    )
    np.testing.assert_allclose(first, second, rtol=1e-6)
    assert not np.allclose(first, plain, rtol=1e-3)


def planted(log2_means, groups, seed=0):
    """Simulated. `log2_means` is genes x groups."""
    rng = np.random.default_rng(seed)
    means = rng.lognormal(5, 1.5, (len(log2_means), 1)) * 2 ** log2_means[:, groups]
    counts = (
        pd.DataFrame(rng.negative_binomial(25, 25 / (25 + means))).add_prefix("s").add_prefix("g", axis=0)
    )
    names = np.array(["control", "treated", "liver", "brain"])[groups]
    return counts, pd.DataFrame({"condition": names}, counts.columns)


def typical_change(counts, samples, genes, **keys):
    table = differential_expression(counts, samples, "~ condition", TREATED, **keys)
    return abs(table["log2FoldChange"][genes].median())


def clusters(up, down, size):
    rng = np.random.default_rng(1)
    signs = rng.choice([1, -1, 0], 4000, p=[up, down, 1 - up - down])
    changes = np.outer(signs * rng.normal(size, 0.3, 4000), [0, 1])
    return *planted(changes, np.repeat([0, 1], 4)), signs == 0


@pytest.mark.parametrize(("up", "down"), [(0.4, 0), (0, 0.4), (0.3, 0.3)])
@pytest.mark.parametrize("size", [1, 3])
def test_the_centre_is_that_of_the_unchanged_genes_and_not_of_a_cluster_of_changed_ones(up, down, size):
    assert typical_change(*clusters(up, down, size)) < 0.08


@pytest.mark.parametrize("share", [0.35, 0.4])
@pytest.mark.parametrize("size", [1, 1.5, 3])
def test_where_too_few_genes_are_unchanged_it_is_no_worse_than_tmm(share, size):
    given = clusters(share, share, size)
    assert typical_change(*given) <= typical_change(*given, normalization="tmm") + 0.02


def test_distant_groups_do_not_blur_the_centre_of_two_others():
    rng = np.random.default_rng(1)
    raised = rng.random(4000) < 0.25
    changes = np.column_stack([np.zeros(4000), raised * (0.5 + rng.exponential(size=4000))])
    changes = np.hstack([changes, rng.normal(0, 1.5, (4000, 2))])
    assert typical_change(*planted(changes, np.repeat([0, 1, 2, 3], 15)), ~raised) < 0.02


@pytest.mark.parametrize("seed", range(6))
def test_nearly_collinear_covariates_do_not_amplify_the_correction(seed):
    rng = np.random.default_rng(seed)
    first, apart = rng.normal(size=(2, 24))
    raised = (rng.random(2000) < 0.07) * (0.25 + np.abs(rng.normal(0, 0.5, 2000)))
    means = rng.lognormal(5, 1.5, (2000, 1)) * 2 ** np.outer(raised, apart)
    counts = (
        pd.DataFrame(rng.negative_binomial(25, 25 / (25 + means))).add_prefix("s").add_prefix("g", axis=0)
    )
    samples = pd.DataFrame({"x": first, "z": first + 0.1 * apart}, counts.columns)
    genes = differential_expression(counts, samples, "~ x + z", {"drop": ["x", "z"]})
    assert (genes["pvalue"][raised == 0].dropna() < 0.01).mean() < 0.025


def test_in_a_panel_where_every_gene_changes_one_sample_does_not_switch_the_correction_on():
    jumps = []
    for seed in range(8):
        changes = np.outer(np.random.default_rng(seed).normal(size=300), [0, 1])
        counts, samples = planted(changes, np.repeat([0, 1], 20), seed)
        shifts = []
        for left_out in samples.index[::4]:
            given = counts, samples.drop(left_out), "~ condition", TREATED
            centred, plain = (
                differential_expression(*given, shrink="none", **keys)["log2FoldChange"]
                for keys in ({}, {"normalization": "tmm"})
            )
            shifts.append((centred - plain).median())
        jumps.append(np.ptp(shifts))
    assert max(jumps) < 0.1
