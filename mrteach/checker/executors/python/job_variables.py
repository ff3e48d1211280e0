"""Find the variables that a job's functions share: globals, closures, defaults, class attributes.

A job is pickled with the values that these have now, and an earlier run in the same kernel may have
changed them. On Hadoop every task starts from their first values.
"""

import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, partial
from importlib import import_module
from random import Random
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, Literal
lazy import dis

from mrteach.engine.job import Job
from mrteach.introspection import is_user_file
from mrteach.runners.workflows import Chain, Driver

_CONTAINER_TYPES = (dict, list, set, deque)
_MAX_SEARCHED_ITEMS = 50  # a larger container holds data, and no code
_STORE_OPERATIONS = ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR")


@dataclass(frozen=True)
class Variable:
    name: str
    get_value: Callable[[], Any]
    set_value: Callable[[object], None] | None


@dataclass(frozen=True)
class Reset:
    """A guess at the first value of the variable with this index."""

    index: int
    value: Literal["empty"] | int | None = "empty"


class JobVariables:
    """The variables of one copy of a job. Every copy lists them in the same order."""

    def __init__(self, job: object) -> None:
        self.variables: list[Variable] = []
        self.random_generators: list[Any] = []  # pickled with their state, even if never seeded
        self._code_objects: list[CodeType] = []
        self._visited: dict[object, object] = {}
        self._visit(job)

    def import_modules(self) -> None:
        """Import the libraries that the job's functions import while they run."""
        for instruction in self._instructions:
            if instruction.opname == "IMPORT_NAME" and instruction.argval not in sys.modules:
                with suppress(Exception):
                    import_module(instruction.argval)

    def list_resets(self) -> list[Reset]:
        """One for each container that is not empty, and two for each variable that is assigned."""
        stored = {i.argval for i in self._instructions if i.opname in _STORE_OPERATIONS}
        resets = []
        for index, variable in enumerate(self.variables):
            value = variable.get_value()
            is_assigned = variable.set_value is not None and variable.name in stored
            types = (*_CONTAINER_TYPES, int, float, str, tuple) if is_assigned else _CONTAINER_TYPES
            if isinstance(value, types) and value:
                resets += [Reset(index), *([Reset(index, None)] if is_assigned else [])]
        return resets

    def apply_reset(self, reset: Reset) -> None:
        variable = self.variables[reset.index]
        value = variable.get_value()
        if isinstance(value, _CONTAINER_TYPES) and reset.value == "empty":
            value.clear()
        elif variable.set_value:
            variable.set_value(type(value)() if reset.value == "empty" else reset.value)

    @cached_property
    def _instructions(self) -> list[dis.Instruction]:
        return [each for code in self._code_objects for each in dis.get_instructions(code)]

    def _add_variable(self, variable: Variable) -> None:
        self.variables.append(variable)
        self._visit(variable.get_value())

    def _add_attributes(self, owner: Any, names: Iterable[str]) -> None:
        for name in list(names):
            if not name.startswith("__"):
                get_value = partial(vars(owner).get, name)
                self._add_variable(Variable(name, get_value, partial(setattr, owner, name)))

    def _visit(self, value: Any) -> None:
        if isinstance(value, str | int | float | None) or id(value) in self._visited:
            return
        self._visited[id(value)] = value
        if isinstance(value, FunctionType):
            self._visit_function(value)
        elif isinstance(value, Random) or type(value).__module__.startswith("numpy.random"):
            self.random_generators.append(value)
        elif isinstance(value, BuiltinMethodType):  # such as `from random import random`
            self._visit(value.__self__)
        elif isinstance(value, Chain):
            self._visit_all(value.jobs)
        elif isinstance(value, Job | Driver):
            self._visit_all(vars(value).values())
        elif isinstance(value, partial):
            self._visit(value.func)
            for name, argument in [*enumerate(value.args), *value.keywords.items()]:
                self._add_variable(Variable(str(name), partial(_identity, argument), None))
        elif isinstance(value, MethodType):
            self._visit_all([value.__func__, value.__self__])
        elif isinstance(value, staticmethod | classmethod):
            self._visit(value.__func__)
        elif isinstance(value, tuple | list | dict):
            if len(value) <= _MAX_SEARCHED_ITEMS:
                self._visit_all(value.values() if isinstance(value, dict) else value)
        elif isinstance(value, ModuleType):
            if _is_user_module(value):
                self._add_attributes(value, vars(value))
        elif isinstance(value, type):
            if _is_user_class(value):
                self._visit_all([vars(value).get("__init__"), vars(value).get("__call__")])
                self._add_attributes(value, vars(value))
                self._visit_all(value.__bases__)
        elif _is_user_class(type(value)):
            self._visit(type(value))
            self._add_attributes(value, getattr(value, "__dict__", ()))

    def _visit_all(self, values: Iterable[object]) -> None:
        for value in list(values):
            self._visit(value)

    def _visit_function(self, function: FunctionType) -> None:
        code, namespace = function.__code__, function.__globals__
        if not is_user_file(code.co_filename):
            return
        code_objects = list(_iterate_code_objects(code))
        self._code_objects += code_objects
        for name in sorted({name for c in code_objects for name in c.co_names} & namespace.keys()):
            if (id(namespace), name) not in self._visited and not name.startswith("__"):
                self._visited[id(namespace), name] = None
                set_value = partial(namespace.__setitem__, name)
                self._add_variable(Variable(name, partial(namespace.get, name), set_value))
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            if id(cell) not in self._visited:
                self._visited[id(cell)] = cell
                set_value = partial(setattr, cell, "cell_contents")
                self._add_variable(Variable(name, partial(_read_cell, cell), set_value))
        parameters = reversed(code.co_varnames[: code.co_argcount])
        defaults = zip(parameters, reversed(function.__defaults__ or ()), strict=False)
        for name, default in [*defaults, *(function.__kwdefaults__ or {}).items()]:
            self._add_variable(Variable(name, partial(_identity, default), None))
        self._add_attributes(function, vars(function))


def collect_leaves(value: object, depth: int = 0) -> set[str]:
    """The text of each key and item in a container, except those that a defaultdict made up."""
    items: Iterable[object]
    if isinstance(value, defaultdict) and value.default_factory:
        default = value.default_factory()
        items = [item for item in value.items() if item[1] != default]
    elif isinstance(value, dict):
        items = value.items()
    elif isinstance(value, list | tuple | set | frozenset | deque):
        items = value
    elif _is_user_class(type(value)) and hasattr(value, "__dict__"):
        items = vars(value).values()
    else:
        return {repr(value)} if depth or value else set()
    return {*collect_leaves(item, depth + 1) for item in items} if depth < 6 else set()


def _identity(value: object) -> object:
    return value


def _read_cell(cell: Any) -> object:
    with suppress(ValueError):  # the variable is unbound
        return cell.cell_contents
    return None


def _iterate_code_objects(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iterate_code_objects(constant)


def _is_user_module(module: ModuleType) -> bool:
    file_name = vars(module).get("__file__")
    return isinstance(file_name, str) and is_user_file(file_name)


def _is_user_class(cls: type) -> bool:
    """A class that was pickled by value cannot be found in a library's module."""
    module = sys.modules.get(cls.__module__)
    is_library = module and cls.__module__ != "__main__" and not _is_user_module(module)
    return not is_library and not issubclass(cls, Enum)
