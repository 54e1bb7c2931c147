import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from experiments import corpus
from experiments.sweep import main


def write_set(name, right, **about):
    """Three annotators who agree with each other, and with the truth on `right` of 100 items."""
    (folder := Path("sets", name)).mkdir(parents=True)
    item, labels = np.arange(100), np.arange(100) % 2
    votes = {
        "item": item.repeat(3),
        "annotator": np.tile([0, 1, 2], 100),
        "label": labels.repeat(3),
    }
    pd.DataFrame(votes).to_parquet(folder / "votes.parquet")
    truth = np.where(item < right, labels, 1 - labels)
    pd.DataFrame({"item": item, "label": truth}).to_parquet(folder / "truth.parquet")
    (folder / "about.json").write_text(json.dumps(about))


def test_sets_of_one_source_count_as_one(sweep):
    write_set("a", 90, source="first")
    write_set("b", 70, source="first")
    write_set("c", 50)
    write_set("d", 10, kind="ratings")
    table = sweep(
        "experiment=corpus data=corpus data.path=sets methods=[majority] focus=null", plots=True
    )
    assert table["data"].tolist() == ["a", "b", "c"] and table["confidence"].tolist() == [1] * 3
    page = Path("out/corpus_sources.md").read_text()
    assert "3 sets of 2 sources" in page and "| majority | 0.6500 | 0.0000 | 0.3000 |" in page
    comparison = Path("out/corpus.md").read_text()
    assert "majority" in comparison and "sources" not in comparison


def test_the_confidence_is_scored_as_the_chance_that_the_label_is_right():
    probabilities = np.array([[1, 0], [0.995, 0.005], [0.5, 0.5], [0.2, 0.8]])
    found = corpus.confidence_scores(probabilities, np.array([1, 0, 0, -1]))
    assert found["confidence_loss"] == pytest.approx(-np.log([0.001, 0.995, 0.5, 0.2]).mean())
    assert found["right_when_sure"] == 0.5


def test_a_gain_that_rests_on_one_source_vanishes_when_it_is_left_out():
    scores = pd.DataFrame({"plain": [0.8, 0.8, 0.8], "lucky": [0.99, 0.79, 0.79]})
    assert scores["lucky"].mean() > scores["plain"].mean()
    assert corpus.chosen_without_peeking(scores).tolist() == [0.8, 0.79, 0.79]


@pytest.mark.parametrize("words", [[], ["data.path=nowhere"]])
def test_a_missing_folder_is_named(words, capsys):
    assert main(["data=corpus", *words]) == 2
    assert "data=corpus needs data.path" in capsys.readouterr().err
