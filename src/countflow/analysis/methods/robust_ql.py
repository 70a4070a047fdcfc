"""`method: robust-ql`."""

from dataclasses import dataclass

from countflow.analysis.edger import check_replicates, library_glm
from countflow.analysis.methods import edger_ql
from countflow.analysis.types import Contrast, Model, Options
from countflow.stats.robust_ql import RobustFit, fit_robust, only_equates_means, robust_test
from countflow.stats.types import Dispersions, GeneTests
from countflow.stats.winsorizing import Winsorized, winsorized


@dataclass(frozen=True)
class RobustQlFit:
    robust: RobustFit
    winsorized: Winsorized
    dispersions: Dispersions
    notes: tuple[str, ...] = ()


def fit(model: Model, options: Options) -> RobustQlFit:
    check_replicates(model)
    lowered = winsorized(library_glm(model))
    glm = lowered.applied_to(library_glm(model))
    variances = edger_ql.fit_variances(glm, options)
    robust = fit_robust(glm, variances.quasi_likelihood, lowered.variance_factors)
    return RobustQlFit(robust, lowered, variances.dispersions, _notes(len(lowered.cells), glm.counts.size))


def _notes(lowered: int, counts: int) -> tuple[str, ...]:
    note = (
        f"The test lowered {lowered:,} of the {counts:,} counts, which lay far above their replicates. So "
        "fold changes and p-values follow the typical sample, and a rise in only a few samples of a group "
        "can go unseen. Plots and mean counts show all counts as they are."
    )
    return (note,) if lowered else ()


def test(model: Model, fit: RobustQlFit, contrast: Contrast, options: Options) -> GeneTests:
    of_ratios = not only_equates_means(model.experiment.design.matrix, contrast.matrix)
    glm, weights = fit.winsorized.applied_to(library_glm(model)), model.weights(contrast)
    return robust_test(glm, fit.robust, weights, contrast.lfc_threshold, of_ratios=of_ratios)
