import numpy as np
import pytest
from reference import experiment, log10_p_error, r_table
from set_cases import Fitted, hallmark, index_of

from countflow.stats.camera import camera, gene_scores
from countflow.stats.gene_effects import GeneEffects


@pytest.fixture(scope="module")
def tumours():
    return Fitted(*experiment("SRP029880"), "~ group", ["group", "CASE", "CTRL"], method="voom")


@pytest.mark.parametrize(
    ("column", "settings"),
    [
        ("camera", {"methods": ["camera"], "correlation": 0.01}),
        ("camera_estimated", {"methods": ["camera"], "correlation": "estimated"}),
        ("fry", {"methods": ["fry"]}),
    ],
)
def test_agrees_with_limma(tumours, column, settings):
    expected = r_table("SRP029880/hallmark_camera_voom.tsv")
    table = tumours.enriched(hallmark(), **settings).table.set_index("set").loc[expected.index]
    assert table["size"].tolist() == expected["NGenes"].tolist()
    assert log10_p_error(table["pvalue"], expected[column]).max() <= 0.05
    assert column == "fry" or table["direction"].tolist() == expected["Direction"].str.lower().tolist()


def correlated_sets(rng, correlations, shift=0.0, size=50, df=10):
    """Disjoint sets, each with its own correlation. Half the genes of the first are shifted."""
    common = np.repeat(rng.normal(size=(len(correlations), df + 1)), size, axis=0)
    share = np.repeat(correlations, size)[:, None]
    values = np.sqrt(share) * common + np.sqrt(1 - share) * rng.normal(size=common.shape)
    values[: size // 2, 0] += shift
    effects = GeneEffects(values[:, 0], np.mean(values[:, 1:] ** 2, axis=1), values[:, 1:].astype("f4"), df)
    return index_of(np.arange(len(values)).reshape(-1, size), len(values)), effects, gene_scores(effects)


def test_the_moderated_correlation_keeps_its_level_where_the_fixed_one_does_not():
    rng = np.random.default_rng(0)
    runs = [correlated_sets(rng, rng.beta(1, 12, 200)) for _ in range(30)]

    def false_rate(correlation):
        return np.mean([camera(*run, correlation=correlation).log_pvalue < np.log(0.01) for run in runs])

    assert false_rate("moderated") < 0.013
    assert false_rate(0.01) > 0.05


def test_it_is_more_sensitive_than_the_estimated_one():
    run = correlated_sets(np.random.default_rng(1), np.full(200, 0.03), shift=3, df=4)
    moderated, estimated = (
        camera(*run, correlation=kind).log_pvalue[0] for kind in ("moderated", "estimated")
    )
    assert moderated < np.log(0.05 / 200) < estimated


def test_a_loose_set_is_found_among_tight_ones():
    run = correlated_sets(np.random.default_rng(2), np.r_[0, np.full(99, 0.6)], shift=6)
    assert camera(*run, correlation="moderated").log_pvalue[0] < np.log(0.05 / 100)
