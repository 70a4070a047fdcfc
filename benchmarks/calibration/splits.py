"""Pools of real samples in which nothing differs, seeded splits of them, and what is planted in a split.

Effects are planted by binomial thinning (Gerard 2020, doi:10.1186/s12859-020-3450-9), which keeps the real
noise and the real correlation between genes.
"""

import zlib
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from countflow.arrays import Floats, Mask

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
POOLS = {"human": "pickrell2010", "yeast": "schurch2016"}
LEAST_MEAN = 5
CHANGED_SHARE = 0.1
BATCH_SHARE = 0.5
BATCH_SD = 0.8  # of the batch's log2 fold changes


@dataclass(frozen=True)
class Split:
    counts: pd.DataFrame  # genes x samples
    sheet: pd.DataFrame  # `group` is a or b; `batch`, if one is planted, is x or y
    changed: Mask  # the genes that truly differ between the groups


@cache
def pool(name: str, data: Path = DATA) -> pd.DataFrame:
    """The 69 human cell lines of Pickrell et al. (2010), or the 42 clean wild-type yeast cultures of
    Schurch et al. (2016)."""
    return samples_of(data / POOLS[name], "genotype == 'WT' and bad_replicate == 'no'" * (name == "yeast"))


def samples_of(folder: Path, query: str) -> pd.DataFrame:
    """The counts of the samples that meet a condition on the sheet, or of all if it is empty."""
    counts, sheet = (
        pd.read_csv(folder / file, sep="\t", index_col=0, keep_default_na=False)
        for file in ("counts.tsv.gz", "samples.tsv")
    )
    if query:
        sheet = sheet.query(query)
    return counts.loc[counts.any(axis=1), sheet.index]


def generator(*key: object) -> np.random.Generator:
    """The same numbers for the same key, whatever was drawn before."""
    return np.random.default_rng([zlib.crc32(str(part).encode()) for part in key])


def draw(samples: pd.DataFrame, per_group: int, rng: np.random.Generator) -> Split:
    """Two groups between which nothing differs."""
    counts = samples.iloc[:, rng.choice(samples.shape[1], 2 * per_group, replace=False)]
    counts = counts[counts.mean(axis=1) >= LEAST_MEAN]
    sheet = pd.DataFrame({"group": np.repeat(["a", "b"], per_group)}, counts.columns)
    return Split(counts, sheet, np.zeros(len(counts), bool))


def numbered_split(name: str, per_group: int, number: int, data: Path) -> tuple[Split, np.random.Generator]:
    """The same in every benchmark, with the generator for what is planted in it."""
    rng = generator("split", name, per_group, number)
    return draw(pool(name, data), per_group, rng), rng


def thin(
    counts: pd.DataFrame, genes: Mask, log2_changes: Floats, side: Mask, rng: np.random.Generator
) -> pd.DataFrame:
    """Make `genes` higher by `log2_changes` in the samples of `side`, by dropping reads of the lower side."""
    values = counts.to_numpy(copy=True)
    values[genes] = rng.binomial(
        values[genes], 2 ** np.minimum(np.outer(log2_changes, np.where(side, 1, -1)), 0)
    )
    return pd.DataFrame(values, counts.index, counts.columns)


def some_genes(count: int, share: float, rng: np.random.Generator) -> Mask:
    return rng.permutation(count) < int(count * share)


def plant_changes(
    split: Split, rng: np.random.Generator, share: float = CHANGED_SHARE, *, all_up: bool = False
) -> Split:
    """Log2 fold changes between the groups: standard normal, and moved half a unit away from zero."""
    changed = some_genes(len(split.counts), share, rng)
    changes = rng.standard_normal(changed.sum())
    if all_up:
        changes = np.abs(changes)
    in_b = (split.sheet["group"] == "b").to_numpy()
    counts = thin(split.counts, changed, changes + np.sign(changes) / 2, in_b, rng)
    return replace(split, counts=counts, changed=split.changed | changed)


def plant_batch(split: Split, rng: np.random.Generator, *, confounded: bool) -> Split:
    """A batch that holds half of each group (1 of 3), or a sixth of a and five sixths of b (1 and 2 of 3)."""
    size = len(split.sheet) // 2
    few = max(size // 6, 1)
    in_a, in_b = (few, size - few) if confounded else (size // 2, size // 2)
    in_y = np.r_[np.arange(size) < in_a, np.arange(size) < in_b]
    affected = some_genes(len(split.counts), BATCH_SHARE, rng)
    counts = thin(split.counts, affected, rng.normal(0, BATCH_SD, affected.sum()), in_y, rng)
    return replace(split, counts=counts, sheet=split.sheet.assign(batch=np.where(in_y, "y", "x")))


def scenarios(pool_name: str, per_group: int, number: int, data: Path = DATA) -> dict[str, Split]:
    """One numbered split: as it is, with changes, and with changes and either kind of batch."""
    unchanged, rng = numbered_split(pool_name, per_group, number, data)
    changed = plant_changes(unchanged, rng)
    return {
        "nothing": unchanged,
        "changes": changed,
        "balanced": plant_batch(changed, rng, confounded=False),
        "confounded": plant_batch(changed, rng, confounded=True),
    }
