"""Functions called in child processes."""

import os

import pytest

from framecost import processes
from framecost.errors import FramecostError
from framecost.readers import limits


def test_a_child_is_used_again_and_replaced_once_it_has_ended():
    first = processes.call(os.getpid)
    assert processes.call(os.getpid) == first != os.getpid()
    processes._idle[-1].kill()
    processes._idle[-1].wait()
    assert processes.call(os.getpid) != first


def test_a_failure_ends_the_child_and_a_users_error_is_raised_again():
    first = processes.call(os.getpid)
    with pytest.raises(FramecostError, match=r"^big\.csv: has 3 rows; the limit is 2"):
        processes.call(limits.check, "big.csv", 3, 2, "rows")
    assert processes.call(os.getpid) != first
    with pytest.raises(ChildProcessError):
        processes.call(int, "no number")
    assert processes.call(int, "7") == 7


def test_idle_children_can_be_stopped():
    processes.call(os.getpid)
    children = list(processes._idle)
    processes.stop_idle()
    assert children
    assert all(child.poll() is not None for child in children)
