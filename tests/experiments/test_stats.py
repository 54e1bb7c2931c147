"""Every statistic against scipy's, or against its definition."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from blindens import InputError
from experiments import compare, compare_sets, estimate, mean_ranks
from experiments.stats import holm, welch

LUCK = np.random.default_rng(0).normal(0.2, 0.05, 10)


def errors(seed, shift):
    """Ten runs, in which the draw matters far more than the method."""
    return LUCK + shift + np.random.default_rng(seed).normal(0, 0.004, 10)


def runs_of(scores, data="synthetic", **columns):
    rows = [
        {"data": data, "label": label, "method": label, "seed": seed, "error_rate": error}
        for label, values in scores.items()
        for seed, error in enumerate(values)
    ]
    return pd.DataFrame(rows).assign(**columns)


THREE = {"mine": errors(1, 0), "near": errors(2, 0.003), "far": errors(3, 0.02)}


def test_a_mean_has_students_interval():
    found = estimate(runs_of(THREE), ["label"], "error_rate").loc["far"]
    expected = stats.ttest_1samp(THREE["far"], 0).confidence_interval()
    assert found["mean"] + np.array([-1, 1]) * found["margin"] == pytest.approx(expected)


def test_shared_draws_are_paired_on_the_seed_whatever_the_order_of_rows():
    runs = runs_of(THREE).sample(frac=1, random_state=0)
    found = compare(runs, focus="mine").set_index("against")
    for name in ("near", "far"):
        test = stats.ttest_rel(THREE["mine"], THREE[name])
        expected = [np.mean(THREE["mine"] - THREE[name]), *test.confidence_interval(), test.pvalue]
        assert found.loc[name, ["difference", "low", "high", "p"]].tolist() == pytest.approx(
            expected
        )
    assert found.loc["far", "p"] < 1e-4 < 0.1 < stats.ttest_ind(THREE["mine"], THREE["far"]).pvalue
    assert found.loc[["far", "near"], "p_holm"].tolist() == pytest.approx(
        found.loc[["far", "near"], "p"] * [2, 1]
    )


def test_only_the_seeds_that_both_ran_are_paired():
    scores = {"mine": [np.nan, *THREE["mine"][1:]], "far": THREE["far"][:6]}
    (found,) = compare(runs_of(scores)).itertuples()
    assert found.runs == 5
    assert found.p == pytest.approx(stats.ttest_rel(THREE["mine"][1:6], THREE["far"][1:6]).pvalue)


def test_draws_that_differ_are_not_paired():
    runs = runs_of({"mine": THREE["mine"], "far": THREE["far"][:7]})
    (found,) = compare(runs.assign(draw=runs["label"])).itertuples()
    test = stats.ttest_ind(THREE["mine"], THREE["far"][:7], equal_var=False)
    assert found.test == "Welch"
    assert [found.low, found.high, found.p] == pytest.approx(
        [*test.confidence_interval(), test.pvalue]
    )


def test_a_constant_is_tested_against_but_two_are_not():
    found = welch(pd.Series(THREE["mine"]), pd.Series([0.25] * 3))
    assert found.p == pytest.approx(stats.ttest_1samp(THREE["mine"], 0.25).pvalue)
    (found,) = compare(runs_of({"a": [0.1] * 3, "b": [0.3] * 3})).itertuples()
    assert found.difference == pytest.approx(-0.2) and np.isnan([found.p, found.p_holm]).all()


@given(st.lists(st.floats(0, 1), min_size=1, max_size=6))
def test_holm_is_the_closure_of_bonferroni(p):
    sets = [s for size in range(len(p)) for s in combinations(range(len(p)), size + 1)]
    bonferroni = {s: min(1, len(s) * min(p[i] for i in s)) for s in sets}
    expected = [max(bonferroni[s] for s in sets if i in s) for i in range(len(p))]
    assert holm([np.nan, *p]) == pytest.approx([np.nan, *expected], nan_ok=True)


def test_a_winner_that_the_scores_chose_is_corrected_over_every_pair():
    found = compare(runs_of(THREE))
    p = [stats.ttest_rel(THREE[a], THREE[b]).pvalue for a, b in combinations(THREE, 2)]
    assert found["tested"].tolist() == ["mine"] * 2
    assert found["p_holm"].tolist() == pytest.approx(holm(p)[:2])
    assert set(compare(runs_of(THREE), best="max")["tested"]) == {"far"}
    assert set(compare(runs_of({"true_model": errors(4, -0.1), **THREE}))["tested"]) == {"mine"}


def test_a_grid_is_compared_within_each_setting_and_keeps_its_focus():
    easy = {name: values / 2 for name, values in THREE.items()}
    runs = pd.concat([runs_of(THREE, **{"data.items": 10}), runs_of(easy, **{"data.items": 99})])
    found = compare(runs, focus="far")
    assert found[["setting", "tested", "against"]].to_numpy().tolist() == [
        [f"items={items}", "far", rival] for items in (10, 99) for rival in ("mine", "near")
    ]
    gap = np.mean(THREE["far"] - THREE["mine"])
    assert found["difference"][[0, 2]].tolist() == pytest.approx([gap, gap / 2])


def test_a_focus_on_an_axis_meets_each_rival_at_the_same_value():
    on_axis = {name: THREE[name] for name in ("mine", "near")}
    parts = [runs_of(on_axis, **{"method.tol": tol}) for tol in (0.1, 0.2)]
    held = runs_of({"far": THREE["far"]}, **{"method.tol": 0.5})
    found = compare(pd.concat([*parts, held]), focus="mine")
    assert found[["tested", "against"]].to_numpy().tolist() == [
        [f"mine, tol={tol}", rival] for tol in (0.1, 0.2) for rival in (f"near, tol={tol}", "far")
    ]


def test_sets_give_mean_ranks_and_a_signed_rank_test():
    means = pd.DataFrame(THREE).assign(partial=[0] * 9 + [np.nan])
    means.loc[0, "near"] = means.loc[0, "mine"]
    runs = pd.concat(
        runs_of({name: [mean - 0.1, mean + 0.1] for name, mean in row.items()}, f"set {number}")
        for number, row in means.iterrows()
    )
    ranks = mean_ranks(runs).set_index("series")["mean_rank"]
    assert ranks.to_dict() == pytest.approx(
        dict(zip(THREE, stats.rankdata(means[list(THREE)], axis=1).mean(0), strict=True))
    )
    found = compare_sets(runs, focus="mine").set_index("against")
    differences = [means["mine"] - means[name] for name in ("near", "far")]
    p = [stats.wilcoxon(gains[gains != 0]).pvalue for gains in differences]
    assert found["p"].tolist() == pytest.approx(p)
    assert found["p_holm"].tolist() == pytest.approx(holm(p))
    assert found.loc["far", ["wins", "ties", "losses"]].tolist() == [10, 0, 0]
    assert found.loc["near", "ties"] == 1


@pytest.mark.parametrize(
    ("copies", "options", "message"),
    [
        (1, {"focus": "mien"}, "Did you mean mine"),
        (1, {"metric": "eror_rate"}, "Did you mean error_rate"),
        (1, {"metric": "label"}, "holds text"),
        (2, {}, "two runs of one seed"),
    ],
)
def test_what_cannot_be_compared_is_refused(copies, options, message):
    with pytest.raises(InputError, match=message):
        compare(pd.concat([runs_of(THREE)] * copies), **options)
