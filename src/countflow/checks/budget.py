"""How much refitting a check may do. The workflow imports this module, so it loads no library.

Work is counted in cells, genes x (samples + coefficients), and not by a clock, so that every machine makes
the same refits. A contrast brings some cells of its own, and the analysis some that its contrasts share. So
the checks grow with the number of contrasts no faster than the rest of the run does.
"""

import math
from dataclasses import dataclass

OWN_CELLS = 20_000_000
SHARED_CELLS = 50_000_000  # or the fewest refits of all genes, where those are more
FULL_SHARES = 2  # so many contrasts each get all the shared cells
LARGE_COHORT = 50  # samples; up to here refits are cheap, and no contrast depends on how many there are
FEWEST_GENES = 200


@dataclass(frozen=True)
class Budget:
    refits: int
    genes: int  # in each


def share_of_budget(samples: int, contrasts: int) -> float:
    """It halves as the contrasts double, so that adding one seldom reruns the checks of the others."""
    if samples <= LARGE_COHORT or contrasts <= FULL_SHARES:
        return 1.0
    return 2.0 ** -math.ceil(math.log2(contrasts / FULL_SHARES))


def budget_for(genes: int, cells_per_gene: int, fewest: int, most: int, share: float) -> Budget:
    """Fewer refits first, and then fewer genes."""
    cells = OWN_CELLS + share * max(SHARED_CELLS, fewest * genes * cells_per_gene)
    rows = int(cells // cells_per_gene)
    return Budget(min(max(rows // genes, fewest), most), min(max(rows // fewest, FEWEST_GENES), genes))
