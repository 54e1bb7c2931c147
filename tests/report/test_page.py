import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot

import blindens
from blindens import InputError, report
from blindens.assess.scores import compare
from blindens.methods import DawidSkene
from blindens.report import fonts, page
from blindens.report.board import Board
from blindens.report.brief import Brief
from blindens.report.text import plain
from tests.results import as_votes, coins, crowd, fitted, result_of, shared_errors

MARKUP = ["<b id=x>", '"><script>x</script>', r"$\nope{$", "[red]", "a\x1b[2J\nb", "{{ 7*7 }}"]


def render(result, truth=None, audit=None, by=None):
    auditor = audit and audit._auditor
    board = Board.of(result._labelling, auditor, by, None, None)
    comparison = None if truth is None else compare(result._labelling, truth)
    return page.render(Brief(result._trust, board, auditor, comparison))


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def outline(self):
        return [(tag, sorted(attributes)) for tag, attributes in self.tags]


def named(names):
    """A result that puts `names` wherever a user's text can go, and its truth."""
    votes, truth = coins([0.9, 0.8, 0.7, 0.6], 120)
    votes = as_votes(
        np.c_[votes, votes[:, 3], np.zeros(120, int)],
        names[:3],
        annotators=names,
        items=[f"{names[i % 6]}{i}" for i in range(120)],
    )
    groups = [names[0]] * 3 + [names[1]] * 3
    return fitted(votes, groups=groups), pd.Series(votes.classes[truth], votes.items)


def audited(result, truth):
    """The page with an audit, and with the first two annotators' names for systems."""
    by = np.resize(result.votes.annotators[:2], len(truth))
    return render(result, None, result.audit(truth[:60]), by)


def test_the_page_has_every_part_and_needs_nothing_else(tmp_path):
    result, truth = named([f"name{i}" for i in range(6)])
    result.report(tmp_path / "new" / "report.html", truth=truth)
    html = (tmp_path / "new" / "report.html").read_text("utf-8")
    page = Page(html)
    ids = {attributes.get("id") for _, attributes in page.tags}
    assert {"scores", "annotators", "together", "confusion", "doubtful", "overruled"} <= ids
    assert {a["href"][1:] for _, a in page.tags if "href" in a} <= ids
    assert not re.search(r"src=|url\(|@import|https?:", html)
    assert f"{(result.labels == truth).mean():.1%} of the labels are right" in page.text
    assert f"{result.annotators['accuracy'].max():.1%}" in page.text
    assert "'name3', 'name4'. Their votes are" in page.text and "Drop or repair name5" in page.text


def test_items_are_listed_least_sure_first_and_overruled_unanimous_first():
    votes = as_votes(
        np.array([[0, 0, 0], [1, 1, 0], [0, 0, 0], [0, 0, 1], [0, 0, 0]]), items="abcde"
    )
    ones = np.array([0.01, 0.01, 0.45, 0.1, 0.7])
    html = render(result_of(votes, np.c_[1 - ones, ones]), None)
    doubtful, overruled = html.split('id="doubtful"')[1].split('id="overruled"')
    assert re.findall(r'<td title="(\w)"', doubtful) == list("cedb")
    assert re.findall(r'<td title="(\w)"', overruled) == list("eb")


def test_users_text_is_never_markup():
    (hostile, truth), (tame, same) = named(MARKUP), named([f"name{i}" for i in range(6)])
    for first, second in (
        (render(hostile, truth), render(tame, same)),
        (hostile._repr_html_(), tame._repr_html_()),
        (audited(hostile, truth), audited(tame, same)),
    ):
        assert Page(first).outline() == Page(second).outline()
        assert all(plain(name) in Page(first).text for name in MARKUP)
        assert "\x1b" not in first
    assert "\x1b" not in hostile.summary(truth) and r"a\x1b[2J\nb" in hostile.summary()


@given(st.text(st.characters()), st.integers(10, 40))
def test_plain_text_is_one_short_encodable_line(text, longest):
    line = plain(text, longest)
    assert len(line.splitlines()) <= 1 and len(line) <= longest
    assert not re.search(rb"[\x00-\x1f\x7f]", line.encode())


def test_thousands_of_annotators_are_all_listed_on_a_small_page():
    html = render(fitted(crowd(5000, 8000)[0], steps=2), None)
    assert html.split('id="ranking"')[1].split("</table>")[0].count("<tr>") == 5001
    assert html.count('<figure class="confusion') == 30 and len(html) < 2.5e6


def test_of_many_classes_a_matrix_shows_the_confused_ones():
    votes, truth = coins([0.9] * 3, 3000, 150)
    votes[truth == 141, 0] = 77
    result = result_of(as_votes(votes), np.eye(150)[truth])
    assert "Votes 77 on 100% of the items of class 141" in render(result, None)
    ticks = report.plot_confusion(result, 0).axes[0].get_xticklabels()
    assert len(ticks) == 20 and {"77", "141"} <= {tick.get_text() for tick in ticks}
    pyplot.close()


