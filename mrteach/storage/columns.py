"""A batch of serialized keys and values as bytes.

Serializing costs time for each object. So tuples of one length are *packed* as columns, and a
column of strings as one long string.
"""

import marshal
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

from mrteach.serialization.values import Serializer
from mrteach.storage.tuple_columns import TupleColumns

type Batch = tuple[list[Any], list[Any]]  # keys, values
type Packed = Any  # joined strings, a tuple of columns, a dict for one repeated value, or a list
SEPARATOR = "\0"


class LineLayout(NamedTuple):
    """What the tab-separated fields of a line stand for."""

    has_keys: bool  # the first field is the key; else the key is None
    has_tuples: bool  # the value is a tuple of the other fields; else it is the one other field


def encode_batch(batch: tuple[Sequence[Any], Sequence[Any]]) -> bytes:
    """
    >>> decode_batch(encode_batch((["u1", "u2"], [("order", 1), ("user", None)])))
    (['u1', 'u2'], [('order', 1), ('user', None)])
    """
    return encode_packed_batch(*map(pack_column, batch))


def encode_packed_batch(keys: Packed, values: Packed) -> bytes:
    # marshal is safe here, because serialized values hold only exact built-in types. Its version 2
    # does not look for repeated objects, so it is fast and the size depends only on the data.
    return marshal.dumps((keys, values), 2)


def encode_line_batch(data: bytes, layout: LineLayout) -> bytes:
    """Lines of a part file serve as a block too, which saves packing the same records again."""
    return marshal.dumps((data, *layout), 2)


def decode_batch(data: bytes, serializer: Serializer | None = None) -> Batch:
    """With a `serializer`, the values are deserialized too."""
    match marshal.loads(data):
        case bytes(text), has_keys, has_tuples:
            return _parse_lines(text.decode().split("\n")[:-1], LineLayout(has_keys, has_tuples))
        case keys, values:
            if serializer and serializer.needs_deserializing:
                return unpack_column(keys), _deserialize_column(values, serializer)
    return unpack_column(keys), unpack_column(values)


def _parse_lines(lines: list[str], layout: LineLayout) -> Batch:
    keys: list[str | None] = [None] * len(lines)
    if layout.has_keys:
        parts = [line.partition("\t") for line in lines]
        keys, lines = [part[0] for part in parts], [part[2] for part in parts]
    return keys, [tuple(line.split("\t")) for line in lines] if layout.has_tuples else lines


def _deserialize_column(packed: Packed, serializer: Serializer) -> list[Any]:
    if type(packed) is str:
        return unpack_column(packed)
    if type(packed) is not tuple or (type(packed[0]) is list and frozenset in map(type, packed[0])):
        return serializer.deserialize_all(unpack_column(packed))
    if type(packed[0]) is not dict or packed[0]["item"] is None:  # plain tuples have no token
        return list(zip(*[_deserialize_column(f, serializer) for f in packed], strict=True))
    # Records of one class: the first column repeats its token, and the others are its fields.
    construct, is_nested = serializer.parse_token(packed[0]["item"])
    fields = [
        _deserialize_column(f, serializer) if is_nested else unpack_column(f) for f in packed[1:]
    ]
    return (
        list(map(construct, *fields, strict=True))
        if fields
        else [construct() for _ in range(packed[0]["count"])]
    )


def unpack_columns(batches: Iterable[Packed]) -> list[Any]:
    return list(chain.from_iterable(map(unpack_column, batches)))


def pack_column(column: Any) -> Packed:
    if isinstance(column, TupleColumns):
        return tuple(map(pack_column, column.columns))
    item_type = type(column[0])
    if item_type is str:
        try:
            text = SEPARATOR.join(column)
        except TypeError:
            return list(column)
        if text.count(SEPARATOR) == len(column) - 1:
            return text
    elif item_type is tuple and column[0] and set(map(type, column)) == {tuple}:
        with suppress(ValueError):
            return tuple(map(pack_column, list(zip(*column, strict=True))))
    elif (item_type is frozenset or column[0] is None) and column.count(column[0]) == len(column):
        return {"item": column[0], "count": len(column)}
    return list(column)


def find_repeated_string(packed: str) -> str | None:
    """A column of tags often repeats one string, which then needs only one object."""
    first = packed.partition(SEPARATOR)[0]
    count = (len(packed) + 1) // (len(first) + 1)
    return first if packed == (first + SEPARATOR) * (count - 1) + first else None


def unpack_column(packed: Packed) -> list[Any]:
    if type(packed) is str:
        first = find_repeated_string(packed)
        if first is None:
            return packed.split(SEPARATOR)
        return [first] * ((len(packed) + 1) // (len(first) + 1))
    if type(packed) is tuple:
        return list(zip(*map(unpack_column, packed), strict=True))
    if type(packed) is dict:
        return [packed["item"]] * int(packed["count"])
    return list(packed)
