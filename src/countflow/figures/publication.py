"""The report's own charts as files: which ones, and how each is saved as PDF and PNG."""

import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.layout_engine import ConstrainedLayoutEngine

from countflow.figures.draw import draw, theme
from countflow.files import replacing
from countflow.report.comparison import comparisons_of
from countflow.report.document import Block, Figure
from countflow.report.findings import AnalysisFindings
from countflow.report.outline import analysis_sections, contrast_blocks
from countflow.report.sections.across import across_blocks
from countflow.report.set_findings import set_findings

DOTS_PER_INCH = 300
HALF_WIDTH, FULL_WIDTH = 480, 900  # in the page's pixels
FORMATS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 2}},
    "pdf": {"metadata": {"CreationDate": None}},
}


def analysis_figures(analysis: AnalysisFindings, plots: Mapping[str, Any]) -> list[Figure]:
    """Of the samples, of the model, and across contrasts."""
    blocks = [block for section in analysis_sections(analysis, plots).values() for block in section]
    if plots["figures"] == "all":
        blocks += across_blocks({each.contrast.name: each for each in comparisons_of(analysis)})
    return _wanted(blocks, plots)


def contrast_figures(analysis: AnalysisFindings, contrast: str, plots: Mapping[str, Any]) -> list[Figure]:
    [comparison] = (each for each in comparisons_of(analysis) if each.contrast.name == contrast)
    return _wanted(contrast_blocks(comparison, set_findings(comparison), plots), plots)


def _wanted(blocks: Iterable[Block], plots: Mapping[str, Any]) -> list[Figure]:
    figures = (block for block in blocks if isinstance(block, Figure))
    return [figure for figure in figures if figure.main or plots["figures"] == "all"]


def figure_files(folder: Path, figures: Iterable[Figure]) -> list[Path]:
    return [folder / f"{figure.name}.{suffix}" for figure in figures for suffix in FORMATS]


def write_figures(folder: Path, figures: Iterable[Figure]) -> None:
    with matplotlib.rc_context(theme()), warnings.catch_warnings():
        # Such a letter is drawn as a box, which says as much.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        for figure in figures:
            _write(folder, figure)


def _write(folder: Path, figure: Figure) -> None:
    drawn = draw(next(iter(figure.views.values())), FULL_WIDTH if figure.wide else HALF_WIDTH)
    # One layout serves both files; left to itself, each would draw the figure once more for its own.
    drawn.set_dpi(DOTS_PER_INCH)
    ConstrainedLayoutEngine().execute(drawn)
    drawn.set_layout_engine(None)
    for path, options in zip(figure_files(folder, [figure]), FORMATS.values(), strict=True):
        with replacing(path) as temporary:
            drawn.savefig(temporary, dpi=DOTS_PER_INCH, **options)
