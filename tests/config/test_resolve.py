import json
import subprocess
import sys

import pandas as pd
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from countflow.analysis.methods import METHODS
from countflow.config import load_config, resolve_analysis, resolve_config
from countflow.config.schema import config_schema
from countflow.config.validate import plan_analyses
from countflow.errors import InputError

ANALYSIS = {"design": "~ cell + dex", "contrasts": {"dex": ["dex", "trt", "untrt"]}}


def config(analysis=None, **top):
    return {"counts": "c.tsv", "samples": "s.tsv", "analyses": {"a": ANALYSIS | (analysis or {})}} | top


def problems_of(raw):
    with pytest.raises(InputError) as caught:
        resolve_config(raw)
    return caught.value.problems


def test_the_schema_is_json_schema_and_lists_every_method():
    schema = config_schema()
    Draft202012Validator.check_schema(schema)
    Draft202012Validator(schema).validate(config({"method": "deseq2", "filter": {"min_total": 2}}))
    assert set(schema["$defs"]["analysis"]["properties"]["method"]["properties"]["method"]["enum"]) == {
        *METHODS
    }


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        (None, ("robust-ql", "auto", "centred-tmm", "bh")),
        ("voom", ("voom", "auto", "tmm", "bh")),
        ("DESeq2", ("deseq2", "none", "ratio", "independent-filtering")),
        ({"method": "deseq1"}, ("deseq1", "none", "ratio", "bh")),
    ],
)
def test_defaults_follow_the_method(method, expected):
    options = resolve_config(config({"method": method}))["analyses"]["a"]
    assert (
        tuple(options[key]["method"] for key in ("method", "filter", "normalization", "adjust")) == expected
    )


def test_options_without_a_word_keep_the_default_method():
    options = resolve_analysis({"method": "deseq2", "normalization": {"controls": [7, "ERCC-1"]}})
    assert options["normalization"] == {
        "method": "ratio",
        "controls": ["7", "ERCC-1"],
        "reference": None,
        "trim": None,
    }
    assert resolve_analysis({"filter": {"min_cpm": 1}})["filter"]["method"] == "min_cpm"


def test_an_analysis_inherits_from_the_top_and_may_retype_a_column():
    resolved = resolve_config(config({"categorical": "dose"}, alpha=0.1, numeric=["age", "dose"]))
    options = resolved["analyses"]["a"]
    assert (options["alpha"], options["numeric"], options["categorical"]) == (0.1, ["age"], ["dose"])


@pytest.mark.parametrize("method", METHODS)
def test_resolved_options_are_json_and_resolve_to_themselves(method):
    options = resolve_analysis(
        ANALYSIS | {"method": method, "correction": "ruvg", "subset": {"x": {"min": 1}}}
    )
    assert resolve_analysis(json.loads(json.dumps(options))) == options


def test_scientific_notation_is_a_number_although_yaml_reads_it_as_text():
    raw = yaml.safe_load("{method: edger-exact, dispersion: {value: 1e-6}}")
    assert resolve_analysis(raw)["dispersion"]["value"] == 1e-6


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        (config(alpah=0.1), "alpah: is not a known key here. Did you mean 'alpha'?"),
        (config(method="voom"), "It belongs inside an analysis"),
        (config({"alpha": 0.1}), "It belongs at the top level"),
        (config(alpha=5), "alpha: must be below 1, not 5."),
        (config(alpha=float("nan")), "alpha: must be a number"),
        (config(samples=None), "samples: is missing"),
        (config(outdir=2024), "Put it in quotes"),
        (config(analyses={"../x": ANALYSIS}), "cannot be a name"),
        (config(analyses={"x\n": ANALYSIS}), "cannot be a name"),
        (config(analyses={True: ANALYSIS}), "YAML read this as true"),
        (config(analyses={"dex": ANALYSIS, "DEX": ANALYSIS}), "only in letter case"),
        (config(analyses={}), "analyses: is empty"),
        (config(numeric="x", categorical="x"), "under `categorical` too"),
        (config(enrichment={"min_size": 600}), "is above max_size"),
        (config(enrichment=["ora", "ora"]), "lists 'ora' twice"),
        (config(enrichment={"methods": "gsea", "min_lfc": 1}), "applies only to 'ora', 'goseq'"),
        (config(gene_sets={"go": {"ontology": "go.obo"}}), "annotation: is missing"),
        (config({"method": "edger"}), "Did you mean 'edger-ql'?"),
        (config({"block": "cell"}), "block: does not apply to method 'robust-ql'. Remove it, or use 'voom'."),
        (config({"method": "voom", "dispersion": {"prior_df": 3}}), "does not apply to method 'voom'"),
        (config({"method": "deseq2", "dispersion": {"trend": "none"}}), "'deseq2' has no 'none'"),
        (config({"method": "edger-lrt", "dispersion": {"value": 0.1, "use": "common"}}), "no effect"),
        (config({"normalization": {"method": "ratio", "trim": 0.1}}), "does not apply to method 'ratio'"),
        (config({"correction": {"k": 2}}), "does not apply to method 'none'"),
        (config({"filter": "min_total"}), "needs its threshold"),
        (config({"filter": {"min_total": 5, "min_cpm": 1}}), "does not apply to method 'min_total'"),
        (config({"contrasts": {"c": ["dex", "trt"]}}), "must be [column, level, reference]"),
        (config({"contrasts": {"c": "dex, trt, untrt"}}), "in brackets"),
        (config({"contrasts": {"c": {"slope": "x", "drop": "x"}}}), "needs exactly one of"),
        (config({"contrasts": {"c": {"drop": "x", "at": {"y": 1}}}}), "`at` does not apply to `drop`"),
        (config({"contrasts": {"c": {"each": "x"}}}), "needs `against`"),
        (config({"contrasts": {"c": {"difference": ["c", ["x", 1, 2]]}}}), "by way of itself"),
    ],
)
def test_a_mistake_gets_one_message_in_the_users_words(raw, message):
    (problem,) = problems_of(raw)
    assert message in problem


