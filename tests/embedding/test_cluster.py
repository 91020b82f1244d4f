"""Work on a Dask cluster of two worker processes on loopback."""

import gc
import socket
import time

import pandas as pd
import pytest
from distributed import Client, LocalCluster, get_task_stream
from distributed.utils import LoopRunner
from sklearn.covariance import OAS

import vinelang

BACKTEST = """
simulate market(assets=6, periods=140)
robust = portfolio minvar target=equal using vine(selected)
slow = portfolio minvar max_turnover=5% using covariance(sample)
host = portfolio minvar using oas
backtest robust, slow, host window=100 cost=10bp
"""
FOLDS = "simulate annuities(400)\nvalidate classify(lapse ~ ., using=c45), classify(lapse ~ ., using=logistic) folds=3"
STUDY = "study covariance(sample), covariance(ledoit_wolf) data=barrow_wheel(60, 3) runs=5"


def loopback_cluster(**settings):
    status_page = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return LocalCluster(
        host="127.0.0.1",
        scheduler_kwargs=status_page,
        worker_dashboard_address="127.0.0.1:0",
        threads_per_worker=1,
        silence_logs=50,
        **settings,
    )


@pytest.fixture(scope="module")
def address():
    with loopback_cluster(n_workers=2) as cluster:
        yield cluster.scheduler_address
        gc.collect()  # closes the sessions that were left open


@pytest.mark.parametrize(("script", "part"), [(BACKTEST, "weights"), (FOLDS, "predictions"), (STUDY, "runs")])
def test_a_cluster_gives_the_very_result_of_one_thread(address, script, part):
    alone = getattr(vinelang.run(script, jobs=1, oas=OAS()), part)
    with Client(address, set_as_default=False) as client, get_task_stream(client) as stream:
        spread = getattr(vinelang.run(script, cluster=address, oas=OAS()), part)
    assert len({task["worker"] for task in stream.data}) == 2
    alone, spread = (each.drop(columns="seconds", errors="ignore") for each in (alone, spread))
    pd.testing.assert_frame_equal(spread, alone, check_exact=True)


def test_the_command_line_takes_a_cluster(cli, address, folder):
    script = "simulate market(4, 130)\nportfolio minvar using covariance(sample)\nbt = backtest window=100\n"
    assert cli(script + 'save bt.returns to="a.csv"', "--jobs", "1")[0] == 0
    assert cli(script + 'save bt.returns to="b.csv"', "--cluster", address)[0] == 0
    assert (folder / "a.csv").read_bytes() == (folder / "b.csv").read_bytes()


def test_a_fault_on_a_worker_reads_as_it_does_here(address, fault):
    script = "study covariance(sample) data=barrow_wheel(30, 3) sizes=[3, 30] runs=4"
    assert fault(script, cluster=address) == fault(script, jobs=1)


def test_a_hosts_own_client_is_used_and_left_open(address):
    with Client(address, set_as_default=False) as client:
        with vinelang.Session(cluster=client) as session:
            assert len(session.run(STUDY).summary) == 3
        assert client.submit(abs, -1).result() == 1


def test_a_forgotten_session_leaves_without_blocking_whoever_collects_it(address):
    session = vinelang.Session(cluster=address)
    client = session._cluster._client
    with LoopRunner._lock:  # as while another client starts
        del session
        gc.collect()
    deadline = time.monotonic() + 60
    while client.status != "closed" and time.monotonic() < deadline:
        time.sleep(0.05)
    assert client.status == "closed"


def test_a_closed_port_is_a_clear_error_before_any_work(cli, folder):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        closed = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        status, out, err = cli('simulate market\nsave to="a.csv"', "--cluster", closed)
    assert (status, out) == (1, "")
    assert f"no Dask scheduler answers at {closed}" in err
    assert not (folder / "a.csv").exists()


def test_a_cluster_without_workers_does_not_hang(fault, monkeypatch):
    monkeypatch.setattr("vinelang.cluster._SECONDS_WITHOUT_WORKERS", 0.2)
    with loopback_cluster(n_workers=0) as cluster:
        assert "has no workers" in fault(STUDY, cluster=cluster.scheduler_address)


@pytest.mark.parametrize("given", ["", "nonsense://127.0.0.1:1", "127.0.0.1:port"])
def test_an_address_that_is_none(fault, given):
    assert "address" in fault("show 1", cluster=given)
