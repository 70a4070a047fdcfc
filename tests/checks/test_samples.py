import numpy as np
import pandas as pd
import pytest
from checked import TREATED, Checked, levels, simulated
from reference import experiment

from countflow.simulate import simulate
from countflow.stats.swaps import likely_swaps

DEX = "~ cell + dex", ["dex", "trt", "untrt"]


def problems(counts, sheet, design="~ condition", contrast=TREATED, **options):
    flags = Checked(counts, sheet, design, contrast, **options).samples.flags
    return {problem: set(rows["sample"]) for problem, rows in flags.groupby("problem")}


def exchanged(counts, first, second):
    return counts.rename(columns={first: second, second: first})


def test_most_replicates_that_the_authors_excluded_are_flagged_and_few_others():
    counts, sheet = experiment("schurch2016")
    flagged = Checked(counts, sheet, "~ genotype", ["genotype", "Snf2", "WT"]).samples.flagged
    bad = sheet.loc[flagged, "bad_replicate"] == "yes"
    assert bad.sum() >= 8
    assert (~bad).sum() <= 0.05 * 86


@pytest.mark.parametrize(
    ("name", "design", "contrast"),
    [
        ("airway", *DEX),
        ("pasilla", "~ type + condition", ["condition", "treated", "untreated"]),
        ("fission", "~ strain * minute", {"drop": "strain:minute"}),
        ("SRP029880", "~ group", ["group", "CASE", "CTRL"]),
    ],
)
def test_clean_experiments_raise_no_alarm(name, design, contrast):
    checks = Checked(*experiment(name), design, contrast).samples
    assert [finding.text for finding in checks.findings if finding.level == "warning"] == []


@pytest.mark.parametrize("pair", [(0, 1), (0, 3), (4, 7)])
def test_a_swap_in_airway_is_found_whether_libraries_or_only_treatments_were_exchanged(pair):
    counts, sheet = experiment("airway")
    names = list(sheet.index[list(pair)])
    assert problems(exchanged(counts, *names), sheet, *DEX) == {"swap": set(names)}
    relabelled = sheet.copy()
    relabelled.loc[names, "dex"] = sheet.loc[names[::-1], "dex"].to_numpy()
    assert problems(counts, relabelled, *DEX) == {"swap": set(names)}


def test_a_swap_in_six_against_six_yeast_cultures_is_found():
    counts, sheet = experiment("schurch2016")
    sheet = sheet[sheet["bad_replicate"] == "no"].groupby("genotype").head(6)
    pair = sheet.index[[0, -1]]
    found = problems(exchanged(counts, *pair), sheet, "~ genotype", ["genotype", "Snf2", "WT"])
    assert found["swap"] == set(pair)


def test_one_wrong_label_is_told_from_a_swap_and_the_right_one_is_named():
    made = simulate(samples=12, changed=0.5, seed=1)
    sheet, name = made.samples.copy(), made.samples.query("condition == 'control'").index[0]
    sheet.loc[name, "condition"] = "treated"
    flags = Checked(made.counts, sheet, "~ condition", TREATED).samples.flags
    assert flags.to_numpy().tolist() == [[name, "swap", "looks like condition 'control'"]]


def test_lanes_are_technical_replicates_until_they_are_collapsed():
    counts, sheet = experiment("marioni2008")
    assert len(problems(counts, sheet, "~ tissue", ["tissue", "liver", "kidney"])["technical replicate"]) >= 8
    counts, sheet = simulated()
    first, rng = counts.columns[0], np.random.default_rng(0)
    half = rng.binomial(counts[first], 0.5)
    counts = counts.assign(**{first: counts[first] - half, "lane": half})
    sheet = pd.concat([sheet, sheet.loc[[first]].set_axis(["lane"])]).assign(library=[*sheet.index, first])
    assert problems(counts, sheet) == {"technical replicate": {first, "lane"}}
    assert problems(counts, sheet, collapse="library") == {}


def test_copies_outliers_and_shallow_libraries_are_each_called_by_their_name():
    counts, sheet = simulated()
    (first, second), rng = counts.columns[:2], np.random.default_rng(0)
    assert problems(counts.assign(**{second: counts[first]}), sheet)["duplicate"] == {first, second}
    distorted = rng.poisson(counts[first] * rng.lognormal(0, 1, len(counts)))
    assert problems(counts.assign(**{first: distorted}), sheet) == {"outlier": {first}}
    assert problems(counts.assign(**{first: rng.binomial(counts[first], 0.05)}), sheet) == {
        "shallow": {first}
    }


def test_a_group_that_varies_more_is_not_a_group_of_outliers():
    counts, sheet = simulated()
    spread = np.where(sheet["condition"] == "treated", 1.0, 0.0) * (sheet.index != sheet.index[-1])
    rng = np.random.default_rng(0)
    noisy = rng.poisson(counts * rng.lognormal(0, spread, counts.shape))
    assert problems(pd.DataFrame(noisy, counts.index, counts.columns), sheet) == {}


def test_sex_is_checked_with_xist_and_without_it():
    counts, sheet = experiment("airway")
    assert problems(counts, sheet.assign(Sex="M"), *DEX) == {
        "sex": set(sheet.index[sheet["cell"] == "N061011"])
    }
    counts, sheet = experiment("pickrell2010")  # its annotation leaves XIST without a read
    sheet = sheet.head(12).copy()
    sheet.iloc[0, 0] = "female"
    assert problems(counts, sheet, "~ sex", ["sex", "male", "female"])["sex"] == {sheet.index[0]}


def test_a_sex_column_that_cannot_be_checked_says_so():
    counts, sheet = simulated()
    for sex, cause in (("F", "XIST"), ("2", "does not say")):
        findings = Checked(counts, sheet.assign(sex=sex), "~ condition", TREATED).samples.findings
        (finding,) = (each for each in findings if each.topic == "sex")
        assert (finding.level, cause in finding.text) == ("skipped", True)


def test_a_gradient_cut_in_the_middle_is_no_swap():
    rng, rows, labels = np.random.default_rng(0), np.array([[1.0, 0], [1, 1]]), np.array([1, 0, 0, 1, 1, 0])
    line, noise = rng.normal(size=(500, 1)), rng.normal(0, 0.05, (500, 6))
    assert likely_swaps(line * [-1.4, -1, -0.6, 0.6, 1, 1.4] + noise, rows, labels) == []
    (move,) = likely_swaps(line * np.repeat([-1, 1], 3) + 8 * noise, rows, labels)
    assert set(move.samples) == {0, 5}


def test_a_male_sample_that_has_lost_its_y_is_not_called_female():
    counts, sheet = experiment("airway")
    sheet = sheet[sheet["cell"] != "N061011"].assign(sex="male")
    counts = counts.copy()
    y_genes = [f"ENSG00000{n}" for n in ("129824", "198692", "114374", "067048", "012817", "183878")]
    counts.loc[y_genes, sheet.index[0]] = 0
    assert problems(counts, sheet, *DEX) == {}


def test_a_batch_that_the_design_omits_is_named_unless_a_correction_covers_it():
    counts, sheet = experiment("pasilla")
    given = counts, sheet, "~ condition", ["condition", "treated", "untreated"]
    (warning,) = (each for each in Checked(*given).samples.findings if each.level == "warning")
    assert "'type'" in warning.text
    corrected = Checked(*given, correction={"method": "sva", "k": 1})
    assert levels(corrected.samples, "omitted columns") == ["note"]
