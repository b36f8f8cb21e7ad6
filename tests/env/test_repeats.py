import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from c4env import Positions
from c4env.game.repeats import with_repeats, without_repeats


@given(st.lists(st.text("147", max_size=4), max_size=40))
def test_each_position_is_kept_once_in_order_and_found_again(games):
    positions = Positions.from_moves(games)
    distinct, copies = without_repeats(positions)
    assert list(map(tuple, distinct.bits)) == list(dict.fromkeys(map(tuple, positions.bits)))
    assert np.array_equal(with_repeats(distinct.bits.astype(float), copies), positions.bits)