def test_all_mistakes_are_reported_together():
    raw = config({"metod": "voom", "shrink": "ashr", "contrasts": {"c": [1]}}, seed=-1, count="x")
    assert len(problems_of(raw)) == 5


KEYS = sorted(
    {*config_schema()["properties"], "method", "min", "controls", "a"}
    | {key for name in ("analysis", "contrast") for key in config_schema()["$defs"][name]["properties"]}
)
ANYTHING = st.recursive(
    st.sampled_from([None, True, 0, 2, -1.5, "", "a", "auto", "deseq2", "ora"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from([*KEYS, 1]), inner, max_size=3)
    ),
    max_leaves=6,
)


@settings(max_examples=200)
@given(st.sampled_from(KEYS), ANYTHING)
def test_any_value_anywhere_resolves_to_json_or_is_an_input_error(key, value):
    for raw in (config(**{key: value}), config({key: value}), config({"contrasts": {"a": {key: value}}})):
        try:
            resolved = resolve_config(raw)
        except InputError:
            continue
        assert json.loads(json.dumps(resolved)) == resolved


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("samples: a\nanalyses:\n  x: {}\n  x: {}\n", "line 4: 'x' is on line 3 too"),
        ("samples: a\n\tcounts: b\n", "line 2: this is not valid YAML"),
        ("", "`countflow init` writes one"),
        ("samples: !!python/name:os.getcwd\n", "not valid YAML"),
    ],
)
def test_a_broken_file_is_named_with_its_line(tmp_path, text, message):
    path = tmp_path / "my.yaml"
    path.write_text(text)
    with pytest.raises(InputError, match=r"my\.yaml") as caught:
        load_config(path)
    assert message in str(caught.value)


def test_analyses_may_share_keys_through_anchors(tmp_path):
    path = tmp_path / "my.yaml"
    path.write_text(
        "counts: c\nsamples: s\nanalyses:\n  a: &a {design: ~ x, contrasts: {c: [x, b, a]}}\n"
        "  b: {<<: *a, method: voom}\n"
    )
    assert load_config(path)["analyses"]["b"]["design"] == "~ x"


def test_resolving_imports_no_pandas():
    code = (
        f"import sys, countflow.config as c; c.resolve_config({config()}); sys.exit('pandas' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_an_unknown_level_names_the_sheet():
    sheet = pd.DataFrame({"group": list("aabb")}, index=list("wxyz"))
    sheet.attrs["source"] = "samples.tsv"
    analysis = {"design": "~ group", "contrasts": {"x": ["group", "c", "a"]}}
    config = resolve_config({"counts": "c.tsv", "samples": "samples.tsv", "analyses": {"main": analysis}})
    with pytest.raises(InputError, match=r"analysis 'main' of samples\.tsv: .*'c' is not a level"):
        plan_analyses(config, sheet)
