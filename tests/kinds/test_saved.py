"""Saved models of the other kinds keep their answers. Run this file to write a missing one."""

from pathlib import Path

import pandas as pd
import pytest

import blindens
from blindens.kinds import KINDS

FOLDER = Path(__file__).parent / "models"


@pytest.mark.parametrize("kind", [*KINDS[1:], "ordered_v3"])
def test_a_saved_model_predicts_what_it_did(kind):
    result = blindens.load(FOLDER / f"{kind}.model").predict(FOLDER / f"{kind}_votes.csv")
    saved = pd.read_csv(FOLDER / f"{kind}_labels.csv")
    found = result.to_frame().iloc[:, : saved.shape[1]]
    loosely = {"check_dtype": False, "check_categorical": False, "atol": 1e-4}
    pd.testing.assert_frame_equal(found, saved, **loosely)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for kind in (kind for kind in KINDS[1:] if not (FOLDER / f"{kind}.model").exists()):
        data = blindens.datasets.simulate(
            0, kind=kind, classes=3 + 2 * (kind == "ordered"), questions=2
        )
        model, votes = blindens.aggregate(data.votes).model, FOLDER / f"{kind}_votes.csv"
        model.save(FOLDER / f"{kind}.model")
        first = "prompt < 1" if kind == "comparisons" else "item < 4"
        new = data.votes.to_frame().query(first).replace({"annotator": {9: 99}})
        new.round(3).to_csv(votes, index=False)
        model.predict(votes).to_frame().round(6).to_csv(FOLDER / f"{kind}_labels.csv", index=False)
