"""Counts and amounts, against statsmodels' generalised linear models."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from rosenblatt import Regressor

LOG = sm.families.links.Log()


def policies(loss):
    random = np.random.default_rng(0)
    x = pd.DataFrame({"age": random.uniform(20, 70, 3000), "power": random.normal(5, 2, 3000)})
    x["years"] = random.uniform(0.1, 3, 3000)
    mean = x.years * np.exp(0.5 - 0.02 * x.age + 0.15 * x.power)
    counts = random.poisson(mean)
    targets = {
        "poisson": counts,
        "gamma": random.gamma(3, 100 * mean),
        "tweedie": random.gamma(2 * counts, 400),
    }
    return x, targets[loss]


@pytest.mark.parametrize(
    ("loss", "power", "family"),
    [
        ("poisson", None, sm.families.Poisson()),
        ("gamma", None, sm.families.Gamma(LOG)),
        ("tweedie", None, sm.families.Tweedie(LOG, var_power=1.5)),
        ("tweedie", 1.2, sm.families.Tweedie(LOG, var_power=1.2)),
    ],
)
def test_the_single_layer_is_the_glm_with_an_offset(loss, power, family):
    x, y = policies(loss)
    glm = sm.GLM(y, sm.add_constant(x[["age", "power"]]), family, exposure=x.years).fit()
    options = {"loss": loss, "power": power, "exposure": "years", "l2": 0, "validation": 0}
    ours = Regressor(model="linear", **options).fit(x, y)
    # Within a twentieth of what the rows leave in doubt.
    found = np.array([ours.intercept_, *ours.coef_[:2]])
    assert (abs(found - glm.params) < glm.bse / 20).all()
    assert ours.coef_[2] == pytest.approx(1)
    assert ours.predict(x) == pytest.approx(glm.fittedvalues.to_numpy(), rel=5e-3)
    assert ours.scores_["deviance"] == pytest.approx(glm.deviance / len(y), rel=1e-4)


def test_a_bad_exposure_is_refused():
    x, y = policies("poisson")
    model = Regressor(model="linear", exposure="years").fit(x, y)
    assert {entry["column"] for entry in model.result_["relativities"]} == {"age", "power"}
    for rows in (x[:1], x):
        with pytest.raises(ValueError, match="exposure must be a number above 0"):
            model.predict(rows.assign(years=np.nan))


def test_a_column_with_a_logarithm_has_no_coefficient():
    x = pd.DataFrame({"dose": np.logspace(-9, 3, 200)})
    model = Regressor(model="linear").fit(x, np.log(x.dose))
    assert not hasattr(model, "coef_")
