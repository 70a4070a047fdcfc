"""The checks of a contrast that keep its labels, as one step."""

from countflow.analysis.types import ContrastResult, Model, Options
from countflow.checks.agreement import compare_methods
from countflow.checks.leave_one_out import leave_one_out
from countflow.checks.model import check_model
from countflow.checks.power import assess_power
from countflow.checks.refits import discovered
from countflow.checks.replicates import missing_replicates
from countflow.checks.types import Robustness
from countflow.counts import Counts
from countflow.stats.types import Dispersions


def check_robustness(
    counts: Counts,
    model: Model,
    dispersions: Dispersions,
    result: ContrastResult,
    options: Options,
    share: float = 1,
) -> Robustness:
    """`share` is the contrast's part of the budget for refits."""
    return Robustness(
        int(discovered(result, options).sum()),
        missing_replicates(model.experiment.design, result.contrast),
        leave_one_out(counts, model, result, options, share),
        compare_methods(model, result, options, share),
        check_model(model, dispersions, result, options),
        assess_power(model, dispersions, result, options),
    )
