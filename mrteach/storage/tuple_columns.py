"""Many tuples of one length, held as columns.

Code that needs one field of every tuple, such as a join's key, then has no loop over the tuples.
"""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any, overload

type Columns = Sequence[Sequence[Any]]


class TupleColumns(Sequence[tuple[Any, ...]]):
    """A read-only list of tuples. A tuple is built only when it is read.

    >>> list(TupleColumns([["o1", "o2"], ["u1", "u1"]], 2))
    [('o1', 'u1'), ('o2', 'u1')]
    """

    __slots__ = ("_length", "columns")

    def __init__(self, columns: Columns, length: int) -> None:
        self.columns, self._length = columns, length

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return zip(*self.columns, strict=True) if self.columns else repeat((), self._length)

    @overload
    def __getitem__(self, index: int) -> tuple[Any, ...]: ...
    @overload
    def __getitem__(self, index: slice) -> TupleColumns: ...
    def __getitem__(self, index: int | slice) -> tuple[Any, ...] | TupleColumns:
        selected = range(self._length)[index]
        items = tuple([column[index] for column in self.columns])
        return items if isinstance(selected, int) else TupleColumns(items, len(selected))


def get_widths(rows: Sequence[tuple[Any, ...]]) -> set[int]:
    return {len(rows.columns)} if isinstance(rows, TupleColumns) else set(map(len, rows))


def get_columns(rows: Sequence[tuple[Any, ...]], width: int) -> Columns:
    """The `width` columns of `rows`."""
    if isinstance(rows, TupleColumns):
        return rows.columns
    return list(zip(*rows, strict=True)) if rows else [()] * width


def get_column(rows: Sequence[tuple[Any, ...]], index: int) -> Sequence[Any]:
    return rows.columns[index] if isinstance(rows, TupleColumns) else [row[index] for row in rows]
