"""The design matrix of linear models. It is sparse, and keeps each term's columns together."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from scipy import sparse

from vinelang.errors import InputError
from vinelang.estimation.arrays import Flags, Floats, Integers
from vinelang.learning.encoder import Encoder, Variable

MAX_COLUMNS = 2_000
INTERCEPT = "(Intercept)"
# With fewer gaps than this, being missing is too rare to be given a coefficient of its own.
GAPS_FOR_A_COEFFICIENT = 20

_ROWS_AT_ONCE = 100_000
_ALIASED = 1e-11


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
        means, gappy = [], []
        for position, variable in enumerate(encoder.variables):
            known = ~np.isnan(values[:, position])
            column, shares = values[known, position], weights[known] / (weights[known].sum() or 1)
            if variable.is_categorical:
                means.append(tuple(np.bincount(column.astype(int), shares, len(variable.levels)).tolist()))
            else:
                means.append(tuple((shares @ _numeric_basis(variable, column)).tolist()))
            if len(known) - known.sum() >= GAPS_FOR_A_COEFFICIENT:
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

    def matrix(self, values: Floats) -> sparse.csr_array:
        starts = range(0, max(len(values), 1), _ROWS_AT_ONCE)
        pieces = [sparse.hstack(list(self._blocks(values[at : at + _ROWS_AT_ONCE])), "csr") for at in starts]
        return sparse.vstack(pieces, "csr")

    def offset(self, values: Floats) -> Floats:
        first = len(self.means) - len(self.encoder.terms.offsets)
        columns = values[:, first:]
        return np.where(np.isnan(columns), [mean[0] for mean in self.means[first:]], columns).sum(axis=1)

    def _blocks(self, values: Floats) -> Iterator[sparse.csr_array]:
        yield _compressed(np.ones((len(values), int(self.encoder.terms.intercept))))
        for uses in self._uses:
            centre = self._centre(uses)
            yield reduce(_crossed, (self._basis(use, values[:, use.position], centre) for use in uses))
            if self._marks_gaps(uses):
                yield sparse.csr_array(np.isnan(values[:, [uses[0].position]]), dtype=float)

    def _basis(self, use: _Use, column: Floats, centre: float) -> sparse.csr_array:
        variable, means = self.encoder.variables[use.position], np.array(self.means[use.position])
        gaps = np.isnan(column)
        if variable.is_categorical:
            by_level = sparse.csr_array(np.vstack([np.eye(len(means)), means])[:, int(use.contrast) :])
            return by_level[np.where(gaps, len(means), column).astype(np.int32)]
        return _compressed(np.where(gaps[:, None], means, _numeric_basis(variable, np.nan_to_num(column))) - centre)


def _compressed(dense: Floats) -> sparse.csr_array:
    rows, width = dense.shape
    columns, starts = np.tile(np.arange(width, dtype=np.int32), rows), np.arange(rows + 1, dtype=np.int32) * width
    return sparse.csr_array((dense.ravel(), columns, starts), shape=dense.shape)


def _crossed(left: sparse.csr_array, right: sparse.csr_array) -> sparse.csr_array:
    """Row by row, the product of each column of `left` with each of `right`."""
    first, second = np.indices((left.shape[1], right.shape[1]), dtype=np.int32).reshape(2, -1)
    return left[:, first] * right[:, second]


def _numeric_basis(variable: Variable, column: Floats) -> Floats:
    """The number itself, or a natural cubic spline whose coefficients are its heights over the first knot."""
    if len(variable.cuts) < 2:
        return column[:, None]
    from scipy.interpolate import CubicSpline

    spline = CubicSpline(variable.cuts, np.eye(len(variable.cuts))[:, 1:], bc_type="natural")
    inside = np.clip(column, variable.cuts[0], variable.cuts[-1])
    return spline(inside) + spline(inside, 1) * (column - inside)[:, None]


def independent_columns(gram: Floats) -> Flags:
    """Which columns add to the span of those before them."""
    factor = np.zeros_like(gram)
    for column in range(len(gram)):
        rest = gram[column:, column] - factor[column:, :column] @ factor[column, :column]
        if rest[0] > _ALIASED * gram[column, column]:
            factor[column:, column] = rest / np.sqrt(rest[0])
    return np.diag(factor) > 0


def term_spreads(design: Design, gram: Floats, means: Floats, coefficients: Floats) -> Floats:
    """The standard deviation of each term's share of each column's scores. `gram` and `means` are the design's."""
    variances = np.empty((len(design.widths), coefficients.shape[1]))
    for term, (start, end) in enumerate(pairwise(design.starts)):
        own = coefficients[start:end]
        variances[term] = np.sum(own * (gram[start:end, start:end] @ own), axis=0) - (means[start:end] @ own) ** 2
    return np.sqrt(np.maximum(variances, 0))
