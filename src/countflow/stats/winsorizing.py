"""Winsorised counts: one that lies far above its replicates counts as if it lay only a little above them.

A negative-binomial fit follows mean counts. One sample with a thousand times the usual count, as when a
biopsy holds some muscle, then raises the mean of its whole group, and all the others seem to confirm that the
groups differ. The more samples there are, the smaller that gene's p-value.

So the design is fitted to the log counts by least squares, and values more than LIMIT standard deviations
above the fit are lowered to that edge, over a few rounds: Huber's (1964) proposal 2, on one side. A count is
then lowered only if it also passes the edge by LIMIT times its counting noise, which protects shallow
libraries. Zeros give no degrees of freedom, so that groups without reads do not narrow the edge for the rest.

A lowered count follows the fit and no longer informs it. So where a share k of a gene's counts is lowered,
its standard errors are divided by 1 - k, as for a trimmed mean (Yuen 1974, doi:10.1093/biomet/61.1.165).
With LIMIT^2 residual degrees of freedom or fewer, as at three against three, no count can reach the edge.
"""

from dataclasses import dataclass, replace

import numpy as np

from countflow.arrays import CountArray, Floats, Integers
from countflow.kernels.jit import doubles
from countflow.kernels.winsorize import winsorize
from countflow.stats.deviance_estimates import padded
from countflow.stats.glm import Glm
from countflow.threads import map_genes

LIMIT = 2.0  # from 1.75 to 2.5 the genes of real cohorts are ranked about as well
ROUNDS = 3


@dataclass(frozen=True)
class Winsorized:
    cells: Integers  # positions in the flattened counts
    counts: CountArray  # what these cells are lowered to
    lowered_shares: Floats  # (genes,) k

    @property
    def variance_factors(self) -> Floats:
        return (1 - self.lowered_shares) ** -2

    def applied_to(self, glm: Glm) -> Glm:
        if not len(self.cells):
            return glm
        counts = np.array(glm.counts, order="C")
        counts.put(self.cells, self.counts)
        return replace(glm, counts=counts)


def winsorized(glm: Glm) -> Winsorized:
    """The design must leave residual degrees of freedom."""
    added, layout = padded(glm).added, glm.layout

    def work(rows: slice) -> tuple[Integers, CountArray, Floats]:
        counts = np.array(glm.counts[rows], np.float64, order="C")
        shares = np.empty(len(counts))
        winsorize(layout, counts, doubles(added(rows)), LIMIT, ROUNDS, shares)
        cells = np.flatnonzero(counts < glm.counts[rows])
        return rows.start * layout.samples + cells, counts.take(cells).astype(glm.counts.dtype), shares

    return Winsorized(*map_genes(work, glm.counts.shape))
