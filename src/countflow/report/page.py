"""report.html: one file that holds its text, data, scripts and plotting library, and needs no network."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import jinja2
import yaml
from markupsafe import Markup, escape

from countflow.enrichment.types import METHOD_WORDS
from countflow.files import PathLike, write_text
from countflow.report.assets import import_map, packed_plotly, styles
from countflow.report.comparison import Comparison, comparisons_of
from countflow.report.document import Block, Figure
from countflow.report.findings import AnalysisFindings
from countflow.report.gene_table import gene_table, packed_counts
from countflow.report.methods import methods_paragraph, references
from countflow.report.outline import analysis_sections, contrast_blocks
from countflow.report.packing import Pieces
from countflow.report.sections.across import across_blocks
from countflow.report.sections.collections import collection_blocks
from countflow.report.sections.genes import overview_chart
from countflow.report.set_findings import set_findings, set_tables
from countflow.report.summary import Answer, answer, correction_warnings, input_notes
from countflow.report.words import capitalized


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    blocks: list[Block]
    analysis: str = ""
    answer: Answer | None = None  # a contrast's section has one, and the widgets' data
    widgets: dict[str, Any] = field(default_factory=dict)


def write_report(
    path: PathLike,
    analyses: Sequence[AnalysisFindings],
    config: Mapping[str, Any],
    versions: Mapping[str, str],
) -> None:
    pieces, plots = Pieces(), config["plots"]
    sections: list[Section] = []
    named: dict[str, Comparison] = {}
    for analysis in analyses:
        for title, blocks in analysis_sections(analysis, plots).items():
            sections.append(Section(f"{analysis.name}/{title.lower()}", title, blocks, analysis.name))
        comparisons = comparisons_of(analysis)
        sections += _contrast_sections(comparisons, plots, pieces, share=1 / len(analyses))
        prefix = f"{analysis.name}: " if len(analyses) > 1 else ""
        named |= {prefix + comparison.contrast.name: comparison for comparison in comparisons}
    if across := across_blocks(named):
        sections.append(Section("across", "Across contrasts", across))
    methods = {a.name: methods_paragraph(a, config, versions.get("countflow", "")) for a in analyses}
    page = _environment().get_template("report.html.j2")
    text = page.render(
        analyses=analyses,
        samples=len({sample for analysis in analyses for sample in analysis.samples}),
        warnings=correction_warnings(analyses),
        notes=input_notes(analyses),
        sections=sections,
        methods=methods,
        references=references(list(methods.values())),
        collections=collection_blocks(analyses[0].gene_sets),
        config=_as_yaml(config),
        versions=versions,
        pieces=pieces,
        plotly=packed_plotly(),
        styles=styles(),
        import_map=import_map(),
    )
    write_text(path, text)


def _contrast_sections(
    comparisons: list[Comparison], plots: Mapping[str, Any], pieces: Pieces, share: float
) -> list[Section]:
    counts = packed_counts(comparisons, pieces, share)
    findings = [set_findings(comparison, share / len(comparisons)) for comparison in comparisons]
    tables = iter(set_tables([sets for sets in findings if sets], pieces))
    sections = []
    for comparison, sets in zip(comparisons, findings, strict=True):
        analysis, name = comparison.analysis.name, comparison.contrast.name
        widgets: dict[str, Any] = {
            "genes": pieces.add(gene_table(comparison, counts, pieces)),
            "directed": comparison.contrast.is_directed,
            "folder": f"analyses/{analysis}/contrasts/{name}",
        }
        if sets:
            widgets |= {
                "sets": pieces.add(next(tables)),
                "methods": {method: METHOD_WORDS[method] for method in sets.methods},
                "complete": len(sets.listed) == len(sets.enrichment.table),
                "figure": _lit_up(comparison),
            }
        blocks = contrast_blocks(comparison, sets, plots)
        sections.append(
            Section(f"{analysis}/contrasts/{name}", name, blocks, analysis, answer(comparison, sets), widgets)
        )
    return sections


def _lit_up(comparison: Comparison) -> Figure:
    chart = overview_chart(comparison)
    return Figure(
        "",
        "The genes of a set",
        {"": chart},
        "Choose a set, in the table or in a plot, to light up its genes.",
    )


def _as_yaml(config: Mapping[str, Any]) -> str:
    """As it could be pasted into a file: the analyses lose what they only inherit from the top level."""
    analyses = {
        name: {key: value for key, value in options.items() if config.get(key) != value}
        for name, options in config["analyses"].items()
    }
    given = _given({**config, "analyses": analyses})
    return yaml.safe_dump(given, sort_keys=False, allow_unicode=True, default_flow_style=None, width=200)


def _given(value: Any) -> Any:
    """The config without the keys that are not set."""
    if isinstance(value, Mapping):
        items = {key: _given(item) for key, item in value.items()}
        return {key: item for key, item in items.items() if item not in (None, [], {})}
    return [_given(item) for item in value] if isinstance(value, list) else value


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "kind": lambda block: type(block).__name__,
        "thousands": "{:,}".format,
        "keys": _with_keys,
        "capital": capitalized,
    }
    return environment


def _with_keys(sentence: str) -> Markup:
    """Notes put the config's keys in backticks."""
    return Markup(re.sub(r"`([\w.: -]+)`", r"<code>\1</code>", str(escape(sentence))))
