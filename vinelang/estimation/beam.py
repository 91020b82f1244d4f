"""The search for the vine of smallest determinant, among many partial vines at once or among all.

An edge is known here by the set of its variables, as a bit mask. Two edges of a tree may be joined in the
next exactly when they differ in one variable each. So all that can follow a partial vine depends on the
sets of its last tree alone, and of the partial vines that share those only the best is kept.
"""

import heapq
from collections.abc import Callable, Iterable
from itertools import combinations
from math import log1p
from typing import NamedTuple

import numpy as np

from vinelang.estimation.arrays import Floats, Integers
from vinelang.estimation.ranked_trees import Join, RankedTrees

# Costs are whole numbers, so that ties do not depend on the order of a sum.
_COST_UNITS = 2**32


class _Candidate(NamedTuple):
    cost: int
    sets: tuple[int, ...]
    joins: tuple[Join, ...]


def best_joins(p: int, trees: int, width: int | None, fit: Callable[[Integers], Floats]) -> dict[Join, float]:
    """The best vine's edges and their partials. A `width` of None follows every partial vine.

    `fit` takes rows of a conditioned pair and its given variables, and sees each distinct edge once.
    """
    partials: dict[Join, float] = {}
    beam = [_Candidate(0, tuple(1 << variable for variable in range(p)), ())]
    for tree in range(1, trees + 1):
        groups = [_joinable_groups(candidate) for candidate in beam]
        distinct = {group for found in groups for group in found}
        joins = sorted({join for group in distinct for join in combinations(group, 2)})
        partials.update(zip(joins, fit(np.array([_edge_of(join) for join in joins])).tolist(), strict=True))
        costs = {join: round(log1p(-(partials[join] ** 2)) * _COST_UNITS) for join in joins}
        ranked = {group: RankedTrees(group, costs) for group in distinct}
        choices = [[ranked[group] for group in found] for found in groups]
        beam = _extend(beam, choices, width if tree < trees else 1)
    return {join: partials[join] for join in beam[0].joins}


def join_of(edge: Iterable[int]) -> Join:
    first, second, *given = (1 << variable for variable in edge)
    return sum(given) + min(first, second), sum(given) + max(first, second)


def _edge_of(join: Join) -> list[int]:
    return [*_members(join[0] ^ join[1]), *_members(join[0] & join[1])]


def _members(mask: int) -> list[int]:
    members = []
    while mask:
        members.append(mask.bit_length() - 1)
        mask ^= 1 << members[-1]
    return members


def _joinable_groups(candidate: _Candidate) -> list[tuple[int, ...]]:
    """The last tree's edges, by the node that they share. The next tree spans each group on its own."""
    if not candidate.joins:
        return [candidate.sets]
    by_node: dict[int, list[int]] = {}
    for left, right in candidate.joins[-len(candidate.sets) :]:
        by_node.setdefault(left, []).append(left | right)
        by_node.setdefault(right, []).append(left | right)
    return [tuple(sorted(group)) for group in by_node.values() if len(group) > 1]


def _extend(beam: list[_Candidate], choices: list[list[RankedTrees]], width: int | None) -> list[_Candidate]:
    """The `width` cheapest ways to add a tree to some candidate, cheapest first.

    A way gives each group's tree by its rank. Ranks rise from the group last raised onwards only,
    which reaches every way once.
    """
    queue = [
        (candidate.cost + sum(group.trees[0].cost for group in groups), parent, (0,) * len(groups), 0)
        for parent, (candidate, groups) in enumerate(zip(beam, choices, strict=True))
    ]
    heapq.heapify(queue)
    found: dict[tuple[int, ...], _Candidate] = {}
    while queue:
        cost, parent, ranks, start = heapq.heappop(queue)
        groups = choices[parent]
        joins = [join for group, rank in zip(groups, ranks, strict=True) for join in group.trees[rank].joins]
        sets = tuple(sorted([left | right for left, right in joins]))
        if sets not in found:
            found[sets] = _Candidate(cost, sets, (*beam[parent].joins, *joins))
            if len(found) == width:
                break
        for place in range(start, len(groups)):
            group, rank = groups[place], ranks[place]
            if group.has(rank + 1):
                extra = group.trees[rank + 1].cost - group.trees[rank].cost
                heapq.heappush(queue, (cost + extra, parent, (*ranks[:place], rank + 1, *ranks[place + 1 :]), place))
    return list(found.values())
