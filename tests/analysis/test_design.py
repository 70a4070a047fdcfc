from itertools import product

import formulaic
import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from countflow import store
from countflow.analysis.design import build_design, redesign
from countflow.analysis.formula import quoted
from countflow.config import resolve_analysis
from countflow.config.validate import plan_analysis
from countflow.errors import InputError


def sheet(**columns):
    frame = pd.DataFrame({name: [str(cell) for cell in cells] for name, cells in columns.items()})
    return frame.set_axis([f"s{i + 1}" for i in range(len(frame))])


def design(samples, formula, **options):
    return build_design(samples, resolve_analysis({"design": formula, **options}))


def refusal(samples, formula, **options):
    with pytest.raises(InputError) as caught:
        plan_analysis(samples, resolve_analysis({"design": formula, **options}))
    return str(caught.value)


def same_span(first, second):
    return len({np.linalg.matrix_rank(x) for x in (first, second, np.hstack([first, second]))}) == 1


CROSSED = pd.DataFrame([*product("pq", "rst", "uv")] * 3, columns=list("abc")).assign(
    x=np.random.default_rng(1).gamma(4, size=36), y=np.random.default_rng(2).normal(3, size=36)
)
TERMS = st.lists(st.sampled_from("abcxy"), min_size=1, max_size=3, unique=True).map(":".join)


@settings(max_examples=80)
@given(st.lists(TERMS, min_size=1, max_size=4), st.sampled_from(["", " - 1"]), st.sampled_from([36, 17]))
def test_any_formula_has_full_rank_and_spans_what_all_its_indicators_do(terms, intercept, rows):
    formula, samples = "~ " + " + ".join(terms) + intercept, CROSSED[:rows]
    matrix = design(samples, formula).matrix
    assert np.linalg.matrix_rank(matrix) == matrix.shape[1]
    assert same_span(matrix, formulaic.model_matrix(formula, samples, ensure_full_rank=False).to_numpy(float))


@pytest.mark.parametrize(
    ("formula", "coefficients"),
    [
        ("~ a + b", "(Intercept) aq bs bt"),
        ("a*c", "(Intercept) aq cv aq:cv"),
        ("~ 0 + b + a", "br bs bt aq"),
        ("~ a/c", "(Intercept) aq ap:cv aq:cv"),
        ("~ (a + c + x)^2 - a:x", "(Intercept) aq cv x aq:cv cv:x"),
    ],
)
def test_coefficients_are_named_and_ordered_as_in_r(formula, coefficients):
    assert design(CROSSED, formula).coefficients == tuple(coefficients.split())


def test_functions_span_what_they_should():
    x, one = CROSSED["x"].to_numpy(), np.ones(36)
    knots = np.quantile(x, [0, 1 / 3, 2 / 3, 1])
    cubes = [np.maximum(x - knot, 0) ** 3 for knot in knots]
    # The truncated-power basis of natural splines (Hastie, Tibshirani and Friedman 2009, equation 5.4).
    d = [(cubes[k] - cubes[3]) / (knots[3] - knots[k]) for k in range(3)]
    for formula, columns in {
        "log2(x + 0.5)": [np.log(x + 0.5)],
        "scale(x)": [x],
        "poly(sqrt(x), 2)": [np.sqrt(x), x],
        "splines::ns(x, df = 3)": [x, d[0] - d[2], d[1] - d[2]],
        "bs(x, 5)": [x, x**2, x**3, cubes[1], cubes[2]],
    }.items():
        assert same_span(design(CROSSED, formula).matrix, np.column_stack([one, *columns])), formula


@settings(max_examples=60)
@given(st.text(min_size=1, max_size=12).filter(lambda name: name != "a"))
def test_any_column_name_can_be_used(name):
    built = design(CROSSED.rename(columns={"x": name})[["a", name]], f"~ a * log({quoted(name)})")
    assert built.columns == ("a", name)


