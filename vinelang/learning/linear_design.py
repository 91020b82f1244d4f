"""The design matrix of linear models. It keeps each term's columns together, and is sparse if it is mostly zeros."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from vinelang.errors import InputError
from vinelang.estimation.arrays import Floats, Integers
from vinelang.learning.encoder import Encoder, Variable
from vinelang.learning.linear_algebra import Matrix
from vinelang.learning.moments import codes_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_COLUMNS = 2_000
INTERCEPT = "(Intercept)"
# With fewer gaps than this, being missing is too rare to be given a coefficient of its own.
GAPS_FOR_A_COEFFICIENT = 20

_ROWS_AT_ONCE = 100_000
# With more columns than this for each entry of a row, products are quicker in sparse form.
_DENSE_UP_TO = 3


class _Use(NamedTuple):
    """A variable in a term. `contrast` leaves out its first level, which the terms before already span."""

    position: int
    contrast: bool


@dataclass(frozen=True)
class Design:
    """A gap takes the training mean of its variable's columns, so that it leans toward no level.

    `means` are those means. The variables listed in `gappy` also get a column that marks their gaps.
    """

    encoder: Encoder
    means: tuple[tuple[float, ...], ...]
    gappy: tuple[int, ...]

    @classmethod
    def learn(cls, encoder: Encoder, values: Floats, weights: Floats) -> Design:
        means, gappy, all_shares = [], [], weights / weights.sum()
        for position, variable in enumerate(encoder.variables):
            column, shares = values[:, position], all_shares
            if gaps := np.count_nonzero(unknown := np.isnan(column)):
                column, shares = column[~unknown], weights[~unknown] / (weights[~unknown].sum() or 1)
            if variable.is_categorical:
                means.append(tuple(np.bincount(column.astype(int), shares, len(variable.levels)).tolist()))
            else:
                means.append(tuple((_numeric_basis(variable, column) @ shares).tolist()))
            if gaps >= GAPS_FOR_A_COEFFICIENT:
                gappy.append(position)
        design = cls(encoder, tuple(means), tuple(gappy))
        if (width := sum(design.widths)) > MAX_COLUMNS:
            widest = encoder.terms.names[int(np.argmax(design.widths))]
            message = f"the formula makes {width:,} columns, past the limit of {MAX_COLUMNS:,}"
            raise InputError(message, f"leave out or coarsen the widest term, `{widest}`")
        return design

    @cached_property
    def _uses(self) -> list[list[_Use]]:
        position = {variable.factor: index for index, variable in enumerate(self.encoder.variables)}
        spanned: set[frozenset[int]] = {frozenset()} if self.encoder.terms.intercept else set()
        uses = []
        for term in self.encoder.terms.terms:
            members = [position[factor] for factor in term]
            whole = frozenset(members)
            categorical = {each for each in members if self.encoder.variables[each].is_categorical}
            uses.append([_Use(each, each in categorical and whole - {each} in spanned) for each in members])
            spanned |= {whole, *(whole - {each} for each in categorical)}
        return uses

    def _marks_gaps(self, uses: list[_Use]) -> bool:
        return len(uses) == 1 and uses[0].position in self.gappy

    def _labels(self, use: _Use) -> list[str]:
        variable = self.encoder.variables[use.position]
        name = variable.factor.name
        if variable.is_categorical:
            return [f"{name}[{level}]" for level in variable.levels[use.contrast :]]
        return [f"{name}[{knot:.6g}]" for knot in variable.cuts[1:]] or [name]

    @cached_property
    def widths(self) -> list[int]:
        """How many columns each term has. They follow the intercept's, if there is one."""
        return [math.prod(len(self._labels(use)) for use in uses) + self._marks_gaps(uses) for uses in self._uses]

    @cached_property
    def starts(self) -> Integers:
        """Where each term's columns start, and where the last one's end."""
        return np.cumsum([int(self.encoder.terms.intercept), *self.widths])

    @cached_property
    def names(self) -> list[str]:
        names = [INTERCEPT] if self.encoder.terms.intercept else []
        for term, uses in zip(self.encoder.terms.names, self._uses, strict=True):
            names += [":".join(parts) for parts in product(*map(self._labels, uses))]
            names += [f"{term}[missing]"] * self._marks_gaps(uses)
        return names

    def references(self, terms: Collection[str]) -> list[str]:
        """The levels of these terms that have no column, since the others are measured against them."""
        own = (uses for term, uses in zip(self.encoder.terms.names, self._uses, strict=True) if term in terms)
        variables = dict.fromkeys(self.encoder.variables[use.position] for uses in own for use in uses if use.contrast)
        return [f"{each.factor.name}[{each.levels[0]}]" for each in variables if len(each.levels) > 1]

    def _centre(self, uses: list[_Use]) -> float:
        variable = self.encoder.variables[uses[0].position]
        is_plain = len(uses) == 1 and not variable.is_categorical and not variable.cuts
        return self.means[uses[0].position][0] if is_plain and self.encoder.terms.intercept else 0.0

    @cached_property
    def uncentring(self) -> Floats:
        """Takes coefficients to the data's own origin. `matrix` centres plain numbers, so that dates lose no digits."""
        mapping = np.eye(self.starts[-1])
        for start, uses in zip(self.starts, self._uses, strict=False):
            if centre := self._centre(uses):
                mapping[0, start] = -centre
        return mapping

    def matrix(self, values: Floats) -> Matrix:
        """In the form that suits its width."""
        entries = sum(math.prod(self._entries(use) for use in uses) for uses in self._uses)
        return self.dense(values) if self.starts[-1] <= _DENSE_UP_TO * (entries + 1) else self.sparse(values)

    def dense(self, values: Floats) -> Floats:
        """Each column is in one piece of memory."""
        columns = np.empty((self.starts[-1], len(values)))
        columns[: self.starts[0]] = 1.0
        for start, end, uses in zip(self.starts, self.starts[1:], self._uses, strict=False):
            if self._marks_gaps(uses):
                columns[end := end - 1] = np.isnan(values[:, uses[0].position])
            first, *others = self._bases(uses, values)
            if others:
                bases = (basis.dense() for basis in (first, *others))
                first = _Basis(reduce(lambda left, right: (left[:, None] * right).reshape(-1, len(values)), bases))
            first.write(columns[start:end])
        return columns.T

    def sparse(self, values: Floats) -> csr_array:
        from scipy import sparse

        starts = range(0, max(len(values), 1), _ROWS_AT_ONCE)
        pieces = [sparse.hstack(list(self._blocks(values[at : at + _ROWS_AT_ONCE])), "csr") for at in starts]
        return sparse.vstack(pieces, "csr")

    def scores(self, values: Floats, coefficients: Floats) -> Floats:
        """The matrix times `coefficients`, plus the offset. A main effect is looked up, and needs no matrix."""
        scores = self.offset(values) + coefficients[: self.starts[0]].sum(axis=0)[:, None]
        for start, end, uses in zip(self.starts, self.starts[1:], self._uses, strict=False):
            if self._marks_gaps(uses):
                scores += coefficients[end := end - 1, :, None] * np.isnan(values[:, uses[0].position])
            first, *others = self._bases(uses, values)
            if others:
                crossed = reduce(_crossed, (basis.sparse() for basis in (first, *others)))
                scores += (crossed @ coefficients[start:end]).T
            else:
                scores += _Basis(np.dot(coefficients[start:end].T, first.table), first.codes).dense()
        return scores.T

    def offset(self, values: Floats) -> Floats:
        first = len(self.means) - len(self.encoder.terms.offsets)
        columns = values[:, first:]
        return np.where(np.isnan(columns), [mean[0] for mean in self.means[first:]], columns).sum(axis=1)

    def _entries(self, use: _Use) -> int:
        return 1 if self.encoder.variables[use.position].is_categorical else len(self.means[use.position])

    def _blocks(self, values: Floats) -> Iterator[csr_array]:
        yield _Basis(np.ones((self.starts[0], len(values)))).sparse()
        for uses in self._uses:
            yield reduce(_crossed, (basis.sparse() for basis in self._bases(uses, values)))
            if self._marks_gaps(uses):
                yield _Basis(np.array([[0.0, 1.0]]), np.isnan(values[:, uses[0].position]).astype(np.int64)).sparse()

    def _bases(self, uses: list[_Use], values: Floats) -> Iterator[_Basis]:
        for position, contrast in uses:
            variable, means = self.encoder.variables[position], np.array(self.means[position])[:, None]
            column = values[:, position]
            if variable.is_categorical:
                by_level = np.hstack([np.eye(len(means)), means])[int(contrast) :]
                yield _Basis(by_level, codes_of(column, len(means)))
            elif (gaps := np.isnan(column)).any():
                yield _Basis(
                    np.where(gaps, means, _numeric_basis(variable, np.nan_to_num(column))) - self._centre(uses)
                )
            else:
                yield _Basis(_numeric_basis(variable, column) - self._centre(uses))


