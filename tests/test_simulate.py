import numpy as np
import pandas as pd

from countflow.simulate import simulate


def test_the_seed_decides_everything():
    first, again, other = (simulate(genes=200, seed=seed) for seed in (1, 1, 2))
    assert first.counts.equals(again.counts)
    assert first.gene_sets == again.gene_sets
    assert not first.counts.equals(other.counts)


def test_counts_have_the_stated_changes_and_dispersions():
    simulation = simulate(genes=600, samples=600)
    genes = simulation.genes[simulation.genes["mean"] > 50]
    counts = simulation.counts.loc[genes.index]
    depth = counts[genes["log2_fold_change"] == 0].div(genes["mean"], axis=0).mean()
    control, treated = (group.T for _, group in (counts / depth).T.groupby(simulation.samples["condition"]))
    change = np.log2(treated.mean(axis=1) / control.mean(axis=1))
    dispersion = (control.var(axis=1) - control.mean(axis=1)) / control.mean(axis=1) ** 2
    assert (simulation.genes["log2_fold_change"] != 0).sum() == 60
    assert np.abs(change - genes["log2_fold_change"]).max() < 0.15
    assert abs(np.median(dispersion / genes["dispersion"]) - 1) < 0.05


def test_batches_and_pairs_are_balanced_over_the_conditions():
    sheet = simulate(genes=50, samples=12, batches=3, paired=True).samples
    assert (pd.crosstab(sheet["batch"], sheet["condition"]) == 2).all(axis=None)
    assert (pd.crosstab(sheet["subject"], sheet["condition"]) == 1).all(axis=None)


def test_sets_hold_the_changes_that_they_are_named_for():
    simulation = simulate()
    direction = np.sign(simulation.genes["log2_fold_change"])
    for name, members in simulation.gene_sets.items():
        expected = {"UP": 0.5, "DOWN": -0.5, "RANDOM": 0}[name.partition("_")[0]]
        assert abs(direction[list(members)].mean() - expected) < 0.25


def test_a_seed_keeps_its_counts_where_they_are_drawn_in_several_blocks():
    assert simulate(genes=1000, samples=200, seed=1, batches=2).counts.to_numpy().sum() == 104_340_261
