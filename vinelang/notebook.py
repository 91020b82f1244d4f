"""The magics `%%vine`, `%vine` and `%vine_reset` of IPython and Jupyter."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from IPython.core.error import UsageError
from IPython.core.magic import Magics, line_cell_magic, line_magic, magics_class, no_var_expand
from IPython.core.magic_arguments import argument, magic_arguments, parse_argstring
from IPython.display import display

from vinelang.display import html
from vinelang.display.text import render
from vinelang.errors import nearest
from vinelang.runtime.output import Output
from vinelang.runtime.values import Kind, kind_of
from vinelang.session import Session
from vinelang.syntax.diagnostics import Diagnostic, Source, VineError, fault
from vinelang.syntax.parser import parse

if TYPE_CHECKING:
    from vinelang.display.picture import Picture
    from vinelang.display.summary import Summary

SESSION_NAME = "vine_session"
_SECONDS_BETWEEN_UPDATES = 1.0


class CellError(VineError):
    """IPython shows these diagnostics in place of a traceback."""

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()


class _Cell(Output):
    """Silent outside a magic, so that the session behaves in Python like any other."""

    def __init__(self) -> None:
        self.is_active = False

    def show(self, summary: Summary, value: Any = None) -> None:
        if self.is_active:
            _display(render(summary, 100), html.summary_html(summary))

    def draw(self, picture: Picture, file: str | None) -> None:
        if self.is_active:
            display(picture)

    def hands_back(self, call: Any) -> bool:
        return not self.is_active and super().hands_back(call)

    def warn(self, warning: Diagnostic) -> None:
        if self.is_active:
            _display(str(warning), html.diagnostics_html([warning], "warning"))

    def progress[Item](self, items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
        """One line, which appears only if the work is slow, is updated in place and vanishes at the end."""
        handle, updated = None, time.monotonic()
        try:
            for done, item in enumerate(items, 1):
                if self.is_active and time.monotonic() - updated >= _SECONDS_BETWEEN_UPDATES:
                    line, updated = {"text/plain": f"{label}: {done:,} of {total:,}"}, time.monotonic()
                    if handle is None:
                        handle = display(line, raw=True, display_id=True)
                    else:
                        handle.update(line, raw=True)
                yield item
        finally:
            if handle is not None:
                handle.update({"text/plain": ""}, raw=True)


def _display(text: str, piece: str) -> None:
    display({"text/plain": text, "text/html": html.standalone(piece)}, raw=True)


@magics_class
class VineMagics(Magics):
    def __init__(self, shell: Any) -> None:
        super().__init__(shell)
        self._namespace: dict[str, Any] = shell.user_ns
        self._output = _Cell()
        self._session = self._namespace[SESSION_NAME] = Session(output=self._output)

    @no_var_expand
    @magic_arguments()
    @argument("-i", "--input", action="append", default=[], metavar="NAMES", help="Python variables to pass in: a,b=c")
    @argument("-o", "--output", action="append", default=[], metavar="NAMES", help="variables to pass out: a,b=c")
    @argument("-q", "--quiet", action="store_true", help="display only `show`, `plot`, warnings and errors")
    @line_cell_magic
    def vine(self, line: str, cell: str | None = None) -> Any:
        """Run a cell of vinelang. As `x = %vine statement`, give the statement's value to Python instead."""
        if cell is None:
            with self._running():
                return self._session.run(parse(Source(line, "<line>")))
        options = parse_argstring(self.vine, line)
        inputs, outputs = _names(options.input), _names(options.output)
        with self._running():
            self._pass_in(inputs)
            self._output.shows_summaries = not options.quiet
            self._session.perform(parse(Source("\n" + cell, "<cell>")))  # the magic's own line counts in the editor
            self._pass_out(outputs)
        return None

    @magic_arguments()
    @argument("--seed", type=int, default=0, help="seed of random draws")
    @argument("--jobs", type=int, help="threads; one per core by default")
    @argument("--cluster", metavar="ADDRESS", help="a Dask scheduler")
    @line_magic
    def vine_reset(self, line: str) -> None:
        """Start a new session, without the old one's variables."""
        options = parse_argstring(self.vine_reset, line)
        with self._running():
            try:
                session = Session(**vars(options), output=self._output)
            except ValueError as error:
                raise UsageError(str(error)) from None
        self._session.close()
        self._session = self._namespace[SESSION_NAME] = session

    @contextmanager
    def _running(self) -> Iterator[None]:
        self._output.is_active = True
        try:
            yield
        except VineError as error:
            raise CellError(*error.diagnostics) from None
        except KeyboardInterrupt:
            raise CellError(Diagnostic(None, "interrupted", ("the variables set so far are kept",))) from None
        finally:
            self._output.is_active = self._output.shows_summaries = False

    def _pass_in(self, names: dict[str, str]) -> None:
        for name, source in names.items():
            _require(source, self._namespace, "Python", "-i")
            self._session[name] = self._namespace[source]
        tables = [name for name in names if kind_of(self._session.scope.variables[name].value) is Kind.TABLE]
        if len(tables) == 1:
            self._session.run(f"load {tables[0]}")

    def _pass_out(self, names: dict[str, str]) -> None:
        for name, source in names.items():
            _require(source, self._session, "vinelang", "-o")
            self._namespace[name] = self._session[source]


def _names(options: list[str]) -> dict[str, str]:
    """`a,b=c` as each new name and the name that it is taken from."""
    pairs = [each.partition("=") for option in options for each in option.split(",") if each]
    if odd := [name for name, _, _ in pairs if not name.isidentifier()]:
        raise UsageError(f"`{odd[0]}` cannot name a variable; write names as in `-i prices,sectors=frame`")
    return {name: source or name for name, _, source in pairs}


def _require(name: str, variables: Any, language: str, option: str) -> None:
    if name not in variables:
        match = nearest(name, variables)
        hint = f"did you mean `{match}`?" if match else f"`{option}` takes the names of variables"
        raise fault(None, f"{language} has no variable `{name}`", hint)


def install(shell: Any) -> None:
    shell.register_magics(VineMagics(shell))
