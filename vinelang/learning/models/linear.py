"""The linear models behind a formula, and their tables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

from vinelang.errors import listing
from vinelang.estimation.arrays import Flags, Floats
from vinelang.estimation.settings import Estimator
from vinelang.learning.encoder import Encoder
from vinelang.learning.formula import Terms
from vinelang.learning.group_lasso import GroupLassoFit, Problem, fit_group_lasso
from vinelang.learning.linear_design import Design, independent_columns, term_spreads
from vinelang.learning.linear_kernels import Rows
from vinelang.learning.linear_regression import CUTOFF, fit_regression
from vinelang.learning.logistic import PRIOR_SPREAD, fit_logistic
from vinelang.learning.models.cases import Cases, Target
from vinelang.learning.models.fitted import Fitted, Linear, importance_table
from vinelang.learning.poisson import fit_poisson, rates_of
from vinelang.learning.tuning import Rule, stratified_splits

_LEVEL = 0.95
_NO_MAXIMUM = f"so the likelihood has no maximum. A weak normal prior (sd {PRIOR_SPREAD}) keeps the coefficients finite"


class Encoded:
    """Cases as a design matrix."""

    def __init__(self, terms: Terms, cases: Cases) -> None:
        self.cases, self.encoder = cases, Encoder.learn(terms, cases.inputs)
        values = self.encoder.values(cases.inputs)
        self.design = Design.learn(self.encoder, values, cases.weights)
        self.matrix: sparse.csr_array = self.design.matrix(values)
        self.offset = self.design.offset(values)

    def spreads(self, coefficients: Floats) -> Floats:
        """How much each term moves the scores, for each column of `coefficients`."""
        shares = self.cases.weights / self.cases.weights.sum()
        return term_spreads(self.design, Rows.of(self.matrix).gram(shares), shares @ self.matrix, coefficients)

    def importance(self, coefficients: Floats) -> pd.DataFrame:
        spreads = self.spreads(coefficients.reshape(len(coefficients), -1))
        return importance_table(self.encoder.terms.names, np.linalg.norm(spreads, axis=1))

    def group_lasso(
        self, levels: Sequence[float] | None, rule: Rule, seed: int, jobs: int, event: int = 1
    ) -> GroupLassoFit:
        labels = (self.cases.response == event).astype(np.int64)
        problem = Problem(self.matrix, self.design.starts, labels, self.cases.weights, self.offset)
        splits = stratified_splits(labels, self.cases.groups, rule.folds, seed)
        return fit_group_lasso(problem, levels, rule, splits=splits, jobs=jobs)

    def kept_terms(self, fit: GroupLassoFit) -> list[str]:
        return [name for name, kept in zip(self.encoder.terms.names, fit.kept(self.design.starts), strict=True) if kept]


def selection_tables(terms: Terms, kept: Sequence[str]) -> dict[str, pd.DataFrame]:
    return {
        "selected": pd.DataFrame({"term": [name for name in terms.names if name in kept]}, dtype="str"),
        "dropped": pd.DataFrame({"term": [name for name in terms.names if name not in kept]}, dtype="str"),
    }


def group_lasso_model(encoded: Encoded, target: Target, fit: GroupLassoFit) -> Fitted:
    design, terms = encoded.design, encoded.encoder.terms
    estimates = design.uncentring @ fit.coefficients
    path = pd.DataFrame(encoded.spreads(fit.path.T).T, pd.Index(fit.lambdas, name="lambda"), terms.names)
    tables = {
        "coefficients": pd.DataFrame({"term": design.names, "estimate": estimates, "odds_ratio": _odds(estimates)}),
        "importance": encoded.importance(fit.coefficients),
        "path": path,
        **selection_tables(terms, encoded.kept_terms(fit)),
        **({} if fit.tuning is None else {"tuning": fit.tuning.table}),
    }
    predictor = Linear(design, fit.coefficients[:, None])
    return Fitted("group_lasso", {"lambda": fit.level}, encoded.encoder, predictor, target, tables)


def logistic_model(encoded: Encoded, target: Target) -> Fitted:
    cases, design = encoded.cases, encoded.design
    fit = fit_logistic(encoded.matrix, cases.response, len(target.classes), cases.weights, encoded.offset)
    pieces = []
    for name, coefficients, covariance in zip(target.class_names[1:], fit.coefficients.T, fit.covariances, strict=True):
        table = _inference(design, coefficients, covariance, fit.estimable, None)
        low, high = table.pop("low"), table.pop("high")
        table = table.assign(odds_ratio=_odds(table["estimate"]), odds_low=_odds(low), odds_high=_odds(high))
        if not target.is_binary:
            table.insert(1, "class", name)
        pieces.append(table)
    tables = {"coefficients": pd.concat(pieces, ignore_index=True), "importance": encoded.importance(fit.coefficients)}
    notes = _aliased(design, fit.estimable)
    if fit.separated:
        notes += (f"Some rows are told apart perfectly, {_NO_MAXIMUM}",)
    return Fitted("logistic", {}, encoded.encoder, Linear(design, fit.coefficients), target, tables, notes=notes)


def poisson_model(encoded: Encoded) -> Fitted:
    cases, design = encoded.cases, encoded.design
    offset = encoded.offset if cases.exposure is None else encoded.offset + np.log(cases.exposure)
    fit = fit_poisson(encoded.matrix, cases.response, offset)
    table = _inference(design, fit.coefficients, fit.covariance, fit.estimable, None)
    ratios = {"rate_ratio": table["estimate"], "ratio_low": table.pop("low"), "ratio_high": table.pop("high")}
    residuals = cases.response - fit.means
    pearson = residuals / np.sqrt(fit.means)
    # One event where few are expected has a large residual, so rows are flagged by their chance.
    above = np.where(cases.response > 0, special.gammainc(cases.response, fit.means), 1)
    flagged = np.minimum(above, special.gammaincc(cases.response + 1, fit.means)) < special.ndtr(-CUTOFF)
    rows = {"fitted": fit.means, "residual": residuals, "standardised": pearson, "outlier": flagged}
    tables = {
        "coefficients": table.assign(**{name: rates_of(each) for name, each in ratios.items()}),
        "importance": encoded.importance(fit.coefficients),
        "rows": pd.DataFrame(rows, pd.Index(cases.rows + 1, name="row")),
    }
    freedom = max(len(pearson) - int(fit.estimable.sum()), 1)
    figures = {"scale": float(pearson @ pearson / freedom) ** 0.5, "objective": fit.deviance}
    notes = _aliased(design, fit.estimable) + (f"Some segments have no event, {_NO_MAXIMUM}",) * fit.separated
    return Fitted(
        "poisson", {}, encoded.encoder, Linear(design, fit.coefficients[:, None]), None, tables, figures, notes
    )


def regression_model(encoded: Encoded, estimator: Estimator, seed: int) -> Fitted:
    cases, design = encoded.cases, encoded.design
    estimable = independent_columns(Rows.of(encoded.matrix).gram(cases.weights))
    names = [name for name, kept in zip(design.names, estimable, strict=True) if kept]
    if len(cases.rows) <= len(estimable):  # so few rows that they, and not the terms, make columns dependent
        estimable, names = np.ones_like(estimable), design.names
    fit = fit_regression(
        encoded.matrix[:, estimable].toarray(), cases.response - encoded.offset, estimator, names, seed
    )
    coefficients, covariance = np.zeros(len(estimable)), np.zeros((len(estimable), len(estimable)))
    coefficients[estimable], covariance[np.ix_(estimable, estimable)] = fit.coefficients, fit.covariance
    with np.errstate(divide="ignore", invalid="ignore"):
        columns = {"fitted": cases.response - fit.residuals, "residual": fit.residuals}
        columns |= {"standardised": fit.residuals / fit.scale, "outlier": fit.flagged}
    tables = {
        "coefficients": _inference(design, coefficients, covariance, estimable, fit.freedom),
        "importance": encoded.importance(coefficients),
        "rows": pd.DataFrame(columns, pd.Index(cases.rows + 1, name="row")),
    }
    settings = vars(estimator)
    fitted = Fitted(
        type(estimator).__name__, settings, encoded.encoder, Linear(design, coefficients[:, None]), None, tables
    )
    return replace(fitted, figures={"scale": fit.scale, "objective": fit.objective}, notes=_aliased(design, estimable))


def _inference(
    design: Design, coefficients: Floats, covariance: Floats, estimable: Flags, freedom: int | None
) -> pd.DataFrame:
    """Wald tests and intervals: normal, or t with this `freedom`."""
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


def _odds(log_odds: Any) -> Any:
    return np.exp(np.minimum(log_odds, 700))


def _aliased(design: Design, estimable: Flags) -> tuple[str, ...]:
    names = [name for name, kept in zip(design.names, estimable, strict=True) if not kept]
    return (f"No coefficient for what is constant or repeats earlier terms: {listing(names)}",) if names else ()
