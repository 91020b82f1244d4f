import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.covariance import graphical_lasso
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import check_estimator

from vinelang.data.sparse_gaussian import sparse_correlation, spoilt
from vinelang.errors import InputError
from vinelang.estimation import MCDCovariance, SparseCovariance
from vinelang.estimation.sparse.chordal import perfect_order
from vinelang.estimation.sparse.network import fit_network, level_rho
from vinelang.estimation.sparse.recovery import roc
from vinelang.estimation.sparse.settings import Criterion, CrossValidation, Level, Settings, Stability, Threshold


def chain(n, p, blocks=1, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, p)) @ np.linalg.cholesky(sparse_correlation(p, 2, blocks, "chain", rng)).T


def test_criteria_are_the_penalised_normal_likelihood():
    x = chain(300, 10)
    x = (x - x.mean(0)) / x.std(0)
    chosen = []
    for name, cost in [("aic", 2), ("bic", np.log(300)), ("ebic", np.log(300) + 2 * np.log(10))]:
        fit = fit_network(x, Settings(rho=Criterion(name)))
        likelihood = stats.multivariate_normal(cov=np.linalg.inv(fit.choice.precision)).logpdf(x).sum()
        expected = -2 * likelihood - x.size * np.log(2 * np.pi) + cost * np.count_nonzero(fit.choice.links) / 2
        assert fit.path.figures[name].min() == pytest.approx(expected, abs=0.01)
        chosen.append(fit.choice.rho)
    assert chosen == sorted(chosen)


def test_shrinkage_does_not_make_the_empty_graph_win():
    fit = fit_network(chain(60, 40))
    assert fit.path.figures["ebic"].argmin() == 0
    assert np.mean(np.diag(fit.choice.links, 1) != 0) > 0.5
    assert np.mean(fit.choice.links[np.triu_indices(40, 2)] != 0) < 0.01
    noise = np.random.default_rng(0).normal(size=(20, 60, 40))
    assert not any(fit_network(x).choice.links.any() for x in noise)


def test_cross_validation_scores_the_held_out_likelihood():
    x = chain(90, 5) * [1, 10, 100, 0.1, 1]
    fit = fit_network(x, Settings(rho=CrossValidation(3), factors=1))

    def loss(rho):
        total = 0
        for held in np.split(np.arange(90), 3):
            trained = fit_network(np.delete(x, held, 0), Settings(rho=rho, factors=1))
            total -= 2 * stats.multivariate_normal(trained.location, trained.covariance).logpdf(x[held]).sum()
        return total / 90

    losses = fit.path.figures["cv"]
    assert losses[3] - losses[20] == pytest.approx(loss(fit.grid[3]) - loss(fit.grid[20]), abs=1e-4)
    assert fit.choice.rho == fit.grid[losses.argmin()]


def test_cross_validation_of_a_robust_model_ignores_its_outliers():
    clean = chain(300, 6)
    dirty = spoilt(clean, 0.1, "noise", np.random.default_rng(1))
    rhos = [SparseCovariance("cv", base=MCDCovariance()).fit(x).rho_ for x in (clean, dirty)]
    assert max(rhos) < 0.1


@pytest.mark.parametrize("by", ["rows", "variables"])
def test_stability_takes_the_last_stable_rho(by):
    x, settings = chain(400, 20), Settings(rho=Stability(by, limit=0.05 if by == "rows" else 0.01))
    fit = fit_network(x, settings)
    instability = fit.path.figures["instability"]
    assert fit.choice.rho == fit.grid[instability <= settings.rho.limit].min()
    assert np.diag(fit.choice.frequency, 1).mean() > 0.9
    assert np.triu(fit.choice.frequency, 3).sum() < 15
    assert (fit_network(x, settings, jobs=2).choice.frequency == fit.choice.frequency).all()


