"""Showing a picture that has no file of its own."""

import base64
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress

from vinelang.errors import printable

_KITTY_CHUNK = 4096
_MOST_COLUMNS = 100


def show_picture(png: bytes, *, may_open_window: bool) -> None:
    """In the terminal if it can draw; otherwise in a temporary file that only the user can read."""
    if sys.stdout.isatty() and (codes := _inline(png)):
        print(codes, flush=True)
        return
    with tempfile.NamedTemporaryFile(prefix="vinelang-", suffix=".png", delete=False) as file:
        file.write(png)
    print(f"The picture is in {printable(file.name)}", flush=True)
    if may_open_window:
        with suppress(OSError):  # without a viewer, the path is enough
            _open(file.name)


def _inline(png: bytes) -> str | None:
    term, program = os.environ.get("TERM", ""), os.environ.get("TERM_PROGRAM")
    if term.startswith(("tmux", "screen")) or "TMUX" in os.environ:  # these do not pass pictures on
        return None
    data = base64.b64encode(png).decode()
    columns = min(shutil.get_terminal_size().columns, _MOST_COLUMNS)
    if term in ("xterm-kitty", "xterm-ghostty"):
        starts = range(0, len(data), _KITTY_CHUNK)
        return "".join(
            f"\x1b_G{'' if start else f'a=T,f=100,c={columns},'}q=2,m={int(start != starts[-1])};"
            f"{data[start : start + _KITTY_CHUNK]}\x1b\\"
            for start in starts
        )
    if program in ("iTerm.app", "WezTerm") or os.environ.get("LC_TERMINAL") == "iTerm2":
        return f"\x1b]1337;File=inline=1;size={len(png)};width={columns}:{data}\a"
    return None


def _open(path: str) -> None:
    if sys.platform == "win32":
        os.startfile(path)
        return
    on_mac = sys.platform == "darwin" and "SSH_CONNECTION" not in os.environ
    if on_mac or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        silent = subprocess.DEVNULL
        viewer = "open" if on_mac else "xdg-open"
        # In a session of its own, so that Ctrl-C at the prompt does not close it.
        subprocess.Popen([viewer, path], stdin=silent, stdout=silent, stderr=silent, start_new_session=True)
