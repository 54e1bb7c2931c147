import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from blindens.data.seen import Seen

IDS = st.lists(st.integers(-9, 30) | st.sampled_from(["07", "7", "a", "-0", "é"]), unique_by=str)


@given(IDS, IDS, IDS)
def test_it_holds_the_ids_that_a_set_of_their_text_does(first, second, asked):
    seen = Seen((Seen((pd.Index(first),)).runs, pd.Index(second)))
    texts = set(map(str, first + second))
    assert seen.holds(pd.Index(asked)).tolist() == [str(one) in texts for one in asked]


def test_an_id_that_ends_in_a_digit_is_no_number_among_arrow_strings():
    with pd.option_context("future.infer_string", True):
        assert Seen((pd.Index(["a1"]),)).holds(pd.Index(["a1", "1"])).tolist() == [True, False]


def test_consecutive_numbers_take_one_row():
    assert Seen((pd.RangeIndex(10**5),)).runs.tolist() == [[0, 10**5 - 1]]
