"""A row on its way through a join's job.

A mapper encodes a row as a *value*, which shows its side. An output row is the *part* of a left
value plus the part of a right value. The right part lacks the shared key columns.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, repeat
from operator import itemgetter
from typing import Any

from mrteach.formats.delimited.writer import format_csv_lines
from mrteach.formats.rows import FlatRow, Row, Rows
from mrteach.joins.sides import LEFT, RIGHT
from mrteach.storage.tuple_columns import TupleColumns, get_column

type Value = Any  # a tuple or a str, as the codec chooses
type Part = Any  # a tuple or bytes, so that + joins two of them
type Write = Callable[[None, object], None]

_LINES_PER_RECORD = 256


@dataclass(frozen=True)
class OutputLayout:
    """The output has all left columns, and then some of the right ones."""

    right_indexes: list[int]
    shared_indexes: list[int | None]  # for each left column, the right column that it stands for
    keeps_unmatched_right: bool


class RowCodec(ABC):
    get_side: Callable[[Value], int]
    part_getters: tuple[Callable[[Value], Part], Callable[[Value], Part]]  # by side

    @abstractmethod
    def encode_rows(self, side: int, rows: Rows) -> list[Value]: ...

    @abstractmethod
    def pad_value(self, side: int, value: Value) -> Part:
        """The output row of a value that has no partner."""

    @abstractmethod
    def write_rows(self, rows: Iterable[Part], write: Write) -> None:
        """Write output rows."""

    @abstractmethod
    def write_matches(
        self, side: int, value: Value, partners: Iterable[Value], write: Write
    ) -> bool:
        """Write `value`, which is of `side`, with each partner. False if there was none."""


class TupleCodec(RowCodec):
    """An output row is a tuple of fields. `has_composite_fields`: a field may be a list, say."""

    def __init__(self, layout: OutputLayout, has_composite_fields: bool) -> None:
        self._layout = layout
        self.get_side = itemgetter(0)  # a value is a tag and the fields
        self._row_type = FlatRow if has_composite_fields else tuple
        get_left_part: Callable[[Value], Part] = itemgetter(slice(1, None))
        if has_composite_fields:
            get_left_part = lambda value: FlatRow(value[1:])  # noqa: E731
        get_right_part = _create_selector([index + 1 for index in layout.right_indexes])
        self.part_getters = (get_left_part, get_right_part)

    def encode_rows(self, side: int, rows: Rows) -> list[Value]:
        if isinstance(rows, TupleColumns):
            return list(zip(repeat(side), *rows.columns))
        return list(map((side,).__add__, rows))

    def pad_value(self, side: int, value: Value) -> Part:
        if side == LEFT:
            return self._row_type(value[1:] + (None,) * len(self._layout.right_indexes))
        head = [
            None if index is None else value[index + 1] for index in self._layout.shared_indexes
        ]
        return self._row_type([*head, *self.part_getters[RIGHT](value)])

    def write_rows(self, rows: Iterable[Part], write: Write) -> None:
        for row in rows:
            write(None, row)

    def write_matches(
        self, side: int, value: Value, partners: Iterable[Value], write: Write
    ) -> bool:
        part, other = self.part_getters[side](value), None
        for other in map(self.part_getters[1 - side], partners):
            write(None, part + other if side == LEFT else other + part)
        return other is not None


class CsvCodec(RowCodec):
    """An output row is a line of CSV. Each input row is formatted once, and moves as one string.

    A left value is its line. A right value is tagged with a space, which begins no CSV line.
    An output record holds several whole lines in UTF-8, which saves the engine's cost per record.

    >>> codec = CsvCodec(OutputLayout([1], [None, 0], keeps_unmatched_right=False))
    >>> codec.encode_rows(LEFT, [("o1", "u1")]), codec.encode_rows(RIGHT, [("u1", "Li, Na")])
    (['o1,u1'], [' ,"Li, Na"'])
    """

    def __init__(self, layout: OutputLayout) -> None:
        self._layout = layout
        self._width = len(layout.shared_indexes) + len(layout.right_indexes)
        self.get_side = lambda value: RIGHT if value and value[0] == " " else LEFT
        # A right row that may be written alone is (tag, part, the line of that row alone).
        self._get_right_text = itemgetter(1 if layout.keeps_unmatched_right else slice(1, None))
        # UTF-8 takes less memory than a str, and it needs no conversion beside ASCII.
        self.part_getters = (str.encode, lambda value: self._get_right_text(value).encode())

    def encode_rows(self, side: int, rows: Rows) -> list[Value]:
        layout = self._layout
        if side == LEFT:
            return self._format_lines(rows)
        prefix = " ," if layout.right_indexes else " "
        tails = format_csv_lines(_select_columns(rows, layout.right_indexes))
        values = [prefix + tail for tail in tails]
        if not layout.keeps_unmatched_right:
            return values
        indexes = [*layout.shared_indexes, *layout.right_indexes]
        lines = self._format_lines(_select_columns(rows, indexes))
        return [(" ", value[1:], line) for value, line in zip(values, lines, strict=True)]

    def pad_value(self, side: int, value: Value) -> Part:
        line = value + "," * len(self._layout.right_indexes) if side == LEFT else value[2]
        return line.encode()

    def write_rows(self, rows: Iterable[Part], write: Write) -> None:
        rows = iter(rows)
        while lines := list(islice(rows, _LINES_PER_RECORD)):
            write(None, b"\n".join(lines) + b"\n")

    def write_matches(
        self, side: int, value: Value, partners: Iterable[Value], write: Write
    ) -> bool:
        # The repeated part goes into the separator of `join`, so no line is built on its own.
        texts: Iterator[str]
        if side == LEFT:
            prefix, suffix, texts = value, "\n", map(self._get_right_text, partners)
        else:
            prefix, suffix, texts = "", self._get_right_text(value) + "\n", iter(partners)
        lines = list(islice(texts, _LINES_PER_RECORD))
        if not lines:
            return False
        while lines:
            write(None, f"{prefix}{(suffix + prefix).join(lines)}{suffix}".encode())
            is_last = len(lines) < _LINES_PER_RECORD
            lines = [] if is_last else list(islice(texts, _LINES_PER_RECORD))
        return True

    def _format_lines(self, rows: Rows) -> list[str]:
        """A row of one empty field must not become a blank line, which readers skip."""
        lines = format_csv_lines(rows)
        return lines if self._width > 1 else [line or '""' for line in lines]


def _select_columns(rows: Rows, indexes: Sequence[int | None]) -> TupleColumns:
    """The index None gives a column of empty fields."""
    columns = [[""] * len(rows) if index is None else get_column(rows, index) for index in indexes]
    return TupleColumns(columns, len(rows))


def _create_selector(indexes: list[int]) -> Callable[[Row], Row]:
    """Like `itemgetter`, but it gives a tuple for any number of indexes."""
    if len(indexes) > 1:
        return itemgetter(*indexes)
    return itemgetter(slice(indexes[0], indexes[0] + 1) if indexes else slice(0))
