import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hidden_batches import analysed, r_squared, simulated
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from reference import assert_agrees, experiment, r_table, shared

from countflow import differential_expression
from countflow.analysis.correction import allow_for_factors, estimate_for_each
from countflow.errors import InputError
from countflow.stats import sample_axes
from countflow.threads import using_threads

METHODS = ["ruvg", "ruvs", "ruvr", "sva"]
CASE = ["group", "CASE", "CTRL"]
B_VS_A = ["group", "b", "a"]


def factors(counts, sheet, design="~ group", contrast=B_VS_A, options=None, **correction):
    analysis = analysed(counts, sheet, design, contrast, correction=correction, **options or {})
    return analysis.model.unwanted.factors


def correlations(ours, theirs):
    assert ours.shape == theirs.shape
    return [abs(np.corrcoef(a, b)[0, 1]) for a, b in zip(ours.T, np.asarray(theirs).T, strict=True)]


@pytest.mark.parametrize(("method", "bound"), [("ruvg", 0.9999), ("ruvs", 0.9999), ("ruvr", 0.99)])
def test_uncalibrated_factors_are_ruvseqs(method, bound):
    housekeeping = pd.read_csv(shared("data/compgenomr/HK_genes.txt"), sep=r"\s+", comment="#", header=None)[
        0
    ]
    controls = {"controls": list(housekeeping)} if method == "ruvg" else {}
    data = *experiment("SRP049988"), "~ group", CASE, {"filter": "none"}
    ours = factors(*data, method=method, k=2, calibrated=False, **controls)
    assert min(correlations(ours, r_table("SRP049988/ruv.tsv").filter(like=method))) >= bound


def test_spike_ins_count_as_controls_even_if_filtered_out():
    counts, sheet = experiment("zebrafish_ercc")
    column = sheet.columns[0]
    contrast = [column, *sheet[column].unique()]
    ours = factors(
        counts, sheet, f"~ {column}", contrast, method="ruvg", k=1, controls="ERCC-*", calibrated=False
    )
    assert min(correlations(ours, r_table("zebrafish_ercc/spike_ins.tsv")[["W_1"]])) >= 0.9999


def test_deseq2_with_ruvs_factors_agrees_with_r():
    correction = {"method": "ruvs", "k": 2, "calibrated": False}
    options = {"method": "deseq2", "filter": {"min_total": 11}, "alpha": 0.1, "shrink": "none"}
    ours = differential_expression(
        *experiment("SRP049988"), "~ group", CASE, correction=correction, **options
    )
    assert_agrees(ours, r_table("SRP049988/deseq2_ruvs2.tsv.gz"))


def test_uncalibrated_surrogate_variables_are_svaseqs():
    data = *experiment("airway"), "~ dex", ["dex", "trt", "untrt"], {"filter": {"min_total": 9}}
    ours = factors(*data, method="sva", k=2, calibrated=False)
    assert min(correlations(ours, r_table("airway/svaseq.tsv"))) >= 0.99


@pytest.mark.parametrize(("calibrated", "rule"), [(True, "auto"), (True, "none"), (False, {"min_total": 9})])
def test_two_surrogate_variables_set_two_airway_cell_lines_apart(calibrated, rule):
    counts, sheet = experiment("airway")
    ours = factors(
        counts,
        sheet,
        "~ dex",
        ["dex", "trt", "untrt"],
        {"filter": rule},
        method="sva",
        k=2,
        calibrated=calibrated,
    )
    lines = sheet["cell"].where(sheet["cell"].isin(["N61311", "N080611"]), "other").to_numpy()
    distances, alike = np.linalg.norm(ours[:, None] - ours, axis=2), lines[:, None] == lines
    assert distances[~alike].min() > 2 * distances[alike].max()


@pytest.mark.parametrize("calibrated", [True, False])
@pytest.mark.parametrize("method", METHODS)
def test_a_hidden_batch_is_found(method, calibrated):
    counts, sheet, _ = simulated(batch=[0, 1] * 6, depth_sd=0.02)
    ours = factors(counts, sheet, method=method, calibrated=calibrated)
    assert ours.shape[1] == 1
    assert r_squared(ours, sheet["batch"] == "y") > 0.95


