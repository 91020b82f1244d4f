import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

import vinelang
from vinelang.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data. Reference answers stand beside it, in `../reference`."""
    folder = os.environ.get("VINELANG_DATA")
    if not folder:
        pytest.skip("VINELANG_DATA is not set")
    return Path(folder)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def fault():
    """Run a script that must fail, and return the text of its error."""

    def run(code, **values):
        with pytest.raises(vinelang.VineError) as caught:
            vinelang.run(code, **values)
        return str(caught.value)

    return run


@pytest.fixture
def cli(folder, capsys):
    """Run a script through the command line, in this process. Returns (status, stdout, stderr)."""

    def run(code, *arguments, command="run"):
        (folder / "job.vine").write_text(code, encoding="utf-8")
        status = main([command, "job.vine", *arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def prices():
    """Simulated weekly prices of four stocks and an index, 1994 to 2013."""
    rng = np.random.default_rng(7)
    dates = pd.date_range("1994-01-07", "2013-07-05", freq="W-FRI", name="date")
    market = rng.normal(0.002, 0.02, (len(dates), 1))
    steps = market * [1.3, 1.1, 0.6, 0.8, 1] + rng.normal(0, [0.03, 0.025, 0.015, 0.02, 0.001], (len(dates), 5))
    return pd.DataFrame(50 * np.exp(steps.cumsum(axis=0)), dates, ["AAPL", "MSFT", "KO", "XOM", "SP500"])


@pytest.fixture
def desk(folder, prices):
    """A working directory with prices.csv and sectors.csv."""
    prices.to_csv(folder / "prices.csv")
    (folder / "sectors.csv").write_text(
        "ticker,sector,beta\nMSFT,Technology,1.1\nKO,Staples,0.6\nAAPL,Technology,1.3\nXOM,Energy,0.8\n"
    )
    return folder
