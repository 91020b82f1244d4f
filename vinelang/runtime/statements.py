"""Running statements: commands, `let`, `param`, `def`, `for` and `use`."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from vinelang.errors import nearest, suggestion
from vinelang.runtime import modules, names
from vinelang.runtime.calls import located
from vinelang.runtime.documentation import documentation
from vinelang.runtime.expressions import call, evaluate
from vinelang.runtime.frames import Binding, Definition, Frame, Scope, Stage
from vinelang.runtime.overrides import Setting
from vinelang.runtime.signatures import OPEN, Default, Signature, Slot
from vinelang.runtime.values import CURRENT_KINDS, Deferred, Kind, Unknown, Value, Word, kind_of, plain
from vinelang.syntax import nodes
from vinelang.syntax.diagnostics import VineError, fault
from vinelang.syntax.mistakes import loose_expression_fault

MAX_CALL_DEPTH = 50
MAX_ROUNDS = 100_000
MAX_STEPS = 500_000

_LIMITS = "limits"  # a def's parameter of this name takes what `portfolio` takes under it
_LET = Slot("value", "What `let` keeps.", (Kind.ANY, Kind.COLUMN))
_LOOPED = Slot("for ... in", "What a loop goes over.", (Kind.LIST, Kind.COLUMN, Kind.NAMED_LIST))
_SCOPE_SLOTS = (
    Slot("using", "The risk model that it starts with.", (Kind.RISK_MODEL,), default=None),
    Slot("on", "The table that it starts with.", (Kind.TABLE,), default=None),
)


class Returned(Exception):
    def __init__(self, value: Any) -> None:
        self.value = value


class Exhausted(Exception):
    """A limit was passed. Unlike other faults, it ends even an early stage at once."""

    def __init__(self, error: VineError) -> None:
        self.error = error


def run_block(statements: Sequence[nodes.Node], frame: Frame) -> Any:
    """The value of the last statement."""
    value = None
    for statement in statements:
        _count_step(statement, frame)
        own = frame.but(fits_read=set())
        try:
            value = own.attempt(partial(_run_or_mend, statement, own))
        except Returned:
            frame.fits_read |= own.fits_read
            raise
        if statement is statements[-1]:  # what a value was read from comes out with it
            frame.fits_read |= own.fits_read
    return value


def _count_step(statement: nodes.Node, frame: Frame) -> None:
    frame.run.steps += 1
    if frame.run.steps > MAX_STEPS:
        message = f"the script runs more than the limit of {MAX_STEPS:,} statements"
        raise Exhausted(fault(statement.span, message, "work on whole columns instead of looping over rows"))


def _run_or_mend(statement: nodes.Node, frame: Frame) -> Any:
    try:
        try:
            return _run(statement, frame)
        except RecursionError:
            raise fault(statement.span, "this is nested too deeply", "name the inner values with `let`") from None
    except VineError:
        if frame.run.stage is not Stage.PERFORM:
            _forget([statement], frame)
        raise


def _forget(statements: Sequence[nodes.Node], frame: Frame) -> None:
    """Assume nothing about what these statements set, so that no false error follows from them."""
    for node in (node for statement in statements for node in statement.walk()):
        if target := getattr(node, "target", None):
            frame.scope.variables[target] = Binding(Unknown())
        if isinstance(node, nodes.Command | nodes.Broken):
            frame.current.update({kind: Unknown(kind) for kind in CURRENT_KINDS})
        if isinstance(node, nodes.Use | nodes.Broken) and node.span.text.startswith(("use", "def")):
            frame.top.incomplete = True


def _run(statement: nodes.Node, frame: Frame) -> Any:
    match statement:
        case nodes.Command():
            return _command(statement, frame)
        case nodes.Let():
            return _assign(statement.target, _plain_value(statement, frame), frame)
        case nodes.For():
            return _loop(statement, frame)
        case nodes.Return() if frame.callers:
            raise Returned(frame.attempt(partial(_kept_value, statement.value, frame)))
        case nodes.Return():
            raise fault(statement.span, "`return` is outside any `def`", "print a value with `show`")
        case nodes.Broken():
            raise VineError(statement.diagnostic)
        case _ if frame.callers:
            raise fault(statement.span, "`def` and `use` cannot stand inside a `def`", "move it to the top level")
        case nodes.Def():
            _define(statement, frame)
        case nodes.Use():
            _use(statement, frame)
    return None


def _command(statement: nodes.Command, frame: Frame) -> Any:
    value = _action(statement, frame)
    if statement.target is not None:
        value = _assign(statement.target, value, frame)
    kind = kind_of(value)
    if kind in CURRENT_KINDS:
        frame.current[kind] = value
    elif kind is Kind.ANY and not isinstance(statement.action, nodes.Cell):
        frame.current.update({each: Unknown(each) for each in CURRENT_KINDS})
    if statement.target is None and frame.prints and value is not None:
        from vinelang.runtime.host import summary_of

        # Computed even when nothing is printed, so that a script fails alike in every interface.
        if isinstance(value, Value):
            value.compute()
        if frame.run.context.output.shows_summaries:
            frame.run.context.output.summarize(summary_of(value), value)
    return value


def _action(statement: nodes.Command, frame: Frame) -> Any:
    action = statement.action
    if not isinstance(action, nodes.Name | nodes.Call):
        return evaluate(action, OPEN, frame)
    library = frame.run.context.library
    name = action if isinstance(action, nodes.Name) else action.callee
    is_verb = name.text in frame.top.definitions or name.text in library.verbs
    if action is name and not (is_verb and name.text == statement.target):
        value = names.resolve(name, OPEN, frame)
        if not isinstance(value, Word) or frame.variable(name.text):
            return value
    if is_verb:
        if statement.target and frame.run.has_study and Kind.TABLE not in frame.current:
            frame = _awaiting_study(name.text, frame)
        return call(action if isinstance(action, nodes.Call) else nodes.Call(name.span, name), OPEN, frame)
    if frame.top.incomplete:
        return Unknown()
    is_value = name.text in library.functions or name.text in library.methods
    if action is not name and (is_value or not isinstance(names.resolve(name, OPEN, frame), Word)):
        raise loose_expression_fault(action.span, statement.target)
    verbs = [*library.verbs, *frame.top.definitions]
    if action is name and nearest(name.text.partition(".")[0], [*verbs, *frame.variable_names()]) not in (None, *verbs):
        raise names.unknown_name(Word(name.text, name.span), frame)
    noun = "verb or variable" if action is name and not nearest(name.text, verbs) else "verb"
    raise fault(name.span, f"there is no {noun} `{name.text}`", suggestion(name.text, verbs, "verbs"))


def _awaiting_study(verb: str, frame: Frame) -> Frame:
    """A model that is named for a study needs no table of its own, so it gets a blank one."""
    signature = frame.run.context.library.verbs.get(verb)
    if signature is None or signature.gives not in (Kind.RISK_MODEL, Kind.NETWORK):
        return frame
    if frame.run.stage is Stage.CHECK:
        return frame.but(current={**frame.current, Kind.TABLE: Unknown(Kind.TABLE)})
    from vinelang.runtime.table import BLANK

    return frame.but(current={**frame.current, Kind.TABLE: BLANK})


def _assign(name: str, value: Any, frame: Frame) -> Any:
    if isinstance(value, Value):
        value = value.named(name)
    frame.scope.variables[name] = Binding(value, frozenset(frame.fits_read))
    return value


def _plain_value(statement: nodes.Let, frame: Frame) -> Any:
    if not statement.overridable:
        return _kept_value(statement.value, frame)
    if frame.callers:
        raise fault(statement.span, "`param` cannot stand inside a `def`", "make it one of the def's parameters")
    value = frame.run.overrides.get(statement.target, statement.value)
    if isinstance(value, Setting):
        value = value.read_like(statement)
    return evaluate(value, OPEN, frame) if isinstance(value, nodes.Node) else value


def _kept_value(node: nodes.Node, frame: Frame) -> Any:
    """The value for `let` or `return`. A lone name that is some slot's choice may wait for that slot."""
    if isinstance(node, nodes.Name) and node.text in frame.run.context.library.choices:
        table = frame.current.get(Kind.TABLE)
        if isinstance(table, Unknown):
            return Unknown()
        if table is None or node.text not in table.names():
            return evaluate(node, OPEN, frame)
    if isinstance(node, nodes.Name) and (binding := frame.variable(node.text)) and isinstance(binding.value, Word):
        return binding.value
    return evaluate(node, _LET, frame)


