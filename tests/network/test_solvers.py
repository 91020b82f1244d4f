import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from scipy.linalg import block_diag

from vinelang.errors import InputError
from vinelang.estimation.sparse.settings import Coordinate, Nesterov, Settings
from vinelang.estimation.sparse.solve import rho_grid, solve, solve_path


def market(n, p, seed=0):
    rng = np.random.default_rng(seed)
    loadings = rng.normal(0, 0.4, (4, p)) + np.array([[0.9], [0], [0], [0]])
    return np.corrcoef((rng.normal(size=(n, 4)) @ loadings + rng.normal(size=(n, p))).T)


def penalties(p, rho, diagonal):
    return rho * (1 - (not diagonal) * np.eye(p))


def objective(s, x, weights):
    return np.sum(s * x) + np.sum(weights * abs(x)) - 2 * np.log(np.linalg.cholesky(x).diagonal()).sum()


def assert_certified(s, rho, solution, diagonal=False, tolerance=1e-4):
    weights = penalties(len(s), rho, diagonal)
    assert (abs(solution.dual - s) <= weights + 1e-12).all()
    bound = 2 * np.log(np.linalg.cholesky(solution.dual).diagonal()).sum() + len(s)
    assert objective(s, solution.precision, weights) - bound == pytest.approx(solution.gap, abs=1e-7)
    assert solution.gap <= tolerance


@pytest.mark.parametrize(("p", "rho", "diagonal"), [(5, 0.3, True), (12, 0.05, False), (20, 0.15, False)])
def test_every_solver_matches_cvxpy(p, rho, diagonal):
    s, weights = market(60, p), penalties(p, rho, diagonal)
    x = cp.Variable((p, p), symmetric=True)
    cost = cp.trace(s @ x) - cp.log_det(x) + cp.sum(cp.multiply(weights, cp.abs(x)))
    best = cp.Problem(cp.Minimize(cost)).solve(solver="SCS", eps=1e-9)
    for solver, tolerance in [(Coordinate(), 1e-4), (Nesterov(), 1e-4), (Nesterov(100_000, "primal"), 1e-2)]:
        found = solve(s, rho, Settings(solver=solver, diagonal=diagonal, tolerance=tolerance))
        assert_certified(s, rho, found, diagonal, tolerance)
        assert -1e-6 <= objective(s, found.precision, weights) - best <= found.gap + 1e-6
        assert found.precision == pytest.approx(x.value, abs=1e-4 if solver == Coordinate() else 3 * tolerance**0.5)


@pytest.mark.parametrize("rho", [0.3, 0.05])
@pytest.mark.parametrize(("tolerance", "error"), [(1e-4, 2e-3), (1e-10, 1e-5)])
def test_optimality_conditions_with_more_columns_than_rows(rho, tolerance, error):
    s = market(150, 300)
    found = solve(s, rho, Settings(tolerance=tolerance))
    assert_certified(s, rho, found, tolerance=tolerance)
    gradient, weights = np.linalg.inv(found.precision) - s, penalties(300, rho, False)
    assert (abs(gradient) <= weights + error).all()
    assert abs(gradient - weights * np.sign(found.precision))[found.precision != 0].max() < error


def test_three_variables_get_a_false_edge_only_for_small_rho():
    s = np.array([[1, 0.5, 0.5**0.5], [0.5, 1, 0.5**0.5], [0.5**0.5, 0.5**0.5, 1]])
    edge = [solve(s, rho, Settings()).precision[0, 1] != 0 for rho in (0, 0.01, 0.2, 0.41, 0.42, 0.6)]
    assert edge == [False, True, True, True, False, False]


@pytest.mark.parametrize("rho", [0.5, 0.01, 1e-4])
@pytest.mark.parametrize("kind", ["wide", "very wide", "duplicates", "curve"])
def test_singular_matrices_get_a_definite_answer(kind, rho):
    x = np.random.default_rng(1).normal(size=(200, 60))
    curve = x[:, :4] @ np.exp(-np.outer([0, 0.05, 0.2, 1], np.arange(30)))
    x = {"wide": x[:20, :30], "very wide": x[:4], "duplicates": np.c_[x, x[:, :3], -x[:, 0]], "curve": curve}[kind]
    s = np.corrcoef(x.T)
    assert_certified(s, rho, solve(s, rho, Settings()))


@pytest.mark.realdata
@pytest.mark.parametrize("rho", [0.1, 0.01, 1e-3, 1e-6])
def test_treasury_curve(real_data, rho):
    s = pd.read_csv(real_data / "treasury_zero_daily.csv.gz", index_col=0).diff().dropna().corr().to_numpy()
    assert_certified(s, rho, solve(s, rho, Settings()))


def test_a_singular_matrix_needs_a_penalty():
    with pytest.raises(InputError, match="singular"):
        solve(market(10, 20), 0, Settings())


@pytest.mark.parametrize("solver", [Coordinate(), Nesterov()])
def test_zeros_without_a_penalty_give_dempsters_estimate(solver):
    s, zeros = market(100, 6), ((0, 1), (2, 5), (1, 4))
    x = solve(s, 0, Settings(zeros=zeros, solver=solver, tolerance=1e-11)).precision
    assert set(map(tuple, np.argwhere(np.triu(x == 0)).tolist())) == set(zeros)
    assert np.linalg.inv(x)[x != 0] == pytest.approx(s[x != 0], abs=1e-5)


def test_components_are_solved_apart():
    parts = [market(80, 7), np.eye(1), np.array([[1, -0.6], [-0.6, 1]]), market(80, 50, 1)]
    s = block_diag(*parts)
    found = solve(s, 0.1, Settings())
    assert_certified(s, 0.1, found)
    assert not found.precision[s == 0].any()


@pytest.mark.parametrize("diagonal", [False, True])
def test_every_point_of_a_warm_path_is_solved(diagonal):
    s, settings = market(50, 70), Settings(diagonal=diagonal)
    rhos = rho_grid(s, 50, settings)
    path = list(solve_path(s, rhos, settings))
    for rho, found in zip(rhos, path, strict=True):
        assert_certified(s, rho, found, diagonal)
    assert np.count_nonzero(path[0].precision) == 70 < np.count_nonzero(path[1].precision)


@pytest.mark.parametrize("form", ["dual", "primal"])
def test_nesterov_stops_at_its_cap_with_a_true_gap(form):
    s = market(20, 30)
    found = solve(s, 0.01, Settings(solver=Nesterov(3, form)))
    assert found.iterations == 3
    assert found.gap > 1e-4
    assert_certified(s, 0.01, found, tolerance=1e6)
