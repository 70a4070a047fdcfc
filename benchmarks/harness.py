"""What a speed case is made of: data, our function, and the peers that do the same work."""

import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from countflow import differential_expression
from countflow.analysis.steps import build_model
from countflow.analysis.types import Contrast, Model, Options
from countflow.config import resolve_analysis
from countflow.config.validate import plan_analysis
from countflow.inputs.counts import counts_from_frame
from countflow.inputs.sheet import sheet_from_frame
from countflow.simulate import simulate

SHARED = Path(__file__).resolve().parents[2] / "shared"
SETS = SHARED / "data" / "genesets"
AIRWAY_WITH_GO = {  # a whole config
    "counts": str(SHARED / "data/airway/counts.tsv.gz"),
    "samples": str(SHARED / "data/airway/samples.tsv"),
    "genes": str(SETS / "Homo_sapiens.gene_info.gz"),
    "gene_sets": {
        "GO": {"ontology": str(SETS / "go-basic.obo.gz"), "annotation": str(SETS / "human.gaf.gz")}
    },
    "analyses": {"main": {"design": "~ cell + dex", "contrasts": {"dex": ["dex", "trt", "untrt"]}}},
}
REPEAT_UNTIL_SECONDS = 2  # short work is repeated, and its best time counts
MOST_REPEATS = 7


class UnavailableError(Exception):
    """A peer or a data set is not on this machine."""


@dataclass
class Data:
    counts: pd.DataFrame
    samples: pd.DataFrame
    design: str  # the column compared comes last
    contrast: list[str]

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        scratch = tempfile.TemporaryDirectory(prefix="countflow-benchmark-")
        self.counts.to_csv(Path(scratch.name, "counts.tsv"), sep="\t")
        self.samples.to_csv(Path(scratch.name, "samples.tsv"), sep="\t")
        return scratch

    @property
    def folder(self) -> Path:
        """Holds counts.tsv and samples.tsv."""
        return Path(self._scratch.name)

    @cached_property
    def matrix(self) -> np.ndarray:
        """The design matrix, for peers that take one."""
        from formulaic import model_matrix

        return model_matrix(self.design, self.samples).to_numpy(float)

    def modelled(self, **options: Any) -> tuple[Model, Contrast, Options]:
        """Filtered, normalised and corrected, for the cases that time one step."""
        sheet = sheet_from_frame(self.samples)
        raw = {"design": self.design, "contrasts": {"c": self.contrast}, **options}
        plan = plan_analysis(sheet, resolve_analysis(raw))
        model = build_model(counts_from_frame(self.counts, sheet), plan.design, plan.options)
        return model, plan.contrasts["c"], plan.options


@dataclass(frozen=True)
class Cohort:
    """Simulated. The columns are condition, batch, age and subject, which joins each two samples."""

    genes: int
    samples: int
    design: str = "~ batch + age + condition"
    seed: int = 1

    def __str__(self) -> str:
        size = f"{self.samples // 2:,} pairs" if "subject" in self.design else f"{self.samples:,}"
        return f"{self.genes:,} x {size}"

    def load(self) -> Data:
        made = simulate(
            genes=self.genes, samples=self.samples, seed=self.seed, batches=min(4, self.samples // 3)
        )
        sheet = made.samples.copy()
        sheet["age"] = np.random.default_rng(self.seed).normal(size=self.samples).round(3)
        sheet["subject"] = "p" + sheet.groupby("condition").cumcount().astype(str)
        return Data(made.counts, sheet, self.design, ["condition", "treated", "control"])


@dataclass(frozen=True)
class Public:
    """A real experiment in ../shared/data."""

    name: str
    design: str
    contrast: tuple[str, str, str]

    def __str__(self) -> str:
        return self.name

    def load(self) -> Data:
        folder = SHARED / "data" / self.name
        if not folder.is_dir():
            raise UnavailableError(f"{folder} is missing")
        counts, samples = (
            pd.read_csv(folder / name, sep="\t", index_col=0) for name in ("counts.tsv.gz", "samples.tsv")
        )
        return Data(counts, samples, self.design, list(self.contrast))


AIRWAY = Public("airway", "~ cell + dex", ("dex", "trt", "untrt"))
PAIRS = Cohort(20_000, 40, "~ subject + condition")
SIZES = (Cohort(20_000, 12), Cohort(20_000, 200), Cohort(20_000, 1000), PAIRS)

# Takes the data and returns the seconds that the work took.
Timer = Callable[[Data], float]


@dataclass(frozen=True)
class Case:
    name: str
    data: Cohort | Public
    ours: Timer
    peers: Mapping[str, Timer]
    target: float | None = None  # times the fastest peer


def in_python(
    work: Callable[[Any], object], setup: Callable[[Data], Any] = lambda data: data, *, warm: bool = True
) -> Timer:
    """Times `work(setup(data))`, without the setup. If `warm`, a first call is not counted."""

    def timer(data: Data) -> float:
        prepared, times = setup(data), []
        if warm:
            work(prepared)
        while sum(times) < REPEAT_UNTIL_SECONDS and len(times) < MOST_REPEATS:
            start = time.perf_counter()
            work(prepared)
            times.append(time.perf_counter() - start)
        return min(times)

    return timer


def counts_to_table(**options: Any) -> Timer:
    """Our whole API call. The peers' tests do not shrink fold changes, so that is a case of its own."""
    options = {"shrink": "none", **options}
    return in_python(
        lambda data: differential_expression(data.counts, data.samples, data.design, data.contrast, **options)
    )


def printed_seconds(command: list[str], data: Data) -> float:
    """Runs a peer in the data's folder. The last word that it prints is its time."""
    try:
        ran = subprocess.run(command, cwd=data.folder, capture_output=True, text=True)
    except FileNotFoundError as error:
        raise UnavailableError(f"{command[0]} is not installed") from error
    if ran.returncode:
        raise UnavailableError(ran.stderr.strip())
    return float(ran.stdout.split()[-1])


def in_r(work: str, setup: str = "") -> Timer:
    """Times R code that may use the counts `y`, the sheet `s`, the formula `design` and its matrix `X`."""

    def timer(data: Data) -> float:
        column, _, reference = data.contrast
        script = f"""
            suppressMessages({{library(DESeq2); library(edgeR)}})
            y <- as.matrix(read.delim("counts.tsv", row.names = 1, check.names = FALSE))
            s <- read.delim("samples.tsv", row.names = 1, stringsAsFactors = TRUE)
            s${column} <- relevel(s${column}, "{reference}")
            design <- {data.design}; X <- model.matrix(design, s)
            suppressMessages({{ {setup} }})
            times <- c()
            while (sum(times) < {REPEAT_UNTIL_SECONDS} && length(times) < {MOST_REPEATS})
                times <- c(times, system.time(suppressMessages({{ {work} }}))[["elapsed"]])
            cat("\\n", min(times))
        """
        (data.folder / "peer.R").write_text(script)
        return printed_seconds(["Rscript", "peer.R"], data)

    return timer