@given(
    st.integers(1, 4).flatmap(
        lambda width: st.lists(
            st.lists(st.integers(-1, 2), min_size=width, max_size=width), min_size=1, max_size=6
        )
    ),
    st.sampled_from([0, 3]),
)
@pytest.mark.filterwarnings("error")
def test_any_small_panel_gives_finite_figures(rows, steps):
    result = fitted(as_votes(np.array(rows), "abc"), steps=steps)
    table = result.annotators.query("votes > 0")
    assert (table["accuracy_low"] <= table["accuracy"]).all()
    assert (table["accuracy"] <= table["accuracy_high"]).all()
    assert 0 <= result.diagnostics["effective_votes"] <= result.diagnostics["votes_per_item"] + 1e-9
    assert not re.search(r"\bnan\b|\binf\b", render(result, None) + repr(result))


def test_plots_draw_users_text_literally():
    result, truth = named(MARKUP)
    figure, axes = pyplot.subplots(2, 2)
    assert report.plot_accuracy(result, ax=axes[0, 0]) is figure
    report.plot_dependence(result, ax=axes[0, 1])
    report.plot_confusion(result, MARKUP[2], ax=axes[1, 0])
    report.plot_calibration(result, truth, ax=axes[1, 1])
    figure.canvas.draw()  # MARKUP[2] would fail as a formula
    pyplot.close(figure)
    drawn = axes[0, 0].collections[1].get_offsets()[:, 0]
    np.testing.assert_allclose(drawn, np.sort(result.annotators["accuracy"]))
    np.testing.assert_allclose(axes[1, 0].images[0].get_array(), result.confusion[MARKUP[2]])
    with pytest.raises(InputError, match="no annotator 'nobody'"):
        report.plot_confusion(result, "nobody")


@pytest.mark.parametrize("installed", [True, False])
@pytest.mark.filterwarnings("error")
def test_plots_draw_chinese_and_japanese_names_with_or_without_a_font(installed, monkeypatch):
    if not installed:
        monkeypatch.setattr(fonts, "_installed", list)
    names = ["猫", "いぬ", "评审员", "カタカナ" * 9, "審査員", "plain"]
    result, (figure, axes) = named(names)[0], pyplot.subplots(3)
    report.plot_accuracy(result, ax=axes[0])
    report.plot_dependence(result, ax=axes[1])
    report.plot_confusion(result, "猫", ax=axes[2])
    figure.canvas.draw()
    pyplot.close(figure)
    assert axes[2].get_title() in ([r"\u732b", "猫"] if installed else [r"\u732b"])


@pytest.mark.parametrize("checks", [0, 100])
def test_the_answer_its_certainty_and_the_next_step_come_first(checks):
    result, truth = shared_errors()
    if checks:
        result = result.learn(truth[result.to_check(checks)])
    brief = result._brief(None, None, None, None)
    html, summary = page.render(brief), " ".join(result.summary().split())
    unfolded = Page(html.split("<main>")[1].split("<details")[0]).text
    sure = f"{result.audit().accuracy.value:.1%}" if checks else "Not measured yet"
    for text in unfolded, summary, Page(result._repr_html_()).text:
        order = rf"\s*Answer\s*Labelled {len(truth):,} items.*How sure\s*{sure}.*Next"
        assert re.match(order, text, re.DOTALL)
        assert ("Check 100 items at random" in text) == (not checks)
    assert len(unfolded.split()) < 250 and " open" not in re.findall("<details[^>]*>", html)[0]
    assert ('class="basis measured"' in html) == bool(checks) and "50100200" in Page(html).text


def test_what_the_method_did_is_left_to_the_diagnostics():
    result = blindens.aggregate(coins([0.9, 0.8, 0.7, 0.7], 300)[0])
    account = result.diagnostics["summary"]
    before, after = render(result).split('id="diagnostics"')
    assert account in Page(after).text and account not in Page(before).text
    assert account not in " ".join(result.summary().split())


@pytest.mark.parametrize(("tol", "said"), [(1e-9, True), (0, False)])
def test_a_fit_that_stops_early_is_noticed_unless_that_was_asked_for(tol, said):
    method = DawidSkene(max_iter=2, tol=tol)
    result = blindens.aggregate(coins([0.8, 0.7, 0.6], 200)[0], method=method)
    assert ("max_iter" in result.summary()) == said


