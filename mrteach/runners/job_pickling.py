"""Pickle a job for another process. It is sent one way: the notebook never unpickles it.

The user's own modules are sent by value, because a worker may have an older version, or none.
"""

import ast
import dis
import functools
import io
import itertools
import marshal
import pickle
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import CodeType, FunctionType, LazyImportType, ModuleType
from typing import Any

import cloudpickle

from mrteach.errors import Error
from mrteach.i18n import _
from mrteach.introspection import is_user_file
from mrteach.serialization.class_registry import ClassRegistry, is_importable

_MAIN_MODULES = ("__main__", "__mp_main__")  # cloudpickle sends their definitions by value anyway

_library_module_names: set[str] = set()


class JobPicklingError(Error):
    """The job uses something that cannot leave this process, such as an open file."""


def serialize_job(job: object, classes: ClassRegistry) -> bytes:
    """`job` with all that it uses. Its classes are registered in `classes`, for the way back."""
    buffer = io.BytesIO()
    pickler = _JobPickler(buffer, classes)
    try:
        pickler.dump(job)
        while modules := pickler.take_imported_modules():
            pickler.dump(modules)
        pickler.dump({})
        pickler.dump(dict(classes.entries))
    except Exception as error:
        message = _(
            "Your job cannot be sent to another process: {error}. A function takes along every"
            " global name that it uses. Create open files, connections and generators in setup, not"
            " outside the job."
        )
        raise JobPicklingError(message.format(error=error)) from error
    finally:
        for module in pickler.registered_modules:
            cloudpickle.unregister_pickle_by_value(module)
    return buffer.getvalue()


def deserialize_job(pickled_job: bytes) -> tuple[Any, ClassRegistry]:
    """A new copy of the job, with its globals as they were when it was pickled."""
    for name in sys.modules.keys() - _library_module_names:
        if _is_user_module(sys.modules[name]):
            del sys.modules[name]  # an earlier job imported it, and the file may have changed since
        else:
            _library_module_names.add(name)
    unpickler = pickle.Unpickler(io.BytesIO(pickled_job))
    job = unpickler.load()
    while modules := unpickler.load():
        sys.modules.update(modules)
    return job, ClassRegistry(unpickler.load(), is_read_only=True)


@dataclass(eq=False)
class _EmptyModule:
    """Unpickles as an empty module, which is filled afterwards."""

    name: str

    def __reduce__(self) -> tuple[object, ...]:
        return ModuleType, (self.name,)


class _ModuleGlobals(dict[str, object]):
    """Unpickles as the `__dict__` of a module."""

    def __init__(self, module: _EmptyModule) -> None:
        self.module = module

    def __reduce__(self) -> tuple[object, ...]:
        return vars, (self.module,)