class _Basis(NamedTuple):
    """A variable's columns, as the rows of `table`. With `codes`, that has an entry for each code, not for each row."""

    table: Floats
    codes: Integers | None = None

    def dense(self) -> Floats:
        return self.table if self.codes is None else self.table.take(self.codes, axis=1, mode="clip")

    def write(self, columns: Floats) -> None:
        if self.codes is None:
            columns[:] = self.table
        else:
            self.table.take(self.codes, axis=1, out=columns, mode="clip")

    def sparse(self) -> csr_array:
        from scipy import sparse

        if self.codes is not None:
            return sparse.csr_array(self.table.T)[self.codes.astype(np.int32)]
        width, rows = self.table.shape
        columns, starts = np.tile(np.arange(width, dtype=np.int32), rows), np.arange(rows + 1, dtype=np.int32) * width
        return sparse.csr_array((self.table.T.ravel(), columns, starts), shape=(rows, width))


def _crossed(left: csr_array, right: csr_array) -> csr_array:
    """Row by row, the product of each column of `left` with each of `right`."""
    first, second = np.indices((left.shape[1], right.shape[1]), dtype=np.int32).reshape(2, -1)
    return left[:, first] * right[:, second]


def _numeric_basis(variable: Variable, column: Floats) -> Floats:
    """As rows: the number itself, or a natural cubic spline whose coefficients are its heights over the first knot."""
    if len(variable.cuts) < 2:
        return column[None]
    from scipy.interpolate import CubicSpline

    spline = CubicSpline(variable.cuts, np.eye(len(variable.cuts))[:, 1:], bc_type="natural")
    inside = np.clip(column, variable.cuts[0], variable.cuts[-1])
    return (spline(inside) + spline(inside, 1) * (column - inside)[:, None]).T
