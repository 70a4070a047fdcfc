"""What the validations of the checks share: real comparisons, and one analysis of a split."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.calibration.analyses import prepared
from benchmarks.calibration.splits import Split
from countflow.analysis.results import evaluate_contrast
from countflow.analysis.steps import fit_model
from countflow.analysis.types import ContrastResult, Model, Options
from countflow.stats.types import Dispersions

FIRST_SPLIT = 5000  # the rules were developed on splits with lower numbers


@cache
def table(data: Path, name: str, kind: str) -> pd.DataFrame:
    return pd.read_csv(data / name / kind, sep="\t", index_col=0, keep_default_na=False, na_values=["NA"])


def mutant_against_wild_type(data: Path, per_group: int, rng: np.random.Generator) -> Split:
    """Clean yeast cultures of Schurch et al. (2016). Which genes differ is not known, and left False."""
    counts, sheet = (table(data, "schurch2016", kind) for kind in ("counts.tsv.gz", "samples.tsv"))
    clean = sheet[sheet["bad_replicate"] == "no"].groupby("genotype").groups
    names = np.concatenate([rng.choice(clean[name], per_group, replace=False) for name in ("WT", "Snf2")])
    groups = pd.DataFrame({"group": np.repeat(["a", "b"], per_group)}, names)
    return Split(counts[names], groups, np.zeros(len(counts), bool))


def analysed(split: Split, **given: Any) -> tuple[Model, Dispersions, ContrastResult, Options]:
    ready = prepared(split, shrink="none", **given)
    fit = fit_model(ready.model, ready.options)
    result = evaluate_contrast(ready.model, fit, ready.contrast, ready.options)
    return ready.model, fit.dispersions, result, ready.options


def print_shares(rows: pd.DataFrame) -> None:
    """The mean of each measure in percent, and the number of splits behind it."""
    cells = rows.groupby(["measure", "pool", "per_group"], sort=False)["value"].agg(["mean", "size"])
    text = cells.apply(lambda cell: f"{100 * cell['mean']:.1f} ({cell['size']:.0f})", axis=1)
    print(text.unstack(["pool", "per_group"]).reindex(rows["measure"].unique()).fillna("").to_string())
