import bz2
import csv
import gzip
import io
import lzma

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from countflow.errors import InputError
from countflow.inputs import files
from countflow.inputs.counts import read_counts
from countflow.inputs.sheet import read_sheet

CLEAN = "gene\ta\tb\ng1\t1\t2\ng2\t3000\t4\ng3\t0\t6\n"
VALUES = [[1, 2], [3000, 4], [0, 6]]
CSV = CLEAN.replace("\t", ",")

SPELLINGS = {
    "clean": CLEAN,
    "commas": CSV,
    "semicolons": "sep=;\n" + CLEAN.replace("\t", ";"),
    "aligned": "gene     a  b\ng1       1  2\ng2    3000  4\ng3       0  6\n",
    "R write.table": '"a" "b"\n"g1" 1 2\n"g2" 3e+03 4\n"g3" 0 6\n',
    "R short header": CLEAN.removeprefix("gene\t"),
    "R short header, trailing tabs": CLEAN.removeprefix("gene\t").replace("\n", "\t\n"),
    "R short header through Excel": CSV.replace("gene,a,b", "a,b,"),
    "R write.csv": CSV.replace("gene,a,b", '"","a","b"'),
    "row numbers": ",gene,a,b\n0,g1,1,2\n1,g2,3000,4\n2,g3,0,6\n",
    "ids last": "b,a,gene_id\n2,1,g1\n4,3000,g2\n6,0,g3\n",
    "byte-order mark, CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR, no last line end": CLEAN.replace("\n", "\r").rstrip(),
    "UTF-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "spaces and quotes": 'gene , "a", "b"\n "g1", 1 , 2\ng2 ,"3000",4\ng3,0, 6 \n',
    "title, comment, footnote": f"My counts,,\n\n# by a tool, version 2\n{CSV}\nSource: our lab,,\n",
    "groups above the header": ",wt,mut\n" + CSV,
    "commented header": "#" + CLEAN,
    "empty rows and columns": ",,,,\n,gene,a,,b\n,g1,1,,2\n,,,,\n\n,g2,3000,,4\n,g3,0,,6\n",
    "trailing delimiter in rows": "gene,a,b\ng1,1,2,\ng2,3000,4,\ng3,0,6,\n",
    "row of totals": CLEAN + "Total\t3001\t12\n",
    "thousands": CLEAN.replace("3000", "3,000.0"),
    "thousands by space": CLEAN.replace("3000", "3\u00a0000"),
    "decimal commas": "gene;a;b\ng1;1,0;2\ng2;3.000;4\ng3;0;6\n",
    "GCT 1.2": "#1.2\n3\t2\nName\tDescription\ta\tb\ng1\tna\t1\t2\ng2\tna\t3000\t4\ng3\tna\t0\t6\n",
    "GCT 1.3": "#1.3\n3\t2\t0\t1\n" + CLEAN.replace("g1", "group\twt\tmut\ng1"),
    "samples in rows": "sample,g1,g2,g3\nb,2,4,6\na,1,3000,0\n",
}


@pytest.mark.parametrize("content", SPELLINGS.values(), ids=SPELLINGS)
def test_a_matrix_as_people_save_it_equals_the_clean_one(write, read, content):
    counts = read(write("counts.txt", content))
    assert counts.values.tolist() == VALUES
    assert counts.genes.index.tolist() == ["g1", "g2", "g3"]
    assert counts.values.dtype == np.int32
    assert counts.values.flags.c_contiguous


