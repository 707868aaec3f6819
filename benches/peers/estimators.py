"""Time the Python estimators: `fit` beside the command, and one row beside LightGBM's estimator.

    estimators.py DIR BINARY [NAME...]

DIR is that of quality.py.
"""

import json
import subprocess
import sys
import timeit
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor

from rosenblatt import Classifier, Note, Regressor


def best(work: Callable[[], object], runs: int) -> float:
    return min(timeit.repeat(work, number=1, repeat=runs))


def compare(path: Path, task: str, binary: str) -> dict[str, float]:
    table = pd.read_csv(path)
    x, y = table.iloc[:, :-1], table.iloc[:, -1]
    own, peer = (Regressor, LGBMRegressor) if task == "regression" else (Classifier, LGBMClassifier)
    command = [binary, "train", str(path), "--task", task]
    seconds = {
        "fit": best(partial(own().fit, x, y), 3),
        "command": best(partial(subprocess.run, command, check=True, capture_output=True), 3),
    }
    # LightGBM takes no strings.
    text = x.select_dtypes(exclude="number").columns
    frame = x.astype(dict.fromkeys(text, "category"))
    array = frame.assign(**{name: frame[name].cat.codes for name in text}).to_numpy(float)
    for form, rows in [("frame", frame), ("array", array)]:
        for name, model in [("ours", own()), ("lightgbm", peer(verbose=-1, n_jobs=1))]:
            seconds[f"{name}, one row of the {form}"] = best(
                partial(model.fit(rows, y).predict, rows[:1]), 300
            )
    return seconds


if __name__ == "__main__":
    warnings.simplefilter("ignore", Note)
    folder, binary, *names = sys.argv[1:]
    for name, task in json.loads(Path(folder, "tasks.json").read_text()).items():
        if name in names or not names:
            print(json.dumps({"table": name, **compare(Path(folder, f"{name}.train.csv"), task, binary)}))
