"""The `normalization` step: one factor a sample, in the forms of both DESeq2 and edgeR."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from countflow.analysis.controls import control_mask
from countflow.analysis.types import Design, Experiment, Options
from countflow.arrays import CountArray, Floats
from countflow.counts import Counts
from countflow.errors import InputError, did_you_mean, listed
from countflow.stats import normalization as scaling
from countflow.stats.centring import Predictor, typical_offsets
from countflow.stats.glm import Glm
from countflow.stats.margins import column_totals, of_samples
from countflow.stats.selection import distinct_rows
from countflow.stats.types import Exposure, Normalization

QUANTILES = {"upper-quartile": scaling.UPPER_QUARTILE, "median": 0.5}
FEW_GENES = 100  # a median of fewer ratios is noticeably noisy


@dataclass(frozen=True)
class _Basis:
    """The genes that the factors are estimated from."""

    counts: CountArray
    lengths: Floats | None  # their length factors
    name: str  # for messages


def _length_factors(counts: Counts) -> Floats | None:
    return None if counts.effective_lengths is None else scaling.length_factors(counts.effective_lengths)


def _controls(experiment: Experiment, controls: list[str] | str) -> _Basis:
    """The filter does not apply to them: it decides what is tested, and the user has chosen these."""
    parts = [(part, control_mask(part.genes, controls)) for part in (experiment.counts, experiment.left_out)]
    values = np.vstack([part.values[chosen] for part, chosen in parts])
    if not values.any():
        named = f"the pattern '{controls}'" if isinstance(controls, str) else listed(controls, 3)
        raise InputError(
            f"normalization: no gene with reads matches the controls ({named}). "
            f"Name them as the counts do, where the genes are {listed(experiment.counts.genes.index, 3)}."
        )
    lengths = [part.effective_lengths[rows] for part, rows in parts if part.effective_lengths is not None]
    return _Basis(values, scaling.length_factors(np.vstack(lengths)) if lengths else None, "control genes")


def _by_ratios(method: str, basis: _Basis, of_all_genes: bool) -> tuple[str, Floats, list[str]]:
    notes = []
    if method == "ratio":
        complete = int(scaling.without_zeros(basis.counts).sum())
        if complete:
            if of_all_genes and complete < min(FEW_GENES, len(basis.counts) / 2):
                notes.append(
                    f"The size factors rest on the {complete} genes that have reads in every sample. "
                    "`normalization: poscounts` would use all genes."
                )
            return method, scaling.median_of_ratios(basis.counts, basis.lengths), notes
        notes.append(
            f"Each of the {basis.name} has a zero in some sample, so the median of ratios is undefined. "
            "The size factors come from the positive counts (`poscounts`) instead."
        )
    return "poscounts", scaling.positive_counts(basis.counts, basis.lengths), notes


def _corrected_libraries(experiment: Experiment, basis: _Basis) -> Floats:
    """As tximport advises: with transcript lengths, the libraries are those of the corrected counts."""
    if basis.lengths is None:
        return experiment.library_sizes
    return (
        experiment.library_sizes * scaling.totals(basis.counts, basis.lengths) / column_totals(basis.counts)
    )


def _by_tmm(experiment: Experiment, basis: _Basis, chosen: Options) -> Floats:
    samples, reference, trim = experiment.counts.samples, chosen["reference"], chosen["trim"]
    if reference is not None and reference not in samples:
        raise InputError(
            f"normalization: the reference '{reference}' is not a sample of this analysis."
            + (did_you_mean(reference, samples) or f" Choose among {listed(samples)}.")
        )
    libraries = (
        _corrected_libraries(experiment, basis) if chosen["controls"] is None else experiment.library_sizes
    )
    return libraries * scaling.tmm(
        basis.counts,
        libraries,
        basis.lengths,
        reference=None if reference is None else samples.index(reference),
        log_ratio_trim=trim["log_ratio"],
        abundance_trim=trim["abundance"],
    )


def _predictors(design: Design) -> Iterator[Predictor]:
    """Aliased columns stay in, so that it does not matter which of them the design dropped."""
    coding, samples = design.coding, design.samples
    matrix = coding.matrix(coding.standardized(samples), len(samples))
    uses = [coding.columns_of(term) for term, _ in coding.cells()]
    factors = {v.column: samples[v.column].cat.codes.to_numpy() for v in coding.variables if v.levels}
    constant = np.ones(len(samples), int)
    for column in design.columns:
        crossed = {other for used in uses if column in used for other in used}
        cells = np.column_stack([constant, *(codes for name, codes in factors.items() if name in crossed)])
        yield Predictor(
            np.column_stack([constant, matrix[:, [column not in used for used in uses]]]),
            distinct_rows(cells)[1],
        )


def _centred(experiment: Experiment, basis: _Basis, depths: Floats) -> tuple[Floats, list[str]]:
    """TMM's depths stand, to the digit, unless their error would affect a test."""
    design = experiment.design
    if not design.columns or len(design.matrix) <= len(design.coefficients) or len(basis.counts) < FEW_GENES:
        return depths, []
    glm = Glm(basis.counts, design.matrix, Exposure(depths, basis.lengths))
    offsets = typical_offsets(glm, list(_predictors(design)))
    if not offsets.any():
        return depths, []
    note = (
        "After TMM, the typical gene still differed along the design, enough to bias the tests. The size "
        f"factors were corrected for that, by up to {np.expm1(np.ptp(offsets)):.1%}."
    )
    return depths * np.exp(offsets), [note]


