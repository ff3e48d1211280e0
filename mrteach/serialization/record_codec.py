"""Functions, compiled once for each record class, that take a record apart and build it again.

A generic loop over the attributes takes three times as long. `dataclasses` compiles its methods
for the same reason.
"""

import copyreg
import inspect
import keyword
from collections.abc import Callable, Sequence
from functools import lru_cache
from types import CodeType
from typing import Any

from mrteach.introspection import is_plain_class


def get_record_layout(record: Any) -> tuple[str, ...] | None:
    """The names of the fields that make up all of `record`. None if it needs pickle."""
    cls: Any = type(record)
    has_dict = hasattr(record, "__dict__")
    if isinstance(record, tuple):
        is_named_tuple = hasattr(cls, "_fields") and cls.__reduce_ex__ is object.__reduce_ex__
        return tuple(cls._fields) if is_named_tuple and not has_dict else None
    if not is_plain_class(cls):
        return None
    if slot_names := copyreg._slotnames(cls):  # type: ignore[attr-defined]
        is_complete = not has_dict and all(hasattr(record, name) for name in slot_names)
        return tuple(slot_names) if is_complete else None
    return tuple(vars(record)) if has_dict and all(type(n) is str for n in vars(record)) else None


def compile_packer(
    cls: type, names: Sequence[str], **namespace: object
) -> Callable[[object], object]:
    """A function from a record to `(flat_token, *fields)`.

    `namespace` gives `flat_token`, `atomic_types`, `pack_nested(record, fields)` for a record with
    a field of another type, and `pack_other(record)` for one whose attributes are not `names`.
    """
    fields = _get_variables(names)
    statements = format_field_reads(cls, names, "record", fields)
    are_atomic = " and ".join(f"(type({f}) is str or type({f}) in atomic_types)" for f in fields)
    return compile_function(
        "record",
        [
            "try:",
            *(f"    {statement}" for statement in ["pass", *statements]),
            "except (KeyError, AttributeError): return pack_other(record)",
            f"if {are_atomic or True}: return (flat_token, {', '.join(fields)})",
            f"return pack_nested(record, [{', '.join(fields)}])",
        ],
        namespace,
    )


def format_field_reads(
    cls: type, names: Sequence[str], record: str, fields: Sequence[str]
) -> list[str]:
    """Statements that assign the attributes `names` of the variable `record` to `fields`.

    They raise KeyError, AttributeError or ValueError if the record has other attributes.
    """
    if issubclass(cls, tuple):
        return [f"[{', '.join(fields)}] = {record}"]
    pairs = list(zip(fields, names, strict=True))
    if not cls.__dictoffset__:
        return [f"{field} = getattr({record}, {name!r})" for field, name in pairs]
    return [
        f"state = {record}.__dict__",
        f"if len(state) != {len(names)}: raise KeyError",
        *(f"{field} = state[{name!r}]" for field, name in pairs),
    ]


def compile_constructor(cls: type, names: Sequence[str]) -> Callable[..., object]:
    """A function from the fields to a new record. Like pickle, it does not call `__init__`."""
    fields = _get_variables(names)
    if issubclass(cls, tuple):
        body = [f"return tuple.__new__(cls, [{', '.join(fields)}])"]
    else:
        assignments = [_format_assignment(cls, *pair) for pair in zip(names, fields, strict=True)]
        body = ["record = new(cls)", *assignments, "return record"]
    return compile_function(", ".join(fields), body, {"cls": cls, "new": object.__new__})


def _format_assignment(cls: type, name: str, field: str) -> str:
    """The fastest statement that sets an attribute and runs none of the class's own code."""
    if not cls.__dictoffset__:
        return f"object.__setattr__(record, {name!r}, {field})"
    is_ordinary = (
        name.isascii()
        and name.isidentifier()
        and not keyword.iskeyword(name)
        and cls.__setattr__ is object.__setattr__  # type: ignore[comparison-overlap]
        and not inspect.isdatadescriptor(inspect.getattr_static(cls, name, None))
    )
    return f"record.{name} = {field}" if is_ordinary else f"record.__dict__[{name!r}] = {field}"


def _get_variables(names: Sequence[str]) -> list[str]:
    return [f"field{index}" for index in range(len(names))]


def compile_function(
    parameters: str, body: list[str], namespace: dict[str, Any]
) -> Callable[..., Any]:
    source = "\n    ".join([f"def function({parameters}):", *body])
    exec(_compile_source(source), namespace)
    function: Callable[..., Any] = namespace["function"]
    return function


@lru_cache(256)
def _compile_source(source: str) -> CodeType:
    """Each task needs its own functions, and compiling would be much of a small task's time."""
    return compile(source, "<frozen mrteach record codec>", "exec")
