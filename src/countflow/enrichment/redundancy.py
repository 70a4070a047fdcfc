"""Groups sets that say the same thing, so that the top of a ranking holds distinct findings.

Only shared genes count. That covers an ontology's hierarchy, since a term holds all its descendants' genes.
"""

import numpy as np

from countflow.arrays import Integers, Mask
from countflow.stats.set_index import SetIndex

SHARED = 1 / 2  # of the smaller set's genes
# Of the joining set's genes, or of its drivers: a small term does not swallow a broad finding.
EXPLAINED = 1 / 3
LEAST_GROUPS = 50  # are founded even where nothing is significant


def _by_gene(sets: SetIndex) -> SetIndex:
    transposed = sets.matrix().tocsc()
    return SetIndex(transposed.indptr, transposed.indices, len(sets))


def group_sets(sets: SetIndex, drivers: SetIndex, directions: Integers, significant: Mask) -> Integers:
    """(sets,) a group from 1 on, or 0. The sets come best first, and the best one left founds the next group.

    Others join it if they have its direction and share enough of its genes. Only founders are compared with,
    so no chain of overlaps can join unrelated sets. `drivers` are the members behind each set's result.
    """
    groups, sizes, driver_counts = np.zeros(len(sets), int), sets.sizes, np.maximum(drivers.sizes, 1)
    indexes = _by_gene(sets), _by_gene(drivers)
    count = 0
    for founder in range(len(sets)):
        if groups[founder] or (count >= LEAST_GROUPS and not significant[founder]):
            continue
        count += 1
        shared, driving = (
            np.bincount(each.take(sets[founder]).genes, minlength=len(sets)) for each in indexes
        )
        joins = shared >= SHARED * np.minimum(sizes, sizes[founder])
        joins &= np.maximum(shared / sizes, driving / driver_counts) >= EXPLAINED
        joins &= (directions == directions[founder]) & (significant == significant[founder])
        groups[joins & (groups == 0)] = count
    return groups
