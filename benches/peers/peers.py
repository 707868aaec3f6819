"""Time the peers on the benchmark workloads. docs/performance.md defines each.

    peers.py data DIR              write the workloads' input files
    peers.py time DIR [WORKLOAD]   print one JSON line per workload and peer

Each figure is the best of several runs. Imports and JIT compilation are never timed.
"""

import gzip
import json
import math
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian: dataset-fashion-mnist
SWEEP_RATES = [0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0]

# NumPy's, JAX's or PyTensor's.
Array = Any
Layers = Sequence[tuple[Array, Array]]
Cost = Callable[[Any, Array, Array], Array]
Times = Iterator[tuple[str, float]]


def best(run: Callable[[], object], repeats: int = 3) -> float:
    run()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)


def synthetic(rows: int, columns: int, seed: int) -> tuple[Array, Array]:
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, columns), dtype=np.float32).round(5)
    logits = x @ rng.standard_normal(columns) * 3 / math.sqrt(columns)
    return x, (rng.random(rows) < 1 / (1 + np.exp(-logits))).astype(np.int32)


def fashion(part: str) -> tuple[Array, Array]:
    def read(name: str, offset: int) -> Array:
        return np.frombuffer(gzip.open(FASHION / name).read(), np.uint8, offset=offset)

    images = read(f"{part}-images-idx3-ubyte.gz", 16).reshape(-1, 784)
    return images, read(f"{part}-labels-idx1-ubyte.gz", 8).astype(np.int32)


def write_data(folder: Path) -> None:
    import polars as pl

    folder.mkdir(parents=True, exist_ok=True)
    tables = {"tall": synthetic(1_000_000, 28, 1), "sweep": synthetic(5_000, 57, 2)}
    if FASHION.exists():
        tables |= {"fashion": fashion("train"), "fashion-test": fashion("t10k")}
    for name, (x, y) in tables.items():
        frame = pl.from_numpy(x, schema=[f"x{j}" for j in range(x.shape[1])])
        frame.with_columns(label=y).write_csv(folder / f"{name}.csv")
    with (folder / "sparse.libsvm").open("w") as out:
        out.writelines(stories(200_000, 50_000))


def stories(count: int, vocabulary: int) -> Iterator[str]:
    """LIBSVM rows of length 1, each of 90 words that are drawn by Zipf's law."""
    rng = np.random.default_rng(3)
    weights = 6 * rng.standard_normal(vocabulary)
    for _ in range(count):
        drawn = np.exp(rng.uniform(0, math.log(vocabulary), 90)).astype(int)
        words, repeats = np.unique(drawn, return_counts=True)
        values = repeats * np.log1p(words)
        values /= np.linalg.norm(values)
        label = 1 if values @ weights[words] + rng.logistic() > 0 else -1
        yield " ".join([str(label), *(f"{w}:{v:.5f}" for w, v in zip(words, values))]) + "\n"


def read_table(path: Path) -> tuple[Array, Array]:
    import polars as pl

    frame = pl.read_csv(path)
    x = frame.drop("label").cast(pl.Float32).to_numpy(order="c")
    return x, frame["label"].to_numpy().astype(np.int32)


def sgd_classifier(epochs: int, rate: float, **options: object) -> Any:
    from sklearn.linear_model import SGDClassifier

    return SGDClassifier(
        loss="log_loss",
        penalty=None,
        learning_rate="constant",
        eta0=rate,
        max_iter=epochs,
        tol=None,
        random_state=0,
        **options,
    )


def jax_epoch(cost: Cost) -> Callable[..., Any]:
    """One pass of SGD over `order`'s batches of row numbers, summing the cost."""
    import jax

    def epoch(params: Any, x: Array, y: Array, order: Array, rate: float) -> Any:
        def step(carry: Any, rows: Array) -> Any:
            params, total = carry
            value, grads = jax.value_and_grad(cost)(params, x[rows], y[rows])
            return (jax.tree.map(lambda p, g: p - rate * g, params, grads), total + value), None

        return jax.lax.scan(step, (params, np.zeros((), x.dtype)), order)[0]

    return epoch


