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
