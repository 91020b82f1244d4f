"""Running vinelang from Python."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from vinelang.errors import InputError
from vinelang.parallel import available_cores
from vinelang.runtime import interpreter
from vinelang.runtime.files import Files
from vinelang.runtime.frames import Binding, Context, Scope
from vinelang.runtime.host import from_python, to_python
from vinelang.runtime.host_verbs import host_verb
from vinelang.runtime.output import Output
from vinelang.runtime.overrides import Setting
from vinelang.runtime.signatures import Library
from vinelang.runtime.values import Kind, kind_of
from vinelang.syntax import nodes
from vinelang.syntax.diagnostics import Diagnostic, Source, fault
from vinelang.syntax.parser import parse
from vinelang.verbs import LIBRARY

if TYPE_CHECKING:
    from vinelang.cluster import DaskCluster

Code = str | Path | nodes.Script


class Session:
    """Variables and current values that last from one `run` to the next. It prints nothing.

    Keyword arguments become variables, and override a `param` of the same name; a sole table among them
    is the current table. `jobs` is the number of threads, by default one per core. With `cluster`, the address of
    a Dask scheduler or a client, backtest windows, folds and study runs go there. With `files=False`, scripts can
    neither read nor write files.
    """

    def __init__(
        self,
        *,
        seed: int = 0,
        jobs: int | None = None,
        cluster: Any = None,
        files: bool = True,
        output: Output | None = None,
        **values: Any,
    ) -> None:
        if not 0 <= seed < 2**32 or (jobs is not None and jobs < 1):
            raise ValueError("seed must be from 0 to 2**32 - 1, and jobs at least 1")
        self._cluster = None if cluster is None else _connected(cluster)
        self._context = Context(
            LIBRARY, Files(allowed=files), output or Output(), seed, jobs or available_cores(), self._cluster
        )
        self._scope = Scope()
        self._overrides: dict[str, Any] = {}
        for name, value in values.items():
            self[name] = value
        tables = [value for value in self._overrides.values() if kind_of(value) is Kind.TABLE]
        if len(tables) == 1:
            self._scope.current[Kind.TABLE] = tables[0]

    def run(self, code: Code) -> Any:
        """Run script text, or the file at a `Path`. Returns the last statement's value."""
        return to_python(self.perform(code))

    def perform(self, code: Code) -> Any:
        """As `run`, but the value stays as the interpreter holds it, so a table that is only named is not fitted."""
        return interpreter.run(read_script(code), self._scope, self._context, self._overrides)

    def check(self, code: Code) -> None:
        """Raise a `VineError` with every fault that can be found without reading data."""
        interpreter.check(read_script(code), self._scope, self._context, self._overrides)

    def set_param(self, name: str, text: str) -> None:
        """Override a `param` with text as typed on a command line."""
        self._overrides[name] = Setting(text)

    def verb[Function: Callable[..., Any]](self, function: Function, name: str | None = None) -> Function:
        """Make a Python function a verb of this session. It can be used as a decorator.

        A parameter called `on` gets the current table, and one called `using` the current risk model.
        """
        name, library = name or function.__name__, self.library
        if name in LIBRARY.verbs or name in LIBRARY.functions or name in LIBRARY.methods:
            raise ValueError(f"vinelang has its own {name!r}; give another with `name=`")
        verbs = {**library.verbs, name: host_verb(function, name)}
        self._context = replace(self._context, library=replace(library, verbs=verbs))
        return function

    def close(self) -> None:
        """Leave the cluster, if there is one."""
        if self._cluster is not None:
            self._cluster.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    @property
    def library(self) -> Library:
        return self._context.library

    @property
    def scope(self) -> Scope:
        """The variables, definitions and current values as the interpreter holds them. Only to be read."""
        return self._scope

    @property
    def overrides(self) -> Mapping[str, Any]:
        return self._overrides

    @property
    def files(self) -> Files:
        return self._context.files

    @property
    def seed(self) -> int:
        return self._context.seed

    @property
    def warnings(self) -> list[Diagnostic]:
        """What the session's scripts were warned of so far."""
        return list(self._context.warnings)

    def __getitem__(self, name: str) -> Any:
        return to_python(self._scope.variables[name].value)

    def __setitem__(self, name: str, value: Any) -> None:
        try:
            self._overrides[name] = from_python(value, name)
        except InputError as error:
            raise fault(None, f"cannot take `{name}`: {error.message}", *error.hints) from None
        self._scope.variables[name] = Binding(self._overrides[name])

    def __contains__(self, name: object) -> bool:
        return name in self._scope.variables

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._scope.variables))


def run(code: Code, /, **values: Any) -> Any:
    """Run a script in a new `Session`, which takes `values`. Returns the last statement's value."""
    return Session(**values).run(code)


def _connected(cluster: Any) -> DaskCluster:
    try:
        from vinelang.cluster import DaskCluster

        return DaskCluster(cluster)
    except InputError as error:
        raise fault(None, error.message, *error.hints) from None


def read_script(code: Code) -> nodes.Script:
    if isinstance(code, nodes.Script):
        return code
    if isinstance(code, str):
        return parse(Source(code))
    files = Files()
    try:
        return parse(Source(files.script_text(files.to_read(str(code))), str(code), code.parent))
    except InputError as error:
        raise fault(None, error.message, *error.hints) from None
    except OSError as error:
        raise fault(None, f'cannot read "{code}": {error.strerror}', "check its name and permissions") from None
