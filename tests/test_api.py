import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import ROOT

from countflow import InputError, differential_expression, evaluate_contrasts
from countflow.analysis.methods import METHODS
from countflow.simulate import simulate

TREATED = ["condition", "treated", "control"]
SIGNED = ["log2FoldChange", "stat", "log2FoldChangeShrunk"]
UNSIGNED = ["baseMean", "lfcSE", "neglog10p", "padj"]
TWO_GROUP_METHODS = ("edger-exact", "deseq1")

names = st.text("abcXYZ019-_", min_size=1, max_size=4).map("n{}".format)


def design_for(method):
    return "~ condition" if method in TWO_GROUP_METHODS else "~ batch + condition"


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=6)
@given(
    seed=st.integers(0, 1000),
    labels=st.lists(names, min_size=17, max_size=17, unique_by=str.casefold),
    shrink=st.sampled_from(["apeglm", "normal"]),
)
def test_order_and_names_change_nothing_and_swapped_levels_flip_the_sign(method, seed, labels, shrink):
    made, rng = simulate(genes=600, samples=12, seed=seed, batches=3), np.random.default_rng(seed)
    options = {"method": method, "shrink": shrink}
    plain = differential_expression(made.counts, made.samples, design_for(method), TREATED, **options)

    renamed = dict(zip([*made.samples.index, "treated", "control", "b1", "b2", "b3"], labels, strict=True))
    counts = made.counts.iloc[rng.permutation(600), rng.permutation(12)].rename(columns=renamed)
    samples = made.samples.iloc[rng.permutation(12)].rename(index=renamed).replace(renamed)
    swapped = ["condition", renamed["control"], renamed["treated"]]
    other = differential_expression(counts, samples, design_for(method), swapped, **options).loc[plain.index]

    assert (other["status"] == plain["status"]).all()
    np.testing.assert_allclose(other[UNSIGNED], plain[UNSIGNED], rtol=1e-5, atol=1e-6)
    np.testing.assert_allclose(-other[SIGNED], plain[SIGNED], rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_any_number_of_threads_gives_the_same_bytes(method):
    made = simulate(genes=4000, samples=40, seed=1, batches=2)
    one, three = (
        differential_expression(
            made.counts, made.samples, design_for(method), TREATED, method=method, threads=threads
        )
        for threads in (1, np.int64(3))
    )
    pd.testing.assert_frame_equal(one, three, check_exact=True)


@pytest.mark.parametrize("method", METHODS)
def test_planted_changes_are_found_in_their_direction(method):
    made = simulate(genes=3000, samples=12, seed=5)
    genes = differential_expression(made.counts, made.samples, "~ condition", TREATED, method=method)
    found, truth = genes[genes["padj"] < 0.05], made.genes["log2_fold_change"]
    assert len(found) > 0.25 * (truth != 0).sum()
    assert (np.sign(found["log2FoldChange"]) == np.sign(truth[found.index])).mean() > 0.8


def test_the_table_states_its_direction_and_the_input_is_left_alone():
    made = simulate(genes=300, samples=6)
    counts, samples = made.counts.copy(), made.samples.copy()
    genes = differential_expression(counts, samples, design="~ condition", contrast=TREATED)
    assert "treated" in genes.attrs["contrast"]
    pd.testing.assert_frame_equal(counts, made.counts)
    pd.testing.assert_frame_equal(samples, made.samples)


def test_a_contrast_that_expands_needs_the_function_for_several():
    made = simulate(genes=300, samples=12, batches=3)
    pairs = {"each": "batch", "against": "pairs"}
    with pytest.raises(InputError, match="evaluate_contrasts"):
        differential_expression(made.counts, made.samples, "~ batch", pairs)
    assert len(evaluate_contrasts(made.counts, made.samples, "~ batch", {"batch": pairs})) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [({"metod": "voom"}, "method"), ({"threads": 0}, "threads"), ({"contrasts": {}}, "evaluate_contrasts")],
)
def test_a_bad_option_is_named(options, message):
    made = simulate(genes=300, samples=6)
    with pytest.raises(InputError, match=message):
        differential_expression(made.counts, made.samples, "~ condition", TREATED, **options)


def test_a_missing_design_is_refused():
    made = simulate(genes=50)
    with pytest.raises(InputError, match="Give a formula"):
        differential_expression(made.counts, made.samples, None, TREATED)


def test_the_documented_steps_give_the_table_of_the_one_call():
    made = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S):
        exec(block, made)
    pd.testing.assert_frame_equal(made["table"], made["genes"])
    assert made["values"].shape == (made["experiment"].tested.sum(), 12)
    assert made["fit"].dispersions.final.shape == (len(made["values"]),)