@pytest.mark.parametrize("name", ["RNA extraction date", "time (h)", "cell-type", "2day", "class", "log"])
def test_most_names_need_no_backticks(name):
    assert design(CROSSED.rename(columns={"b": name}), f"~ {name} + a").columns == (name, "a")


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("~ a + __import__('os')", "not a function that a design may use"),
        ("~ a + {x * 2}", "a column's name is expected"),
        ("~ I(x^2)", "poly(x, 2)"),
        ("~ a + (1 | b)", "`block: subject`"),
        ("y ~ a", "nothing before its ~"),
        ("~ a +", "not a complete formula"),
        ("~ (a + b + c + x + y)^99", "expands to more than"),
        ("~ aa + bb", "2 problems"),
        ("~ log(a)", "sample '0' has 'p'"),
        ("~ x + factor(x) + log(x)", "both as a factor and as a number"),
        ("~ ns(x)", "needs a df"),
    ],
)
def test_a_formula_is_never_run_and_its_faults_are_explained(formula, message):
    assert message in refusal(CROSSED.rename(index=str), formula)


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*"abx01+-:*/^()~`, ", "log(", "ns(", "%in%", "2"]), max_size=8).map("".join))
def test_any_text_is_a_design_or_an_input_error(formula):
    try:
        built = design(CROSSED, formula or "1")
    except InputError:
        return
    assert np.linalg.matrix_rank(built.matrix) == len(built.coefficients) > 0


@pytest.mark.parametrize(
    ("cells", "options", "coefficients"),
    [
        ([1, 2, 3, 1, 2, 3], {}, ("v2", "v3")),
        ([10, 9, 100, 10, 9, 100], {}, ("v10", "v100")),
        ([1, 2, 3, 1, 2, 3], {"numeric": ["v"]}, ("v",)),
        ([1, 2, 3, 1, 2, 3], {"exclude": ["s1"]}, ("v2", "v3")),
        ([0.5, 1, 2, 0.5, 1, 2], {}, ("v",)),
        ([0.5, 1, 2, 0.5, 1, 2], {"subset": {"v": [1, 2]}}, ("v",)),
        ([0.5, 1, 0.5, 1], {"categorical": ["v"]}, ("v1",)),
        (["None", "nan", "None", "nan"], {}, ("vNone",)),
        (["AA", "Aa", "AA", "Aa"], {"categorical": ["v"]}, ("vAa",)),
    ],
)
def test_a_columns_type(cells, options, coefficients):
    assert design(sheet(v=cells), "~ v", **options).coefficients[1:] == coefficients


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([34, 51, 47, 51], "Add `numeric: [v]` or `categorical: [v]`"),
        ([*range(13)] * 2, "Add `numeric: [v]` or `categorical: [v]`"),
        ([34.5, 51, 47, "low"], "sample 's4' has 'low'"),
        (["a", "a", "n/a", "#N/A"], "empty or NA for 's3', 's4'"),
        *(
            (["wild type", "wild type", slip, "control", "control"], f"only sample 's3' has '{slip}'")
            for slip in ("contorl", "contrl", "controll", "controls", "cantrol", "wild-type", "wildtype")
        ),
        (["ko", "ko", "ko.", "wt", "wt"], "only sample 's3' has 'ko.'"),
        (["ko", "ko", "\uff4b\uff4f", "wt", "wt"], "looks like a slip for 'ko'"),
        (["a", "b", "NA", ""], "empty or NA for 's3', 's4'"),
        (["WT", "wt", "KO", "KO"], "'WT' (sample 's1') and 'wt' (sample 's2') differ only in letter case"),
    ],
)
def test_a_doubtful_column_stops_the_run(cells, message):
    assert message in refusal(sheet(v=cells), "~ v")


@pytest.mark.parametrize(
    "levels",
    ["treated untreated", "male female", "day1 day-1", "CD4+ CD4-", "groupa groupb", "mild wild", "1.5 15"],
)
def test_like_levels_are_not_taken_for_slips(levels):
    common, lone = levels.split()
    assert len(design(sheet(v=[common, common, lone]), "~ factor(v)").coefficients) == 2


def test_a_listed_column_may_hold_what_looks_like_a_slip():
    cells = sheet(v=["ileum", "ileum", "ilium"])
    assert design(cells, "~ v", categorical=["v"]).coefficients[1:] == ("vilium",)


