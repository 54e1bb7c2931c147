"""Each labelling tool's export, with the traps that it holds."""

import contextlib
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blindens import InputError, read_votes
from blindens.io.side import read_features, read_mapping
from tests.io.samples import noticed, triples

VOTES = [(1, "a", "cat"), (1, "b", "dog"), (2, "a", "dog"), (2, "b", "dog")]


def table(rows, sep=","):
    return pd.DataFrame(rows, dtype=object).to_csv(index=False, sep=sep)


MTURK_ANSWERS = {
    "plain": lambda label: {"Answer.pet": label},
    "classifier": lambda label: {"Answer.pet.label": label},
    "buttons": lambda label: {f"Answer.pet.{k}": str(k == label).lower() for k in ("cat", "dog")},
    "lone buttons": lambda label: {f"Answer.{k}.on": k == label for k in ("cat", "dog")},
    "buttons with values": lambda label: {
        f"Answer.btn{n}.{k}": k == label for n, k in enumerate(("cat", "dog"))
    },
    "json": lambda label: {"Answer.taskAnswers": json.dumps([{"pet": {"label": label}}])},
    "json text": lambda label: {"Answer.taskAnswers": json.dumps([{"pet": label}])},
    "json buttons": lambda label: {
        "Answer.taskAnswers": json.dumps([{"pet": {k: k == label for k in ("cat", "dog")}}])
    },
}


def mturk(answer):
    rows = [(*vote, "Approved") for vote in VOTES] + [(1, "spammer", "cat", "Rejected")]
    return [
        {"HITId": i, "WorkerId": w, "AssignmentStatus": s, "Input.url": f"{i}.png", **answer(label)}
        for i, w, label, s in rows
    ]


@pytest.mark.parametrize("form", MTURK_ANSWERS)
def test_mturk(file, form):
    # Its header ends in two columns that the rows do not have.
    text = table(mturk(MTURK_ANSWERS[form])).replace("\n", ",Approve,Reject\n", 1)
    votes = read_votes(file(text))
    assert triples(votes) == VOTES and votes.annotators.tolist() == ["a", "b"]
    assert noticed(votes, "1 assignment", "rejected") and not noticed(votes, "short")
    assert read_votes(file(text), item="Input.url").items.tolist() == ["1.png", "2.png"]


def test_mturk_trimmed_to_its_inputs(file):
    rows = [
        {"WorkerID": w, "Input.true_label": i, "Input.song": f"s{i}", "Answer.x": k}
        for i, w, k in VOTES
    ]
    assert read_votes(file(table(rows))).items.tolist() == ["s1", "s2"]


def test_mturk_pairs_several_items_with_their_answers_by_number(file):
    inputs = {f"Input.q{n}": f"item{n}" for n in range(1, 12)} | {"Input.q11": ""}
    answers = dict(sorted((f"Answer.a{n}", "yes" if n == 10 else "no") for n in range(1, 12)))
    rows = [{"HITId": "H", "WorkerId": w, **inputs, **answers, "Answer.a11": ""} for w in "ab"]
    assert triples(read_votes(file(table(rows)))) == sorted(
        (f"item{n}", w, "yes" if n == 10 else "no") for n in range(1, 11) for w in "ab"
    )


@pytest.mark.parametrize("name", ["{k}{n}", "q{n}_{k}", "{k}-{n}"])
def test_mturk_with_buttons_for_each_of_several_items(file, name):
    rows = [
        {"HITId": "H", "WorkerId": w, "Input.text1": 1, "Input.text2": 2}
        | {
            f"Answer.{name.format(k=k, n=n)}.on": k == label
            for n, who, label in VOTES
            for k in ("cat", "dog")
            if who == w
        }
        for w in "ab"
    ]
    assert triples(read_votes(file(table(rows)))) == VOTES


def test_mturk_items_are_what_was_shown(file):
    rows = [
        {"HITId": f"H{k}", "WorkerId": w, "Input.text": i, "Input.batch": w, "Answer.pet": label}
        for k, (i, w, label) in enumerate(VOTES)
    ]
    votes = read_votes(file(table(rows)))
    assert triples(votes) == VOTES and noticed(votes, "4 tasks as 2 items", "--item HITId")
    assert len(read_votes(file(table(rows)), item="HITId").items) == 4
    assert triples(read_votes(file(table([row | {"HITId": "H"} for row in rows])))) == VOTES