def test_the_content_decides_not_the_suffix(write, read):
    assert read(write("counts.tsv.gz", CLEAN)).values.tolist() == VALUES
    assert read(write("counts.xls", CLEAN)).values.tolist() == VALUES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("3000", "n/a"), r"line 3 \('g2'\), column 'a': 'n/a' is not a number"),
        (
            "title\n\n" + CLEAN.replace("\ng2\t3000", "\n\ng2\t"),
            r"line 6 \('g2'\), column 'a': the cell is empty",
        ),
        (CLEAN[:-3], "line 4 .* the cell is empty"),
        (CLEAN.replace("3000", "3\t000"), "line 3: 4 cells"),
        ("id\ta\tb\tc\ng1\t1\t2\t3\ng2\t1\t2\ng3\t1\t2\t3\t4\n", "line 4: 5 cells"),
        (CLEAN.replace("g2", ""), "line 3: the row has no gene id"),
        (CLEAN.replace("g1", '"g1').replace("g3", 'g3"'), "line 2: a cell opens a quote"),
        (CLEAN.replace("3000", "-3"), "gene 'g2' in sample 'a' has a negative count"),
        (CLEAN.replace("3000", "inf"), "gene 'g2' in sample 'a' has the count inf"),
        (CLEAN.replace("3000", "3,000"), "line 3: '3,000' can mean 3000 or 3, .*`decimal"),
        (CLEAN.replace("3000", "3.001"), "line 3: '3.001' can mean 3.001 or 3001"),
        ("gene\ta\tb\ng1\t1\t2\t3\ng2\t4\t5\t6\n", "one cell more than the header"),
        ("gene\ta\tb\ta\ng1\t1\t2\t3\n", "'a' matches more than one column"),
        ("gene\ta_FPKM\tb_FPKM\ng1\t1\t2\n", "holds FPKM"),
        ("gene\ta\tb\ng1\t0\t0\n", "every count is zero"),
        ("gene\ta\tb\n", "no rows"),
        ("", "is empty"),
        ("#1.2\n9\t2\n" + CLEAN, "states 9 rows but has 3"),
        (CLEAN.replace("g2", "gé").encode("cp1252"), "not UTF-8 .* Save it as UTF-8"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "cut short"),
        (gzip.compress(b"X\n\0\0\0\3\0\4", mtime=0), "not a text file"),
    ],
)
def test_a_faulty_matrix_is_refused_with_the_place(write, read, content, message):
    with pytest.raises(InputError, match=rf"counts\.tsv.*{message}|{message}.*counts\.tsv"):
        read(write("counts.tsv", content))


def test_a_stated_decimal_mark_settles_the_doubt(write, read):
    path = write("counts.tsv", CLEAN.replace("3000", "3.001"))
    assert read(path, decimal=",").values[1, 0] == 3001
    assert read(path, decimal=".").values[1, 0] == 3.001


def test_samples_are_joined_by_name_and_other_columns_listed(write, read):
    counts = read(write("counts.tsv", "id\ts1\ts10\tspare\ts2\ng\t1\t10\tx\t2\n"), ["s2", "s10", "s1"])
    assert counts.values.tolist() == [[2, 10, 1]]
    assert "left out: 'spare'" in counts.notes[0]


def test_names_are_kept_exactly(write):
    config = {
        "counts": write("counts.csv", "id,WT-1,2day,001,8N\nnan,1,2,3,4\nNA,5,6,7,8\n007,1,1,1,1\n"),
        "samples": write("samples.csv", "sample,level\n001,None\n8N,010\nWT-1,yes\n2day,NA\n"),
    }
    sheet = read_sheet(config)
    counts = read_counts(config, sheet)
    assert counts.samples == ("001", "8N", "WT-1", "2day")
    assert counts.genes.index.tolist() == ["nan", "NA", "007"]
    assert sheet["level"].tolist() == ["None", "010", "yes", "NA"]


def test_problems_of_several_files_are_reported_together(write):
    config = {
        "counts": write("counts.tsv", "id\tWT.1\tWT-2\ng\t1\t2\n"),
        "samples": write("samples.tsv", "# note\nsample\tgroup\nWT-2\tx\nWT-1\tx\nKO\ty\n"),
        "genes": "absent.gtf",
    }
    with pytest.raises(InputError) as caught:
        read_counts(config, read_sheet(config))
    first, second, third = caught.value.problems
    assert first == "samples.tsv, line 4: 'WT-1' is not a column of counts.tsv. Did you mean 'WT.1'?"
    assert "line 5: 'KO'" in second
    assert "absent.gtf does not exist" in third


def test_annotation_beside_the_counts_describes_the_genes(write, read):
    text = "Symbol\tGene ID\tChr\tLength\ta\tb\nTP53\tE1\t17\t2500\t1\t2\n\tE2\tX\tNA\t3\t4\n"
    counts = read(write("counts.tsv", text))
    expected = pd.DataFrame({"symbol": ["TP53", None], "length": [2500, np.nan]}, ["E1", "E2"])
    pd.testing.assert_frame_equal(counts.genes, expected.rename_axis("gene_id"))
    assert counts.notes == ()


def test_repeated_ids_are_told_apart_and_never_merged(write, read):
    counts = read(write("counts.csv", "id,a,b\n1-Mar,1,2\n1-Mar (2),3,4\n1-Mar,5,6\n"))
    assert counts.genes.index.tolist() == ["1-Mar", "1-Mar (2)", "1-Mar (3)"]
    assert counts.genes["input_id"].tolist() == ["1-Mar", "1-Mar (2)", "1-Mar"]
    assert counts.values[:, 0].tolist() == [1, 3, 5]
    assert "'1-Mar'" in counts.notes[0]
    assert "Excel" in counts.notes[0]