def jax_fit(cost: Cost, params: Any, x: Array, y: Array, epochs: int, batch: int, rate: float) -> float:
    import jax

    epoch, x, y = jax.jit(jax_epoch(cost)), jax.device_put(x), jax.device_put(y)
    rng = np.random.default_rng(0)

    def run() -> None:
        state = params
        for _ in range(epochs):
            order = rng.permutation(len(y))[: len(y) // batch * batch].reshape(-1, batch)
            state, _ = epoch(state, x, y, order, rate)
        jax.block_until_ready(state)

    return best(run)


def logistic_cost(params: tuple[Array, Array], x: Array, y: Array) -> Array:
    import jax

    z = x @ params[0] + params[1]
    return (jax.nn.softplus(z) - y * z).mean()


def softmax_cost(params: Layers, x: Array, y: Array) -> Array:
    import jax

    for w, b in params[:-1]:
        x = jax.nn.relu(x @ w + b)
    scores = jax.nn.log_softmax(x @ params[-1][0] + params[-1][1])
    return -(scores * jax.nn.one_hot(y, 10)).sum(1).mean()


def pytensor_step(
    x: Array, t: Array, w0: list[float], b0: float, rate: float, scale: float, mode: str
) -> Any:
    import pytensor
    import pytensor.tensor as pt

    w, b = pytensor.shared(np.array(w0)), pytensor.shared(b0)
    cost = scale * pt.sum((t - pt.sigmoid(pt.dot(x, w) + b)) ** 2)
    updates = [(p, p - rate * pt.grad(cost, p)) for p in (w, b)]
    return pytensor.function([x, t], cost, updates=updates, mode=mode, trust_input=True)


def and_gate(_folder: Path) -> Times:
    import pytensor.tensor as pt

    x, t = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0.0, 0, 0, 1])
    for mode in ("CVM", "NUMBA"):
        step = pytensor_step(pt.dmatrix(), pt.dvector(), [4.39, 2.0], 0.0, 0.1, 0.5, mode)
        yield f"pytensor function {mode}", best(lambda: [step(x, t) for _ in range(1000)], 9)


def iris(_folder: Path) -> Times:
    import jax
    import pytensor.tensor as pt
    from sklearn.datasets import load_iris

    rows = np.r_[0:40, 50:90]
    x, y = load_iris().data[rows], (rows < 50).astype(float)
    w0, samples = [0.1, 0.15, 0.2, 0.25], [(r, np.array(t)) for r, t in zip(x, y)] * 60
    for mode in ("CVM", "NUMBA"):
        step = pytensor_step(pt.dvector(), pt.dscalar(), w0, 0.3, 0.1, 1.0, mode)
        yield f"pytensor function {mode}", best(lambda: [step(*s) for s in samples], 9)
    yield "sklearn SGDClassifier", best(lambda: sgd_classifier(60, 0.1, shuffle=False).fit(x, y), 9)
    with jax.enable_x64():
        fit = jax.jit(jax_epoch(lambda p, r, t: (jax.nn.sigmoid(r @ p[0] + p[1]) - t) ** 2))
        args = jax.device_put(((np.array(w0), np.float64(0.3)), x, y, np.tile(np.arange(80), 60), 0.1))
        yield "jax scan", best(lambda: jax.block_until_ready(fit(*args)), 9)


def tall(folder: Path) -> Times:
    x, y = read_table(folder / "tall.csv")
    yield "sklearn SGDClassifier", best(lambda: sgd_classifier(5, 0.001).fit(x, y))
    params = (np.zeros(28, np.float32), np.float32(0))
    yield "jax scan", jax_fit(logistic_cost, params, x, y, 5, 1, 0.001)


def layers(*sizes: int) -> Layers:
    rng = np.random.default_rng(0)
    return [
        (rng.standard_normal((m, n), np.float32) / m**0.5, np.zeros(n, np.float32))
        for m, n in zip(sizes, sizes[1:])
    ]


def wide(folder: Path) -> Times:
    x, y = read_table(folder / "fashion.csv")
    x = x / 255
    yield "sklearn SGDClassifier", best(lambda: sgd_classifier(2, 0.001, n_jobs=2).fit(x, y))
    yield "jax scan", jax_fit(softmax_cost, layers(784, 10), x, y, 2, 1, 0.001)


