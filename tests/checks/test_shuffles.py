import numpy as np
import pandas as pd
import pytest
from checked import TREATED, Checked, levels, simulated
from reference import experiment

from countflow.checks.nulls import null_designs
from countflow.checks.shuffles import SetTesting, shuffle_labels, standing
from countflow.config import resolve_analysis, resolve_config
from countflow.config.validate import plan_analysis
from countflow.enrichment.scoring import score_sets
from countflow.genesets.load import load_gene_sets
from countflow.inputs.sheet import sheet_from_frame
from countflow.simulate import simulate


def nulls_of(columns, design, contrast, **options):
    sheet = pd.DataFrame(columns).rename(index="s{:02}".format)
    counts = simulate(genes=50, samples=len(sheet)).counts.set_axis(sheet.index, axis=1)
    analysis = Checked(counts, sheet, design, contrast, **options)
    nulls = null_designs(analysis.design, analysis.contrast, 19, 0)
    return analysis.design.samples, nulls, [make()[0].samples for make in nulls.makers]


B_TO_A = ["g", "b", "a"]


@pytest.mark.parametrize(
    ("columns", "design", "others"),
    [
        ({"g": list("aabb")}, "~ g", 2),
        ({"g": list("aaabbb")}, "~ g", 9),
        ({"g": list("aabbbb")}, "~ g", 14),
        ({"g": list("abababab"), "pair": list("ppqqrrss")}, "~ pair + g", 7),
    ],
)
def test_few_labellings_are_all_tried_once(columns, design, others):
    real, nulls, sheets = nulls_of(columns, design, B_TO_A)
    assert nulls.exhaustive
    assert len({tuple(sheet["g"] == sheet["g"].iloc[0]) for sheet in [real, *sheets]}) == others + 1
    assert len(sheets) == others


def test_labels_stay_in_their_batch_and_other_groups_keep_theirs():
    real, nulls, sheets = nulls_of(
        {"g": list("aaabbbcc" * 2), "batch": list("x" * 8 + "y" * 8)}, "~ batch + g", B_TO_A
    )
    assert (len(sheets), nulls.exhaustive) == (19, False)
    for sheet in sheets:
        assert pd.crosstab(sheet["batch"], sheet["g"]).equals(pd.crosstab(real["batch"], real["g"]))
        assert (sheet["g"] == "c").equals(real["g"] == "c")


def test_subjects_move_whole_even_with_a_visit_missing():
    columns = {"g": list("aaaaabbbbbb"), "subject": list("ppqqrssttuu"), "visit": list("xyxyxxyxyxy")}
    real, _, sheets = nulls_of(columns, "~ visit + g", B_TO_A, block="subject", method="voom")
    assert len(sheets) == 9
    for sheet in sheets:
        assert (sheet.groupby("subject")["g"].nunique() == 1).all()
        assert sheet["visit"].equals(real["visit"])


def test_labels_are_not_shuffled_across_a_covariate_that_is_tied_to_them():
    def keeps_groups(ages):
        return nulls_of({"g": list("aaaabbbb"), "age": ages}, "~ age + g", B_TO_A, numeric=["age"])[
            1
        ].keeps_groups

    assert keeps_groups([20, 30, 40, 50, 21, 31, 41, 51])
    assert not keeps_groups([20, 25, 30, 45, 40, 50, 55, 60])


def test_the_other_levels_of_a_comparison_with_the_rest_are_not_mixed():
    sheet = pd.DataFrame({"g": list("aaabbbccc")}).rename(index="s{}".format)
    plan = plan_analysis(
        sheet_from_frame(sheet),
        resolve_analysis({"design": "~ g", "contrasts": {"c": {"each": "g", "against": "rest"}}}),
    )
    b_against_c = np.repeat([0.0, 1, -1], 3)
    for make in null_designs(plan.design, plan.contrasts["c.a_vs_rest"], 19, 0).makers:
        matrix = make()[0].matrix
        assert matrix @ np.linalg.pinv(matrix) @ b_against_c == pytest.approx(b_against_c, abs=1e-9)


