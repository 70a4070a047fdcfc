"""The sex in the sample sheet against XIST and the Y chromosome's genes, in people and mice."""

import numpy as np
import pandas as pd

from countflow.analysis.types import Experiment
from countflow.arrays import Floats
from countflow.checks.types import Finding
from countflow.inputs.identifiers import without_version
from countflow.wording import counted

# Symbols, in either case, with their Ensembl ids. These Y genes are expressed in nearly every tissue.
XIST = ("XIST", "ENSG00000229807", "ENSMUSG00000086503")
Y_GENES = (
    *("RPS4Y1", "ENSG00000129824"),
    *("EIF1AY", "ENSG00000198692"),
    *("USP9Y", "ENSG00000114374"),
    *("DDX3Y", "ENSG00000067048", "ENSMUSG00000069045"),
    *("KDM5D", "ENSG00000012817", "ENSMUSG00000056673"),
    *("UTY", "ENSG00000183878", "ENSMUSG00000068457"),
    *("EIF2S3Y", "ENSMUSG00000069049"),
)
COLUMNS = ("sex", "gender")
SPELLINGS = {"m": "male", "male": "male", "man": "male", "f": "female", "female": "female", "woman": "female"}
LEAST_CPM = 10  # of a marker that is on
# Of the level in the samples that have a marker on. Stray reads stay far below the second.
ON, OFF = 0.2, 0.05
TOPIC = "sex"


def check_sex(experiment: Experiment) -> tuple[dict[str, str], list[Finding]]:
    """The samples that disagree with the sheet, each with a detail; and where none does, what was checked."""
    samples = experiment.design.samples
    columns = [column for column in samples if str(column).casefold() in COLUMNS]
    if not columns:
        return {}, []
    stated = samples[columns].apply(
        lambda cells: cells.astype(str).str.casefold().map(SPELLINGS).astype("str")
    )
    sexes = pd.DataFrame({"stated": stated[stated.count().idxmax()], "seen": expressed_sex(experiment)})
    if sexes["stated"].isna().all():
        text = f"Sex was not checked: '{columns[0]}' does not say male or female (or M and F)."
        return {}, [Finding(TOPIC, "skipped", text)]
    if (known := sexes.dropna()).empty:
        text = "Sex was not checked: XIST and the Y genes of human or mouse were not found, or do not tell."
        return {}, [Finding(TOPIC, "skipped", text)]
    wrong = known[known["stated"] != known["seen"]]
    details = {
        str(name): f"listed as {listed}, but looks {seen}" for name, listed, seen in wrong.itertuples()
    }
    text = (
        f"The sheet's sex agrees with XIST and the Y genes in the {counted(len(known), 'sample')} that tell."
    )
    return details, [] if details else [Finding(TOPIC, "passed", text)]


def expressed_sex(experiment: Experiment) -> pd.Series:
    """Male, female or NaN for each sample."""
    y, xist = _relative_level(experiment, Y_GENES), _relative_level(experiment, XIST)
    # A male cell line or tumour may have lost its Y, so XIST must agree wherever it is measured.
    female = np.where(np.isnan(xist), (y < OFF) & (y > ON).any(), (xist > ON) & ~(y >= OFF))
    sex = pd.Series(np.nan, experiment.design.samples.index, "str")
    return sex.mask((y > ON) & ~(xist > ON), "male").mask(female, "female")


def _relative_level(experiment: Experiment, names: tuple[str, ...]) -> Floats:
    """NaN if these genes have no read at all, as when the annotation lacks them."""
    total = np.zeros(len(experiment.library_sizes))
    for counts in (experiment.counts, experiment.left_out):
        if len(counts.genes):
            chosen = without_version(counts.genes.index).str.upper().isin(names)
            if "symbol" in counts.genes:
                chosen |= counts.genes["symbol"].astype("str").str.upper().isin(names).to_numpy()
            total += counts.values[chosen].sum(axis=0, dtype=float)
    cpm = 1e6 * total / experiment.library_sizes
    on = cpm >= max(LEAST_CPM, OFF * cpm.max())
    return cpm / np.median(cpm[on]) if on.any() else np.full(len(cpm), 0 if total.any() else np.nan)
