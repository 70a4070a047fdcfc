"""One analysis in memory, a step at a time, by the functions that the rules call."""

from copy import copy
from functools import cached_property

from countflow.analysis.results import evaluate_contrast
from countflow.analysis.steps import build_model, fit_model
from countflow.config import resolve_analysis
from countflow.config.validate import plan_analysis
from countflow.inputs.counts import counts_from_frame
from countflow.inputs.sheet import sheet_from_frame


class Analysis:
    """Its contrast, if it has one, is named "c"."""

    def __init__(self, counts, samples, design, contrast=None, **options):
        sheet = sheet_from_frame(samples)
        contrasts = {"contrasts": {"c": contrast}} if contrast else {}
        raw = {"design": design, "shrink": "none", **contrasts, **options}
        plan = plan_analysis(sheet, resolve_analysis(raw))
        self.design, self.options, self.contrasts = plan.design, plan.options, plan.contrasts
        self.counts = counts_from_frame(counts, sheet)

    def but_with(self, **steps):
        """A copy that has these in place of its own; what is not yet computed will follow from them."""
        altered = copy(self)
        vars(altered).update(steps)
        return altered

    @property
    def contrast(self):
        return self.contrasts["c"]

    @cached_property
    def model(self):
        return build_model(self.counts, self.design, self.options)

    @cached_property
    def fit(self):
        return fit_model(self.model, self.options)

    @cached_property
    def result(self):
        return evaluate_contrast(self.model, self.fit, self.contrast, self.options)
