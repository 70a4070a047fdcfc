"""The page in a real browser. A console message or a request fails the test that closes the page."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from reported import TREATED, findings_of, simulated_config

from countflow.enrichment.types import METHOD_WORDS
from countflow.report import gene_table
from countflow.simulate import simulate

expect.set_options(timeout=20_000)
MARKUP = "<img src=x onerror=alert(1)></script><b>&amp;"
FORMULA = '=HYPERLINK("x",1)'


@pytest.fixture(scope="module")
def full(tmp_path_factory, written):
    """A paired experiment with every kind of section."""
    config = simulated_config(
        simulate(genes=1500, samples=8, paired=True),
        tmp_path_factory.mktemp("full"),
        sets=True,
        design="~ subject + condition",
        correction={"method": "ruvg", "k": 1},
        contrasts={**TREATED, "subjects": {"drop": "subject"}},
    )
    analyses, config = findings_of({**config, "enrichment": ["ora", "camera", "goseq"]})
    return analyses[0], written(analyses, config)


@pytest.fixture(scope="module")
def open_page(full, opened):
    with opened(full[1]) as page:
        yield page


@pytest.fixture
def page(open_page):
    """One page serves all tests, because opening it takes most of their time."""
    yield open_page
    genes = open_page.locator("[data-genes]").first
    genes.locator("input[type=search]").fill("")
    genes.locator(".listing select").select_option(index=0)
    genes.locator(".chip").dispatch_event("click")


def shown(locator):
    """Scrolls to a figure or widget, and waits for its plot."""
    locator.scroll_into_view_if_needed()
    locator.locator(".plot[data-drawn]").wait_for()
    return locator


def part(page, selector):
    return shown(page.locator(f"section.contrast {selector}").first)


def by_pvalue(analysis):
    return analysis.contrasts[0].result.genes.dropna(subset="pvalue").sort_values("pvalue")


def plotted(widget):
    """The heights of the samples' points, in the order of the samples."""
    trace = widget.locator(".js-plotly-plot").evaluate("graph => graph.data.find(trace => trace.customdata)")
    return np.array(trace["y"])[np.argsort(trace["customdata"])]


def downloaded(page, widget):
    with page.expect_download() as download:
        widget.get_by_role("button", name="Save excerpt").click()
    assert download.value.suggested_filename.endswith(".rounded-excerpt.csv")
    return pd.read_csv(download.value.path(), index_col=0, keep_default_na=False, na_values=["NA"])


def draw_all(page):
    page.evaluate("['beforeprint', 'afterprint'].forEach(type => dispatchEvent(new Event(type)))")
    expect(page.locator(".plot:not([data-drawn])")).to_have_count(0)


def test_a_search_finds_a_gene_whose_counts_enter_then_shows(page, full):
    analysis, genes = full[0], part(page, "[data-genes]")
    row = 700
    genes.get_by_role("searchbox").fill(analysis.gene_ids[row].lower())
    expect(genes.locator("output")).to_have_text("1\N{EN DASH}1 of 1 tested gene")
    page.keyboard.press("Enter")
    expect(genes.locator("h4")).to_have_text(analysis.gene_names[row])
    expect(genes.locator("figure .reading")).to_contain_text("samples with the same subject")
    counts = analysis.model.counts[row]
    np.testing.assert_allclose(plotted(genes), counts / analysis.model.normalization.size_factors + 0.5, 1e-3)
    genes.get_by_label("Which counts").select_option("raw")
    genes.get_by_label("log").uncheck()
    expect(genes.locator(".ytitle")).to_have_text("Raw count")
    np.testing.assert_array_equal(plotted(genes), counts)


def test_a_click_on_the_volcano_selects_that_gene_in_the_table(page, full):
    genes = by_pvalue(full[0])
    gene = genes.loc[genes["log2FoldChange"].idxmin()]
    volcano = part(page, "[data-name=volcano]")
    x, y = volcano.locator(".js-plotly-plot").evaluate(
        "graph => [graph.layout.xaxis.range, graph.layout.yaxis.range]"
    )
    area = volcano.locator(".nsewdrag").bounding_box()
    place = (
        area["x"] + area["width"] * np.interp(gene["log2FoldChange"], x, (0, 1)),
        area["y"] + area["height"] * np.interp(gene["neglog10p"], y, (1, 0)),
    )
    page.mouse.move(*place)
    expect(page.locator("#tooltip strong")).to_have_text(gene["symbol"])
    page.mouse.click(*place)
    widget = page.locator("[data-genes]").first
    expect(widget.locator("h4")).to_have_text(gene["symbol"])
    expect(widget.locator("tr[aria-current]")).to_contain_text(gene.name)


