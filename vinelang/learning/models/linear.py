"""The linear models behind a formula, and their tables."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from vinelang.errors import InputError, listing
from vinelang.estimation.arrays import Flags, Floats, Integers
from vinelang.estimation.settings import Estimator
from vinelang.learning.encoder import Encoder
from vinelang.learning.formula import Terms
from vinelang.learning.likelihoods import Logistic, Poisson, TwoClasses, rates_of
from vinelang.learning.linear_algebra import Matrix, gram, independent_columns, term_spreads
from vinelang.learning.linear_design import Design
from vinelang.learning.linear_regression import CUTOFF, fit_regression
from vinelang.learning.models.cases import Cases, Target
from vinelang.learning.models.fitted import Fitted, Linear, Tables, importance_table
from vinelang.learning.newton import PRIOR_SPREAD, Maximum, maximise

MAX_COEFFICIENTS = 4_000

_LEVEL = 0.95
_WIDE = 100
_NO_MAXIMUM = f"so the likelihood has no maximum. A weak normal prior (sd {PRIOR_SPREAD}) keeps the coefficients finite"


class Encoded:
    """Cases as a design matrix, in the `form` of one of `Design`'s methods. `products` is its weighted Gram matrix."""

    def __init__(self, terms: Terms, cases: Cases, form: Callable[[Design, Floats], Matrix] = Design.matrix) -> None:
        self.cases, self.encoder = cases, Encoder.learn(terms, cases.inputs)
        values = self.encoder.values(cases.inputs)
        self.design = Design.learn(self.encoder, values, cases.weights)
        self.matrix, self.offset = form(self.design, values), self.design.offset(values)
        self.products = gram(self.matrix, cases.weights)

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        weights, total = self.cases.weights, self.cases.weights.sum()
        sums = self.products[0] if self.encoder.terms.intercept else weights @ self.matrix
        return self.products / total, sums / total

    @property
    def deviations(self) -> Floats:
        """Of each column."""
        products, means = self._moments
        return np.sqrt(np.maximum(np.diag(products) - means**2, 0))

    def spreads(self, coefficients: Floats) -> Floats:
        """How much each term moves the scores, for each column of `coefficients`."""
        return term_spreads(self.design.starts, *self._moments, coefficients)

    def fitted(self, method: str, coefficients: Floats, tables: Tables, **details: Any) -> Fitted:
        coefficients = coefficients.reshape(len(coefficients), -1)
        sizes = np.linalg.norm(self.spreads(coefficients), axis=1)
        importance = partial(importance_table, self.encoder.terms.names, sizes)
        tables = {**tables, "importance": importance, "units": partial(_units_table, self.design, self.deviations)}
        details = {"settings": {}, "target": None, "tables": tables} | details
        return Fitted(method, encoder=self.encoder, predictor=Linear(self.design, coefficients), **details)


def _units_table(design: Design, deviations: Floats) -> pd.DataFrame:
    """For each column so widely spread that its ratio for one unit looks like 1, the power of ten below its spread."""
    wide = np.flatnonzero(deviations >= _WIDE)
    return pd.DataFrame({"term": [design.names[at] for at in wide], "unit": 10 ** np.floor(np.log10(deviations[wide]))})


def logistic_model(terms: Terms, cases: Cases, target: Target) -> Fitted:
    encoded, classes = Encoded(terms, cases), len(target.classes)
    if (count := encoded.matrix.shape[1] * (classes - 1)) > MAX_COEFFICIENTS:
        message = f"this model has {count:,} coefficients, past the limit of {MAX_COEFFICIENTS:,}"
        raise InputError(message, "use fewer terms or classes, or a tree")
    kind = TwoClasses if target.is_binary else partial(Logistic, classes=classes)
    likelihood = kind(cases.response, weights=cases.weights, offset=encoded.offset)
    fit = maximise(likelihood, encoded.matrix, encoded.products)
    notes = _aliased(encoded.design, fit.estimable)
    notes += (f"Some rows are told apart perfectly, {_NO_MAXIMUM}",) * fit.separated
    tables = {"coefficients": partial(_odds_table, encoded.design, fit, target)}
    return encoded.fitted("logistic", fit.coefficients, tables, target=target, notes=notes)


def _odds_table(design: Design, fit: Maximum, target: Target) -> pd.DataFrame:
    pieces = []
    for name, coefficients, covariance in zip(target.class_names[1:], fit.coefficients.T, fit.covariances, strict=True):
        table = _inference(design, coefficients, covariance, fit.estimable, None)
        low, high = table.pop("low"), table.pop("high")
        table = table.assign(odds_ratio=odds_of(table["estimate"]), odds_low=odds_of(low), odds_high=odds_of(high))
        if not target.is_binary:
            table.insert(1, "class", name)
        pieces.append(table)
    return pd.concat(pieces, ignore_index=True)


