"""Simulated counts with a batch in chosen samples, for the tests of corrections."""

import numpy as np
import pandas as pd
from analyses import Analysis


def simulated(batch=(0,) * 12, genes=2000, changed_share=0.1, depth_sd=0.3):
    """Counts, the sheet, and which genes differ between the groups: a is the first half of the samples."""
    rng, batch = np.random.default_rng(1), np.array(batch)
    in_b = np.arange(len(batch)) >= len(batch) / 2
    changed = rng.random(genes) < changed_share
    effects = np.outer(changed * rng.choice([-0.8, 0.8], genes), in_b)
    effects += np.outer((rng.random(genes) < 0.5) * rng.normal(0, 0.7, genes), batch)
    means = np.exp(rng.normal(5, 1.2, (genes, 1)) + rng.normal(0, depth_sd, len(batch)) + effects)
    sizes = 1 / rng.lognormal(np.log(0.04), 0.5, (genes, 1))
    names = [f"s{number:03}" for number in range(len(batch))]
    counts = rng.negative_binomial(sizes, sizes / (sizes + means))
    sheet = pd.DataFrame({"group": np.where(in_b, "b", "a"), "batch": np.where(batch, "y", "x")}, names)
    return pd.DataFrame(counts, [f"g{number}" for number in range(genes)], names), sheet, changed


def analysed(counts, samples, design="~ group", contrast=("group", "b", "a"), **options):
    return Analysis(counts, samples, design, contrast, **options)


def r_squared(factors, column):
    return np.corrcoef(factors[:, 0], column)[0, 1] ** 2
