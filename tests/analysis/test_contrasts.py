"""Contrasts are applied to the least-squares fit of noiseless values, whose true effects are known."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from countflow.analysis.contrasts import build_contrast, resolve_contrasts
from countflow.analysis.design import build_design
from countflow.config import resolve_analysis
from countflow.config.validate import plan_analysis
from countflow.errors import InputError


def plan(samples, formula, contrasts, **options):
    contrasts = yaml.safe_load(contrasts) if isinstance(contrasts, str) else contrasts
    return plan_analysis(samples, resolve_analysis({"design": formula, "contrasts": contrasts, **options}))


def estimates(samples, formula, truth, contrasts, **options):
    planned = plan(samples, formula, contrasts, **options)
    coefficients = np.linalg.lstsq(planned.design.matrix, np.asarray(truth, float))[0]
    return {name: (contrast.matrix @ coefficients).item() for name, contrast in planned.contrasts.items()}


def refusal(samples, formula, contrast, **options):
    with pytest.raises(InputError) as caught:
        plan(samples, formula, f"c: {contrast}", **options)
    return str(caught.value)


def crossed(copies=2, **levels):
    return pd.DataFrame([*product(*levels.values())] * copies, columns=list(levels))


# Unbalanced, so that an average over levels differs from one over samples.
FACTORIAL = crossed(3, strain=["wt", "mut"], minute=["0", "30", "60"])[2:]
MEANS = {"wt": {"0": 1, "30": 2, "60": 4}, "mut": {"0": 1, "30": 7, "60": 5}}
VALUES = [MEANS[strain][minute] for strain, minute in FACTORIAL.to_numpy()]


@pytest.mark.parametrize(
    "formula", ["~ strain * minute", "~ 0 + minute:strain", "~ strain/minute", "~ minute:strain"]
)
def test_every_form_has_its_own_value_however_the_model_is_written(formula):
    contrasts = """
        at: {compare: [strain, mut, wt], at: {minute: 30}}
        mean: {compare: [strain, mut, wt], average: true}
        by: {compare: [strain, mut, wt], by: minute}
        named: {difference: [at, by.60]}
        inline: {difference: [{compare: [minute, 60, 0], at: {strain: mut}},
                              {compare: [minute, 60, 0], at: {strain: wt}}]}
        pairs: {each: minute, against: pairs, at: {strain: wt}}
        level: {each: minute, against: 30, average: true}
        rest: {each: minute, against: rest, at: {strain: mut}}
    """
    assert estimates(FACTORIAL, formula, VALUES, contrasts) == pytest.approx(
        {"at": 5, "mean": 2, "by.0": 0, "by.30": 5, "by.60": 1, "named": 4, "inline": 1}
        | {
            "pairs.30_vs_0": 1,
            "pairs.60_vs_0": 3,
            "pairs.60_vs_30": 2,
            "level.0_vs_30": -3.5,
            "level.60_vs_30": 0,
        }
        | {"rest.0_vs_rest": -5, "rest.30_vs_rest": 4, "rest.60_vs_rest": 1},
        abs=1e-10,
    )


def test_sentences_and_groups_say_what_is_compared():
    contrasts = plan(
        FACTORIAL,
        "~ strain * minute",
        """
        at: {compare: [strain, mut, wt], at: {minute: 30}, lfc_threshold: 1}
        mean: {compare: [strain, mut, wt], average: true}
        joint: {drop: "minute:strain"}
        """,
    ).contrasts
    assert contrasts["at"].sentence == (
        "The effect of strain, mut against wt, where minute is 30. Positive means higher in mut than in wt. "
        "The test asks whether the absolute log2 fold change exceeds 1."
    )
    assert [(label, mask.sum()) for label, mask in contrasts["at"].groups.items()] == [("mut", 3), ("wt", 2)]
    assert "averaged over the 3 levels of minute" in contrasts["mean"].sentence
    assert "2 coefficients at once, so it has no direction" in contrasts["joint"].sentence


@pytest.mark.parametrize(
    ("formula", "contrast", "message"),
    [
        ("~ strain * minute", "[strain, mut, wt]", "Which is meant?"),
        ("~ strain * minute", "{drop: strain}", "while 'strain:minute' needs it"),
        ("~ strain * minute", "{drop: 'strain:minute', lfc_threshold: 1}", "no fold change"),
        ("~ strain + minute", "{drop: 'strain:minute'}", "not a term of the design"),
        ("~ strain + minute", "{compare: [strain, mut, wt], at: {minute: 0}}", "does not interact"),
        ("~ strain + minute", "{difference: [[strain, mut, wt], [strain, mut, wt]]}", "zero for every gene"),
        ("~ strain + minute", "[strain, Mut, wt]", "Did you mean 'mut'?"),
        ("~ strain + minute", "[strain, wt, wt]", "with itself"),
        ("~ strain + minute", "{slope: minute}", "is categorical"),
        ("~ strain + minute", "{weights: {strainmut: 1}}", "which has '(Intercept)', 'strainwt'"),
        ("~ strain + log1p(minute)", "[minute, 30, 0]", "is numeric"),
        ("~ strain + ns(minute, 2)", "{slope: minute}", "no one slope"),
        ("~ strain + ns(minute, 2)", "[minute, 90, 0]", "runs from 0 to 60"),
        ("~ minute", "[strain, mut, wt]", "not in the design"),
    ],
)
def test_a_contrast_that_means_nothing_is_explained(formula, contrast, message):
    assert message in refusal(FACTORIAL, formula, contrast)


@pytest.mark.parametrize(
    ("formula", "weights", "groups"),
    [
        ("~ strain + minute", "{minute30: 1}", ["30", "0"]),
        ("~ 0 + minute + strain", "{minute30: 1, minute60: -1}", ["30", "60"]),
        ("~ 0 + minute + strain", "{minute30: 1}", []),
        ("~ strain + minute", "{minute30: 2}", []),
        ("~ strain * minute", "{minute30: 1}", []),
    ],
)
def test_weights_that_compare_two_levels_are_described_as_that(formula, weights, groups):
    contrast = plan(FACTORIAL, formula, f"c: {{weights: {weights}}}").contrasts["c"]
    assert list(contrast.groups) == groups
    assert ("higher in 30" in contrast.sentence) == bool(groups)


def test_a_two_group_method_refuses_what_it_cannot_express():
    for formula, contrast in [("~ strain + minute", "[strain, mut, wt]"), ("~ minute", "{drop: minute}")]:
        assert "`edger-exact` compares" in refusal(FACTORIAL, formula, contrast, method="edger-exact")


def test_a_threshold_that_the_likelihood_ratio_test_would_ignore_is_refused():
    for method, contrast in [
        ("deseq2", "{drop: strain}"),
        ({"method": "deseq2", "test": "lrt"}, "[strain, mut, wt]"),
    ]:
        assert "has no threshold" in refusal(FACTORIAL, "~ strain", contrast, method=method, lfc_threshold=1)


def test_levels_that_yaml_rewrites_are_found():
    samples = crossed(flag=["yes", "no"], code=["010", "011"], day=["2020-01-01", "null"])
    truth = (samples == ["yes", "011", "null"]) @ [1, 2, 4]
    contrasts = "{a: [flag, yes, no], b: [code, 011, 010], c: [day, null, 2020-01-01]}"
    assert estimates(samples, "~ flag + code + day", truth, contrasts) == pytest.approx(
        {"a": 1, "b": 2, "c": 4}
    )


@pytest.mark.parametrize("offset", [0, 1e6])
def test_slopes_and_weights_are_in_the_users_units_wherever_a_covariate_lies(offset):
    samples = crossed(1, group="ab", x=offset + np.array([0.5, 1, 2, 4.5]))
    near, is_b = samples["x"] - offset, samples["group"] == "b"
    contrasts = f"""
        a: {{slope: x, at: {{group: a}}}}
        mean: {{slope: x, average: true}}
        there: {{compare: [group, b, a], at: {{x: {offset + 1}}}}}
        middle: {{compare: [group, b, a], average: true}}
        drop: {{drop: "group:x"}}
        both: {{weights: {{x: 1, "groupb:x": 1}}}}
        origin: {{weights: {{groupb: 1}}}}
    """
    assert estimates(samples, "~ group * x", 3 * near + is_b * (1 + 2 * near), contrasts) == pytest.approx(
        {"a": 3, "mean": 4, "there": 3, "middle": 5, "drop": 2, "both": 5, "origin": 1 - 2 * offset}, rel=1e-7
    )


def test_transformed_and_curved_covariates():
    samples = crossed(x=[1.0, 2, 4, 8.5])
    x = samples["x"]
    assert estimates(samples, "~ log2(x)", 3 * np.log2(x), "c: {slope: x}")["c"] == pytest.approx(3)
    assert estimates(samples, "~ scale(x)", x, "c: {slope: x}")["c"] == pytest.approx(x.std())
    assert estimates(samples, "~ poly(x, 2)", x**2, "c: [x, 5, 3]")["c"] == pytest.approx(16)


@pytest.mark.parametrize(
    ("formula", "dropped", "reduced"),
    [
        ("~ strain * minute", "strain:minute", "~ strain + minute"),
        ("~ strain * minute", "strain + strain:minute", "~ minute"),
        ("~ 0 + strain + minute", "strain", "~ minute"),
        ("~ 0 + minute", "minute", "~ 1"),
        ("~ strain:minute", "strain:minute", "~ 1"),
        ("~ strain * ns(minute, 2)", "strain:minute", "~ strain + ns(minute, 2)"),
    ],
)
@pytest.mark.parametrize("empty_cell", [False, True])
def test_a_drop_is_zero_exactly_on_the_reduced_model(formula, dropped, reduced, empty_cell):
    samples = FACTORIAL[(FACTORIAL != ["mut", "0"]).any(axis=1)] if empty_cell else FACTORIAL
    planned = plan(samples, formula, {"c": {"drop": dropped}})
    full, matrix = planned.design.matrix, planned.contrasts["c"].matrix
    smaller = build_design(samples, resolve_analysis({"design": reduced})).matrix
    np.testing.assert_allclose(matrix @ np.linalg.lstsq(full, smaller)[0], 0, atol=1e-9)
    assert np.linalg.matrix_rank(matrix) == len(matrix) == full.shape[1] - smaller.shape[1]


def test_a_shared_time_zero_leaves_the_other_cells_estimable():
    samples = crossed(drug=["ctrl", "dex"], hour=["0", "2", "4"]).query("drug == 'ctrl' or hour != '0'")
    truth = samples["hour"].astype(float) * np.where(samples["drug"] == "dex", 3, 1)
    contrasts = """
        drug: {compare: [drug, dex, ctrl], by: hour}
        since: {difference: [drug.4, {compare: [hour, 0, 4], at: {drug: ctrl}}]}
    """
    found = estimates(samples, "~ drug * hour", truth, contrasts)
    assert found == pytest.approx({"drug.2": 4, "drug.4": 8, "since": 12})
    message = refusal(samples, "~ drug * hour", "{compare: [drug, dex, ctrl], average: true}")
    assert "no sample has drug 'dex' and hour '0'" in message


@pytest.mark.parametrize("formula", ["~ patient + condition", "~ condition + patient"])
@pytest.mark.parametrize("contrast", ["[condition, b, a]", "{drop: condition}", "{weights: {conditionb: 1}}"])
def test_confounded_columns_are_named_with_their_cross_table(formula, contrast):
    samples = pd.DataFrame({"patient": list("111222"), "condition": list("aaabbb")})
    message = refusal(samples, formula, contrast)
    assert "'condition' is confounded with 'patient'" in message
    assert [line.split() for line in message.splitlines()[-2:]] == [["1", "3", "0"], ["2", "0", "3"]]


def test_confounding_with_a_measurement_or_in_part_is_named_too():
    samples = pd.DataFrame({"group": list("aabbcc"), "batch": list("xyxyzz"), "dose": [0.5, 0.5, 1, 1, 1, 1]})
    assert "confounded with 'dose'" in refusal(samples, "~ dose + group", "[group, b, a]")
    assert "confounded with 'batch'" in refusal(samples, "~ batch + group", "[group, c, a]")
    assert estimates(samples, "~ batch + group", [0, 5, 1, 6, 9, 9], "c: [group, b, a]")[
        "c"
    ] == pytest.approx(1)


VISITS = crossed(1, arm=["drug", "placebo"], number="123", visit=["v1", "v2", "v3"]).drop(4)
VISITS["subject"] = VISITS["arm"] + VISITS["number"]


@pytest.mark.parametrize(
    "formula",
    [
        "~ subject + arm * visit",
        "~ subject + arm:visit",
        "~ arm + arm:subject + arm:visit",
        "~ arm + arm:number + arm:visit",
    ],
)
def test_nested_subjects_are_compared_within_but_not_between(formula):
    own_level = VISITS["subject"].factorize()[0] ** 2
    truth = own_level + (VISITS["visit"] == "v2") * np.where(VISITS["arm"] == "drug", 3, 1)
    contrasts = """
        within: {compare: [visit, v2, v1], by: arm}
        response: {difference: [within.drug, within.placebo]}
        same: {difference: [{compare: [arm, drug, placebo], at: {visit: v2}, average: true},
                            {compare: [arm, drug, placebo], at: {visit: v1}, average: true}]}
    """
    found = estimates(VISITS, formula, truth, contrasts)
    assert found == pytest.approx({"within.drug": 3, "within.placebo": 1, "response": 2, "same": 2})
    for rest in ("", ", at: {visit: v1}", ", average: true"):
        assert "`block" in refusal(VISITS, formula, f"{{compare: [arm, drug, placebo]{rest}}}")


def test_expanded_names_are_safe_and_distinct():
    samples = crossed(cell=["../x", "CD4+", "CD4*", "a b"])
    names = list(plan(samples, "~ cell", "c: {each: cell, against: a b}").contrasts)
    assert names[0] == "c..._x_vs_a_b"
    assert len({name.casefold() for name in names}) == 3
    assert all(set(name) <= set("cCD4._-xvs0123456789abcdef") for name in names)


def test_specifications_are_json_and_build_the_same_contrasts():
    contrasts = (
        "{a: {each: strain, against: rest, by: minute}, b: {difference: [a.wt_vs_rest.0, a.wt_vs_rest.30]}}"
    )
    options = resolve_analysis({"design": "~ strain * minute", "contrasts": yaml.safe_load(contrasts)})
    design = build_design(FACTORIAL, options)
    specs = json.loads(
        json.dumps({name: each.spec for name, each in resolve_contrasts(design, options).items()})
    )
    assert len(specs) == 7
    for name, contrast in resolve_contrasts(design, options).items():
        np.testing.assert_array_equal(build_contrast(design, name, specs[name]).matrix, contrast.matrix)


@given(st.permutations(range(len(FACTORIAL))), st.permutations("pqr"), st.permutations("uv"))
def test_no_estimate_depends_on_the_order_of_samples_or_the_names_of_levels(order, minutes, strains):
    renamed = FACTORIAL.replace(dict(zip(["0", "30", "60", "wt", "mut"], [*minutes, *strains], strict=True)))
    contrasts = {
        "forth": {"compare": ["strain", strains[1], strains[0]], "at": {"minute": minutes[1]}},
        "back": {"compare": ["strain", strains[0], strains[1]], "average": True},
    }
    found = estimates(renamed.iloc[order], "~ strain * minute", np.array(VALUES)[order], contrasts)
    assert found == pytest.approx({"forth": 5, "back": -2})
