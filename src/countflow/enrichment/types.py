"""The enrichment of one contrast. Importing this module loads no kernel."""

from dataclasses import dataclass

import pandas as pd

from countflow.arrays import Floats

# method: its title, what `effect` is, and the question that it answers
METHOD_WORDS = {
    "camera": (
        "camera",
        "t statistic",
        "Do the set's genes move further than the other genes, given that they vary together?",
    ),
    "ora": (
        "Over-representation",
        "fold enrichment",
        "Does the set hold more significant genes than its share?",
    ),
    "ora-depletion": (
        "Depletion",
        "fold enrichment",
        "Does the set hold fewer significant genes than its share?",
    ),
    "goseq": (
        "goseq",
        "fold enrichment",
        "Does the set hold more significant genes than the lengths of its genes explain?",
    ),
    "gsea": ("GSEA", "normalised enrichment score", "Do the set's genes gather at one end of the ranking?"),
    "fry": ("fry", "t statistic", "Do the set's genes change at all, on average?"),
    "gage": ("GAGE", "mean t statistic", "Do the set's fold changes differ from those of all genes?"),
}


@dataclass(frozen=True)
class LengthBias:
    """Each (bins,), for bins of equally many genes."""

    lengths: Floats  # the median
    shares: Floats  # of significant genes
    fitted: Floats


@dataclass(frozen=True)
class Enrichment:
    table: pd.DataFrame  # enrichment.tsv: by method, the leading one first, and then the best set first
    leading_method: str
    calibrated: bool  # whether the leading method rarely calls a set where nothing differs
    ranking: pd.Series | None  # the signed statistic by gene id, descending
    length_bias: dict[str, LengthBias]  # by direction
    notes: tuple[str, ...] = ()
