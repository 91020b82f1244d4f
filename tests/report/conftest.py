import pandas as pd
import pytest

MARKUP = [
    "<script>window.ran=1</script>",
    '"><img src=x onerror=window.ran=1>',
    "</td></style><b>bold</b>",
    "$a_1$ &amp; <!--",
]


@pytest.fixture
def markup():
    """Names that look like HTML."""
    return MARKUP


@pytest.fixture
def odd_prices(prices):
    return pd.DataFrame(prices.iloc[:120, :4].to_numpy(), prices.index[:120], MARKUP)


@pytest.fixture
def report(cli, desk):
    """Run a script that must succeed under `--report`, and return the page."""

    def run(code, *arguments):
        status, _, err = cli(code, "--report", "out.html", *arguments)
        assert status == 0, err
        return (desk / "out.html").read_text("utf-8")

    return run
