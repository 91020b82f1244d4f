"""From a vine's partial correlations to the correlation matrix, and back.

Each variable is a unit vector, and a correlation is the product of two. A column of the vine matrix
gives a variable's coordinates on the orthonormalised vectors of its partners, and the rest of its length
goes into a new dimension. This serves every regular vine, truncated or not, and inverts nothing.
"""

import numpy as np

from vinelang.estimation.arrays import Floats, Integers
from vinelang.estimation.compiled import summing_kernel
from vinelang.estimation.least_squares import copy_into
from vinelang.estimation.partials import LARGEST_PARTIAL
from vinelang.estimation.scatter import SMALLEST_EIGENVALUE, correlation_of, is_definite
from vinelang.estimation.trees import PartialVine

_NEGLIGIBLE_LENGTH = 1e-12


def vine_correlation(vine: PartialVine) -> Floats:
    vectors = _place_vectors(*vine)
    return definite_correlation(vectors)


def definite_correlation(vectors: Floats) -> Floats:
    """The correlations among rows, moved just far enough from singular for a solver."""
    correlation = correlation_of(vectors @ vectors.T)
    if is_definite(correlation):
        return correlation
    return correlation_of(correlation + 2 * SMALLEST_EIGENVALUE * np.eye(len(correlation)))


def truncated_correlation(vectors: Floats, vine: PartialVine) -> Floats:
    """The correlation matrix of the vine's trees, refitted to `vectors` by least squares."""
    return vine_correlation(vine_of(vectors, vine.matrix, vine.trees))


def vine_of(vectors: Floats, matrix: Integers, trees: int) -> PartialVine:
    """The vine of the rows of `vectors`, which are centred data or a factor of a covariance."""
    return PartialVine(matrix, _read_partials(np.ascontiguousarray(vectors), matrix, trees), trees)


@summing_kernel
def _remove(vector: Floats, unit: Floats) -> float:
    """Take the component along `unit` out of `vector`, and return its size."""
    size = 0.0
    for i in range(len(vector)):
        size += vector[i] * unit[i]
    for i in range(len(vector)):
        vector[i] -= size * unit[i]
    return size


@summing_kernel
def _normalise(vector: Floats) -> None:
    squares = 0.0
    for i in range(len(vector)):
        squares += vector[i] ** 2
    unit = 1 / np.sqrt(squares) if squares > _NEGLIGIBLE_LENGTH**2 else 0.0
    for i in range(len(vector)):
        vector[i] *= unit


@summing_kernel
def _extend_basis(basis: Floats, size: int, vector: Floats) -> None:
    copy_into(basis[size], vector)
    for earlier in range(size):
        _remove(basis[size], basis[earlier])
    _normalise(basis[size])


@summing_kernel
def _place_vectors(matrix: Integers, partials: Floats, trees: int) -> Floats:
    p = len(matrix)
    vectors, basis = np.zeros((p, p)), np.empty((trees, p))
    for placed in range(p):
        column = p - 1 - placed
        vector, length = vectors[matrix[column, column]], 1.0
        for depth in range(min(trees, placed)):
            _extend_basis(basis, depth, vectors[matrix[p - 1 - depth, column]])
            partial = partials[p - 1 - depth, column]
            for i in range(p):
                vector[i] += length * partial * basis[depth, i]
            length *= np.sqrt((1 - partial) * (1 + partial))
        vector[placed] = length
    return vectors


@summing_kernel
def _read_partials(vectors: Floats, matrix: Integers, trees: int) -> Floats:
    """Each column carries the residuals of its latest edge's two variables, each given the rest of that edge.

    The next edge of a column pairs its diagonal's residual with one that a later column carries.
    """
    p, dimensions = vectors.shape
    partials, residuals = np.zeros((p, p)), np.empty((p, 2, dimensions))
    column_of, source = np.empty(p, np.int64), np.empty(p, np.int64)
    for column in range(p):
        column_of[matrix[column, column]], source[column] = column, p
        copy_into(residuals[column, 0], vectors[matrix[column, column]])
        _normalise(residuals[column, 0])
    for depth in range(trees):
        row = p - 1 - depth
        for column in range(row):
            home = column_of[matrix[row, column]]
            source[column] = min(source[column], home)
            own, other = residuals[column, 0], residuals[column, 1]
            partner = residuals[source[column], 0 if source[column] == home else 1]
            copy_into(other, partner)
            partial = _remove(other, own)
            _remove(own, partner)
            _normalise(own)
            _normalise(other)
            partials[row, column] = min(max(partial, -LARGEST_PARTIAL), LARGEST_PARTIAL)
    return partials
