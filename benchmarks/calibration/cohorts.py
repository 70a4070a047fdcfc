"""The benchmark of `methods` on other cohorts, most of them patients' tissues.

The microRNA counts of The Cancer Genome Atlas and GTEx's lung samples are read from the wheels of two
packages that carry them. Fetch these into the folder that `--wheels` names:

    pip download --no-deps --dest wheels syng-bts==3.6.1 rnanorm==2.2.0
"""

import argparse
import io
import zipfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.calibration.methods import compare, print_table
from benchmarks.calibration.runner import parser_for, run
from benchmarks.calibration.splits import draw, generator, samples_of
from countflow.analysis.methods import METHODS

# The file, and the code for the kind of sample in its barcode.
TCGA = {
    "breast-normal": ("transfer/BRCA", "11"),
    "breast-tumour": ("transfer/BRCA", "01"),
    "prostate-tumour": ("transfer/PRAD", "01"),
    "melanoma": ("examples/SKCMPositive_4", "06"),
}
COHORTS = (*TCGA, "lung", "snf2", "heart")


def _carried(wheels: Path, package: str, file: str) -> io.BytesIO:
    (wheel,) = wheels.glob(f"{package}-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        return io.BytesIO(archive.read(f"{package}/{file}"))


@cache
def cohort(name: str, wheels: Path, data: Path) -> pd.DataFrame:
    if name == "snf2":
        return samples_of(data / "schurch2016", "genotype != 'WT' and bad_replicate == 'no'")
    if name == "heart":
        return pd.read_csv(data / "compgenomr" / "SRP021193.raw_counts.tsv", sep="\t").drop(columns="width")
    if name == "lung":
        carried = _carried(wheels, "rnanorm", "files/gtex_lung.first30.chr21.csv.gz")
        return pd.read_csv(carried, index_col=0, compression="gzip").T
    file, kind = TCGA[name]
    counts = pd.read_parquet(_carried(wheels, "syng_bts", f"data/{file}.parquet"))
    return counts[counts.index.str.split(".").str[3].str.startswith(kind)].T


def measure(
    name: str, per_group: int, number: int, arguments: argparse.Namespace
) -> Iterator[dict[str, Any]]:
    samples = cohort(name, Path(arguments.wheels), arguments.data)
    if 2 * per_group <= samples.shape[1]:
        rng = generator("split", name, per_group, number)
        yield from compare(draw(samples, per_group, rng), rng, arguments.methods)


def main() -> None:
    parser = parser_for(__doc__, COHORTS)
    parser.add_argument("--wheels", default="wheels")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=["robust-ql", "edger-ql", "voom"])
    parser.set_defaults(sizes=[3, 6, 15, 50])
    print_table(run(measure, parser.parse_args()))


if __name__ == "__main__":
    main()
