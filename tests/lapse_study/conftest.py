import numpy as np
import pandas as pd
import pytest

import vinelang


@pytest.fixture(scope="session")
def book():
    """Simulated policies. `index_at_exit`, `paid` and `closed` were filled in at exit; so were `days` and `cause`."""
    rng, n = np.random.default_rng(3), 900
    issued = pd.Timestamp("2010-01-01") + pd.to_timedelta(rng.integers(3000, size=n), "D")
    smoker = rng.choice(["no", "yes"], n)
    lapses, deaths = rng.exponential(365 / np.where(smoker == "yes", 0.2, 0.07)), rng.exponential(365 / 0.03, n)
    observed = (pd.Timestamp("2020-06-30") - issued).days.to_numpy()
    days = np.minimum(np.minimum(lapses, deaths).astype(int) + 1, observed)
    closed = days < observed
    return pd.DataFrame(
        {
            "policy": [f"P{row:04}" for row in range(n)],
            "issued": issued,
            "smoker": smoker,
            "age": rng.integers(20, 70, n),
            "amount": rng.lognormal(10, 0.8, n).round(1),
            "days": days,
            "cause": np.where(closed, np.where(lapses < deaths, "lapse", "death"), "in force"),
            "index_at_exit": np.where(closed, rng.normal(size=n), -0.38),
            "paid": np.where(closed, rng.lognormal(size=n), np.nan),
            "closed": closed.astype(int),
        }
    )


@pytest.fixture
def study(book):
    """A session whose current table, `years`, has the book's policy years."""
    session = vinelang.Session(book=book)
    session.run(
        'dated = derive ended=if(cause == "in force", none, issued + days) on book\n'
        'years = expose start=issued end=ended event=(cause == "lapse") until=2019-12-31 id=policy'
    )
    return session


@pytest.fixture
def refusal(study):
    """The error of a script that goes on from `study`."""

    def run(code):
        with pytest.raises(vinelang.VineError) as caught:
            study.run(code)
        return str(caught.value)

    return run
