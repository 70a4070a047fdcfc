import json

import numpy as np
import pandas as pd
import pytest
from checked import TREATED, Checked, simulated

from countflow.analysis.methods import METHODS
from countflow.checks.outputs import checks_record, stability_table
from countflow.store import load, save
from countflow.threads import using_threads


def written(analysis):
    record = json.dumps(checks_record(analysis.checks), allow_nan=False)
    return record, stability_table(analysis.checks, analysis.result).to_csv()


def factorial():
    counts, sheet = simulated(genes=300)
    place = sheet.groupby("condition").cumcount()
    return counts, sheet.assign(
        strain=np.where(place % 2, "mut", "wt"),
        dose=place * 0.5 + 1.5 * (sheet["condition"] == "treated"),
        trio=place.mod(3).map(dict(enumerate("xyz"))),
        subject=sheet["condition"] + (place // 2).astype(str),
        pair="p" + place.astype(str),
    )


def at(strain):
    return {"compare": TREATED, "at": {"strain": strain}}


CASES = {
    **{method: ("~ condition", TREATED, {"method": method}) for method in METHODS},
    **{name: ("~ condition", TREATED, {"correction": name}) for name in ("ruvs", "ruvr", "sva")},
    "ruvg": ("~ condition", TREATED, {"correction": {"method": "ruvg", "controls": "empirical", "k": 1}}),
    "at": ("~ strain * condition", at("mut"), {}),
    "average": ("~ strain * condition", {"compare": TREATED, "average": True}, {}),
    "difference": ("~ strain * condition", {"difference": [at("mut"), at("wt")]}, {"correction": "sva"}),
    "drop": ("~ condition + trio", {"drop": "trio"}, {"method": "deseq2"}),
    "drop an interaction": ("~ condition * trio", {"drop": "condition:trio"}, {}),
    "slope": ("~ dose", {"slope": "dose"}, {}),
    "curve": ("~ ns(dose, 2)", {"drop": "ns(dose, 2)"}, {}),
    "covariate": ("~ dose + condition", TREATED, {}),
    "weights": ("~ condition", {"weights": {"conditiontreated": 1}}, {}),
    "weights of two groups": ("~ condition", {"weights": {"conditiontreated": 1}}, {"method": "edger-exact"}),
    "threshold": ("~ condition", TREATED, {"lfc_threshold": 0.5}),
    "pairs": ("~ pair + condition", TREATED, {}),
    "no intercept": ("~ 0 + condition", TREATED, {}),
    "between subjects": ("~ strain + condition", TREATED, {"method": "voom", "block": "subject"}),
    "within subjects": ("~ condition", TREATED, {"method": "voom", "block": "pair"}),
}


@pytest.mark.parametrize(("design", "contrast", "options"), CASES.values(), ids=CASES)
def test_every_kind_of_analysis_is_checked(design, contrast, options):
    analysis = Checked(*factorial(), design, contrast, **options)
    record = json.loads(written(analysis)[0])
    assert record["flagged_samples"] == []
    assert len(record["shuffled_labels"]["shuffled"]["genes"]) >= 9
    assert bool(record["leave_one_out"]["samples"]) == (analysis.result.genes["padj"] < 0.05).any()
    assert "nan" not in " ".join(finding["text"] for finding in record["findings"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "edger-exact"}, "`edger-exact`"),
        ({"correction": "ruvs"}, "RUVs"),
        ({"correction": {"method": "ruvs", "replicates": ["strain", "condition"]}}, "RUVs"),
    ],
)
def test_where_no_scheme_is_valid_the_verdict_says_why(options, cause):
    weights = {"weights": {"conditiontreated": 1}}
    analysis = Checked(*factorial(), "~ strain * condition", weights, **options)
    (finding,) = analysis.shuffles.findings
    assert finding.level == "skipped"
    assert cause in finding.text
    assert finding.text in analysis.checks.verdict


def test_a_sound_result_is_passed_in_a_few_sentences():
    verdict = Checked(*simulated(), "~ condition", TREATED).checks.verdict
    assert verdict.startswith("The checks found no fault.")
    assert len(verdict.split()) < 70


def test_an_empty_list_is_not_taken_for_no_change():
    verdict = Checked(*simulated(changed=0), "~ condition", TREATED).checks.verdict
    assert verdict.startswith("No gene was found")
    assert "can detect" in verdict


def test_without_replicates_the_checks_say_that_they_cannot_apply():
    counts, sheet = simulated(samples=2)
    analysis = Checked(
        counts, sheet, "~ condition", TREATED, method="edger-exact", dispersion={"value": 0.01}
    )
    verdict = json.loads(written(analysis)[0])["verdict"]
    assert verdict.startswith("Little could be checked")
    assert "no replicates" in verdict
    assert {each.level for each in analysis.checks.findings if each.topic in ("samples", "p-values")} == {
        "skipped"
    }


def test_a_group_of_one_sample_is_named():
    counts, sheet = simulated()
    others = sheet.index[sheet["condition"] == "treated"]
    verdict = Checked(counts, sheet.drop(others[1:]), "~ condition", TREATED).checks.verdict
    assert f"A single sample stands for treated ({others[0]})" in verdict
    assert "no fault" not in verdict


def test_an_empty_list_comes_with_what_other_methods_find():
    analysis = Checked(*simulated(), "~ condition", TREATED, method="edger-lrt", dispersion={"value": 10})
    assert analysis.checks.verdict.startswith("No gene was found")
    assert f"voom {analysis.robustness.agreement.calls['voom'].sum()}" in analysis.checks.verdict


def test_the_power_for_a_slope_does_not_depend_on_its_unit():
    counts, sheet = factorial()
    hours, minutes = (
        Checked(counts, sheet.assign(dose=sheet["dose"] * unit), "~ dose", {"slope": "dose"}).robustness.power
        for unit in (1, 60.1)
    )
    assert "from the lowest dose to the highest" in hours.findings[0].text
    assert hours.findings == minutes.findings


@pytest.mark.parametrize("genes", [3, 30])
@pytest.mark.parametrize("samples", [3, 4])
def test_tiny_experiments_do_not_fail(genes, samples):
    counts, sheet = simulated(genes=400, samples=4)
    analysis = Checked(counts.nlargest(genes, counts.columns[0]), sheet.head(samples), "~ condition", TREATED)
    assert "too few genes" in written(analysis)[0]


def test_threads_the_order_of_the_sheet_and_storage_change_nothing(tmp_path):
    counts, sheet = simulated()
    first, threaded = (Checked(counts, sheet, "~ condition", TREATED, method="deseq2") for _ in range(2))
    expected = written(first)
    with using_threads(3):
        assert written(threaded) == expected
    save(first.checks, tmp_path / "checks.arrow")
    first.checks = load(tmp_path / "checks.arrow")
    assert written(first) == expected
    reordered = Checked(counts, sheet[::-1], "~ condition", TREATED, method="deseq2")
    assert reordered.checks.verdict == first.checks.verdict
    assert reordered.shuffles.shuffled == first.shuffles.shuffled
    pd.testing.assert_frame_equal(
        reordered.robustness.leave_one_out.genes, first.robustness.leave_one_out.genes
    )
