"""Samples that deserve a look, judged on the counts before any correction."""

from collections.abc import Iterator
from math import prod

import numpy as np
import pandas as pd

from countflow.analysis.design_columns import levels_of
from countflow.analysis.relabelling import codes_of
from countflow.analysis.sample_views import surveyed_genes
from countflow.analysis.tables import normalized_means
from countflow.analysis.types import Design, Model
from countflow.arrays import Floats, Integers, Mask
from countflow.checks.omitted import omitted_columns
from countflow.checks.sex import check_sex
from countflow.checks.types import Finding, SampleChecks
from countflow.stats.odd_samples import OUTLYING, outlier_distances, repeated_libraries
from countflow.stats.swaps import likely_swaps
from countflow.wording import joined, percent

WELL_COUNTED = 50  # a mean at which counting noise no longer hides how a sample differs
FEWEST_GENES = 100
TOP_GENES = 500  # the most variable, as in the PCA, or the most expressed
PRIOR_COUNT, PRIOR_COUNT_FOR_LABELS = 2, 10  # the larger keeps noisy faint genes from seeming most variable
SHALLOW = 0.2  # of the median library
AMPLE = 10_000_000  # reads; such a library is not shallow, however deep the others
MOST_LABELS = 2000  # combinations of levels; beyond it, only those that occur are tried
TOPIC = "samples"
# Each problem's sentence in the verdict.
ADVICE = {
    "swap": "Labels may be swapped: {}. Check your records before you trust the result.",
    "duplicate": "The same counts were given more than once: {}. `exclude` the copies.",
    "technical replicate": "Some samples differ by counting noise alone, like lanes of one library: {}. "
    "If they are, sum them with `collapse`, or the p-values will be far too small.",
    "sex": "The sheet's sex disagrees with XIST and the Y genes: {}. Check for a mix-up.",
    "outlier": "Outlying: {}. Look for a technical cause, and use `exclude` if you find one.",
    "shallow": "Far fewer reads than the rest: {}. Consider more sequencing, or `exclude`.",
}
Flag = tuple[str, str, str]  # sample, problem, and a detail for the reader


def check_samples(model: Model) -> SampleChecks:
    design, libraries = model.experiment.design, model.experiment.library_sizes
    names = design.samples.index
    table = pd.DataFrame({"depth": libraries / np.median(libraries), "distance": np.nan}, names)
    wrong_sex, of_sex = check_sex(model.experiment)
    flags = [
        *((name, "sex", detail) for name, detail in wrong_sex.items()),
        *(
            (str(name), "shallow", f"{percent(depth)} of the typical library")
            for name, depth in table["depth"][(table["depth"] < SHALLOW) & (libraries < AMPLE)].items()
        ),
    ]
    means = normalized_means(model)[:, 0]
    ranked = np.argsort(-means, kind="stable")[: max(int((means >= WELL_COUNTED).sum()), TOP_GENES)]
    others = [Finding(TOPIC, "skipped", "There are too few genes to compare the samples with each other.")]
    if len(ranked) >= FEWEST_GENES:
        rows = ranked[surveyed_genes((len(ranked), len(names)))]
        variable = _most_variable(model, rows)
        swaps = list(_swaps(design, variable))
        table["distance"] = _distances(model, rows, means, ~names.isin([name for name, _, _ in swaps]))
        flags += [*swaps, *_repeats(model, ranked[:TOP_GENES])]
        far = table["distance"][table["distance"] >= OUTLYING].sort_values(ascending=False)
        flags += [
            (str(name), "outlier", f"{distance:.1f} times as far from its replicates as is typical")
            for name, distance in far.items()
        ]
        others = omitted_columns(model, variable)
        if table["distance"].isna().all():
            others.append(Finding(TOPIC, "skipped", "There are too few replicates to tell an outlier."))
    found = pd.DataFrame(flags, columns=["sample", "problem", "detail"], dtype="str")
    if found.empty and table["distance"].notna().any():
        others.insert(0, Finding(TOPIC, "passed", "No sample stands out."))
    return SampleChecks((*_findings(found), *others, *of_sex), table.rename_axis("sample"), found)


