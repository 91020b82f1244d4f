"""What is known of each asset besides its returns: its sector, its country, its beta."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from vinelang.data.naming import asset_column
from vinelang.errors import InputError, listing, nearest, suggestion

_SECTOR_NAMES = ("gics", "gics sector", "gics_sector", "gics.sector", "sector")


@dataclass(frozen=True, eq=False)
class Attribute:
    """One attribute by asset, in the order of its file. `missing` is the value of any other asset."""

    name: str
    by_asset: dict[str, Any]
    missing: str | None

    def values(self, assets: Sequence[str]) -> list[Any]:
        if self.missing is None and (lacking := [asset for asset in assets if asset not in self.by_asset]):
            spare = self.by_asset.keys() - set(assets)
            matches = [f"{asset} ({near} there)" for asset in lacking if (near := nearest(asset, spare, 0.75))]
            raise InputError(
                f"the asset attributes give no {self.name} for {listing(lacking, 30)}",
                *([f"near matches: {listing(matches)}"] if matches else []),
                'add them, or group them with `assets ... missing="Unknown"`',
            )
        return [self.by_asset.get(asset, self.missing) for asset in assets]

    def sorted(self, assets: Sequence[str]) -> list[str]:
        """By value, then as in the file; assets that the file lacks come last, by name."""
        rank = {asset: position for position, asset in enumerate(self.by_asset)}
        keys = {
            asset: (
                isinstance(value, str),
                value.casefold() if isinstance(value, str) else value,
                rank.get(asset, len(rank)),
                asset,
            )
            for asset, value in zip(assets, self.values(assets), strict=True)
        }
        return sorted(assets, key=keys.__getitem__)


@dataclass(frozen=True, eq=False)
class Attributes:
    """A row per asset and a column per attribute."""

    frame: pd.DataFrame
    missing: str | None = None

    @classmethod
    def from_table(cls, table: pd.DataFrame, missing: str | None = None) -> Attributes:
        """The first column names the asset, unless another is called ticker or symbol."""
        if table.shape[1] < 2:
            raise InputError("asset attributes need at least two columns", "put the asset first, then its sector")
        key = asset_column(list(table.columns))
        table = table[[key, *table.columns.drop(key)]]
        table = table[table.iloc[:, 0].notna()].drop_duplicates()
        assets = pd.Index([str(name).removesuffix(".0") for name in table.iloc[:, 0]], name=table.columns[0])
        if repeated := list(assets[assets.duplicated()].unique()):
            message = f"the attributes of {listing(repeated)} are given more than once, and differ"
            raise InputError(message, "keep one row per asset, with the asset in the first column")
        return cls(table.iloc[:, 1:].set_axis(assets), missing)

    def find(self, name: str) -> str | None:
        """The column that `name` means, in any letter case. `GICS` and `sector` stand for each other."""
        if name in self.frame.columns:
            return name
        by_lower_case = {column.lower(): column for column in self.frame.columns}
        wanted = (name.lower(), *(_SECTOR_NAMES if name.lower() in _SECTOR_NAMES else ()))
        return next((by_lower_case[each] for each in wanted if each in by_lower_case), None)

    def attribute(self, name: str) -> Attribute:
        column = self.find(name)
        if column is None:
            known = [*self.frame.columns, *(["GICS"] if self.find("GICS") else [])]
            raise InputError(
                f"the assets have no attribute `{name}`", suggestion(name, known, "attributes"), about=name
            )
        values = self.frame[column]
        cells = zip(values.index.to_numpy(), values.to_numpy(object), values.array.isna(), strict=True)
        return Attribute(column, {asset: value for asset, value, is_gap in cells if not is_gap}, self.missing)
