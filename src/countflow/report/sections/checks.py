"""How far to trust a result: what each check found, and the plots behind it."""

from dataclasses import replace

import numpy as np

from countflow.checks.types import Checks, Finding, LeaveOneOut, ModelChecks, Power, SampleChecks, Shuffles
from countflow.report.charts import Axis, Bars, Chart, Guide, Layer, Line, Points, from_zero
from countflow.report.document import Block, Figure, Heading, Notes, Table
from countflow.report.style import ACCENT, FAINT, GROUP_COLOURS, UP
from countflow.report.words import told_apart

OUTCOMES = {"warning": "Needs a look", "note": "Note", "passed": "Passed", "skipped": "Does not apply"}
MOST_FLAGS = 200
HEIGHT, ROW_HEIGHT = 280, 16  # pixels


def sample_check_blocks(checks: SampleChecks) -> list[Block]:
    rows = checks.flags.head(MOST_FLAGS).to_numpy().tolist()
    reading = "Judged before any correction. No sample was dropped; checks.json lists them all."
    warnings = [finding.text for finding in checks.findings if finding.level == "warning"]
    tables = [Table("Flagged samples", ["Sample", "Problem", "Evidence"], rows, reading)] if rows else []
    return [Notes(warnings, urgent=True), *tables]


def check_blocks(checks: Checks) -> list[Block]:
    parts = checks.robustness
    return [
        Heading("How far to trust it"),
        _outcomes(checks.findings),
        *_shuffles(checks.shuffles),
        *_left_out(parts.leave_one_out),
        *_methods(checks),
        *_power(parts.power),
        *_lengths(parts.model),
    ]


def _outcomes(findings: tuple[Finding, ...]) -> Table:
    rows = [(each.topic.capitalize(), OUTCOMES[each.level], each.text.replace("`", "")) for each in findings]
    reading = "The checks change no result. stability.tsv has their findings for each gene."
    return Table("", ["Check", "Outcome", "Finding"], rows, reading)


def _shuffles(shuffles: Shuffles) -> list[Figure]:
    def chart(what: str) -> Chart:
        real, shuffled = np.array([shuffles.real[what]]), np.sort(shuffles.shuffled[what])[::-1]
        layers: list[Layer] = [
            Bars(np.zeros(1), real, UP, "real labels"),
            Points(np.arange(1, len(shuffled) + 1), shuffled, ACCENT, "shuffled labels"),
        ]
        top = max(real[0], shuffled[0], 1)
        y = from_zero(f"Significant {'genes' if what == 'genes' else 'sets'}", np.array([top]))
        y = replace(y, limits=(-0.05 * top, 1.05 * top))  # room for the points at zero
        return Chart(Axis("Labellings", ticks=()), y, layers, HEIGHT)

    views = {"Genes" if what == "genes" else f"Gene sets: {what}": chart(what) for what in shuffles.real}
    reading = "The analysis was run again on each shuffle, where whatever it finds is not your comparison."
    return [Figure("shuffles", "Shuffled labels", views, reading, shuffles.scheme)] if views else []


def _rows(labels: list[str], title: str, total: np.ndarray, shared: np.ndarray) -> Chart:
    places = np.arange(len(labels))[::-1]
    layers = [
        Bars(places, shared, ACCENT, "on the reported list", labels, horizontal=True),
        Bars(places, total, FAINT, "other genes", labels, starts=shared.astype(float), horizontal=True),
    ]
    y = Axis(title, ticks=list(zip(places.tolist(), told_apart(labels), strict=True)))
    return Chart(from_zero("Significant genes", total), y, layers, max(HEIGHT, ROW_HEIGHT * len(labels)))


def _left_out(found: LeaveOneOut) -> list[Figure]:
    if found.samples.empty:
        return []
    samples = found.samples.sort_values("kept", kind="stable")
    chart = _rows(list(samples.index), "Without", *samples[["discoveries", "kept"]].to_numpy().T)
    reading = (
        "Every loss of a sample costs some genes near the threshold. One bar far shorter than the others "
        "marks a sample that carries the result; one far longer, a sample that hides it."
    )
    return [Figure("leave_one_out", "Leaving one sample out", {"": chart}, reading)]


def _methods(checks: Checks) -> list[Figure]:
    tallies = checks.robustness.agreement.tallies
    if len(tallies) < 2 or not tallies["discoveries"].any():
        return []
    chart = _rows(list(tallies.index), "", *tallies.to_numpy().T)
    reading = (
        "The first method is this analysis's; the others share its normalisation and design. More genes are "
        "not better, since some methods call more false ones than they promise."
    )
    return [Figure("methods", "Other methods", {"": chart}, reading)]


def _power(power: Power) -> list[Figure]:
    if power.curves.empty:
        return []
    shown = power.curves[power.curves.iloc[:, 0].shift(fill_value=0) < 0.98]
    layers = [
        Line(shown.index.to_numpy(), 100 * shown[plan].to_numpy(), colour, plan)
        for plan, colour in zip(shown.columns, GROUP_COLOURS, strict=False)
    ]
    axes = Axis("True log₂ fold change"), Axis("Changed genes found (%)", limits=(0, 102))
    reading = (
        "Predicted from this experiment's dispersions, for genes with a mean of 20 reads or more, if a tenth "
        "of them change by so much."
    )
    return [Figure("power", "Power", {"": Chart(*axes, layers, HEIGHT)}, reading)]


def _lengths(model: ModelChecks) -> list[Figure]:
    if (table := model.by_length).empty:
        return []
    x, axis = table["length"].to_numpy(), Axis("Gene length (bases)", log=True)
    changes, shares = table["log2_fold_change"].to_numpy(), 100 * table["share_found"].to_numpy()
    views = {}
    if np.isfinite(changes).all():
        reach = max(1.05 * float(np.abs(changes).max()), 0.5)  # so that a flat line looks flat
        y = Axis("Median log₂ fold change", limits=(-reach, reach))
        views["Fold change"] = Chart(axis, y, [Guide(y=0), Line(x, changes), Points(x, changes)], HEIGHT)
    found = from_zero("Significant genes (%)", shares)
    views["Share found"] = Chart(axis, found, [Line(x, shares), Points(x, shares)], HEIGHT)
    reading = (
        "Each point is a tenth of the genes. Long genes have more reads, so more of them are found; but the "
        "fold change should not follow length."
    )
    return [Figure("gene_length", "Gene length", views, reading)]
