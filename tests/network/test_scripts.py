import io
import pickle
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import vinelang
from vinelang.data.graphml import write_graphml
from vinelang.display.network_layout import layout

EXAMPLES = Path(__file__).parents[2] / "examples"
MARKET = "simulate market(assets=8, periods=160)\n"
CHAIN = "simulate sparse_gaussian(2000, 6, shape=chain)\n"


@pytest.fixture(scope="module")
def rows():
    return vinelang.run("simulate sparse_gaussian(120, 8)")


def test_edges_are_named_signed_partial_correlations(rows):
    net = vinelang.run("network rho=0.1", rows=rows)
    precision = net.precision
    assert precision.to_numpy() @ net.covariance.to_numpy() == pytest.approx(np.eye(8), abs=1e-10)
    assert list(net.edges) == ["first", "second", "partial"]
    assert len(net.edges) == (np.count_nonzero(precision) - 8) / 2
    for a, b, partial in net.edges.itertuples(index=False):
        assert partial == pytest.approx(-precision.loc[a, b] / (precision.loc[a, a] * precision.loc[b, b]) ** 0.5)


@pytest.mark.parametrize("choice", ["rho=0.1", "", "rho=cv", "rho=stability", "factors=1", "threshold(0.2)"])
def test_units_do_not_matter(rows, choice):
    one, other = (vinelang.run(f"network {choice}", rows=rows * unit).edges for unit in (1, 100.0 ** np.arange(-4, 4)))
    assert len(one)
    pd.testing.assert_frame_equal(one, other, atol=1e-6)


def test_the_default_takes_wide_and_duplicated_tables(rows):
    for table in (rows.head(5), rows.assign(copy=rows["x1"])):
        assert np.linalg.eigvalsh(vinelang.run("network rho=0.01", rows=table).covariance)[0] > 0
        assert np.linalg.eigvalsh(vinelang.run("network", rows=table).covariance)[0] > 0


def test_a_network_starts_from_the_current_model_and_never_becomes_current():
    assert vinelang.run(MARKET + "covariance ledoit_wolf window=50\nnetwork rho=0").rows == 50
    base = vinelang.run(MARKET + "covariance ledoit_wolf").covariance
    after = vinelang.run(MARKET + "covariance ledoit_wolf\nnetwork rho=0.5\nnetwork rho=0")
    pd.testing.assert_frame_equal(after.covariance, base)


def test_on_rebuilds_the_whole_recipe(rows):
    session = vinelang.Session(a=rows, b=rows.head(60))
    moved = session.run("fit = covariance ledoit_wolf on a\nnetwork using fit on b")
    pd.testing.assert_frame_equal(moved.edges, session.run("network using covariance(ledoit_wolf, on=b)").edges)
    assert session.run("network on b").rows == 60


def test_a_backtest_chooses_rho_anew_in_each_window():
    session = vinelang.Session()
    session.run(MARKET + "net = network\np = portfolio minvar using net")
    weights = session.run("backtest p window=150").weights
    end = session.run("simulate market(assets=8, periods=160)").index[-2].date()
    lone = session.run(f"portfolio minvar using network(window=150, end={end})").weights
    last = weights[weights["date"] == weights["date"].max()].set_index("asset")["weight"]
    assert last.to_numpy() == pytest.approx(lone[last.index].to_numpy())
    assert pickle.loads(pickle.dumps(session["net"].spec)) == session["net"].spec


def test_a_backtest_refuses_a_rho_read_from_all_the_data(fault):
    script = "net = network\np = portfolio minvar using network(rho=net.rho)\nbacktest p window=100"
    assert "look ahead" in fault(MARKET + script)


def test_components_and_the_recursive_model():
    net = vinelang.run("simulate sparse_gaussian(3000, 7, shape=chain, blocks=2)\nnetwork rho=0.15")
    assert net.components.tolist() == [1, 1, 1, 1, 2, 2, 2]
    assert net.chordal
    names = list(net.covariance)
    terms = net.equations.pivot(index="response", columns="term", values="estimate")
    terms = terms.reindex(index=names, columns=[*names, "(noise sd)"]).fillna(0)
    whitening = (np.eye(7) - terms[names].to_numpy()) / terms[["(noise sd)"]].to_numpy()
    assert whitening.T @ whitening == pytest.approx(net.precision.to_numpy())
    assert np.count_nonzero(terms[names]) == len(net.edges)


@pytest.mark.parametrize(
    ("script", "said"),
    [
        (CHAIN + "network rho=1", "The graph is empty"),
        ("simulate sparse_gaussian(degree=0)\nnetwork", "high end of its grid"),
        ("simulate market(4, 5000)\nnetwork rho=aic", "low end of its grid"),
        (MARKET + "network rho=0.01 solver=nesterov(1)", "short of the tolerance"),
        ("simulate sparse_gaussian(60, 40, shape=chain)\nnetwork", "refitted"),
    ],
)
def test_the_summary_says_what_to_beware_of(script, said):
    assert said in " ".join(str(vinelang.run(script)).split())


