"""What the REPL does with its entries, here piped in."""

import base64
import io
import re
import stat
import sys
import textwrap
from pathlib import Path

import pytest

import vinelang
from vinelang.cli.main import main
from vinelang.cli.repl.interrupts import Interrupts
from vinelang.cli.repl.loop import interact
from vinelang.cli.terminal import Terminal
from vinelang.cli.viewing import show_picture
from vinelang.results.risk import RiskModel
from vinelang.runtime.manual import KEYWORDS
from vinelang.verbs import LIBRARY

START = 'p = load "prices.csv"\nr = returns benchmark=SP500\n'


def test_piped_input_goes_on_after_an_error_and_says_so_in_its_status(piped):
    assert piped("let x = 1 +\n\n  # why\n  2\nshow x\nexit\nshow 4") == (0, "3\n", "")
    status, out, err = piped("let x = 3\nshow y\nshow [x,\n1]\n")
    assert (status, out) == (1, "[3, 1]\n")
    assert "1 | show y" in err


def test_a_variable_comes_before_a_word_of_habit(piped):
    assert piped("let q = 5\nq\nshow 6\n:q\nshow 7")[1] == "5\n6\n"


def test_a_block_that_fails_is_undone(piped, folder):
    _, out, _ = piped("let x = 0\nfor i in [1, 2] {\n  let x = i\n  assert i < 2\n}\nshow x\nhelp abs\n:save s")
    assert out.startswith("0\n")
    assert (folder / "s.vine").read_text() == "let x = 0\nshow x\n"


def test_a_fault_of_ours_ends_nothing_and_moves_no_current_value(piped, desk, monkeypatch):
    monkeypatch.setattr(RiskModel, "compute", lambda _self: 1 / 0)
    _, out, err = piped(f"{START}first = covariance sample\ncovariance ledoit_wolf\n:vars")
    assert "ZeroDivisionError" in err
    assert re.search(r"\(current\) +risk model +first", out)


def test_listing_variables_fits_nothing(piped, desk, monkeypatch):
    monkeypatch.setattr(RiskModel, "fit", lambda _self: pytest.fail("a fit was started"))
    status, out, _ = piped(f"{START}fit = vine D\nflags = outliers\ndef f(a, b=2) {{ show a }}\nvars")
    assert status == 0
    assert re.search(r"fit +risk model +vine D\nflags +result table +outliers\n", out)
    assert "f(a, b=2" in out


def test_a_saved_script_carries_its_settings_and_finds_its_files(piped, folder, capsys):
    for name in ("jobs", "out"):
        (folder / name).mkdir()
    (folder / "jobs" / "lib.vine").write_text("param scale = 1\ndef scaled(x) { return x * scale }")
    (folder / "jobs" / "job.vine").write_text(
        '  use "lib.vine"\n  # How many\n  param n = 10  # rows\n  param name = "a"\n  t = simulate\n    market(3, n)'
    )
    settings = ["--set", "n=30", "--set", "name=b c", "--set", "scale=2", "--seed", "5"]
    _, out, err = piped(
        "show scaled(sum(t.benchmark)), count(), name\n:save out/s", "run", "-i", "jobs/job.vine", *settings
    )
    results, command = out.split("Saved. Run it with: vinelang ")
    assert (command, err) == ("run out/s.vine --seed 5 --set scale=2\n", "")
    assert "# How many\nparam n = 30  # rows\n" in (folder / "out" / "s.vine").read_text()
    assert main(command.split()) == 0
    assert capsys.readouterr().out == results


def test_a_script_that_fails_before_the_prompt_is_undone_as_at_it(folder, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("show x"))
    terminal = Terminal()
    session = vinelang.Session(output=terminal)
    with pytest.raises(SystemExit):
        interact(session, terminal, lambda: session.run("let x = 0\nfor i in [1] {\nlet x = i\nassert false\n}"))
    assert capsys.readouterr().out == "0\n"


def test_saving_replaces_only_its_own_file_unasked(piped, folder):
    (folder / "old.vine").write_text("precious")
    status, _, err = piped("show 1\n:save old\n:save new\nshow 2\n:save\n")
    assert status == 1
    assert '"old.vine" exists' in err
    assert (folder / "old.vine").read_text() == "precious"
    assert (folder / "new.vine").read_text() == "show 1\nshow 2\n"
    assert piped("show 3\n:save! old")[0] == 0
    assert (folder / "old.vine").read_text() == "show 3\n"


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        (":sav x", "did you mean `:save`?"),
        (":save", "needs the name of a file"),
        (":save x", "nothing to save"),
        ("show 1\n:save no/where", 'there is no folder "no"'),
        ('save "work.vine"', "use `:save FILE`"),
    ],
)
def test_mistakes_in_commands(piped, entry, said):
    assert said in piped(entry)[2]


def test_help_gives_an_example_of_every_verb_and_method(piped):
    for name, signature in {**LIBRARY.methods, **LIBRARY.functions, **LIBRARY.verbs}.items():
        assert signature.example.split()[-1] in piped(f"help {name}")[1].partition("Example:")[2]
    assert piped("?vine") == piped("vine?") == piped("help vine")
    assert ":save FILE" in piped("help")[1]


@pytest.mark.parametrize("keyword", KEYWORDS)
def test_the_example_of_each_keyword_runs(piped, desk, keyword):
    example = textwrap.dedent(piped(f"help {keyword}")[1].partition("Example:\n")[2])
    status, out, err = piped(START + example)
    assert (status, bool(out)) == (0, True), err


def test_ctrl_c_waits_for_an_import_to_end(folder, monkeypatch):
    (folder / "interrupted_module.py").write_text("import signal\nsignal.raise_signal(signal.SIGINT)\nwhole = True")
    monkeypatch.syspath_prepend(folder)
    with pytest.raises(KeyboardInterrupt), Interrupts().handled():
        __import__("interrupted_module")
        while True:
            pass
    assert sys.modules.pop("interrupted_module").whole


def test_a_picture_without_a_file_goes_to_a_private_one_and_opens_no_window(cli, desk, monkeypatch):
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr("vinelang.cli.viewing._open", lambda _path: pytest.fail("a window was opened"))
    path = Path(cli(f"{START}plot r", "--quiet")[1].removeprefix("The picture is in ").strip())
    assert path.read_bytes().startswith(b"\x89PNG")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_picture_at_the_prompt_goes_to_the_viewer(monkeypatch):
    started = []
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr("subprocess.Popen", lambda command, **_options: started.append(command))
    show_picture(b"picture", may_open_window=True)
    assert [Path(path).read_bytes() for _, path in started] == [b"picture"]


@pytest.mark.parametrize(
    ("variable", "value", "payload"),
    [
        ("TERM", "xterm-kitty", r"\x1b_G[^;]*;([^\x1b]{1,4096})\x1b\\"),
        ("TERM_PROGRAM", "iTerm.app", r"\x1b\]1337;File=inline=1[^:]*:(.*)\a"),
    ],
)
def test_a_terminal_that_can_draw_gets_the_picture(monkeypatch, capsys, variable, value, payload):
    monkeypatch.setenv(variable, value)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    picture = bytes(range(256)) * 40
    show_picture(picture, may_open_window=False)
    assert base64.b64decode("".join(re.findall(payload, capsys.readouterr().out))) == picture
