from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import experiment, r_table

from countflow import differential_expression
from countflow.analysis.design import build_design
from countflow.analysis.normalization import normalize
from countflow.analysis.prepare import prepare
from countflow.config import resolve_analysis
from countflow.counts import Counts
from countflow.errors import InputError
from countflow.stats.margins import column_totals
from countflow.stats.normalization import centred, tmm
from countflow.threads import using_threads

METHODS = ["ratio", "poscounts", "tmm", "upper-quartile", "median", "total", "centred-tmm"]
DEPTHS = np.array([1, 2, 0.5, 1, 4, 1])


def normalized(table, normalization, lengths=None, libraries=None, **keys):
    table = pd.DataFrame(table).rename(index=str, columns=str)
    sheet = pd.DataFrame({"group": np.resize(["a", "b"], table.shape[1])}, table.columns)
    options = resolve_analysis(
        {"design": "~ group", "filter": "none", "normalization": normalization, **keys}
    )
    counts = Counts(np.ascontiguousarray(table), pd.DataFrame(index=table.index), tuple(table), lengths)
    prepared = prepare(counts, build_design(sheet, options), options)
    return normalize(prepared if libraries is None else replace(prepared, library_sizes=libraries), options)


def simulated(seed=0, genes=2000, depths=DEPTHS, factors=1):
    rng = np.random.default_rng(seed)
    return rng.poisson(rng.lognormal(5, 1, (genes, 1)) * depths * factors)


@pytest.mark.parametrize("data", ["airway", "SRP029880"])
@pytest.mark.parametrize("method", METHODS[:4])
def test_factors_agree_with_r(data, method):
    found = normalized(experiment(data)[0], method)
    factors = found.size_factors if method in ("ratio", "poscounts") else found.norm_factors
    np.testing.assert_allclose(factors, r_table(f"{data}/factors.tsv")[method.replace("-", "_")], rtol=1e-6)


@pytest.mark.parametrize("gene_filter", ["none", "auto"])
def test_spike_ins_give_deseq2s_factors_whatever_the_filter(gene_filter):
    found = normalized(
        experiment("zebrafish_ercc")[0], {"method": "ratio", "controls": "ERCC*"}, filter=gene_filter
    )
    expected = r_table("zebrafish_ercc/spike_ins.tsv")["spike_size_factor"]
    np.testing.assert_allclose(found.size_factors, expected, rtol=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_both_forms_recover_the_simulated_depths(method):
    found = normalized(simulated(), method)
    assert centred(found.size_factors) == pytest.approx(centred(DEPTHS), rel=0.02)
    assert centred(found.by_library.samples) == pytest.approx(centred(found.size_factors))
    assert found.norm_factors.prod() == pytest.approx(1)


@pytest.mark.parametrize("method", METHODS)
def test_controls_reveal_a_change_in_all_other_genes(method):
    counts = simulated(factors=np.where(np.arange(2000)[:, None] < 300, 1, [1, 3, 1, 3, 1, 3]))
    found = normalized(counts, {"method": method, "controls": [str(gene) for gene in range(300)]})
    assert centred(found.size_factors) == pytest.approx(centred(DEPTHS), rel=0.05)


@pytest.mark.parametrize("method", METHODS)
def test_longer_transcripts_are_not_taken_for_depth(method):
    lengths = np.where(np.arange(2000)[:, None] < 1200, [1000.0, 3000] * 3, 1000)
    counts = simulated(factors=lengths / 1000)
    found = normalized(counts, method, lengths)
    assert centred(found.size_factors) == pytest.approx(centred(DEPTHS), rel=0.03)
    levels = found.normalized(counts)[:1200].sum(axis=0)
    assert levels == pytest.approx(levels.mean(), rel=0.03)


@given(st.integers(0, 1000), st.sampled_from(METHODS))
def test_order_and_threads_change_nothing(seed, method):
    rng = np.random.default_rng(seed)
    counts = simulated(seed, 300, rng.uniform(0.02, 0.2, 20))
    genes, samples, expected = rng.permutation(300), rng.permutation(20), normalized(counts, method)
    with using_threads(2):
        assert np.array_equal(normalized(counts, method).size_factors, expected.size_factors)
    assert normalized(counts[genes][:, samples], method).size_factors == pytest.approx(
        expected.size_factors[samples], rel=1e-10
    )


def test_given_library_sizes_are_used():
    libraries = np.array([1e6, 2e6, 3e6, 1e6, 2e6, 3e6])
    assert normalized(simulated(), "total", libraries=libraries).by_library.samples == pytest.approx(
        libraries
    )


def test_tmm_takes_a_reference_and_trims():
    counts = simulated(factors=np.where(np.arange(2000)[:, None] < 400, [1, 8, 1, 1, 1, 1], 1))
    chosen = {"method": "tmm", "reference": "1", "trim": {"log_ratio": 0.1, "abundance": 0.2}}
    expected = tmm(counts, column_totals(counts), reference=1, log_ratio_trim=0.1, abundance_trim=0.2)
    assert normalized(counts, chosen).norm_factors == pytest.approx(centred(expected))
    assert normalized(counts, "tmm").norm_factors != pytest.approx(centred(expected), rel=0.05)


def test_ratio_falls_back_when_every_gene_has_a_zero():
    counts = simulated()
    counts[np.arange(2000), np.arange(2000) % 6] = 0
    found = normalized(counts, "ratio")
    assert found.method == "poscounts"
    assert "poscounts" in found.notes[0]
    assert np.array_equal(found.size_factors, normalized(counts, "poscounts").size_factors)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("kind", "largest"), [(np.int32, 2**31 - 1), (np.float64, 2**40)])
