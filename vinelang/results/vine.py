"""The risk model of `vine`: from the names in a script to the positions that the estimator takes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, BinaryIO, cast

import pandas as pd

from vinelang.data.attributes import Attribute, Attributes
from vinelang.data.columns import require_column
from vinelang.display.summary import Grid
from vinelang.errors import InputError, counted, listing
from vinelang.estimation import settings
from vinelang.estimation.arrays import Floats
from vinelang.estimation.scatter import Scatter
from vinelang.estimation.structures import vine_matrix
from vinelang.results.result import part
from vinelang.results.risk import RiskModel, RiskSpec
from vinelang.runtime.table import Table
from vinelang.runtime.values import CURRENT_KINDS, Kind, Method

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from vinelang.estimation.vine import VineFit

_EDGE_COLUMNS = ["tree", "first", "second", "given", "partial"]
_SEARCHES = {"greedy": settings.Greedy, "beam": settings.Beam, "exact": settings.Exact}


@dataclass(frozen=True)
class Ordered:
    """A D- or C-vine: in column order, by an attribute, or by a list of assets."""

    shape: type[settings.DVine | settings.CVine]
    order: Attribute | tuple[str, ...] | None

    def listed(self) -> Sequence[str]:
        return self.order if isinstance(self.order, tuple) else ()

    def over(self, names: Sequence[str]) -> settings.Structure:
        if self.order is None:
            return self.shape()
        order = self.order.sorted(names) if isinstance(self.order, Attribute) else self.order
        position = {name: at for at, name in enumerate(names)}
        if unlisted := [name for name in names if name not in order]:
            hint = "list every asset, or `select` those that you want"
            raise InputError(f"the order leaves out {listing(unlisted)}", hint, about="order")
        return self.shape(tuple(position[name] for name in order if name in position))


@dataclass(frozen=True)
class Matrix:
    """A regular vine, as rows of asset names."""

    rows: tuple[tuple[str, ...], ...]

    def listed(self) -> Sequence[str]:
        return [name for row in self.rows for name in row]

    def over(self, names: Sequence[str]) -> settings.Structure:
        if absent := sorted(set(self.listed()) - set(names)):
            raise InputError(
                f"the vine's matrix needs {listing(absent)}, which has gaps here", "use `D`, `C` or `selected`"
            )
        structure = settings.RVine(tuple(tuple(map(names.index, row)) for row in self.rows))
        vine_matrix(structure, names)  # refuses a matrix that is no regular vine
        return structure


def structure_from(method: Method, table: Table, attributes: Attributes | None) -> Ordered | Matrix | settings.Selected:
    if method.name == "selected":
        search = method.settings["search"]
        return settings.Selected(_SEARCHES[search.name](**search.settings))
    if method.name == "R":
        return Matrix(_matrix_rows(method.settings["matrix"], table.columns))
    shape = settings.DVine if method.name == "D" else settings.CVine
    order = method.settings["order"]
    if isinstance(order, str):
        if attributes is None:
            hints = CURRENT_KINDS[Kind.ASSETS], "or list the assets, as in `order=[AAPL, MSFT]`, or write plain `vine`"
            raise InputError(f"ordering by `{order}` needs asset attributes", *hints, about=order)
        return Ordered(shape, attributes.attribute(order))
    if order is not None and (repeated := [name for name, count in Counter(map(str, order)).items() if count > 1]):
        raise InputError(f"the order lists {listing(repeated)} twice", "list each asset once", about="order")
    return Ordered(shape, None if order is None else tuple(map(str, order)))


def _matrix_rows(matrix: Any, columns: list[str]) -> tuple[tuple[str, ...], ...]:
    rows = matrix.frame.to_numpy().tolist() if isinstance(matrix, Table) else matrix
    if not all(isinstance(row, list) for row in rows):
        raise InputError("the matrix must be a list of rows", "for three columns: `R([[3], [1, 2], [2, 1, 1]])`")

    def name_of(entry: Any) -> str:
        if isinstance(entry, str):
            return entry
        if entry not in range(1, len(columns) + 1):
            raise InputError(f"the matrix holds {entry}, which is no column", f"number them 1 to {len(columns)}")
        return columns[int(entry) - 1]

    for at, row in enumerate(rows):
        if any(entry not in (0, "", None) and entry == entry for entry in row[at + 1 :]):
            raise InputError(f"row {at + 1} of the matrix goes past the diagonal", "give the lower triangle")
    return tuple(tuple(map(name_of, row[: at + 1])) for at, row in enumerate(rows))


def estimator_from(method: Method) -> settings.Estimator:
    return getattr(settings, method.name)(**method.settings)


@dataclass(frozen=True, kw_only=True)
class VineSpec(RiskSpec):
    structure: Ordered | Matrix | settings.Selected
    estimator: settings.Estimator
    refine: bool
    truncate: int | None
    scale: str
    location: str
    seed: int

    @property
    def compiled(self) -> bool:
        return True

    def check(self, columns: Sequence[str], used: Sequence[str]) -> None:
        if isinstance(self.structure, settings.Selected):
            settings.require_searchable(self.structure.search, len(used))
        else:
            for name in self.structure.listed():
                require_column(name, columns)
            self.structure.over(used)

    def fit(self, values: Floats, names: Sequence[str], jobs: int = 1) -> Scatter:
        from vinelang.estimation.vine import fit_vine

        return fit_vine(
            values,
            self.structure if isinstance(self.structure, settings.Selected) else self.structure.over(names),
            self.estimator,
            refine=self.refine,
            truncate=self.truncate,
            scale=self.scale,
            location=self.location,
            seed=self.seed,
            names=names,
            jobs=jobs,
        )


class VineModel(RiskModel):
    def _vine(self) -> VineFit:
        return cast("VineFit", self.fit())

    @part
    def edges(self) -> pd.DataFrame:
        names = self.assets()
        rows = [
            (tree, names[first], names[second], ", ".join(names[each] for each in given), partial)
            for tree, first, second, given, partial in self._vine().edges
        ]
        return pd.DataFrame(rows, columns=_EDGE_COLUMNS)

    @part
    def matrix(self) -> pd.DataFrame:
        names = [*self.assets(), None]  # -1 marks the empty upper triangle
        rows = [[names[entry] for entry in row] for row in self._vine().matrix.tolist()]
        return pd.DataFrame(rows, columns=[str(column + 1) for column in range(len(rows))])

    def axes(self, part: str) -> tuple[Sequence[str] | None, ...] | None:
        return (None, _EDGE_COLUMNS) if part == "edges" else super().axes(part)

    def draw_trees(self, figure: Figure) -> None:
        from vinelang.display.vine_charts import vine_trees

        vine_trees(figure, self._vine().edges, self.assets(), f"Risk model: {self.spec.description}", self.basis()[0])

    def write_graphml(self, stream: BinaryIO) -> None:
        from vinelang.data.graphml import write_graphml

        write_graphml(pd.DataFrame(index=self.assets()), self.edges, stream)

    def _details(self) -> list[str | Grid]:
        vine = self._vine()
        line = f"{vine.trees} of {len(vine.matrix) - 1} trees"
        if vine.partials[: -vine.trees or None].any():
            line += ", and the rest shrunk"
        if aside := int((vine.row_weights == 0).sum()):
            line += f"; {aside:,} of {self.rows:,} rows set aside as outliers"
        edges = self.edges
        if edges.empty:
            return [line]
        strongest = edges.loc[edges["partial"].abs().nlargest(5).index].set_index("tree")
        given = zip(strongest.index, strongest["given"], strict=True)
        strongest["given"] = [text if len(text) <= 16 else counted(tree - 1, "asset") for tree, text in given]
        return [f"{line}. The strongest edges:", Grid(strongest, {"partial": ".3f"})]