def test_the_csv_holds_the_filtered_rows_in_the_sorted_order(page, full):
    genes = part(page, "[data-genes]")
    genes.get_by_label("Which genes").select_option(label="Down")
    genes.get_by_role("button", name="Mean count").press("Enter")
    saved = downloaded(page, genes)
    expected = (
        by_pvalue(full[0])
        .query("padj < 0.05 and log2FoldChange < 0")
        .sort_values("baseMean", ascending=False)
    )
    expect(genes).to_contain_text("The full table is analyses/main/contrasts/treated/genes.tsv")
    assert len(expected) > 10
    assert list(saved.index) == list(expected.index)
    for column in ("baseMean", "log2FoldChange", "log2FoldChangeShrunk"):
        np.testing.assert_allclose(saved[column], expected[column], atol=6e-4, rtol=1e-7)
    np.testing.assert_allclose(saved[["pvalue", "padj"]], expected[["pvalue", "padj"]], rtol=6e-3)


def test_a_click_on_a_set_lights_up_its_genes_and_lists_them(page, full):
    analysis, sets = full[0], part(page, "[data-sets]")
    sets.get_by_label("Which test").select_option(label=METHOD_WORDS["ora"][0])
    first = sets.locator("tbody button").first
    name = first.inner_text()
    first.press("Enter")
    expect(sets.locator("canvas.dimmed")).to_have_count(1)
    genes = part(page, "[data-genes]")
    members = analysis.gene_sets.members("sets", name).intersection(analysis.gene_ids)
    assert sorted(downloaded(page, genes).index) == sorted(members)
    genes.locator(".chip").click()
    expect(genes.locator("output")).to_contain_text(f"of {len(analysis.gene_ids):,} tested genes")


def test_a_click_on_a_dot_selects_its_set(page):
    dots = part(page, "[data-name=gene_sets]")
    name = dots.locator(".js-plotly-plot").evaluate(
        "graph => graph.layout.yaxis.ticktext[graph.data[0].y[0]]"
    )
    name = name.split()[0]
    dots.locator(".point").first.hover(force=True)
    expect(page.locator("#tooltip strong")).to_contain_text(name)
    page.mouse.down()
    page.mouse.up()
    expect(page.locator("[data-sets] .finding").first).to_contain_text(name)


def test_the_pca_takes_its_colours_from_the_chosen_column(page):
    pca = shown(page.locator("[data-name=pca]"))
    expect(pca.locator(".legend b")).to_have_text("condition")
    pca.get_by_label("Colour by").select_option(label="subject")
    expect(pca.locator(".legend b")).to_have_text("subject")
    expect(pca.locator(".legend span")).to_have_count(4)


def test_printing_draws_every_plot_without_scrolling_to_it(page):
    assert page.locator(".plot:not([data-drawn])").count() > 10
    draw_all(page)


def test_names_that_look_like_markup_or_formulas_stay_text(tmp_path, written, opened):
    simulation = simulate(genes=600, samples=4)
    names = {name: f"<b>{name}&amp;" for name in simulation.samples.index}
    symbols = [MARKUP, FORMULA] * 300
    simulation = replace(
        simulation,
        counts=simulation.counts.rename(columns=names),
        samples=simulation.samples.rename(index=names).replace("treated", "<i>t</i>"),
        genes=simulation.genes.assign(symbol=symbols),
        gene_sets={f"{MARKUP}{name}": genes for name, genes in simulation.gene_sets.items()},
    )
    config = simulated_config(
        simulation, tmp_path, sets=True, contrasts={"c": ["condition", "<i>t</i>", "control"]}
    )
    with opened(written(*findings_of(config))) as page:
        genes = part(page, "[data-genes]")
        assert set(downloaded(page, genes)["symbol"]) == {MARKUP, f"'{FORMULA}"}
        expect(page.locator("[data-sets] tbody button").first).to_contain_text(MARKUP)
        expect(part(page, "[data-name=volcano]").locator(".xtitle")).to_contain_text("(<i>t</i> / control)")
        expect(shown(page.locator("[data-name=library_sizes]")).locator(".xtick text").first).to_have_text(
            re.compile("^<b>.*&amp;$")
        )
        assert page.locator("img").count() == 0


def test_beyond_the_room_for_counts_the_top_genes_keep_theirs(tmp_path, written, opened, monkeypatch):
    monkeypatch.setattr(gene_table, "COUNT_BYTES", 10_000)
    analyses, config = findings_of(simulated_config(simulate(genes=200, samples=500), tmp_path))
    with opened(written(analyses, config)) as page:
        genes = part(page, "[data-genes]")
        expect(genes.locator(".absent")).to_be_hidden()
        genes.get_by_role("searchbox").fill(by_pvalue(analyses[0]).index[-1])
        page.keyboard.press("Enter")
        expect(genes.locator(".absent")).to_be_visible()