def test_huge_counts_do_not_overflow(method, kind, largest):
    counts = simulated()
    found = normalized((counts * (largest // counts.max())).astype(kind), method, filter="auto")
    assert found.library_sizes.min() > 2**31
    assert centred(found.size_factors) == pytest.approx(centred(DEPTHS), rel=0.02)


@pytest.mark.parametrize(
    ("zeroed", "normalization", "message"),
    [
        (2000, "ratio", "no reads at all in '3'"),
        (1600, "upper-quartile", "is zero in '3'"),
        (0, {"method": "ratio", "controls": "ERCC-*"}, "no gene with reads matches"),
        (5, {"method": "tmm", "controls": ["1", "2"]}, "control genes have no reads in '3'"),
        (0, {"method": "tmm", "reference": "nobody"}, "'nobody' is not a sample"),
    ],
)
def test_what_cannot_be_normalised_is_explained(zeroed, normalization, message):
    counts = simulated()
    counts[:zeroed, 3] = 0
    with pytest.raises(InputError, match=message):
        normalized(counts, normalization)


@pytest.mark.parametrize("method", METHODS)
def test_a_lone_gene_is_not_normalised_by_itself(method):
    with pytest.raises(InputError, match="only one gene is tested"):
        normalized(simulated(genes=1), method)


def test_a_lone_gene_can_be_tested_against_stated_libraries():
    counts = pd.DataFrame([[100, 120, 110, 1000, 1200, 1100]], ["gene"], list("uvwxyz"))
    sheet = pd.DataFrame({"group": list("aaabbb"), "reads": 1_000_000}, counts.columns)
    genes = differential_expression(
        counts, sheet, "~ group", ["group", "b", "a"], normalization="total", library_size="reads"
    )
    assert genes.loc["gene", "log2FoldChange"] == pytest.approx(np.log2(10), abs=0.05)
    assert genes.loc["gene", "pvalue"] < 0.001


def test_a_small_panel_is_remarked_on():
    assert "only 12 genes" in normalized(simulated(genes=12), "tmm").notes[0]
    assert not normalized(simulated(), "tmm").notes
