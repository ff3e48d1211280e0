"""A fast path for many records: numpy hashes, sorts and reorders a whole column at once.

The results equal those of `serialization/hashing.py` and of Python's own sort.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any

lazy import numpy as np
lazy from numpy.typing import NDArray

from mrteach.serialization.hashing import compute_hash_code
from mrteach.storage.columns import (
    SEPARATOR,
    Packed,
    find_repeated_string,
    pack_column,
    unpack_columns,
)

type Array = NDArray[Any]

MIN_RECORD_COUNT = 5_000  # fewer are not worth the import of numpy
_MAX_STRING_BYTES = 64
_PADDING = b"\xff"  # UTF-8 never has this byte


class Column(ABC):
    """One field of many records."""

    @abstractmethod
    def take(self, indexes: Sequence[int]) -> Packed:
        """The items at `indexes`, packed."""

    def get_sort_arrays(self) -> list[Array] | None:
        """Arrays whose lexicographic order is that of the items. None if there are none."""
        return None

    def compute_hash_codes(self) -> Array | None:
        """Each item's hash code, as an int32."""
        return None

    def get_first_field(self) -> Column | None:
        """None unless the items are tuples."""
        return None


def build_column(batches: Sequence[Packed], count: int) -> Column:
    """Join the packed `batches` of one column, which hold `count` items together."""
    batch_types = set(map(type, batches))
    if batch_types == {tuple} and len(set(map(len, batches))) == 1:
        return _TupleColumn([build_column(field, count) for field in zip(*batches, strict=True)])
    if count < MIN_RECORD_COUNT or not _has_numpy():
        return _ListColumn(unpack_columns(batches))
    if batch_types == {dict} and all(batch["item"] == batches[0]["item"] for batch in batches):
        return _ConstantColumn(batches[0]["item"])
    if batch_types == {str} and sum(map(len, batches)) <= count * _MAX_STRING_BYTES:
        first = find_repeated_string(batches[0])
        if first is not None and all(find_repeated_string(batch) == first for batch in batches):
            return _ConstantColumn(first)
        # One long str would cost a page fault for every 4 kB. numpy asks for larger pages.
        pieces = [(batch + SEPARATOR).encode("utf-8", "surrogatepass") for batch in batches]
        data = np.concatenate([np.frombuffer(piece, np.uint8) for piece in pieces])
        lengths = np.diff(np.flatnonzero(data == 0), prepend=-1) - 1
        if lengths.max() <= _MAX_STRING_BYTES:
            return _StringColumn(data, lengths)
    items = unpack_columns(batches)
    item_types = set(map(type, items))
    if item_types == {int} and items.count(items[0]) == count:
        return _ConstantColumn(items[0])
    if item_types == {float} or (
        item_types == {int} and -(2**63) <= min(items) <= max(items) < 2**63
    ):
        return _NumberColumn(np.array(items, np.float64 if float in item_types else np.int64))
    return _ObjectColumn(np.fromiter(items, object, count))


def argsort_arrays(arrays: list[Array], count: int) -> Array:
    """A stable sort by the first array, then by the second, and so on."""
    return np.lexsort(arrays[::-1]) if arrays else np.arange(count)


def find_run_starts(arrays: list[Array], order: Array) -> Array:
    """The positions in `order` at which the item differs from the one before it."""
    is_start = np.zeros(len(order), np.bool_)
    is_start[0] = True
    for array in arrays:
        ordered = array[order]
        is_start[1:] |= ordered[1:] != ordered[:-1]
    return np.flatnonzero(is_start)


class _ListColumn(Column):
    def __init__(self, items: list[object]) -> None:
        self._items = items

    def take(self, indexes: Sequence[int]) -> Packed:
        return pack_column([self._items[index] for index in indexes])


class _ObjectColumn(Column):
    def __init__(self, items: Array) -> None:
        self._items = items

    def take(self, indexes: Sequence[int]) -> Packed:
        return pack_column(self._items.take(indexes).tolist())


class _NumberColumn(_ObjectColumn):
    def get_sort_arrays(self) -> list[Array]:
        items = self._items
        if items.dtype.kind == "i" and int(items.max()) - int(items.min()) < 2**32:
            offsets = items - items.min()  # numpy has a radix sort only for 16 bits
            return _drop_constant([(offsets >> 16).astype(np.uint16), offsets.astype(np.uint16)])
        return [items]

    def compute_hash_codes(self) -> Array | None:
        return self._items.astype(np.int32) if self._items.dtype.kind == "i" else None


class _ConstantColumn(Column):
    def __init__(self, item: object) -> None:
        self._item = item

    def take(self, indexes: Sequence[int]) -> Packed:
        return pack_column([self._item] * len(indexes))

    def get_sort_arrays(self) -> list[Array]:
        return []

    def compute_hash_codes(self) -> Array:
        """One code, which numpy broadcasts."""
        return np.array([compute_hash_code(self._item)], np.uint32).view(np.int32)


class _TupleColumn(Column):
    def __init__(self, fields: list[Column]) -> None:
        self._fields = fields

    def take(self, indexes: Sequence[int]) -> Packed:
        return tuple([field.take(indexes) for field in self._fields])

    def get_first_field(self) -> Column:
        return self._fields[0]

    def get_sort_arrays(self) -> list[Array] | None:
        arrays = []
        for field in self._fields:
            if (field_arrays := field.get_sort_arrays()) is None:
                return None
            arrays += field_arrays
        return arrays

    def compute_hash_codes(self) -> Array | None:
        codes: Any = 0
        for field in self._fields:
            if (field_codes := field.compute_hash_codes()) is None:
                return None
            codes = 31 * codes + field_codes
        return np.asarray(codes)


class _StringColumn(Column):
    """A matrix of bytes. Each row is a string in UTF-8, a zero, and padding."""

    def __init__(self, data: Array, lengths: Array) -> None:
        self._lengths, max_length = lengths, lengths.max()
        self._is_padded = lengths.min() < max_length
        if self._is_padded:
            self._rows = np.full((len(lengths), max_length + 1), ord(_PADDING), np.uint8)
            self._rows[
                np.arange(max_length + 1, dtype=np.uint8) <= lengths.astype(np.uint8)[:, None]
            ] = data
        else:
            self._rows = data.reshape(len(lengths), -1)

    def take(self, indexes: Sequence[int]) -> Packed:
        data = self._rows.take(indexes, axis=0).tobytes()
        if self._is_padded:
            data = data.translate(None, _PADDING)
        return data[:-1].decode("utf-8", "surrogatepass")

    def get_sort_arrays(self) -> list[Array]:
        return _drop_constant(list(self._rows.T.copy()))

    def compute_hash_codes(self) -> Array:
        codes, min_length = np.ones(len(self._rows), np.int32), self._lengths.min()
        for index, column in enumerate(self._rows.view(np.int8).T[:-1]):  # Text.hashCode's loop
            updated = 31 * codes + column
            codes = (
                updated if index < min_length else np.where(index < self._lengths, updated, codes)
            )
        return codes


def _drop_constant(arrays: list[Array]) -> list[Array]:
    return [array for array in arrays if array.min() != array.max()]


@cache
def _has_numpy() -> bool:
    return find_spec("numpy") is not None  # a Spark executor may lack it