def test_a_few_inputs_that_were_posted_twice_leave_the_ids_as_they_are(file):
    rows = [
        {"HITId": f"H{k}", "WorkerId": f"w{k}", "Input.text": text, "Answer.pet": "cat"}
        for k, text in enumerate("abcda")
    ]
    assert read_votes(file(table(rows))).items.tolist() == ["H0", "H1", "H2", "H3"]


def test_mturk_candidates_are_judged_in_their_context(file):
    shown = {"Input.list": 7, "Input.option1": "yes", "Input.option2": "no"}
    given = {"Answer.ok1": "right", "Answer.ok2": "wrong"}
    rows = [
        {"WorkerId": w, "Input.question": q, **shown, **given}
        for q in ("Hot?", "Wet?")
        for w in "ab"
    ]
    assert read_votes(file(table(rows))).items.tolist() == [
        "Hot?|no",
        "Hot?|yes",
        "Wet?|no",
        "Wet?|yes",
    ]


def test_mturk_questions_and_checkboxes(file):
    path = file(table(mturk(lambda label: {"Answer.pet": label, "Answer.tags": "big|old"})))
    with pytest.raises(InputError, match=r"'pet', 'tags'.*--question"):
        read_votes(path)
    assert triples(read_votes(path, question="pet")) == VOTES
    assert triples(read_votes(path, label="Answer.pet")) == VOTES
    with pytest.raises(InputError, match=r"line 2: .*several choices.*big"):
        read_votes(path, question="tags")
    with pytest.raises(InputError, match="no question 'age'"):
        read_votes(path, question="age")


def annotation(who, *choices, **more):
    result = [{"from_name": "pet", "type": "choices", "value": {"choices": list(choices)}}]
    return {"id": 5, "completed_by": who, "result": result if choices else [], **more}


@pytest.mark.parametrize("key", ["annotations", "completions"])
def test_label_studio(file, key):
    first = [
        annotation(1, "cat"),
        annotation({"id": 2, "email": "b@example.org"}, "dog"),
        annotation(3, "cat", was_cancelled=True),
        annotation(4, "cat", last_action="rejected"),
        annotation(5),
    ]
    first[0]["result"].append({"from_name": "why", "value": {"text": ["whiskers"]}})
    tasks = [
        {"id": k, "data": {"image": f"{k}.png"}, key: own, "predictions": [annotation(9, "cat")]}
        for k, own in enumerate([first, [annotation(2, "dog")], []])
    ]
    votes = read_votes(file(tasks))
    assert triples(votes) == [(0, 1, "cat"), (0, 2, "dog"), (1, 2, "dog")]
    assert votes.items.tolist() == [0, 1, 2]
    assert noticed(votes, "2 annotations", "cancelled") and noticed(votes, "1 annotation", "empty")
    assert read_votes(file(tasks), item="image").items[0] == "0.png"
    tasks[1][key] = [annotation(2, "cat", "dog")]
    with pytest.raises(InputError, match="record 2: a vote holds several choices"):
        read_votes(file(tasks))


def test_label_studio_projects_share_their_items_by_what_they_show(file):
    def task(number, item, who, label):
        data = {"image": f"/data/upload/{number}/{number:08x}-{item}"}
        return {"id": number, "data": data, "annotations": [annotation(who, label)]}

    own = {w: [task(k, *v) for k, v in enumerate(VOTES) if v[1] == w] for w in "ab"}
    votes = read_votes([file(tasks, f"{w}.json") for w, tasks in own.items()])
    assert triples(votes) == [(str(item), *rest) for item, *rest in VOTES]


def test_label_studio_storage(file, tmp_path):
    for number, (item, who, label) in enumerate(VOTES, 1):
        task = {"id": item, "data": {"text": f"text {item}"}}
        file(annotation({"id": who}, label, task=task), str(number))
    assert triples(read_votes(tmp_path)) == VOTES
    assert triples(read_votes(tmp_path / "1")) == VOTES[:1]


def studio(*values, **more):
    """A task for each value, which one annotator gives under the name `q`."""
    results = [[{"from_name": "q", "value": value}] for value in values]
    return [
        {"id": k, "annotations": [{"completed_by": 1, "result": result, **more}]}
        for k, result in enumerate(results)
    ]


