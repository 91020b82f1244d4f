"""`vinelang run`, `check` and `demo`."""

from __future__ import annotations

import argparse
import io
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from vinelang import __version__

if TYPE_CHECKING:
    from vinelang.syntax.nodes import Script

DONE, SCRIPT_AT_FAULT, INTERRUPTED = 0, 1, 130


def _whole_number(low: int, high: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not (text.isdecimal() and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(f"give a whole number from {low} to {high}")
        return int(text)

    return read


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError("write it as name=value")
    return name, value


def _argument_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="vinelang",
        description="A small language for robust covariances and backtested portfolios.",
        epilog="Exit status: 0 done, 1 the script or its data is at fault, 2 bad command line.",
    )
    parser.add_argument("--version", action="version", version=f"vinelang {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    run = commands.add_parser("run", help="run a script")
    check = commands.add_parser("check", help="find a script's mistakes without reading any data")
    demo = commands.add_parser("demo", help="run the main job on simulated data; it needs no files")
    for command in (run, check):
        command.add_argument("file", metavar="FILE", help="the script, or - for standard input")
    for command in (run, check, demo):
        command.add_argument(
            "--set", type=_setting, action="append", default=[], metavar="NAME=VALUE", help="override a `param`"
        )
    for command in (run, demo):
        command.add_argument("--seed", type=_whole_number(0, 2**32 - 1), metavar="N", help="seed of random draws (0)")
        command.add_argument("--jobs", type=_whole_number(1, 1024), metavar="N", help="threads (one per core)")
        command.add_argument("--quiet", action="store_true", help="print only `show`, warnings and errors")
    parser.set_defaults(seed=None, jobs=None, quiet=False)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _argument_parser()
    options = parser.parse_args(arguments)
    if options.command is None:
        parser.print_help()
        return DONE
    # Our own threads fill the cores; those of the linear algebra would only compete with them.
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")

    from vinelang.syntax.diagnostics import VineError

    try:
        _carry_out(options, parser)
    except VineError as error:
        print(error, file=sys.stderr)
        return SCRIPT_AT_FAULT
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:  # as under `| head`; the flush at exit would fail in the same way
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return SCRIPT_AT_FAULT
    return DONE


def _carry_out(options: argparse.Namespace, parser: argparse.ArgumentParser) -> None:
    from vinelang.cli.terminal import Terminal
    from vinelang.errors import suggestion
    from vinelang.runtime.modules import params_of
    from vinelang.session import Session

    script = _script(options)
    session = Session(seed=options.seed or 0, jobs=options.jobs, output=Terminal(quiet=options.quiet))
    for name, value in options.set:
        session.set_param(name, value)
    params = params_of(script) if options.set else []
    if unknown := [name for name, _ in options.set if name not in params]:
        session.check(script)  # a mistake in the script may be what hides the param
        parser.error(f"the script has no `param {unknown[0]}`; {suggestion(unknown[0], params, 'params')}")
    if options.command == "check":
        session.check(script)
        print(f"{script.source.name}: no mistakes found", file=sys.stderr)
        return
    if options.command == "demo" and not options.quiet:
        print(script.source.text)
    session.run(script)


def _script(options: argparse.Namespace) -> Script:
    from importlib.resources import files

    from vinelang.session import read_script
    from vinelang.syntax.diagnostics import Source
    from vinelang.syntax.parser import parse

    if options.command == "demo":
        return parse(Source((files("vinelang.cli") / "demo.vine").read_text(encoding="utf-8"), "demo"))
    if options.file == "-":
        return parse(Source(sys.stdin.buffer.read().decode("utf-8-sig", errors="replace"), "<stdin>"))
    return read_script(Path(options.file))
