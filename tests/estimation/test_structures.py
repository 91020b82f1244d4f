from itertools import combinations, permutations, product
from math import factorial

import numpy as np
import pytest

from vinelang.data.benchmark_samples import contaminated
from vinelang.errors import InputError
from vinelang.estimation.correlation import vine_correlation
from vinelang.estimation.settings import OLS, CVine, DVine, RVine, Selected
from vinelang.estimation.structures import vine_matrix
from vinelang.estimation.trees import PartialVine
from vinelang.estimation.vine import fit_vine

# Zhu (2014), Appendix 3.A: the relabelled matrix, and each step's variables. Both count from 1.
APPENDIX_ROWS = ["6", "55", "344", "4233", "21122", "132111"]
APPENDIX_STEPS = "21 31 312 42 421 4123 53 531 5132 52134 61 612 6214 64213 634215"


def from_zero(digits):
    return tuple(int(digit) - 1 for digit in digits)


APPENDIX_VINE = RVine(tuple(map(from_zero, APPENDIX_ROWS)))
STRUCTURES = [
    DVine(),
    DVine((3, 1, 5, 0, 2, 4)),
    CVine(),
    CVine((3, 1, 5, 0, 2, 4)),
    APPENDIX_VINE,
    Selected(),
]


@pytest.fixture
def x():
    return contaminated(90, 6, np.random.default_rng(0), "t3")[0]


def partial_of(covariance, edge):
    columns = [edge.first, edge.second, *edge.given]
    precision = np.linalg.inv(covariance[np.ix_(columns, columns)])
    return -precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])


def constraints(fit):
    return {(edge.first, edge.second, edge.given) for edge in fit.edges}


@pytest.mark.parametrize("structure", STRUCTURES)
def test_an_ols_vine_is_the_sample_covariance(x, structure):
    fit = fit_vine(x, structure, OLS(), refine=False, scale="sd", location="mean")
    np.testing.assert_allclose(fit.covariance, np.cov(x.T), atol=1e-12)
    np.testing.assert_allclose(fit.location, x.mean(axis=0), atol=1e-12)


@pytest.mark.parametrize("truncate", [None, 0, 2])
@pytest.mark.parametrize("refine", [False, True])
@pytest.mark.parametrize("structure", STRUCTURES)
def test_edges_are_the_partials_of_the_matrix_and_give_its_determinant(x, structure, refine, truncate):
    fit = fit_vine(x, structure, refine=refine, truncate=truncate)
    partials = np.array([edge.partial for edge in fit.edges])
    assert len(partials) == {None: 15, 0: 0, 2: 9}[truncate]
    assert partials == pytest.approx([partial_of(fit.covariance, edge) for edge in fit.edges], abs=1e-10)
    determinant = np.linalg.det(fit.covariance) / np.diag(fit.covariance).prod()
    assert determinant == pytest.approx(np.prod(1 - partials**2))


def test_appendix_3a(x):
    steps = [from_zero(step) for step in APPENDIX_STEPS.split()]
    expected = {(b, a, tuple(sorted(given))) for a, *given, b in steps}
    assert constraints(fit_vine(x, APPENDIX_VINE)) == expected

    matrix = vine_matrix(APPENDIX_VINE, "abcdef")
    partials = np.tril(np.random.default_rng(0).uniform(-0.9, 0.9, (6, 6)), -1)
    truth = np.eye(6)
    for a, *given, b in steps:
        inverse = np.linalg.inv(truth[np.ix_(given, given)])
        u, v = truth[a, given], truth[b, given]
        spread = np.sqrt((1 - u @ inverse @ u) * (1 - v @ inverse @ v))
        truth[a, b] = truth[b, a] = u @ inverse @ v + partials[5 - len(given), 5 - a] * spread
    np.testing.assert_allclose(vine_correlation(PartialVine(matrix, partials, 5)), truth, atol=1e-12)


@pytest.mark.parametrize(("p", "vines"), [(3, 3), (4, 24), (5, 480), (6, 23040)])
def test_the_accepted_matrices_count_the_regular_vines(p, vines):
    accepted = 0
    for columns in product(*(permutations(range(column + 1, p)) for column in range(p))):
        rows = tuple((*(columns[c][r - c - 1] for c in range(r)), r) for r in range(p))
        try:
            vine_matrix(RVine(rows), "abcdef"[:p])
        except InputError:
            continue
        accepted += 1
    # Each vine has 2^(p - 1) matrices, and the diagonal has p! orders.
    assert accepted * factorial(p) == vines * 2 ** (p - 1)


def test_orders_name_the_path_and_the_roots(x):
    path, star = (fit_vine(x[:, :4], kind((2, 0, 3, 1)), truncate=2) for kind in (DVine, CVine))
    assert constraints(path) == {(0, 2, ()), (0, 3, ()), (1, 3, ()), (2, 3, (0,)), (0, 1, (3,))}
    assert constraints(star) == {(0, 2, ()), (1, 2, ()), (2, 3, ()), (0, 3, (2,)), (0, 1, (2,))}


def test_the_first_selected_tree_is_the_strongest_spanning_tree(x):
    strength = np.abs(np.corrcoef(x.T))

    def spans(pairs):
        incidence = np.array([np.eye(6)[a] - np.eye(6)[b] for a, b in pairs])
        return np.linalg.matrix_rank(incidence) == 5

    trees = filter(spans, combinations(combinations(range(6), 2), 5))
    best = max(trees, key=lambda pairs: sum(strength[pair] for pair in pairs))
    assert constraints(fit_vine(x, Selected(), OLS(), refine=False, truncate=1)) == {(*e, ()) for e in best}


@pytest.mark.parametrize("truncate", [None, 2])
def test_a_selected_matrix_given_back_repeats_the_fit(truncate):
    x = contaminated(120, 12, np.random.default_rng(1), "t3")[0]
    selected = fit_vine(x, refine=False, truncate=truncate)
    rows = tuple(tuple(row[: i + 1]) for i, row in enumerate(selected.matrix.tolist()))
    assert fit_vine(x, RVine(rows), refine=False, truncate=truncate).edges == selected.edges


@pytest.mark.parametrize(
    ("structure", "message"),
    [
        (RVine(((0,), (1, 1))), "not a lower triangle for 4 columns"),
        (RVine(((0,), (1, 1), (2, 2, 2), (3, 3, 3, 2))), "diagonal of the vine matrix lacks d"),
        (RVine(((0,), (1, 1), (1, 2, 2), (3, 3, 3, 3))), "column 1 of the vine matrix lacks c"),
        (RVine(((0,), (3, 1), (1, 2, 2), (2, 3, 3, 3))), "not a regular vine.*b, c"),
        (DVine((0, 1, 2)), "order lacks d"),
        (CVine((0, 1, 2, 3, 3)), "5 entries for 4 columns"),
    ],
)
def test_a_bad_structure_is_refused(x, structure, message):
    with pytest.raises(InputError, match=message):
        fit_vine(x[:, :4], structure, names="abcd")
