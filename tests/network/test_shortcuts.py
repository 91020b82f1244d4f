import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

import vinelang
from vinelang.estimation.scatter import correlation_of
from vinelang.estimation.sparse.network import fit_network
from vinelang.estimation.sparse.settings import CRITERIA, Criterion, Settings
from vinelang.estimation.sparse.solve import component_labels
from vinelang.estimation.vine import fit_vine


@pytest.mark.parametrize("density", [0, 0.01, 0.03, 0.5])
def test_components_match_scipy(density):
    upper = np.triu(np.random.default_rng(0).random((60, 60)) < density, 1)
    assert component_labels(upper | upper.T).tolist() == connected_components(upper, directed=False)[1].tolist()


@pytest.mark.parametrize("name", CRITERIA)
def test_a_criterion_that_stops_early_chooses_the_best_of_the_whole_path(name):
    x = np.random.default_rng(0).normal(size=(300, 40))
    fit = fit_network(x + 0.6 * np.roll(x, 1, axis=1), Settings(rho=Criterion(name)))
    assert name == "aic" or len(fit.choice.path.figures["rho"]) < len(fit.grid)
    assert fit.path.figures["rho"].tolist() == fit.grid.tolist()
    assert fit.choice.rho == fit.grid[fit.path.figures[name].argmin()]


def test_with_few_rows_a_vine_recovers_edges_nearly_as_clean_data_does():
    study = "study network(using={}) data=sparse_gaussian(100, 30, contamination={}, outliers=crash) runs=6".format
    spoilt, clean = (
        vinelang.run(study(*case)).summary["auc"].iloc[0] for case in [("vine()", 0.1), ("covariance(sample)", 0)]
    )
    assert spoilt > clean - 0.03


def test_without_a_penalty_a_wide_vine_keeps_its_own_matrix():
    x = np.random.default_rng(0).normal(size=(20, 25)).cumsum(axis=1)
    fit = fit_network(x, Settings(rho=0.0), fit_vine)
    assert correlation_of(fit.covariance) == pytest.approx(correlation_of(fit_vine(x).covariance), abs=1e-6)
