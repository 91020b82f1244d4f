from functools import cache
from itertools import combinations

import numpy as np
import pytest

from vinelang.data.benchmark_samples import barrow_wheel, contaminated
from vinelang.errors import InputError
from vinelang.estimation.batches import Regressor
from vinelang.estimation.beam import best_joins
from vinelang.estimation.marginals import standardise
from vinelang.estimation.partials import edge_partials
from vinelang.estimation.ranked_trees import RankedTrees
from vinelang.estimation.settings import LTS, Beam, Exact, Greedy, RVine, Selected
from vinelang.estimation.vine import fit_vine


def spanning_trees(nodes, pairs):
    for chosen in combinations(pairs, len(nodes) - 1):
        reached = {nodes[0]}
        for _ in chosen:
            reached.update(*(pair for pair in chosen if reached.intersection(pair)))
        if len(reached) == len(nodes):
            yield chosen


@cache
def all_vines(p, trees):
    """By the definition: each tree spans the edges of the last, joining those with a node in common."""

    def variables(node):
        return frozenset([node]) if isinstance(node, int) else frozenset().union(*map(variables, node))

    def grow(nodes, tree):
        if tree > trees:
            yield []
            return
        allowed = [(a, b) for a, b in combinations(nodes, 2) if tree == 1 or a & b]
        for chosen in spanning_trees(nodes, allowed):
            sets = [(variables(a), variables(b)) for a, b in chosen]
            for rest in grow([frozenset(pair) for pair in chosen], tree + 1):
                yield [(*sorted(a ^ b), *sorted(a & b)) for a, b in sets] + rest

    return list(grow(list(range(p)), 1))


def log_determinant(x, search, truncate=None):
    fit = fit_vine(x, Selected(search), refine=False, truncate=truncate)
    return np.linalg.slogdet(fit.covariance)[1] - np.log(np.diag(fit.covariance)).sum()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("p", "trees", "vines"), [(2, 1, 1), (3, 2, 3), (4, 3, 24), (5, 4, 480), (5, 1, 125), (5, 2, 60 + 60 * 3 + 5 * 16)]
)
def test_exact_equals_brute_force(p, trees, vines, seed):
    x = contaminated(80, p, np.random.default_rng(seed), "crash")[0]
    variables = standardise(x.T)[0]

    @cache
    def cost(edge):
        return np.log1p(-(edge_partials(variables, np.array([edge]), Regressor(LTS()))[0] ** 2))

    totals = [sum(map(cost, vine)) for vine in all_vines(p, trees)]
    assert len(totals) == vines
    found = best_joins(p, trees, None, lambda edges: edge_partials(variables, edges, Regressor(LTS())))
    assert np.log1p(-np.square(list(found.values()))).sum() == pytest.approx(min(totals), abs=1e-8)


def test_exact_fits_each_edge_of_seven_columns_once_and_finds_a_planted_vine():
    seen = []

    def fit(edges):
        seen.extend((frozenset(edge[:2]), frozenset(edge[2:])) for edge in edges.tolist())
        # The D-vine's edges span runs of variables. Its first tree is the weakest, to mislead a greedy search.
        planted = (np.ptp(edges, axis=1) == edges.shape[1] - 1) & (np.ptp(edges[:, :2], axis=1) == edges.shape[1] - 1)
        return np.where(planted, 0.1 if edges.shape[1] == 2 else 0.9, 0.2)

    assert sorted(best_joins(7, 6, None, fit).values()) == [0.1] * 6 + [0.9] * 15
    assert len(seen) == len(set(seen)) == 21 * 2**5


def test_a_beam_halves_the_greedy_gap():
    rng = np.random.default_rng(0)
    samples = [barrow_wheel(100, 6, rng)[0] for _ in range(8)]
    exact, beam, greedy = (
        np.array([log_determinant(x, search) for x in samples]) for search in (Exact(), Beam(100), Greedy())
    )
    assert (exact <= beam + 1e-7).all()
    assert (beam <= greedy + 1e-7).all()
    assert np.mean(1 - beam / exact) <= np.mean(1 - greedy / exact) / 2


@pytest.mark.parametrize("truncate", [None, 0, 2])
@pytest.mark.parametrize(("search", "p"), [(Exact(), 1), (Exact(), 6), (Beam(1), 9), (Beam(20), 9)])
def test_a_searched_vine_is_regular_and_ignores_order_and_units(search, p, truncate):
    rng = np.random.default_rng(2)
    x, shuffle = contaminated(90, p, rng, "t3")[0], rng.permutation(p)
    fit = fit_vine(x, Selected(search), refine=False, truncate=truncate)
    rows = tuple(tuple(row[: i + 1]) for i, row in enumerate(fit.matrix.tolist()))
    assert fit_vine(x, RVine(rows), refine=False, truncate=truncate).edges == fit.edges
    other = fit_vine(100 * x[:, shuffle], Selected(search), refine=False, truncate=truncate, jobs=2)
    np.testing.assert_allclose(other.covariance / 1e4, fit.covariance[np.ix_(shuffle, shuffle)], atol=1e-9)


def test_ranked_trees_come_in_order_and_miss_none():
    nodes, rng = (1, 2, 4, 8, 16), np.random.default_rng(0)
    costs = {pair: int(rng.integers(6)) for pair in combinations(nodes, 2)}
    ranked = RankedTrees(nodes, costs)
    while ranked.has(len(ranked.trees)):
        pass
    trees = list(spanning_trees(nodes, costs))
    assert sorted(tuple(sorted(tree.joins)) for tree in ranked.trees) == trees
    assert [tree.cost for tree in ranked.trees] == sorted(sum(map(costs.get, tree)) for tree in trees)


def test_too_many_columns_for_an_exact_search():
    with pytest.raises(InputError, match=r"at most 7 columns, and there are 8.*beam"):
        fit_vine(np.random.default_rng(0).normal(size=(50, 8)), Selected(Exact()))
