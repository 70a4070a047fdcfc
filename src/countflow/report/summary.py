"""The answer that the report opens with."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

from countflow.report.charts import Chart
from countflow.report.comparison import HIGHER, LOWER, Comparison
from countflow.report.findings import AnalysisFindings
from countflow.report.sections.genes import named, outcome, overview_chart
from countflow.report.set_findings import SetFindings, method_name
from countflow.report.words import as_sentence, probability
from countflow.wording import counted, joined

NAMED_GENES, LETTERS = 8, 80
NAMED_SETS = 6
LABELLED_GENES = 4
CHART_WIDTH, CHART_HEIGHT = 240, 240  # pixels


@dataclass(frozen=True)
class Side:
    direction: str  # up, down or any
    count: int
    meaning: str
    genes: str  # the most significant


@dataclass(frozen=True)
class LeadingSet:
    direction: str
    name: str
    detail: str


@dataclass(frozen=True)
class Answer:
    sentence: str
    outcome: str
    sides: list[Side]
    sets_title: str  # empty without gene sets
    sets: list[LeadingSet]
    verdict: str
    doubtful: bool  # whether a check warns
    attention: list[str]
    chart: Chart


def answer(comparison: Comparison, sets: SetFindings | None) -> Answer:
    checks, title, leading = comparison.findings.checks, "", []
    if sets is not None:
        method = sets.methods[0]
        title = f"Leading gene sets, by {method_name(method)}"
        rows: Iterable[Any] = sets.significant(method, NAMED_SETS).itertuples()
        leading = [
            LeadingSet(row.direction, row.name, f"{row.collection}, adjusted p {probability(row.padj)}")
            for row in rows
        ]
    return Answer(
        as_sentence(comparison.contrast.sentence),
        outcome(comparison),
        _sides(comparison),
        title,
        leading,
        checks.verdict if checks else "",
        any(finding.level == "warning" for finding in checks.findings) if checks else False,
        _attention(comparison),
        named(
            comparison, replace(overview_chart(comparison), height=CHART_HEIGHT), LABELLED_GENES, CHART_WIDTH
        ),
    )


def _sides(comparison: Comparison) -> list[Side]:
    def side(direction: str, call: int, meaning: str) -> Side:
        rows = comparison.called(call)
        names = comparison.names(rows[:NAMED_GENES])
        fitting = [
            name for name, used in zip(names, accumulate(map(len, names)), strict=True) if used <= LETTERS
        ]
        return Side(direction, len(rows), meaning, ", ".join(fitting or names[:1]))

    if not comparison.contrast.is_directed:
        return [side("any", HIGHER, "with an effect")]
    where = f" {comparison.sides[0]}" if comparison.sides else ""
    return [side("up", HIGHER, f"up{where}"), side("down", LOWER, f"down{where}")]


def _attention(comparison: Comparison) -> list[str]:
    sentences = []
    if outliers := comparison.findings.result.outliers:
        genes = joined(comparison.analysis.names_of(tuple(outliers)), 4)
        samples = joined(
            [f"{sample} ({times:,})" for sample, times in Counter(outliers.values()).most_common()], 4
        )
        sentences.append(
            f"A single extreme count cost {counted(len(outliers), 'gene')} the p-value: {genes}. Samples at "
            f"fault: {samples}."
        )
    if failed := int((comparison.genes["status"] == "not_converged").sum()):
        sentences.append(
            f"The fit did not converge for {counted(failed, 'gene')}, so there is no p-value for those."
        )
    return sentences


def input_notes(analyses: Sequence[AnalysisFindings]) -> list[str]:
    """What was matched, left out, rounded or inferred before any fit; by analysis, where they differ."""
    by_analysis = {
        analysis.name: [
            *analysis.model.experiment.counts.notes,
            *analysis.design.notes,
            *analysis.model.experiment.notes,
            *analysis.model.normalization.notes,
        ]
        for analysis in analyses
    }
    sentences = [
        note if all(note in others for others in by_analysis.values()) else f"{name}: {note}"
        for name, own in by_analysis.items()
        for note in own
    ]
    return list(dict.fromkeys(sentences))


def correction_warnings(analyses: Sequence[AnalysisFindings]) -> list[str]:
    return [
        warning for analysis in analyses if analysis.correction for warning in analysis.correction.warnings
    ]