def batched(folder: Path, hidden: tuple[int, ...] = (), batch: int = 32) -> Times:
    from sklearn.neural_network import MLPClassifier

    x, y = read_table(folder / "fashion.csv")
    x = x / 255
    model = MLPClassifier(
        hidden, solver="sgd", momentum=0, alpha=0, batch_size=batch, learning_rate_init=0.03, max_iter=2
    )
    yield "sklearn MLPClassifier", best(lambda: model.fit(x, y))
    yield "jax scan", jax_fit(softmax_cost, layers(784, *hidden, 10), x, y, 2, batch, 0.03)


def mlp(folder: Path) -> Times:
    yield from batched(folder, hidden=(128,), batch=128)


def sweep(folder: Path) -> Times:
    import jax
    from sklearn.model_selection import GridSearchCV

    x, y = read_table(folder / "sweep.csv")
    for jobs in (1, 2):
        grid = GridSearchCV(sgd_classifier(20, 0.1), {"eta0": SWEEP_RATES}, cv=5, n_jobs=jobs, refit=False)
        yield f"sklearn GridSearchCV n_jobs={jobs}", best(lambda: grid.fit(x, y))
    rng, row = np.random.default_rng(0), np.arange(len(y))
    orders = np.stack(
        [np.concatenate([rng.permutation(row[row % 5 != fold]) for _ in range(20)]) for fold in range(5)]
    )[..., None]
    over_rates = jax.vmap(jax_epoch(logistic_cost), (None, None, None, None, 0))
    fit = jax.jit(jax.vmap(over_rates, (None, None, None, 0, None)))
    args = jax.device_put(((np.zeros(57, np.float32), np.float32(0)), x, y, orders, np.float32(SWEEP_RATES)))
    yield "jax vmap scan", best(lambda: jax.block_until_ready(fit(*args)))


def csv(folder: Path) -> Times:
    import pandas as pd
    from sklearn.preprocessing import StandardScaler

    def fit(x: Array, y: Array) -> None:
        sgd_classifier(5, 0.001).fit(StandardScaler().fit_transform(x), y)

    def with_pandas() -> None:
        frame = pd.read_csv(folder / "tall.csv")
        fit(frame.drop(columns="label").to_numpy(np.float32), frame["label"])

    yield "pandas + sklearn", best(with_pandas, 2)
    yield "polars + sklearn", best(lambda: fit(*read_table(folder / "tall.csv")), 2)
    text = folder / "tall.vw"
    if not text.exists():
        with text.open("w") as out:
            for r, t in zip(*read_table(folder / "tall.csv")):
                print(2 * t - 1, "|", *(f"{j}:{v:.5f}" for j, v in enumerate(r.tolist())), file=out)
    yield "vowpal wabbit", vowpal_wabbit(text)


def vowpal_wabbit(text: Path) -> float:
    from vowpalwabbit import Workspace

    options = "--loss_function logistic --passes 5 --holdout_off -k --quiet".split()
    files = ["-d", str(text), "--cache_file", str(text.with_suffix(".cache"))]
    return best(lambda: Workspace(arg_list=options + files).finish(), 2)


def sparse(folder: Path) -> Times:
    from sklearn.datasets import load_svmlight_file

    x, labels = load_svmlight_file(folder / "sparse.libsvm", dtype=np.float32)
    for name in ("indices", "indptr"):
        setattr(x, name, getattr(x, name).astype(np.int32))
    yield "sklearn", best(lambda: sgd_classifier(5, 0.3).fit(x, labels))


def libsvm(folder: Path) -> Times:
    text = folder / "sparse.vw"
    if not text.exists():
        with (folder / "sparse.libsvm").open() as rows, text.open("w") as out:
            out.writelines(" | ".join(row.split(" ", 1)) for row in rows)
    yield "vowpal wabbit", vowpal_wabbit(text)


WORKLOADS = {f.__name__: f for f in (and_gate, iris, tall, wide, batched, mlp, sweep, csv, sparse, libsvm)}

if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in ("data", "time"):
        sys.exit(__doc__)
    warnings.simplefilter("ignore")
    directory = Path(sys.argv[2])
    if sys.argv[1] == "data":
        write_data(directory)
    else:
        for workload in sys.argv[3:] or WORKLOADS:
            for peer, seconds in WORKLOADS[workload](directory):
                print(json.dumps({"workload": workload, "peer": peer, "seconds": seconds}), flush=True)
