"""Our side's answers, where they take more than reading a part. Each gets the session and the case's result."""

from collections.abc import Callable

import numpy as np

from vinelang.estimation import settings
from vinelang.estimation.batches import robust_regressions
from vinelang.estimation.marginals import standardise
from vinelang.estimation.partials import edge_problems
from vinelang.estimation.structures import tree_edges, vine_matrix


def part(name: str) -> Callable:
    return lambda _session, result: getattr(result, name)


def column(name: str) -> Callable:
    return lambda _session, table: table[name].sum()


def chances(session, model) -> np.ndarray:
    session["model"] = model
    return session.run('predict model on load("test.csv")')["probability"]


def edge_objectives(estimator: str) -> Callable:
    """The log objective of each regression of a D-vine."""

    def answer(session, _vine) -> np.ndarray:
        x = session["data"].to_numpy()
        variables, _, spread = standardise(x.T)
        matrix, found = vine_matrix(settings.DVine(), list(map(str, range(x.shape[1])))), []
        for tree in range(1, x.shape[1]):
            problems = edge_problems(tree_edges(matrix, tree))
            unit = spread[problems[:, -1]]
            fits = robust_regressions(variables, problems, getattr(settings, estimator)(), 0)
            found += list(fits.objectives * unit ** (2 if estimator == "LTS" else 1))
        return np.log(found)

    return answer


def raw_spread(_session, model) -> float:
    """The log determinant of the MCD's subset, for each column."""
    return model.fit().raw_logdet / len(model.location)


def kept_spread(session, model) -> float:
    kept = session["data"].to_numpy()[model.fit().row_weights > 0]
    return np.linalg.slogdet(np.cov(kept.T)).logabsdet / kept.shape[1]


def scaled_precision(session, network) -> np.ndarray:
    deviations = session["data"].std().to_numpy()
    return network.precision.to_numpy() * np.outer(deviations, deviations)
