"""The REPL's own commands. Each starts with a colon, so that none takes a name from the language."""

import shutil
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from vinelang.cli.journal import Journal
from vinelang.cli.repl.contents import variable_rows
from vinelang.cli.repl.transcript import Transcript, transcript
from vinelang.errors import InputError, printable, suggestion
from vinelang.runtime.files import Files
from vinelang.runtime.manual import usage
from vinelang.session import Session
from vinelang.syntax import nodes
from vinelang.syntax.diagnostics import VineError


class Command(NamedTuple):
    form: str
    doc: str


COMMANDS = {
    "vars": Command(":vars", "List the variables and current values"),
    "script": Command(":script", "Print the statements that succeeded"),
    "save": Command(":save FILE", "Write those as a script; :save! replaces a file unasked"),
    "help": Command(":help", "List these commands and the keys"),
    "quit": Command(":quit", "Leave; so do exit, quit and Ctrl-D"),
}
# What people type from habit. A variable or verb of the same name comes first.
_HABITS = {"vars": "vars", "ls": "vars", "who": "vars", "exit": "quit", "quit": "quit", "q": "quit", "?": "help"}
_KEYS = (
    Command("Tab", "Complete the word"),
    Command("Alt-Enter", "Go on to another line of the same statement"),
    Command("Up, Ctrl-R", "Recall and search earlier entries"),
    Command("Ctrl-C", "Stop the statement; the variables stay"),
)


class Quit(Exception):
    pass


class Commands:
    """`confirm` asks the user a question; it is None if nobody is there to answer."""

    def __init__(self, session: Session, journal: Journal, confirm: Callable[[str], bool] | None) -> None:
        self._session, self._journal, self._confirm = session, journal, confirm
        self._saved: dict[Path, bytes] = {}
        self._last_name = ""

    def is_command(self, line: str) -> bool:
        word = line.strip().removesuffix("()")
        names = (self._session.scope.variables, self._session.scope.definitions, self._session.library.verbs)
        return word.startswith(":") or (word in _HABITS and not any(word in each for each in names))

    def carry_out(self, line: str) -> None:
        word, _, argument = line.strip().removeprefix(":").removesuffix("()").partition(" ")
        name, argument = _HABITS.get(word, word).removesuffix("!"), argument.strip()
        if name not in COMMANDS:
            hint = suggestion(f":{name}", [f":{each}" for each in COMMANDS], "commands")
            raise InputError(f"there is no command `:{name}`", hint)
        if name == "save":
            self._save(argument.strip('"') or self._last_name, replace=word.endswith("!"))
        elif argument:
            hint = f"write `help {argument}`" if name == "help" else "remove what follows it"
            raise InputError(f"`:{name}` takes nothing after it", hint)
        elif name == "quit":
            raise Quit
        else:
            {"vars": self._list_variables, "script": self._print_script, "help": self.print_help}[name]()

    def print_help(self) -> None:
        print("At the prompt (`help` lists the verbs)")
        for form, doc in (*COMMANDS.values(), *_KEYS):
            print(f"  {form:12}{doc}")

    def _list_variables(self) -> None:
        scope = self._session.scope
        named = (each for each in self._journal.statements if isinstance(each, nodes.Command | nodes.Let | nodes.For))
        sources = {
            each.target: " ".join(each.span.text.partition("=")[2].split()) if not isinstance(each, nodes.For) else ""
            for each in named
            if each.target
        }
        rows = variable_rows(scope, sources)
        rows += [(name, "verb", usage(each.signature, brackets=True)) for name, each in scope.definitions.items()]
        if not rows:
            print('There are no variables yet. Name a result to keep it: prices = load "prices.csv"')
        name_width, kind_width = (max((len(row[column]) for row in rows), default=0) for column in (0, 1))
        width = shutil.get_terminal_size((100, 24)).columns
        for name, kind, gist in rows:
            margin = f"{name:{name_width}}  {kind:{kind_width}}  "
            lines = textwrap.wrap(
                printable(gist),
                max(width - len(margin) - 1, 20),
                max_lines=3,
                placeholder=" ...",
                break_on_hyphens=False,
            )
            print(printable(margin) + f"\n{' ' * len(margin)}".join(lines))

    def _transcript(self, name: str) -> Transcript:
        session = self._session
        return transcript(self._journal.statements, Path(name), session.seed, session.overrides)

    def _print_script(self) -> None:
        for line in self._transcript(self._last_name or "script.vine").text.split("\n")[:-1]:
            print(printable(line.expandtabs()))

    def _save(self, name: str, *, replace: bool) -> None:
        if not name:
            raise InputError("`:save` needs the name of a file", "for example `:save study.vine`")
        name += "" if Path(name).suffix else ".vine"
        script, path = self._transcript(name), Path(name).expanduser().resolve()
        if not script.text:
            raise InputError("no statement has succeeded yet, so there is nothing to save", "run one first")
        if path.is_file() and not replace and self._saved.get(path) != path.read_bytes():
            if self._confirm is None:
                raise InputError(f'"{name}" exists', f"choose another name, or replace it with `:save! {name}`")
            if not self._confirm(f'"{name}" exists. Replace it with only the statements that succeeded?'):
                print("Nothing was saved.")
                return
        content = script.text.encode(errors="replace")
        with Files().writing(name) as stream:
            stream.write(content)
        self._saved[path], self._last_name = content, name
        print(f"Saved. Run it with: {script.command}")
        try:
            Session().check(path)
        except VineError as error:
            print(f"warning: as it stands, the script will not run:\n{error}", file=sys.stderr)
