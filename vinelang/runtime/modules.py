"""Finding and reading the file that a `use` names."""

from importlib.resources import files as package_files

from vinelang.errors import InputError, suggestion
from vinelang.runtime.calls import located
from vinelang.runtime.files import Files
from vinelang.syntax import nodes
from vinelang.syntax.diagnostics import Source, fault
from vinelang.syntax.parser import parse


def standard_modules() -> dict[str, Source]:
    folder = package_files("vinelang") / "stdlib"
    return {
        entry.name.removesuffix(".vine"): Source(entry.read_text(encoding="utf-8"), f"stdlib/{entry.name}")
        for entry in sorted(folder.iterdir(), key=str)
        if entry.name.endswith(".vine")
    }


def read(statement: nodes.Use, files: Files) -> tuple[str, nodes.Script]:
    """A key that is the same for each `use` of the module, and its script."""
    module = statement.module
    if isinstance(module, nodes.Name):
        known = standard_modules()
        if module.text not in known:
            hints = suggestion(module.text, known, "modules"), 'for a file of your own, write `use "file.vine"`'
            raise InputError(f"the standard library has no module `{module.text}`", *hints, about=module.text)
        key, source = module.text, known[module.text]
    else:
        path = files.to_read(str(module.value), statement.span.source.folder, at_once=True)
        key, source = str(path.resolve()), Source(files.script_text(path), str(path), path.parent)
    script = parse(source)
    for each in script.statements:
        if not isinstance(each, nodes.Def | nodes.Let | nodes.Use | nodes.Broken):
            hint = "a file for `use` holds only `def`, `let`, `param` and `use`; put this in a `def`"
            raise fault(each.span, "this statement is not a definition", hint)
    return key, script


def params_of(script: nodes.Script) -> list[str]:
    """The name of each `param` in a script and in the files that it uses."""
    names, seen, waiting = [], set(), [script]
    while waiting:
        for node in (node for statement in waiting.pop().statements for node in statement.walk()):
            if isinstance(node, nodes.Let) and node.overridable:
                names.append(node.target)
            elif isinstance(node, nodes.Use):
                with located(node):
                    key, module = read(node, Files())
                waiting += [] if key in seen else [module]
                seen.add(key)
    return names
