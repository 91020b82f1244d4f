"""`vinelang` alone, `run`, `check` and `demo`."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from vinelang import __version__

if TYPE_CHECKING:
    from vinelang.cli.report import Report
    from vinelang.runtime.output import Output
    from vinelang.session import Session
    from vinelang.syntax.nodes import Script

DONE, SCRIPT_AT_FAULT, INTERRUPTED = 0, 1, 130
_OBJECTS_BETWEEN_COLLECTIONS = 30_000
DEMOS = ("allocation", "network", "lapse")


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
        description="A small language for robust covariances, dependence networks, backtested portfolios and lapse "
        "models. With no command, it starts the REPL.",
        epilog="Exit status: 0 done, 1 the script or its data is at fault, 2 bad command line.",
    )
    parser.add_argument("--version", action="version", version=f"vinelang {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    run = commands.add_parser("run", help="run a script")
    check = commands.add_parser("check", help="find a script's mistakes without reading any data")
    demo = commands.add_parser("demo", help="run a job on simulated data; it needs no files")
    demo.add_argument("job", nargs="?", choices=DEMOS, default=DEMOS[0], help=f"which job ({DEMOS[0]})")
    for command in (run, check):
        command.add_argument("file", metavar="FILE", help="the script, or - for standard input")
    for command in (run, check, demo):
        command.add_argument(
            "--set", type=_setting, action="append", default=[], metavar="NAME=VALUE", help="override a `param`"
        )
    # They may stand before the command or after it, so only the first parser has their defaults.
    for command in (parser, run, demo):
        command.argument_default = None if command is parser else argparse.SUPPRESS
        command.add_argument("--seed", type=_whole_number(0, 2**32 - 1), metavar="N", help="seed of random draws (0)")
        command.add_argument("--jobs", type=_whole_number(1, 1024), metavar="N", help="threads (one per core)")
        command.add_argument("--cluster", metavar="ADDRESS", help="a Dask scheduler, for backtests, folds and studies")
    for command in (run, demo):
        command.add_argument("--report", metavar="FILE.html", help="also write all results and pictures to one page")
        command.add_argument("--quiet", action="store_true", help="print only `show`, warnings and errors")
        command.add_argument("-i", "--interactive", action="store_true", help="go on in the REPL afterwards")
    parser.set_defaults(report=None, quiet=False, interactive=False, set=[])
    return parser


def start() -> int:
    """`main`, as a process of its own. Collecting among the libraries' objects would take a third of a short run."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        return main()
    finally:
        gc.freeze()  # spares the collections at exit


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _argument_parser()
    options = parser.parse_args(arguments)
    # Our own threads fill the cores; those of the linear algebra would only compete with them.
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    if options.cluster is not None:  # our own error says that it was lost, without Dask's tracebacks
        import logging

        logging.getLogger("distributed.client").disabled = True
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
    from vinelang.session import Session

    script = None if options.command is None else _script(options)
    terminal = Terminal(quiet=options.quiet)
    report = None if options.report is None else _report(terminal)
    output = report or terminal
    with Session(seed=options.seed or 0, jobs=options.jobs, cluster=options.cluster, output=output) as session:
        first = None
        if script is not None:
            _set_params(session, script, options.set, parser)
            first = partial(_run, session, script, options, report)
        if first is not None and not options.interactive:
            first()
        else:
            from vinelang.cli.repl.loop import interact

            interact(session, terminal, first)


def _set_params(
    session: Session, script: Script, settings: list[tuple[str, str]], parser: argparse.ArgumentParser
) -> None:
    from vinelang.errors import suggestion
    from vinelang.runtime.modules import params_of

    for name, value in settings:
        session.set_param(name, value)
    params = params_of(script) if settings else []
    if unknown := [name for name, _ in settings if name not in params]:
        session.check(script)  # a mistake in the script may be what hides the param
        parser.error(f"the script has no `param {unknown[0]}`; {suggestion(unknown[0], params, 'params')}")


def _run(session: Session, script: Script, options: argparse.Namespace, report: Report | None) -> None:
    if options.command == "check":
        session.check(script)
        print(f"{script.source.name}: no mistakes found", file=sys.stderr)
        return
    if options.command == "demo" and not options.quiet:
        print(script.source.text)
    command = [options.command, options.job if options.command == "demo" else options.file]
    with report.recording(options.report, session, script, command, dict(options.set)) if report else nullcontext():
        session.perform(script)


def _report(terminal: Output) -> Report:
    from vinelang.cli.report import Report

    return Report(terminal)


def _script(options: argparse.Namespace) -> Script:
    from importlib.resources import files

    from vinelang.session import read_script
    from vinelang.syntax.diagnostics import Source
    from vinelang.syntax.parser import parse

    if options.command == "demo":
        text = (files("vinelang.cli") / "demos" / f"{options.job}.vine").read_text(encoding="utf-8")
        return parse(Source(text, f"demo {options.job}"))
    if options.file == "-":
        return parse(Source(sys.stdin.buffer.read().decode("utf-8-sig", errors="replace"), "<stdin>"))
    return read_script(Path(options.file))