def _loop(statement: nodes.For, frame: Frame) -> Any:
    items = frame.attempt(partial(evaluate, statement.items, _LOOPED, frame))
    if isinstance(items, Unknown):
        _forget([statement], frame)
        run_block(statement.body, frame.but(place=(*frame.place, statement, None)))
        _forget([statement], frame)
        return Unknown()
    rounds = frame.rounds * len(items)
    if rounds > MAX_ROUNDS:
        message = f"this loop would run more than the limit of {MAX_ROUNDS:,} rounds"
        raise Exhausted(fault(statement.items.span, message, "work on whole columns instead of looping over rows"))
    value, fits_read = None, frozenset(frame.fits_read)
    for round_, item in enumerate(items.values() if isinstance(items, dict) else items):
        frame.scope.variables[statement.target] = Binding(plain(item), fits_read)
        value = run_block(statement.body, frame.but(place=(*frame.place, statement, round_), rounds=rounds))
    return value


def _define(node: nodes.Def, frame: Frame) -> None:
    notes = documentation(node)
    slots = [
        Slot(
            each.name,
            notes.parameters.get(each.name, ""),
            (Kind.ANY,),
            positional=True,
            default=each.default or Default.REQUIRED,
            deferred=each.name == _LIMITS,
        )
        for each in node.parameters
    ]
    doc = notes.text or f"Defined at {node.span}."
    signature = Signature(node.name, doc, (*slots, *_SCOPE_SLOTS), notes.example, gives=Kind.ANY)
    home = None if frame.top is frame.run.main else frame.top
    frame.top.definitions[node.name] = Definition(node, signature, home)