def test_the_answer_gives_the_share_of_each_class():
    votes = as_votes(np.array([[0, 0, 0], [1, 1, 0], [1, 1, 1], [1, 1, 1]]), "xyz")
    result = result_of(votes, np.array([[1, 0, 0], [0.25, 0.75, 0], [0, 1, 0], [0, 1, 0]]))
    summary = " ".join(result.summary().split())
    assert "Labelled 4 items: y (75%), x (25%)." in summary
    assert "a label is 94% sure, and 1 is under 80% sure" in summary


def test_an_audit_puts_measured_figures_in_place_of_blind_ones(tmp_path):
    result, truth = shared_errors()
    audit = result.audit(truth[result.to_check(100)], level=0.9)
    audit.report(tmp_path / "page.html", precision=0.7)
    html = (tmp_path / "page.html").read_text("utf-8")
    ranking = Page(html.split('id="annotators"')[1].split("</details>")[0]).text
    assert all(f"{value:.1%}" in ranking for value in audit.annotators["accuracy"])
    assert "90% interval" in ranking and "estimated" not in ranking.lower()
    assert f"Use {audit.accept(0.7).sum():,} labels with no further check" in html
    assert all(f"{audit.accuracy.low:.1%} to" in text for text in (html, repr(audit)))


def test_annotators_with_few_checked_votes_stay_marked_as_estimated():
    votes, _, truth = crowd(60, 1000)
    result = fitted(votes, steps=2)
    audit = result.audit(pd.Series(truth)[result.to_check(100)])
    ranking = render(result, None, audit).split('id="ranking"')[1].split("</table>")[0]
    enough = (audit.annotators["checked"] >= 10).sum()
    assert re.findall(">(measured|estimated)<", ranking) == ["measured"] * enough + [
        "estimated"
    ] * (60 - enough)
    assert 0 < enough < 60


def test_labels_that_do_worse_than_majority_vote_are_the_first_thing_said():
    votes, truth = coins([0.95, 0.95, 0.95, 0.5], 400)
    result, truth = result_of(as_votes(votes), np.eye(3)[votes[:, 3]]), pd.Series(truth)
    audit = result.audit(truth[result.to_check(60)])
    for html in render(result, None, audit), render(result, truth):
        assert "did worse than majority vote" in html.split("<li>")[1]
    assert all("did worse" in " ".join(t.split()) for t in (repr(audit), result.summary(truth)))


def test_anonymous_votes_are_audited_without_annotators():
    votes, truth = coins([0.9, 0.8, 0.7], 200)
    result = fitted(replace(as_votes(votes), anonymous=True), steps=0)
    audit = result.audit(pd.Series(truth)[result.to_check(50)])
    assert audit.annotators.empty and "Accuracy" not in repr(audit)
    html = render(result, None, audit)
    assert "What the checks show" in html and "Whom to trust" not in html


def test_accuracy_on_gold_is_shown():
    votes, truth = coins([0.9, 0.8, 0.5], 200)
    result = fitted(votes, gold=np.where(np.arange(200) < 50, truth, -1))
    right = (votes == truth[:, None])[:50]
    assert f"On 50 gold items, {right.mean():.1%} of the votes" in result.summary()
    assert all(f">{count} of 50<" in render(result) for count in right.sum(0))


def test_many_annotators_are_plotted_as_points():
    result = fitted(crowd(200, 500)[0], steps=2)
    figure = report.plot_accuracy(result)
    pyplot.close(figure)
    points = sum(len(dots.get_offsets()) for dots in figure.axes[0].collections)
    assert points == (result.annotators["votes"] > 0).sum()


@pytest.mark.parametrize(("copying", "said"), [(0.93, True), (0.0, False)])
def test_annotators_who_nearly_copy_each_other_are_named(copying, said):
    votes, _ = coins([0.8, 0.8, 0.75, 0.75, 0.65, 0.65], 1000)
    votes[:, 5] = np.where(
        np.random.default_rng(1).random(1000) < copying, votes[:, 4], votes[:, 5]
    )
    result = blindens.aggregate(pd.DataFrame(votes, columns=[*"abcd", "Jo", "Kim"]))
    assert not result.annotators["flags"].any()
    assert ("keeping just one of Jo, Kim" in " ".join(result.summary().split())) == said


def test_a_measured_leaderboard_says_that_the_checks_changed_the_leader():
    rng = np.random.default_rng(0)
    by = pd.Series(["a", "b"] * 400)
    passes = rng.random(800) < np.tile([0.7, 0.45], 400)
    seen = passes | ((by == "b").to_numpy() & (rng.random(800) < 0.8))
    result = blindens.aggregate(1 * (seen[:, None] ^ (rng.random((800, 5)) < 0.1)))
    taught = result.learn({item: int(passes[item]) for item in result.to_check(150, by=by)})
    summary = " ".join(taught.summary(by=by).split())
    assert summary.startswith("Answer a is clearly the best. The checks changed the order")
    assert "put b first. How sure The ranking is measured" in summary
