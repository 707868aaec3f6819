"""Groups, time and weights, as Python sees them."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from scipy import sparse
from sklearn import metrics

from rosenblatt import Classifier, Regressor


def stores(count, days, seed):
    """Each store and each month has a level of its own, whatever the seed."""
    random = np.random.default_rng(seed)
    store, day = random.integers(count, size=1500), random.integers(days, size=1500)
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D")
    X = pd.DataFrame({"store_id": [f"S{n}" for n in store], "date": dates.strftime("%Y-%m-%d")})
    X["x"] = random.normal(size=1500).astype(np.float32)
    return X, 3 * np.sin(9.0 * store) + np.sin(5.0 * dates.month.to_numpy()) + X["x"].to_numpy()


def test_every_expert_answers_alike_in_a_table_in_a_row_and_in_onnx(tmp_path):
    model = Regressor(model="linear").fit(*stores(20, 300, 0))
    assert model.result_["validation_same_period"]["r2"] > 0.99
    X = stores(40, 600, 1)[0]
    answers = model.predict(X)
    assert model.predict(X[:12]) == pytest.approx(answers[:12])
    new = X["store_id"].str[1:].astype(int) >= 20
    assert model.predict(X.drop(columns="store_id"))[new] == pytest.approx(answers[new])

    model.export(tmp_path / "m.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    (exported,) = session.run(None, {name: X[[name]].to_numpy() for name in X})
    assert exported.ravel() == pytest.approx(answers, abs=1e-4)


def test_weighted_scores_are_those_of_scikit_learn():
    random = np.random.default_rng(0)
    X = random.normal(size=(800, 2))
    y = (X[:, 0] + random.normal(size=800) > 0).astype(int)
    weights = np.where(y == 0, 4.0, 1.0) * random.uniform(0.5, 2, 800)
    model = Classifier(model="linear").fit(X, y, sample_weight=weights)
    scores, held = model.scores_, model.predictions_
    positive = held.probabilities[:, 1]
    for ours, theirs, given in [
        (scores["roc_auc"], metrics.roc_auc_score, positive),
        (scores["average_precision"], metrics.average_precision_score, positive),
        (scores["balanced_accuracy"], metrics.balanced_accuracy_score, held.prediction),
        (scores["per_class"][1]["precision"], metrics.precision_score, held.prediction),
        (scores["per_class"][1]["recall"], metrics.recall_score, held.prediction),
    ]:
        assert ours == pytest.approx(theirs(y, given, sample_weight=weights), abs=1e-6)


def test_reasons_for_sparse_rows_are_their_own_features():
    rows = np.arange(2000)
    noise = np.random.default_rng(0).integers(2, 50_000, 2000)
    X = sparse.csr_array((np.ones(4000), (np.tile(rows, 2), np.append(rows % 2, noise))))
    reasons = Classifier().fit(X, rows % 2).explain(X[:2]).largest(1)
    assert [list(row) for row in reasons] == [["feature 1"], ["feature 2"]]
