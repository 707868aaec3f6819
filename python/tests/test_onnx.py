"""Exported models, checked by ONNX and run by ONNX Runtime beside the command."""

import io
import json

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

NUMBERS = {"tensor(float)": np.float32, "tensor(double)": np.float64}


def run(rows):
    session = onnxruntime.InferenceSession("m.onnx")
    feed = {}
    for given in session.get_inputs():
        assert given.shape == ["rows", 1]
        column = rows[given.name]
        if given.type == "tensor(string)":
            feed[given.name] = column.astype(str).where(column.notna(), "").to_numpy(object)[:, None]
        else:
            feed[given.name] = column.to_numpy(NUMBERS[given.type])[:, None]
    return dict(zip([output.name for output in session.get_outputs()], session.run(None, feed)))


def assert_agrees(command, table, options, rows):
    table.to_csv("t.csv", index=False)
    rows.to_csv("new.csv", index=False)
    command(f"train t.csv -o m.json {options}")
    command("export m.json -o m.onnx")
    model = onnx.load("m.onnx")
    onnx.checker.check_model(model, full_check=True)
    expected = pd.read_csv(io.StringIO(command("predict m.json new.csv")), dtype=str)
    classes = json.loads({entry.key: entry.value for entry in model.metadata_props}["classes"])
    for part in (slice(None), slice(1)):
        found, own = run(rows[part]), expected[part]
        if classes:
            assert found["prediction"][:, 0].tolist() == own.prediction.tolist()
        else:
            assert found["prediction"][:, 0] == pytest.approx(own.prediction.astype(float), abs=1e-4)
        assert ("probabilities" in found) == (own.shape[1] > 1)
        if "probabilities" in found:
            probabilities = own[[f"p_{label}" for label in classes]].to_numpy(float)
            assert found["probabilities"] == pytest.approx(probabilities, abs=1e-4)


@pytest.mark.parametrize(
    ("target", "options"),
    [
        *[
            (target, options)
            for target in ("spend", "buys", "tier")
            for options in ("--model linear", "--model network", "--hidden 8,4 --epochs 9")
        ],
        ("spend", "--hidden 4 --activation tanh --epochs 9"),
        ("buys", "--hidden 4 --activation sigmoid --epochs 9"),
        ("buys", "--model linear --threshold 0.2 --positive no"),
        ("buys", "--loss perceptron --textbook --epochs 2"),
        ("tier", "--model linear --balance"),
        ("tier", "--loss hinge --categorical age --exact-text"),
    ],
)
def test_every_kind_of_model_agrees_on_awkward_rows(people, command, target, options):
    X = people[0].assign(age=people[0].age.mask(people[0].index % 20 == 0, -999))
    rows = X[:60].copy()
    rows.loc[:8, "town"] = ["Lima", None, "OSLO", "new york", "ŁÓDŹ", "NA", "?", " Oslo", "Oslo."]
    rows.loc[3:6, "income"] = [1e6, -1e6, 0, np.nan]
    rows["member"] = rows.member.astype(str)
    rows.loc[5:9, "member"] = ["yes", "0", "TRUE", None, "perhaps"]
    assert_agrees(command, X.assign(y=people[1][target]), options, rows)


@pytest.mark.parametrize(
    ("form", "options"),
    [("%Y-%m-%d %H:%M:%S", "--model linear"), ("%d.%m.%Y", "--model network"), ("%m/%d/%Y %H:%M", "")],
)
def test_dates_agree_and_joined_fields_stop_the_runtime(sales, command, form, options):
    table = pd.DataFrame({"day": sales[0].day.dt.strftime(form), "sold": sales[1]})
    odd = [None, "NA", "2024-02-29T18:30:05Z", "2024-03", "1999-12-31 23:59:59.123456", "2024-13-01"]
    odd += ["2023-02-29", "2024-12-31 18:30-05:00", "Mar 1, 2020", "1/1/2021 6:00:00 PM"]
    odd += ["9999-12-31", "0001-01-01", "unknown", "foo 1 2 2020", "2021-W53", "2020-W53-5", "03/2021"]
    rows = pd.DataFrame({"day": [*odd, *table.day[::37]], "other": 0})
    assert_agrees(command, table, options, rows)
    with pytest.raises(Exception, match='"day" needs dates as training'):
        run(pd.DataFrame({"day": ["2021M01"]}))


