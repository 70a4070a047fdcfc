"""What the page says, which needs no browser."""

import base64
import html
import re
import zlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml
from reference import shared
from reported import TREATED, findings_of, simulated_config

from countflow.analysis.methods import METHODS
from countflow.config import resolve_config
from countflow.report.assets import packed_plotly
from countflow.report.methods import methods_paragraph, references
from countflow.simulate import simulate


def words_of(path):
    text = re.sub(r"<(script|style).*?</\1>", "", path.read_text("utf-8"), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", text)).split())


def summary_of(path):
    return words_of(path).split("Point at a mark")[0]


@pytest.fixture
def report(tmp_path, written):
    def make(simulation, **keys):
        return written(*findings_of(simulated_config(simulation, tmp_path, **keys)))

    return make


def test_it_opens_with_the_comparison_the_numbers_and_the_leading_sets(tmp_path, written):
    analyses, config = findings_of(simulated_config(simulate(), tmp_path, sets=True))
    result = analyses[0].contrasts[0].result
    called = result.genes.query("padj < 0.05").sort_values("pvalue")
    summary = summary_of(written(analyses, config))
    assert result.contrast.sentence in summary
    for direction, genes in (("up", called.query("stat > 0")), ("down", called.query("stat < 0"))):
        assert f"{len(genes)} {direction} in treated Led by {genes['symbol'].iloc[0]}," in summary
    assert re.search(r"Leading gene sets[^_]*(UP|DOWN)_", summary)


def test_without_a_significant_gene_it_is_complete_and_says_so(report):
    contrasts = {**TREATED, "back": ["condition", "control", "treated"]}
    path = report(simulate(genes=800, samples=4, changed=0, seed=1), sets=True, contrasts=contrasts)
    assert "No gene is significant at a false discovery rate of 5%" in summary_of(path)
    for words in ("Volcano plot", "genes with the smallest p-values", "Gene sets", "there are no overlaps"):
        assert words in words_of(path)


def test_rounding_repeated_ids_and_huge_libraries_are_in_the_summary(report):
    simulation = simulate(genes=300, samples=6)
    counts = simulation.counts * 20_000.0 + 0.4
    counts.index = pd.Index(["1-Mar", "1-Mar", *counts.index[2:]], name="gene_id")
    summary = summary_of(report(replace(simulation, counts=counts), method="deseq2"))
    for words in ("were rounded", "1-Mar", "Excel", "billion"):
        assert words in summary


def test_a_gene_lost_to_an_outlier_is_named_with_its_sample(report):
    simulation = simulate(genes=400, samples=8)
    counts, sample = simulation.counts.copy(), simulation.samples.index[2]
    counts.iloc[5] = np.where(counts.columns == sample, 90_000, 100)
    summary = summary_of(report(replace(simulation, counts=counts), method="deseq2"))
    assert re.search(f"extreme count.*{simulation.genes['symbol'].iloc[5]}.*{sample}", summary)


def test_the_notes_of_every_step_are_shown(tmp_path, written):
    config = simulated_config(simulate(genes=600), tmp_path, sets=True, correction={"method": "ruvg", "k": 1})
    [analysis], config = findings_of(config)
    told = []

    def noted(value, field="notes", **changes):
        told.append(f"Note {len(told)}, of {type(value).__name__}.")
        return replace(value, **{field: (told[-1],)}, **changes)

    model, [contrast], sets = analysis.model, analysis.contrasts, analysis.gene_sets
    experiment = noted(model.experiment, counts=noted(model.experiment.counts), design=noted(analysis.design))
    analysis = replace(
        analysis,
        model=replace(
            model,
            experiment=experiment,
            normalization=noted(model.normalization),
            unwanted=noted(model.unwanted),
        ),
        exploration=noted(analysis.exploration, "fit_notes"),
        correction=noted(noted(analysis.correction), "warnings"),
        contrasts=(replace(contrast, result=noted(contrast.result), enrichment=noted(contrast.enrichment)),),
        gene_sets=replace(sets, collections=(noted(sets.collections[0]),)),
    )
    words = words_of(written([analysis], config))
    assert [note for note in told if note not in words] == []


@pytest.mark.parametrize(
    "analysis",
    [
        {"design": "~ 1 + age", "contrasts": {"age": {"slope": "age"}}},
        {
            "contrasts": {"any": {"drop": "condition"}},
            "shrink": "none",
            "correction": {"method": "sva", "k": 0},
        },
        {"method": "edger-exact", "dispersion": {"value": 0}, "subset": {"age": {"max": 21}}},
    ],
    ids=["slope", "drop", "one against one"],
)
def test_unusual_analyses_leave_no_placeholder_in_the_text(report, analysis):
    simulation = simulate(genes=300, samples=6)
    ages = simulation.samples.groupby("condition").cumcount() * 7.3 + np.linspace(20.1, 20.9, 6)
    words = words_of(report(replace(simulation, samples=simulation.samples.assign(age=ages)), **analysis))
    assert "Histogram of p-values" in words
    assert not re.findall(r"\bnan\b|\binf\b|\. None\.", words)


@pytest.mark.parametrize("method", METHODS)
def test_each_work_that_the_methods_cite_is_in_the_references(tmp_path, method):
    [analysis], config = findings_of(
        simulated_config(simulate(genes=300, samples=6), tmp_path, method=method)
    )
    paragraph = methods_paragraph(analysis, config, "1.2.3")
    cited = set(re.findall(r"[A-Z]\w+(?: and [A-Z]\w+| et al\.)? \d{4}", paragraph))
    assert len(cited) >= 3
    assert cited == {citation for citation, _, _ in references([paragraph])}


def test_the_methods_state_what_ran_rather_than_what_was_asked(tmp_path):
    simulation = simulate(genes=300, samples=6)
    counts = simulation.counts.mask(np.arange(300)[:, None] % 6 == np.arange(6), 0)  # a zero in every gene
    config = simulated_config(
        replace(simulation, counts=counts), tmp_path, method="deseq2", lfc_threshold=0.5
    )
    [analysis], config = findings_of(config)
    paragraph = methods_paragraph(analysis, config, "1.2.3")
    for words in ("countflow 1.2.3", "6 samples", "poscounts", "Wald", "fold change of 0.5", "rate of 5%"):
        assert words in paragraph


def test_the_methods_give_the_trimming_to_tmm_and_the_centring_to_countflow(tmp_path):
    [analysis], config = findings_of(simulated_config(simulate(genes=300, samples=6), tmp_path))
    assert re.search(
        r"Oshlack 2010\), trimming 30% [^.]*\. As countflow's own addition, the factors were then centred",
        methods_paragraph(analysis, config, "1.2.3"),
    )


def test_the_methods_name_deseq2s_likelihood_ratio_test_where_it_ran(tmp_path):
    method = {"method": "deseq2", "test": "lrt"}
    [analysis], config = findings_of(
        simulated_config(simulate(genes=300, samples=6), tmp_path, method=method)
    )
    assert "P-values came from likelihood ratio tests" in methods_paragraph(analysis, config, "1.2.3")


def test_the_config_on_the_page_can_be_run_again(tmp_path, written):
    analyses, config = findings_of(simulated_config(simulate(genes=300, samples=6), tmp_path, sets=True))
    shown = re.search(r"<pre>(.*?)</pre>", written(analyses, config).read_text("utf-8"), re.DOTALL)[1]
    assert resolve_config(yaml.safe_load(html.unescape(shown))) == config


def test_plotly_keeps_its_licence_and_loses_its_wrapper():
    head = zlib.decompress(base64.b64decode(packed_plotly()))[:1000].decode()
    assert "Licensed under the MIT license" in head
    assert "factory" not in head


def test_airway_with_the_gene_ontology_fits_in_6_mb(written):
    sets = shared("data/genesets")
    config = {
        "counts": str(shared("data/airway/counts.tsv.gz")),
        "samples": str(shared("data/airway/samples.tsv")),
        "genes": str(sets / "Homo_sapiens.gene_info.gz"),
        "gene_sets": {
            "GO": {"ontology": str(sets / "go-basic.obo.gz"), "annotation": str(sets / "human.gaf.gz")}
        },
        "analyses": {"main": {"design": "~ cell + dex", "contrasts": {"dex": ["dex", "trt", "untrt"]}}},
    }
    assert written(*findings_of(config)).stat().st_size < 6e6