def test_level_is_the_critical_correlation():
    rho = level_rho(0.05, 50, 10)
    assert stats.beta(24, 24, loc=-1, scale=2).sf(rho) == pytest.approx(0.05 / 200)


def test_level_seldom_joins_independent_blocks():
    fits = [fit_network(chain(60, 12, 2, seed), Settings(rho=Level(0.05))) for seed in range(300)]
    assert np.mean([fit.choice.links[:6, 6:].any() for fit in fits]) <= 0.05
    assert np.mean([fit.choice.links.any() for fit in fits]) > 0.9


def test_factors_are_taken_out_and_added_back():
    x = chain(2000, 30) + 2 * np.random.default_rng(5).normal(size=(2000, 1))
    assert fit_network(x, Settings(rho=0.0, factors=2)).covariance == pytest.approx(np.cov(x.T))
    plain, beyond = (fit_network(x, Settings(rho=0.25, factors=count)) for count in (0, 1))
    assert np.count_nonzero(np.triu(beyond.choice.links, 3)) < 5 < 100 < np.count_nonzero(plain.choice.links)
    assert np.count_nonzero(np.diag(beyond.choice.links, 1)) > 25
    assert beyond.covariance.mean() == pytest.approx(np.cov(x.T).mean(), rel=0.03)


@pytest.mark.parametrize("of", ["covariance", "precision"])
@pytest.mark.parametrize("rows", [10, 100])
def test_thresholds_keep_the_large_entries_and_stay_definite(of, rows):
    x = chain(rows, 15) + np.random.default_rng(2).normal(size=(rows, 1))
    fit = fit_network(x, Settings(rho=Threshold(0.4, of)))
    matrix = np.corrcoef(x.T) if of == "covariance" else np.linalg.pinv(np.corrcoef(x.T), rtol=1e-10)
    large = abs(matrix) / np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal())) > 0.4
    assert ((abs(fit.covariance if of == "covariance" else fit.sparse_precision) > 1e-9) == large).all()
    assert np.linalg.eigvalsh(fit.covariance)[0] > 0
    assert fit.covariance.diagonal() == pytest.approx(x.var(0, ddof=1))


def test_chordality_agrees_with_networkx():
    graphs = [nx.gnp_random_graph(8, seed / 200, seed) for seed in range(200)]
    ours = [perfect_order(nx.to_numpy_array(graph) > 0) is not None for graph in graphs]
    assert ours == [nx.is_chordal(graph) for graph in graphs]
    assert 40 < sum(ours) < 160


def test_auc_agrees_with_scikit_learn_under_ties():
    rng = np.random.default_rng(0)
    is_edge = rng.random(300) < 0.2
    scores = np.round(rng.normal(is_edge, 1))
    assert roc(scores, is_edge).area == pytest.approx(roc_auc_score(is_edge, scores))


def test_the_estimator_agrees_with_scikit_learn():
    x = chain(200, 8)
    x /= x.std(0, ddof=1)
    expected = graphical_lasso(np.cov(x.T), 0.1, tol=1e-9, enet_tol=1e-10)[1]
    assert SparseCovariance(0.1).fit(x).precision_ == pytest.approx(expected, abs=1e-4)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_the_estimator_keeps_scikit_learns_conventions():
    results = check_estimator(SparseCovariance(0.1), on_fail=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


def test_the_estimator_takes_zeros_by_name():
    frame = pd.DataFrame(chain(200, 4), columns=list("abcd"))
    assert SparseCovariance(0, zeros=[("a", "b")]).fit(frame).precision_[0, 1] == 0


@pytest.mark.parametrize(
    "options", [{"rho": "ebik"}, {"rho": -1}, {"rho": np.nan}, {"zeros": [(0, 9)]}, {"factors": 4}, {"solver": 3}]
)
def test_the_estimator_refuses_bad_settings(options):
    with pytest.raises(InputError, match=next(iter(options)).removesuffix("s")):
        SparseCovariance(**options).fit(chain(30, 4))
