"""A checkpoint that a release wrote after 5 epochs goes on as that release's own run did."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer

import blindens
from blindens.features import fit_encoder
from blindens.methods import CLA

FOLDER = Path(__file__).with_name("checkpoint")
OPTIONS = {"clusters": 4, "embedding": 2, "hidden": (4,), "batch_size": 24, "pretrain_steps": 20}


@pytest.mark.slow
def test_a_checkpoint_of_the_release_resumes(tmp_path):
    items, path = pd.read_csv(FOLDER / "items.csv"), shutil.copy(FOLDER / "cla.npz", tmp_path)

    def train(epochs):
        method = CLA(epochs=epochs, checkpoint=path, readout="clusters", **OPTIONS)
        return blindens.aggregate(items[list("abcdef")], features=items[["x", "y"]], method=method)

    with pytest.raises(blindens.InputError, match="already had 5 epochs"):
        train(4)
    result, expected = train(8), json.loads((FOLDER / "resumed.json").read_text())
    for name, values in expected["history"].items():
        np.testing.assert_allclose(result.diagnostics["history"][name], values, 1e-3, 1e-4)
    np.testing.assert_allclose(
        result.probabilities, pd.DataFrame(expected["probabilities"]), atol=1e-3
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "own"), [("v2_paper", {"preset": "paper"}), ("v2_shares", {"batch_size": 24})]
)
def test_a_checkpoint_of_version_2_resumes_also_once_it_is_rewritten(name, own, tmp_path):
    items, path = pd.read_csv(FOLDER / "items.csv"), shutil.copy(FOLDER / f"{name}.npz", tmp_path)
    angles = items[["x", "y"]].to_numpy() @ np.arange(1, 33).reshape(2, 16) / 40
    shares, sizes = abs(np.sin(angles)).round(3), {"clusters": 4, "embedding": 2, "hidden": (5, 4)}

    def train(**options):
        method = CLA(
            checkpoint=path, pretrain_steps=20, readout="clusters", **sizes | own | options
        )
        return blindens.aggregate(items[list("abcdef")], features=shares, method=method)

    for other in {"optimizer": "lion"}, {"reduction": "sum"}, {"learning_rate": 0.5}:
        with pytest.raises(blindens.InputError, match="other votes, features, options"):
            train(epochs=8, **other)
    train(epochs=6)
    assert np.load(path)["version"] == 3
    result, expected = train(epochs=8), json.loads((FOLDER / f"{name}.json").read_text())
    for term, values in expected["history"].items():
        np.testing.assert_allclose(result.diagnostics["history"][term], values, 1e-3, 1e-4)
    np.testing.assert_allclose(result.probabilities, expected["probabilities"], atol=1e-3)


def test_a_checkpoint_of_the_release_gets_the_topics_that_it_was_trained_on():
    texts = [f"ship{i % 3} grain{i % 4} crude{i % 5} trade{i % 7} " * 2 for i in range(40)]
    method = CLA(text="lda", checkpoint=str(FOLDER / "cla.npz"))
    encoder, encoded, _ = fit_encoder(pd.DataFrame({"text": texts}), method, 0)
    counts = CountVectorizer().fit_transform(texts).astype(float)
    topics = LatentDirichletAllocation(4, max_iter=15, random_state=0).fit(counts).transform(counts)
    np.testing.assert_array_equal(encoded, topics.astype(np.float32))
    np.testing.assert_allclose(encoder.transform(pd.DataFrame({"text": texts})), topics, atol=1e-4)
