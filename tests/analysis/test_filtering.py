import numpy as np
import pandas as pd
import pytest
from reference import experiment, r_table

from countflow.analysis.design import build_design
from countflow.analysis.filtering import check_libraries, passes_filter
from countflow.config import resolve_analysis
from countflow.counts import Counts
from countflow.errors import InputError
from countflow.stats.margins import column_totals


def passing(values, sheet, design, rule, libraries=None):
    options, values = resolve_analysis({"design": design, "filter": rule}), np.asarray(values)
    libraries = column_totals(values) if libraries is None else np.asarray(libraries, float)
    return passes_filter(values, build_design(sheet, options), libraries, options)


def groups(labels):
    return pd.DataFrame({"group": list(labels)}).rename(index="s{}".format)


@pytest.mark.parametrize(
    ("table", "design"),
    [
        ("simulated/edger_ql", "~ batch + group"),
        ("airway/edger_ql", "~ cell + dex"),
        ("airway/voom_block_cell", "~ dex"),
        ("fission/edger_ql_interaction", "~ strain * minute"),
        ("pickrell2010/edger_ql", "~ sex"),
        ("tuch2010/edger_lrt", "~ factor(patient) + tissue"),
    ],
)
def test_auto_keeps_the_genes_that_edger_keeps(table, design):
    counts, sheet = experiment(table.split("/")[0])
    assert counts.index[passing(counts, sheet, design, "auto")].equals(r_table(f"{table}.tsv.gz").index)


@pytest.mark.parametrize("kind", [np.int32, np.float64])
@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("auto", [True, False, False, False]),
        ("none", [True, True, True, True]),
        ({"min_total": 19}, [True, True, False, False]),
        ({"min_cpm": 3, "min_samples": 2}, [True, True, False, False]),
    ],
)
def test_a_gene_exactly_at_the_bound_passes(rule, expected, kind):
    values = np.array([[10, 10, 0, 0, 0], [0, 0, 9, 10, 0], [0, 0, 0, 8, 9], [0, 0, 0, 0, 0]], kind)
    assert passing(values, groups("aabbb"), "~ group", rule, [3e6] * 5).tolist() == expected


def test_a_filter_that_leaves_nothing_says_so():
    with pytest.raises(InputError, match="None of the 3 genes passes"):
        passing(np.ones((3, 4), np.int32), groups("aabb"), "~ group", "auto")


def test_library_sizes_in_millions_are_refused():
    counts = Counts(np.full((3, 2), 500), pd.DataFrame(index=list("abc")), ("s0", "s1"))
    with pytest.raises(InputError, match=r"'s0' is given a library of 21\.5"):
        check_libraries(counts, np.array([21.5, 30]))


def test_an_empty_library_is_named_with_its_file():
    counts = Counts(np.array([[5, 0]]), pd.DataFrame(index=["a"]), ("s0", "s1"), source="counts.tsv")
    with pytest.raises(InputError, match=r"counts\.tsv: there are no reads at all in 's1'"):
        check_libraries(counts, column_totals(counts.values))
