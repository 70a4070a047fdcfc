"""The whole test in memory, on the functions that the workflow's rules call."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from countflow.analysis.factor_relations import overlap_warnings
from countflow.analysis.results import evaluate_contrast
from countflow.analysis.steps import build_model, fit_model
from countflow.config import resolve_analysis
from countflow.config.validate import plan_analysis
from countflow.errors import InputError, listed
from countflow.inputs.counts import counts_from_frame
from countflow.inputs.sheet import sheet_from_frame
from countflow.threads import using_threads

Specification = Sequence[Any] | Mapping[str, Any]


def evaluate_contrasts(
    counts: pd.DataFrame,
    samples: pd.DataFrame,
    design: str,
    contrasts: Mapping[str, Specification],
    *,
    threads: int = 1,
    **options: Any,
) -> dict[str, pd.DataFrame]:
    """As `differential_expression`, for several named contrasts on one fit; `each` and `by` are expanded."""
    if not isinstance(threads, int | np.integer) or threads < 1:
        raise InputError(f"threads is {threads!r}. Give a whole number of 1 or more.")
    if not isinstance(design, str):
        raise InputError(f'design is {design!r}. Give a formula as text, such as "~ batch + condition".')
    sheet = sheet_from_frame(samples)
    plan = plan_analysis(sheet, resolve_analysis({**options, "design": design, "contrasts": contrasts}))
    with using_threads(int(threads)):
        model = build_model(counts_from_frame(counts, sheet), plan.design, plan.options)
        fit = fit_model(model, plan.options)
        results = [
            evaluate_contrast(model, fit, contrast, plan.options) for contrast in plan.contrasts.values()
        ]
    experiment = model.experiment
    steps = experiment.counts, experiment.design, experiment, model.normalization, model.unwanted, fit
    for result in results:
        notes = [note for step in (*steps, result) for note in step.notes]
        notes += overlap_warnings(model, result.contrast)
        result.genes.attrs = {"contrast": result.contrast.sentence, "notes": notes}
    return {result.contrast.name: result.genes for result in results}


def differential_expression(
    counts: pd.DataFrame,
    samples: pd.DataFrame,
    design: str,
    contrast: Specification,
    *,
    threads: int = 1,
    **options: Any,
) -> pd.DataFrame:
    """Test one contrast, and return the table of genes.tsv, indexed by gene_id.

    `counts` is genes x samples and `samples` is indexed by sample; they are joined by name. `design`,
    `contrast` and the options (`method`, `filter`, `alpha`, `seed`, ...) are written as in a config.
    The table's `attrs["contrast"]` says which direction is positive, and `attrs["notes"]` what was done
    that the caller should know. Bad input raises `InputError`.
    """
    if "contrasts" in options:
        raise InputError(
            "This function tests one `contrast`. For several, call countflow.evaluate_contrasts."
        )
    tables = evaluate_contrasts(counts, samples, design, {"contrast": contrast}, threads=threads, **options)
    if len(tables) > 1:
        raise InputError(
            f"This contrast expands to {len(tables)}: {listed(tables)}. "
            "Name one of them, or call countflow.evaluate_contrasts to get a table for each."
        )
    return next(iter(tables.values()))
