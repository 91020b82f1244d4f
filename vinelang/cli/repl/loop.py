"""Reading entries and running them, whatever goes wrong in one."""

import gc
import io
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby

from vinelang import __version__
from vinelang.cli.repl.commands import Commands, Quit
from vinelang.cli.repl.cursor import cursor_after
from vinelang.cli.repl.entries import grouped
from vinelang.cli.repl.interrupts import Interrupts
from vinelang.cli.repl.warming import Warmer
from vinelang.cli.terminal import Terminal
from vinelang.errors import InputError, printable
from vinelang.session import Session
from vinelang.syntax import nodes
from vinelang.syntax.diagnostics import Diagnostic, Source, VineError
from vinelang.syntax.parser import parse, tokens_of

_GREETING = f"vinelang {__version__}. Try `simulate market`, then `portfolio minvar`; or `help`."
_COPIED_PROMPT = re.compile(r"^(vine> |  \.\.\. )", re.MULTILINE)
_QUESTION = re.compile(r"\?(\w+)|(\w+)\?")
_SAVES_SCRIPT = re.compile(r"\s*save\b.*\.vine\b")


def interact(session: Session, terminal: Terminal, first: Callable[[], object] | None = None) -> None:
    """Run what the user enters until they quit. `terminal` must be, or stand behind, the session's output.

    `first` runs a script before the prompt; a fault or Ctrl-C in it is met as at the prompt.
    Piped input runs to its end, and exits with status 1 if any of it failed.
    """
    Repl(session, terminal).run(first)


class Repl:
    def __init__(self, session: Session, terminal: Terminal) -> None:
        self._session, self._terminal, self._journal = session, terminal, terminal.journal
        self._interrupts, self._warmer = Interrupts(), Warmer()
        self._previous: nodes.Node | None = None
        self._failed = False
        self._prompt = None
        if sys.stdin.isatty():
            from vinelang.cli.repl.prompt import Prompt

            self._prompt = Prompt(session.library, session.scope, self._warmer.resume)
        self._commands = Commands(session, self._journal, self._prompt.confirm if self._prompt else None)

    def run(self, first: Callable[[], object] | None) -> None:
        self._journal.follow(self._session.scope)
        self._failed = first is not None and not self._attempt(first)
        self._terminal.take_over(at_prompt=self._prompt is not None)
        try:
            for entry in self._typed(self._prompt.read) if self._prompt else _piped():
                self._enter(entry)
        except Quit:
            pass
        finally:
            self._warmer.pause()
        if self._failed and not self._prompt:
            raise SystemExit(1)

    def _typed(self, read: Callable[[], str]) -> Iterator[str]:
        print(_GREETING, file=sys.stderr)
        while True:
            try:
                entry = read()
            except KeyboardInterrupt:
                continue
            except EOFError:
                return
            self._terminal.start_afresh()
            yield _COPIED_PROMPT.sub("", entry) if entry.startswith("vine> ") else entry

    def _enter(self, entry: str) -> None:
        """A pasted entry may mix statements and commands. It stops at the first that fails."""
        lines = entry.split("\n")
        is_alone = len(lines) == 1
        for are_commands, run in groupby(
            lines, lambda line: (is_alone or not line[:1].isspace()) and self._commands.is_command(line)
        ):
            if are_commands:
                steps = [partial(self._commands.carry_out, line) for line in run]
            else:
                steps = [partial(self._run_code, "\n".join(run))]
            if not all(map(self._attempt, steps)):
                self._failed = True
                return

    def _run_code(self, text: str) -> None:
        if asked := _QUESTION.fullmatch(text.strip()):
            text = f"help {asked[1] or asked[2]}"
        if self._previous and self._continues(self._previous, text):
            self._journal.take_back(self._previous)
            text = f"{self._previous.span.text}\n{text}"
        script = parse(Source(text, "<repl>"))
        if not script.statements:
            return
        self._previous = script.statements[0] if len(script.statements) == 1 else None
        try:
            self._session.perform(script)
        except VineError as error:
            if _SAVES_SCRIPT.match(text):
                hint = "to write the session's statements as a script, use `:save FILE`"
                raise VineError(Diagnostic(error.diagnostics[0].span, "`save` writes results", (hint,))) from None
            raise
        if text.strip() == "help":
            print()
            self._commands.print_help()

    def _continues(self, statement: nodes.Node, text: str) -> bool:
        """Whether `text` is an indented line of options for a statement that Enter has already run."""
        tokens = tokens_of(text)
        cursor = cursor_after(statement.span.text + " ", self._session.library, self._session.scope)
        verb = cursor.levels[0].signature if cursor else None
        if not (verb and tokens and text[0] in " \t" and tokens[0] in verb.slot_named):
            return False
        return tokens[0].type != "NAME" or tokens[1:2] == ["="]

    def _attempt(self, step: Callable[[], object]) -> bool:
        """Whether the step succeeded. If not, the session is as it was before the statement at fault."""
        try:
            with self._interrupts.handled():
                self._warmer.pause()
                step()
        except Quit, BrokenPipeError:
            raise
        except (Exception, KeyboardInterrupt) as error:
            interrupted = self._interrupts.requested or isinstance(error, KeyboardInterrupt)
            complaint = "\rInterrupted." if interrupted else _complaint(error)  # over the terminal's ^C
        else:
            return True
        with self._interrupts.ignored():
            self._journal.undo_unfinished()
            self._terminal.stop_progress()
            if interrupted and not self._prompt:  # nobody is there to choose whether the rest should run
                raise KeyboardInterrupt
            gc.collect()  # a job that was left halfway stops its threads once nothing refers to it
            print(complaint, file=sys.stderr, flush=True)
        return False


def _piped() -> Iterator[str]:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
    return grouped(sys.stdin)


def _complaint(error: BaseException) -> str:
    if isinstance(error, VineError):
        return str(error)
    if isinstance(error, InputError):
        return str(Diagnostic(None, error.message, error.hints))
    if isinstance(error, OSError):
        return str(Diagnostic(None, f"cannot use the file: {error}", ("check its name and permissions",)))
    trace = "".join(traceback.format_exception(error, limit=-4)).splitlines()
    advice = "This is a fault in vinelang, not in your statement. Your variables are kept."
    return "\n".join([*map(printable, trace), advice])
