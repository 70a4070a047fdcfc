from dataclasses import replace

import numpy as np
import pytest
from hidden_batches import analysed, simulated
from reference import experiment

from countflow import differential_expression
from countflow.analysis.corrected import corrected_matrix, known_batches
from countflow.analysis.correction_review import review_correction
from countflow.analysis.factor_relations import associations, overlap_warnings
from countflow.analysis.transform import transform
from countflow.analysis.types import UnwantedVariation

QUICK = {"method": "voom", "transform": "logcpm"}


def reviewed(*data, **options):
    analysis = analysed(*data, **QUICK | options)
    model = analysis.model
    return review_correction(model, transform(model, analysis.options), analysis.contrasts, analysis.options)


@pytest.mark.parametrize("calibrated", [True, False])
def test_case_5_joins_the_cases_after_ruvs(calibrated):
    counts, sheet = experiment("SRP049988")
    correction = {"method": "ruvs", "k": 2, "calibrated": calibrated}
    review = reviewed(
        counts, sheet, "~ group", ["group", "CASE", "CTRL"], correction=correction, transform="vst"
    )

    def nearest_group(view):
        distances = np.linalg.norm(view.heatmap.values - view.heatmap.values[:, [4]], axis=0)
        return sheet["group"].iloc[np.argsort(distances)[1]]

    assert sheet.index[4] == "CASE_5"
    assert (nearest_group(review.before), nearest_group(review.after)) == ("CTRL", "CASE")


def test_the_sweep_shows_what_removing_a_batch_gains():
    counts, sheet, _ = simulated(batch=[0, 1] * 6)
    review = reviewed(counts, sheet, correction="sva")
    sweep = review.sweep.set_index("k")
    assert list(sweep.index) == [0, 1, 2, 3, 4]
    assert sweep.at[1, "rle_spread"] < 0.8 * sweep.at[0, "rle_spread"]
    assert sweep.at[1, "separation"] > max(sweep.at[0, "separation"], sweep.at[1, "shuffled_high"])
    table = differential_expression(counts, sheet, "~ group", ["group", "b", "a"], correction="sva", **QUICK)
    assert sweep.at[review.k, "discoveries"] == (table["padj"] < 0.05).sum()
    assert review.warnings == ()


def test_shuffled_labels_show_that_a_correction_pulls_equal_groups_apart():
    counts, sheet, _ = simulated(batch=[0] * 6, changed_share=0)
    sweep = reviewed(counts, sheet, correction="ruvr").sweep.set_index("k")
    assert list(sweep.index) == [0, 1, 2, 3]
    assert sweep.at[3, "shuffled_separation"] > 2 * sweep.at[0, "shuffled_separation"]
    assert sweep.at[3, "separation"] == pytest.approx(sweep.at[3, "shuffled_separation"], abs=0.1)


def test_factors_are_related_to_every_usable_column():
    counts, sheet, _ = simulated(batch=[0, 1] * 6)
    sheet = sheet.assign(rin=["", *np.linspace(6, 9, 11).round(1)], name=sheet.index, lab="one")
    table = associations(analysed(counts, sheet, correction="ruvr").model).set_index("column")
    assert list(table.index) == ["group", "batch", "rin", "log library size"]
    assert table.at["batch", "r_squared"] > 0.95
    assert table.at["batch", "pvalue"] < 1e-6
    assert table.at["group", "pvalue"] > 0.5


def test_a_factor_that_is_nearly_the_contrast_is_named():
    counts, sheet, changed = simulated()
    correction = {"method": "ruvg", "k": 1, "controls": list(counts.index[changed]), "calibrated": False}
    analysis = analysed(counts, sheet, correction=correction)
    (warning,) = overlap_warnings(analysis.model, analysis.contrast)
    assert warning.startswith("W_1 is nearly the contrast 'c'")


def test_factors_that_add_up_to_the_contrast_are_named_too():
    counts, sheet, _ = simulated()
    analysis = analysed(counts, sheet)
    noise, group = np.random.default_rng(0).normal(size=(2, 12)), (sheet["group"] == "b").to_numpy()
    factors = np.column_stack([group + 2 * noise[0], 2 * noise[0] + 0.05 * noise[1]])
    (warning,) = overlap_warnings(
        replace(analysis.model, unwanted=UnwantedVariation("ruvg", factors)), analysis.contrast
    )
    assert "together" in warning


@pytest.mark.parametrize(("design", "correction"), [("~ batch + group", "none"), ("~ group", "ruvr")])
def test_the_corrected_matrix_loses_the_batch_and_keeps_the_groups(design, correction):
    counts, sheet, _ = simulated(batch=[0] * 4 + [1, 1, 0, 0] + [1] * 4)
    analysis = analysed(counts, sheet, design, correction=correction, **QUICK)
    before = transform(analysis.model, analysis.options)
    after = corrected_matrix(analysis.model, before, analysis.contrasts)
    truth = np.column_stack([np.ones(12), sheet["batch"] == "y", sheet["group"] == "b"])
    (_, batch, group), (_, batch_left, group_left) = (
        np.linalg.lstsq(truth, each.T)[0] for each in (before, after)
    )
    assert batch_left.std() < 0.05 * batch.std()
    assert group_left == pytest.approx(group, abs=0.15)
    assert after.mean(axis=1) == pytest.approx(before.mean(axis=1), abs=1e-4)


def test_a_column_that_interacts_with_a_tested_one_is_no_batch():
    counts, sheet, _ = simulated(batch=[0, 1] * 6)
    contrast = {"compare": ["group", "b", "a"], "average": True}
    analysis = analysed(counts, sheet.assign(site=list("ppqqrr" * 2)), "~ site + batch * group", contrast)
    assert known_batches(analysis.design, analysis.contrasts.values()) == ("site",)