@pytest.mark.parametrize("method", METHODS)
def test_a_confounded_batch_makes_no_false_discoveries_and_costs_little(method):
    counts, sheet, changed = simulated(batch=[0] * 5 + [1, 0] + [1] * 5)

    def calls(design, **options):
        return differential_expression(counts, sheet, design, B_VS_A, method="voom", **options)["padj"] < 0.05

    naive, told, corrected = calls("~ group"), calls("~ batch + group"), calls("~ group", correction=method)
    assert 1 - changed[naive].mean() > 0.2
    assert 1 - changed[corrected].mean() < 0.1
    assert changed[corrected].sum() > 0.9 * changed[told].sum()


@pytest.mark.parametrize("test", ["edger-ql", "deseq2", "edger-lrt", "edger-exact", "voom", "deseq1"])
def test_every_test_gains_from_a_correction(test):
    counts, sheet, changed = simulated(batch=[0, 1] * 6, genes=800)
    plain, corrected = (
        differential_expression(counts, sheet, "~ group", B_VS_A, method=test, correction=each)["padj"] < 0.05
        for each in ("none", "sva")
    )
    assert changed[corrected].sum() > changed[plain].sum()
    assert changed[corrected].mean() > 0.8


@pytest.mark.parametrize("method", METHODS)
def test_neither_depth_nor_widespread_effects_nor_a_constant_gene_make_a_factor(method):
    counts, sheet, _ = simulated(changed_share=0.8)
    counts.iloc[0] = 100
    assert factors(counts, sheet, method=method).shape == (12, 0)


@pytest.mark.parametrize("method", METHODS)
def test_every_column_of_the_design_is_protected(method):
    counts, sheet, _ = simulated(batch=[0, 1] * 6, changed_share=0.5)
    ours = factors(counts, sheet, "~ batch + group", method=method, k=1)
    assert r_squared(ours, sheet["batch"] == "y") + r_squared(ours, sheet["group"] == "b") < 0.5


@pytest.mark.parametrize("method", METHODS)
def test_order_names_and_threads_change_no_factor(method):
    counts, sheet, _ = simulated(batch=[0, 1] * 6)
    sheet["site"] = list("ppppqqqqrrrr")
    expected = factors(counts, sheet, "~ site + group", method=method, k=2)
    with using_threads(2):
        assert np.array_equal(factors(counts, sheet, "~ site + group", method=method, k=2), expected)
    renamed = sheet.replace({"p": "z"})[::-1]
    assert factors(counts[::-1], renamed, "~ site + group", method=method, k=2)[::-1] == pytest.approx(
        expected, abs=1e-6
    )


def test_calibrated_ruvs_on_the_designs_own_groups_is_ruvr():
    counts, sheet, _ = simulated(batch=[0, 1] * 6)
    assert factors(counts, sheet, method="ruvs") == pytest.approx(factors(counts, sheet, method="ruvr"))


def test_the_iterative_axes_of_a_large_cohort_find_the_same_factor(monkeypatch):
    counts, sheet, _ = simulated(batch=[0, 1] * 50, genes=1000)
    exact = factors(counts, sheet, method="sva")
    monkeypatch.setattr(sample_axes, "MOST_SAMPLES_EXACT", 50)
    assert min(correlations(factors(counts, sheet, method="sva"), exact)) > 0.9999


@pytest.mark.parametrize("calibrated", [True, False])
def test_a_sweep_gives_what_each_k_gives_alone(calibrated):
    counts, sheet, _ = simulated(batch=[0, 1] * 6)
    correction = {"method": "sva", "k": 2, "calibrated": calibrated}
    analysis = analysed(counts, sheet, correction=correction)
    model = analysis.model
    sweep = estimate_for_each(model.experiment, model.normalization, analysis.options, range(5))
    assert [each.factors.shape[1] for each in sweep] == list(range(5))
    assert sweep[2].factors == pytest.approx(model.unwanted.factors)


def test_automatic_k_leaves_residual_degrees_of_freedom():
    counts, sheet, _ = simulated(batch=[0, 1] * 2)
    assert factors(counts, sheet, method="sva").shape == (4, 0)


