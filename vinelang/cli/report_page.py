"""The page of a report. It holds no script and asks for nothing: style and pictures are inside it."""

import platform
import re
import shlex
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from importlib import metadata
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vinelang import __version__
from vinelang.cli.report_record import MOST_OUTPUTS, Record, Shown, Step
from vinelang.cli.report_script import Passage, passages, prose, take_title
from vinelang.display import html
from vinelang.display.html import escaped
from vinelang.display.picture import Picture
from vinelang.display.summary import Grid, Summary
from vinelang.errors import counted
from vinelang.results.pictures import unasked_picture
from vinelang.runtime.ledger import Fingerprint
from vinelang.runtime.values import Kind, kind_of
from vinelang.syntax import nodes
from vinelang.syntax.diagnostics import Diagnostic

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_ROWS, MOST_COLUMNS, MOST_UNASKED_PICTURES = 100, 40, 40

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
_LIBRARIES = ("numpy", "scipy", "pandas", "pyarrow", "numba", "llvmlite", "scikit-learn", "clarabel", "daqp")
_IMAGE = re.compile(r'(src="data:[^"]*")')


def page(record: Record) -> str:
    seconds = time.perf_counter() - record.clock
    script = passages(record.script)
    name = Path(record.script.source.name).name
    title = take_title(script[0].lines_before) or name
    homeless = record.place_warnings()
    warnings = len(homeless) + sum(isinstance(each, Diagnostic) for step in record.steps for each in step.outputs)
    facts = [name] * (title != name) + [
        f"{record.started:%Y-%m-%d %H:%M} UTC",
        f"{seconds:,.1f} s",
        f"seed {record.seed}",
    ]
    facts += [counted(warnings, "warning")] * (warnings > 0)
    style = html.stylesheet() + (files("vinelang.cli") / "report.css").read_text(encoding="utf-8")
    text = f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{"Failed: " if record.error else ""}{escaped(title)}</title>
