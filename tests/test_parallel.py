import multiprocessing
import threading
import time

import pytest
from threadpoolctl import ThreadpoolController, threadpool_limits

from lae.support import parallel
from lae.support.parallel import TILE_ROWS, map_tiles, parallel_map, thread_count


@pytest.fixture(autouse=True)
def two_threads():
    with threadpool_limits(2):
        yield


def meet(count):
    """Returns only if two threads run at once."""
    barrier = threading.Barrier(2, timeout=60)
    return parallel_map(lambda task: (barrier.wait(), task)[1], range(count))


def test_tasks_run_side_by_side_and_keep_their_order():
    assert meet(40) == list(range(40))


def test_a_map_within_a_map():
    found = parallel_map(lambda i: parallel_map(lambda j: 10 * i + j, range(2)), range(3))
    assert found == [[0, 1], [10, 11], [20, 21]]


@pytest.mark.parametrize("length", [1, TILE_ROWS, TILE_ROWS + 1, 5 * TILE_ROWS - 3])
def test_tiles_cover_every_row_once(length):
    assert [row for tile in map_tiles(list, range(length)) for row in tile] == list(range(length))


@pytest.mark.parametrize("failing", [0, 1])
def test_an_error_stops_the_rest_and_returns_the_threads(failing):
    barrier, started, finished = threading.Barrier(2, timeout=60), [], []

    def task(index):
        started.append(index)
        if index < 2:
            barrier.wait()
        if index == failing:
            raise KeyError(index)
        time.sleep(0.02)
        finished.append(index)

    with pytest.raises(KeyError):
        parallel_map(task, range(5000))
    assert len(finished) == len(started) - 1 < 4999
    assert thread_count() == 2


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_gets_threads_of_its_own():
    meet(2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(meet, [4]).get(timeout=120) == [0, 1, 2, 3]


@pytest.fixture
def accelerate(monkeypatch):
    """A Mac with eight cores, whose BLAS threadpoolctl cannot see."""
    monkeypatch.setattr(parallel, "_blas", lambda: ThreadpoolController().select(user_api=[]))
    monkeypatch.setattr(parallel, "cpu_count", lambda: 8)
    for name in "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS":
        monkeypatch.delenv(name, raising=False)
    with threadpool_limits(8, "openmp"):
        yield


@pytest.mark.parametrize(
    ("name", "value", "threads"),
    [
        ("OMP_NUM_THREADS", "1", 1),
        ("OMP_NUM_THREADS", " 3,2", 3),
        ("VECLIB_MAXIMUM_THREADS", "2", 2),
        *(("OMP_NUM_THREADS", unusable, 8) for unusable in ("", "0", "-1", "many", "64")),
    ],
)
def test_the_environment_limits_an_unseen_blas(accelerate, monkeypatch, name, value, threads):
    monkeypatch.setenv(name, value)
    assert thread_count() == threads


def test_threadpoolctl_limits_an_unseen_blas(accelerate):
    with threadpool_limits(1):
        used = parallel_map(lambda _: time.sleep(0.005) or threading.get_ident(), range(8))
    assert set(used) == {threading.get_ident()}
    assert thread_count() == 8
