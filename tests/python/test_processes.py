"""Threads, forks and Ctrl-C."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hannan as hn


@pytest.fixture
def python(root):
    def start(script):
        command = [sys.executable, "-c", f"import hannan as hn, numpy as np\n{script}"]
        environment = {**os.environ, "PYTHONPATH": str(root / "python")}
        return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)

    return start


def test_threads_that_share_a_learner_take_turns():
    costs = np.random.default_rng(0).random((20, 3000))
    shared, alone = hn.Learner(hn.Simplex(3000)), hn.Learner(hn.Simplex(3000))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: (shared.run(costs), shared.ledger), range(24)))
    alone.run(np.tile(costs, (24, 1)))
    assert_array_equal(shared.predict(), alone.predict())


def test_threads_that_share_a_smoothing_get_their_own_answers():
    smooth = hn.Smoothing(hn.Simplex(200), samples=2000)
    scores = np.random.default_rng(1).standard_normal((40, 200))
    with ThreadPoolExecutor(4) as pool:
        shared = list(pool.map(smooth.gradient, scores))
    assert_array_equal(shared, [smooth.gradient(row) for row in scores])


def test_a_forked_child_can_use_threads(python):
    child = python("""
import os
smooth = hn.Smoothing(hn.Simplex(500), samples=5000, threads=2)
before = smooth.gradient(np.zeros(500))
if os.fork() == 0:
    print(np.array_equal(smooth.gradient(np.zeros(500)), before), flush=True)
    os._exit(0)
os.wait()
""")
    assert child.communicate(timeout=60)[0] == "True\n"


def test_a_fork_during_another_threads_call_does_not_hang(python):
    child = python("""
import os, threading
inside, parent = threading.Event(), os.getpid()
def argmax(scores):
    inside.set()
    threading.Event().wait()
smooth = hn.Smoothing(hn.Oracle(2, argmax))
threading.Thread(target=smooth.value, args=([0, 0],), daemon=True).start()
inside.wait()
if os.fork() == 0:
    try:
        smooth.value([0, 0])
    except RuntimeError as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
os._exit(0)
""")
    assert "during the fork" in child.communicate(timeout=60)[0]


@pytest.mark.parametrize(
    "endless",
    [
        "hn.Smoothing(hn.Simplex(1000), samples=10**9, threads=2).gradient(np.zeros(1000))",
        "hn.Smoothing(hn.Simplex(100), samples=10**9).hessian(np.zeros(100))",
        "hn.Learner(hn.Simplex(10), samples=10**5, threads=1).run(np.random.rand(10**6, 10))",
    ],
)
def test_ctrl_c_interrupts_a_long_call(python, endless):
    child = python(f"""
import signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.3, print, ["running"], {{"flush": True}}).start()  # needs the GIL released
try:
    {endless}
except KeyboardInterrupt:
    print("interrupted")
""")
    try:
        assert child.stdout.readline() == "running\n"
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=60)[0] == "interrupted\n"
    finally:
        child.kill()


def test_a_signal_stops_a_search_on_a_small_graph(python):
    child = python("""
import signal
grid = [((i, j), (i + a, j + b)) for i in range(12) for j in range(12)
        for a, b in [(0, 1), (1, 0), (0, -1), (-1, 0)]]
roads, rewards = hn.Paths(grid, (0, 0), (11, 11)), np.random.default_rng(0).random(len(grid))
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.01)
try:
    roads.argmax(rewards)
except KeyboardInterrupt:
    print("interrupted")
""")
    assert child.communicate(timeout=60)[0] == "interrupted\n"