def poisson_model(terms: Terms, cases: Cases) -> Fitted:
    encoded = Encoded(terms, cases)
    offset = encoded.offset if cases.exposure is None else encoded.offset + np.log(cases.exposure)
    likelihood = Poisson(cases.response, offset)
    products = encoded.products if cases.exposure is None else gram(encoded.matrix, likelihood.weights)
    fit = maximise(likelihood, encoded.matrix, products)
    loss, (excess,), (means,) = likelihood.evaluated((encoded.matrix @ fit.coefficients).T + offset)
    tables = {
        "coefficients": partial(_rate_table, encoded.design, fit),
        "rows": partial(_count_rows, cases.rows, cases.response, means),
    }
    freedom = max(len(means) - int(fit.estimable.sum()), 1)
    figures = {"scale": float(excess @ (excess / means) / freedom) ** 0.5, "objective": max(2 * loss, 0.0)}
    notes = _aliased(encoded.design, fit.estimable) + (f"Some segments have no event, {_NO_MAXIMUM}",) * fit.separated
    return encoded.fitted("poisson", fit.coefficients, tables, figures=figures, notes=notes)


def _rate_table(design: Design, fit: Maximum) -> pd.DataFrame:
    table = _inference(design, fit.coefficients[:, 0], fit.covariances[0], fit.estimable, None)
    ratios = {"rate_ratio": table["estimate"], "ratio_low": table.pop("low"), "ratio_high": table.pop("high")}
    return table.assign(**{name: rates_of(each) for name, each in ratios.items()})


def _count_rows(rows: Integers, counts: Floats, means: Floats) -> pd.DataFrame:
    from scipy import special

    # One event where few are expected has a large residual, so rows are flagged by their chance.
    above = np.where(counts > 0, special.gammainc(counts, means), 1)
    flagged = np.minimum(above, special.gammaincc(counts + 1, means)) < special.ndtr(-CUTOFF)
    return _row_table(rows, means, counts - means, np.sqrt(means), flagged)


def regression_model(terms: Terms, cases: Cases, estimator: Estimator, seed: int) -> Fitted:
    encoded = Encoded(terms, cases, Design.dense)
    design, estimable = encoded.design, independent_columns(encoded.products)
    if len(cases.rows) <= len(estimable):  # so few rows that they, and not the terms, make columns dependent
        estimable = np.ones_like(estimable)
    names = [name for name, kept in zip(design.names, estimable, strict=True) if kept]
    x = encoded.matrix if estimable.all() else encoded.matrix[:, estimable]
    fit = fit_regression(x, cases.response - encoded.offset, estimator, names, seed)
    coefficients, covariance = np.zeros(len(estimable)), np.zeros((len(estimable), len(estimable)))
    coefficients[estimable], covariance[np.ix_(estimable, estimable)] = fit.coefficients, fit.covariance
    tables = {
        "coefficients": partial(_inference, design, coefficients, covariance, estimable, fit.freedom),
        "rows": partial(_row_table, cases.rows, cases.response - fit.residuals, fit.residuals, fit.scale, fit.flagged),
    }
    figures, notes = {"scale": fit.scale, "objective": fit.objective}, _aliased(design, estimable)
    method = type(estimator).__name__
    return encoded.fitted(method, coefficients, tables, settings=vars(estimator), figures=figures, notes=notes)


def _row_table(
    rows: Integers, fitted: Floats, residuals: Floats, scale: float | Floats, flagged: Flags
) -> pd.DataFrame:
    with np.errstate(divide="ignore", invalid="ignore"):
        columns = {"fitted": fitted, "residual": residuals, "standardised": residuals / scale, "outlier": flagged}
    return pd.DataFrame(columns, pd.Index(rows + 1, name="row"))


def _inference(
    design: Design, coefficients: Floats, covariance: Floats, estimable: Flags, freedom: int | None
) -> pd.DataFrame:
    """Wald tests and intervals: normal, or t with this `freedom`."""
    from scipy import special

    mapping, statistic = design.uncentring, "z" if freedom is None else "t"
    estimates = np.where(estimable, mapping @ coefficients, np.nan)
    errors = np.where(estimable, np.sqrt(np.abs(np.sum(mapping @ covariance * mapping, axis=1))), np.nan)
    reach = special.stdtrit(freedom or np.inf, (1 + _LEVEL) / 2) * errors
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = estimates / errors
    return pd.DataFrame(
        {
            "term": design.names,
            "estimate": estimates,
            "std_error": errors,
            statistic: ratios,
            "p_value": 2 * special.stdtr(freedom or np.inf, -np.abs(ratios)),
            "low": estimates - reach,
            "high": estimates + reach,
        }
    )


def odds_of(log_odds: Any) -> Any:
    return np.exp(np.minimum(log_odds, 700))


def _aliased(design: Design, estimable: Flags) -> tuple[str, ...]:
    names = [name for name, kept in zip(design.names, estimable, strict=True) if not kept]
    return (f"No coefficient for what is constant or repeats earlier terms: {listing(names)}",) if names else ()
