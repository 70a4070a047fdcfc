"""A count matrix with its names."""

from dataclasses import dataclass

import pandas as pd

from countflow.arrays import CountArray, Floats


@dataclass(frozen=True)
class Counts:
    values: CountArray  # genes x samples
    genes: pd.DataFrame  # indexed by a unique gene_id; has symbol, length, biotype where they are known
    samples: tuple[str, ...]
    effective_lengths: Floats | None = None  # genes x samples, from transcript-level input
    notes: tuple[str, ...] = ()  # sentences for the report: what was matched, left out or inferred
    source: str = "the counts"  # for messages: the file that they came from
