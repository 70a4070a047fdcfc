"""`method: edger-ql`."""

from dataclasses import dataclass

import numpy as np

from countflow.analysis.edger import check_replicates, library_glm, wants_trend
from countflow.analysis.types import Contrast, Model, Options
from countflow.arrays import Floats
from countflow.stats.edger_glm import deviance_test
from countflow.stats.edger_ql import QuasiLikelihoodFit, fit_quasi_likelihood
from countflow.stats.glm import Glm
from countflow.stats.types import SMALLEST_DISPERSION, Dispersions, GeneTests


@dataclass(frozen=True)
class EdgerQlFit:
    quasi_likelihood: QuasiLikelihoodFit
    dispersions: Dispersions
    notes: tuple[str, ...] = ()


def fit(model: Model, options: Options) -> EdgerQlFit:
    check_replicates(model)
    return fit_variances(library_glm(model), options)


def fit_variances(glm: Glm, options: Options) -> EdgerQlFit:
    asked = options["dispersion"]
    fitted = fit_quasi_likelihood(
        glm, dispersion=asked["value"], prior_df=asked["prior_df"], trended=wants_trend(options)
    )
    per_mean = 1e6 / (np.exp2(fitted.abundance) * glm.exposure.samples.mean())

    def implied(quasi_dispersions: Floats) -> Floats:
        """The negative-binomial dispersion that gives the same variance at the gene's mean count."""
        excess = quasi_dispersions * (per_mean + fitted.test.dispersion) - per_mean
        return np.maximum(excess, SMALLEST_DISPERSION)

    estimates = fitted.variances, fitted.squeezed.prior_variance, fitted.squeezed.posterior
    return EdgerQlFit(fitted, Dispersions(*map(implied, estimates)))


def test(model: Model, fit: EdgerQlFit, contrast: Contrast, options: Options) -> GeneTests:
    fitted = fit.quasi_likelihood.test
    return deviance_test(library_glm(model), fitted, model.weights(contrast), contrast.lfc_threshold)
