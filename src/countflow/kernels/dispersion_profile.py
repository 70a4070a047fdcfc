"""Each gene's Cox-Reid likelihood along a grid of dispersions, with the means fitted anew at each."""

from countflow.arrays import Floats
from countflow.kernels.cox_reid import adjusted_likelihood
from countflow.kernels.glm import by_zeros, load, maximize, room_for_genes, workspace
from countflow.kernels.jit import kernel
from countflow.kernels.lanes import WIDTH, block, lanes, maximum, write_genes
from countflow.kernels.linear import Layout
from countflow.kernels.special import exp

# A group of zeros has means that sink without end, and would drag the determinant with them. The fit stops
# at the first floor; the second lies above wherever it stopped, so that such a group adds only a constant.
FITTING_FLOOR = 1e-8
VANISHED_MEAN = 1e-5
LAST_CHANGE = 0.01  # the likelihood is level at the fit, so its means need less precision than a result's


@kernel
def profile(
    layout: Layout, counts: Floats, offsets: Floats, dispersions: Floats, coefficients: Floats, out: Floats
) -> None:
    """Fills `out`, genes x dispersions. `coefficients` is the start, and ends as the last fit."""
    loaded, work, order = room_for_genes(layout, offsets), workspace(layout), by_zeros(counts)
    y, offset, mean, beta = loaded
    values = block(len(dispersions))
    for first in range(0, len(counts), WIDTH):
        genes = order[first : first + WIDTH]
        load(counts, offsets, coefficients, genes, loaded)
        for point in range(len(dispersions)):
            dispersion = lanes(dispersions[point])
            maximize(layout, y, offset, dispersion, FITTING_FLOOR, lanes(0.0), 0.0, LAST_CHANGE, beta, work)
            by_mean = lanes(0.0)
            for sample in range(layout.samples):
                log_mean = work.predictor[sample] + offset[sample]
                mean[sample] = maximum(exp(log_mean), VANISHED_MEAN)
                by_mean += y[sample] * log_mean
            values[point] = by_mean + adjusted_likelihood(layout, y, mean, dispersion, work)
        write_genes(beta, genes, coefficients)
        write_genes(values, genes, out)
