import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from blindens._util.grids import entries
from blindens.data.vote_list import VoteList
from blindens.data.votes import Triples, subset

ITEMS = st.lists(st.integers(0, 7), max_size=30)


@given(
    arrays(np.int8, array_shapes(min_dims=2, max_dims=2, min_side=0), elements=st.integers(-1, 3)),
    st.booleans(),
    st.sampled_from("CF"),
)
def test_a_matrix_lists_its_votes_row_by_row(matrix, full, order):
    matrix = np.array(abs(matrix) if full else matrix, order=order)
    expected = [(*place, vote) for place, vote in np.ndenumerate(matrix) if vote >= 0]
    assert list(zip(*entries(matrix), strict=True)) == expected


@given(ITEMS, st.lists(st.integers(0, 9), unique=True), st.booleans())
def test_a_subset_holds_the_votes_on_its_rows(items, rows, in_order):
    item = np.array(sorted(items) if in_order else items, np.int32)
    found = subset(Triples(item, np.arange(len(item)), item), np.array(rows, int), 10)
    expected = [(rows.index(own), vote, own) for vote, own in enumerate(item) if own in rows]
    assert sorted(zip(*found, strict=True)) == sorted(expected)


@given(ITEMS)
def test_a_vote_list_numbers_the_items_that_have_a_vote(items):
    item = np.array(items, np.int32)
    votes = VoteList.of(Triples(item, item - 1, item), 7)
    assert votes.items == len(set(items))
    assert votes.item.tolist() == [sorted(set(items)).index(own) for own in sorted(items)]
    assert votes.annotator.tolist() == [own - 1 if own else 7 for own in sorted(items)]
