"""A seeded simulator of bulk RNA-seq experiments whose truth is known.

Counts are negative binomial. Genes' means are log-normal, and dispersions scatter around a trend that falls
with the mean. Half the samples are treated, which changes some genes. Batches and subjects shift every gene.
"""

import gzip
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from countflow.arrays import CountArray, Floats, Integers
from countflow.files import PathLike

# Chosen to resemble experiments on cell lines. Spreads are standard deviations of natural logs.
MEAN_COUNT = 500
ABUNDANCE_SPREAD = 2.0
DEPTH_SPREAD = 0.25
BATCH_SPREAD = 0.3
SUBJECT_SPREAD = 0.25
DISPERSION_SPREAD = 0.5
ASYMPTOTIC_DISPERSION = 0.04
EXTRA_POISSON = 1.0
MEDIAN_LENGTH = 2000
LENGTH_SPREAD = 0.7
SMALLEST_LOG2_CHANGE = 0.5
MEAN_EXTRA_LOG2_CHANGE = 0.8
SET_SIZES = (15, 80)
CHANGED_SHARE_OF_SET = 0.5
SETS_PER_ENRICHED_PAIR = 12
# Counts are drawn in blocks of genes, to bound memory. Other sizes would give a seed other counts.
GENES_PER_STEP = 64
STEPS_TIMES_SAMPLES = 1024


@dataclass(frozen=True)
class Simulation:
    counts: pd.DataFrame  # genes x samples
    samples: pd.DataFrame  # condition; batch and subject where they were asked for
    genes: pd.DataFrame  # symbol, length, and the truth: mean, dispersion, log2_fold_change
    gene_sets: dict[str, tuple[str, ...]]  # named UP_, DOWN_ or RANDOM_


def simulate(
    *,
    genes: int = 2000,
    samples: int = 12,
    seed: int = 0,
    changed: float = 0.1,
    batches: int = 1,
    paired: bool = False,
    depth: float | None = None,
    sets: int = 60,
) -> Simulation:
    """`changed` is the share of genes that treatment changes; `depth` is a typical library's size."""
    gene_rng, count_rng, set_rng = np.random.default_rng(seed).spawn(3)
    truth = _genes(gene_rng, genes, changed, depth or MEAN_COUNT * genes)
    treated, subject = np.arange(samples) % 2, np.arange(samples) // 2
    sheet = pd.DataFrame({"condition": np.where(treated, "treated", "control")})
    sheet.index = _numbered("S", samples, "sample")
    shifts: list[tuple[Integers, float]] = []
    if batches > 1:
        sheet["batch"] = [f"b{number + 1}" for number in subject % batches]
        shifts.append((subject % batches, BATCH_SPREAD))
    if paired:
        sheet["subject"] = _numbered("P", subject[-1] + 1, "subject")[subject]
        shifts.append((subject, SUBJECT_SPREAD))
    counts = _counts(count_rng, truth, treated, shifts)
    return Simulation(
        pd.DataFrame(counts, truth.index, sheet.index.rename(None), copy=False),
        sheet,
        truth,
        _gene_sets(set_rng, truth["log2_fold_change"], sets),
    )


def write_simulation(simulation: Simulation, folder: PathLike) -> None:
    """Write counts.tsv.gz, samples.tsv, genes.tsv, sets.gmt and truth.tsv."""
    target = Path(folder)
    target.mkdir(parents=True, exist_ok=True)
    with gzip.GzipFile(target / "counts.tsv.gz", "wb", compresslevel=1, mtime=0) as file:
        simulation.counts.to_csv(file, sep="\t")
    simulation.samples.to_csv(target / "samples.tsv", sep="\t")
    annotation = ["symbol", "length"]
    simulation.genes[annotation].to_csv(target / "genes.tsv", sep="\t")
    simulation.genes.drop(columns=annotation).to_csv(target / "truth.tsv", sep="\t", float_format="%.4g")
    lines = (
        "\t".join([name, "simulated", *members]) + "\n" for name, members in simulation.gene_sets.items()
    )
    (target / "sets.gmt").write_text("".join(lines), encoding="utf-8")


def _numbered(prefix: str, count: int, name: str, digits: int = 2) -> pd.Index:
    width = max(digits, len(str(count)))
    return pd.Index([f"{prefix}{number:0{width}}" for number in range(1, count + 1)], name=name)


def _genes(rng: np.random.Generator, count: int, changed: float, depth: float) -> pd.DataFrame:
    abundance = rng.lognormal(0, ABUNDANCE_SPREAD, count)
    mean = abundance / abundance.sum() * depth
    trend = ASYMPTOTIC_DISPERSION + EXTRA_POISSON / np.maximum(mean, 1)
    size = SMALLEST_LOG2_CHANGE + rng.exponential(MEAN_EXTRA_LOG2_CHANGE, count)
    change = size * rng.choice([-1, 1], count)
    columns = {
        "symbol": [f"SIM{number + 1}" for number in range(count)],
        "length": np.ceil(MEDIAN_LENGTH * rng.lognormal(0, LENGTH_SPREAD, count)).astype(np.int64),
        "mean": mean,
        "dispersion": trend * rng.lognormal(0, DISPERSION_SPREAD, count),
        "log2_fold_change": np.where(rng.permutation(count) < round(changed * count), change, 0.0),
    }
    return pd.DataFrame(columns, _numbered("G", count, "gene_id", digits=5))


def _counts(
    rng: np.random.Generator, truth: pd.DataFrame, treated: Integers, shifts: list[tuple[Integers, float]]
) -> CountArray:
    counts = np.empty((len(truth), len(treated)), np.int32)
    log_depth = rng.normal(0, DEPTH_SPREAD, len(treated))
    mean, dispersion, change = (
        truth[[name]].to_numpy() for name in ("mean", "dispersion", "log2_fold_change")
    )
    size = max(1, STEPS_TIMES_SAMPLES // len(treated)) * GENES_PER_STEP
    for rows in (slice(start, start + size) for start in range(0, len(counts), size)):
        log_ratio: Floats = log_depth + np.log(2) * change[rows] * (treated - 0.5)
        for groups, spread in shifts:
            log_ratio += rng.normal(0, spread, (len(log_ratio), groups.max() + 1))[:, groups]
        rate = rng.gamma(1 / dispersion[rows], mean[rows] * np.exp(log_ratio) * dispersion[rows])
        counts[rows] = np.minimum(rng.poisson(rate), np.iinfo(np.int32).max)
    return counts


def _gene_sets(rng: np.random.Generator, change: pd.Series, count: int) -> dict[str, tuple[str, ...]]:
    pools = {"UP": np.flatnonzero(change > 0), "DOWN": np.flatnonzero(change < 0)}
    ids = change.index.to_numpy()
    sets = {}
    for number in range(count):
        size = min(int(rng.integers(*SET_SIZES)), len(ids))
        kind = {0: "UP", 1: "DOWN"}.get(number % SETS_PER_ENRICHED_PAIR, "RANDOM")
        pool = pools.get(kind, np.empty(0, np.int64))
        planted = rng.choice(pool, min(len(pool), round(CHANGED_SHARE_OF_SET * size)), replace=False)
        members = np.union1d(planted, rng.choice(len(ids), size - len(planted), replace=False))
        sets[f"{kind if len(planted) else 'RANDOM'}_{number + 1}"] = tuple(ids[members])
    return sets