def _refuse_samples(experiment: Experiment, usable: Floats, problem: str, remedy: str) -> None:
    failed = [
        sample for sample, value in zip(experiment.counts.samples, usable, strict=True) if not value > 0
    ]
    if failed:
        raise InputError(f"normalization: {problem} in {listed(failed)}. {remedy}")


def _check_enough_genes(genes: int) -> list[str]:
    """Refuses a lone gene, whose every change would be taken for depth, and remarks on a small panel."""
    if genes == 1:
        raise InputError(
            "normalization: only one gene is tested, so its changes cannot be told from those of depth. "
            "Give the counts of all genes, choose a milder `filter`, or set `normalization: total` and "
            "name a column of library sizes under `library_size`."
        )
    note = (
        f"Samples were normalised on only {genes} genes. If many of these change, the others will "
        "seem to as well; name genes that do not change under `normalization: {controls: ...}`."
    )
    return [note] if genes < FEW_GENES else []


def normalize(experiment: Experiment, options: Options) -> Normalization:
    chosen, libraries = options["normalization"], experiment.library_sizes
    method, controls = chosen["method"], chosen["controls"]
    lengths, notes = _length_factors(experiment.counts), []
    basis = _Basis(experiment.counts.values, lengths, "tested genes")
    if controls is not None:
        basis = _controls(experiment, controls)
        notes.append(f"Samples were normalised on {basis.counts.any(axis=1).sum():,} control genes alone.")
    elif method != "total" or options["library_size"] is None:
        notes += _check_enough_genes(len(basis.counts))
    leave_out = "leave such samples out with `exclude`."
    no_reads = f"the {basis.name} have no reads"
    _refuse_samples(
        experiment, of_samples(np.maximum, basis.counts), no_reads, f"Check the counts, or {leave_out}"
    )

    if method in ("ratio", "poscounts"):
        method, depths, remarks = _by_ratios(method, basis, controls is None)
        notes += remarks
    elif method in ("tmm", "centred-tmm"):
        depths = _by_tmm(experiment, basis, chosen)
        problem = "no gene has reads both in TMM's reference sample and"
        _refuse_samples(experiment, depths, problem, f"Choose `poscounts` or `total`, or {leave_out}")
        if method == "centred-tmm":
            depths, remarks = _centred(experiment, basis, depths)
            notes += remarks
    elif method in QUANTILES:
        depths = scaling.quantiles(basis.counts, QUANTILES[method], basis.lengths)
        problem = f"the {method} of the {basis.name}' counts is zero"
        _refuse_samples(experiment, depths, problem, "Choose a stricter `filter`, or `tmm`.")
    elif controls is None:
        depths = _corrected_libraries(experiment, basis)
    else:
        depths = scaling.totals(basis.counts, basis.lengths)

    # DESeq2 leaves the plain median of ratios as it is, and centres all other size factors.
    size_factors = depths if method == "ratio" else scaling.centred(depths)
    return Normalization(
        method, libraries, scaling.centred(depths / libraries), size_factors, lengths, tuple(notes)
    )
