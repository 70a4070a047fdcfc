import numpy as np
import pytest

from countflow.errors import InputError

SALMON = "Name\tLength\tEffectiveLength\tTPM\tNumReads\n"


def star(forward, reverse):
    summaries = "".join(
        f"N_{name}\t900\t900\t900\n" for name in ("unmapped", "multimapping", "noFeature", "ambiguous")
    )
    return f"{summaries}g1\t{forward + reverse}\t{forward}\t{reverse}\ng2\t0\t0\t0\n"


@pytest.mark.parametrize(
    ("forward", "reverse", "config", "expected", "word"),
    [
        (95, 5, {}, 95, "forward"),
        (4, 96, {}, 96, "reverse"),
        (52, 48, {}, 100, "unstranded"),
        (30, 70, {}, 100, "unstranded"),
        (95, 5, {"strandedness": "reverse"}, 5, "reverse"),
    ],
)
def test_stars_strandedness_is_inferred_or_set(write, read, forward, reverse, config, expected, word):
    write("a.tab", star(forward, reverse)), write("b.tab", star(forward, reverse))
    counts = read("{sample}.tab", **config)
    assert counts.values.tolist() == [[expected] * 2, [0, 0]]
    assert f"STAR's {word} counts were used" in counts.notes[0]


def test_a_row_of_totals_does_not_sway_the_strandedness(write, read):
    write("a.tab", star(95, 5) + "Total\t3700\t3695\t3605\n")
    assert read("{sample}.tab", ["a"]).values.tolist() == [[95], [0]]


def test_mixed_strandedness_is_not_guessed(write, read):
    write("a.tab", star(95, 5)), write("b.tab", star(5, 95))
    with pytest.raises(InputError, match="forward: 'a'; reverse: 'b'"):
        read("{sample}.tab")


def test_a_tag_that_a_plain_file_lacks_counts_zero(write, read):
    write("a.txt", "Tag_Sequence\tCount\nAAC\t1\nGGT\t2\n"), write("b.txt", "TTA 5\nAAC 3\n")
    counts = read("{sample}.txt")
    assert dict(zip(counts.genes.index, counts.values.tolist(), strict=True)) == {
        "AAC": [1, 3],
        "GGT": [2, 0],
        "TTA": [0, 5],
    }


def test_rows_are_joined_by_id(write, read):
    write("a.txt", "g1\t1\ng2\t2\n__no_feature\t9\n"), write("b.txt", "g2\t20\ng1\t10\n__no_feature\t9\n")
    assert read("{sample}.txt").values.tolist() == [[1, 10], [2, 20]]


def test_the_problems_of_all_files_are_reported_together(write, read):
    write("a.txt", "g1\t1\ng2\t2\n__no_feature\t9\n")
    write("short.txt", "g1\t1\n")
    write("other.txt", "g1\t1\ng3\t2\n__no_feature\t9\n")
    write("damaged.txt", "g1\tn/a\ng2\t2\n__no_feature\t9\n")
    with pytest.raises(InputError) as caught:
        read("{sample}.txt", ["a", "short", "other", "damaged", "absent"])
    causes = ["cut short", "differ in 'g2', 'g3'", "line 1 ('g1')", "does not exist"]
    assert all(cause in problem for cause, problem in zip(causes, caught.value.problems, strict=True))


@pytest.fixture
def quantified(write):
    write(
        "a.sf",
        SALMON
        + "t1\t1\t100\t3\t30.5\nt2\t1\t500\t1\t50\nt3\t1\t200\t1\t20\nt4\t1\t70\t0\t0\nt5\t1\t9\t1\t1\n",
    )
    write(
        "b.sf",
        SALMON + "t1\t1\t100\t0\t0\nt2\t1\t400\t2\t80\nt3\t1\t300\t0\t0\nt4\t1\t90\t0\t0\nt5\t1\t9\t1\t1\n",
    )
    return "{sample}.sf"


