"""Compare the default model with CatBoost's. docs/quality.md describes the tables.

    quality.py DIR BINARY

DIR has NAME.train.csv and NAME.test.csv for each table, with the target last, and tasks.json,
which gives each NAME its task. It prints our test loss and time as shares of CatBoost's.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from sklearn.metrics import log_loss, root_mean_squared_error


class Result(NamedTuple):
    loss: float
    seconds: float


def ours(binary: str, train: Path, test: Path, task: str) -> Result:
    """The whole command is timed, from reading the table to saving the model."""
    with tempfile.NamedTemporaryFile() as model:
        command = [binary, "train", str(train), "--task", task, "-o", model.name]
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        seconds = time.perf_counter() - start
        command = [binary, "evaluate", model.name, str(test), "--json"]
        scores = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return Result(scores["rmse" if task == "regression" else "log_loss"], seconds)


def features_and_target(path: Path) -> tuple[pd.DataFrame, pd.Series]:
    table = pd.read_csv(path)
    text = table.iloc[:, :-1].select_dtypes(exclude="number").columns
    table[text] = table[text].fillna("").astype(str)
    return table.iloc[:, :-1], table.iloc[:, -1]


def catboost(train: Path, test: Path, task: str) -> Result:
    """With its default settings. Only `fit` is timed."""
    (x, y), (new_x, new_y) = features_and_target(train), features_and_target(test)
    kind = CatBoostRegressor if task == "regression" else CatBoostClassifier
    model = kind(verbose=False, allow_writing_files=False)
    start = time.perf_counter()
    model.fit(x, y, cat_features=list(x.select_dtypes(exclude="number").columns))
    seconds = time.perf_counter() - start
    if task == "regression":
        return Result(root_mean_squared_error(new_y, model.predict(new_x)), seconds)
    return Result(log_loss(new_y, model.predict_proba(new_x), labels=model.classes_), seconds)


def main(folder: Path, binary: str) -> None:
    shares = []
    for name, task in json.loads((folder / "tasks.json").read_text()).items():
        files = folder / f"{name}.train.csv", folder / f"{name}.test.csv"
        own, peer = ours(binary, *files, task), catboost(*files, task)
        shares.append(Result(own.loss / peer.loss, own.seconds / peer.seconds))
        print(f"{name}: loss {shares[-1].loss:.3f}, time {shares[-1].seconds:.2f}", flush=True)
    loss, seconds = map(geometric_mean, zip(*shares, strict=True))
    print(f"geometric mean: loss {loss:.3f}, time {seconds:.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