def test_log_of_zero_names_the_sample_and_the_remedy():
    assert "'s1', where 'v' is 0. Add a constant, as in log(v + 1)" in refusal(sheet(v=[0, 1, 5]), "~ log(v)")


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ("{subset: {ok: yes}}", "s1 s2 s3"),
        ("{subset: {ok: {not: no}, age: {min: 30, max: 40}}}", "s2 s3"),
        ("{subset: {code: [010, 3]}}", "s1 s2 s4"),
        ("{subset: {sample: [s1, s3]}}", "s1 s3"),
        ("{exclude: s2}", "s1 s3 s4"),
        ("{design: ~ age, numeric: age, missing: drop}", "s1 s2 s3"),
    ],
)
def test_samples_are_selected_and_the_notes_say_how(options, kept):
    samples = sheet(ok=["yes", "yes", "yes", "no"], age=[20, 30, 40, "NA"], code=["010", "010", "2", "3"])
    built = build_design(samples, resolve_analysis({"design": "~ 1"} | yaml.safe_load(options)))
    assert list(built.samples.index) == kept.split()
    assert len(built.notes) == 1


def test_a_value_that_yaml_makes_ambiguous_needs_quotes():
    samples = sheet(code=["010", "8", "010", "8"])
    assert "Put the one you mean in quotes" in refusal(samples, "~ 1", subset={"code": 8})
    assert list(design(samples, "~ 1", subset={"code": "010"}).samples.index) == ["s1", "s3"]


LANES = sheet(animal=list("zzyyxxw"), group=list("aaaabbb"), lane=[1, 2, 1, 2, 1, 2, 1], reads=range(1, 8))


def test_technical_replicates_become_one_sample():
    built = design(LANES, "~ group", collapse="animal", library_size="reads", exclude=["y", "s5"])
    assert built.members == {"z": ("s1", "s2"), "x": ("s6",), "w": ("s7",)}
    assert built.samples["reads"].tolist() == [3, 6, 7]
    assert built.samples["lane"].tolist() == ["", "2", "1"]


def test_technical_replicates_must_agree_in_the_design():
    assert "'s1', 's2' are technical replicates" in refusal(LANES, "~ lane + group", collapse="animal")


def test_technical_replicates_do_not_make_an_age_look_like_a_label():
    samples = LANES[:6].assign(age=["31", "31", "45", "45", "52", "52"])
    assert "`numeric: [age]`" in refusal(samples, "~ age", collapse="animal")


def test_blocks_need_repeats_and_must_not_be_in_the_design():
    built = design(LANES, "~ group", block="animal", method="voom")
    assert built.block.tolist() == [3, 3, 2, 2, 1, 1, 0]
    assert "not both" in refusal(LANES, "~ animal", block="animal", method="voom")
    assert "no two samples share" in refusal(LANES, "~ group", block="reads", method="voom")


def test_one_against_one_names_the_ways_on():
    pair = sheet(group="ab")
    message = refusal(pair, "~ group", contrasts={"c": ["group", "b", "a"]})
    assert "dispersion: {value:" in message
    assert "deseq1" in message
    for way in (
        {"method": "edger-exact", "dispersion": {"value": 0.1}},
        {"method": "deseq1", "dispersion": {"blind": True}},
    ):
        assert plan_analysis(pair, resolve_analysis({"design": "~ group", **way})).design.matrix.shape == (
            2,
            2,
        )


def test_large_designs_stay_sparse_and_too_large_ones_are_refused():
    rows = np.arange(10_000)
    samples = sheet(site=[f"c{i}" for i in rows % 70], group=rows // 70 % 2, name=[f"n{i}" for i in rows])
    matrix = design(samples, "~ site + group").matrix
    assert matrix.shape == (10_000, 71)
    assert np.count_nonzero(matrix, axis=1).max() == 3
    assert "the limit is 2,500" in refusal(samples, "~ site:name")


def test_a_design_rebuilt_for_other_samples_is_the_one_that_they_would_get():
    reduced = CROSSED[CROSSED["b"] != "r"]
    full, fresh = design(CROSSED, "~ a * b + x"), design(reduced, "~ a * b + x")
    rebuilt = redesign(full, full.samples.loc[reduced.index])
    assert rebuilt.coefficients == fresh.coefficients
    np.testing.assert_array_equal(rebuilt.matrix, fresh.matrix)


def test_a_design_survives_the_store(tmp_path):
    built = design(CROSSED.rename(index=str), "~ a:b + ns(x, 2)")
    store.save(built, tmp_path / "design")
    loaded = store.load(tmp_path / "design")
    np.testing.assert_array_equal(redesign(loaded, loaded.samples).matrix, built.matrix)
