"""`deseq2`, and the shrinkage and transforms that DESeq2's users know."""

from pathlib import Path
from typing import Any

from benchmarks.harness import (
    AIRWAY,
    SIZES,
    Case,
    Cohort,
    Data,
    Timer,
    counts_to_table,
    in_python,
    in_r,
    printed_seconds,
)
from countflow.analysis.results import run_tests
from countflow.analysis.shrink import shrunken_fold_changes
from countflow.analysis.steps import fit_model
from countflow.analysis.transform import transform

SMALL, LARGE = SIZES[:2]
DATA_SET = "DESeqDataSetFromMatrix(y, s, design)"
FITTED = f"d <- DESeq({DATA_SET})"
# apeglm is not packaged for Debian. Where both were timed, it took this share of DESeq2's fit of 12 samples.
APEGLM_SHARE = 0.65


def pydeseq2(data: Data) -> float:
    script = Path(__file__).parents[1] / "peers" / "time_pydeseq2.py"
    return printed_seconds(["uv", "run", "--script", str(script), data.design, *data.contrast], data)


def shrinking(kind: str) -> Timer:
    def setup(data: Data) -> tuple[Any, ...]:
        model, contrast, options = data.modelled(method="deseq2", shrink=kind)
        given = model, fit_model(model, options), contrast
        tested = run_tests(*given, options)
        return *given, tested.tests, tested.means[:, 0], options

    return in_python(lambda given: shrunken_fold_changes(*given), setup)


def transforming(kind: str) -> Timer:
    def setup(data: Data) -> tuple[Any, ...]:
        model, _, options = data.modelled(method="deseq2", transform=kind)
        return model, options

    return in_python(lambda given: transform(*given), setup)


R_WALD = in_r(f"results(DESeq({DATA_SET}))")
WALD_PEERS = {"DESeq2": R_WALD, "PyDESeq2": pydeseq2}
R_LRT = in_r(f"results(DESeq({DATA_SET}, test = 'LRT', reduced = ~ batch + age))")
SIZED = f"d <- estimateSizeFactors({DATA_SET})"

CASES = [
    *(Case("deseq2", size, counts_to_table(method="deseq2"), WALD_PEERS, 50) for size in SIZES),
    Case("deseq2", AIRWAY, counts_to_table(method="deseq2"), {"DESeq2": R_WALD}),
    Case(
        "deseq2, likelihood ratio",
        SMALL,
        counts_to_table(method={"method": "deseq2", "test": "lrt"}),
        {"DESeq2": R_LRT},
        5,
    ),
    Case(
        "shrink: apeglm",
        SMALL,
        shrinking("apeglm"),
        {"apeglm (estimated)": lambda data: APEGLM_SHARE * R_WALD(data)},
        5,
    ),
    Case(
        "shrink: normal",
        SMALL,
        shrinking("normal"),
        {"DESeq2": in_r("lfcShrink(d, ncol(X), type = 'normal')", FITTED)},
        5,
    ),
    Case("vst", LARGE, transforming("vst"), {"DESeq2": in_r("vst(d)", SIZED)}, 5),
    Case("rlog", SMALL, transforming("rlog"), {"DESeq2": in_r("rlog(d)", SIZED)}, 5),
    Case(
        "deseq2",
        Cohort(35_000, 57, "~ batch * age + condition", seed=7),
        counts_to_table(method="deseq2"),
        {"DESeq2": R_WALD},
    ),
]
