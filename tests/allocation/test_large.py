"""Universes so large that the solvers see only some assets at a time, against the whole problem in cvxpy."""

import cvxpy as cp
import numpy as np
import pytest

from vinelang.allocation import conic, objectives
from vinelang.allocation.constraints import Linear, RiskCap, Turnover, bounds
from vinelang.errors import InputError

COUNT, PERIODS = 90, 200
RNG = np.random.default_rng(3)
RETURNS = 0.02 * (RNG.standard_t(5, (PERIODS, 1)) * RNG.uniform(0.3, 1.5, COUNT) + RNG.normal(size=(PERIODS, COUNT)))
COVARIANCE = 52 * np.cov(RETURNS, rowvar=False)
MEANS = 0.5 * np.sqrt(np.diag(COVARIANCE)) + RNG.normal(0, 0.02, COUNT)
RISKIEST = np.eye(COUNT)[np.diag(COVARIANCE).argsort()[-3:]].sum(axis=0)
GROUPS = 1.0 * (np.arange(COUNT) % 6 == np.arange(6)[:, None])
NAMED = {"name": "limit", "option": "limits"}

MANDATES = {
    "long only": bounds(0, 1),
    "tight bounds": bounds(0.002, 0.03),
    "groups": [*bounds(0, 0.1), Linear(**NAMED, rows=GROUPS, value=0.18)],
    "assets that no first guess holds": [*bounds(0, 1), Linear(**NAMED, rows=RISKIEST[None], sense="==", value=0.3)],
    "few holdings": [*bounds(0, 1), Turnover(**NAMED, held=RISKIEST / 3, value=0.5)],
    "many holdings": [*bounds(0, 1), Turnover(**NAMED, held=np.full(COUNT, 1 / COUNT), value=0.3)],
    "holdings that break limits": [
        *bounds(0, 0.1),
        Linear(**NAMED, rows=GROUPS, sense=">=", value=0.15),
        Turnover(**NAMED, held=np.arange(COUNT) % 6 / 225, value=0.25),
    ],
}


def stated(w, scale, constraints):
    yield cp.sum(w) == scale
    for each in constraints:
        if isinstance(each, Turnover):
            measure = cp.norm1(w - scale * each.held) / 2
        elif isinstance(each, RiskCap):
            measure = cp.hstack([cp.norm(np.linalg.cholesky(matrix).T @ w) for matrix in each.covariances])
        else:
            measure = each.rows @ w if isinstance(each, Linear) else w
        value = scale * each.value
        yield measure <= value if each.sense == "<=" else measure >= value if each.sense == ">=" else measure == value


def assert_is_optimal(weights, cost, constraints, gains=None):
    w, scale = cp.Variable(COUNT), cp.Variable()
    unit = scale == 1 if gains is None else gains @ w == 0.1
    cp.Problem(cp.Minimize(100 * cost(w)), [unit, *stated(w, scale, constraints)]).solve(
        cp.CLARABEL, tol_gap_abs=1e-10, tol_gap_rel=1e-10
    )
    np.testing.assert_allclose(weights, w.value / scale.value, atol=1e-5)
    assert all(each.holds(weights) for each in constraints) and weights.sum() == pytest.approx(1, abs=1e-12)


def variance(w):
    return cp.quad_form(w, cp.psd_wrap(COVARIANCE))


def risk_cap(value, *covariances):
    return RiskCap(**NAMED, value=value, covariances=covariances)


@pytest.fixture
def without_cone_solver(monkeypatch):
    """It would hide a failure of the working set behind a slow right answer."""
    monkeypatch.delattr(conic.Program, "minimise")


@pytest.mark.usefixtures("without_cone_solver")
@pytest.mark.parametrize("limits", MANDATES.values(), ids=MANDATES)
def test_least_variance(limits):
    assert_is_optimal(objectives.minimum_variance(COVARIANCE, limits), variance, limits)


@pytest.mark.parametrize("limits", MANDATES.values(), ids=MANDATES)
def test_best_sharpe_ratio(limits):
    assert_is_optimal(objectives.maximum_sharpe(COVARIANCE, MEANS, limits), variance, limits, MEANS)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.usefixtures("without_cone_solver")
@pytest.mark.parametrize("limits", MANDATES.values(), ids=MANDATES)
def test_most_return_at_a_risk_limit(limits):
    safest = objectives.minimum_variance(COVARIANCE, limits)
    limits = [*limits, risk_cap(1.15 * np.sqrt(safest @ COVARIANCE @ safest), 0.8 * COVARIANCE, COVARIANCE)]
    assert_is_optimal(objectives.maximum_return(MEANS, limits), lambda w: -MEANS @ w, limits)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("cap", [risk_cap(2, COVARIANCE), risk_cap(0.15, COVARIANCE, 4 * np.diag(np.diag(COVARIANCE)))])
def test_most_return_when_neither_or_both_volatilities_bind(cap):
    limits = [*bounds(0, 0.3), cap]
    weights = objectives.maximum_return(MEANS, limits)
    assert len(set(cap.excesses(weights) > -1e-6)) == 1
    assert_is_optimal(weights, lambda w: -MEANS @ w, limits)


@pytest.mark.parametrize("limits", MANDATES.values(), ids=MANDATES)
def test_least_tail_loss(limits):
    weights = objectives.minimum_cvar(RETURNS, 0.95, limits)
    assert_is_optimal(weights, lambda w: cp.sum_largest(-RETURNS @ w, 10), limits)


def test_limits_that_clash_are_still_named():
    limits = [*bounds(0, 0.05), Linear(**NAMED, rows=RISKIEST[None], sense=">=", value=0.3)]
    with pytest.raises(InputError, match="`max_weight=5%` and `limit` clash"):
        objectives.minimum_variance(COVARIANCE, limits)
