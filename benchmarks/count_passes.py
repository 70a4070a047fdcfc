"""Print, as JSON, how many exponentials and logarithms a cell the tests' kernels take. `floor` runs this.

The kernels are compiled again, into a cache of their own, with a counter in the one step that each exp takes
and in the one that each log takes. Lanes that only wait for a slower gene count too; numpy's logs do not.
"""

import json
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import llvmlite.binding
import numpy as np
from llvmlite import ir
from numba import types

from countflow.cache import cache_root

if TYPE_CHECKING:
    from benchmarks.harness import Data

GENES = 20_000
SAMPLES = (12, 200, 1000)
METHODS = ("deseq2", "edger-ql", "robust-ql")


def run_test(method: str, data: "Data") -> None:
    from countflow import differential_expression

    options = {"method": method, "filter": "none", "shrink": "none"}
    differential_expression(data.counts, data.samples, data.design, data.contrast, **options)


def _incrementer(name: str, counter: np.ndarray) -> Callable[[], None]:
    """For compiled code, which finds the counter by its name, and so can be cached."""
    from countflow.kernels.lanes import intrinsic

    llvmlite.binding.add_symbol(name, counter.ctypes.data)

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        whole = ir.IntType(64)
        place = builder.module.globals.get(name) or ir.GlobalVariable(builder.module, whole, name)
        builder.store(builder.add(builder.load(place), whole(1)), place)
        return context.get_dummy_value()

    return intrinsic(lambda _: (types.none(), generate))


def counted_calls() -> np.ndarray:
    """The calls of exp and of log from now on. No kernel may have been imported yet."""
    os.environ["COUNTFLOW_CACHE"] = str(cache_root() / "counting")
    from countflow.kernels import jit, lanes

    calls = np.zeros(2, np.int64)
    count_exp, count_log = _incrementer("exp_calls", calls[:1]), _incrementer("log_calls", calls[1:])
    scale, split = lanes.times_power_of_two, lanes.split_power_of_two

    def counted_scale(value: lanes.Lanes, power: lanes.Lanes) -> lanes.Lanes:
        count_exp()
        return scale(value, power)

    def counted_split(value: lanes.Lanes) -> tuple[lanes.Lanes, lanes.Lanes]:
        count_log()
        return split(value)

    lanes.times_power_of_two, lanes.split_power_of_two = (
        jit.inlined(counted_scale),
        jit.inlined(counted_split),
    )
    return calls


def main() -> None:
    calls = counted_calls()
    from benchmarks.harness import Cohort
    from countflow.kernels.lanes import WIDTH

    passes: dict[str, dict[int, list[float]]] = {method: {} for method in METHODS}
    for samples in SAMPLES:
        data = Cohort(GENES, samples).load()
        for method in METHODS:
            calls[:] = 0
            run_test(method, data)
            passes[method][samples] = (calls * WIDTH / (GENES * samples)).tolist()
    print(json.dumps(passes))


if __name__ == "__main__":
    main()
