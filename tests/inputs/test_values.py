import numpy as np
import pandas as pd
import pytest
from reference import experiment

from countflow.errors import InputError
from countflow.inputs.counts import counts_from_frame
from countflow.inputs.sheet import sheet_from_frame


@pytest.fixture
def counts():
    return experiment("simulated")[0]


def checked(frame, samples=None):
    return counts_from_frame(frame, sheet_from_frame(pd.DataFrame(index=samples or frame.columns)))


def per_million(frame):
    return frame / frame.sum() * 1e6


@pytest.mark.parametrize(
    ("change", "evidence"),
    [
        (per_million, "every column sums to 1,000,000"),
        (lambda c: per_million(c).round().astype(int), "as rounded TPM and CPM"),
        (lambda c: per_million(c) * np.linspace(0.85, 1.15, c.shape[1]), "sums to about 1,000,000"),
        (lambda c: np.log2(c + 1), "as with logarithms"),
        (lambda c: np.log2(c + 0.5) - 3, "negative"),
        (lambda c: per_million(c) / 97, "as with FPKM"),
        (lambda c: c.mask(c == c.iloc[0, 0]), "has no count"),
        (lambda c: c.astype(str), "do not hold numbers"),
    ],
)
def test_what_is_no_count_is_refused_with_the_evidence(counts, change, evidence):
    with pytest.raises(InputError, match=evidence):
        checked(change(counts))


def test_counts_divided_by_size_factors_are_refused():
    counts = experiment("pasilla")[0]
    with pytest.raises(InputError, match="multiples of its own smallest value"):
        checked((counts / np.linspace(0.71, 1.43, counts.shape[1])).round(2))


def test_estimated_counts_are_kept_and_noted(counts):
    result = checked(counts + 0.4 * (counts > 0))
    np.testing.assert_array_equal(result.values, counts + 0.4 * (counts > 0))
    assert "rounded where a method needs" in result.notes[0]


def test_libraries_downsampled_to_a_million_are_counts(counts):
    values = np.random.default_rng(0).multinomial(1_000_000, (counts / counts.sum()).T).T
    assert checked(pd.DataFrame(values, counts.index, counts.columns)).notes == ()


def test_totals_beyond_int32_do_not_overflow():
    result = checked(pd.DataFrame({"a": [2**30] * 4, "b": [1] * 4}))
    assert result.values.dtype == np.int32
    assert "4.3 billion" in result.notes[-1]


def test_a_frame_in_the_right_form_is_not_copied(counts):
    values = np.ascontiguousarray(counts, np.int32)
    frame = pd.DataFrame(values, counts.index, counts.columns, copy=False)
    assert np.shares_memory(checked(frame).values, values)


@pytest.mark.parametrize("kind", ["int64", "float32", "Int32", "uint64"])
def test_a_frame_may_have_annotation_and_any_type_of_number(kind):
    frame = pd.DataFrame({"gene_id": ["x", "y"], "b": [1, 2], "a": [3, 4], "width": [100, 200]})
    result = checked(frame.astype({"a": kind}), ["a", "b"])
    assert result.values.tolist() == [[3, 1], [4, 2]]
    assert result.values.dtype == np.int32
    assert result.genes["length"].to_dict() == {"x": 100, "y": 200}


def test_a_transposed_frame_is_named_as_such(counts):
    with pytest.raises(InputError, match="transpose"):
        checked(counts.T, list(counts.columns))


def with_column(counts, values):
    return counts.astype(float).assign(**{counts.columns[2]: values.iloc[:, 2]})


def tpm(counts):
    return per_million(counts.div(np.random.default_rng(0).lognormal(0, 0.8, len(counts)), axis=0))


def thinned(counts, reads):
    values = np.random.default_rng(0).binomial(counts, (reads / counts.sum()).to_numpy())
    return pd.DataFrame(values, counts.index, counts.columns)


@pytest.mark.parametrize(
    ("change", "evidence"),
    [
        (lambda c: tpm(c).round(2), "as TPM and CPM do"),
        (lambda c: tpm(c).round(), "as with rounded TPM"),
        (lambda c: per_million(c).round(), "as rounded CPM do"),
        (lambda c: tpm(c) / 2.3, "as FPKM do"),
        (lambda c: c / 1.37, "multiples of 0.73"),
        (lambda c: np.log2(c + 1), "as logarithms do"),
        (lambda c: np.log2(c + 1).round(), "as logarithms do"),
    ],
)
def test_one_column_that_holds_no_counts_is_named(change, evidence):
    counts = experiment("airway")[0]
    with pytest.raises(InputError, match=f"'{counts.columns[2]}' does not hold counts: .*{evidence}"):
        checked(with_column(counts, change(counts)))


def test_a_column_of_tpm_among_estimated_counts_is_named(counts):
    estimates = 10 * counts * np.random.default_rng(0).lognormal(0, 0.1, counts.shape)
    with pytest.raises(InputError, match=f"'{counts.columns[2]}' does not hold counts: .*1,000,000"):
        checked(with_column(estimates, tpm(counts)))


@pytest.mark.parametrize("logarithm", [np.log2, np.log])
def test_rounded_logarithms_are_refused(counts, logarithm):
    with pytest.raises(InputError, match="as with rounded logarithms"):
        checked(logarithm(counts + 1).round())


def test_rounded_cpm_of_some_of_the_genes_is_refused():
    with pytest.raises(InputError, match="as with rounded TPM, CPM or FPKM"):
        checked(per_million(experiment("airway")[0]).round().iloc[::2])


@pytest.mark.parametrize("reads", [30, 1000, 20_000, 300_000])
def test_shallow_libraries_are_counts_alone_among_deep_ones_and_scaled_by_length(reads):
    counts = experiment("pasilla")[0]
    shallow = thinned(counts, reads)
    scaled = with_column(counts, shallow) * np.random.default_rng(0).lognormal(0, 0.1, counts.shape)
    for frame in (shallow, with_column(counts, shallow), scaled):
        np.testing.assert_array_equal(checked(frame).values, frame)


def test_one_library_downsampled_to_about_a_million_is_counts():
    counts = experiment("airway")[0]
    frame = with_column(counts, thinned(counts, 997_000))
    np.testing.assert_array_equal(checked(frame).values, frame)


def test_copied_samples_are_counts_though_they_lack_noise(counts):
    frame = counts.iloc[:, [0, 0, 0, 0, 0, 1]].set_axis(list("abcdef"), axis=1)
    np.testing.assert_array_equal(checked(frame).values, frame)


def test_a_missing_sample_does_not_hide_what_is_wrong_with_the_others(counts):
    with pytest.raises(InputError, match=r"(?s)2 problems.*'absent' is not a column.*sums to 1,000,000"):
        checked(per_million(counts), [*counts.columns, "absent"])
