"""Where to put the nodes of a network. The same graph always gets the same places."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import depth_first_order, shortest_path
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

Floats = NDArray[np.float64]

# Past this size, keeping all distances makes a ball in which no cluster shows, so only neighbours are kept.
_MOST_FOR_STRESS = 80
_STRESS_STEPS = 400


def layout(links: Floats, spacing: float) -> Floats:
    """Places in the unit square, at least about `spacing` apart. Nodes without an edge go in rows below it."""
    joined = np.count_nonzero(links, axis=0) > 0
    places = np.zeros((len(links), 2))
    if joined.any():
        distances = _distances(links[np.ix_(joined, joined)])
        start = _classical_scaling(distances)
        found = _least_stress(distances, start) if len(start) <= _MOST_FOR_STRESS else _neighbours(distances, start)
        places[joined] = _spread(_into_square(found), spacing)
    alone = np.arange((~joined).sum())
    per_row = max(1, min(len(alone), int(1 / spacing)))
    top = places[joined, 1].min() - 1.5 * spacing if joined.any() else 1.0
    places[~joined] = np.c_[0.5 + (alone % per_row - (per_row - 1) / 2) * spacing, top - alone // per_row * spacing]
    return places


def tree_layout(count: int, ends: Sequence[tuple[int, int]]) -> Floats:
    """A path winds through a grid, like lines of text; any other tree spreads from its centre."""
    first, second = np.array(ends, int).reshape(-1, 2).T
    tree = csr_array((np.ones(len(ends)), (first, second)), (count, count))
    distances = shortest_path(tree, directed=False)
    reach = distances.max(axis=1)
    if reach.max() == count - 1:
        per_row = count if count <= 4 else int(np.ceil(0.8 * count**0.5))
        row, column = np.divmod(distances[reach.argmax()], per_row)
        return np.c_[np.where(row % 2, per_row - 1 - column, column), -row]
    # A start without crossings: each subtree gets its own wedge.
    order = depth_first_order(tree, reach.argmin(), directed=False, return_predecessors=False)
    angle = 2 * np.pi * np.argsort(order) / count
    start = distances[order[0], :, None] * np.c_[np.cos(angle), np.sin(angle)]
    places = _into_square(_least_stress(distances, start, 60))
    return _spread(places, min(0.15, 0.62 / count**0.5))


def _distances(links: Floats) -> Floats:
    """Along the graph. A strong link is short, and a negative one counts for less, since it does not mean likeness."""
    strength = np.where(links > 0, links, -links / 4)
    lengths = csr_array(strength / strength.max())
    lengths.data = lengths.data ** (-1.3 if len(links) <= _MOST_FOR_STRESS else -0.6)
    distances = shortest_path(lengths, directed=False)
    # What hangs by a weak link, or by none, is drawn in, or it would squeeze all else into a corner.
    nearest = np.sort(distances, axis=1)[:, 1]
    usual = np.median(nearest)
    excess = np.maximum(nearest - 2 * usual, 0)
    distances = np.maximum(distances - excess - excess[:, None], 1)
    finite = np.isfinite(distances)
    distances = np.where(
        finite, np.minimum(distances, 4 * np.median(distances[finite])), 2.5 * np.median(distances[finite])
    )
    np.fill_diagonal(distances, 0)
    return distances


def _classical_scaling(distances: Floats) -> Floats:
    squares = distances**2
    values, vectors = np.linalg.eigh(squares.mean(0) + squares.mean(1)[:, None] - squares.mean() - squares)
    places = vectors[:, :-3:-1] * np.sqrt(np.maximum(values[:-3:-1], 0) / 2)
    places *= np.where(places[0] > 0, -1, 1)
    return places + np.random.default_rng(0).normal(0, 0.02, places.shape)


def _least_stress(distances: Floats, places: Floats, steps: int = _STRESS_STEPS) -> Floats:
    """Stress majorisation, which draws a chain as a chain."""
    weights = np.divide(1, distances**2, out=np.zeros_like(distances), where=distances > 0)
    solver = np.linalg.pinv(np.diag(weights.sum(1)) - weights, rtol=1e-10, hermitian=True)
    for _ in range(steps):
        apart = cdist(places, places)
        pull = weights * distances / np.maximum(apart, 1e-9)
        places = solver @ (pull.sum(1)[:, None] * places - pull @ places)
    return places


def _neighbours(distances: Floats, places: Floats) -> Floats:
    from sklearn.manifold import TSNE
    from threadpoolctl import threadpool_limits

    start = 1e-4 * places / places[:, 0].std()
    embedding = TSNE(metric="precomputed", init=start, perplexity=20, max_iter=500, random_state=0)
    with threadpool_limits(1, "openmp"):  # so that the picture does not depend on the count of cores
        return embedding.fit_transform(distances)


def _into_square(places: Floats) -> Floats:
    return 0.5 + (places - (places.max(0) + places.min(0)) / 2) / np.ptp(places, axis=0).max()


def _spread(places: Floats, spacing: float) -> Floats:
    places = places.astype(np.float64)
    for _ in range(200):
        first, second = KDTree(places).query_pairs(0.98 * spacing, output_type="ndarray").T
        if not len(first):
            break
        offset = places[first] - places[second]
        apart = np.maximum(np.linalg.norm(offset, axis=1, keepdims=True), 1e-9)
        push = offset / apart * (spacing - apart) / 2
        np.add.at(places, first, push)
        np.subtract.at(places, second, push)
    return places
