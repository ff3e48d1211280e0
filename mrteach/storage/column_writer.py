"""A faster `context.write`, compiled for one shape of record.

Most jobs write millions of pairs with the same types. For those, one function with no loop and no
further call can check each field's type and append the field to its column.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from mrteach.serialization.record_codec import compile_function, format_field_reads
from mrteach.serialization.values import ATOMIC_TYPES, Serialized, Serializer
from mrteach.storage.tuple_columns import TupleColumns

type Write = Callable[[object, object], None]

_MAX_FIELDS = 32


class Shape(NamedTuple):
    """A key or value that is atomic, or a tuple or record whose fields are atomic."""

    cls: type
    field_types: tuple[type, ...]  # an atomic value is its own only field
    field_names: tuple[str, ...] = ()  # of a record
    token: Serialized = None  # of a record


def get_shape(item: Any, serialized: Serialized, serializer: Serializer) -> Shape | None:
    cls = type(item)
    if cls in ATOMIC_TYPES:
        return Shape(cls, (cls,))
    if type(serialized) is not tuple or not 0 < len(serialized) <= _MAX_FIELDS:
        return None
    if cls is tuple:
        shape = Shape(cls, tuple(map(type, item)))
    elif type(token := serialized[0]) is frozenset and (names := serializer.get_names(token)):
        shape = Shape(cls, tuple(map(type, serialized[1:])), names, token)
    else:
        return None
    return shape if ATOMIC_TYPES.issuperset(shape.field_types) else None


class ColumnWriter:
    """Holds pairs of one shape. It passes any other pair to `write_other`."""

    def __init__(
        self, key: Shape, value: Shape, write_other: Write, on_full: Callable[[], None]
    ) -> None:
        self._shapes = {"key": key, "value": value}
        self._fields: dict[str, list[str]] = {}
        self._namespace: dict[str, Any] = {"write_other": write_other, "on_full": on_full}
        reads, checks, appends = [], [], []
        for name, shape in self._shapes.items():
            self._namespace[f"{name}_type"] = shape.cls
            fields = [name]
            if shape.cls not in ATOMIC_TYPES:
                fields = [f"{name}{index}" for index in range(len(shape.field_types))]
                reads += format_field_reads(shape.cls, shape.field_names, name, fields)
                checks += [f"type({field}) is {field}_type" for field in fields]
            self._fields[name] = fields
            for field, field_type in zip(fields, shape.field_types, strict=True):
                self._namespace |= {f"{field}_type": field_type, f"{field}_column": []}
                appends.append(f"{field}_column.append({field})")
        body = [
            "if type(key) is key_type and type(value) is value_type:",
            "    try:",
            *(f"        {statement}" for statement in reads or ["pass"]),
            "    except (KeyError, AttributeError, ValueError): return write_other(key, value)",
            f"    if {' and '.join(checks) or True}:",
            f"        {'; '.join(appends)}",
            f"        if len({field}_column) >= batch_size: on_full()",
            "        return",
            "write_other(key, value)",
        ]
        self.write: Write = compile_function("key, value", body, self._namespace)
        self.write.__qualname__ = write_other.__qualname__

    def open_batch(self, batch_size: int) -> None:
        self._namespace.update(key_type=self._shapes["key"].cls, batch_size=batch_size)

    def close_batch(self) -> tuple[Sequence[Serialized], Sequence[Serialized]]:
        """Remove the pairs. Until `open_batch`, `write` passes every pair on."""
        self._namespace["key_type"] = None
        return self._remove_items("key"), self._remove_items("value")

    def _remove_items(self, name: str) -> Sequence[Serialized]:
        shape, variables = self._shapes[name], [f"{f}_column" for f in self._fields[name]]
        columns: list[list[Any]] = [self._namespace[variable] for variable in variables]
        self._namespace.update({variable: [] for variable in variables})
        if shape.cls in ATOMIC_TYPES:
            return columns[0]
        count = len(columns[0])
        return TupleColumns([[shape.token] * count, *columns] if shape.token else columns, count)
