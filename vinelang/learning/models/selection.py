"""The group lasso behind a formula: as a model, and as a screen of terms for another."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from vinelang.learning.formula import Terms
from vinelang.learning.group_lasso import GroupLassoFit, Problem, fit_group_lasso
from vinelang.learning.models.cases import Target
from vinelang.learning.models.fitted import Fitted
from vinelang.learning.models.linear import Encoded, odds_of
from vinelang.learning.tuning import Rule, stratified_splits


def group_lasso_of(
    encoded: Encoded, levels: Sequence[float] | None, rule: Rule, seed: int, jobs: int, event: int = 1
) -> GroupLassoFit:
    cases = encoded.cases
    labels = (cases.response == event).astype(np.int64)
    problem = Problem(encoded.matrix, encoded.design.starts, labels, cases.weights, encoded.offset)
    splits = stratified_splits(labels, cases.groups, rule.folds, seed)
    return fit_group_lasso(problem, levels, rule, splits=splits, jobs=jobs)


def kept_terms(encoded: Encoded, fit: GroupLassoFit) -> list[str]:
    names = encoded.encoder.terms.names
    return [name for name, kept in zip(names, fit.kept(encoded.design.starts), strict=True) if kept]


def selection_tables(terms: Terms, kept: Sequence[str]) -> dict[str, pd.DataFrame]:
    return {
        "selected": pd.DataFrame({"term": [name for name in terms.names if name in kept]}, dtype="str"),
        "dropped": pd.DataFrame({"term": [name for name in terms.names if name not in kept]}, dtype="str"),
    }


def group_lasso_model(encoded: Encoded, target: Target, fit: GroupLassoFit) -> Fitted:
    design, terms = encoded.design, encoded.encoder.terms
    estimates = design.uncentring @ fit.coefficients
    tables = {
        "coefficients": pd.DataFrame({"term": design.names, "estimate": estimates, "odds_ratio": odds_of(estimates)}),
        "path": pd.DataFrame(encoded.spreads(fit.path.T).T, pd.Index(fit.lambdas, name="lambda"), terms.names),
        **selection_tables(terms, kept_terms(encoded, fit)),
        **({} if fit.tuning is None else {"tuning": fit.tuning.table}),
    }
    return encoded.fitted("group_lasso", fit.coefficients, tables, settings={"lambda": fit.level}, target=target)
