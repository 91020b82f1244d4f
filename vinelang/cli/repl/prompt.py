"""The line editor: its keys, and its ties to completion, highlighting and the toolbar."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.filters import has_focus
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.output import create_output
from prompt_toolkit.utils import is_dumb_terminal

from vinelang.cli.repl.completion import offers
from vinelang.cli.repl.entries import INDENT, is_unfinished, next_indent
from vinelang.cli.repl.highlighting import STYLE, Highlighter
from vinelang.cli.repl.history import user_history
from vinelang.cli.repl.toolbar import toolbar
from vinelang.errors import printable
from vinelang.runtime.frames import Scope
from vinelang.runtime.signatures import Library

_PROMPT: StyleAndTextTuples = [("class:prompt", "vine> ")]
_CONTINUATION: StyleAndTextTuples = [("class:prompt", "  ... ")]
_LONGEST_NOTE = 44


class _Completer(Completer):
    def __init__(self, library: Library, scope: Scope) -> None:
        self._library, self._scope = library, scope

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        with suppress(Exception):  # a recipe at fault has no labels; running the statement will say why
            for offer in offers(document.text_before_cursor, document.text_after_cursor, self._library, self._scope):
                note = offer.note if len(offer.note) <= _LONGEST_NOTE else offer.note[: _LONGEST_NOTE - 3] + "..."
                yield Completion(offer.text, -offer.replaces, printable(offer.shown), printable(note))


class Prompt:
    """`on_shown` is called whenever the prompt has been drawn."""

    def __init__(self, library: Library, scope: Scope, on_shown: Callable[[], None]) -> None:
        self._library, self._scope = library, scope
        self._editor: PromptSession[str] = PromptSession(
            multiline=True,
            prompt_continuation=_CONTINUATION,
            lexer=Highlighter(library, scope),
            style=STYLE,
            completer=_Completer(library, scope),
            complete_while_typing=False,
            reserve_space_for_menu=8,
            bottom_toolbar=self._toolbar,
            history=user_history(),
            enable_history_search=True,
            enable_suspend=True,
            key_bindings=_keys(),
            include_default_pygments_style=False,
            output=create_output(always_prefer_tty=True),
        )
        self._editor.app.after_render += lambda _app: on_shown()

    def read(self) -> str:
        """Raises `EOFError` on Ctrl-D, and `KeyboardInterrupt` on Ctrl-C."""
        entry = self._editor.prompt(_PROMPT)
        while is_dumb_terminal() and is_unfinished(entry):  # there, our keys are not in force
            entry += "\n" + self._editor.prompt(_CONTINUATION)
        return entry

    def confirm(self, question: str) -> bool:
        try:
            answer: str = PromptSession(output=self._editor.output).prompt(f"{printable(question)} [y/N] ")
        except EOFError:
            return False
        return answer.strip().lower() in ("y", "yes")

    def _toolbar(self) -> StyleAndTextTuples:
        before = self._editor.default_buffer.document.text_before_cursor
        return toolbar(before, self._library, self._scope, self._editor.output.get_size().columns)


def _keys() -> KeyBindings:
    keys = KeyBindings()
    editing = has_focus("DEFAULT_BUFFER")
    keys.add("enter", filter=editing)(_enter)
    keys.add("escape", "enter", filter=editing)(lambda event: _new_line(event.current_buffer))
    keys.add("tab", filter=editing)(_tab)
    keys.add("}", filter=editing)(_close_block)
    return keys


def _enter(event: KeyPressEvent) -> None:
    buffer = event.current_buffer
    if buffer.complete_state and buffer.complete_state.current_completion:
        buffer.complete_state = None
        return
    # A terminal that does not mark pastes delivers their next line as keys that are already waiting.
    coming = next((key.data for key in event.key_processor.input_queue if key.key != "<cursor-position-response>"), "")
    document = buffer.document
    is_comment = document.current_line.lstrip().startswith("#")
    if coming in (" ", "\t") or (coming and is_comment):
        buffer.insert_text("\n")
    elif is_unfinished(document.text) and (coming or not _gives_up(document)):
        _new_line(buffer)
    else:
        buffer.text = buffer.text.rstrip()
        buffer.validate_and_handle()


def _gives_up(document: Document) -> bool:
    """Enter after two empty lines runs even an unfinished statement, to see what it lacks."""
    return len(document.lines) > 2 and not "".join(document.lines[-2:]).strip()


def _new_line(buffer: Buffer) -> None:
    buffer.insert_text("\n" + next_indent(buffer.document.text_before_cursor))


def _close_block(event: KeyPressEvent) -> None:
    buffer = event.current_buffer
    margin = buffer.document.current_line_before_cursor
    if margin.isspace():
        buffer.delete_before_cursor(len(margin))
        buffer.insert_text(next_indent(buffer.document.text_before_cursor).removesuffix(INDENT))
    buffer.insert_text("}")


def _tab(event: KeyPressEvent) -> None:
    """Completes at once, and not in the background, so that keys typed ahead land after the completion."""
    buffer = event.current_buffer
    document = buffer.document
    if buffer.complete_state:
        buffer.complete_next()
    elif document.cursor_position_row > 0 and not document.current_line_before_cursor.strip():
        buffer.insert_text(INDENT)
    elif found := list(buffer.completer.get_completions(document, CompleteEvent(completion_requested=True))):
        shared = os.path.commonprefix([each.text for each in found])  # noqa: RUF071 (words, not paths)
        if len(found) == 1 or len(shared) > -found[0].start_position:
            buffer.apply_completion(Completion(shared, found[0].start_position))
        if len(found) > 1:
            buffer.start_completion()
