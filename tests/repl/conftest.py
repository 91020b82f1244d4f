import io
import os
import re
import sys
import time

import pexpect
import pyte
import pytest

from vinelang.cli.main import main

PATIENCE = 150  # seconds; a loaded machine may have to compile kernels


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """No test touches the user's history or screen, or leaves a picture behind."""
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "TERM_PROGRAM", "LC_TERMINAL", "TMUX", "NO_COLOR", "COLUMNS", "LINES"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / ".tmp").mkdir()
    monkeypatch.setenv("VINELANG_HISTORY", str(tmp_path / ".state" / "history"))
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.setenv("TMPDIR", str(tmp_path / ".tmp"))
    monkeypatch.setattr("tempfile.tempdir", None)


@pytest.fixture
def piped(folder, monkeypatch, capsys):
    """Pipe text into the REPL, in this process. Returns (status, stdout, stderr)."""

    def run(text, *arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO(text))
        try:
            status = main(list(arguments))
        except SystemExit as leaving:
            status = leaving.code
        return status, *capsys.readouterr()

    return run


class Console:
    """The command in a pseudo-terminal of 80 columns, and the screen that it draws."""

    def __init__(self, arguments, rows=60):
        self.process = pexpect.spawn(sys.executable, ["-m", "vinelang", *arguments], dimensions=(rows, 80))
        self.process.delaybeforesend = None
        self.screen = pyte.Screen(80, rows)
        self.screen.write_process_input = self.process.send  # answers a request for the cursor's place
        self.raw = b""
        self._stream = pyte.ByteStream(self.screen)
        self.wait_for_prompt()

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display)

    @property
    def line(self):
        return self.screen.display[self.screen.cursor.y].rstrip()

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, self.text
            try:
                data = self.process.read_nonblocking(65536, timeout=0.05)
            except pexpect.TIMEOUT:
                continue
            except pexpect.EOF:
                pytest.fail(f"the REPL ended:\n{self.text}")
            self.raw += data
            self._stream.feed(data)

    def wait_for(self, pattern):
        self.wait_until(lambda: re.search(pattern, self.text, re.MULTILINE))

    def wait_for_prompt(self):
        self.wait_until(lambda: self.line == "vine>" and "Tab completes" in self.text)

    def type(self, keys, then=None):
        self.process.send(keys)
        if then is not None:
            self.wait_for(then)

    def enter(self, keys):
        """Type an entry and Enter, and wait for the next prompt."""
        prompts = self.raw.count(b"\x1b[?2004h")  # each prompt switches the marking of pastes on
        self.type(keys + "\r")
        self.wait_until(lambda: self.raw.count(b"\x1b[?2004h") > prompts)
        self.wait_for_prompt()

    def leave(self, keys="\x04"):
        self.type(keys)
        self.process.expect(pexpect.EOF, timeout=PATIENCE)
        self.process.close()
        return self.process.exitstatus


@pytest.fixture
def console(desk):
    if os.name != "posix":
        pytest.skip("needs a pseudo-terminal")
    started = []

    def start(*arguments):
        started.append(Console(arguments))
        return started[-1]

    yield start
    for each in started:
        each.process.close(force=True)
