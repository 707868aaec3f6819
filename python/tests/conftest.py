import subprocess
import sys

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def people():
    """Every kind of column that can be exported, with gaps, and three targets."""
    random, rows = np.random.default_rng(1), 300
    age, income = random.integers(18, 80, rows), random.lognormal(3, 0.5, rows).round(2)
    town, member = random.choice(["Oslo", "New York", "Łódź"], rows), random.random(rows) < 0.4
    score = np.abs(age - 45) / 10 + np.log(income) + (town == "Oslo") - member
    score += random.normal(0, 0.2, rows)
    table = pd.DataFrame({"age": age, "income": income, "town": town, "member": member})
    table.loc[::13, "income"] = np.nan
    table.loc[::17, "town"] = None
    targets = {
        "spend": (10 * score).round(2),
        "buys": np.where(score > 4.5, "yes", "no"),
        "tier": np.digitize(score, [4, 5]) * 5 + 5,
    }
    return table, pd.DataFrame(targets)


@pytest.fixture(scope="session")
def sales():
    """A trend and a weekly rhythm, twice a day."""
    day = pd.date_range("2023-01-01", periods=900, freq="12h")
    noise = np.random.default_rng(2).normal(0, 0.3, len(day))
    sold = np.arange(len(day)) / 100 + 3 * (day.day_of_week >= 5) + (day.hour > 0) + noise
    return pd.DataFrame({"day": day}), pd.Series(sold.round(2), name="sold")


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs the command in the test's own folder, and gives what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        words = [sys.executable, "-m", "rosenblatt", *line.split()]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run
