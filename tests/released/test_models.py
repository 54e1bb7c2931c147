"""Model files that a release wrote predict what that release predicted from them."""

import json

import pandas as pd
import pytest

import blindens
from tests.fit.make_model_fixtures import FOLDER, table
from tests.methods.fitting import FOR_LABELS

CASES = {
    path.with_suffix(".model"): json.loads(path.read_text())
    for path in sorted(FOLDER.glob("v*/*.json"))
}


def files_with(key):
    paths = [path for path, case in CASES.items() if key in case]
    assert paths
    return pytest.mark.parametrize("path", paths, ids=lambda p: f"{p.parent.name}-{p.stem}")


def assert_predicts(model, case, key, *, features=None, atol=2e-5):
    result = model.predict(table(case["votes"]), features=table(features))
    expected = pd.DataFrame(case[key]).rename_axis("item")
    pd.testing.assert_frame_equal(
        result.probabilities, expected, check_dtype=False, rtol=0, atol=atol
    )


def test_every_method_has_a_file():
    missing = set(FOR_LABELS) - {path.stem.partition("-")[0] for path in CASES}
    assert not missing, "run python -m tests.fit.make_model_fixtures NAME"


@files_with("probabilities")
def test_a_file_predicts_as_it_did_and_again_once_saved_anew(path, tmp_path):
    case, model = CASES[path], blindens.load(path)
    assert_predicts(model, case, "probabilities", features=case["features"])
    model.save(tmp_path / "anew")
    again = blindens.load(tmp_path / "anew")
    assert_predicts(again, case, "probabilities", features=case["features"])


@files_with("without_features")
def test_a_file_with_optional_features_predicts_as_it_did_without_them(path):
    assert_predicts(blindens.load(path), CASES[path], "without_features")


@files_with("updated")
def test_a_file_is_updated_as_it_was(path):
    updated = blindens.load(path).update(table("update"))
    assert updated.annotators[-1] == "newcomer"
    assert_predicts(updated, CASES[path], "updated", atol=1e-3)  # EM stops at a tolerance


@files_with("updated_by_its_rule")
def test_an_update_by_a_newer_rule_goes_the_same_way(path):
    case = CASES[path]
    updated = blindens.load(path).update(table("update")).predict(table(case["votes"]))
    then, before = (pd.DataFrame(case[key]) for key in ("updated_by_its_rule", "probabilities"))
    assert abs(updated.probabilities - then).mean(axis=None) < 0.9 * abs(before - then).mean(
        axis=None
    )


def test_parts_of_auto_that_were_renamed_or_removed_are_migrated():
    method = blindens.load(FOLDER / "v2" / "auto-without.model").method
    assert method.without == ("caution", "flattening")
