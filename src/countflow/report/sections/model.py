"""The design, and how much the genes vary about it."""

import numpy as np
import pandas as pd

from countflow.arrays import Floats
from countflow.report.charts import Axis, Chart, Cloud, Line
from countflow.report.document import Block, Figure, Notes, Paragraph, Table
from countflow.report.findings import AnalysisFindings
from countflow.report.style import DOWN, FAINT, INK, UP
from countflow.stats.selection import evenly_spaced
from countflow.wording import counted, joined, percent

CURVE_POINTS = 200
WELL_COUNTED = 100  # a mean at which counting noise, a CV of 10%, no longer hides the biological variation
SMALLEST_SHOWN = 1e-4  # of dispersions: estimates at the optimiser's floor would squeeze all others
MOST_CELLS = 48


def model_blocks(analysis: AnalysisFindings) -> list[Block]:
    samples, terms = analysis.model.matrix.shape
    unwanted = analysis.model.unwanted.factors.shape[1]
    factors = f" and {counted(unwanted, 'factor')} of unwanted variation" if unwanted else ""
    return [
        Paragraph(
            f"Each gene is modelled as {analysis.design.formula}. That takes "
            f"{counted(terms - unwanted, 'coefficient')}{factors}, so the {samples:,} samples leave "
            f"{counted(samples - terms, 'degree')} of freedom to estimate the variation between replicates."
        ),
        *_design_table(analysis),
        Notes(analysis.exploration.fit_notes),
        _dispersions(analysis),
        *_mean_and_variance(analysis),
    ]


def _design_table(analysis: AnalysisFindings) -> list[Table]:
    sheet = analysis.design.samples
    rows = []
    for column in analysis.design.columns:
        values = sheet[column]
        if isinstance(values.dtype, pd.CategoricalDtype):
            groups = analysis.colourings[column]
            sizes = [
                f"{label} ({size:,})"
                for label, size in zip(groups.labels, np.bincount(groups.codes), strict=True)
            ]
            rows.append((column, counted(len(sizes), "level"), joined(sizes, MOST_CELLS)))
        else:
            rows.append(
                (column, "numeric", f"{values.min():g} to {values.max():g}, median {values.median():g}")
            )
    return [Table("The design", ["Column", "Taken as", "Values (samples)"], rows)] if rows else []


def _along_means(means: Floats, values: Floats) -> tuple[Floats, Floats]:
    order = np.argsort(means)
    rows = order[evenly_spaced(len(order), CURVE_POINTS)]
    return means[rows], values[rows]


def _dispersions(analysis: AnalysisFindings) -> Figure:
    means, dispersions = analysis.exploration.means, analysis.exploration.dispersions
    gene_wise, trend, final = (
        np.maximum(d, SMALLEST_SHOWN) for d in (dispersions.gene_wise, dispersions.trend, dispersions.final)
    )
    layers: list[Cloud | Line] = [
        Cloud(means, gene_wise, FAINT, "each gene alone", analysis.gene_names, size=2.4),
        Cloud(means, final, DOWN, "used in the test", analysis.gene_names, size=2.4),
        Line(*_along_means(means, trend), UP, "trend"),
    ]
    typical = dispersions.final[means >= WELL_COUNTED]
    finding = ""
    if len(typical):
        finding = (
            f"A typical gene with a mean of {WELL_COUNTED} or more varies by "
            f"{percent(np.sqrt(np.nanmedian(typical)))} between replicates (its biological coefficient of "
            "variation). About 10% is usual for inbred organisms and 40% for people."
        )
    return Figure(
        "dispersions",
        "Dispersions",
        {"": Chart(Axis("Mean normalised count", log=True), Axis("Dispersion", log=True), layers)},
        "How much each gene varies between replicates, beyond counting noise. Estimates from a gene alone "
        f"are rough, so they are drawn towards the trend. Those under {SMALLEST_SHOWN:g} are shown there.",
        finding,
        main=True,
    )


def _mean_and_variance(analysis: AnalysisFindings) -> list[Figure]:
    exploration = analysis.exploration
    means, variances = exploration.means[exploration.surveyed], exploration.residual_variances
    if not (variances > 0).any():
        return []
    noise = np.mean(1 / analysis.model.normalization.size_factors)  # Poisson variance for a unit of mean
    x, trend = _along_means(exploration.means, exploration.dispersions.trend)
    shown = np.where(variances > 1e-6 * means, variances, np.nan)
    layers: list[Cloud | Line] = [
        Cloud(
            means, shown, FAINT, "genes", [analysis.gene_names[row] for row in exploration.surveyed], size=2.4
        ),
        Line(x, noise * x, INK, "Poisson", width=1.5, dashed=True),
        Line(x, noise * x + trend * x**2, UP, "negative binomial"),
    ]
    return [
        Figure(
            "mean_variance",
            "Mean against variance",
            {
                "": Chart(
                    Axis("Mean normalised count", log=True),
                    Axis("Variance about the model", log=True),
                    layers,
                )
            },
            "Counting noise alone would follow the Poisson line. Biological replicates rise above it as "
            "counts grow, and the negative binomial curve should follow them.",
            f"{percent(float(np.mean(variances > noise * means)))} of the genes vary more than counting "
            "noise would make them.",
        )
    ]