class _JobPickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, classes: ClassRegistry) -> None:
        super().__init__(file)
        self.registered_modules: list[ModuleType] = []
        self._classes = classes
        self._empty_modules: dict[ModuleType, _EmptyModule] = {}
        self._imported_names: set[str] = set()
        self._sent_names: set[str] = set()

    def reducer_override(self, obj: object) -> Any:
        if isinstance(obj, ModuleType) and _is_user_module(obj):
            state = {name: value for name, value in vars(obj).items() if name != "__builtins__"}
            return _return_argument, (self._register_module(obj),), state
        if type(obj) is LazyImportType:
            return _reduce_lazy_import(obj)
        if type(obj) is CodeType:  # cloudpickle would drop the file name, which errors need
            return _load_code, (marshal.dumps(obj),)
        if type(obj) is itertools.count:  # Python cannot pickle it, but its repr has its state
            return itertools.count, ast.literal_eval(repr(obj).removeprefix("count")[:-1] + ",)")
        if isinstance(obj, functools._lru_cache_wrapper) and _is_sent_by_value(obj):
            return _create_cached_function, (obj.__wrapped__, obj.cache_parameters())
        if isinstance(obj, type | FunctionType):
            module = sys.modules.get(obj.__module__)
            is_by_value = _is_sent_by_value(obj)
            if module and _is_user_module(module):
                self._register_module(module)
            if is_by_value and isinstance(obj, type):
                self._classes.register(obj)
            elif is_by_value and isinstance(obj, FunctionType):
                self._imported_names.update(_find_imported_names(obj.__code__))
        reduce_value = super().reducer_override(obj)
        if isinstance(obj, type) and vars(obj).get("__slots__"):
            _preserve_slots(obj, reduce_value)
        return reduce_value

    def take_imported_modules(self) -> dict[str, ModuleType]:
        """The user's modules that pickled functions import while they run, each given once."""
        names, self._sent_names = self._imported_names - self._sent_names, {*self._imported_names}
        modules = {name: sys.modules.get(name) for name in sorted(names)}
        return {
            name: module for name, module in modules.items() if module and _is_user_module(module)
        }

    def _register_module(self, module: ModuleType) -> _EmptyModule:
        if module not in self._empty_modules:
            self._empty_modules[module] = empty_module = _EmptyModule(module.__name__)
            # cloudpickle would give the functions a copy of the module's globals. Then
            # `global NAMES; NAMES = ...` would not change `module.NAMES`.
            self.globals_ref[id(vars(module))] = _ModuleGlobals(empty_module)
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                self.registered_modules.append(module)
        return self._empty_modules[module]


def _is_sent_by_value(definition: Any) -> bool:
    return not is_importable(definition) or _is_user_module(sys.modules.get(definition.__module__))


def _create_cached_function(function: Callable[..., object], parameters: Any) -> object:
    """Pickle would look for a function with `@cache` by its name, which a worker does not have."""
    return functools.lru_cache(**parameters)(function)


@functools.lru_cache(1024)
def _load_code(data: bytes) -> CodeType:
    """Code is immutable, so a check's many copies of a job can share it."""
    code: CodeType = marshal.loads(data)
    return code


def _reduce_lazy_import(lazy_import: LazyImportType) -> tuple[object, ...]:
    """The imported object is sent. A missing module stays lazy, because the job may not use it."""
    try:
        return _return_argument, (lazy_import.resolve(),)
    except ModuleNotFoundError as error:
        return _create_lazy_import, (error.name,)


def _create_lazy_import(module_name: str) -> object:
    namespace: dict[str, object] = {}
    exec(f"lazy import {module_name} as module", namespace)
    return namespace["module"]


def _return_argument(argument: object) -> object:
    return argument


def _find_imported_names(code: CodeType) -> Iterator[str]:
    """The modules of each `import` statement in `code`, with their parent packages."""
    for instruction in dis.get_instructions(code):
        if instruction.opname == "IMPORT_NAME":
            parts = instruction.argval.split(".")
            yield from (".".join(parts[: end + 1]) for end in range(len(parts)))
        elif isinstance(instruction.argval, CodeType):
            yield from _find_imported_names(instruction.argval)


def _preserve_slots(cls: type, reduce_value: Any) -> None:
    """cloudpickle would rebuild the class without slots, so its objects could not come back."""
    if (
        isinstance(reduce_value, tuple)
        and reduce_value[0] is cloudpickle.cloudpickle._make_skeleton_class
    ):
        reduce_value[1][3]["__slots__"] = vars(cls)["__slots__"]


def _is_user_module(module: object) -> bool:
    attributes = vars(module) if type(module) is ModuleType else {}
    name, file_name = attributes.get("__name__", ""), attributes.get("__file__") or ""
    return (
        file_name.endswith(".py")
        and is_user_file(file_name)
        and sys.modules.get(name) is module
        and name not in _MAIN_MODULES
        and name.partition(".")[0] not in ("mrteach", "cloudpickle", "pyspark", "py4j")
    )
