"""What a report holds, and what it may replace."""

import hashlib
import html
import os
import re
import shlex
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import vinelang
from vinelang.cli import report_page
from vinelang.cli.main import main
from vinelang.results.risk import RiskModel

RETURNS = 'p = load "prices.csv"\nr = returns benchmark=SP500\n'


def text_of(page):
    return html.unescape(re.sub(r"<[^>]*>", "", page.partition("<body")[2].replace("</td>", " ")))


def files_of(page, table):
    rows = re.search(rf'id="{table}">.*?</table>', page, re.S).group()
    return re.findall(r'<tr><td>(.*?)</td><td class="size">(.*?)</td><td class="hash">(.*?)</td>', rows)


def fingerprint(name, content=None):
    content = Path(name).read_bytes() if content is None else content
    return name, f"{len(content):,}", hashlib.sha256(content).hexdigest()


def test_comments_statements_and_results_stand_in_order(report):
    code = '# My study\n\n# First\n# words.\nlet a = "#1"  # beside\n## Part two\n'
    code += "for k in [7, 8] {\n  show k * 11\n}\n# End"
    page = report(code)
    assert "<title>My study</title>" in page
    assert '<h2 class="prose">Part two</h2>' in page
    pieces = [
        "First words.",
        'let a = "#1"  # beside',
        "Part two",
        "for k in [7, 8] {\n  show k * 11\n}",
        "7788",
        "End",
    ]
    assert re.search(r"\s*".join(map(re.escape, pieces)), text_of(page))


def test_shown_words_are_prose_and_stand_once(report):
    page = report('show "Said once."')
    assert page.count("Said once.") == page.count('<p class="prose">Said once.</p>') == 1


def test_cells_read_as_in_the_terminal(cli, desk):
    _, out, _ = cli(RETURNS + "show covariance(sample).location", "--report", "out.html")
    rows = re.findall(r'<th scope="row"[^>]*>(.*?)</th><td>(.*?)</td>', (desk / "out.html").read_text("utf-8"))
    assert [list(row) for row in rows] == [line.split() for line in out.splitlines()[1:]]
    assert len(rows) == 4


@pytest.mark.parametrize(
    ("code", "pictures"),
    [
        ("covariance sample", 1),
        ("c = covariance sample", 0),
        ("c = covariance sample\nshow c\nshow c", 1),
        ('c = covariance sample\nshow c\nplot c to="c.svg"', 1),
        ("c = covariance sample\nshow c.location\nplot c.location", 1),
        ("e = portfolio equal using covariance(sample)\nshow e\nplot e kind=risk_contributions", 2),
        ("select -KO\nselect -XOM", 1),
        ("show 1, [2]\nhelp vine", 0),
    ],
)
def test_each_shown_result_has_its_picture_once(report, code, pictures):
    assert report(RETURNS + code).count("<img ") == pictures


def test_a_plot_without_a_file_goes_only_into_the_report(cli, desk):
    status, out, err = cli(RETURNS + "plot covariance(sample)", "--report", "out.html")
    assert (status, out, err) == (0, "", "The report is in out.html\n")
    assert sorted(each.name for each in desk.iterdir()) == ["job.vine", "out.html", "prices.csv", "sectors.csv"]


def test_a_picture_that_fails_does_not_fail_the_report(report, monkeypatch):
    monkeypatch.setattr(RiskModel, "draw_correlation", lambda self, figure: 1 / 0)
    text = text_of(report(RETURNS + "covariance sample"))
    assert "Condition number" in text
    assert "could not be drawn" in text


def test_quiet_changes_the_terminal_and_not_the_page(cli, desk):
    code = RETURNS + 'for k in [1, 2] {\n  summarize n=count() * k\n  show "asked"\n}\nhelp abs'
    pages = []
    for arguments in ([], ["--quiet"]):
        printed = cli(code, *arguments, "--report", "out.html")[1]
        assert printed == cli(code, *arguments)[1]
        pages.append((desk / "out.html").read_text("utf-8").partition("<main>")[2])
    assert pages[0] == pages[1]
    assert ">2034<" in pages[1]


def test_what_is_left_out_is_stated(report, monkeypatch):
    monkeypatch.setattr(report_page, "MOST_UNASKED_PICTURES", 0)
    page = report("m = simulate market(130, 300)\ncovariance sample\nfor k in seq(1, 250) { show k }")
    assert page.count('<th scope="row"') == report_page.MOST_ROWS + 1
    for note in ("130 rows by 2 columns in all", "50 more left out", "use `plot` for the others"):
        assert note in text_of(page)


def test_records_appear_no_more_than_in_the_terminal(cli, desk):
    pd.DataFrame({"name": [f"person{row}x" for row in range(90)], "age": np.arange(90)}).to_csv(
        "people.csv", index=False
    )
    _, out, _ = cli('load "people.csv"\nshow name', "--report", "out.html")
    page = (desk / "out.html").read_text("utf-8")
    assert re.findall(r"person\d+x", page) == re.findall(r"person\d+x", out) != []
    assert "<img " not in page