@pytest.mark.parametrize(
    ("value", "label"),
    [({"number": 3}, 3), ({"selected": "left"}, "left"), ({"taxonomy": [["A", "b"]]}, "A/b")],
)
def test_label_studio_numbers_pairs_and_taxonomies(file, value, label):
    flat = [{"id": 0, "annotator": 1, "annotation_id": 9, "q": json.dumps([value])}]
    for path in (file(studio(value)), file(table(flat))):
        assert triples(read_votes(path)) == [(0, 1, label)]


def test_label_studio_ground_truth_and_regions(file):
    cat, box = {"choices": ["cat"]}, {"x": 1, "y": 2, "choices": ["cat"]}
    assert read_votes(file(studio(cat, ground_truth=True))).gold.to_dict() == {0: "cat"}
    for marked in (box, {"start": 0, "end": 4, "labels": ["PER"]}):
        with pytest.raises(InputError, match="span or region"):
            read_votes(file(studio(marked)))
    tasks = studio(cat)
    more = [{"from_name": "boxes", "value": box}, {"from_name": "sure", "value": {"number": 4}}]
    tasks[0]["annotations"][0]["result"] += more
    votes = read_votes(file(tasks))
    assert triples(votes) == [(0, 1, "cat")] and noticed(votes, "regions of 'boxes'")
    assert triples(read_votes(file(tasks), question="sure")) == [(0, 1, 4)]


def test_one_odd_row_is_left_out_and_many_are_refused(file):
    tasks = studio(*[{"choices": ["cat"]}] * 20, {"choices": ["cat", "dog"]})
    tasks[3]["annotations"] = ["lost"]
    votes = read_votes(file(tasks))
    assert len(votes) == 19 and len(votes.items) == 21
    assert noticed(votes, "1 row", "record 4") and noticed(votes, "1 vote", "record 21")
    tasks[5]["annotations"] = tasks[6]["annotations"] = ["lost"]
    with pytest.raises(InputError, match="record 4: this is not laid out"):
        read_votes(file(tasks))


def flat_studio():
    return [
        {
            "body": f"text {i}",
            "id": i,
            "pet": label,
            "annotator": w,
            "annotation_id": k,
            "lead_time": k,
        }
        for k, (i, w, label) in enumerate(VOTES)
    ]


@pytest.mark.parametrize("as_csv", [False, True])
def test_flat_label_studio(file, as_csv):
    def read(rows, **options):
        return read_votes(file(table(rows) if as_csv else rows), **options)

    cell = json.dumps if as_csv else lambda value: value
    rows = flat_studio()
    rows[0]["pet"] = cell({"choices": ["cat"]})
    assert triples(read(rows)) == VOTES
    rows = [{**row, "size": "SL"[k % 2]} for k, row in enumerate(rows)]
    with pytest.raises(InputError, match="'pet', 'size'"):
        read(rows)
    assert triples(read(rows, question="pet")) == VOTES
    rows[1]["pet"] = cell({"choices": ["cat", "dog"]})
    with pytest.raises(InputError, match="several choices"):
        read(rows, question="pet")


@pytest.mark.parametrize("task_ids", [False, True])
def test_toloka(file, task_ids):
    statuses = ["APPROVED", "ACCEPTED", "SUBMITTED", "APPROVED", "REJECTED"]
    rows = [
        {
            "INPUT:image": f"{i}.png" if task_ids else i,
            "OUTPUT:pet": label,
            "GOLDEN:pet": "cat" if i == 1 else "",
            "ASSIGNMENT:assignment_id": f"suite-{w}",
            "ASSIGNMENT:worker_id": w,
            "ASSIGNMENT:status": status,
            **({"ASSIGNMENT:task_id": i} if task_ids else {}),
        }
        for (i, w, label), status in zip([*VOTES, (2, "c", "cat")], statuses, strict=True)
    ]
    votes = read_votes(file(table(rows, "\t").replace("\n", "\n\t\t\t\t\t\n"), "pool.tsv"))
    assert triples(votes) == VOTES and noticed(votes, "1 row", "rejected")
    assert votes.gold.to_dict() == {1: "cat"}


def test_toloka_with_no_workers(file):
    votes = read_votes(file(table([{"INPUT:image": i, "OUTPUT:pet": k} for i, _, k in VOTES])))
    assert votes.anonymous and [(i, k) for i, _, k in triples(votes)] == [v[::2] for v in VOTES]


