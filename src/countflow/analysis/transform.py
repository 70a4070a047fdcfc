"""The `transform` step: the tested genes on a log2-like scale, for plots and export."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from countflow.analysis.types import Model, Options
from countflow.arrays import Floats
from countflow.stats.deseq2_dispersions import MIN_FITTED_MEAN
from countflow.stats.expression import log_cpm
from countflow.stats.glm import Glm
from countflow.stats.transforms import regularized_log, variance_stabilized
from countflow.threads import in_single_precision


def _values_of(method: str, model: Model, design: Floats) -> Callable[[slice], Floats]:
    if method == "logcpm":
        return lambda rows: log_cpm(model.counts[rows], model.normalization.by_library.of(rows))
    glm = Glm(model.counts, design, model.normalization.by_size_factor, MIN_FITTED_MEAN)
    return regularized_log(glm) if method == "rlog" else variance_stabilized(glm)


def transform(model: Model, options: Options) -> NDArray[np.float32]:
    """Tested genes x samples. A blind transform does not know the design, and so cannot favour it."""
    design = model.matrix
    if options["transform"]["blind"] or design.shape[1] >= len(design):
        design = np.ones((len(design), 1))
    return in_single_precision(_values_of(options["transform"]["method"], model, design), model.counts.shape)
