from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from reference import experiment, shared
from scipy import stats
from set_cases import Fitted, index_of, loaded

from countflow import store
from countflow.enrichment.redundancy import group_sets
from countflow.errors import InputError
from countflow.simulate import simulate
from countflow.threads import using_threads

EVERY = ["ora", "goseq", "gsea", "camera", "fry", "gage"]
TREATMENT = ["condition", "treated", "control"]
MADE = simulate(genes=1500, samples=8, paired=True, sets=24)
SETS = MADE.gene_sets


def genes_of(row):
    return row["genes"].split(",") if row["genes"] else []


def fit_simulated(counts=MADE.counts, samples=MADE.samples, contrast=TREATMENT, **options):
    return Fitted(counts, samples, "~ subject + condition", contrast, MADE.genes["length"], **options)


@pytest.fixture(scope="module")
def simulated():
    return fit_simulated()


@pytest.fixture(scope="module")
def everything(simulated):
    return simulated.enriched(SETS, methods=EVERY)


def test_the_table_has_its_columns_and_rows(everything, tmp_path):
    table = everything.table
    assert (
        " ".join(table) == "collection set name method direction size overlap effect pvalue padj genes group"
    )
    rows_a_set = (table["method"].value_counts() / len(SETS)).to_dict()
    assert rows_a_set == {"ora": 2, "goseq": 2, "gage": 2, "camera": 1, "fry": 1, "gsea": 1}
    assert (everything.leading_method, everything.calibrated, table["method"][0]) == (
        "camera",
        True,
        "camera",
    )
    for _, row in table.iterrows():
        assert len(genes_of(row)) == row["overlap"]
        assert set(genes_of(row)) <= set(SETS[row["set"]])
    assert list(everything.length_bias) == ["up", "down"]
    store.save(everything, tmp_path / "stored")
    pd.testing.assert_frame_equal(store.load(tmp_path / "stored").table, table)


@pytest.mark.parametrize("method", EVERY)
def test_the_planted_sets_lead_with_their_direction(everything, method):
    planted = {(name, name.partition("_")[0].lower()) for name in SETS if not name.startswith("RANDOM")}
    best = everything.table.query("method == @method").head(len(planted))
    assert set(zip(best["set"], best["direction"], strict=True)) == planted


def test_order_and_threads_change_nothing_and_swapped_levels_flip_the_direction(everything):
    rng = np.random.default_rng(0)
    counts, samples = (
        MADE.counts.sample(frac=1, random_state=rng),
        MADE.samples.sample(frac=1, random_state=rng),
    )
    with using_threads(2):
        swapped = fit_simulated(counts, samples, ["condition", "control", "treated"])
        table = swapped.enriched(dict(reversed(SETS.items())), methods=EVERY).table
    table["direction"] = table["direction"].map({"up": "down", "down": "up"})
    table["effect"] *= np.where(table["method"].isin(["ora", "goseq"]), 1, -1)
    keys = ["method", "set", "direction"]
    ours, expected = (
        each.drop(columns="group").set_index(keys).sort_index() for each in (table, everything.table)
    )
    pd.testing.assert_frame_equal(ours, expected, rtol=1e-5, atol=0)


def with_hits(simulated, tested, hits):
    """The first genes, renamed: those in `tested` have a padj."""
    genes = simulated.result.genes.assign(padj=np.nan, log2FoldChange=1.0)
    genes.loc[genes.index[:tested], "padj"] = 0.9
    genes.loc[genes.index[hits], "padj"] = 0.001
    return simulated.but_with(result=replace(simulated.result, genes=genes))


def test_sizes_and_overlaps_are_counted_within_the_tested_genes(simulated):
    a, _, c, *_, untested = MADE.counts.index[:9]
    case = with_hits(simulated, 8, [0, 2, 3, 5])
    table = case.enriched(
        {"s": [a, c, untested, "y"]}, methods=["ora"], min_size=1, background="tested"
    ).table
    row = table.query("direction == 'up'").iloc[0]
    assert (row["size"], row["overlap"], row["effect"], row["pvalue"]) == (2, 2, 2, pytest.approx(6 / 28))


def test_where_most_genes_are_unannotated_the_background_is_the_annotated_ones(simulated):
    sets = {f"s{i}": MADE.counts.index[i:400:20] for i in range(20)}
    case = with_hits(
        simulated, 1500, list(range(200))
    )  # annotated genes are likelier hits, in every set alike
    assert case.enriched(sets, methods=["ora"], background="tested").table["padj"].min() < 0.001
    chosen = case.enriched(sets, methods=["ora"])
    assert chosen.table["padj"].min() > 0.5
    assert "against the 400 tested genes" in chosen.notes[0]
    assert case.enriched({"only": sets["s0"]}, methods=["ora"]).table["padj"].min() < 0.001


def test_options_of_over_representation(simulated):
    apart = simulated.enriched(SETS, methods=["ora"]).table.groupby("set")["overlap"].sum()
    table = simulated.enriched(SETS, methods=["ora"], direction="both", depletion=True).table
    assert set(table["direction"]) == {"any"}
    assert table.query("method == 'ora'").set_index("set")["overlap"].to_dict() == apart.to_dict()
    assert table.query("method == 'ora-depletion'")["effect"].iloc[0] < 1
    large = simulated.enriched(SETS, methods=["ora"], min_lfc=1.5)
    genes = [gene for _, row in large.table.iterrows() for gene in genes_of(row)]
    assert simulated.result.genes.loc[genes, "log2FoldChange"].abs().min() > 1.5


