"""The REPL as a user meets it: a process in a pseudo-terminal."""

import re
import stat
import subprocess
import sys

from vinelang.cli.main import main

START = 'load "prices.csv"\nreturns benchmark=SP500'


def pasted(text):
    return f"\x1b[200~{text}\x1b[201~"


def test_completion_colours_and_the_signature(console):
    repl = console()
    repl.type('lo\t "pri\t', then=r'vine> load "prices.csv"$')
    row = repl.screen.buffer[repl.screen.cursor.y]
    assert (row[6].fg, row[13].fg) == ("blue", "green")
    repl.enter("")
    repl.enter("r = returns bench\tSP\t")
    assert "vine> r = returns benchmark=SP500" in repl.text
    repl.type("vine est\t", then=r"estimator: The regression on each edge")
    assert "vine structure estimator=LTS refine=true" in repl.text
    repl.type("\t", then=r"OLS +Ordinary least squares")
    repl.type("\t\t\r r", then=r"vine> vine estimator=MM r$")  # Enter takes the choice, and does not run the line
    repl.type("\x03")
    repl.wait_for_prompt()
    assert repl.leave() == 0


def test_statements_of_several_lines_and_errors(console):
    repl = console()
    repl.type("def twice(x) {\r", then=r"^  \.\.\.$")
    repl.type("let y = x +\r", then=r"let y = x \+\n  \.\.\.$")
    repl.type("x\r", then=r"^  \.\.\.     x\n")
    repl.enter("return y\r}")
    assert "  ...   return y\n  ... }" in repl.text
    repl.enter("let kept = twice(\r21)")
    repl.enter("show kept,\x1b\rkept + 1")
    assert "\n42\n43\n" in repl.text
    repl.enter("show kpet")
    assert "1 | show kpet\n    |      ^^^^\n  hint: did you mean `kept`?" in repl.text
    repl.enter(pasted("for i in [1, 2] {\n\n  show kept *\n    i\n}\n:vars"))
    assert re.search(r"\n42\n84\nkept +number +42\n", repl.text)
    repl.enter("show kept\r  * 3")  # pasted in a terminal that does not mark pastes
    assert "\n126\n" in repl.text
    repl.enter("let part = 1")
    repl.enter("t = simulate market(3, 50)")
    repl.enter("  seed=3")  # Enter has run the line above, and this one goes on with it
    repl.enter(":script")
    assert "let part = 1\nt = simulate market(3, 50)\n  seed=3\nvine>" in repl.text
    assert repl.leave("exit\r") == 0


def test_ctrl_c_in_a_backtest_keeps_the_session(console, desk, capsys):
    repl = console("--seed", "7", "--jobs", "2")
    repl.enter(pasted("m = simulate market(assets=30, periods=3000)\np = portfolio minvar\nlet kept = 42"))
    repl.type("bt = backtest p window=200\r", then=r"backtest .* \d+/2800")
    repl.type("\x03", then="Interrupted")
    repl.wait_for_prompt()
    assert not repl.screen.cursor.hidden
    repl.enter("\x0c:vars")
    assert re.findall(r"^(\w+)  ", repl.text, re.MULTILINE) == ["m", "p", "kept"]
    repl.enter("bt = backtest p window=200 every=1400")
    repl.enter('save bt.summary to="summary.csv"')
    repl.enter(":save study")
    assert "Run it with: vinelang run study.vine --seed 7" in repl.text
    assert repl.leave("quit\r") == 0
    at_the_prompt = (desk / "summary.csv").read_text()
    (desk / "summary.csv").unlink()
    assert main(["run", "study.vine", "--seed", "7"]) == 0
    assert (desk / "summary.csv").read_text() == at_the_prompt


def test_ctrl_c_while_compiling(console, desk, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(desk / ".kernels"))
    repl = console()
    repl.enter(pasted(f"{START}\nfit = network rho=0.1"))
    repl.type("\x0cshow fit.precision[KO, KO]\r", then="Compiling")
    repl.type("\x03", then="Interrupted")
    repl.wait_for_prompt()
    repl.enter("show fit.gap < 0.001")
    assert "\ntrue\n" in repl.text


def test_run_i_saving_over_a_file_and_history(console, desk):
    (desk / "job.vine").write_text("let a = 1\nassert a == 2\nlet b = 2")
    repl = console("run", "-i", "job.vine")
    assert "it is not true that a == 2" in repl.text
    repl.enter("let c = a + 10")
    repl.type(":save job.vine\r", then=r"that succeeded\? \[y/N\]")
    repl.enter("")
    assert "let b" in (desk / "job.vine").read_text()
    repl.type("\x0c:save job.vine\r")
    repl.wait_until(lambda: repl.line.endswith("[y/N]"))
    repl.enter("y")
    assert (desk / "job.vine").read_text() == "let a = 1\nlet c = a + 10\n"
    assert repl.leave() == 0
    assert stat.S_IMODE((desk / ".state" / "history").stat().st_mode) == 0o600
    console().type("let\x1b[A", then=r"vine> let c = a \+ 10")


def test_a_name_with_escape_codes_stays_text(console, desk):
    (desk / "odd.csv").write_text('"x\x1b]0;owned\x07",xy\n1,2\n3,5\n')
    repl = console()
    repl.enter('t = load "odd.csv"')
    repl.type("select x\t", then=r"xy +column")
    repl.type("\t", then="vine> select `x")
    repl.enter("\r")
    repl.enter(":script")
    assert "Table of odd.csv: 2 rows by 1 column" in repl.text
    assert b"\x1b]0" not in repl.raw


def test_the_prompt_needs_no_numerical_library():
    code = (
        "import sys, vinelang.cli.main, vinelang.cli.repl.loop, vinelang.cli.repl.prompt;"
        "print({'numpy', 'pandas', 'numba', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"
