import numpy as np
import pandas as pd
import pytest

import vinelang

NAMES = ["AAA", "BBB", "CCC", "DDD", "EEE", "FFF", "GGG", "HHH"]


@pytest.fixture
def market():
    """160 simulated weekly returns of eight assets, with a common factor and heavy tails."""
    rng = np.random.default_rng(11)
    factor = 0.015 * rng.standard_t(5, (160, 1))
    values = 0.002 + factor * np.linspace(0.4, 1.6, 8) + rng.normal(0, np.linspace(0.012, 0.03, 8), (160, 8))
    return pd.DataFrame(values, pd.date_range("2010-01-08", periods=160, freq="7D", name="date"), NAMES)


@pytest.fixture
def sectors():
    groups = ["Energy", "Energy", "Health Care", "Health Care", "Health Care", "Tech", "Tech", "Tech"]
    return pd.DataFrame({"ticker": NAMES, "sector": groups, "beta": np.linspace(0.4, 1.6, 8)})


@pytest.fixture
def run(market, sectors):
    """The value of a script that starts from the simple returns `data` and the sample covariance."""

    def value(code, data=market, jobs=1, returns="", **values):
        start = f"assets sectors\nreturns given=simple {returns} on data\nsample_model = covariance sample\n"
        return vinelang.Session(data=data, jobs=jobs, **{"sectors": sectors, **values}).run(start + code)

    return value


@pytest.fixture
def refusal(run):
    def text(code, **values):
        with pytest.raises(vinelang.VineError) as caught:
            run(code, **values)
        return str(caught.value)

    return text
