from dataclasses import replace

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest

from countflow.analysis.results import evaluate_contrast
from countflow.analysis.steps import build_model, fit_model
from countflow.config import resolve_analysis
from countflow.config.validate import plan_analysis
from countflow.inputs.counts import counts_from_frame, read_counts
from countflow.inputs.sheet import sheet_from_frame
from countflow.outputs.h5ad import write_h5ad
from countflow.outputs.workbook import write_workbook
from countflow.outputs.xlsx import write_xlsx

NAMES = ["=1+1", "SEPT2", "007", "1e3", "@SUM(A1)", "<b>&amp;", "NA", "é"]


@pytest.fixture(scope="module")
def analysis():
    rng = np.random.default_rng(0)
    means = np.full((200, 6), 100.0)
    means[:20, 3:], means[20:30, 3:], means[::7] = 900, 10, 0.2
    genes = [*NAMES, *(f"g{row}" for row in range(len(NAMES), 200))]
    frame = pd.DataFrame(rng.negative_binomial(30, 30 / (30 + means)), genes, list("abcdef"))
    sheet = sheet_from_frame(pd.DataFrame({"group": list("xxxyyy"), "ng/ul": list("123456")}, frame.columns))
    counts = counts_from_frame(frame.assign(symbol=[None, *genes[1:]]), sheet)
    keys = {"design": "~ group", "method": "voom", "shrink": "none", "contrasts": {"y": ["group", "y", "x"]}}
    plan = plan_analysis(sheet, resolve_analysis(keys))
    model = build_model(counts, plan.design, plan.options)
    return (
        counts,
        model,
        evaluate_contrast(model, fit_model(model, plan.options), plan.contrasts["y"], plan.options),
    )


def test_the_workbook_holds_the_results_with_names_as_text(tmp_path, analysis):
    result = analysis[2]
    sets = pd.DataFrame({"set": ["=HYPERLINK(1)"], "pvalue": [0.01]})
    for name in ("first", "second"):
        write_workbook(tmp_path / f"{name}.xlsx", {"main": [result]}, 0.05, {("main", "y"): sets})
    assert (tmp_path / "first.xlsx").read_bytes() == (tmp_path / "second.xlsx").read_bytes()
    book = openpyxl.load_workbook(tmp_path / "first.xlsx")
    assert book.sheetnames == ["Summary", "y", "y sets"]
    assert {(cell.data_type, cell.number_format) for cell in (*book["y"]["A"], book["y sets"]["A2"])} == {
        ("s", "@")
    }
    formats = {header.value: cell.number_format for header, cell in zip(*book["y"][1:2], strict=True)}
    assert (formats["log2FoldChange"], formats["pvalue"]) == ("0.000", "0.00E+00")
    header, *rows = book["y"].values
    genes = pd.DataFrame(rows, columns=header).set_index("gene_id")
    assert genes["pvalue"].dropna().is_monotonic_increasing
    for column in ("log2FoldChange", "padj"):
        np.testing.assert_array_equal(
            genes.loc[result.genes.index, column].astype(float), result.genes[column]
        )
    summary = dict(zip(*book["Summary"].values, strict=True))
    called = result.genes.query("padj < 0.05")["log2FoldChange"]
    assert (summary["up"], summary["down"]) == ((called > 0).sum(), (called < 0).sum())
    assert summary["comparison"] == result.contrast.sentence


def test_long_contrast_names_get_sheets_of_their_own(tmp_path, analysis):
    result = analysis[2]
    names = ["x" * 40 + "1", "X" * 40 + "2", "summary"]
    results = [replace(result, contrast=replace(result.contrast, name=name)) for name in names]
    write_workbook(tmp_path / "results.xlsx", {"main": results}, 0.05)
    sheets = openpyxl.load_workbook(tmp_path / "results.xlsx").sheetnames
    assert sheets == ["Summary", "x" * 31, "X" * 27 + " (2)", "summary (2)"]


def test_what_excel_cannot_hold_does_not_break_the_file(tmp_path):
    frame = pd.DataFrame({"text": ["a\x01b", "g," * 20_000, None], "number": [-np.inf, 1e-320, np.nan]})
    write_xlsx(tmp_path / "odd.xlsx", {"odd": frame})
    _, first, second, third = openpyxl.load_workbook(tmp_path / "odd.xlsx")["odd"].values
    assert (first, third) == (("a\ufffdb", "-Inf"), (None, None))
    assert (len(second[0]), second[0][-1], second[1]) == (32_767, "…", 0)


def test_the_h5ad_holds_all_genes_the_samples_and_the_results(tmp_path, analysis):
    counts, model, result = analysis
    assert not model.experiment.tested.all()
    write_h5ad(path := tmp_path / "main.h5ad", model, [result])
    back = read_counts({"counts": path}, sheet_from_frame(model.experiment.design.samples))
    np.testing.assert_array_equal(back.values, counts.values)
    pd.testing.assert_frame_equal(back.genes, counts.genes)
    with h5py.File(path) as file:
        np.testing.assert_array_equal(file["varm/y/padj"], result.genes["padj"])
        np.testing.assert_array_equal(file["obs/size_factor"], model.normalization.size_factors)
        assert file["obs"].attrs["column-order"].tolist()[:2] == ["group", "ng|ul"]
        assert file["uns/contrasts/y"][()].decode() == result.contrast.sentence
