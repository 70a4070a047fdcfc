from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from checked import TREATED, Checked, levels, simulated
from scipy.stats import mannwhitneyu

from countflow.checks import budget
from countflow.checks.model import check_model
from countflow.checks.outputs import stability_table
from countflow.checks.power import assess_power, precision_of
from countflow.simulate import simulate
from countflow.stats.power import LARGEST_DF
from countflow.stats.rank_sum import rank_sum_pvalues
from countflow.stats.types import Exposure


def analysed(counts, sheet, **options):
    return Checked(counts, sheet, "~ condition", TREATED, **options)


def calls(analysis):
    return analysis.result.genes["padj"] < 0.05


def model_checks(analysis, model=None):
    return check_model(model or analysis.model, analysis.fit.dispersions, analysis.result, analysis.options)


def test_survival_is_what_excluding_each_sample_gives():
    counts, sheet = simulated(samples=6)
    whole = analysed(counts, sheet)
    without = pd.DataFrame({name: calls(analysed(counts, sheet, exclude=[name])) for name in sheet.index})
    survival = stability_table(whole.checks, whole.result)["survival"]
    assert survival.equals(without.mean(axis=1).where(calls(whole)))
    assert 0 < survival.mean() < 1


@pytest.mark.parametrize("cells", [budget.SHARED_CELLS, 1])
def test_the_sample_that_makes_a_result_is_named_even_where_few_refits_are_made(monkeypatch, cells):
    monkeypatch.setattr(budget, "OWN_CELLS", 0)
    monkeypatch.setattr(budget, "SHARED_CELLS", cells)
    counts, sheet = simulated(changed=0)
    counts, culprit = counts.copy(), counts.columns[7]
    counts.loc[counts.index[:100], culprit] *= 30
    found = analysed(
        counts, sheet, method="edger-lrt", dispersion={"use": "trended"}
    ).robustness.leave_one_out
    assert found.leans_on == culprit
    assert levels(found, "leave one out") == (["warning"] if cells > 1 else ["warning", "note"])
    assert (found.genes["leans_on"] == culprit).mean() > 0.9


def test_other_methods_call_what_they_would_on_the_same_genes():
    counts, sheet = simulated(samples=16)
    table = analysed(counts, sheet).robustness.agreement.calls
    assert list(table) == ["robust-ql", "edger-ql", "deseq2", "voom", "wilcoxon"]
    same = {"filter": "auto", "normalization": "tmm", "adjust": "bh"}
    for method in ("edger-ql", "deseq2", "voom"):
        assert table[method].equals(calls(analysed(counts, sheet, method=method, **same))[table.index])
    assert table["wilcoxon"].sum() > 20
    assert table["robust-ql"][table["wilcoxon"]].mean() > 0.8


def test_a_poisson_test_of_biological_replicates_is_exposed_three_ways():
    analysis = analysed(*simulated(), method="edger-lrt", dispersion={"value": 0})
    warned = {finding.topic for finding in analysis.checks.findings if finding.level == "warning"}
    assert warned == {"shuffled labels", "other methods", "distribution"}


def test_the_histogram_is_read():
    assert model_checks(analysed(*simulated(changed=0))).pvalue_shape == "flat"
    assert model_checks(analysed(*simulated())).pvalue_shape == "peaked"
    assert model_checks(analysed(*simulated(changed=0, batches=2))).pvalue_shape == "rising"
    assert model_checks(analysed(*simulated(), lfc_threshold=1)).pvalue_shape is None


@pytest.mark.parametrize(("slope", "level"), [(0, "passed"), (0.5, "warning")])
def test_fold_changes_that_follow_length_are_noticed(slope, level):
    made = simulate(genes=1000)
    lengths, treated = made.genes["length"], made.samples["condition"] == "treated"
    counts = (
        made.counts * np.outer(lengths / lengths.median(), np.ones(12)) ** (slope * treated.to_numpy())
    ).round()
    analysis = analysed(counts, made.samples)
    analysis.counts = replace(analysis.counts, genes=analysis.counts.genes.assign(length=lengths))
    assert levels(model_checks(analysis), "gene length") == [level]


def test_a_length_trend_that_replicates_show_too_is_only_noted():
    made = simulate(genes=1000, samples=6)
    lengths = made.genes["length"]
    slopes = np.array([-0.6, 0.9, 0.5, -0.3, -0.2, 0.6])  # treated and control alternate
    counts = (made.counts * np.power.outer((lengths / lengths.median()).to_numpy(), slopes)).round()
    analysis = analysed(counts, made.samples)
    analysis.counts = replace(analysis.counts, genes=analysis.counts.genes.assign(length=lengths))
    assert levels(model_checks(analysis), "gene length") == ["note"]


def test_the_rank_test_is_scipys_with_ties_and_other_samples():
    counts, group = (
        np.random.default_rng(0).poisson(np.geomspace(0.1, 50, 40)[:, None], (40, 30)),
        np.arange(30) % 3,
    )
    depths = np.where(np.arange(30) < 10, 2.0, 1.0)
    found = rank_sum_pvalues(counts, Exposure(depths), group == 0, group == 1)
    sides = ((counts / depths)[:, group == side] for side in (0, 1))
    assert found == pytest.approx(
        np.nan_to_num(mannwhitneyu(*sides, axis=1, method="asymptotic").pvalue, nan=1)
    )


@pytest.mark.parametrize(("method", "normal"), [("robust-ql", False), ("deseq2", True)])
def test_power_uses_the_degrees_of_freedom_of_the_analysis_s_own_test(method, normal):
    analysis = analysed(*simulated(samples=6), method=method)
    precision = precision_of(analysis.model, analysis.fit.dispersions, analysis.result)
    expected = LARGEST_DF if normal else np.median(analysis.fit.robust.quasi.df)
    assert precision.test_df == pytest.approx(expected, rel=0.05)
    assert precision.scaled(1, 2, precision.residual_df).prior_df < precision.prior_df


def test_predicted_power_is_what_planted_changes_give():
    rng, made = np.random.default_rng(0), simulate(genes=4000, samples=24, changed=0)
    sheet = made.samples.groupby("condition").head(4)
    pilot = analysed(made.counts, sheet)
    power = assess_power(pilot.model, pilot.fit.dispersions, pilot.result, pilot.options)
    change = power.curves.index[power.curves["this experiment"].searchsorted(0.5)]
    changed = np.arange(4000) % 10 == 0
    falls = np.equal.outer(np.arange(4000) % 20 == 0, (made.samples["condition"] == "treated").to_numpy())
    values = rng.binomial(made.counts, np.where(changed[:, None] & falls, 2**-change, 1))
    counts = pd.DataFrame(values, made.counts.index, made.counts.columns)
    covered = changed & (pilot.result.genes["baseMean"] >= 20)
    for plan, size in (("this experiment", 4), ("twice the replicates", 8)):
        found = calls(analysed(counts, made.samples.groupby("condition").tail(size)))
        assert found[covered].mean() == pytest.approx(power.curves[plan][change], abs=0.1)


def test_a_large_cohort_is_not_faulted_for_a_slight_misfit():
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(rng.poisson(np.exp(rng.normal(6, 1, (250, 1200))))).add_prefix("s")
    sheet = pd.DataFrame({"condition": ["treated", "control"] * 600}, counts.columns)
    found = model_checks(analysed(counts.add_prefix("g", axis=0), sheet, method="deseq2"))
    assert found.misfits["negative_binomial"] < 0.05 < found.misfits["poisson"]
