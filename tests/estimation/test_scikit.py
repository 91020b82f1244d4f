import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.utils.estimator_checks import parametrize_with_checks

from vinelang.errors import InputError
from vinelang.estimation import MCDCovariance, OGKCovariance, VineCovariance
from vinelang.estimation.distances import distances
from vinelang.estimation.mcd import mcd
from vinelang.estimation.ogk import ogk
from vinelang.estimation.settings import MM, DVine
from vinelang.estimation.vine import fit_vine


@pytest.fixture
def x():
    return np.random.default_rng(0).standard_t(4, (80, 3))


@parametrize_with_checks([VineCovariance(), VineCovariance(DVine(), "mm"), MCDCovariance(), OGKCovariance()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("estimator", "plain"),
    [
        (VineCovariance("D", MM(0.9), refine=False), lambda x: fit_vine(x, DVine(), MM(0.9), refine=False)),
        (MCDCovariance(0.25), lambda x: mcd(x, 0.25)),
        (OGKCovariance("mad"), lambda x: ogk(x, "mad")),
    ],
)
def test_an_estimator_is_its_plain_function(x, estimator, plain):
    fit, normal = estimator.fit(x), plain(x)
    assert fit.covariance_ == pytest.approx(normal.covariance)
    assert fit.precision_ @ normal.covariance == pytest.approx(np.eye(3))
    assert fit.mahalanobis(x) == pytest.approx(distances(x, normal) ** 2)
    density = stats.multivariate_normal(normal.location, normal.covariance)
    assert fit.score(x) == pytest.approx(density.logpdf(x).mean())


@pytest.mark.parametrize(
    "estimator",
    [
        VineCovariance(structure="E"),
        VineCovariance(structure=MM()),
        VineCovariance(estimator=3),
        VineCovariance(truncate=1.5),
        VineCovariance(refine="no"),
        VineCovariance(n_jobs=-3),
        MCDCovariance("half"),
        MCDCovariance(random_state=-1),
        OGKCovariance(scale=None),
    ],
)
def test_a_bad_parameter_is_refused(x, estimator):
    with pytest.raises(InputError, match="cannot be"):
        estimator.fit(x)


def test_a_refusal_names_the_frames_column(x):
    with pytest.raises(InputError, match="every row of peg"):
        MCDCovariance().fit(pd.DataFrame(x, columns=["a", "b", "c"]).assign(peg=1.0))
