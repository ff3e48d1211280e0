"""What all strategies share: how to find a row's key, and how two rows become one."""

import numbers
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain, compress, repeat
from typing import Literal

from mrteach.errors import Error
from mrteach.formats.delimited.table import Table
from mrteach.formats.records import Records
from mrteach.formats.rows import Rows, is_composite_type
from mrteach.formats.splits import Batch
from mrteach.i18n import _
from mrteach.joins.codecs import CsvCodec, OutputLayout, RowCodec, TupleCodec, Value, Write
from mrteach.joins.keys import JoinKey, normalize_column
from mrteach.joins.sides import LEFT, RIGHT, JoinType, KeyColumn, Side
from mrteach.storage.tuple_columns import get_column

type RowFormat = Literal["tuple", "csv"]
type FieldTypes = list[set[type]]  # for each column


class JoinPlan:
    """One join's type, keys and columns. It holds no rows, so it is cheap to send to each task."""

    def __init__(
        self,
        sides: tuple[Side, Side],
        field_types: Sequence[FieldTypes],
        keys: list[KeyColumn],
        how: JoinType,
        row_format: RowFormat,
    ) -> None:
        left, right = sides
        self.how = how
        self.is_filter = how in ("semi", "anti")  # the output is some of the left rows
        self.keeps_unmatched = (how in ("left", "outer", "anti"), how in ("right", "outer"))

        # For each side and key column: its index, whether it is text, and whether it is numeric.
        self._key_columns: tuple[list[tuple[int, bool, bool]], ...] = ([], [])
        for key in keys:
            types = field_types[LEFT][key.left_index], field_types[RIGHT][key.right_index]
            is_numeric = any(map(_is_fractional_type, types[LEFT] | types[RIGHT]))
            for side in (LEFT, RIGHT):
                is_text = types[side] <= {str, type(None)}
                self._key_columns[side].append((key[side], is_text, is_numeric))

        shared = {key.left_index: key.right_index for key in keys if key.is_shared}
        kept = [index for index in range(len(right.columns)) if index not in shared.values()]
        layout = OutputLayout(
            right_indexes=[] if self.is_filter else kept,
            shared_indexes=[shared.get(index) for index in range(len(left.columns))],
            keeps_unmatched_right=self.keeps_unmatched[RIGHT],
        )
        self.columns = _add_suffixes(left.columns, [right.columns[i] for i in layout.right_indexes])
        all_types = chain.from_iterable(chain.from_iterable(field_types))
        has_composite_fields = any(map(is_composite_type, all_types))
        self.codec: RowCodec = (
            CsvCodec(layout) if row_format == "csv" else TupleCodec(layout, has_composite_fields)
        )

    def get_keys(self, side: int, rows: Rows) -> Sequence[JoinKey | None]:
        """Each row's key, which is None if any part of it is missing."""
        columns = [
            normalize_column(get_column(rows, index), is_text=is_text, is_numeric=is_numeric)
            for index, is_text, is_numeric in self._key_columns[side]
        ]
        if len(columns) == 1:
            return columns[0]
        return [None if None in key else key for key in zip(*columns, strict=True)]

    def encode_rows(self, side: int, rows: Rows) -> Batch:
        """Keys and tagged values, without the rows that have no key and are not kept."""
        keys = self.get_keys(side, rows)
        if not self.keeps_unmatched[side] and not all(keys):
            keys, rows = list(filter(None, keys)), list(compress(rows, keys))
        return keys, self.codec.encode_rows(side, rows)

    def write_group(
        self, build_side: int, build: Sequence[Value], probe: Iterable[Value], write: Write
    ) -> None:
        """Join the values of one key. Those of `build_side` are in memory; the others stream."""
        codec, has_matches = self.codec, False
        if not build:
            self.write_unmatched(1 - build_side, probe, write)
            return
        if self.is_filter:
            left, right = (probe, build) if build_side == RIGHT else (build, probe)
            if next(iter(right), None) is None:
                self.write_unmatched(LEFT, left, write)
            elif self.how == "semi":
                codec.write_rows(map(codec.part_getters[LEFT], left), write)
            return
        if len(build) == 1:
            has_matches = codec.write_matches(build_side, build[0], probe, write)
        else:
            for value in probe:
                has_matches = codec.write_matches(1 - build_side, value, build, write)
        if not has_matches:
            self.write_unmatched(build_side, build, write)

    def write_unmatched(self, side: int, values: Iterable[Value], write: Write) -> None:
        """Write values that have no partner, if this join type keeps them."""
        if self.keeps_unmatched[side]:
            self.codec.write_rows(map(self.codec.pad_value, repeat(side), values), write)

    def group_by_side(self, values: Iterator[Value]) -> tuple[list[Value], list[Value]]:
        """A tuple or str cannot be refilled, so values need no copy even if objects are reused."""
        by_side: tuple[list[Value], list[Value]] = ([], [])
        get_side = self.codec.get_side
        for value in values:
            by_side[get_side(value)].append(value)
        return by_side


def find_field_types(source: Table | Records, column_count: int) -> FieldTypes:
    if isinstance(source, Table):
        return [{str}] * column_count
    field_types: FieldTypes = [set() for _index in range(column_count)]
    for _keys, rows in source.read_batches():
        for types, column in zip(field_types, zip(*rows, strict=True), strict=True):
            types.update(map(type, column))
    return field_types


def _is_fractional_type(cls: type) -> bool:
    return issubclass(cls, numbers.Number) and not issubclass(cls, numbers.Integral)


def _add_suffixes(left: list[Hashable], right: list[Hashable]) -> list[Hashable]:
    names = [f"{name}_x" if name in right else name for name in left]
    names += [f"{name}_y" if name in left else name for name in right]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        message = _("Two output columns would be named {name!r}. Rename one of them.")
        raise Error(message.format(name=name))
    return names
