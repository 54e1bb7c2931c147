"""The generator of misleading panels, and its experiment."""

from pathlib import Path

import pandas as pd
import pytest

from blindens import InputError
from blindens.kinds import KINDS
from experiments.panels import TRAITS, draw, traits_of


def test_seeds_cross_every_value_of_every_trait():
    drawn = pd.DataFrame([traits_of(seed) for seed in range(300)])
    assert {name: set(drawn[name]) for name in TRAITS} == {k: set(v) for k, v in TRAITS.items()}
    assert pd.crosstab(drawn["assignment"], drawn["shared"]).all(axis=None)
    assert traits_of(5, {"bias": "constant"}) == traits_of(5) | {"bias": "constant"}


@pytest.mark.parametrize("kind", KINDS[:-1])
def test_a_seed_gives_one_panel_whose_gold_is_not_scored(kind):
    first, again = (draw(3, kind=kind, items=100, gold="random") for _ in range(2))
    pd.testing.assert_frame_equal(first.votes.to_frame(), again.votes.to_frame())
    assert first.votes.kind == kind and len(first.votes.gold) == len(first.truth) // 19
    assert first.truth.index.intersection(first.votes.gold.index).empty


@pytest.mark.parametrize(
    ("fixed", "message"), [({"bais": "none"}, "bias"), ({"bias": "x"}, "lean")]
)
def test_an_unknown_trait_is_named(fixed, message):
    with pytest.raises(InputError, match=message):
        draw(0, **fixed)


def test_the_experiment_counts_the_panels_that_end_below_plain_pooling(sweep):
    table = sweep(
        "experiment=panels values=[ratings] runs=4 methods=[mean,median] data.items=100 "
        "data.outliers=none data.bias=none data.per_item=3 data.skill=weak",
        plots=True,
    )
    gain = table.groupby("method")["gain"]
    assert not gain.get_group("mean").any()
    assert (below := (gain.get_group("median") < -0.03).mean()) > 0
    assert f"| ratings, median | {below:.3f} |" in Path("out/panels_below.md").read_text()
