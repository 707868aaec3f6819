"""A search and a large prediction through Dask.

For many machines, give `Client` the address of their scheduler.
"""

import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster
from sklearn.datasets import make_friedman1
from sklearn.model_selection import GridSearchCV

from rosenblatt import Regressor


def made_up(seed: int, rows: int = 25_000) -> pd.DataFrame:
    """Stands in for one file of many, as `dd.read_parquet` would read them."""
    X, y = make_friedman1(rows, n_features=5, noise=1, random_state=seed)
    return pd.DataFrame(X, columns=list("abcde")).assign(y=y)


def with_predictions(part: pd.DataFrame, model: Regressor) -> pd.DataFrame:
    # Columns are found by name, so others do no harm.
    return part.assign(prediction=model.predict(part))


def main() -> None:
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None)
    with cluster, Client(cluster) as client:
        # Each fit keeps to one thread, since Dask already fills the cores.
        search = GridSearchCV(Regressor(n_jobs=1), {"model": ["linear", "network"]}, cv=2)
        sample = made_up(seed=0, rows=1000)
        with joblib.parallel_config(backend="dask"):
            search.fit(sample.drop(columns="y"), sample.y)
        print("The search chose", search.best_params_)

        # The model goes to each worker once, and the rows are never all in one place.
        model = client.scatter(search.best_estimator_, broadcast=True)
        table = dd.from_map(made_up, range(1, 9), meta=sample[:0])
        table = table.map_partitions(with_predictions, model, meta=sample[:0].assign(prediction=0.0))
        squares = ((table.y - table.prediction) ** 2).mean().compute()
        print(f"RMSE {np.sqrt(squares):.3f} on {len(table):,} rows")


if __name__ == "__main__":
    main()
