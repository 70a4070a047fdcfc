"""The config and the sample sheet, checked together. Nothing is fitted, and no counts are read."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import pandas as pd

from countflow.analysis.columns import match_level, require_column
from countflow.analysis.contrasts import gather_contrasts
from countflow.analysis.correction import check_correction
from countflow.analysis.design import build_design
from countflow.analysis.groups import compared_groups, groups_of
from countflow.analysis.selection import source_of
from countflow.analysis.types import Contrast, Design, Options, Spec
from countflow.enrichment.pairs import sample_pairs
from countflow.errors import InputError, Problems
from countflow.wording import counted

TWO_GROUP_METHODS = ("edger-exact", "deseq1")
QUASI_METHODS = ("robust-ql", "edger-ql")  # they estimate a variance even on top of a stated dispersion


@dataclass(frozen=True)
class AnalysisPlan:
    options: Options
    design: Design
    contrasts: dict[str, Contrast]

    @property
    def specs(self) -> dict[str, Spec]:
        return {name: contrast.spec for name, contrast in self.contrasts.items()}


def plan_analyses(config: Mapping[str, Any], sheet: pd.DataFrame) -> dict[str, AnalysisPlan]:
    """The design and the contrasts of each analysis of a resolved config, or all their problems."""
    problems = Problems()
    plans = gather_plans(config, sheet, problems)
    problems.raise_if_any()
    return plans


def gather_plans(
    config: Mapping[str, Any], sheet: pd.DataFrame, problems: Problems
) -> dict[str, AnalysisPlan]:
    """The plans of the analyses that have no problem."""
    plans = {}
    for name, options in config["analyses"].items():
        with problems.collecting(f"analysis '{name}' of {source_of(sheet)}"):
            plans[name] = plan_analysis(sheet, options)
    with problems.collecting():
        _check_enrichment(config, sheet, plans)
    return plans


def _check_enrichment(
    config: Mapping[str, Any], sheet: pd.DataFrame, plans: Mapping[str, AnalysisPlan]
) -> None:
    problems = Problems()
    for column in filter(None, (test["pairs"] for test in config["enrichment"]["methods"])):
        with problems.collecting("enrichment.methods.pairs"):
            require_column(column, sheet.columns)
    problems.raise_if_any()
    has_sets = config["gene_sets"] or config["organism"]
    gages = [test for test in config["enrichment"]["methods"] if has_sets and test["method"] == "gage"]
    for test, (name, plan) in product(gages, plans.items()):
        with problems.collecting(f"analysis '{name}'"):
            for contrast in (contrast for contrast in plan.contrasts.values() if len(contrast.groups) == 2):
                sample_pairs(plan.design, contrast, test)
    problems.raise_if_any()


def plan_analysis(sheet: pd.DataFrame, options: Options) -> AnalysisPlan:
    design = build_design(sheet, options)
    problems = Problems()
    contrasts = gather_contrasts(design, options, problems)
    with problems.collecting():
        _check_replicates(design, options)
        check_correction(design, options)
    if reference := options["normalization"]["reference"]:
        with problems.collecting("normalization.reference"):
            match_level(reference, list(design.samples.index), "a sample of this analysis")
    if (options["filter"]["min_samples"] or 0) > len(design.samples):
        problems.add(f"filter.min_samples: the analysis has only {len(design.samples)} samples. Lower it.")
    method = options["method"]["method"]
    for name, contrast in contrasts.items():
        by_ratio = contrast.is_drop or options["method"]["test"] == "lrt"
        if method == "deseq2" and by_ratio and contrast.lfc_threshold:
            problems.add(
                f"contrast '{name}': deseq2 has no threshold for its likelihood-ratio test, which `drop` and "
                "`test: lrt` use. Give this contrast `lfc_threshold: 0`, or use `compare` with the Wald test."
            )
    if method in TWO_GROUP_METHODS:
        with problems.collecting():
            groups_of(design, method)
            for contrast in contrasts.values():
                with problems.collecting():
                    compared_groups(design, contrast, method)
    problems.raise_if_any()
    return AnalysisPlan(options, design, contrasts)


def _check_replicates(design: Design, options: Options) -> None:
    samples, coefficients = design.matrix.shape
    dispersion = options["dispersion"]
    stated = dispersion["value"] is not None and options["method"]["method"] not in QUASI_METHODS
    if samples > coefficients or stated or dispersion["blind"]:
        return
    simpler = ""
    if len(design.coding.terms) > 2:
        simpler = (
            " Remove a column or an interaction from the design, so that some samples count as replicates."
        )
    raise InputError(
        f"there are no replicates: '{design.formula}' has {counted(coefficients, 'coefficient')} for "
        f"{counted(samples, 'sample')}, so the variation between samples cannot be estimated, and p-values "
        f"would be invented.{simpler} To explore without replicates, state a dispersion (`method: "
        f"edger-exact` or `edger-lrt`, with `dispersion: {{value: 0.16}}` for a biological CV of 0.4), or "
        f"use `method: deseq1` with `dispersion: {{blind: true}}`."
    )
