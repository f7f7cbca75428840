import pickle

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from framecost.frames.sparse import RunLengths, hold_columns


@given(st.lists(st.tuples(st.sampled_from([0.0, 1.0, 2.5, np.nan]), st.integers(1, 40))))
def test_a_column_reads_back_as_it_was(runs):
    column = np.array([value for value, length in runs for _ in range(length)], float)
    np.testing.assert_array_equal(RunLengths([("n", column)])["n"], column)


def test_many_columns_that_seldom_change_take_little_room():
    columns = {f"asset {at}": np.repeat([0.0, at, 0.0], 3000) for at in range(200)}
    held = hold_columns(columns.items(), len(columns))
    assert list(held) == list(columns)
    assert len(pickle.dumps(held)) < len(pickle.dumps(columns)) / 100
