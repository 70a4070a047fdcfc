import pytest

from countflow.inputs.names import match_samples


@pytest.mark.parametrize(
    ("samples", "columns", "expected"),
    [
        (["s1", "s10"], ["bam/s10.sorted.bam", "bam/s1.sorted.bam"], [1, 0]),
        (["ctrlA", "ctrlB"], ["ctrlAAligned.sortedByCoord.out.bam", "C:\\bam\\ctrlB.bam"], [0, 1]),
        (["WT", "WT_2"], ["x_WT_2_L001", "x_WT_L001"], [1, 0]),
        (["treated1", "untreated1"], ["run_untreated1_S1", "run_treated1_S2"], [1, 0]),
        (["a", "b"], ["out/a/hits.bam", "out/b/hits.bam"], [0, 1]),
        (["2day", "WT"], ["WT", "X2day"], [1, 0]),
        (["a", "b"], ["a_FPKM", "a_count", "b_FPKM", "b_count"], [1, 3]),
        (["s1", "s2"], ["s10.bam", "s2.bam"], [None, 1]),
        (["b\u00e9", "ce\u0301", "a"], ["a", "be\u0301", "c\u00e9"], [1, 2, 0]),
        (["treated1"], ["untreated1"], [None]),
        (["s1", "s2"], ["s1_old", "s2"], [None, 1]),
        (["s1", "s2"], ["s1_L001", "s1_L002", "s2_L001"], [None, 2]),
        (["a", "b"], ["a_vs_b"], [None, None]),
        (["WT-1", "wt2"], ["WT.1", "WT2"], [None, None]),
    ],
)
def test_a_sample_gets_a_column_only_if_the_match_is_unique(samples, columns, expected):
    matches = match_samples(samples, columns)
    assert [matches.get(sample) for sample in samples] == expected
