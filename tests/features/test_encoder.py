import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from sklearn.decomposition import LatentDirichletAllocation

from blindens._util.errors import InputError
from blindens.features import FeatureEncoder, fit_encoder

TOPICS = [
    ["wheat", "corn", "harvest", "grain", "farm", "crop"],
    ["tanker", "port", "cargo", "vessel", "dock", "crew"],
]


def encode(table, text="svd"):
    return fit_encoder(pd.DataFrame(table), SimpleNamespace(text=text), 0)


def texts(items=40):
    rng = np.random.default_rng(0)
    return [" ".join(rng.choice(TOPICS[item % 2], 10)) for item in range(items)]


def messy(items=40):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "price": rng.normal(1e6, 1e5, items),
            "rate": rng.normal(0, 1e-4, items).astype(str),
            "colour": rng.choice(["red", "Red ", "blue"], items),
            "flag": rng.random(items) < 0.5,
            "when": pd.date_range("2020-01-01", periods=items, tz="Asia/Tokyo"),
            "body": texts(items),
            "same": 3.0,
            "row": np.arange(items),
            "file": [f"img_{item}.png" for item in range(items)],
        }
    )
    table.loc[0, "price"], table.loc[1, "price"], table.loc[2, "colour"] = np.nan, np.inf, None
    return table.reindex(range(items + 1))


def through_json(state):
    if isinstance(state, dict):
        return {key: through_json(value) for key, value in sorted(state.items())}
    return state.copy() if isinstance(state, np.ndarray) else json.loads(json.dumps(state))


def test_a_messy_table_is_encoded_and_what_was_dropped_is_named():
    encoder, encoded, notices = encode(messy())
    assert {kind: block["columns"] for kind, block in encoder.blocks.items()} == {
        "numbers": ["price", "rate", "flag", "when"],
        "categories": ["colour"],
        "text": ["body"],
    }
    assert encoder.blocks["categories"]["levels"] == [["red", "blue"]]
    np.testing.assert_allclose(encoded[:-1, :4].std(0), 1, atol=0.05)
    assert encoded[:3, 4].tolist() == [1, 1, 0]
    assert not encoded[-1].any()
    said = " ".join(notices)
    assert all(word in said for word in ["same", "row", "file", "Filled 2"])


@pytest.mark.parametrize("text", ["svd", "lda", "counts"])
def test_a_reloaded_encoder_gives_the_same_rows_one_by_one(text):
    table = messy()
    encoder, encoded, _ = encode(table, text)
    again = FeatureEncoder(**through_json(vars(encoder)))
    np.testing.assert_array_equal(again.transform(table.iloc[:, ::-1]), encoded)
    for row in (0, 2, 7, 40):
        np.testing.assert_array_equal(again.transform(table.iloc[[row]])[0], encoded[row])


@pytest.mark.parametrize("text", ["svd", "lda", "counts"])
def test_texts_on_one_topic_lie_together(text):
    encoded = encode({"body": texts()}, text)[1]
    same = pdist(np.arange(40)[:, None] % 2) == 0
    assert pdist(encoded)[same].mean() < 0.8 * pdist(encoded)[~same].mean()
    assert text == "svd" or encoded.min() >= 0


def test_topic_shares_are_those_of_scikit_learn():
    counts = encode({"body": texts()}, "counts")[1]
    model = LatentDirichletAllocation(3, random_state=0).fit(counts.astype(float))
    encoder = encode({"body": texts()}, "counts")[0]
    encoder.blocks["text"] |= {"style": "lda", "topics": model.exp_dirichlet_component_}
    found = encoder.transform(pd.DataFrame({"body": texts()}))
    np.testing.assert_allclose(found, model.transform(counts.astype(float)), atol=1e-5)


def test_a_saved_encoder_keeps_its_idea_of_a_word(monkeypatch):
    encoder, encoded, _ = encode({"body": texts()})
    monkeypatch.setattr("blindens.features.text._WORD", r"\w")
    np.testing.assert_array_equal(encoder.transform(pd.DataFrame({"body": texts()})), encoded)


def test_text_without_spaces_is_text():
    rng = np.random.default_rng(0)
    cells = ["".join(rng.choice(list("小麦玉米收获港口货物船员"), 12)) for _ in range(30)]
    assert len(encode({"body": cells})[0].blocks["text"]["words"]) == 12


def test_an_embedding_keeps_its_distances_also_as_a_column_of_vectors():
    embedding = np.random.default_rng(0).normal(size=(50, 32)) / np.sqrt(np.arange(1, 33)) + 5
    encoded = encode(embedding)[1]
    ratio = pdist(encoded) / pdist(embedding)
    np.testing.assert_allclose(ratio, ratio[0], rtol=1e-4)
    np.testing.assert_array_equal(encode({"vector": list(embedding)})[1], encoded)


def test_a_column_in_another_unit_does_not_drown_an_embedding():
    table = np.random.default_rng(0).normal(size=(50, 200)) * np.r_[1e6, np.ones(199)]
    variance = encode(table)[1].var(0)
    assert variance[0] < variance[1:].sum()


def test_indicators_stay_as_they_are():
    table = np.random.default_rng(0).integers(2, size=(30, 5))
    np.testing.assert_array_equal(encode(table)[1][:, :5], table)


def test_zeros_are_told_apart_from_missing_features():
    assert encode({"flag": [0, 1, None]})[1].tolist() == [[0, 1], [1, 1], [0, 0]]


def test_no_usable_column_gives_zeros_and_a_notice():
    _, encoded, notices = encode({"same": [1, 1, 1], "empty": np.nan})
    assert encoded.shape == (3, 1) and not encoded.any()
    assert "votes alone" in notices[-1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.drop(columns="price"), "lack.*price"),
        (lambda table: table.assign(weight=1), "also have.*weight"),
        (lambda table: table.assign(price=table["colour"]), "'price' held numbers"),
        (lambda table: table.rename(columns={"rate": "price"}), "two columns named.*price"),
        (lambda table: table.assign(price=[[1] * row for row in table.index]), "one length"),
    ],
)
def test_wrong_columns_are_refused_by_name(change, message):
    with pytest.raises(InputError, match=message):
        encode(messy())[0].transform(change(messy()))


cells = st.sampled_from(
    [st.floats(), st.integers(), st.booleans(), st.text(max_size=20), st.floats() | st.text()]
)


@given(
    st.lists(cells.flatmap(lambda c: st.lists(c | st.none(), min_size=5, max_size=5)), max_size=4)
)
def test_any_table_gives_finite_rows(columns):
    encoded = encode(pd.DataFrame(dict(enumerate(columns)), range(5)))[1]
    assert len(encoded) == 5 and encoded.dtype == np.float32 and np.isfinite(encoded).all()