def call_definition(definition: Definition, arguments: dict[str, Any], node: nodes.Call, caller: Frame) -> Any:
    run = caller.run
    if len(caller.callers) >= MAX_CALL_DEPTH:
        message = f"calls are nested more than {MAX_CALL_DEPTH} deep"
        raise Exhausted(fault(node.span, message, "a `def` that calls itself needs an `if(...)` that stops it"))
    if run.stage is not Stage.PERFORM and any(each is definition for each, _ in caller.callers):
        run.context.files.promise(None)
        return Unknown()  # whether the recursion ends may depend on data or fits
    scope = Scope(current=dict(caller.current))
    if arguments.get("using") is not None:
        scope.current[Kind.RISK_MODEL] = arguments["using"]
    callers = (*caller.callers, (definition, node.span))
    top = definition.home or caller.main
    frame = Frame(
        run,
        scope,
        top,
        scope.current,
        (*caller.place, node.span),
        callers,
        caller.rounds,
        fits_read=caller.fits_read,
        captured=caller.captured,
    )
    for parameter in definition.node.parameters:
        if parameter.name in arguments:
            value = arguments[parameter.name]
            if parameter.name == _LIMITS and isinstance(value, Deferred):
                value = evaluate(_as_limits(value.node), OPEN, caller)
        elif parameter.default is not None:
            default = _as_limits(parameter.default) if parameter.name == _LIMITS else parameter.default
            value = evaluate(default, OPEN, frame)
        else:
            message = f"`{definition.node.name}` needs `{parameter.name}`"
            raise fault(node.callee.span, message, f"add `{parameter.name}=...`")
        scope.variables[parameter.name] = Binding(value, frozenset(frame.fits_read))
    try:
        return run_block(definition.node.body, frame)
    except Returned as returned:
        return returned.value
    except VineError as error:
        raise error if caller.callers else VineError(*map(frame.traced, error.diagnostics)) from None


def _as_limits(written: nodes.Node) -> nodes.Call:
    return nodes.Call(written.span, nodes.Name(written.span, _LIMITS), (written,))


def check_definitions(script: nodes.Script, frame: Frame) -> None:
    """Check each `def` on unknown arguments, so that a mistake shows even if it is never called."""
    top = frame.top.copy()
    top.variables = dict.fromkeys(top.variables, Binding(Unknown()))
    for definition in frame.top.definitions.values():
        if definition.node.span.source is script.source:
            current: dict[Kind, Any] = {kind: Unknown(kind) for kind in CURRENT_KINDS}
            parameters = {each.name: Binding(Unknown()) for each in definition.node.parameters}
            callers = ((definition, None),)
            inner = Frame(frame.run, Scope(parameters), top, current, callers=callers)
            try:
                run_block(definition.node.body, inner)
            except Returned:
                continue


def _use(statement: nodes.Use, frame: Frame) -> None:
    run = frame.run
    if (statement,) not in run.rehearsed:  # every stage gets the same tree, whose nodes are the places of its values
        with located(statement):
            run.rehearsed[statement,] = modules.read(statement, run.context.files)
    key, script = run.rehearsed[statement,]
    if key not in run.modules:
        run.modules[key] = None
        scope = Scope()
        run_block(script.statements, Frame(run, scope, scope, scope.current, (statement,)))
        run.modules[key] = scope
    module = run.modules[key]
    if module is None:
        raise fault(statement.span, "these files use each other in a circle", "move what they share to a third file")
    frame.top.variables.update(module.variables)
    frame.top.definitions.update(module.definitions)
    frame.top.incomplete |= module.incomplete
