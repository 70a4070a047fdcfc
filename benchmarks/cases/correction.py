"""Surrogate variables, from normalised counts to two factors."""

from typing import Any

from benchmarks.harness import Case, Cohort, Data, Timer, in_python, in_r
from countflow.analysis.correction import estimate_unwanted

COHORT = Cohort(20_000, 200, "~ condition")


def estimating(*, calibrated: bool) -> Timer:
    def setup(data: Data) -> tuple[Any, ...]:
        correction = {"method": "sva", "k": 2, "calibrated": calibrated}
        model, _, options = data.modelled(filter="none", correction=correction)
        return model.experiment, model.normalization, options

    return in_python(lambda given: estimate_unwanted(*given), setup)


SVASEQ = in_r(
    "sva::svaseq(n, X, X[, 1], n.sv = 2)",
    setup="loadNamespace('sva'); n <- t(t(y) / estimateSizeFactorsForMatrix(y))[rowSums(y) > 0, ]",
)
CASES = [
    Case("sva", COHORT, estimating(calibrated=True), {"svaseq": SVASEQ}, target=10),
    Case("sva-uncalibrated", COHORT, estimating(calibrated=False), {"svaseq": SVASEQ}, target=10),
]