def test_appen(file):
    rows = [
        {"_unit_id": i, "_id": k, "_tainted": w == "c", "_trust": 0.9, "_worker_id": w}
        | {"pet": label, "comment": f"note {k}", "pet_gold": "cat" * (i == 1), "shop": f"s{i}"}
        for k, (i, w, label) in enumerate([*VOTES, (2, "c", "cat")])
    ]
    votes = read_votes(file(table(rows)))
    assert triples(votes) == VOTES and noticed(votes, "1 judgment", "tainted")
    assert votes.gold.to_dict() == {1: "cat"}
    with pytest.raises(InputError, match="'pet', 'size'"):
        read_votes(file(table([row | {"size": row["_id"] % 2} for row in rows])))
    with pytest.raises(InputError, match="aggregated report"):
        read_votes(file(table([{"_unit_id": 1, "_trusted_judgments": 3, "pet": "cat"}])))


def prodigy(item, who, answer, **more):
    return {"_input_hash": item, "_task_hash": -item, "_session_id": who, "answer": answer, **more}


def test_prodigy(file):
    verdicts = [(i, w, "accept" if label == "cat" else "reject") for i, w, label in VOTES]
    rows = [prodigy(*vote, label="CAT") for vote in [*verdicts, (2, "c", "ignore")]]
    votes = read_votes(file(rows))
    assert triples(votes) == verdicts and noticed(votes, "1 task", "skipped")
    rows.append(prodigy(1, "a", "reject", label="DOG"))
    with pytest.raises(InputError, match="'CAT', 'DOG'"):
        read_votes(file(rows))
    assert triples(read_votes(file(rows), question="CAT")) == verdicts
    rows = [prodigy(i, w, "accept", accept=[label]) for i, w, label in VOTES]
    assert triples(read_votes(file([*rows, prodigy(1, "c", "reject", accept=["dog"])]))) == VOTES
    with pytest.raises(InputError, match="spans"):
        read_votes(file([prodigy(1, "a", "accept", spans=[], _view_id="ner_manual")]))


NEWEST_FIRST = {
    "label-studio": lambda label, day: {
        "id": 1,
        "annotations": [annotation("a", label, created_at=f"2024-03-{day:02}T09:00:00Z")],
    },
    "mturk": lambda label, day: (
        {"HITId": 1, "WorkerId": "a", "Answer.pet": label}
        | {"SubmitTime": f"Mon Mar {day:02} 09:00:00 {'PST' if day < 10 else 'PDT'} 2024"}
    ),
    "appen": lambda label, day: (
        {"_unit_id": 1, "_worker_id": "a", "pet": label, "_created_at": f"3/{day}/2024 09:00:00"}
    ),
    "prodigy": lambda label, day: prodigy(1, "a", "accept", accept=[label], _timestamp=day**9),
    "toloka": lambda label, day: (
        {"INPUT:url": 1, "OUTPUT:pet": label, "ASSIGNMENT:worker_id": "a"}
        | {"ASSIGNMENT:started": f"2024-03-{day:02}T09:00:00.000"}
    ),
    "zooniverse": lambda label, day: (
        zooniverse(1, "a", label) | {"created_at": f"2024-03-{day:02} 09:00:00 UTC"}
    ),
}


@pytest.mark.parametrize("tool", NEWEST_FIRST)
def test_the_last_vote_is_the_latest(file, tool):
    path = file([NEWEST_FIRST[tool](*vote) for vote in [("owl", 11), ("cat", 4), ("dog", 9)]])
    assert triples(read_votes(path, repeats="last")) == [(1, "a", "owl")]
    assert triples(read_votes(path, repeats="first")) == [(1, "a", "cat")]


def test_qualtrics_legacy(file):
    names = ["ResponseID", "ResponseSet", "Name", "Status", "StartDate", "EndDate", "Finished"]
    rows = [[*(f"V{k}" for k in range(1, 8)), "Q1", "Q2"], [*names, "Is it a?", "Is it b?"]]
    day = "2017-01-01 10:00:00"
    rows += [[f"R_{k}", "Default", "Anonymous", 0, day, day, 1, 1, 1 + k % 2] for k in range(4)]
    votes = read_votes(file(pd.DataFrame(rows).to_csv(index=False, header=False)))
    assert votes.items.tolist() == ["Q1", "Q2"] and votes.annotators[0] == "R_0" and len(votes) == 8


