from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import mutual_info_score
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from vinelang.learning.bayes.discretising import supervised_cuts
from vinelang.learning.classifiers import fit_classifier, trial_probabilities


@pytest.fixture
def chain(dataset):
    """Given the class, each of four columns leans on the one before. A fifth leans on the class alone."""
    random = np.random.default_rng(0)
    labels = random.integers(2, size=3000)
    columns = [random.binomial(2, 0.3 + 0.4 * labels)]
    for _ in range(3):
        columns.append(np.where(random.random(3000) < 0.6, (columns[-1] + labels) % 3, random.integers(3, size=3000)))
    return dataset([*columns, random.binomial(2, 0.4 + 0.2 * labels)], labels, (3,) * 5)


def links(data, vocabulary, score):
    edges = fit_classifier("tan", data, seed=0, score=score).tables(vocabulary(data))["edges"]
    return {frozenset(pair): weight for *pair, weight in edges.itertuples(index=False)}


def test_naive_bayes_is_scikit_learns_on_levels_and_on_numbers(chain, dataset):
    numbers = dataset(np.random.default_rng(0).normal(chain.labels, 1 + chain.labels, (2, 3000)), chain.labels)
    for data, peer, tolerance in ((chain, CategoricalNB(), 1e-5), (numbers, GaussianNB(), 2e-3)):
        expected = peer.fit(data.values, data.labels).predict_proba(data.values)
        found = fit_classifier("naive_bayes", data, seed=0).probabilities(data.values)
        np.testing.assert_allclose(found, expected, atol=tolerance)


def test_the_tables_give_the_prediction_by_hand(chain, vocabulary):
    row = {f"x{place}": "abc"[int(code)] for place, code in enumerate(chain.values[0])}
    given = {"", *(f"{name}: {level}" for name, level in row.items())}
    for name in ("naive_bayes", "tan"):
        model = fit_classifier(name, chain, seed=0)
        table = model.tables(vocabulary(chain))["tables"]
        factors = table[[row.get(key[0], "") == key[-1] and set(key[1:-1]) <= given for key in table.index]].prod()
        np.testing.assert_allclose(model.probabilities(chain.values[:1])[0], factors / factors.sum(), atol=1e-8)


def test_tan_spans_the_greatest_conditional_information(chain, vocabulary):
    graph = nx.Graph()
    for first, second in combinations(range(5), 2):
        groups = [chain.values[chain.labels == label] for label in (0, 1)]
        weight = sum(len(rows) * mutual_info_score(*rows[:, [first, second]].T.astype(int)) for rows in groups) / 3000
        graph.add_edge(f"x{first}", f"x{second}", weight=weight)
    expected = {frozenset(pair): weight for *pair, weight in nx.maximum_spanning_tree(graph).edges(data="weight")}
    assert links(chain, vocabulary, "entropy") == pytest.approx(expected)


def test_a_penalised_score_keeps_only_the_true_links(chain, vocabulary):
    assert set(links(chain, vocabulary, "mdl")) == {frozenset((f"x{place}", f"x{place + 1}")) for place in range(3)}


def test_tan_sums_over_missing_values(chain):
    model = fit_classifier("tan", chain, seed=0)
    joint = np.zeros(2)
    for second, third in np.ndindex(3, 3):
        codes = [2, second, third, 1, 0, 0]
        factors = [rates[:, codes[model.parents[place]], codes[place]] for place, rates in enumerate(model.rates)]
        joint += model.prior * np.prod(factors, axis=0)
    np.testing.assert_allclose(model.probabilities(np.array([[2, np.nan, np.nan, 1, 0]]))[0], joint / joint.sum())


def test_cuts_fall_where_the_rate_changes_and_nowhere_in_noise(dataset):
    random = np.random.default_rng(0)
    x, noise = random.random((2, 4000))
    data = dataset([x, noise], random.random(4000) < np.where((x > 0.3) & (x < 0.7), 0.8, 0.2))
    assert supervised_cuts(data, 0) == pytest.approx([0.3, 0.7], abs=0.01)
    assert not len(supervised_cuts(data, 1))


def test_knn_votes_as_scikit_learn_on_scaled_columns(mixed):
    data, fresh = mixed(gaps=0), mixed(gaps=0, seed=1)

    def embedded(values):
        indicators = [np.eye(5)[values[:, column].astype(int)] / np.sqrt(2) for column in (1, 3)]
        return np.hstack([values[:, [0, 2]] / (2 * data.values[:, [0, 2]].std(axis=0)), *indicators])

    model = fit_classifier("knn", data, seed=0, k=7)
    votes = KNeighborsClassifier(7).fit(embedded(data.values), data.labels).predict_proba(embedded(fresh.values))
    expected = (1 - model.blend) * votes + model.blend * model.prior
    np.testing.assert_allclose(model.probabilities(fresh.values), expected, atol=1e-8)


def test_knn_hears_every_tied_row_when_rows_are_sorted_by_outcome(dataset):
    data = dataset([np.arange(1000) % 2], np.arange(1000) >= 700, (2,))
    assert fit_classifier("knn", data, seed=0).probabilities(np.zeros((1, 1)))[0, 1] == pytest.approx(0.3, abs=0.001)


def test_knn_skips_no_neighbour_among_rows_with_gaps(dataset):
    random = np.random.default_rng(3)
    columns = np.vstack([random.normal(size=(2, 3000)), random.integers(4, size=3000)])
    columns[random.random(columns.shape) < 0.01] = np.nan
    data, queries = dataset(columns[:, 200:], random.integers(3, size=2800), (0, 0, 4)), columns[:, :200].T
    numbers, codes = data.values[:, :2], data.values[:, 2]
    points, own = ((each - np.nanmean(numbers, 0)) / (2 * np.nanstd(numbers, 0)) for each in (numbers, queries[:, :2]))
    squares = np.where(np.isnan(points), own[:, None] ** 2 + 0.25, (points - own[:, None]) ** 2)
    differs = codes != queries[:, 2:]
    differs = np.where(np.isnan(codes), differs[:, ~np.isnan(codes)].mean(axis=1, keepdims=True), differs)
    distances = np.nansum(squares, axis=2) + differs * ~np.isnan(queries[:, 2:])
    ks = (5, 90, 20)
    for k, trial in zip(ks, trial_probabilities("knn", data, queries, [{"k": k} for k in ks], 0), strict=True):
        votes = (distances <= np.sort(distances)[:, [k - 1]] * (1 + 1e-5)) @ np.eye(3)[data.labels]
        model = fit_classifier("knn", data, seed=0, k=k)
        expected = (1 - model.blend) * votes / votes.sum(axis=1, keepdims=True) + model.blend * model.prior
        np.testing.assert_allclose(model.probabilities(queries), expected, atol=1e-8)
        np.testing.assert_allclose(trial, expected, atol=1e-8)