def test_a_warning_stands_under_its_statement(cli, desk):
    _, _, err = cli('p = load "prices.csv"\nr = transform it - previous\nshow "after"', "--report", "out.html")
    warning = re.search(r"job.vine:2:\d+: warning: .*", err).group()
    text = text_of((desk / "out.html").read_text("utf-8"))
    assert text.index("r = transform") < text.index(warning) < text.index("after")


def test_the_command_on_the_page_gives_the_page_again(report, desk):
    code = 'param n = 3\nparam note = "none"\nm = simulate market(n, 60)\nshow mean(m.benchmark), note'
    page = report(code, "--set", "n=4", "--set", "note=it's $5", "--seed", "9")
    command = shlex.split(html.unescape(re.search(r'id="command">(.*?)</pre>', page).group(1)))
    (desk / "out.html").unlink()
    assert main(command[1:]) == 0
    assert (desk / "out.html").read_text("utf-8").partition("<main>")[2] == page.partition("<main>")[2]
    assert report(code, "--set", "n=4").count(re.search(r'class="line">(-?0\.\d+)', page).group(1)) == 0
    for fact in ("param n = 3  set to 4", f"vinelang {vinelang.__version__}", f"numpy {np.__version__}"):
        assert fact in text_of(page)


def test_inputs_are_hashed_as_they_were_read(report, desk, prices):
    (desk / "parts").mkdir()
    for name in ("AAPL", "KO"):
        prices[[name]].to_csv(f"parts/{name}.csv")
    (desk / "mine.vine").write_bytes(b"\xef\xbb\xbflet two = 2\r\n")
    before = [fingerprint(name) for name in ("mine.vine", "prices.csv", "parts/AAPL.csv", "parts/KO.csv")]
    code = (
        'use "mine.vine"\na = load "prices.csv"\nb = load "parts/*.csv"\nsave b to="prices.csv"\nc = load "prices.csv"'
    )
    page = report(code)
    assert files_of(page, "read") == [fingerprint("job.vine"), *before]
    assert files_of(page, "written") == [fingerprint("prices.csv")] != [before[1]]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes here")
def test_a_pipe_is_hashed_and_still_read(report, desk):
    os.mkfifo("pipe")
    content = b"x,y\n1,20\n3,400\n"
    threading.Thread(target=(desk / "pipe").write_bytes, args=[content], daemon=True).start()
    page = report('t = load "pipe"\nshow sum(y)')
    assert files_of(page, "read")[1:] == [fingerprint("pipe", content)]
    assert '"line">420<' in page


def test_the_home_folder_is_not_named(report, desk, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(desk))
    code = 'param file = "none"\nload file\nplot'
    whole = report(code, "--set", f"file={desk}/prices.csv")
    assert desk.name not in whole
    assert "Table of ~/prices.csv" in whole


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("nowhere/out.html", 'there is no folder "nowhere"'),
        ("out.pdf", "end its name in .html"),
        ("folder.html", "not an ordinary file"),
        ("script.html", "the report would replace it"),
        ("data.html", "the report would replace it"),
    ],
)
def test_a_bad_place_is_refused_before_any_work(cli, desk, name, complaint):
    (desk / "folder.html").mkdir()
    (desk / "script.html").symlink_to("job.vine")
    (desk / "data.html").write_text("x\n1\n")
    code = 'show "started"\nload "d*.html"'
    status, out, err = cli(code, "--report", name)
    assert (status, out) == (1, "")
    assert complaint in err
    assert ((desk / "job.vine").read_text(), (desk / "data.html").read_text()) == (code, "x\n1\n")


def test_a_failed_run_keeps_the_good_report(report, cli, desk):
    good = report("show 1")
    assert cli("shwo 1", "--report", "out.html")[0] == 1
    assert not (desk / "out.failed.html").exists()
    status, _, err = cli('show "so far"\nassert 1 > 2\nshow "never"', "--report", "out.html")
    assert status == 1
    assert "out.failed.html" in err
    assert (desk / "out.html").read_text("utf-8") == good
    failed = (desk / "out.failed.html").read_text("utf-8")
    assert "<title>Failed: " in failed
    assert re.search("incomplete.*line 2.*so far.*not true that 1 > 2.*1 more statement", text_of(failed), re.S)
    assert "never" not in failed


def test_the_home_folder_is_not_named_in_pictures(report, desk, monkeypatch):
    monkeypatch.setattr(RiskModel, "draw_correlation", lambda self, figure: figure.suptitle(self.table.origin))
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(desk))
    code = 'p = load "{}/prices.csv"\nr = returns\nplot covariance(sample)'
    whole, short, other = (re.search("<img .*?>", report(code.format(place))).group() for place in (desk, "~", "."))
    assert whole == short != other
