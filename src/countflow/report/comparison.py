"""One contrast's results for the tested genes, in the forms that its plots and sentences share."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from countflow.analysis.types import Contrast
from countflow.arrays import Floats, Integers
from countflow.report.charts import Groups
from countflow.report.findings import AnalysisFindings, ContrastFindings
from countflow.report.style import DOWN, FAINT, UP

MUTE_LEVEL = re.compile(r"[-\d.]+|yes|no|true|false", re.IGNORECASE)
LONGEST_RATIO = 28  # letters
UNCHANGED, LOWER, HIGHER = 0, 1, 2  # a significant gene of a contrast without a direction counts as HIGHER


@dataclass(frozen=True)
class Comparison:
    analysis: AnalysisFindings
    findings: ContrastFindings

    @property
    def contrast(self) -> Contrast:
        return self.findings.result.contrast

    @property
    def alpha(self) -> float:
        return self.analysis.options["alpha"]

    @property
    def sides(self) -> tuple[str, ...]:
        """As in ("in mut", "in wt"), if two groups are compared. A level such as 30 gets its column."""
        levels, columns = list(self.contrast.groups), self.contrast.columns
        if not self.contrast.compares_two_groups:
            return ()
        if len(columns) == 1 and any(MUTE_LEVEL.fullmatch(level) for level in levels):
            first, second = (f"with {columns[0]} {level}" for level in levels)
            return first, f"with {levels[1]}" if "rest" in self.contrast.spec else second
        return tuple(f"in {level}" for level in levels)

    @property
    def positive(self) -> str:
        """What a positive fold change means, to follow "is"."""
        if self.sides:
            return "higher {} than {}".format(*self.sides)
        return "a positive fold change, as defined at the top of this section"

    @property
    def ratio(self) -> str:
        """The same for the title of an axis, where it is short enough."""
        groups = " / ".join(self.contrast.groups)
        return f" ({groups})" if self.sides and len(groups) <= LONGEST_RATIO else ""

    @cached_property
    def genes(self) -> pd.DataFrame:
        return self.findings.result.genes[self.analysis.model.experiment.tested]

    def column(self, name: str) -> Floats:
        return self.genes[name].to_numpy(float)

    @cached_property
    def calls(self) -> Integers:
        direction = np.where(self.column("log2FoldChange") < 0, LOWER, HIGHER)
        return np.where(self.column("padj") < self.alpha, direction, UNCHANGED)

    @cached_property
    def groups(self) -> Groups:
        labels = ("not significant", "down", "up" if self.contrast.is_directed else "significant")
        shapes = ("circle", "triangle-down", "triangle-up" if self.contrast.is_directed else "diamond")
        return Groups("", self.calls, labels, (FAINT, DOWN, UP), shapes)

    @cached_property
    def discoveries(self) -> Integers:
        """The rows of the significant genes, the smallest p-value first."""
        rows = np.flatnonzero(self.calls)
        return rows[np.argsort(-self.column("neglog10p")[rows], kind="stable")]

    def called(self, call: int) -> Integers:
        return self.discoveries[self.calls[self.discoveries] == call]

    def names(self, rows: Integers) -> list[str]:
        return [self.analysis.gene_names[row] for row in rows]


def comparisons_of(analysis: AnalysisFindings) -> list[Comparison]:
    return [Comparison(analysis, findings) for findings in analysis.contrasts]
