"""The statements that succeeded, as a script that gives the same results."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vinelang.errors import printable
from vinelang.runtime.modules import params_of
from vinelang.runtime.overrides import Setting
from vinelang.syntax import nodes
from vinelang.syntax.diagnostics import Span


@dataclass(frozen=True)
class Transcript:
    """`command` reruns `text`. It carries what a script cannot say: the seed, and a `param` of another file."""

    text: str
    command: str


def transcript(statements: Sequence[nodes.Node], path: Path, seed: int, overrides: Mapping[str, Any]) -> Transcript:
    """For a script that will stand at `path`."""
    settings = {name: value for name, value in overrides.items() if isinstance(value, Setting)}
    texts, still_to_set = [], set()
    for statement in (each for each in statements if not _is_help(each)):
        edits: list[tuple[Span, str]] = []
        for node in statement.walk():
            if isinstance(node, nodes.Use):
                if settings:
                    still_to_set.update(params_of(nodes.Script(node.span.source, (node,))))
                if isinstance(node.module, nodes.Literal):
                    edits.append((node.module.span, f'"{_module_path(node.module, path.parent)}"'))
            elif isinstance(node, nodes.Let) and node.overridable and node.target in settings:
                if (written := _written(settings[node.target], node)) is None:
                    still_to_set.add(node.target)
                else:
                    edits.append((node.span, f"param {node.target} = {written}"))
        texts.append(_edited(statement.span, edits))
    options = ["--seed", str(seed)] if seed else []
    options += [
        word for name in settings if name in still_to_set for word in ("--set", f"{name}={settings[name].text}")
    ]
    command = printable(shlex.join(["vinelang", "run", str(path), *options]))
    return Transcript("".join(f"{text}\n" for text in [f"# Run with: {command}\n"] * bool(options) + texts), command)


def _is_help(statement: nodes.Node) -> bool:
    action = statement.action if isinstance(statement, nodes.Command) and statement.target is None else None
    name = action.callee if isinstance(action, nodes.Call) else action
    return isinstance(name, nodes.Name) and name.text == "help"


def _written(setting: Setting, param: nodes.Let) -> str | None:
    value = setting.read_like(param)
    if isinstance(value, nodes.Node):
        return setting.text
    return None if re.search(r'["\r\n]', value) else f'"{value}"'


def _module_path(module: nodes.Literal, folder: Path) -> str:
    """`use` looks beside the script that it stands in, and that script is now another."""
    name = str(module.value)
    if name.startswith("~") or Path(name).is_absolute():
        return name
    path = (module.span.source.folder / name).resolve()
    with suppress(ValueError):  # on another drive
        path = Path(os.path.relpath(path, folder.expanduser().resolve()))
    return path.as_posix()


def _edited(span: Span, edits: Sequence[tuple[Span, str]]) -> str:
    """A statement with its comments, moved to the margin so that it cannot continue the one before."""
    source = span.source.text
    text = span.text
    for place, new in reversed(edits):
        text = text[: place.start - span.start] + new + text[place.end - span.start :]
    *above, margin = re.split(r"\r\n|\r|\n", source[: span.start])
    comments: list[str] = []
    while above and above[-1].lstrip().startswith("#"):
        comments.insert(0, above.pop().strip())
    after = re.split(r"[\r\n]", source[span.end :], maxsplit=1)[0].rstrip()
    return "\n".join([*comments, *(line.removeprefix(margin) for line in re.split(r"\r\n|\r|\n", text + after))])
