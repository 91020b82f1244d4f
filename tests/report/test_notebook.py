"""The magics in a real IPython kernel, and what results offer to a notebook."""

import os
import sys
from base64 import b64decode
from dataclasses import dataclass

import pytest
from jupyter_client.manager import KernelManager

import vinelang
from vinelang.results.risk import RiskModel

PNG = b"\x89PNG"
PATIENCE = 300


@dataclass
class Cell:
    status: str
    messages: list

    def of(self, *kinds):
        return [each["content"] for each in self.messages if each["msg_type"] in kinds]

    def shown(self, mime="text/plain"):
        return [each["data"][mime] for each in self.of("display_data", "execute_result") if mime in each["data"]]

    @property
    def error(self):
        return "\n".join(line for each in self.of("error") for line in each["traceback"])


@pytest.fixture(scope="module")
def kernel(tmp_path_factory, prices):
    """Runs a cell. The kernel has `prices`, and the magics."""
    folder = tmp_path_factory.mktemp("kernel")
    prices.to_pickle(folder / "prices.pickle")
    manager = KernelManager(connection_file=str(folder / "connection.json"))
    manager.kernel_spec.argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    manager.start_kernel(cwd=folder, env={**os.environ, "IPYTHONDIR": str(folder)})
    client = manager.client()

    def run(code, interrupt_at=None):
        messages = []

        def note(message):
            messages.append(message)
            if interrupt_at and message["content"].get("data", {}).get("text/plain") == interrupt_at:
                manager.interrupt_kernel()

        reply = client.execute_interactive(code, output_hook=note, timeout=PATIENCE, stop_on_error=False)
        return Cell(reply["content"]["status"], messages)

    try:
        client.start_channels()
        client.wait_for_ready(PATIENCE)
        assert run("%load_ext vinelang\nimport pandas\nprices = pandas.read_pickle('prices.pickle')").status == "ok"
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.fixture
def cell(kernel):
    """The kernel with a new session, whose current table holds returns."""
    assert kernel("%vine_reset").status == "ok"
    assert kernel("%%vine -i prices\nr = returns benchmark=SP500").shown() == []
    return kernel


def test_the_session_lasts_and_values_pass_both_ways(cell):
    cell("half = 0.5")
    assert cell("%%vine -i share=half -o model=fit,twice\nfit = covariance sample\nlet twice = share * 2").shown() == []
    expected = "prices.drop(columns='SP500').pct_change().cov()"
    assert cell(f"bool((model.covariance - {expected}).abs().max().max() < 1e-12), twice").shown() == ["(True, 1.0)"]
    assert cell("rows = %vine fit.rows\nrows == vine_session['fit'].rows == len(prices) - 1").shown() == ["True"]
    assert cell("%vine_reset --seed 4\nvine_session.seed, 'fit' in vine_session").shown() == ["(4, False)"]


def test_summaries_are_html_and_pictures_inline(cell):
    done = cell("%%vine\ncovariance sample\nplot covariance(sample)")
    (summary,), (picture,) = done.shown("text/html"), done.shown("image/png")
    assert '<th scope="row" class="text">AAPL</th>' in summary
    assert done.shown()[0].startswith("Risk model: covariance sample")
    assert b64decode(picture).startswith(PNG)
    assert done.of("stream") == []
    assert cell("%%vine --quiet\ncovariance sample\nshow 7").shown() == ["7"]


def test_from_python_a_result_displays_once(cell):
    (page,) = cell("vine_session.run('covariance sample')").shown("text/html")
    assert "Condition number" in page
    assert "data:image/png" in page
    assert len(cell("vine_session.run('plot covariance(sample)')").shown("image/png")) == 1
    assert len(cell("%vine plot covariance(sample)").shown("image/png")) == 1


def test_a_fault_fails_the_cell_with_a_diagnostic_and_no_traceback(cell):
    failed = cell("%%vine\nlet kept = 5\nassert kept > 6")
    assert failed.status == "error"
    assert failed.error.startswith("<cell>:3:1: error: it is not true that kept > 6\n  3 | assert kept > 6\n")
    assert ".py" not in failed.error
    assert cell("%%vine\nshow kept").shown() == ["5"]


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ("-i pirces", "error: Python has no variable `pirces`\n  hint: did you mean `prices`?"),
        ("-o totl", "error: vinelang has no variable `totl`\n  hint: did you mean `total`?"),
        ("-i pandas", "error: cannot take `pandas`"),
    ],
)
def test_a_bad_name_on_the_magic_line(cell, options, error):
    assert cell(f"%%vine {options}\nlet total = 1").error.startswith(error)


def test_a_warning_is_displayed(cell):
    (warning,) = cell("%%vine\nt = transform it - previous").shown("text/html")
    assert 'class="diagnostic warning"' in warning
    assert "the first column, AAPL, is now empty" in warning


def test_progress_is_one_line_that_vanishes(cell):
    code = "%%vine\nbt = backtest portfolio(equal, using=covariance(sample)) window=200 every=year\nshow bt.summary"
    cell("import vinelang.notebook as notebook; notebook._SECONDS_BETWEEN_UPDATES = 0")
    done = cell(code)
    cell("notebook._SECONDS_BETWEEN_UPDATES = 1")
    progress, _summary = done.shown()
    assert progress.startswith("backtest: 1 of ")
    assert done.of("update_display_data")[-1]["data"] == {"text/plain": ""}


def test_an_interrupt_keeps_the_variables(cell):
    cell("import time\n@vine_session.verb\ndef wait():\n    for _ in range(3000): time.sleep(0.1)")
    stopped = cell('%%vine\nlet kept = 5\nshow "now"\nwait', interrupt_at="now")
    assert stopped.error.startswith("error: interrupted")
    assert cell("%%vine\nshow kept").shown() == ["5"]


def test_repr_fits_nothing_and_html_shows_the_fault_of_a_fit(prices, monkeypatch):
    fit = vinelang.run("returns\nfit = covariance mcd", prices=prices.iloc[:4])
    assert 'class="diagnostic error"' in fit._repr_html_()
    monkeypatch.setattr(RiskModel, "fit", lambda self: 1 / 0)
    assert repr(fit) == "<risk model: fit>"


def test_names_stay_text_in_a_notebook(odd_prices, markup):
    page = vinelang.run("returns\ncovariance sample", prices=odd_prices)._repr_html_()
    assert [name for name in markup if name in page] == []
    assert "&lt;script&gt;window.ran=1&lt;/script&gt;" in page


def test_a_host_gets_the_picture_of_a_plot(prices, folder):
    session = vinelang.Session(prices=prices, files=False)
    picture = session.run("returns\nfit = covariance sample\nplot fit")
    assert picture.encoded().startswith(PNG)
    assert b"<svg" in picture.encoded("svg")
    assert "AAPL" in [label.get_text() for label in picture.figure().axes[0].get_yticklabels()]
    assert session.run("p = plot fit") is None
    assert session.run("covariance sample window=p").rows == len(prices) - 1
    assert list(folder.iterdir()) == []
