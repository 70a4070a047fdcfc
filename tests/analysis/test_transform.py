import numpy as np
import pandas as pd
import pytest
from analyses import Analysis
from reference import experiment, r_table

from countflow.analysis.transform import transform


def transformed(counts, samples, design, how):
    analysis = Analysis(counts, samples, design, method="deseq2", transform=how)
    genes = analysis.model.experiment.counts.genes.index
    return pd.DataFrame(transform(analysis.model, analysis.options), genes, samples.index)


@pytest.mark.parametrize("method", ["vst", "rlog"])
def test_blind_transforms_agree_with_r(method):
    theirs = r_table(f"airway/{method}_blind_head.tsv.gz")
    ours = transformed(*experiment("airway"), "~ cell + dex", method).loc[theirs.index, theirs.columns]
    assert np.quantile(np.abs(ours - theirs), 0.99) <= 0.02


@pytest.mark.parametrize("method", ["vst", "rlog"])
def test_only_a_transform_that_is_not_blind_uses_the_design(method):
    def under(design, blind):
        return transformed(*experiment("simulated"), design, {"method": method, "blind": blind})

    pd.testing.assert_frame_equal(under("~ batch + group", True), under("~ group", True))
    assert np.abs(under("~ batch + group", False) - under("~ batch + group", True)).max(axis=None) > 0.01


@pytest.mark.parametrize("rising", [False, True], ids=["parametric trend", "local trend"])
def test_the_vst_levels_the_spread_across_the_means(rising):
    rng = np.random.default_rng(0)
    means = np.geomspace(10, 1e5, 3000)[:, None]
    size = 1 / (0.02 * means**0.25 if rising else 0.05 + 4 / means)
    counts = pd.DataFrame(
        rng.negative_binomial(size, size / (size + means), (3000, 20)), columns=list("abcdefghijklmnopqrst")
    )
    samples = pd.DataFrame({"group": ["x", "y"] * 10}, index=counts.columns)
    values = transformed(counts.rename(index="g{}".format), samples, "~ group", "vst")
    spread = values.std(axis=1).to_numpy().reshape(6, -1).mean(axis=1)
    assert spread.max() < 1.15 * spread.min()
