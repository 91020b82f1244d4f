"""Simulated input files in three sizes. None comes from the simulators that the methods were developed on."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

SECTORS = 10
HELD_OUT = 5_000


@dataclass(frozen=True)
class Input:
    """`write(folder, rng, *size)` makes the files, and `prelude` reads them into the variable `data`."""

    noun: str
    write: Callable[..., None]
    prelude: str
    sizes: tuple[tuple[int, ...], ...]

    def sized(self, *sizes: tuple[int, ...]) -> Input:
        return Input(self.noun, self.write, self.prelude, sizes)

    def __str__(self) -> str:
        return f"{self.noun}: " + ", ".join(" x ".join(f"{each:,}" for each in size) for size in self.sizes)

    def folders(self, root: Path, seed: int) -> list[Path]:
        """Made once for all the cases that share them."""
        folders = [root / "-".join(map(str, [self.write.__name__, *size])) for size in self.sizes]
        for folder, size in zip(folders, self.sizes, strict=True):
            if not folder.exists():
                folder.mkdir()
                self.write(folder, np.random.default_rng([seed, *size]), *size)
        return folders


def _daily_returns(folder: Path, rng: np.random.Generator, rows: int, assets: int) -> pd.DataFrame:
    """A market and sectors, with heavy tails and a twentieth of the days three times as wild."""
    sector = np.arange(assets) % SECTORS
    market, sectors = rng.standard_t(5, (rows, 1)), rng.standard_t(5, (rows, SECTORS))
    own = rng.standard_t(5, (rows, assets)) * rng.uniform(0.7, 1.6, assets)
    shocks = market * rng.uniform(0.4, 1.2, assets) + 0.6 * sectors[:, sector] + own
    shocks *= np.where(rng.random((rows, 1)) < 0.05, 3, 1)
    names = [f"A{each + 1}" for each in range(assets)]
    pd.DataFrame({"asset": names, "sector": [f"S{each}" for each in sector]}).to_csv(
        folder / "sectors.csv", index=False
    )
    dates = pd.bdate_range(end="2025-12-31", periods=rows, name="date")
    return pd.DataFrame(0.005 * shocks + rng.uniform(0, 4e-4, assets), dates, names)


def returns(folder: Path, rng: np.random.Generator, rows: int, assets: int) -> None:
    _daily_returns(folder, rng, rows, assets).round(8).to_csv(folder / "data.csv")


def prices(folder: Path, rng: np.random.Generator, rows: int, assets: int) -> None:
    steps = _daily_returns(folder, rng, rows, assets)
    table = (100 * np.exp((steps - steps.mean()).cumsum() * min(1, (2000 / rows) ** 0.5))).round(4)
    table.to_csv(folder / "data.csv")
    table.to_parquet(folder / "data.parquet")


def _policy_table(rng: np.random.Generator, count: int) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "age": rng.integers(18, 85, count),
            "years": rng.exponential(6, count).round(1),
            "premium": rng.lognormal(6, 0.7, count).round(2),
            "increase": rng.normal(0.03, 0.06, count).round(4),
            "cover": rng.lognormal(11, 1, count).round(-3) + 1000,
            "claims": rng.poisson(0.4, count),
            "sex": rng.choice(["F", "M"], count),
            "channel": rng.choice(["agent", "bank", "broker", "web"], count, p=[0.4, 0.3, 0.2, 0.1]),
            "payment": rng.choice(["monthly", "quarterly", "yearly"], count),
            "region": rng.choice([f"R{each}" for each in range(12)], count),
        }
    )
    score = 9 * table.increase * (1 + (table.channel == "web")) - 0.1 * table.years + 0.9 * (table.age < 32)
    score += 0.5 * (table.payment == "monthly") + 0.3 * np.log(table.premium) - 3.6
    return table.assign(lapse=np.where(rng.random(count) < 1 / (1 + np.exp(-score)), "yes", "no"))


def policies(folder: Path, rng: np.random.Generator, count: int) -> None:
    _policy_table(rng, count).to_csv(folder / "data.csv", index=False)
    _policy_table(rng, HELD_OUT).to_csv(folder / "test.csv", index=False)


def extract(folder: Path, rng: np.random.Generator, count: int) -> None:
    """Policies with their ids and dates, as an administration system exports them."""
    table = _policy_table(rng, count)
    issued = np.datetime64("2015-01-01") + rng.integers(3650, size=count)
    ended = issued + (rng.random(count) * (np.datetime64("2024-12-31") - issued).astype(int)).astype(int) + 1
    table.insert(0, "policy", np.strings.zfill(np.arange(count).astype(str), 9))
    table = table.assign(issued=issued, ended=np.where(table.lapse == "yes", ended, np.datetime64("NaT")))
    table.to_csv(folder / "data.csv", index=False)
    regions = pd.DataFrame({"region": [f"R{each}" for each in range(12)], "rate": rng.uniform(0.02, 0.08, 12)})
    regions.to_csv(folder / "regions.csv", index=False)


def workbook(folder: Path, rng: np.random.Generator, count: int) -> None:
    _policy_table(rng, count).to_excel(folder / "data.xlsx", index=False)


def count(folder: Path, _rng: np.random.Generator, rows: int) -> None:
    (folder / "size.vine").write_text(f"let n = {rows}\n")


_LOADED = 'data = load "data.csv"'
_ASSETS = 'assets "sectors.csv"\n'
_RETURNS = f'{_ASSETS}load "data.csv"\ndata = returns given=simple'

PRICES = Input("prices", prices, _ASSETS + _LOADED, ((250, 10), (2_500, 400), (25_000, 400)))
EXTRACT = Input("policies", extract, _LOADED, ((1_000,), (120_000,), (1_200_000,)))
WORKBOOK = Input("policies", workbook, "", ((200,), (2_000,), (20_000,)))
COUNT = Input("rows", count, 'use "size.vine"', ((200,), (5_000,), (50_000,)))
LONG = Input("returns", returns, _RETURNS, ((100, 5), (2_500, 20), (25_000, 20)))
WIDE = Input("returns", returns, _RETURNS, ((100, 10), (750, 50), (750, 500)))
POLICIES = Input("policies", policies, _LOADED, ((1_000,), (20_000,), (200_000,)))