PAIRS = [("t1", "A"), ("t2", "A"), ("t3", "B"), ("t4", "C")]
MAPS = {
    "header": "TXNAME,GENEID\n" + "".join(f"{t},{g}\n" for t, g in PAIRS),
    "no header": "".join(f"{t}\t{g}\n" for t, g in PAIRS),
    "gene first": "".join(f"{g}\t{t}\n" for t, g in PAIRS),
    "row numbers": ",tx,locus\n" + "".join(f"{row},{t},{g}\n" for row, (t, g) in enumerate(PAIRS, 1)),
    "GTF": "".join(f'1\t.\texon\t1\t9\t.\t+\t.\tgene_id "{g}"; transcript_id "{t}";\n' for t, g in PAIRS),
    "GFF3": "".join(
        f"1\t.\tmRNA\t1\t9\t.\t+\t.\tID={t};Parent={g}\n1\t.\tgene\t1\t9\t.\t+\t.\tID={g}\n" for t, g in PAIRS
    ),
}


@pytest.mark.parametrize("content", MAPS.values(), ids=MAPS)
def test_transcripts_are_summed_and_their_lengths_weighted_by_abundance(write, read, quantified, content):
    counts = read(quantified, tx2gene=write("map", content))
    assert counts.genes.index.tolist() == ["A", "B", "C"]
    assert counts.values.tolist() == [[80.5, 80], [20, 0], [0, 0]]
    np.testing.assert_allclose(counts.effective_lengths, [[200, 400], [200, 200], [80, 80]])
    assert "The 1 that it lacks, 1.1% of the reads" in counts.notes[1]


def test_a_gtf_among_the_gene_files_serves_as_the_map(write, read, quantified):
    assert read(quantified, genes=write("genes.gtf", MAPS["GTF"])).genes.index.tolist() == ["A", "B", "C"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x1\tA\nx2\tA\n", r"No transcript of the counts \('t1', 't2', 't3'\)"),
        ("t1\tA\nx2\tA\n", "only 1 of the 5 transcripts"),
        (MAPS["no header"] + "t1\tB\n", "line 5: the transcript 't1' has more than one gene"),
    ],
)
def test_a_map_that_does_not_fit_is_refused(write, read, quantified, content, message):
    with pytest.raises(InputError, match=message):
        read(quantified, tx2gene=write("map", content))


def test_transcripts_are_tested_as_such_only_on_request(write, read):
    write("a.sf", SALMON + "ENST00000000001.2|ENSG1|x\t1\t100\t3\t30\n")
    with pytest.raises(InputError, match="Add `tx2gene`"):
        read("{sample}.sf", ["a"])
    assert read("{sample}.sf", ["a"], tx2gene=False).values.tolist() == [[30]]
    mapped = read("{sample}.sf", ["a"], tx2gene=write("map", "ENST00000000001\tA\n"))
    assert mapped.genes.index.tolist() == ["A"]


def test_rsem_isoforms_name_their_own_genes(write, read):
    header = "transcript_id\tgene_id\tlength\teffective_length\texpected_count\tTPM\n"
    write("a.results", header + "t1\tA\t1\t100\t10\t1\nt2\tA\t1\t300\t30\t1\n")
    counts = read("{sample}.results", ["a"])
    assert (counts.values.tolist(), counts.effective_lengths.tolist()) == ([[40]], [[200]])


def test_a_matrix_of_transcripts_is_summed_too(write, read):
    counts = read(
        write("counts.tsv", "tx\tgene_id\ta\tb\nt1\tA\t30\t0\nt2\tA\t50\t80\n"),
        effective_lengths=write("lengths.tsv", "tx\tb\ta\nt2\t400\t500\nt1\t100\t100\n"),
        tx2gene=write("map", MAPS["header"]),
    )
    assert counts.values.tolist() == [[80, 80]]
    np.testing.assert_allclose(counts.effective_lengths, [[200, 400]])
