"""Series over time, from a frame."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rosenblatt
from rosenblatt import Regressor


@pytest.fixture(scope="module")
def sales():
    random = np.random.default_rng(0)
    months = pd.date_range("2015-01-31", periods=108, freq="ME")
    table = pd.DataFrame([(m, s) for m in months for s in (1, 2, 3, 4)], columns=["month", "store"])
    table["offer"] = random.integers(2, size=len(table))
    level = np.cumsum(random.normal(0.01, 0.02, (108, 4)), axis=0).ravel()
    season = 0.3 * np.sin(table.month.dt.month * np.pi / 6)
    y = 100 * table.store * np.exp(level + season + 0.2 * table.offer)
    return table[:-48], y[:-48], table[-48:], y[-48:]


@pytest.fixture(scope="module")
def model(sales):
    return Regressor(horizon=12, series="store").fit(*sales[:2])


def test_the_next_periods_need_no_table(model, sales):
    _, y, future, actual = sales
    found = pd.DataFrame(model.forecast(level=0.9))
    assert list(found) == ["month", "store", "prediction", "lower", "upper"]
    assert found.month[:2].tolist() == ["2023-01-31", "2023-02-28"]
    assert found.store.tolist() == np.repeat([1, 2, 3, 4], 12).tolist()

    without_offers = future.drop(columns="offer")
    in_order = found.sort_values(["month", "store"])
    np.testing.assert_allclose(in_order.prediction, model.predict(without_offers))
    np.testing.assert_allclose(in_order[["lower", "upper"]], model.predict_interval(without_offers))
    assert np.abs(model.predict(future) - actual).mean() < 0.6 * np.abs(y[-48:].to_numpy() - actual).mean()
    assert model.result_["forecast"]["inputs"] == ["offer"]
    assert model.predictions_.steps.max() == 12


def test_few_rows_other_frames_and_copies_agree(model, sales, tmp_path):
    future = sales[2]
    expected = model.predict(future)
    np.testing.assert_allclose(model.predict(future[:2]), expected[:2])
    as_polars = pl.DataFrame({name: future[name].to_numpy() for name in future})
    np.testing.assert_allclose(model.predict(as_polars), expected)
    model.save(tmp_path / "model.json")
    for copy in (rosenblatt.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_allclose(copy.predict(future), expected)
    with pytest.raises(ValueError, match='series="none"'):
        model.export(tmp_path / "model.onnx")


def test_recent_rows_move_the_origin_of_a_copy(model, sales):
    _, _, future, actual = sales
    moved = model.with_recent(future[:-4], actual[:-4])
    assert moved.forecast(1).month[0] == "2023-12-31"
    assert model.forecast(1).month[0] == "2023-01-31"
    np.testing.assert_allclose(moved.predict(future[-4:]), actual[-4:], rtol=0.08)


def test_a_model_of_rows_has_no_next_periods(sales):
    plain = Regressor(series="none", model="linear").fit(*sales[:2])
    assert plain.result_["forecast"] is None
    with pytest.raises(ValueError, match="horizon"):
        plain.forecast(3)