def test_summary_rows_are_no_genes_wherever_they_stand(write, read):
    text = CLEAN.replace("g1", "N_unmapped\t9\t9\ng1").replace(
        "g3", "__no_feature\t9\t9\nno_feature\t9\t9\ng3"
    )
    assert read(write("counts.tsv", text)).values.tolist() == VALUES


@pytest.mark.parametrize("late", [12.4, 2**31, 2**40 + 1])
def test_a_late_value_that_is_no_int32_widens_the_matrix(write, read, monkeypatch, late):
    monkeypatch.setattr(files, "BLOCK_CHARACTERS", 4000)
    rows = "".join(f"g{row}\t{row}\t1\n" for row in range(2000))
    counts = read(write("counts.tsv", f"id\ta\tb\n{rows}last\t{late}\t1\n"))
    assert counts.values[:, 0].tolist() == [*range(2000), late]


def test_lines_are_counted_across_blocks(write, read, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_CHARACTERS", 4000)
    rows = "".join(f"g{row}\t{row}\t1\n\n" for row in range(2000))
    with pytest.raises(InputError, match="line 4002 "):
        read(write("counts.tsv", f"id\ta\tb\n{rows}last\t?\t1\n"))


names = st.from_regex(r"[A-Za-z0-9é]([A-Za-z0-9é_.,;'\"/ -]{0,6}[A-Za-z0-9])?", fullmatch=True)


@given(
    genes=st.lists(names, min_size=2, max_size=8, unique=True),
    samples=st.lists(names, min_size=2, max_size=5, unique=True),
    delimiter=st.sampled_from("\t,;"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    corner=st.sampled_from([["gene_id"], [""], []]),
    title=st.sampled_from(["", "# a comment\n", "Counts of my experiment\n\n"]),
    data=st.data(),
)
def test_any_written_matrix_is_read_back_in_any_order_of_samples(
    tmp_path_factory, read, genes, samples, delimiter, quoting, line_end, corner, title, data
):
    values = data.draw(arrays(np.int64, (len(genes), len(samples)), elements=st.integers(1, 2**33)))
    order = data.draw(st.permutations(range(len(samples))))
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=line_end)
    writer.writerows([corner + samples, *([gene, *row] for gene, row in zip(genes, values, strict=True))])
    path = tmp_path_factory.mktemp("matrix") / "counts"
    path.write_bytes((title + text.getvalue()).encode())
    counts = read(path, [samples[column] for column in order])
    assert counts.genes.index.tolist() == genes
    np.testing.assert_array_equal(counts.values, values[:, order])


@given(st.lists(st.tuples(st.integers(0, len(CLEAN)), st.sampled_from('\t\n,;" #-.e0x\0é')), max_size=6))
def test_a_damaged_matrix_gives_counts_or_advice(tmp_path_factory, read, damage):
    text = CLEAN
    for position, character in damage:
        text = text[:position] + character + text[position + 1 :]
    path = tmp_path_factory.mktemp("damaged") / "counts.tsv"
    path.write_bytes(text.encode())
    try:
        outcome = read(path).values.min() >= 0
    except InputError as error:
        outcome = "counts.tsv" in str(error)
    assert outcome


def test_the_summary_of_featurecounts_is_not_taken_for_its_counts(write, read):
    path = write("counts.txt.summary", "Status\ta\tb\nAssigned\t900\t800\nUnassigned_NoFeatures\t90\t70\n")
    with pytest.raises(InputError, match="is featureCounts' summary"):
        read(path)


def test_counts_of_genes_need_no_map_of_transcripts(write, read):
    genes = write("map.tsv", "t1\tg1\nt2\tg1\nt3\tg2\nt4\tg2\n")
    with pytest.raises(InputError, match="are of genes already"):
        read(write("counts.tsv", CLEAN), tx2gene=genes)


def test_a_missing_sample_and_every_line_with_a_bad_count_are_reported_together(write, read):
    path = write("counts.tsv", CLEAN.replace("\t1\t", "\tNA\t").replace("\t6", "\t?"))
    with pytest.raises(InputError) as caught:
        read(path, ["a", "b", "absent"])
    missing, cells = caught.value.problems
    assert "'absent' is not a column" in missing
    assert "line 2 ('g1'), column 'a': 'NA' is not a number" in cells
    assert cells.endswith("Other lines with such a cell: 4.")
