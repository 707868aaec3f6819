"""What a fitted estimator can say."""

import html
import io
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, log_loss

from rosenblatt import Classifier, Note, Regressor


def test_reasons_and_intervals_are_the_commands(people, command):
    X, y = people[0], people[1].spend
    model = Regressor().fit(X, y)
    model.save("m.json")
    X.to_csv("t.csv", index=False)
    expected = pd.read_csv(io.StringIO(command("predict m.json t.csv --interval 0.8 --explain 1")))
    assert model.predict_interval(X, 0.8) == pytest.approx(expected[["lower", "upper"]].to_numpy())
    why = model.explain(X)
    assert why.typical + why.effects.sum(axis=1) == pytest.approx(model.predict(X))
    assert [next(iter(row)) for row in why.largest(1)] == expected.reason_1.tolist()
    assert (model.importance_[0]["column"], model.verdict_) == ("age", "good-fit")
    with pytest.raises(ValueError, match="`level` must be a share"):
        model.predict_interval(X, 90)


def test_scores_are_those_of_the_predictions(people):
    X, y = people[0], people[1].buys
    model = Classifier(model="linear", threshold=0.3).fit(X, y)
    held = model.predictions_
    assert model.scores_["accuracy"] == pytest.approx(accuracy_score(y[held.rows], held.prediction))
    assert model.scores_["log_loss"] == pytest.approx(log_loss(y[held.rows], held.probabilities))
    assert model.evaluate(X, y)["accuracy"] == pytest.approx(model.score(X, y))
    for given, cut in [(None, 0.3), (0.8, 0.8)]:
        is_positive = model.predict(X, threshold=given) == "yes"
        assert (is_positive == (model.predict_proba(X)[:, 1] >= cut)).all()


def test_notes_are_warnings_that_name_arguments(people):
    X, y = people[0], people[1].buys
    with pytest.warns(Note, match='Left out "id".*`keep` overrules') as caught:
        model = Classifier(model="linear").fit(X.assign(id=np.arange(len(X))), y)
    assert caught[0].filename == __file__
    assert '`model="auto"`' in model.summary()
    assert not re.search("--[a-z]", model.summary() + "".join(model.notes_))
    for rows in (1, 100):
        with pytest.warns(Note, match='"town" unseen in training') as caught:
            model.predict(X[:rows].assign(town="Lima"))
        assert caught[0].filename == __file__


def test_a_notebook_gets_the_report_in_a_frame(people, tmp_path):
    X, y = people[0].rename(columns={"age": '"><script>'}), people[1].buys
    model = Classifier(model="linear")
    assert "iframe" not in model._repr_mimebundle_()["text/html"]
    shown = model.fit(X, y)._repr_mimebundle_()["text/html"]
    page = html.unescape(re.fullmatch('<iframe [^>]*srcdoc="([^"<]*)"></iframe>', shown)[1])
    assert "Verdict" in page and "<script>" not in page
    assert model.report(tmp_path / "r.html") == page == (tmp_path / "r.html").read_text()
