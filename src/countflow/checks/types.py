"""What the checks find. Importing this module loads no kernel."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

# A warning asks the reader to act; a note is worth knowing; a check that does not apply is skipped.
Level: TypeAlias = Literal["warning", "note", "passed", "skipped"]

FEW_DISCOVERIES = 20  # a share of fewer genes says little


@dataclass(frozen=True)
class Finding:
    topic: str
    level: Level
    text: str


@dataclass(frozen=True)
class SampleChecks:
    findings: tuple[Finding, ...]
    table: pd.DataFrame  # by sample: depth and distance, as multiples of the typical sample's
    flags: pd.DataFrame  # sample, problem, detail

    @property
    def flagged(self) -> list[str]:
        return self.table.index[self.table.index.isin(self.flags["sample"])].tolist()


@dataclass(frozen=True)
class Shuffles:
    findings: tuple[Finding, ...]
    scheme: str = ""  # how the labels were shuffled
    exhaustive: bool = False  # whether no other labelling exists
    real: dict[str, int] = field(default_factory=dict)  # discoveries: "genes", then each test of gene sets
    shuffled: dict[str, list[int]] = field(default_factory=dict)  # the same, a number for each shuffle
    strongest: float | None = None  # the largest neglog10p of any gene in any shuffle
    beaten_by: pd.Series = field(default_factory=lambda: pd.Series(dtype=bool))  # by gene: is it stronger?
    is_partial: bool = False  # whether only some of the tested genes were refitted


@dataclass(frozen=True)
class LeaveOneOut:
    findings: tuple[Finding, ...]
    # By the sample left out: discoveries, and how many of the real ones are kept.
    samples: pd.DataFrame = field(default_factory=pd.DataFrame)
    genes: pd.DataFrame = field(default_factory=pd.DataFrame)  # by discovered gene: survival, leans_on
    is_partial: bool = False

    @property
    def leans_on(self) -> str | None:
        return weakest_link(self.samples, self.genes) if len(self.samples) else None


def weakest_link(samples: pd.DataFrame, genes: pd.DataFrame) -> str:
    """The sample whose loss keeps the fewest genes; among equals, the one that most genes lean on."""
    tied = samples.index[samples["kept"] == samples["kept"].min()]
    return str(genes["leans_on"].value_counts().reindex(tied, fill_value=0).idxmax())


@dataclass(frozen=True)
class Agreement:
    findings: tuple[Finding, ...]
    calls: pd.DataFrame  # the genes compared x methods, the analysis's own first

    @property
    def tallies(self) -> pd.DataFrame:
        """By method: its discoveries, and how many of them the analysis's own method shares."""
        shared = self.calls[self.calls.iloc[:, 0]]
        return pd.DataFrame({"discoveries": self.calls.sum(), "shared": shared.sum()}, dtype=np.int64)


@dataclass(frozen=True)
class ModelChecks:
    findings: tuple[Finding, ...]
    pvalue_shape: str | None  # flat, peaked or rising
    misfits: dict[str, float]  # by distribution, the share of genes that vary more than it allows
    by_length: pd.DataFrame  # bins of genes: length and log2_fold_change (medians), share_found


@dataclass(frozen=True)
class Power:
    findings: tuple[Finding, ...]
    # By plan: replicates and depth as multiples of this experiment's, and detectable_log2_fold_change.
    plans: pd.DataFrame = field(default_factory=pd.DataFrame)
    curves: pd.DataFrame = field(default_factory=pd.DataFrame)  # log2 fold changes x plans: the share found


@dataclass(frozen=True)
class Robustness:
    """The checks of a contrast that keep its labels."""

    discoveries: int
    replicates: tuple[Finding, ...]
    leave_one_out: LeaveOneOut
    agreement: Agreement
    model: ModelChecks
    power: Power


@dataclass(frozen=True)
class Checks:
    verdict: str
    findings: tuple[Finding, ...]  # of all the parts
    samples: SampleChecks
    shuffles: Shuffles
    robustness: Robustness
