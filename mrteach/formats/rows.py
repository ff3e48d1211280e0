"""How a (key, value) pair becomes a row of fields, and a line of a part file."""

import dataclasses
from collections.abc import Iterator, Sequence
from itertools import chain
from operator import add
from typing import Any

from mrteach.introspection import get_field_names
from mrteach.serialization.values import ATOMIC_TYPES

type Row = tuple[Any, ...]
type Rows = Sequence[Row]


class FlatRow(tuple[Any, ...]):
    """A row in which each item is one field, even if the item is a list, tuple or dataclass."""

    __slots__ = ()

    def __add__(self, other: Row) -> FlatRow:
        return FlatRow([*self, *other])


_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})


def flatten_pair(key: Any, value: Any) -> Row:
    """The key's fields, then the value's. A bare None is `NullWritable` and adds no field.

    >>> flatten_pair("u001", ("order011", None)), flatten_pair(None, ["a", "b"])
    (('u001', 'order011', None), ('a', 'b'))
    """
    return (() if key is None else _flatten_fields(key)) + (
        () if value is None else _flatten_fields(value)
    )


def flatten_batch(keys: Sequence[Any], values: Sequence[Any]) -> list[Row]:
    """The rows of a batch. A pair without any field makes no row."""
    if are_flat_tuples(values):
        key_types = set(map(type, keys))
        if key_types == {type(None)}:
            return list(filter(None, values))
        if key_types <= {str, int, float}:
            return list(map(add, zip(keys), values, strict=True))  # (key,) + value
    return list(filter(None, map(flatten_pair, keys, values, strict=True)))


def are_flat_tuples(values: Sequence[Any]) -> bool:
    return set(map(type, values)) == {tuple} and not any(
        map(is_composite_type, set(map(type, chain.from_iterable(values))))
    )


def is_composite_type(cls: type) -> bool:
    """True if an instance is spread over several fields of a row."""
    return issubclass(cls, tuple | list) or dataclasses.is_dataclass(cls)


def _flatten_fields(part: Any) -> Row:
    if type(part) in ATOMIC_TYPES or not is_composite_type(type(part)):
        return (part,)
    if not isinstance(part, tuple | list):
        part = [getattr(part, name) for name in get_field_names(part.__class__)]
    if type(part) is FlatRow or ATOMIC_TYPES.issuperset(map(type, part)):
        return tuple(part)
    return tuple(chain.from_iterable(map(_flatten_fields, part)))


def format_part_lines(keys: Sequence[Any], values: Sequence[Any]) -> str:
    r"""The lines of a part file.

    >>> format_part_lines(["a\tb", None], [("x\ty", None), None])
    'a\tb\tx\\ty\t\\N\n'
    """
    return "".join(_format_pairs(keys, values))


def _format_pairs(keys: Sequence[Any], values: Sequence[Any]) -> Iterator[str]:
    for pair in zip(keys, values, strict=True):
        fields: list[str] = []
        for part in pair:
            if type(part) in ATOMIC_TYPES or not is_composite_type(type(part)):
                if part is not None:
                    fields.append(str(part))
            else:
                fields += [
                    "\\N" if field is None else str(field).translate(_ESCAPES)
                    for field in _flatten_fields(part)
                ]
        if fields:
            yield "\t".join(fields) + "\n"
