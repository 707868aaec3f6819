"""Tables of each library, and their agreement with the command."""

import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import rosenblatt
from rosenblatt import Classifier, Regressor


def printed(text):
    return pd.read_csv(io.StringIO(text))


def roles(model):
    return {column["name"]: column["role"] for column in model.columns_}


@pytest.mark.parametrize("target", ["spend", "buys", "tier"])
def test_python_and_the_command_agree_and_share_files(people, command, target):
    X, y = people[0], people[1][target]
    X.assign(**{target: y}).to_csv("t.csv", index=False)
    result = json.loads(command("train t.csv --seed 3 -o theirs.json --json"))
    expected = printed(command("predict theirs.json t.csv"))
    kind = Regressor if target == "spend" else Classifier
    model = kind(random_state=3).fit(X, y)
    assert (model.model_, model.scores_) == ("network", result["validation"])
    model.save("ours.json")
    assert printed(command("predict ours.json t.csv")).equals(expected)
    for own in (model, rosenblatt.load("theirs.json"), kind.load("ours.json")):
        assert own.predict(X).tolist() == expected.prediction.tolist()
        if kind is Classifier:
            columns = [f"p_{label}" for label in own.classes_]
            assert own.predict_proba(X) == pytest.approx(expected[columns].to_numpy(), abs=1e-6)


def test_every_form_of_a_table_gives_the_same_answers(people):
    X, y = people[0], people[1].spend
    expected = Regressor(model="linear").fit(X, y).predict(X)
    forms = [
        X.convert_dtypes(),
        X.convert_dtypes(dtype_backend="pyarrow"),
        X.astype(object),
        X.astype({"town": "category"}),
        pl.from_pandas(X),
        pl.from_pandas(X).cast({"town": pl.Categorical, "income": pl.Decimal(10, 2)}),
        X.to_numpy(),
        X.to_numpy().tolist(),
    ]
    for form in forms:
        model = Regressor(model="linear").fit(form, y)
        assert model.predict(form) == pytest.approx(expected, abs=1e-9)
        # A few rows go another way.
        assert model.predict(form[:14]) == pytest.approx(expected[:14], abs=1e-9)


def test_dates_are_time_in_every_form(sales, command):
    X, y = sales
    X.assign(sold=y).to_csv("t.csv", index=False)
    command("train t.csv --model linear -o m.json")
    expected = printed(command("predict m.json t.csv")).prediction.to_numpy()
    zoned = X.assign(day=X.day.dt.tz_localize("Asia/Tokyo"))
    forms = [X, zoned, pl.from_pandas(X), pl.from_pandas(zoned), X.astype(object)]
    for form in [*forms, X.to_numpy().astype("M8[ns]")]:
        model = Regressor(model="linear").fit(form, y)
        assert model.result_["time"] in ("day", "x0")
        assert model.predict(form) == pytest.approx(expected, abs=1e-6)
        assert model.predict(form[:3]) == pytest.approx(expected[:3], abs=1e-6)


def test_categories_and_strings_of_digits_are_no_amounts():
    code = np.arange(200) % 4
    X = pd.DataFrame({"a": pd.Categorical(code), "b": (code * 7).astype(str), "c": code})
    X["d"] = [f"${amount:,}" if amount % 9 else "?" for amount in range(900, 1100)]
    model = Classifier(model="linear", ignore=["b", "c"], keep="a").fit(X, code == 2)
    assert model.score(X, code == 2) == 1
    found = roles(Regressor(model="linear").fit(X, np.sin(np.arange(200))))
    assert [found[name] for name in "abcd"] == ["categorical"] * 2 + ["numeric"] * 2


def test_text_is_learned_by_its_words():
    X = pd.DataFrame({"review": [f"film {n} was really {['bad', 'good'][n % 2]}" for n in range(60)]})
    model = Classifier().fit(X, np.arange(60) % 2)
    assert model.predict(pd.DataFrame({"review": ["good", "so bad"]})).tolist() == [1, 0]


@pytest.mark.parametrize("width", [30, 3000])
def test_sparse_matrices_are_the_commands_libsvm_rows(command, width):
    random = np.random.default_rng(0)
    X = sparse.random(300, width, 12 / width, "csr", random_state=0)
    X.data = (X.data + 0.1).round(2)
    y = (X @ random.normal(size=width) > 0).astype(int)
    dump_svmlight_file(X, y, "t.libsvm", zero_based=False)
    command("train t.libsvm -o m.json")
    expected = printed(command("predict m.json t.libsvm")).p_1.to_numpy()
    model = Classifier().fit(X.tocoo(), y)
    for own, rows in [(model, X), (model, X.toarray()), (rosenblatt.load("m.json"), X.tocsc())]:
        assert own.predict_proba(rows)[:, 1] == pytest.approx(expected, abs=1e-6)
    beside = Classifier().fit(X, y, sample_weight=1 + y, groups=np.arange(300) // 3)
    assert beside.score(X, y) > 0.8


def test_columns_are_found_by_name(people):
    X, y = people[0], people[1].spend
    model = Regressor(model="linear", ignore=0).fit(X, y)
    assert model.feature_names_in_.tolist() == list(X)
    other = X[["town", "member", "income"]].rename(columns=str.upper).assign(extra=1)
    assert (model.predict(other) == model.predict(X)).all()
    with pytest.raises(ValueError, match='needs "town"'):
        model.predict(X.drop(columns="town"))


@pytest.mark.parametrize("labels", [[1, 2, 99], ["Yes", "no", "yes"], ["?", "alt", "null"]])
def test_every_label_is_a_class(labels):
    X, y = np.repeat(np.eye(3), 20, axis=0), np.repeat(labels, 20)
    model = Classifier(model="linear").fit(X, y, sample_weight=np.arange(60) > 0)
    assert model.classes_.tolist() == labels
    assert model.score(X, y) == 1


@pytest.mark.parametrize(
    "labels", [[10, 9], [True, False], ["a", "B"], ["10", "9"], [2.0, -1.0], ["007", "7"]]
)
def test_labels_keep_their_type_and_are_sorted(labels):
    X, y = np.arange(10.0)[:, None] - 4.5, np.repeat(labels, 5)
    for positive in labels:
        model = Classifier(positive=positive).fit(X, y)
        assert model.classes_.tolist() == sorted(labels)
        assert model.predict(X).dtype == y.dtype
        assert model.predict(X).tolist() == y.tolist()
        assert model.classes_[model.predict_proba(X).argmax(axis=1)].tolist() == y.tolist()


def test_bad_input_names_its_place_and_cause(people):
    X, y = people[0], people[1].spend
    with pytest.raises(ValueError, match='row 3, column "income".*inf'):
        Regressor().fit(X.assign(income=np.where(X.index == 2, np.inf, 1)), y)
    with pytest.raises(ValueError, match='row 1, column "sample_weight".*0 or more'):
        Regressor().fit(X, y, sample_weight=-np.ones(len(y)))
    with pytest.raises(ValueError, match="`epochs` must be a whole number.*'many'"):
        Regressor(epochs="many").fit(X, y)
    with pytest.raises(ValueError, match='`model="linear"` has no hidden layers'):
        Regressor(model="linear", hidden=4).fit(X, y)
    with pytest.raises(FileNotFoundError, match="nowhere.json"):
        rosenblatt.load("nowhere.json")