def test_main_effects_do_not_leak_into_the_null_of_an_interaction():
    made, rng = simulate(genes=1000, samples=16, changed=0.5), np.random.default_rng(0)
    sheet = made.samples.assign(
        strain=made.samples.groupby("condition").cumcount().mod(2).map({0: "wt", 1: "mut"})
    )
    both = ((sheet["strain"] == "mut") & (sheet["condition"] == "treated")).to_numpy()
    shares = np.where(np.outer(np.arange(1000) % 3 == 0, sheet["strain"] == "mut"), 0.2, 1.0)
    shares[:100, both] *= 0.1
    counts = pd.DataFrame(rng.binomial(made.counts, shares), made.counts.index, made.counts.columns)
    shuffles = Checked(counts, sheet, "~ strain * condition", {"drop": "strain:condition"}).shuffles
    assert shuffles.real["genes"] > 50
    assert np.median(shuffles.shuffled["genes"]) == 0
    assert levels(shuffles, "shuffled labels") == ["passed"]


def test_a_shuffle_is_the_whole_analysis_with_its_correction_estimated_again():
    counts, sheet = simulated(samples=6)
    options = {"method": "edger-lrt", "correction": {"method": "ruvr", "k": 1, "calibrated": False}}
    analysis = Checked(counts, sheet, "~ condition", TREATED, **options)
    expected = [
        Checked(counts, make()[0].samples, "~ condition", TREATED, **options)
        .result.genes["padj"]
        .lt(0.05)
        .sum()
        for make in null_designs(analysis.design, analysis.contrast, 19, 0).makers
    ]
    assert analysis.shuffles.shuffled["genes"] == expected
    assert sum(expected) > 0


def test_deseq2_on_a_null_split_of_people_is_told_from_a_real_effect_in_yeast():
    def level(counts, names):
        sheet = pd.DataFrame({"g": list("aaabbb")}, names)
        shuffles = Checked(counts[counts.mean(axis=1) > 5], sheet, "~ g", B_TO_A, method="deseq2").shuffles
        assert shuffles.real["genes"] > 0
        return levels(shuffles, "shuffled labels")

    people, yeast = experiment("pickrell2010")[0], experiment("schurch2016")[0]
    assert level(people, people.columns[:6]) == ["warning"]
    assert level(yeast, [f"{strain}_rep0{n}" for strain in ("WT", "Snf2") for n in (1, 2, 3)]) == ["passed"]


@pytest.mark.parametrize(
    ("real", "shuffled", "expected"),
    [
        (0, [0, 5], "none"),
        (500, [0] * 8 + [300], "clear"),
        (500, [0] * 8 + [600], "chance"),
        (500, [0] * 18 + [600], "rivalled"),
        (500, [100] * 19, "inflated"),
    ],
)
def test_the_real_discoveries_are_ranked_among_the_shuffles(real, shuffled, expected):
    assert standing(real, shuffled, sum(count >= real for count in shuffled), 0.05) == expected


def test_a_shuffle_with_more_but_weaker_genes_does_not_discredit_a_result():
    made, rng = simulate(genes=2000, samples=6, changed=0, depth=2e7), np.random.default_rng(0)
    treated, genes = (made.samples["condition"] == "treated").to_numpy(), np.arange(2000)
    shares = np.where(np.outer(genes < 100, treated), 0.002, 1.0)
    shares *= np.where(np.outer(genes > 1600, np.arange(6) < 3), 0.25, 1.0)
    counts = pd.DataFrame(rng.binomial(made.counts, shares), made.counts.index, made.counts.columns)
    shuffles = Checked(counts, made.samples, "~ condition", TREATED, method="deseq2").shuffles
    assert max(shuffles.shuffled["genes"]) > shuffles.real["genes"] > 50
    assert levels(shuffles, "shuffled labels") == ["passed"]


def test_a_set_that_is_significant_in_both_directions_counts_once(tmp_path):
    made = simulate(genes=1000, samples=6, changed=0.3)
    changed = made.genes["log2_fold_change"].abs().nlargest(120).index
    (tmp_path / "sets.gmt").write_text("\t".join(["both ways", "", *changed]) + "\n")
    analysis = Checked(made.counts, made.samples, "~ condition", TREATED)
    given = {"counts": "counts.tsv", "samples": "samples.tsv", "gene_sets": {"s": str(tmp_path / "sets.gmt")}}
    config = resolve_config(
        given | {"analyses": {"a": {"design": "~ condition", "contrasts": {"c": TREATED}}}}
    )
    sets, settings = load_gene_sets(config, analysis.counts), config["enrichment"]
    table = score_sets(analysis.model, analysis.result, sets, settings, analysis.options)
    assert len(table.query("method == 'ora' and padj < 0.05")) == 2
    shuffles = shuffle_labels(
        analysis.model, analysis.result, analysis.options, SetTesting(sets, settings, table)
    )
    assert shuffles.real["ora"] == 1
    assert len(shuffles.shuffled["ora"]) == 9
