import jax
import numpy as np
import pytest

from blindens.data.panels import on_host
from blindens.data.problem import Problem
from blindens.stats import groups
from blindens.stats.dependence import Residuals
from blindens.stats.linkage import blocks
from blindens.stats.tree_em import TreeEM
from tests import panels

GROUPS = np.arange(12) // 3


def surveyed(votes):
    """The groups, and whether the independent model was fitted to the end."""
    panel = panels.dense(votes, 2)
    survey = groups.Survey(Problem(panel=panel), on_host(panel), jax.random.key(0))
    return survey.find_groups().tolist(), "independent" in vars(survey)


@pytest.mark.parametrize("dear", [False, True])
def test_plain_groups_spare_a_dear_fit_and_are_the_same(monkeypatch, dear):
    monkeypatch.setattr(groups, "DEAR", 0 if dear else 10**9)
    above, below = [panels.one_coin(0.75, 2)] * 4, [panels.one_coin(0.9, 2)] * 12
    assert surveyed(panels.grouped(above, below, GROUPS, 3000)[0]) == (GROUPS.tolist(), not dear)


def test_experts_among_guessers_are_no_group_although_the_first_steps_say_so(monkeypatch):
    monkeypatch.setattr(groups, "DEAR", 0)
    monkeypatch.setattr(groups, "START_STEPS", 1)
    confusions = [panels.one_coin(accuracy, 2) for accuracy in [0.95] * 3 + [0.55] * 9]
    assert surveyed(panels.independent(confusions, 3000)[0]) == (list(range(12)), True)


def test_the_tree_names_its_classes_as_the_groups_do_whatever_the_start():
    sources, members = [panels.one_coin(0.8, 3)] * 4, [panels.one_coin(0.9, 3)] * 12
    votes, truth = panels.grouped(sources, members, GROUPS, 600)
    turned = 0.1 + 0.7 * np.eye(3, dtype=np.float32)[(truth + 1) % 3]
    fit = TreeEM().fit_near(Problem(panel=panels.dense(votes, 3)), tuple(GROUPS.tolist()), turned)
    assert np.mean(np.argmax(fit.probabilities, 1) == truth) > 0.9


@pytest.mark.parametrize("sharing", [0, 50])
def test_a_block_is_found_where_no_pair_shares_items_enough(sharing):
    sources = [panels.one_coin(0.65, 2)] + [panels.one_coin(0.8, 2)] * 150
    source = np.maximum(np.arange(150) - sharing + 1, 0)
    votes = panels.grouped(sources, [np.eye(2)] * 150, source, 3000, missing=0.96)[0]
    agreement = Residuals(*on_host(panels.dense(votes, 2)), np.random.default_rng(0)).agreement
    assert not agreement.beyond_skill().significant().any()
    found = blocks(agreement.beyond_skill(), agreement)
    assert len(found) == bool(sharing)
    assert all(len(set(members) ^ set(range(sharing))) <= 3 for members in found)
