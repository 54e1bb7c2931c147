"""Model files keep everything, run nothing, and stay readable."""

import io
import json
import pickle
import zipfile
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import blindens
from blindens import InputError
from blindens.methods import DawidSkene
from tests.fit.make_model_fixtures import table

VOTES = table("update")


@cache
def fitted():
    return blindens.aggregate(VOTES, method=DawidSkene(smoothing=0.5)).model


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    fitted().save(path := tmp_path_factory.mktemp("models") / "votes.model")
    return path


def edited(saved, tmp_path, change=lambda header: None, **members):
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(tmp_path / "edited", "w") as new:
        change(header := json.loads(old.read("model.json")))
        members = {f"{name[1:]}.npy": data for name, data in members.items()}
        members["model.json"] = json.dumps(header)
        for name in old.namelist():
            new.writestr(name, members.get(name, old.read(name)))
    return tmp_path / "edited"


def test_a_reload_predicts_the_same_and_saves_the_same_bytes(saved, tmp_path):
    model = blindens.load(saved)
    assert model.method == DawidSkene(smoothing=0.5)
    pd.testing.assert_frame_equal(
        model.predict(VOTES).probabilities, fitted().predict(VOTES).probabilities, check_exact=True
    )
    model.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == saved.read_bytes()


@pytest.mark.parametrize(
    "ids",
    [
        ["007", "7", "é", "=1", "", "None"],
        [1, 2, 3, 4, 5, 2**62],
        [1, "1.5", 2.5, "x", 10, (1, "a")],
        list(pd.date_range("2020", periods=6)),
    ],
)
def test_ids_and_groups_keep_their_types(tmp_path, ids):
    groups = pd.Series([1, 1, "1b", None, 2, 2], pd.Index(ids), dtype=object)
    classes = pd.Index([True, False, "x"])
    blindens.Model(
        replace(fitted()._fitted, annotators=groups.index, classes=classes, groups=groups)
    ).save(tmp_path / "m")
    model = blindens.load(tmp_path / "m")
    assert repr(model.annotators.tolist()) == repr(ids)
    assert repr(model.classes.tolist()) == repr(classes.tolist())
    assert model._fitted.groups.to_dict() == groups.to_dict()


def test_an_option_that_the_file_lacks_takes_its_default(saved, tmp_path):
    path = edited(saved, tmp_path, lambda h: h["model"]["method"]["method"]["options"].clear())
    assert blindens.load(path).method == DawidSkene()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda h: h.update(version=7), "version 7.*newer.*Upgrade"),
        (lambda h: h.update(format="other"), "not a blindens model"),
        (lambda h: h["model"].pop("classes"), "damaged"),
        (lambda h: h["model"].update(prior=h["model"]["typical"]), "damaged"),
        (lambda h: h["model"]["prior"]["numpy"].update(shape=[9]), "damaged"),
        (lambda h: h["model"]["method"]["method"].update(name="os.path"), "no method 'os.path'"),
    ],
)
def test_a_newer_or_altered_file_is_refused(saved, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        blindens.load(edited(saved, tmp_path, change))


def test_other_files_and_pickles_are_refused(saved, tmp_path, file):
    for content in (b"", b"item,label\n", pickle.dumps({})):
        with pytest.raises(InputError, match="not a blindens model"):
            blindens.load(file(content))
    np.save(array := io.BytesIO(), np.array([{}], object))
    with pytest.raises(InputError, match="pickled"):
        blindens.load(edited(saved, tmp_path, _0=array.getvalue()))


@given(st.floats(0, 0.999), st.integers(1, 255), st.booleans())
def test_damage_is_noticed_or_harmless(saved, where, bits, cut):
    data = bytearray(saved.read_bytes())
    data[place := int(where * len(data))] ^= bits
    (path := saved.with_name("damaged")).write_bytes(data[:place] if cut else data)
    try:
        model = blindens.load(path)
    except InputError:
        return
    model.save(path)
    assert path.read_bytes() == saved.read_bytes()


def test_a_method_from_outside_cannot_be_saved(tmp_path):
    @dataclass(frozen=True, kw_only=True)
    class Mine(DawidSkene):
        pass

    with pytest.raises(InputError, match="Mine cannot be saved"):
        blindens.Model(replace(fitted()._fitted, method=Mine())).save(tmp_path / "m")
    assert not list(tmp_path.iterdir())


def test_a_vote_for_a_class_that_the_model_lacks_is_refused():
    with pytest.raises(InputError, match=r"'fox'.*'bird', 'cat', 'dog'"):
        fitted().predict(pd.DataFrame({"a": ["cat"], "b": ["fox"]}))
