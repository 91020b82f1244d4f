"""What a report keeps of a run."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from vinelang.display.picture import Picture
from vinelang.display.summary import Summary
from vinelang.runtime.ledger import Ledger
from vinelang.syntax import nodes
from vinelang.syntax.diagnostics import Diagnostic, VineError

MOST_OUTPUTS = 200  # of one statement, such as a loop


@dataclass(frozen=True, eq=False)
class Shown:
    summary: Summary
    value: Any


@dataclass
class Step:
    """A statement at the script's top level, and what came of it."""

    statement: nodes.Node
    outputs: list[Shown | Picture | Diagnostic] = field(default_factory=list)
    left_out: int = 0

    def keep(self, output: Shown | Picture) -> None:
        if len(self.outputs) < MOST_OUTPUTS:
            self.outputs.append(output)
        else:
            self.left_out += 1


@dataclass
class Record:
    script: nodes.Script
    command: list[str]
    file: str
    settings: Mapping[str, str]
    seed: int
    ledger: Ledger
    steps: list[Step] = field(default_factory=list)
    early_warnings: list[Diagnostic] = field(default_factory=list)  # of the rehearsal, which reads the data
    error: VineError | None = None
    started: datetime = field(default_factory=lambda: datetime.now(UTC))
    clock: float = field(default_factory=time.perf_counter)

    def warn(self, warning: Diagnostic) -> None:
        (self.steps[-1].outputs if self.steps else self.early_warnings).append(warning)

    def place_warnings(self) -> list[Diagnostic]:
        """Move each early warning to its statement. Returns those that have none."""
        homeless: list[Diagnostic] = []
        for warning in reversed(self.early_warnings):
            step = next((each for each in self.steps if _holds(each.statement, warning)), None)
            (homeless if step is None else step.outputs).insert(0, warning)
        self.early_warnings.clear()
        return homeless


def _holds(statement: nodes.Node, warning: Diagnostic) -> bool:
    outer, inner = statement.span, warning.span
    return inner is not None and inner.source is outer.source and outer.start <= inner.start < outer.end