def test_qualtrics(file):
    header = ["StartDate", "Status", "Finished", "RecordedDate", "ResponseId", "Q1", "Q2", "Q3"]
    rows = [
        header,
        ["Start Date", "Response Type", "Finished", "Recorded Date", "Response ID", "x", "y", "z"],
        [json.dumps({"ImportId": name}) for name in header],
        *(
            ["2024-03-04 09:00", status, 1, "2024-03-04 09:10", who, *given]
            for who, status, *given in [("a", 0, 1, 2, -99), ("b", 0, 1, 1, 2), ("me", 1, 2, 2, 2)]
        ),
    ]
    votes = read_votes(file(pd.DataFrame(rows).to_csv(index=False, header=False)))
    assert triples(votes) == [
        ("Q1", "a", 1),
        ("Q1", "b", 1),
        ("Q2", "a", 2),
        ("Q2", "b", 1),
        ("Q3", "b", 2),
    ]
    assert noticed(votes, "1 response", "previews") and noticed(votes, "1 cell", "-99")


def zooniverse(item, user, value, version="3.1", wording="Pet?", more=()):
    return {
        "user_name": user,
        "user_id": "",
        "workflow_id": 7,
        "workflow_version": version,
        "annotations": json.dumps([{"task": "T0", "task_label": wording, "value": value}, *more]),
        "subject_ids": item,
    }


def test_zooniverse(file):
    rows = [zooniverse(*vote) for vote in VOTES[:3]]
    rows += [
        zooniverse(2, "b", ["dog"], "4.20"),
        zooniverse(1, "a", "cat"),
        zooniverse(3, "c", None),
    ]
    votes = read_votes(file(table(rows)))
    assert triples(votes) == VOTES and len(votes.items) == 3
    assert noticed(votes, "'3.1', '4.20'") and noticed(votes, "1 exact duplicate")
    assert noticed(votes, "1 classification with no answer")
    assert triples(read_votes(file(table(rows)), question="T0@4.20")) == VOTES[3:]


def test_zooniverse_placeholders_lost_versions_and_dropdowns(file):
    error = [{"task": "T9", "value": [{"error": "combo tasks cannot be nested"}]}]
    rows = [zooniverse(*vote, more=error) for vote in VOTES]
    rows += [zooniverse(1, "c", "unknown answer label"), zooniverse(1, "d", 0, "2.1", None)]
    votes = read_votes(file(table(rows)))
    assert triples(votes) == VOTES
    assert noticed(votes, "1 classification", "unknown") and noticed(votes, "lost version")
    picks = [(i, w, [{"select_label": "Pet", "value": "f3", "label": k}]) for i, w, k in VOTES]
    rows = [
        zooniverse(*pick, wording=None) for pick in [*picks, (1, "c", [{"select_label": "Pet"}])]
    ]
    assert triples(read_votes(file(table(rows)))) == VOTES


def test_zooniverse_asks_when_tasks_or_their_wordings_differ(file):
    combined = [{"task": "T9", "value": [{"task": "T1", "value": "big"}]}]
    path = file(table([zooniverse(*vote, more=combined) for vote in VOTES]))
    with pytest.raises(InputError, match="'T0', 'T1'"):
        read_votes(path)
    assert triples(read_votes(path, question="pet?")) == VOTES
    path = file(table([zooniverse(1, "a", "cat"), zooniverse(1, "b", "big", "5.1", "Size?")]))
    with pytest.raises(InputError, match=r"'T0@3.1', 'T0@5.1'"):
        read_votes(path)
    assert len(read_votes(path, question="T0")) == 2


def test_argilla(file, tmp_path):
    by_item = {i: [(w, label) for j, w, label in VOTES if i == j] for i in (1, 2)}
    nested = [
        {
            "id": i,
            "status": "pending",
            "responses": {"pet": [{"user_id": w, "value": v} for w, v in own]},
        }
        for i, own in by_item.items()
    ]
    votes = read_votes(file([*nested, {"id": 3, "responses": {}}]))
    assert triples(votes) == VOTES and len(votes.items) == 3
    flat = [
        {
            "id": i,
            "pet.responses": [*(v for _, v in own), "cat"],
            "pet.responses.users": [*(w for w, _ in own), "c"],
            "pet.responses.status": ["submitted", "submitted", "draft"],
            "pet.suggestion": "cat",
        }
        for i, own in by_item.items()
    ]
    parquet = file(pd.DataFrame(flat).to_parquet(), "v.parquet")
    for source in (file(flat), parquet, file(pd.read_parquet(parquet).to_csv())):
        votes = read_votes(source)
        assert triples(votes) == VOTES and noticed(votes, "2 responses")