<style>{style}</style>
</head>
<body class="vinelang">
<header>
<h1>{escaped(title)}</h1>
<p class="facts">{" · ".join(map(escaped, facts))} · <a href="#redo">how to redo it</a></p>
{_failure(record)}{html.diagnostics_html(homeless, "warning")}
</header>
<main>
{"".join(_statements(record, script))}
</main>
<footer id="redo">
{"".join(_redoing(record))}
</footer>
</body>
</html>
"""
    return "".join(piece if _IMAGE.match(piece) else _without_home(piece, escaped) for piece in _IMAGE.split(text))


def _without_home(text: str, spelt: Callable[[str], str] = str) -> str:
    """A home folder names its user. Scripts and shells both understand `~` in its place."""
    with suppress(RuntimeError):
        if (home := Path.home()).name:
            wrapped = r"\n?".join(r"\s" if letter == " " else re.escape(letter) for letter in spelt(str(home)))
            return re.sub(rf"(?<![\w.~<-]){wrapped}(?![\w.-])", "~", text)
    return text


def _failure(record: Record) -> str:
    if record.error is None:
        return ""
    line = record.steps[-1].statement.span.line
    return f'<p class="failure">This report is incomplete: the script <a href="#error">failed at line {line}</a>.</p>'


def _statements(record: Record, script: list[Passage]) -> Iterator[str]:
    """Statements with nothing between them share one block of code."""
    gallery = _Gallery(record)
    code: list[str] = []

    def block() -> str:
        text = "\n".join(code)
        code.clear()
        return f'<pre class="code">{text}</pre>\n' if text else ""

    for step, passage in zip(record.steps, script, strict=False):
        if words := prose(passage.lines_before):
            yield block() + words
        if (said := _narration(step.statement)) and '<span class="comment">' not in passage.code:
            yield f'{block()}<p class="prose">{escaped(said)}</p>'
            continue
        code += [""] * bool(code and passage.lines_before)
        code.append(passage.code + _override(step.statement, record))
        if outputs := "".join(_outputs(step, gallery)):
            yield f'{block()}<div class="output">{outputs}</div>\n'
    yield block()
    if record.error is None:
        yield prose(script[-1].lines_before)
    else:
        yield f'<div id="error">{html.diagnostics_html(record.error.diagnostics, "error")}</div>'
        if waiting := len(record.script.statements) - len(record.steps):
            yield html.note_html(f"{counted(waiting, 'more statement')} did not run.")


def _narration(statement: nodes.Node) -> str | None:
    """The words of `show "words"`, which would otherwise stand twice."""
    match statement:
        case nodes.Command(action=nodes.Call(callee=nodes.Name(text="show"), values=[nodes.Literal(value=str(said))])):
            return said
    return None


def _override(statement: nodes.Node, record: Record) -> str:
    """A `param` shows its default, which is not what ran if the command line set it."""
    if isinstance(statement, nodes.Let) and statement.overridable and statement.target in record.settings:
        return f"  <mark>set to {escaped(record.settings[statement.target])}</mark>"
    return ""


def _outputs(step: Step, gallery: _Gallery) -> Iterator[str]:
    titles = iter(_titles(step))
    for output in step.outputs:
        if isinstance(output, Shown):
            yield html.summary_html(_generous(output))
            yield gallery.unasked(output.value, next(titles))
        elif isinstance(output, Picture):
            yield gallery.figure(output)
        else:
            yield html.diagnostics_html([output], "warning")
    if step.left_out:
        yield html.note_html(f"{step.left_out:,} more left out: a report keeps {MOST_OUTPUTS} outputs of a statement.")


def _titles(step: Step) -> list[str]:
    """What the script calls each value that a statement showed."""
    shown = [each.value for each in step.outputs if isinstance(each, Shown)]
    match step.statement:
        case nodes.Command(action=nodes.Call(callee=nodes.Name(text="show"), values=said)) if len(said) == len(shown):
            return [each.span.text for each in said]
        case nodes.Command(action=action) if len(shown) == 1:
            return [" ".join(action.span.text.split())]
    return [str(value.name or "Column") if getattr(value, "ndim", 0) == 1 else "Table" for value in shown]


def _generous(shown: Shown) -> Summary:
    """More rows of a model's tables. Those of data may be people's records, so they stay as in the terminal."""
    if kind_of(shown.value) in (Kind.TABLE, Kind.RESULT_TABLE, Kind.COLUMN):
        return shown.summary
    body = [
        replace(block, most_rows=max(MOST_ROWS, block.most_rows), most_columns=max(MOST_COLUMNS, block.most_columns))
        if isinstance(block, Grid)
        else block
        for block in shown.summary.body
    ]
    return replace(shown.summary, body=body)


class _Gallery:
    """Gives each shown value its natural picture once, unless the script plots that itself."""

    def __init__(self, record: Record) -> None:
        steps = record.steps
        self._names_home = any(_without_home(each.name) != each.name for each in record.ledger.inputs)
        plotted = [each for step in steps for each in step.outputs if isinstance(each, Picture)]
        self._pictured = [each.natural_of for each in plotted if each.natural_of is not None]
        self._room = MOST_UNASKED_PICTURES
        # Of a run of statements that reshape a table, only the outcome is drawn.
        for step, following in pairwise(steps):
            if _made_table(following) is not None and (table := _made_table(step)) is not None:
                self._pictured.append(table)

    def figure(self, picture: Picture) -> str:
        return f"<figure>{(_redrawn_without_home(picture) if self._names_home else picture).html()}</figure>"

    def unasked(self, value: Any, title: str) -> str:
        if any(_is_same(value, each) for each in self._pictured):
            return ""
        try:
            if (picture := unasked_picture(value, title)) is None:
                return ""
            self._pictured.append(value)
            self._room -= 1
            if self._room >= 0:
                return self.figure(picture)
        except Exception:  # a picture that nobody asked for must not cost the report
            return html.note_html("The picture of this could not be drawn; `plot` it to see why.")
        note = f"A report adds no more than {MOST_UNASKED_PICTURES} pictures by itself; use `plot` for the others."
        return html.note_html(note) if self._room == -1 else ""


def _made_table(step: Step) -> Any:
    match step.statement, step.outputs:
        case nodes.Command(action=action), [*_, Shown(value=value)] if kind_of(value) is Kind.TABLE:
            return None if re.match(r"show\b", action.span.text) else value
    return None


def _is_same(first: Any, second: Any) -> bool:
    """Each reader of a part gets a copy, so tables are compared by their cells."""
    return first is second or (hasattr(first, "ndim") and type(first) is type(second) and first.equals(second))


def _redrawn_without_home(picture: Picture) -> Picture:
    def draw(figure: Figure) -> None:
        from matplotlib.text import Text

        picture.draw(figure)
        for text in figure.findobj(Text):
            text.set_text(_without_home(text.get_text()))

    return Picture(draw, picture.description)


def _redoing(record: Record) -> Iterator[str]:
    settings = [word for name, value in record.settings.items() for word in ("--set", f"{name}={value}")]
    words = ["vinelang", *record.command, *settings, "--seed", str(record.seed), "--report", record.file]
    yield "<h2>How to redo it</h2>"
    yield f'<pre class="code" id="command">{escaped(shlex.join(words))}</pre>'
    yield _files("Read", record.ledger.inputs)
    yield _files("Written", record.ledger.outputs.values())
    versions = [f"vinelang {__version__}", f"Python {platform.python_version()}", *_library_versions()]
    yield f'<h3>Versions</h3><p id="versions">{escaped(", ".join(versions))}</p>'


def _library_versions() -> Iterator[str]:
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            yield f"{name} {metadata.version(name)}"


def _files(heading: str, fingerprints: Iterable[Fingerprint]) -> str:
    rows = "".join(
        f'<tr><td>{escaped(each.name)}</td><td class="size">{each.size:,}</td><td class="hash">{each.sha256}</td></tr>'
        for each in dict.fromkeys(fingerprints)
    )
    head = '<thead><tr><th>File</th><th class="size">Bytes</th><th>SHA-256</th></tr></thead>'
    table = f'<table class="files" id="{heading.lower()}">{head}<tbody>{rows}</tbody></table>'
    return f"<h3>{heading}</h3>{table}" if rows else ""
