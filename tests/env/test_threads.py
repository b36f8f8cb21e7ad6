import multiprocessing
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from c4env import set_threads
from c4env.runtime import arrays, threads
from c4env.runtime.kernels import kernel
from c4env.runtime.machine import count_up, load
from c4env.runtime.threads import borrow, hand_back, split, split_search, thread_count


@pytest.fixture(autouse=True)
def four_threads():
    set_threads(4)
    yield
    set_threads(None)


def visit(start, stop, visits):
    for i in range(start, stop):
        if visits[i] < 0:
            raise ValueError("a negative count")
        visits[i] += 1
    return start


def search(start, stop, halt, visits):
    for i in range(start, stop):
        visits[i] += 1


compiled_visit = kernel(visit)
both_kinds = pytest.mark.parametrize("work", [visit, compiled_visit], ids=["python", "kernel"])


def visit_often(work, times=300):
    visits = np.zeros(100, np.int64)
    for _ in range(times):
        assert split(work, 100, 1, visits) == [0, 25, 50, 75]
    assert (visits == times).all()


@both_kinds
def test_each_item_is_done_once_and_the_results_are_in_order(work):
    visit_often(work)
    assert split(work, 100, 40, np.zeros(100, np.int64)) == [0, 50]


@both_kinds
def test_several_callers_may_split_at_once_and_a_part_may_split_again(work):
    with ThreadPoolExecutor(3) as callers:
        list(callers.map(visit_often, [work] * 3))
    split(lambda start, stop: visit_often(work, 50), 4, 1)


@both_kinds
@pytest.mark.parametrize("where", [0, 99])
def test_an_error_in_any_part_reaches_the_caller_and_the_threads_go_on(work, where):
    visits = -(np.arange(100) == where).astype(np.int64)
    with pytest.raises((ValueError, RuntimeError), match=r"a negative count|visit raised an error on items (0|75) to"):
        split(work, 100, 1, visits)
    assert visits.max() <= 1  # no part ran twice
    visit_often(work, 5)


@kernel
def fail_with_scratch(start, stop, halt, lent):
    mine = borrow(lent)
    if stop > start:
        raise ValueError("it kept its scratch")
    hand_back(lent, mine)


@pytest.mark.parametrize("microseconds", [30, 1000])
def test_nobody_waits_for_the_scratch_of_a_part_that_raised(microseconds):
    with pytest.raises((ValueError, RuntimeError), match="scratch"):
        split_search(fail_with_scratch, 1000, microseconds, np.zeros(4, np.int64))


def test_the_threads_are_as_many_as_the_cores_that_a_container_may_use(monkeypatch):
    set_threads(None)
    monkeypatch.delenv("C4_THREADS", raising=False)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    monkeypatch.setattr("joblib.externals.loky.backend.context._cpu_count_cgroup", lambda _: 3)
    monkeypatch.setattr(threads, "_cores", threads._cores.__wrapped__)
    assert thread_count() == 3


def test_parts_in_python_run_side_by_side():
    meeting = threading.Barrier(4, timeout=30)
    assert sorted(split(lambda start, stop: meeting.wait(), 4, 1)) == [0, 1, 2, 3]


@kernel
def meet(start, stop, arrived):
    """Whether every part began before this one gave up waiting for them."""
    address = arrived.ctypes.data
    count_up(address)
    for _ in range(10**10):
        if load(address) == 4:
            return 1
    return 0


def meet_in_kernels():
    assert split(meet, 4, 1, np.zeros(1, np.int64)) == [1] * 4


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system can't fork")
def test_parts_of_a_kernel_run_side_by_side_also_after_a_fork():
    meet_in_kernels()
    child = multiprocessing.get_context("fork").Process(target=meet_in_kernels)
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.skipif(not hasattr(time, "pthread_getcpuclockid"), reason="threads have no clocks here")
def test_threads_sleep_between_jobs():
    visit_often(visit, 1), visit_often(compiled_visit, 1)
    clocks = [time.pthread_getcpuclockid(t.ident) for t in threading.enumerate() if t.name.startswith("c4")]
    before = sum(map(time.clock_gettime, clocks))
    time.sleep(0.2)
    assert len(clocks) >= 4
    assert sum(map(time.clock_gettime, clocks)) - before < 0.05


@pytest.mark.parametrize("work", [search, kernel(search)], ids=["python", "kernel"])
@pytest.mark.parametrize("microseconds", [0.01, 30, 1000, 10**6])
@pytest.mark.parametrize("count", [0, 1, 1001])
def test_a_search_of_any_length_does_each_item_once(work, microseconds, count):
    visits = np.zeros(count, np.int64)
    split_search(work, count, microseconds, visits)
    assert (visits == 1).all()


def test_rows_are_filled_taken_and_joined_as_numpy_does_it(rng):
    array, which = rng.random((400_000, 3)), rng.integers(-400_000, 400_000, 400_000)
    assert np.array_equal(arrays.full(array.shape, 2.5, float), np.full(array.shape, 2.5))
    for some in (array, array[:, 1], array[:, :0]):
        assert np.array_equal(arrays.take(some, which), some[which])
        assert np.array_equal(arrays.join([some[:5], some[:0], some]), np.concatenate([some[:5], some]))
    with pytest.raises(ValueError, match="shapes"):
        arrays.join([array, array[:, :1]])
