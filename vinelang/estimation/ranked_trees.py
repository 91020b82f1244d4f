"""The spanning trees of a complete graph, found one by one from the cheapest up."""

import heapq
from collections.abc import Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np

from vinelang.estimation import spanning
from vinelang.estimation.arrays import Integers

Join = tuple[int, int]  # two nodes, the smaller first


class Tree(NamedTuple):
    cost: int
    joins: list[Join]


class RankedTrees:
    """`trees` holds those found so far, and `has` finds more.

    The trees not yet found are kept in disjoint classes, each with some edges forced and others banned
    (Lawler's method), and Kruskal's algorithm gives the cheapest of a class.
    """

    def __init__(self, nodes: tuple[int, ...], costs: Mapping[Join, int]) -> None:
        self._size = len(nodes)
        places = sorted(combinations(range(len(nodes)), 2), key=lambda at: costs[nodes[at[0]], nodes[at[1]]])
        self._joins = [(nodes[left], nodes[right]) for left, right in places]
        self._costs = np.array([costs[join] for join in self._joins])
        self._pairs = np.zeros((len(places), 4), np.int64)
        self._pairs[:, spanning.LEFT :] = places
        self._classes: list[tuple[int, list[int], list[int]]] = []
        self.trees: list[Tree] = []
        self._take([], [])

    def has(self, rank: int) -> bool:
        """Whether there is a tree of this rank, which is at most one past the last found."""
        if rank == len(self.trees) and rank < self._size ** (self._size - 2):
            chosen, fixed, banned = self._last
            for place in range(fixed, len(chosen)):
                forced, without = chosen[:place], [*banned, chosen[place]]
                if len(best := self._cheapest(forced, without)) == len(chosen):
                    heapq.heappush(self._classes, (int(self._costs[best].sum()), forced, without))
            self._take(*heapq.heappop(self._classes)[1:])
        return rank < len(self.trees)

    def _take(self, forced: list[int], banned: list[int]) -> None:
        chosen = self._cheapest(forced, banned).tolist()
        self._last = chosen, len(forced), banned
        self.trees.append(Tree(int(self._costs[chosen].sum()), [self._joins[edge] for edge in chosen]))

    def _cheapest(self, forced: list[int], banned: list[int]) -> Integers:
        allowed = np.ones(len(self._joins), np.bool_)
        allowed[banned] = False
        preference = np.concatenate([np.array(forced, np.int64), allowed.nonzero()[0]])
        return spanning.spanning_tree(self._pairs, preference, self._size)