@pytest.mark.parametrize("hub", [False, True])
def test_argilla_1(file, hub):
    def record(item):
        given = [(w, k, "submitted") for i, w, k in VOTES if i == item] + [("c", "cat", "draft")]
        if hub:
            pet = [{"user_id": w, "value": k, "status": status} for w, k, status in given]
            return {"external_id": item, "pet": pet, "pet-suggestion": "cat"}
        own = [{"user_id": w, "values": {"pet": {"value": k}}, "status": s} for w, k, s in given]
        return {"external_id": item, "fields": {"text": "a b"}, "responses": own}

    votes = read_votes(file([record(1), record(2)]))
    assert triples(votes) == VOTES and noticed(votes, "2 responses")


def test_peerannot(file):
    votes = read_votes(file({"0": {"4": 1, "10": 2}, "1": {}, "10": {"4": 2}, "2": {"4": 1}}))
    assert triples(votes) == [(0, 4, 1), (0, 10, 2), (2, 4, 1), (10, 4, 2)]
    assert votes.items.tolist() == [0, 1, 2, 10] and votes.classes.tolist() == [1, 2]
    assert not votes.notices


def test_wrench(file):
    path = file(
        {
            "0": {"label": 1, "weak_labels": [1, -1], "data": {"text": "buy now"}},
            "5": {"label": 0, "weak_labels": [-1, -1], "data": {"text": "hello you"}},
        }
    )
    assert triples(read_votes(path)) == [(0, 0, 1)]
    file({"1": "spam", "0": "wanted"}, "label.json")
    votes = read_votes(path)
    assert triples(votes) == [(0, 0, "spam")] and votes.gold is None
    assert votes.classes.tolist() == ["wanted", "spam"] and votes.items.tolist() == [0, 5]
    assert read_mapping(path, kind="item").to_dict() == {0: "spam", 5: "wanted"}
    assert read_features(path)["text"].to_dict() == {0: "buy now", 5: "hello you"}
    path = file({"0": {"weak_labels": [0], "data": {"feature": [1, 2.5]}}})
    assert read_features(path).to_numpy().tolist() == [[1, 2.5]]


def test_cla(tmp_path):
    path, hot = tmp_path / "data.npz", np.array([[0, 1, 0, 0, 0, 0], [1, 0, 0, 0, 1, 0.0]])
    rest = {"source_num": 2, "category_num": 3, "true_labels": [[1], [0]], "feature": np.eye(2)}
    np.savez(path, user_labels=hot, **rest)
    votes = read_votes(path)
    assert votes.to_matrix().tolist() == [[1, -1], [0, 1]] and votes.shape[2] == 3
    assert read_mapping(path, kind="item").tolist() == [1, 0]
    np.testing.assert_array_equal(read_features(path), np.eye(2))
    for bad, message in [(hot[:, :5], "layout"), (hot * 0 + 1, "several"), ([None], "pickled")]:
        np.savez(path, user_labels=bad, **rest)
        with pytest.raises(InputError, match=message):
            read_votes(path)


KEYS = "id annotations result value choices completed_by responses user_id weak_labels item label 0"
documents = st.recursive(
    st.sampled_from([None, 1, -1, 0.5, "a", True, 10**30]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=3)
    ),
    max_leaves=12,
)


@settings(max_examples=60)
@given(documents)
def test_any_json_gives_a_result_or_an_input_error(tmp_path_factory, document):
    path = tmp_path_factory.getbasetemp() / "any.json"
    path.write_text(json.dumps(document))
    with contextlib.suppress(InputError):
        votes = read_votes(path)
        assert len(votes.to_frame()) == len(votes)
    with contextlib.suppress(InputError):
        assert read_mapping(path, kind="item").ndim == 1
    with contextlib.suppress(InputError):
        assert read_features(path).ndim == 2
