"""Every kind works all the way: gold, saved models, the report, the audit and the commands."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB

import blindens
from blindens import InputError
from blindens.cli import main
from blindens.datasets import simulate
from blindens.kinds import KINDS, kind_named
from blindens.sklearn import BlindVotingClassifier

pytestmark = pytest.mark.slow
every_kind = pytest.mark.parametrize("kind", KINDS[1:-1])


@cache
def fitted(kind):
    data = simulate(0, kind=kind)
    return data, blindens.aggregate(data.votes)


@every_kind
def test_a_saved_model_labels_new_items_and_takes_new_annotators(kind, tmp_path):
    data, result = fitted(kind)
    result.model.save(tmp_path / "model")
    model, frame = blindens.load(tmp_path / "model"), data.votes.to_frame().query("item < 40")
    again = model.predict(frame.sample(frac=1, random_state=0)).to_frame()
    keys = list(result.labels.index.names)
    wanted = result.to_frame().query("item < 40")
    pd.testing.assert_frame_equal(again.sort_values(keys, ignore_index=True), wanted, atol=1e-4)
    strangers = model.predict(frame.assign(annotator=frame["annotator"] + 5))
    assert model.kind == kind and strangers.labels.notna().all()
    assert "5 new annotators" in strangers.notices[-1]


@every_kind
def test_gold_is_kept_and_an_item_without_votes_has_no_label(kind):
    data, _ = fitted(kind)
    frame = data.votes.to_frame()
    cells = frame.filter(regex="^(label|p_)")
    frame[cells.columns] = cells.mask(frame["item"] == 999, axis=0)
    result = blindens.aggregate(frame, kind=kind, gold=data.truth.iloc[:30].to_dict())
    assert result.labels.iloc[:30].tolist() == data.truth.iloc[:30].tolist()
    assert pd.isna(result.labels.iloc[-1]) and result.labels.iloc[:-5].notna().all()
    assert "30 items were given as gold" in result.summary(data.truth)


@every_kind
def test_users_text_stays_text_in_the_page(kind, tmp_path):
    data, _ = fitted(kind)
    frame = data.votes.to_frame().astype({"annotator": str}).replace({"annotator": {"0": "<i>x"}})
    result = blindens.aggregate(frame, kind=kind, method=kind_named(kind).baseline)
    result.report(tmp_path / "page.html", truth=data.truth)
    for page in (tmp_path / "page.html").read_text("utf-8"), result._repr_html_():
        assert "&lt;i&gt;x" in page and "<i>x" not in page and not re.search(r"\bnan\b", page)


@every_kind
@pytest.mark.parametrize("size", [(1, 1), (1, 3), (3, 1), (2, 2)])
def test_the_smallest_panels(kind, size, tmp_path):
    data = simulate(0, kind=kind, items=size[0], annotators=size[1], group=0)
    result = blindens.aggregate(data.votes)
    result.report(tmp_path / "page.html")
    assert result.labels.notna().all() and "Read" in result.summary()


@every_kind
def test_votes_without_annotators_get_the_plain_method(kind):
    frame = fitted(kind)[0].votes.to_frame().query("item < 30")
    result = blindens.aggregate(frame.drop(columns="annotator"), kind=kind)
    plain = blindens.aggregate(frame, kind=kind, method=kind_named(kind).baseline)
    assert result.annotators.empty and result.labels.equals(plain.labels)
    assert "nobody is judged" in " ".join(result.summary().split())


@pytest.mark.parametrize("kind", ["ratings", "probabilities", "answers", "questions"])
def test_a_vote_weighs_what_the_label_loses_without_it(kind):
    data, result = fitted(kind)
    item = result.to_check(1, aim="mistakes")[0]
    table, frame = result.explain(item), data.votes.to_frame()
    own = frame[frame.set_index(result.labels.index.names).index.isin([item])]
    if kind == "ratings":
        without = result.model.predict(own[own["annotator"] != table.index[0]]).labels[item]
        assert table["weight"].iloc[0] == pytest.approx(result.labels[item] - without, abs=1e-4)
    else:
        backing = table["vote"] == result.labels[item]
        assert table["weight"][backing].mean() > 0 > table["weight"][~backing].mean()
    assert sorted(table.index) == sorted(own["annotator"])


@every_kind
def test_a_method_that_cannot_take_a_kind_says_which_can(kind):
    wrong = "factor" if kind == "ordered" else "dawid_skene"
    with pytest.raises(InputError, match=f"The methods for {kind} are {kind_named(kind).default}"):
        blindens.aggregate(fitted(kind)[0].votes, method=wrong)
    with pytest.raises(InputError, match=f"takes the kind {kind}, not labels"):
        blindens.aggregate([[0, 1]], method=kind_named(kind).default)


@pytest.mark.parametrize("kind", ["ratings", "ordered"])
def test_the_audit_of_a_mean_holds_although_the_panel_is_biased(kind):
    data, result = fitted(kind)
    truth = data.truth + 0.5 if kind == "ratings" else (data.truth + 0.3).clip(upper=5)
    by = pd.Series(np.where(truth + np.sin(truth.index) > truth.mean(), "a", "b"), truth.index)
    held, widths = np.zeros(3), []
    for seed in range(40):
        audit = result.audit(truth[result.to_check(100, seed)])
        (mean, error), gap = (
            (audit.mean().iloc[0], audit.mean_error),
            audit.compare("a", "b", by=by, mean=True),
        )
        held += [
            mean["low"] <= truth.mean() <= mean["high"],
            error.low <= abs(result.labels - truth).mean() <= error.high,
            gap["low"].item() <= -truth.groupby(by).mean().diff()["b"] <= gap["high"].item(),
        ]
        widths.append(mean["high"] - mean["low"])
    assert held.min() >= 36 and mean["counted"] < mean["low"]
    assert np.mean(widths) < 2 * 1.96 * truth.std() / 10  # that of the checks alone


@pytest.mark.parametrize("kind", ["probabilities", "answers", "questions"])
def test_the_audit_of_labels(kind):
    data, result = fitted(kind)
    audit = result.audit(data.truth[result.to_check(300)])
    assert audit.accuracy.low < data.score(result)["accuracy"] < audit.accuracy.high
    assert (result.labels == data.truth)[audit.accept(0.6)].mean() >= 0.6
    if kind == "questions":
        real = data.truth.groupby("question").value_counts(normalize=True).sort_index()
        shares = audit.shares()
        assert shares.index.tolist() == real.index.tolist()
        assert ((shares["low"] <= real.values) & (real.values <= shares["high"])).mean() > 0.8


@every_kind
def test_the_commands(kind, tmp_path, monkeypatch, capsys):
    def run(command):
        with pytest.raises(SystemExit) as stop:
            main(command.split())
        assert stop.value.code == 0, capsys.readouterr().err
        return " ".join(capsys.readouterr())

    data, result = fitted(kind)
    monkeypatch.chdir(tmp_path)
    data.votes.to_frame().to_csv("votes.csv", index=False)
    data.truth.to_csv("truth.csv")
    pd.DataFrame({"item": range(1000), "system": ["a", "b"] * 500}).to_csv("by.csv", index=False)
    assert f"--kind {kind}" in run(f"inspect votes.csv --kind {kind}")
    outputs = "-o labels.csv --annotators who.xlsx --save model --truth truth.csv"
    assert "Against the truth" in run(f"aggregate votes.csv --kind {kind} {outputs}")
    run("predict model votes.csv -o again.parquet")
    for labels in pd.read_csv("labels.csv"), pd.read_parquet("again.parquet"):
        np.testing.assert_allclose(labels["label"].astype(float), result.labels, atol=1e-3)
    run("to-check votes.csv --model model -o sheet.csv")
    sheet = pd.read_csv("sheet.csv").set_index(data.truth.index.names)
    sheet.assign(true_label=data.truth).to_csv("sheet.csv")
    systems = "" if kind == "answers" else "--by by.csv --compare a,b --shares shares.csv"
    text = run(
        f"audit votes.csv --model model --checked sheet.csv --report r.html -o l.csv {systems}"
    )
    assert "100 of" in " ".join(text.split()) and ("a minus b" in text or kind == "answers")


def test_questions_keep_their_classes_and_ticks_for_new_items():
    votes = pd.DataFrame(
        {
            "item": [1, 1, 2, 2],
            "annotator": list("abab"),
            "size": [1, 1, 2, 2],
            "pets": ["cat|dog", "cat", "dog", "dog"],
        }
    )
    gold = pd.DataFrame({"item": [1], "pets": ["cat"]})
    result = blindens.aggregate(votes, kind="questions", gold=gold)
    assert result.labels[1].to_dict() == {"size": 1, "pets: cat": "yes", "pets: dog": "no"}
    assert result.probabilities.loc[(2, "size"), ["yes", "no"]].sum() == 0
    new = result.model.predict(
        pd.DataFrame({"item": 3, "annotator": ["a", "b"], "size": 9, "pets": "dog|owl"})
    )
    assert new.labels[3].to_dict() == {
        "size": 9,
        "pets: cat": "no",
        "pets: dog": "yes",
        "pets: owl": "yes",
    }
    assert "did not see" in new.notices[-1]


def test_soft_voting():
    X, y = load_iris(return_X_y=True)
    names = np.array(["a", "b", "c"])[y]
    two = LogisticRegression().fit(X[:100], names[:100])
    models = [
        two,
        *(
            model.fit(X, names)
            for model in (GaussianNB(), RidgeClassifier(), LogisticRegression(max_iter=500))
        ),
    ]
    voter = BlindVotingClassifier(models, voting="soft").fit(X)
    assert voter.score(X, names) > 0.9 and voter.result_.votes.kind == "probabilities"
    np.testing.assert_allclose(voter.result_.votes.values[::4, :2], two.predict_proba(X), atol=1e-6)
    np.testing.assert_allclose(voter.predict_proba(X), voter.result_.probabilities, atol=1e-5)
