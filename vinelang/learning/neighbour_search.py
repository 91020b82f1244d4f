"""Exact search for nearest neighbours. Near rows share a tile, which is skipped if its bounding box is too far."""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe import numbers

from vinelang.estimation.arrays import Flags, Floats, Integers, Singles
from vinelang.estimation.compiled import bare_kernel
from vinelang.estimation.lanes import LANES, Vector, any_below, if_below, load, splat, store, vectors

TILE = 4 * LANES
_TIED, _BEYOND_TIES, _TINY = np.float32(1 + 1e-5), np.float32(1 + 2e-5), np.float32(1e-30)
_trailing_zeros: Any = numbers.trailing_zeros
_PAIRS_PER_CALL = 100_000_000
_SAMPLED = 32  # rows of a part, to choose its widest column


class Tiles(NamedTuple):
    """`points` has four vectors for each tile and column, and `lows` and `highs` are (k, tiles).

    The last three go by place in the tiles. A column's squared difference stops at its ceiling: codes differ by 1 or
    more, so that makes it a mismatch.
    """

    points: Singles
    lows: Singles
    highs: Singles
    ceilings: Singles
    has_gaps: Flags
    labels: Integers
    weights: Floats
    groups: Integers

    @classmethod
    def of(cls, points: Singles, levels: Integers, labels: Integers, weights: Floats, groups: Integers) -> Tiles:
        ceilings, count = np.where(levels, 1, np.inf).astype(np.float32), -(-len(labels) // TILE)
        order = _near_rows_together(np.nan_to_num(points), ceilings)
        padded = points.take(np.pad(order, (0, count * TILE - len(order)), "edge"), axis=1)
        padded = padded.reshape(len(points), count, TILE)
        # A tile with a gap in a column is not bounded there.
        lows, highs = np.nan_to_num(padded.min(axis=2), nan=-1e18), np.nan_to_num(padded.max(axis=2), nan=1e18)
        (tiled,) = vectors(padded.size // LANES)
        tiled.reshape(count, len(points), TILE)[:] = padded.transpose(1, 0, 2)
        has_gaps = np.isnan(points).any(axis=1)
        return cls(tiled, lows, highs, ceilings, has_gaps, labels[order], weights[order], groups[order])


def _near_rows_together(points: Singles, ceilings: Singles) -> Integers:
    """As in a k-d tree, each part is halved along its widest column until it is one tile."""
    rows = points.shape[1]
    order, size = np.arange(rows), TILE << (max(rows - 1, 0) // TILE).bit_length()
    while size > TILE and len(points):
        starts = np.arange(0, rows, size)
        sample = points[
            :, order[starts[:, None] + np.arange(_SAMPLED) * np.minimum(size, rows - starts)[:, None] // _SAMPLED]
        ]
        squares = np.minimum((sample - sample[..., ::-1]) ** 2, ceilings[:, None, None])
        keys = np.full((len(starts), size), np.inf, np.float32)
        keys.ravel()[:rows] = points[np.repeat(squares.sum(axis=2).argmax(axis=0), size)[:rows], order]
        moved = (np.argpartition(keys, size // 2, axis=1) + starts[:, None]).ravel()
        order, size = order[moved[moved < rows]], size // 2
    return order


@bare_kernel
def _bound(tiles: Tiles, query: Singles, bounds: Singles) -> None:
    """The least distance that a row of each tile could have."""
    bounds[:] = 0.0
    for column in range(len(query)):
        own, ceiling, lows, highs = query[column], tiles.ceilings[column], tiles.lows[column], tiles.highs[column]
        if not np.isnan(own):
            for tile in range(len(bounds)):
                under, over = lows[tile] - own, own - highs[tile]
                outside = under if under > over else over
                square = outside * outside if outside > 0 else np.float32(0.0)
                bounds[tile] += square if square < ceiling else ceiling


@bare_kernel
def _term(differences: Vector, ceiling: Vector) -> Vector:
    squares = differences * differences
    return if_below(squares, ceiling, squares, ceiling)


@bare_kernel
def _term_or_gap(differences: Vector, ceiling: Vector, gap_cost: Vector) -> Vector:
    return if_below(differences, splat(np.float32(np.inf)), _term(differences, ceiling), gap_cost)


@bare_kernel
def _measure(tiles: Tiles, tile: int, query: Singles, gap_costs: Singles, reach: float, distances: Singles) -> bool:
    """Fill in the four vectors of `distances`, and say whether any is below `reach`."""
    first = second = third = fourth = splat(np.float32(0.0))
    for column in range(len(query)):
        if np.isnan(query[column]):
            continue
        own, ceiling, at = splat(query[column]), splat(tiles.ceilings[column]), 4 * (tile * len(query) + column)
        if tiles.has_gaps[column]:
            gap_cost = splat(gap_costs[column])
            first += _term_or_gap(load(tiles.points, at) - own, ceiling, gap_cost)
            second += _term_or_gap(load(tiles.points, at + 1) - own, ceiling, gap_cost)
            third += _term_or_gap(load(tiles.points, at + 2) - own, ceiling, gap_cost)
            fourth += _term_or_gap(load(tiles.points, at + 3) - own, ceiling, gap_cost)
        else:
            first += _term(load(tiles.points, at) - own, ceiling)
            second += _term(load(tiles.points, at + 1) - own, ceiling)
            third += _term(load(tiles.points, at + 2) - own, ceiling)
            fourth += _term(load(tiles.points, at + 3) - own, ceiling)
    store(distances, 0, first)
    store(distances, 1, second)
    store(distances, 2, third)
    store(distances, 3, fourth)
    first, third = if_below(first, second, first, second), if_below(third, fourth, third, fourth)
    return any_below(if_below(first, third, first, third), splat(reach))


@bare_kernel
def _replace_largest(least: Singles, distance: float) -> None:
    """Unlike a heap, this leaves the processor no turns to guess."""
    for place in range(len(least) - 1):
        own, following = least[place], least[place + 1]
        own = own if own < distance else distance
        least[place] = own if own > following else following
    least[-1] = min(least[-1], distance)


class _Space(NamedTuple):
    """`least` has the least distances so far, falling. `found` lists the rows that may be neighbours."""

    least: Singles
    bounds: Singles
    vectors: Singles
    distances: Singles  # the same memory as `vectors`
    found: Integers
    found_distances: Singles


def votes_for(
    tiles: Tiles, ks: Integers, classes: int, queries: Singles, gap_costs: Singles, groups: Integers
) -> Floats:
    """(queries, ks, classes), for falling `ks`. A query gets no vote from its own group.

    Every row as near as the k-th votes, so the order of the training rows never matters.
    """
    rows, votes = len(tiles.labels), np.zeros((len(queries), len(ks), classes))
    least, bounds, distances, found = (np.empty(size, np.float32) for size in (ks[0], tiles.lows.shape[1], TILE, rows))
    space = _Space(least, bounds, distances.reshape(-1, LANES), distances, np.empty(rows, np.int64), found)
    step = max(_PAIRS_PER_CALL // rows, 1)
    for block in (slice(start, start + step) for start in range(0, len(queries), step)):
        _vote(tiles, ks, queries[block], gap_costs[block], groups[block], votes[block], space)
    return votes


@bare_kernel
def _vote(
    tiles: Tiles, ks: Integers, queries: Singles, gap_costs: Singles, groups: Integers, votes: Floats, space: _Space
) -> None:
    for index in range(len(queries)):
        size = _search(tiles, queries[index], gap_costs[index], groups[index], space)
        for turn in range(len(ks)):
            reach, kept = space.least[ks[0] - ks[turn]] * _TIED, 0
            for each in range(size):
                space.found[kept], space.found_distances[kept] = space.found[each], space.found_distances[each]
                kept += space.found_distances[each] <= reach
            size = kept
            for place in space.found[:size]:
                votes[index, turn, tiles.labels[place]] += tiles.weights[place]


@bare_kernel
def _search(tiles: Tiles, query: Singles, gap_costs: Singles, own_group: int, space: _Space) -> int:
    """Fill `space.least`, and return how many rows were found."""
    least, bounds, distances = space.least, space.bounds, space.distances
    _bound(tiles, query, bounds)
    least[:] = np.inf
    nearest, lowest, size, turns = 0, bounds[0], 0, 1
    for tile in range(len(bounds)):
        if bounds[tile] < lowest:
            nearest, lowest = tile, bounds[tile]
    while turns < len(bounds):
        turns *= 2
    for turn in range(turns):
        tile = nearest ^ turn  # outward from the nearest, through the k-d tree
        reach = least[0] * _BEYOND_TIES + _TINY
        if (
            tile >= len(bounds)
            or bounds[tile] > reach
            or not _measure(tiles, tile, query, gap_costs, reach, space.vectors)
        ):
            continue
        within = np.uint64(0)
        for row in range(TILE):
            within |= np.uint64(distances[row] < reach) << np.uint64(row)
        while within:
            row = int(np.int64(_trailing_zeros(within)))
            within &= within - np.uint64(1)
            place = tile * TILE + row
            if place < len(tiles.groups) and tiles.groups[place] != own_group:
                space.found[size], space.found_distances[size] = place, distances[row]
                size += 1
                if distances[row] < least[0]:
                    _replace_largest(least, distances[row])
    return size
