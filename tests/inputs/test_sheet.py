import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from countflow.errors import InputError
from countflow.inputs.sheet import read_sheet, sheet_from_frame
from countflow.inputs.sources import input_files

CLEAN = "sample,cell type,dose\ns1,T cell,0.5\ns2,T cell,1\ns3,B cell,\n"
CELLS = {"cell type": ["T cell", "T cell", "B cell"], "dose": ["0.5", "1", ""]}

SPELLINGS = {
    "clean": CLEAN,
    "decimal commas": CLEAN.replace(",", ";").replace("0.5", "0,5"),
    "comments": "# made by hand, twice, today\n#\n" + CLEAN + "# s4 failed\n",
    "title and metadata": "Samples,,\nExported:,2024-01-02,\n" + CLEAN,
    "commented header": "#" + CLEAN,
    "R short header": CLEAN.removeprefix("sample,").replace(",", "\t"),
    "R short header, trailing commas": CLEAN.removeprefix("sample,").replace("\n", ",\n"),
    "row numbers": ",sample,cell type,dose\n1,s1,T cell,0.5\n2,s2,T cell,1\n3,s3,B cell,\n",
    "short last row": CLEAN[:-2],
    "stray spaces": CLEAN.replace(",", " , ").replace("s2 , T ", "s2 , T\u00a0"),
    "a line break in a cell": CLEAN.replace("B cell", '"B\ncell"'),
}


@pytest.mark.parametrize("content", SPELLINGS.values(), ids=SPELLINGS)
def test_a_sheet_as_people_save_it_equals_the_clean_one(write, content):
    sheet = read_sheet({"samples": write("samples.csv", content)})
    assert sheet.to_dict("list") == CELLS
    assert sheet.index.tolist() == ["s1", "s2", "s3"]


@pytest.mark.parametrize(
    "top", ["group\n", '"","group"\n', "My samples\nsample,group\n", "My samples,\nrun,group\n"]
)
def test_a_title_is_told_from_the_short_header_of_one_column(write, top):
    sheet = read_sheet({"samples": write("samples.csv", top + "s1,wt\ns2,wt\ns3,ko\n")})
    assert sheet["group"].to_dict() == {"s1": "wt", "s2": "wt", "s3": "ko"}


@pytest.mark.parametrize(
    ("content", "config", "message"),
    [
        (CLEAN.replace("s3", "s1"), {}, "lines 2, 4: the sample 's1' is listed more than once"),
        (CLEAN.replace("s2", ""), {}, "line 3: the sample has no name"),
        (CLEAN.replace("dose", "cell type"), {}, "more than one column called 'cell type'"),
        (CLEAN, {"sample_column": "Sample"}, "no column 'Sample'.*Did you mean 'sample'"),
        ("tissue,group,\ns1,gut,wt\ns2,gut,ko\n", {}, "last column has values but no name"),
    ],
)
def test_a_faulty_sheet_is_refused_with_the_place(write, content, config, message):
    with pytest.raises(InputError, match=message):
        read_sheet({"samples": write("samples.csv", content), **config})


def test_the_runs_of_a_sample_in_an_nf_core_sheet_become_one_row(write):
    text = "sample,fastq_1,group\na,a1.fq,wt\na,a2.fq,wt\nb,b1.fq,ko\n"
    sheet = read_sheet({"samples": write("samples.csv", text)})
    assert sheet.to_dict("index") == {
        "a": {"fastq_1": "", "group": "wt"},
        "b": {"fastq_1": "b1.fq", "group": "ko"},
    }


def test_a_frame_becomes_text():
    sheet = sheet_from_frame(pd.DataFrame({"batch": [1, 2], "group": pd.Categorical(["x", None])}, [10, 20]))
    assert sheet.to_dict("index") == {"10": {"batch": "1", "group": "x"}, "20": {"batch": "2", "group": ""}}


def test_the_files_are_known_before_they_exist(write):
    config = {"samples": write("samples.csv", "name,file\nb,x/2.txt\na{b},x/1.txt\n")}
    sheet = read_sheet(config)
    assert input_files(config, sheet) == ["x/2.txt", "x/1.txt"]
    config |= {"counts": "q/{sample}.sf", "tx2gene": "g.gtf", "genes": ["g.gtf", "g.tsv"]}
    assert input_files(config, sheet) == ["q/b.sf", "q/a{b}.sf", "g.gtf", "g.tsv"]
    with pytest.raises(InputError, match=r"{fiel} is neither .* Did you mean 'file'"):
        input_files({"counts": "{fiel}"}, sheet)


def test_two_samples_cannot_share_a_file(write):
    config = {"samples": write("samples.csv", "name,file\na,1.txt\nb,1.txt\n")}
    with pytest.raises(InputError, match=r"line 3: 'b' and 'a' both name 1.txt"):
        input_files(config, read_sheet(config))


cells = st.sampled_from(
    ["NA", "None", "nan", "yes", "010", "1e3", "", "a b", "x,y", 'say "hi"', "µg", "=1+1"]
)


@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=8), st.sampled_from("\t,;"))
def test_cells_come_back_as_they_were_written(tmp_path_factory, rows, delimiter):
    frame = pd.DataFrame(rows, pd.Index([f"{row:03}" for row in range(len(rows))], name="sample"), ["x", "y"])
    frame.to_csv(path := tmp_path_factory.mktemp("sheet") / "samples", sep=delimiter)
    pd.testing.assert_frame_equal(read_sheet({"samples": path}), frame)


def test_an_accent_typed_in_two_ways_is_one_level(write):
    sheet = read_sheet(
        {"samples": write("samples.csv", "sample,group\ns1,trait\u00e9\ns2,traite\u0301\ns3,x\n")}
    )
    assert sheet["group"].tolist() == ["trait\u00e9", "trait\u00e9", "x"]
