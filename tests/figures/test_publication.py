from dataclasses import replace

import numpy as np
from matplotlib import rc_context
from PIL import Image
from reported import findings_of, simulated_config

from countflow.figures.draw import draw, theme
from countflow.figures.publication import analysis_figures, contrast_figures, figure_files, write_figures
from countflow.report.comparison import comparisons_of
from countflow.report.sections.genes import gene_blocks
from countflow.simulate import simulate

MAIN = {"library_sizes", "pca", "clustered_heatmap", "dispersions"}
OF_A_CONTRAST = {"volcano", "ma", "top_genes", "gene_sets"}


def test_the_main_figures_are_pdf_and_png_whatever_the_names(tmp_path):
    simulation = simulate(genes=500, samples=4)
    names = {name: f"$\\{name}^{{$ 試料 {'long ' * 20}{name}" for name in simulation.samples.index}
    renamed = replace(
        simulation,
        counts=simulation.counts.rename(columns=names),
        samples=simulation.samples.rename(index=names),
    )
    [analysis], config = findings_of(simulated_config(renamed, tmp_path, sets=True))
    folder = tmp_path / "figures"
    shared, own = (
        analysis_figures(analysis, config["plots"]),
        contrast_figures(analysis, "treated", config["plots"]),
    )
    assert [{figure.name for figure in some} for some in (shared, own)] == [MAIN, OF_A_CONTRAST]
    write_figures(folder, shared + own)
    assert set(folder.iterdir()) == set(figure_files(folder, shared + own))
    assert b"/FontFile2" in (folder / "pca.pdf").read_bytes()  # embedded as TrueType
    with Image.open(folder / "pca.png") as image:
        assert round(image.info["dpi"][0]) == 300


def test_every_chart_of_the_report_can_be_a_figure(tmp_path):
    keys = {"plots": {"figures": "all"}, "sets": True, "correction": {"method": "ruvg", "k": 1}}
    [analysis], config = findings_of(simulated_config(simulate(genes=1000), tmp_path, **keys))
    plots, drawn = config["plots"], []
    for figure in [*analysis_figures(analysis, plots), *contrast_figures(analysis, "treated", plots)]:
        draw(next(iter(figure.views.values())), 480)
        drawn.append(figure.name)
    assert len(drawn) == len(set(drawn))
    assert set(drawn) > MAIN | OF_A_CONTRAST | {"smear", "sweep_rle", "gene_set_network", "running_score"}


def test_the_volcano_shows_each_tested_gene_and_names_those_asked_for(tmp_path):
    simulation = simulate(genes=500)
    wanted = simulation.genes.nlargest(2, "mean")
    plots = {"label_genes": [wanted.index[0], wanted["symbol"].iloc[1]]}
    [analysis], config = findings_of(simulated_config(simulation, tmp_path, plots=plots))
    with rc_context(theme()):
        [axes] = draw(gene_blocks(comparisons_of(analysis)[0], config["plots"])[0].views[""], 480).axes
    points = np.concatenate([line.get_xydata() for line in axes.lines if line.get_marker() == "o"])
    genes = analysis.contrasts[0].result.genes[["log2FoldChange", "neglog10p"]].dropna()
    np.testing.assert_array_equal(np.unique(points, axis=0), np.unique(genes, axis=0))
    assert {text.get_text() for text in axes.texts} == set(wanted["symbol"])
