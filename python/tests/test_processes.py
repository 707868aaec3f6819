"""Threads, signals, forks and other processes."""

import multiprocessing
import os
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

from rosenblatt import Regressor

ROOT = Path(__file__).parents[2]
X = np.random.default_rng(0).normal(size=(2000, 5))
y = X[:, 0] * X[:, 1]
THREADS = Path("/proc/self/task")


@pytest.mark.skipif(not THREADS.exists(), reason="threads are counted as Linux lists them")
@pytest.mark.parametrize("n_jobs", [1, 3])
def test_fit_frees_the_gil_uses_n_jobs_and_stops_on_ctrl_c(n_jobs):
    before, seen, pause = set(os.listdir(THREADS)), set(), threading.Event()

    def interrupt():
        before.add(str(threading.get_native_id()))
        while not set(os.listdir(THREADS)) - before:
            pause.wait(0.01)
        pause.wait(0.5)
        seen.update(set(os.listdir(THREADS)) - before)
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=interrupt).start()
    endless = Regressor(hidden=64, epochs=1_000_000, validation=0, n_jobs=n_jobs)
    with pytest.raises(KeyboardInterrupt):
        endless.fit(X, y)
    assert len(seen) == n_jobs
    assert not hasattr(endless, "scores_")


def fitted_answers():
    model = Regressor(hidden=8, epochs=3).fit(X, y)
    return [*model.predict(X), *model.predict(X[:1]), len(model.report()) > 0]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_forked_child_trains_as_its_parent_did():
    expected = fitted_answers()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(fitted_answers).get(timeout=120) == expected


def test_the_command_starts_without_scikit_learn():
    code = "import sys, rosenblatt._command; assert 'sklearn' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_dask_example():
    example = [sys.executable, ROOT / "python/examples/dask_cluster.py"]
    printed = subprocess.run(example, capture_output=True, text=True, check=True).stdout
    assert "{'model': 'network'}" in printed
    # Noise of variance 1 leaves at best an RMSE of 1, where guessing gives 5.
    assert 1 < float(re.search(r"RMSE (\S+) on 200,000 rows", printed)[1]) < 1.5


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/onnx.md"])
def test_the_docs_run(page, tmp_path, command):
    (tmp_path / "datasets").symlink_to(ROOT / "datasets")
    command("train datasets/iris.csv --model linear -o iris.json")
    command("export iris.json -o iris.onnx")
    blocks = re.findall("```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    exec("".join(blocks), {})