def test_an_undirected_contrast_gets_over_representation_alone():
    found = fit_simulated(contrast={"drop": "subject"}).enriched(SETS, methods=["camera", "gsea"])
    assert set(found.table["method"] + " " + found.table["direction"]) == {"ora any"}
    assert found.ranking is None


def test_no_hit_and_no_eligible_set_are_results_too(simulated):
    nothing = with_hits(simulated, 1500, []).enriched(SETS, methods=["ora", "goseq"])
    assert set(nothing.table["padj"]) == {1}
    empty = simulated.enriched(SETS, methods=EVERY, min_size=400)
    assert empty.table.empty
    assert "No set of c was tested" in empty.notes[0]


def test_without_replicates_camera_is_left_out_and_the_lead_is_marked():
    options = {"method": "edger-exact", "dispersion": {"value": 0.05}}
    found = Fitted(MADE.counts.iloc[:, :2], MADE.samples[:2], "~ condition", TREATMENT, **options).enriched(
        SETS
    )
    assert (found.leading_method, found.calibrated) == ("ora", False)
    assert "camera is left out: it needs replicates." in found.notes


def test_camera_does_not_depend_on_the_test_of_genes(everything):
    other = fit_simulated(method="edger-lrt").enriched(SETS, methods=["camera"]).table
    assert other["pvalue"].tolist() == everything.table.query("method == 'camera'")["pvalue"].tolist()


def test_camera_and_fry_allow_for_covariates():
    samples = MADE.samples.assign(batch=list("xyxyxyyx"))  # most treated samples are in y
    counts, shifted = MADE.counts.copy(), SETS[max(name for name in SETS if name.startswith("RANDOM"))]
    shifted = [gene for gene in shifted if MADE.genes["log2_fold_change"][gene] == 0]
    counts.loc[shifted, samples["batch"] == "y"] *= 8
    analysis = Fitted(counts, samples, "~ batch + condition", TREATMENT)
    pvalues = (
        analysis.enriched({"s": shifted}, methods=["camera", "fry", "gage"])
        .table.groupby("method")["pvalue"]
        .min()
    )
    assert pvalues["gage"] < 1e-6
    assert pvalues[["camera", "fry"]].min() > 0.01


def test_gage_pairs_samples_by_a_column(simulated):
    found, named = (
        simulated.enriched(SETS, methods=[{"method": "gage", "compare": "paired", **more}]).table
        for more in ({}, {"pairs": "subject"})
    )
    pd.testing.assert_frame_equal(found, named)
    unpaired = simulated.enriched(SETS, methods=[{"method": "gage", "compare": "unpaired"}]).table
    assert found["pvalue"][0] < unpaired["pvalue"][0] < 1e-4
    with pytest.raises(InputError, match="'condition' is not one"):
        simulated.enriched(SETS, methods=[{"method": "gage", "compare": "paired", "pairs": "condition"}])


def test_camera_and_fry_allow_for_estimated_factors_as_the_gene_test_does():
    corrected = fit_simulated(correction={"method": "ruvr", "k": 1})

    def pvalues(scale_df):
        model = replace(corrected.model, unwanted=replace(corrected.model.unwanted, scale_df=scale_df))
        altered = corrected.but_with(model=model, result=corrected.result)
        table = altered.enriched(SETS, methods=["camera", "fry"]).table
        return table.set_index(["method", "set"])["pvalue"].sort_index()

    np.testing.assert_allclose(pvalues(20), 2 * stats.t.sf(stats.norm.isf(pvalues(None) / 2), 20))


def test_goseq_is_left_out_if_no_tested_gene_has_a_length():
    without = Fitted(MADE.counts, MADE.samples, "~ condition", TREATMENT)
    found = without.enriched(SETS, methods=["ora", "goseq"])
    assert set(found.table["method"]) == {"ora"}
    assert "goseq is left out: no tested gene has a known length." in found.notes


def test_sets_that_repeat_a_better_one_join_its_group():
    best, child, opposite, chained, broad = range(20), range(8), range(20), range(15, 40), range(200)
    sets = index_of([best, child, opposite, range(5, 30), chained, broad], 300)
    groups = group_sets(sets, sets, np.array([0, 0, 1, 0, 0, 0]), np.ones(6, bool))
    assert groups.tolist() == [1, 1, 2, 1, 3, 4]
    # The broad set owes its rank to the best one's genes alone.
    sets, drivers = index_of([best, broad], 300), index_of([best, range(22)], 300)
    assert group_sets(sets, drivers, np.zeros(2), np.ones(2, bool)).tolist() == [1, 1]


def test_airway_shows_a_response_to_glucocorticoid_in_twenty_distinct_findings():
    airway = Fitted(*experiment("airway"), "~ cell + dex", ["dex", "trt", "untrt"])
    files = {
        "ontology": "go-basic.obo.gz",
        "annotation": "human.gaf.gz",
        "genes": "Homo_sapiens.gene_info.gz",
    }
    files = {kind: str(shared("data/genesets", name)) for kind, name in files.items()}
    gene_sets = loaded(airway.counts, files, genes=files.pop("genes"))
    found = airway.enriched(gene_sets)
    for method in ("camera", "ora"):
        rows = found.table[found.table["method"] == method].set_index("name")
        top = rows.drop_duplicates("group").head(20)
        assert (len(top), top["padj"].max() < 0.05) == (20, True)
        hormone = top.loc["cellular response to hormone stimulus"]
        assert hormone["direction"] == "up"
        assert hormone["group"] in rows["group"][["cellular response to glucocorticoid stimulus"]].tolist()
        members = [set(gene_sets.members(*pair)) for pair in zip(top["collection"], top["set"], strict=True)]
        assert max(len(a & b) / len(a | b) for i, a in enumerate(members) for b in members[:i]) < 0.4
