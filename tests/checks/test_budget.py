import pytest
from checked import TREATED, Checked

from countflow.checks import budget
from countflow.checks.budget import budget_for, share_of_budget
from countflow.checks.outputs import stability_table
from countflow.checks.robustness import check_robustness
from countflow.checks.shuffles import SetTesting, shuffle_labels
from countflow.checks.verdict import conclude
from countflow.config import resolve_config
from countflow.enrichment.scoring import score_sets
from countflow.genesets.load import load_gene_sets
from countflow.simulate import simulate, write_simulation


@pytest.mark.parametrize("contrasts", [1, 2, 3, 10, 100, 1000])
def test_all_contrasts_together_stay_within_the_shared_cells_and_their_own(contrasts):
    genes, samples = 20_000, 10_000
    each = budget_for(genes, samples, 4, 19, share_of_budget(samples, contrasts))
    shared = budget.FULL_SHARES * 4 * genes * samples
    assert contrasts * each.refits * each.genes * samples <= shared + contrasts * budget.OWN_CELLS
    assert each.refits == 4
    assert (each.genes == genes) == (contrasts <= 2)


def test_the_checks_of_a_small_experiment_know_nothing_of_its_other_contrasts():
    assert share_of_budget(48, 1000) == share_of_budget(48, 1) == 1
    assert budget_for(20_000, 14, 4, 19, 1) == budget.Budget(19, 20_000)


@pytest.mark.parametrize("correction", ["none", {"method": "ruvg", "k": 1, "controls": "*00?"}])
def test_checks_of_some_genes_say_so_and_leave_the_others_blank(monkeypatch, tmp_path, correction):
    monkeypatch.setattr(budget, "OWN_CELLS", 0)
    monkeypatch.setattr(budget, "SHARED_CELLS", 0)
    made = simulate(genes=2000, samples=24, changed=0.3)
    write_simulation(made, tmp_path)
    analysis = Checked(made.counts, made.samples, "~ condition", TREATED, correction=correction)
    model, result, options = analysis.model, analysis.result, analysis.options
    given = {"counts": "counts.tsv", "samples": "samples.tsv", "gene_sets": {"s": str(tmp_path / "sets.gmt")}}
    config = resolve_config(
        given | {"analyses": {"a": {"design": "~ condition", "contrasts": {"c": TREATED}}}}
    )
    sets, settings = load_gene_sets(config, analysis.counts), config["enrichment"]
    testing = SetTesting(sets, settings, score_sets(model, result, sets, settings, options))
    shuffles = shuffle_labels(model, result, options, testing, 0.5)
    robustness = check_robustness(analysis.counts, model, analysis.fit.dispersions, result, options, 0.5)
    checks = conclude(analysis.samples, shuffles, robustness)

    said = {finding.topic for finding in checks.findings if "covers a seeded" in finding.text}
    assert said == {"shuffled labels", "leave one out", "other methods"}
    assert list(shuffles.shuffled) == ["genes", "ora", "camera"]
    assert shuffles.real["genes"] == pytest.approx(robustness.discoveries / 2, rel=0.2)
    assert "seeded" in checks.verdict
    found = stability_table(checks, result).query("padj < 0.05")
    for column in ("survival", "beats_shuffles", "called_by_voom"):
        assert found[column].notna().mean() == pytest.approx(0.5, abs=0.1)
        assert found[column].mean() > 0.6