def _findings(flags: pd.DataFrame) -> Iterator[Finding]:
    for problem, advice in ADVICE.items():
        if len(own := flags[flags["problem"] == problem]):
            details = len(own) <= 2
            named = joined(own["sample"] + " (" + own["detail"] + ")" if details else own["sample"], 10)
            yield Finding(TOPIC, "warning", advice.format(named))


def _logs(model: Model, rows: Integers, prior_count: float) -> Floats:
    """With no shift left in any sample, which a normalisation on control genes keeps on purpose."""
    values = model.normalization.normalized(model.counts, rows)
    logs = np.log(values + prior_count)
    shifts = np.median(logs - logs.mean(axis=1, keepdims=True), axis=0)
    return np.log(values * np.exp(-shifts) + prior_count)


def _most_variable(model: Model, rows: Integers) -> Floats:
    logs = _logs(model, rows, PRIOR_COUNT_FOR_LABELS)
    return logs[np.argsort(-logs.var(axis=1), kind="stable")[:TOP_GENES]]


def _factors(design: Design) -> list[str]:
    return [column for column in design.columns if levels_of(design, column)]


def _distances(model: Model, rows: Integers, means: Floats, judged: Mask) -> Floats:
    design, expected = model.experiment.design, means[rows, None]
    noise = expected / (expected + PRIOR_COUNT) ** 2 / model.normalization.size_factors
    groups = codes_of(design.samples, _factors(design))
    return outlier_distances(_logs(model, rows, PRIOR_COUNT), noise, design.matrix, groups, judged)


def _swaps(design: Design, variable: Floats) -> Iterator[Flag]:
    if not (factors := _factors(design)):
        return
    given = pd.MultiIndex.from_frame(design.samples[factors].astype(str))
    levels = [levels_of(design, column) for column in factors]
    few = prod(map(len, levels)) <= MOST_LABELS
    labels = pd.MultiIndex.from_product(levels, names=factors) if few else given.unique()
    coding, kept = design.coding, design.aliasing.kept
    values = {
        number: each.standardized(labels.get_level_values(each.column).to_series())
        for number, each in enumerate(coding.variables)
        if each.levels
    }
    rows = coding.matrix(values, len(labels))  # the terms of numeric columns stay zero
    possible = np.isclose(rows[:, ~kept], rows[:, kept] @ design.aliasing.weights).all(axis=1)
    possible |= labels.isin(given)
    labels, rows = labels[possible], rows[possible][:, kept]
    names = design.samples.index
    for move in likely_swaps(variable, rows[:, rows.any(axis=0)], labels.get_indexer(given)):
        for sample, label in zip(move.samples, move.labels, strict=True):
            changes = zip(factors, given[sample], labels[label], strict=True)
            better = joined(f"{column} '{new}'" for column, old, new in changes if new != old)
            yield names[sample], "swap", f"looks like {better}"
        for sample in move.rivals:
            yield names[sample], "swap", f"may be swapped instead of {joined(names[list(move.samples)])}"


def _repeats(model: Model, rows: Integers) -> Iterator[Flag]:
    names, counts = model.experiment.design.samples.index, model.counts
    groups = pd.Series(np.arange(len(names))).groupby(repeated_libraries(counts[rows].astype(float)))
    copies = pd.Series(np.arange(len(names))).groupby([hash(each.tobytes()) for each in counts[rows].T])
    seen: set[int] = set()
    for problem, verb, alike in (("duplicate", "equals", copies), ("technical replicate", "matches", groups)):
        for members in sorted(group.tolist() for _, group in alike if len(group) > 1):
            for sample in sorted(set(members) - seen):
                partner = next(other for other in members if other != sample)
                yield names[sample], problem, f"{verb} {names[partner]}"
            seen.update(members)
