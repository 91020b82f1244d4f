"""The stages of a script: check it, rehearse it, perform it. See `frames` for what each does."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from vinelang.runtime.frames import Context, Frame, Place, Run, Scope, Stage, TooManyErrors
from vinelang.runtime.output import Output
from vinelang.runtime.statements import Exhausted, call_definition, check_definitions, run_block
from vinelang.syntax import nodes
from vinelang.syntax.diagnostics import VineError


def check(script: nodes.Script, scope: Scope, context: Context, overrides: Mapping[str, Any]) -> None:
    """Raise every fault that can be found without reading data."""
    _run_stage(Stage.CHECK, script, scope.copy(), context, overrides, {})


def run(script: nodes.Script, scope: Scope, context: Context, overrides: Mapping[str, Any]) -> Any:
    """The value of the last statement. `scope` keeps what the statements before a fault have set."""
    rehearsed: dict[Place, Any] = {}
    _run_stage(Stage.CHECK, script, scope.copy(), context, overrides, rehearsed)
    trial = scope.copy()
    _run_stage(Stage.REHEARSE, script, trial, context, overrides, rehearsed)
    try:
        return _run_stage(Stage.PERFORM, script, scope, context, overrides, rehearsed)
    finally:  # the rehearsal's recipes live on, and must not keep old values alive through its scope
        trial.variables, trial.current = scope.variables, {}
        rehearsed.clear()


def _has_study(script: nodes.Script, context: Context) -> bool:
    names = context.library.table_suppliers
    if not any(name in script.source.text for name in names):  # spares most scripts the walk
        return False
    calls = (node for statement in script.statements for node in statement.walk() if isinstance(node, nodes.Call))
    return any(call.callee.text in names for call in calls)


def _run_stage(
    stage: Stage,
    script: nodes.Script,
    scope: Scope,
    context: Context,
    overrides: Mapping[str, Any],
    rehearsed: dict[Place, Any],
) -> Any:
    state = Run(context, stage, scope, overrides, call_definition, rehearsed, has_study=_has_study(script, context))
    frame = Frame(state, scope, scope, scope.current, prints=stage is Stage.PERFORM)
    output = context.output if stage is Stage.PERFORM else Output()
    value = None
    context.files.forget_promises()
    try:
        with suppress(TooManyErrors):
            for statement in script.statements:
                output.begin(statement)
                value = run_block([statement], frame)
                output.end(statement, value)
            if stage is Stage.CHECK:
                check_definitions(script, frame)
    except Exhausted as exhausted:
        raise VineError(*state.errors.values(), *exhausted.error.diagnostics) from None
    if state.errors:
        in_order = sorted(
            state.errors.values(), key=lambda each: (each.span.source.name, each.span.start) if each.span else ("", 0)
        )
        raise VineError(*in_order)
    return value
