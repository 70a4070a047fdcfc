import numpy as np
import pytest
from reference import experiment, r_table
from scipy import stats
from set_cases import Fitted, hallmark, index_of

from countflow.stats.gage import gage


def test_agrees_with_r():
    expected = r_table("SRP029880/hallmark_gage.tsv")
    options = {"method": "voom", "filter": {"min_total": 2}, "normalization": "ratio"}
    tumours = Fitted(*experiment("SRP029880"), "~ group", ["group", "CASE", "CTRL"], **options)
    table = tumours.enriched(hallmark(), methods=["gage"]).table.set_index(["direction", "set"])
    for direction, column in (("up", "greater"), ("down", "less")):
        rows = table.loc[direction].loc[expected.index]
        assert rows["size"].tolist() == expected["set.size"].tolist()
        np.testing.assert_allclose(rows["effect"], expected["stat.mean"], rtol=1e-6)
        np.testing.assert_allclose(rows["pvalue"], expected[column], rtol=1e-6)


def test_pairs_are_welch_tests_combined_by_stouffers_method():
    changes = np.random.default_rng(0).normal(size=(3, 500)) + 0.4 * (np.arange(500) < 20)
    pvalues = [
        stats.ttest_ind_from_stats(
            *(each[:20].mean(), each[:20].std(ddof=1), 20, each.mean(), each.std(ddof=1), 20),
            equal_var=False,
            alternative="greater",
        ).pvalue
        for each in changes
    ]
    sets, expected = index_of([range(20)], 500), stats.combine_pvalues(pvalues, "stouffer").pvalue
    assert np.exp(gage(sets, changes).log_pvalue_greater) == pytest.approx(expected)
    # Meeting the same reference twice is no new evidence.
    assert np.exp(gage(sets, [*changes, *changes], reuse=2).log_pvalue_greater) == pytest.approx(expected)
