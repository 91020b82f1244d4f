import subprocess
import sys

import numpy as np
import pytest

from vinelang.errors import InputError
from vinelang.estimation.checks import pegged_columns
from vinelang.estimation.scatter import sample_covariance
from vinelang.estimation.settings import LTS
from vinelang.estimation.vine import fit_vine

NAMES = ["EUR", "JPY", "GBP", "CNY"]
either_estimate = pytest.mark.parametrize("estimate", [sample_covariance, fit_vine])


@pytest.fixture
def x():
    return np.random.default_rng(0).normal(size=(100, 4))


def test_the_sample_covariance_is_numpys(x):
    fit = sample_covariance(x)
    np.testing.assert_allclose(fit.covariance, np.cov(x.T))
    np.testing.assert_allclose(fit.location, x.mean(axis=0))


def test_the_sample_covariance_loads_no_compiler():
    code = "import sys, vinelang.estimation.scatter; assert not {'numba', 'scipy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@either_estimate
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda x: 0.1, "same value is on every row of CNY"),
        (lambda x: np.where(np.arange(100) < 65, 0, x[:, 3]), r"most rows of CNY \(65%\)"),
        (lambda x: x[:, 1], "CNY duplicates JPY"),
        (lambda x: 5 - 100 * x[:, 1], "CNY duplicates JPY"),
    ],
)
def test_a_bad_column_is_named_with_the_fix(x, estimate, spoil, cause):
    x[:, 3] = spoil(x)
    with pytest.raises(InputError, match=f"{cause}.*`select -CNY`"):
        estimate(x, names=NAMES)


@either_estimate
@pytest.mark.parametrize("rows", [0, 1, 4])
def test_too_few_rows(x, estimate, rows):
    with pytest.raises(InputError, match=f"at least 5 rows, and there are {rows}"):
        estimate(x[:rows])


def test_a_singular_sample_covariance_names_the_combination(x):
    x[:, 3] = x[:, 0] - x[:, 2]
    with pytest.raises(InputError, match="CNY is a combination of EUR, GBP"):
        sample_covariance(x, NAMES)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"truncate": 3}, "3 trees needs at least 9 rows.*truncate=auto"),
        ({"truncate": -1}, "cannot be truncated"),
        ({"scale": "madd"}, "did you mean `mad`"),
        ({"location": "mode"}, "`location` cannot be 'mode'.*median, mean"),
    ],
)
def test_bad_options(x, options, message):
    with pytest.raises(InputError, match=message):
        fit_vine(x[:8], **options)


def test_a_breakdown_above_a_half():
    with pytest.raises(InputError, match="out of range"):
        LTS(0.6)


@pytest.mark.parametrize("gap", [np.nan, np.inf])
def test_the_vine_names_a_column_with_a_gap(x, gap):
    x[7, 1] = gap
    with pytest.raises(InputError, match="missing or infinite in JPY"):
        fit_vine(x, names=NAMES)


def test_a_peg_that_moves_is_told_from_a_calm_asset_despite_one_jump(x):
    x *= [1, 2, 0.3, 0.02]
    x[50, 3] = 20
    assert pegged_columns(x, NAMES) == ["CNY"]
