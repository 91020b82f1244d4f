"""Exact search for nearest neighbours. Near rows share a tile, which is skipped if its bounding box is too far."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vinelang.estimation.arrays import Floats, Integers, Singles
from vinelang.estimation.compiled import bare_kernel, kernel

TILE = 64
_TIED = np.float32(1 + 1e-5)
_SAMPLED = 32  # rows of a part, to choose its widest column


class Tiles(NamedTuple):
    """`points` is (tiles, k, TILE), and `lows` and `highs` are (k, tiles). The last three go by place in the tiles.

    A column's squared difference stops at its ceiling. Codes differ by 1 or more, so that makes it a mismatch.
    """

    points: Singles
    lows: Singles
    highs: Singles
    ceilings: Singles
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
        tiled = np.ascontiguousarray(padded.transpose(1, 0, 2))
        return cls(tiled, lows, highs, ceilings, labels[order], weights[order], groups[order])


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
def _measure(tiles: Tiles, tile: int, query: Singles, gap_costs: Singles, distances: Singles) -> None:
    for row in range(len(distances)):
        distances[row] = 0.0
    for column in range(len(query)):
        own, gap_cost, ceiling = query[column], gap_costs[column], tiles.ceilings[column]
        if not np.isnan(own):
            others = tiles.points[tile, column]
            for row in range(len(distances)):
                square = (others[row] - own) * (others[row] - own)
                capped = square if square < ceiling else ceiling
                distances[row] += gap_cost if np.isnan(square) else capped


@bare_kernel
def _replace_largest(heap: Singles, distance: float) -> None:
    hole = 0
    while 2 * hole + 1 < len(heap):
        child = 2 * hole + 1
        child += heap[min(child + 1, len(heap) - 1)] > heap[child]
        if heap[child] <= distance:
            break
        heap[hole] = heap[child]
        hole = child
    heap[hole] = distance


@kernel
def vote(tiles: Tiles, k: int, queries: Singles, gap_costs: Singles, own_groups: Integers, votes: Floats) -> None:
    """Every row as near as the k-th votes, unless it is of the query's own group. So the rows' order never matters."""
    count, rows = len(tiles.points), len(tiles.labels)
    heap, bounds, distances = np.empty(k, np.float32), np.empty(count, np.float32), np.empty(TILE, np.float32)
    found, found_distances = np.empty(rows + TILE, np.int64), np.empty(rows + TILE, np.float32)
    space = heap, bounds, distances, found, found_distances
    for index in range(len(queries)):
        size = _search(tiles, queries[index], gap_costs[index], own_groups[index], *space)
        for each in range(size):
            near = found_distances[each] <= heap[0] * _TIED
            votes[index, tiles.labels[found[each]]] += near * tiles.weights[found[each]]


@bare_kernel
def _search(
    tiles: Tiles,
    query: Singles,
    gap_costs: Singles,
    own_group: int,
    heap: Singles,
    bounds: Singles,
    distances: Singles,
    found: Integers,
    found_distances: Singles,
) -> int:
    """List the rows that may be neighbours, and count them. The `heap` keeps the largest of the k least on top."""
    _bound(tiles, query, bounds)
    heap[:] = np.inf
    nearest, size = 0, 0
    for tile in range(len(bounds)):
        nearest = tile if bounds[tile] < bounds[nearest] else nearest
    turns = 1
    while turns < len(bounds):
        turns *= 2
    for turn in range(turns):
        tile, reach = nearest ^ turn, heap[0] * _TIED  # outward from the nearest, through the k-d tree
        if tile >= len(bounds) or bounds[tile] > reach:
            continue
        _measure(tiles, tile, query, gap_costs, distances)
        within = np.uint64(0)
        for row in range(TILE):
            within |= np.uint64(distances[row] <= reach) << np.uint64(row)
        while within:
            lowest = within & (np.uint64(0) - within)
            within ^= lowest
            row = int(np.float64(lowest).view(np.int64) >> 52) - 1023  # the bit's place is its exponent
            place = tile * TILE + row
            if place < len(tiles.groups) and tiles.groups[place] != own_group:
                found[size], found_distances[size] = place, distances[row]
                size += 1
                if distances[row] < heap[0]:
                    _replace_largest(heap, distances[row])
    return size