@pytest.mark.parametrize(
    "form",
    [
        "%d/%m/%y",
        "%y-%m-%d %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%m/%d/%y %I:%M%p",
        "%A, %B %d, %Y",
        "%d-%^b-%y",
        "%b %Y",
        "%Y%m%dT%H%M%S",
        "%Y年%m月%d日 %H時%M分",
        "%F %T EDT",
        "%a %b %d %T +0000 %Y",
        "[%d/%b/%Y:%T -0700]",
        "%G-W%V",
        "%d%^b%Y:%T",
        "%H:%M %d/%m/%y",
        "%B %d, %Y at %I:%M %p",
    ],
)
def test_every_row_of_the_training_file_is_accepted(command, form):
    times = pd.date_range("2021-01-01", periods=300, freq="3211min")
    table = pd.DataFrame({"when": [time.strftime(form) for time in times]})
    table["y"] = np.arange(300) / 30 + times.hour / 5 + times.day_of_week / 3
    assert_agrees(command, table, "--model linear", table)
    assert json.loads(command("inspect m.json --json"))["columns"][0]["role"] == "date"


def test_an_order_that_training_never_showed_stops_the_runtime(sales, command):
    table = pd.DataFrame({"day": sales[0].day.dt.strftime("%F"), "sold": sales[1]})
    assert_agrees(command, table, "--model linear", table[:5])
    with pytest.raises(Exception, match='"day" needs dates as training'):
        run(pd.DataFrame({"day": ["1/5/2023"]}))


def test_a_large_counter_keeps_its_digits(command):
    counts = np.random.default_rng(0).integers(0, 500, 200)
    table = pd.DataFrame({"counter": 1_700_000_000 + counts, "small": counts % 7, "y": counts / 50})
    assert_agrees(command, table, "--model linear", table)
    inputs = onnxruntime.InferenceSession("m.onnx").get_inputs()
    assert [given.type for given in inputs] == ["tensor(double)", "tensor(float)"]


def test_an_offset_that_training_saw_agrees_and_another_stops_the_runtime(sales, command):
    table = pd.DataFrame({"day": sales[0].day.dt.strftime("%Y-%m-%d %H:%M:%S+01:00"), "sold": sales[1]})
    rows = pd.DataFrame({"day": ["2024-02-29 18:30+01:00", "2024-02-29 18:30", None], "other": 0})
    assert_agrees(command, table, "--model linear", rows)
    graph = onnx.load("m.onnx").graph
    axes = {node.input[1] for node in graph.node if node.op_type == "CumSum"}
    # The specification asks for a tensor with no dimensions.
    assert [list(tensor.dims) for tensor in graph.initializer if tensor.name in axes] == [[]]
    for other in ["2024-02-29T18:30:00Z", "2024-02-29 18:30 EST", "2024-02-29 18:30:00-01:00"]:
        with pytest.raises(Exception, match="no offset that training lacked"):
            run(pd.DataFrame({"day": [other]}))


def test_names_like_the_graphs_own_are_safe(command):
    x = np.random.default_rng(0).normal(size=(30, 3)).round(2)
    table = pd.DataFrame(x, columns=["_1", "__2", "größe (cm)"]).assign(y=x.sum(axis=1))
    assert_agrees(command, table, "--model linear", table)


@pytest.mark.parametrize("options", ["--model linear", "--model network"])
def test_categories_alone_and_with_many_values(command, options):
    random = np.random.default_rng(0)
    code = random.integers(0, 1200, 3000)
    table = pd.DataFrame({"code": [f"c{number}" for number in code], "kind": code % 3, "y": code % 2})
    rows = table[:50].assign(kind=lambda rows: rows.kind + 0.0)
    assert_agrees(command, table, f"{options} --categorical code,kind --keep code --group none", rows)


def amounts(count):
    random = np.random.default_rng(count)
    table = pd.DataFrame({"age": random.uniform(20, 70, count).round(1)})
    table["dose"] = 10 ** random.uniform(-9, 3, count)
    table["town"] = [f"t{town}" for town in random.integers(60, size=count)]
    table["years"] = random.uniform(0.1, 2, count).round(2)
    rate = 1 + (table.age - 40) ** 2 / 300 + np.log10(table.dose) ** 2 / 50
    return table.assign(y=(table.years * rate * random.gamma(9, 1 / 9, count)).round(3))


@pytest.mark.parametrize(
    "options",
    [
        "--exposure years --model linear --loss poisson",
        "--exposure years --model network --loss gamma",
        "--exposure years --hidden 4 --epochs 5 --power 1.3",
        "--exposure years --model linear --loss absolute",
        "--model network --loss absolute",
    ],
)
def test_amounts_agree(command, options):
    rows = amounts(40)
    rows.loc[:5, "years"] = 3
    assert_agrees(command, amounts(600), f"--group none {options}", rows)


def test_an_exposure_that_predict_refuses_stops_the_runtime(command):
    assert_agrees(command, amounts(200), "--exposure years --model linear", amounts(5))
    for years in (0, -1, np.nan):
        with pytest.raises(Exception, match="needs exposures above 0"):
            run(amounts(5).assign(years=years))
