"""The report in headless Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        (pytest.fail if os.environ.get("VINELANG_NEEDS_BROWSER") else pytest.skip)("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@pytest.fixture
def opened(browser, desk):
    """Open out.html. Returns the page, the addresses that it asked for, and the browser's complaints."""

    def open_page(width):
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto((desk / "out.html").as_uri(), timeout=120_000)
        return page, [url for url in requests if not url.startswith("data:")], complaints

    return open_page


def test_the_page_is_whole_asks_for_nothing_and_keeps_names_as_text(report, opened, desk, markup, odd_prices):
    file = "<i>&'.csv"
    odd_prices.to_csv(file)
    comments = "\n\n".join(f"# {text}" for text in markup)
    report(
        f'{comments}\nparam note = "a"\nload "{file}"\nreturns\ncovariance sample  # {markup[0]}\n'
        f"show note\nshow `{markup[1]}`",
        *("--set", f"note={markup[1]}"),
    )
    page, requests, complaints = opened(1200)
    assert (requests, complaints) == ([(desk / "out.html").as_uri()], [])
    assert page.evaluate("window.ran") is None
    assert page.locator("script, b, i, [onerror], [href]:not([href^='#'], [href^='data:'])").count() == 0
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 500)") == [True] * 3
    assert page.title() == markup[0]
    assert page.locator("p.prose").all_text_contents() == markup[1:]
    assert page.locator(".grid thead").first.locator("th").all_text_contents() == ["date", *markup]
    assert page.locator(".grid tbody").nth(2).locator("th").all_text_contents() == markup
    assert page.locator("#read td").nth(3).text_content() == file
    assert page.locator("mark").text_content() == f"set to {markup[1]}"


def test_the_policy_stops_a_script_and_a_picture_from_outside(report, opened, desk):
    (desk / "beside.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>')
    added = '<main><script>window.ran = 1</script><img src="beside.svg">'
    (desk / "out.html").write_text(report("show 1").replace("<main>", added), encoding="utf-8")
    page, _, _ = opened(1200)
    assert page.evaluate("[window.ran, document.images[0].naturalWidth]") == [None, 0]


def test_it_fits_a_phone_and_a_sheet_of_paper(report, opened):
    report(f"# {'long' * 60}\nm = simulate market(24, 60)\nshow covariance(sample).covariance\nshow 1  # {'x' * 200}")
    phone, _, _ = opened(360)
    assert phone.evaluate("document.documentElement.scrollWidth") == 360
    paper, _, _ = opened(688)  # A4 within the page's margins
    paper.emulate_media(media="print")
    assert paper.evaluate("document.documentElement.scrollWidth") == 688
    assert paper.locator("tbody td:not(.files td)").count() == 24 * 24