@pytest.mark.parametrize("calibrated", [True, False])
def test_one_control_gives_one_factor_and_says_so(calibrated):
    counts, sheet, _ = simulated()
    correction = {"method": "ruvg", "k": 3, "controls": ["g5"], "calibrated": calibrated}
    unwanted = analysed(counts, sheet, correction=correction).model.unwanted
    assert unwanted.factors.shape == (12, 1)
    assert "not 3" in unwanted.notes[0]


def test_controls_that_follow_the_design_are_reported():
    counts, sheet, changed = simulated()
    correction = {"method": "ruvg", "k": 1, "controls": list(counts.index[changed])}
    unwanted = analysed(counts, sheet, correction=correction).model.unwanted
    assert any("Most controls differ" in note for note in unwanted.notes)


@pytest.mark.parametrize(
    ("design", "correction", "message"),
    [
        ("~ group", {"method": "sva", "k": 10}, "allow at most 9"),
        ("~ group", {"method": "ruvg", "controls": "ERCC-*"}, "no gene with reads matches.*'g0'"),
        ("~ group", {"method": "ruvs", "replicates": "grop"}, "Did you mean 'group'"),
        ("~ pair + group", {"method": "ruvs"}, "RUVs needs replicates"),
    ],
)
def test_an_impossible_correction_is_refused(design, correction, message):
    counts, sheet, _ = simulated()
    with pytest.raises(InputError, match=message):
        factors(counts, sheet.assign(pair=list("uvwxyz" * 2)), design, **correction)


def test_samples_without_a_value_are_nobodys_replicates():
    counts, sheet, _ = simulated()
    sheet["library"] = ["one", "one", *[""] * 10]
    assert factors(counts, sheet, method="ruvs", replicates="library", k=1).shape == (12, 1)
    with pytest.raises(InputError, match="at most 1"):
        factors(counts, sheet, method="ruvs", replicates="library", k=2)


def test_the_allowance_raises_pvalues_and_keeps_their_order():
    unwanted = analysed(*simulated()[:2]).model.unwanted
    given = np.array([-5000, -700, -10, -3, -0.01, 0, np.nan])
    assert allow_for_factors(given, unwanted) is given
    allowed = allow_for_factors(given, replace(unwanted, scale_df=20.0))
    assert np.all(np.diff(allowed[:-1]) > 0)
    assert np.all(allowed[:-2] > given[:-2])
    assert allowed[-2] == 0
    assert np.isnan(allowed[-1])


def test_null_splits_of_real_yeast_stay_quiet():
    """With the R package's RUVr, most of these splits have a discovery."""
    counts, sheet = experiment("schurch2016")
    pool, rng = sheet.query("genotype == 'WT' and bad_replicate == 'no'").index, np.random.default_rng(0)
    noisy = {True: 0, False: 0}
    for _ in range(20):
        split = pd.DataFrame({"group": list("aaabbb")}, rng.choice(pool, 6, replace=False))
        for calibrated in noisy:
            correction = {"method": "ruvr", "k": 2, "calibrated": calibrated}
            options = {"method": "voom", "shrink": "none", "correction": correction}
            table = differential_expression(counts[split.index], split, "~ group", B_VS_A, **options)
            noisy[calibrated] += (table["padj"] < 0.05).any()
    assert noisy[True] <= 5
    assert noisy[False] >= 12


def test_no_correction_imports_nothing_heavy():
    code = (
        "import sys, countflow.analysis.correction_review; print({'numba', 'scipy.stats'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


@given(
    counts=arrays(
        np.int64, st.tuples(st.integers(1, 30), st.just(6)), elements=st.sampled_from([0, 1, 7, 300])
    ),
    method=st.sampled_from(METHODS),
    k=st.sampled_from(["auto", 1, 3]),
    calibrated=st.booleans(),
)
def test_degenerate_counts_give_a_model_of_full_rank(counts, method, k, calibrated):
    sheet = pd.DataFrame({"group": list("aaabbb")}, list("uvwxyz"))
    counts = pd.DataFrame(np.vstack([counts, np.full((2, 6), 50)]), columns=sheet.index).rename("g{}".format)
    correction = {"method": method, "k": k, "calibrated": calibrated}
    matrix = analysed(counts, sheet, correction=correction, filter="none", normalization="total").model.matrix
    assert np.linalg.matrix_rank(matrix) == matrix.shape[1] < 6
