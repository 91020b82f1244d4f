"""`--report`: an output that passes all on to the terminal, and keeps it for one page of HTML."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vinelang.cli.report_page import page
from vinelang.cli.report_record import Record, Shown, Step
from vinelang.errors import InputError
from vinelang.runtime.ledger import Fingerprint, Ledger
from vinelang.runtime.output import Output
from vinelang.syntax import nodes
from vinelang.syntax.diagnostics import Diagnostic, VineError, fault

if TYPE_CHECKING:
    from vinelang.display.picture import Picture
    from vinelang.display.summary import Summary
    from vinelang.session import Session

_ENDINGS = (".html", ".htm")


class Report(Output):
    """Outside `recording`, it only passes things on."""

    def __init__(self, terminal: Output) -> None:
        self._terminal = terminal
        self._record: Record | None = None

    @contextmanager
    def recording(
        self, name: str, session: Session, script: nodes.Script, command: Sequence[str], settings: Mapping[str, str]
    ) -> Iterator[None]:
        """Write the file `name` about the run of `script` inside. `command` is as in `["run", "job.vine"]`."""
        with _as_fault():
            if not name.lower().endswith(_ENDINGS):
                raise InputError(f'the report "{name}" must be a page of HTML', "end its name in .html")
            session.files.reserve(name)
            ledger = session.files.ledger = Ledger()
            _note_script(script, command, session, ledger)
        record = self._record = Record(script, [*command], name, settings, session.seed, ledger)
        try:
            yield
        except VineError as error:
            # Only a whole run gets the name that was asked for, so no good report is lost and no partial one passes.
            if any(step.outputs for step in record.steps):
                record.error = error
                with suppress(VineError):
                    _write(record, _name_of_failure(name), session, "What ran before the error is in")
            raise
        else:
            _write(record, name, session, "The report is in" if self._terminal.shows_summaries else None)
        finally:
            self._record = session.files.ledger = None

    @property
    def shows_summaries(self) -> bool:  # type: ignore[override]
        return self._record is not None or self._terminal.shows_summaries

    def begin(self, statement: nodes.Node) -> None:
        self._terminal.begin(statement)
        if self._record is not None:
            self._record.steps.append(Step(statement))

    def end(self, statement: nodes.Node, value: Any) -> None:
        self._terminal.end(statement, value)

    def show(self, summary: Summary, value: Any = None) -> None:
        self._terminal.show(summary, value)
        if self._record is not None:
            self._record.steps[-1].keep(Shown(summary, value))

    def summarize(self, summary: Summary, value: Any) -> None:
        self._terminal.summarize(summary, value)
        if self._record is not None:
            self._record.steps[-1].keep(Shown(summary, value))

    def draw(self, picture: Picture, file: str | None) -> None:
        if self._record is None or file is not None:
            self._terminal.draw(picture, file)
        if self._record is not None:
            self._record.steps[-1].keep(picture)

    def warn(self, warning: Diagnostic) -> None:
        self._terminal.warn(warning)
        if self._record is not None:
            self._record.warn(warning)

    def progress[Item](self, items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
        return self._terminal.progress(items, total, label)

    def expect_kernels(self) -> None:
        self._terminal.expect_kernels()


def _note_script(script: nodes.Script, command: Sequence[str], session: Session, ledger: Ledger) -> None:
    source = script.source
    if command[0] == "run" and os.path.isfile(os.path.expanduser(source.name)):  # noqa: PTH111, PTH113
        session.files.to_read(source.name)
    else:
        ledger.inputs.append(Fingerprint.of_bytes(source.name, source.text.encode()))


def _name_of_failure(name: str) -> str:
    return str(Path(name).with_suffix(f".failed{Path(name).suffix}"))


def _write(record: Record, name: str, session: Session, announcement: str | None) -> None:
    content = page(record).encode()
    with _as_fault(), session.files.writing(name) as stream:
        stream.write(content)
    if announcement:
        print(announcement, name, file=sys.stderr)


@contextmanager
def _as_fault() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise fault(None, error.message, *error.hints) from None
    except OSError as error:
        raise fault(None, f"cannot write the report: {error.strerror}", "check its name and permissions") from None
