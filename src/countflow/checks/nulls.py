"""Designs in which a contrast has nothing to find, while all else about the samples stays true.

Labels are shuffled where that tests this contrast alone. It does not for an interaction, whose main effects
would go with it, nor where a covariate is tied to the labels. There the contrast's own column of the model,
made orthogonal to the others, gets a random sign in each sample or subject, which flips its contribution to
the score (Hemerik, Goeman and Finos 2020, doi:10.1111/rssb.12369).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from countflow.analysis.contrasts import build_contrast
from countflow.analysis.design import redesign
from countflow.analysis.design_columns import interacting, levels_of
from countflow.analysis.factor_relations import contrast_basis
from countflow.analysis.relabelling import Relabelling, distinct_draws
from countflow.analysis.types import Contrast, Design
from countflow.arrays import Floats
from countflow.stats.glm import null_basis
from countflow.stats.sample_axes import orthonormal_basis, without
from countflow.wording import joined

TIED = 0.25  # of the labels' variance: so much explained by covariates, or surviving every shuffle
ALIASED = 1e-6


@dataclass(frozen=True)
class Nulls:
    scheme: str
    makers: list[Callable[[], tuple[Design, Contrast]]]  # one may raise InputError
    exhaustive: bool
    keeps_groups: bool


def null_designs(design: Design, contrast: Contrast, wanted: int, seed: int) -> Nulls:
    relabelling = _relabelling(design, contrast)
    if relabelling is None:
        return _sign_flips(design, contrast, wanted, seed, "the design gives them other effects too")
    if _is_tied(relabelling, contrast):
        return _sign_flips(design, contrast, wanted, seed, "other columns of the design are tied to them")

    def relabelled(order: np.ndarray) -> tuple[Design, Contrast]:
        shuffled = redesign(design, relabelling.applied(order))
        return shuffled, build_contrast(shuffled, contrast.name, contrast.spec)

    orders, exhaustive = relabelling.orders(wanted, seed)
    return Nulls(_in_words(relabelling), [partial(relabelled, order) for order in orders], exhaustive, True)


def _relabelling(design: Design, contrast: Contrast) -> Relabelling | None:
    spec, columns = contrast.spec, contrast.columns
    compares_levels = "compare" in spec or len(contrast.groups) == 2  # as `weights` may
    if "difference" in spec or ("weights" in spec and not compares_levels):
        return None
    if "rest" in spec and len(levels_of(design, columns[0])) > 2:
        return None  # the other levels may differ from each other, and their samples then cannot be mixed
    terms = [design.coding.columns_of(term) for term in design.coding.terms]
    stays = [term for term in design.coding.terms if design.coding.label(term) not in spec.get("drop", ())]
    if contrast.is_drop and any(set(design.coding.columns_of(term)) & set(columns) for term in stays):
        return None
    if not contrast.is_drop and any(not levels_of(design, c) for c in interacting(design, columns[0])):
        return None  # the effect at one value of a number says nothing of that at the others
    pool = np.ones(len(design.samples), bool)
    for column, level in spec.get("at", {}).items():
        pool &= (design.samples[column] == level).to_numpy()
    if compares_levels and contrast.groups and not contrast.is_drop:
        pool &= np.any(list(contrast.groups.values()), axis=0)
    others = dict.fromkeys(column for term in terms for column in term if column not in columns)
    return Relabelling(design, columns, tuple(c for c in others if levels_of(design, c)), pool)


def _is_tied(relabelling: Relabelling, contrast: Contrast) -> bool:
    design, pool = relabelling.design, relabelling.pool
    tested = contrast_basis(design, contrast)
    lasting = pd.DataFrame(tested).groupby(relabelling.strata).transform("mean").to_numpy()
    if np.square(lasting).sum() > TIED * tested.shape[1]:
        return True
    numeric = [c for c in design.columns if c not in (*relabelling.columns, *relabelling.within)]
    if not numeric:
        return False

    def centred(columns: list[str]) -> Floats:
        values = pd.get_dummies(design.samples.loc[pool, columns]).astype(float)
        return (values - values.groupby(relabelling.strata[pool]).transform("mean")).to_numpy()

    labels, covariates = centred(list(relabelling.columns)), centred(numeric)
    explained = orthonormal_basis(covariates).T @ labels
    return bool(np.square(explained).sum() > TIED * np.square(labels).sum())


def _in_words(relabelling: Relabelling) -> str:
    design = relabelling.design
    among = "" if relabelling.pool.all() else f" among the {relabelling.pool.sum():,} samples compared"
    within, whole = list(relabelling.within), ""
    if relabelling.whole.any():
        within, whole = [], f", and the samples of each {design.block_column} moved together"
    elif design.block_column:
        within.append(design.block_column)
    varying = [column for column in within if design.samples.loc[relabelling.pool, column].nunique() > 1]
    strata = f" within each {joined(dict.fromkeys(varying))}" if varying else ""
    return f"The values of {joined(relabelling.columns)} were shuffled{among}{strata}{whole}."


def _sign_flips(design: Design, contrast: Contrast, wanted: int, seed: int, why: str) -> Nulls:
    others = design.matrix @ null_basis(contrast.matrix)
    own = np.linalg.pinv(contrast.matrix @ np.linalg.pinv(design.matrix))  # its coefficients are the contrast
    basis, tested, rng = orthonormal_basis(others), orthonormal_basis(own), np.random.default_rng(seed)
    by_name = design.samples.index.argsort()
    units = np.empty(len(own), np.intp)
    units[by_name] = pd.factorize(by_name if design.block is None else design.block[by_name])[0]
    probe = rng.standard_normal(len(own))[by_name.argsort()]

    def identity(signs: Floats) -> float | None:
        """Equal for signs that test the same directions; None if the rest of the design holds one."""
        left, singular, _ = np.linalg.svd(without(basis, signs * tested), full_matrices=False)
        return None if singular.min() < ALIASED else round(float(np.square(probe @ left).sum()), 8)

    def flipped(signs: Floats) -> tuple[Design, Contrast]:
        weights = np.eye(design.matrix.shape[1])[others.shape[1] :]
        return (
            replace(design, matrix=np.hstack([others, signs * own])),
            replace(contrast, matrix=weights, groups={}),
        )

    known = {None, identity(np.ones((len(own), 1)))}
    drawn, exhaustive = distinct_draws(
        lambda: rng.choice([-1.0, 1.0], (len(own), 1))[units], identity, set(known), wanted
    )
    scheme = (
        f"Moving the labels would not test this contrast alone, since {why}. Instead the part that each "
        f"{design.block_column or 'sample'} plays in the contrast was reversed at random, and the rest of "
        "the design was kept."
    )
    return Nulls(scheme, [partial(flipped, signs) for signs in drawn], exhaustive, False)
