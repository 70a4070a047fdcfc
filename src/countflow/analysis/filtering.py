"""The `filter` step: which genes an analysis tests."""

import numpy as np
import pandas as pd

from countflow.analysis.types import Design, Options
from countflow.arrays import CountArray, Floats, Mask
from countflow.counts import Counts
from countflow.errors import InputError, listed
from countflow.stats.filtering import filter_by_cpm, filter_by_expression, filter_by_total
from countflow.stats.margins import of_samples


def check_libraries(counts: Counts, library_sizes: Floats) -> None:
    """Refuse an empty library, and a stated size that cannot be true."""
    largest, samples = of_samples(np.maximum, counts.values), pd.Index(counts.samples)
    if not largest.all():
        raise InputError(
            f"{counts.source}: there are no reads at all in {listed(samples[largest == 0])}. "
            "Check the counts, or leave such samples out with `exclude`."
        )
    if (too_small := library_sizes < largest).any():
        first = int(too_small.argmax())
        raise InputError(
            f"library_size: sample '{samples[first]}' is given a library of {library_sizes[first]:g}, "
            f"but one of its genes alone has {largest[first]:,.0f} reads. "
            "Give library sizes in reads, not in millions or as factors."
        )


def passes_filter(values: CountArray, design: Design, library_sizes: Floats, options: Options) -> Mask:
    """values: genes x the design's samples. The library sizes are the user's, or the totals of all genes."""
    rule = options["filter"]
    match rule["method"]:
        case "auto":
            passed = filter_by_expression(values, design.matrix, library_sizes)
        case "min_total":
            passed = filter_by_total(values, rule["min_total"])
        case "min_cpm":
            passed = filter_by_cpm(values, library_sizes, rule["min_cpm"], rule["min_samples"])
        case _:
            passed = np.ones(len(values), bool)
    if not passed.any():
        raise InputError(
            f"None of the {len(values):,} genes passes the filter `{rule['method']}` in these "
            f"{values.shape[1]} samples, whose median library has {np.median(library_sizes):,.0f} reads. "
            "Check that the values are read counts, or choose a milder `filter`, such as {min_total: 10}."
        )
    return passed