@pytest.mark.parametrize(
    ("statement", "said"),
    [
        ("network rho=-1", "out of range"),
        ("network rho=ebik", "ebic"),
        ("network threshold(0.1) rho=0.1", "no use for `rho`"),
        ("network zeros=[x1, x2]", "pairs"),
        ("network zeros=[[x1, x1]]", "pairs"),
        ("network zeros=[[x1, x9]]", "x9"),
        ("network factors=6", "fewer factors"),
        ("network colour=sector", "asset attributes"),
        ("network rho=0 window=4", "singular"),
        ("network rho=cv window=8 using covariance(ledoit_wolf)\nnetwork rho=cv(9) window=8", "fewer folds"),
        ("show network(threshold(0.1)).path", "no path"),
        ("show network(rho=0, zeros=[[x1, x2], [x3, x4]]).equations", "not chordal"),
        ("study network() sizes=[1]", "cannot hold 1"),
        ("show study(network(), runs=1).roc", "sparse_gaussian"),
    ],
)
def test_faults_name_their_cause(fault, statement, said):
    assert said in fault(CHAIN + statement + "\nshow 1")


def test_selection_beats_thresholding_the_inverse_on_few_rows():
    models = "a = network\nb = network threshold(0.1, of=precision)\n"
    study = vinelang.run(CHAIN + models + "study a, b data=sparse_gaussian(p=15) sizes=[20, 400] runs=6")
    auc = study.summary["auc"]
    assert auc["b n=20"] + 0.1 < auc["a n=20"] < 0.97 < auc["a n=400"]
    means = study.runs.groupby(["model", "n"])["auc"].mean()
    assert np.trapezoid(study.roc["a n=20"], study.roc.index) == pytest.approx(means["a", 20], abs=0.01)


def test_a_vine_recovers_the_network_among_outliers():
    script = "study network(using=vine()), network() data=sparse_gaussian(200, 20, contamination={}) runs=5"
    clean, dirty = (vinelang.run(script.format(share)).summary["auc"].to_numpy() for share in (0, 0.1))
    assert dirty[0] > clean[1] - 0.05
    assert dirty[1] < dirty[0] - 0.1


def test_graphml_carries_the_edges_and_attributes(folder):
    net = vinelang.run(MARKET + 'net = network rho=stability(limit=0.2)\nsave net to="net.graphml"\nnet')
    graph = nx.read_graphml(folder / "net.graphml")
    assert graph.number_of_edges() == len(net.edges) > 0
    for a, b, partial, frequency in net.edges.itertuples(index=False):
        assert (graph.edges[a, b]["partial"], graph.edges[a, b]["frequency"]) == (partial, frequency)
    assert all(node["name"] == name and node["sector"] for name, node in graph.nodes(data=True))


def test_graphml_keeps_text_as_text():
    names = ['<b>&"é', "=1+1", "bell\a"]
    nodes = pd.DataFrame({"name": ["A", None, "C"], "size": [1.5, np.nan, 2]}, names)
    write_graphml(nodes, pd.DataFrame({"first": names[:1], "second": names[2:]}), stream := io.BytesIO())
    graph = nx.parse_graphml(stream.getvalue())
    assert list(graph.edges) == [(names[0], "bell\\x07")]
    assert graph.nodes["=1+1"] == {"name": "=1+1"}


@pytest.mark.parametrize("size", [8, 30])
def test_the_layout_shows_groups_and_keeps_nodes_apart(size):
    rng, group = np.random.default_rng(0), np.repeat(np.arange(4), size)
    chance = np.where(group[:, None] == group, 0.6, 0.01)
    links = np.triu(rng.random(chance.shape) < chance, 1) * chance
    places = layout(links + links.T, 0.03)
    apart = np.linalg.norm(places[:, None] - places, axis=2) + 9 * np.eye(len(group))
    assert (group[apart.argmin(1)] == group).mean() > 0.95
    assert apart.min() > 0.025
    assert (places == layout(links + links.T, 0.03)).all()


@pytest.mark.parametrize(
    ("script", "text"),
    [
        (MARKET + "plot network(rho=1)", "0 edges"),
        (MARKET + "plot network(rho=cv) kind=path", "cv"),
        ("simulate market(1, 50)\nplot network()", "0 edges"),
        ("simulate market(2, 50)\nplot network(rho=0)", "1 edge"),
        ("plot study(network(), data=sparse_gaussian(p=6), runs=2)", "false positive rate"),
    ],
)
def test_pictures(folder, script, text):
    vinelang.run(script + ' to="picture.svg"')
    assert text in (folder / "picture.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "files", "picture"),
    [
        ("recovery", {}, "auc"),
        *(
            pytest.param(*case, marks=pytest.mark.realdata)
            for case in [
                ("rates", {"swaps": "usd_swaps_daily.csv", "zeros": "treasury_zero_daily.csv.gz"}, "forwards"),
                ("currencies", {"rates": "fx_per_usd_daily.csv.gz"}, "currencies"),
                ("hedge_funds", {"strategies": "edhec_monthly.csv"}, "hedge_funds"),
                ("stocks", {"prices": "thesis20_weekly.csv", "sectors": "thesis20_sectors.csv"}, "stocks"),
            ]
        ),
    ],
)
def test_examples(request, cli, folder, name, files, picture):
    settings = [f"{key}={request.getfixturevalue('real_data') / file}" for key, file in files.items()] or ["runs=1"]
    script = (EXAMPLES / f"network_{name}.vine").read_text(encoding="utf-8")
    status, _, errors = cli(script, *(f"--set={setting}" for setting in settings))
    assert status == 0, errors
    assert (folder / f"{picture}.png").stat().st_size > 10_000
