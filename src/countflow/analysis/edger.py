"""What edgeR's methods and `deseq1` share: the meaning of the `dispersion` options."""

from collections.abc import Callable

import numpy as np

from countflow.analysis.types import Model, Options
from countflow.errors import InputError
from countflow.stats.edger_dispersion import EdgerDispersions
from countflow.stats.glm import Glm
from countflow.stats.types import Dispersions


def library_glm(model: Model) -> Glm:
    return Glm(model.counts, model.matrix, model.normalization.by_library)


def wants_trend(options: Options) -> bool:
    return options["dispersion"]["trend"] not in ("none", "mean")


def check_replicates(model: Model) -> None:
    """A config is checked for this before any fit, but a refit with fewer samples is not."""
    samples, coefficients = model.matrix.shape
    if samples <= coefficients:
        raise InputError(
            f"The design has {coefficients} coefficients for {samples} samples, which leaves no replicates "
            "to estimate dispersions from. Add samples, or simplify the design."
        )


def stated_dispersions(model: Model, value: float) -> tuple[Dispersions, tuple[str, ...]]:
    stated = np.full(len(model.counts), float(value))
    note = f"The dispersion was stated as {value:g}, not estimated. The p-values are only as right as it is."
    return Dispersions(np.full(len(stated), np.nan), stated, stated), (note,)


def chosen_dispersions(
    model: Model, options: Options, estimate: Callable[..., EdgerDispersions]
) -> tuple[Dispersions, tuple[str, ...]]:
    """With notes for the reader. `estimate` takes the keywords `prior_df` and `trended`."""
    asked = options["dispersion"]
    if asked["value"] is not None:
        return stated_dispersions(model, asked["value"])
    check_replicates(model)
    use = asked["use"] or "tagwise"
    found = estimate(prior_df=asked["prior_df"], trended=wants_trend(options) and use != "common")
    note = f"The common dispersion is {found.common:.3g}, a biological variation of {found.common**0.5:.0%}."
    final = found.tagwise if use == "tagwise" else found.trended
    return Dispersions(found.gene_wise, found.trended, final), (note,)
