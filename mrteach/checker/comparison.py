"""Compare two tables as multisets of rows: order does not matter, but repeats do."""

import math
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from mrteach.checker.plain_rows import (
    PlainObject,
    PlainSet,
    convert_to_plain_rows,
    get_field_types,
)
from mrteach.display import HtmlDisplayable
from mrteach.errors import Error
from mrteach.formats.dataframes import is_pandas_table, read_frame_rows, reset_named_index
from mrteach.formats.records import Records
from mrteach.formats.rows import Row, are_flat_tuples, flatten_pair
from mrteach.i18n import _
from mrteach.messages import format_count
from mrteach.runners.execution import reduce_gc_frequency
from mrteach.runners.result import Result

DEFAULT_TOLERANCE = 1e-9
_MAX_SHOWN_ROWS = 10
_SEQUENCE_TYPES = frozenset({list, tuple})
# Text with this many decimal places was written from a float, so it carries rounding errors.
_FLOAT_TEXT = re.compile(r"-?(?=[\d.]{15})\d+\.\d+(?:[eE][-+]?\d+)?")


@dataclass(frozen=True, repr=False)
class Comparison(HtmlDisplayable):
    """`missing` rows were expected but not written. `extra` rows were written but not expected."""

    missing: list[Row]
    extra: list[Row]
    matched: int
    columns: Sequence[Hashable] | None = None

    @property
    def equal(self) -> bool:
        return not self.missing and not self.extra

    def __bool__(self) -> bool:
        return self.equal

    @property
    def summary(self) -> str:
        template = _("Not equal: {rows} right, {missing:,} missing, {extra:,} extra.")
        if self.equal:
            template = _("Equal: {rows}, none missing and none extra.")
        return template.format(
            rows=format_count(self.matched, "row"), missing=len(self.missing), extra=len(self.extra)
        )

    def __repr__(self) -> str:
        lines = [self.summary]
        for rows, row_template, rest_template in [
            (self.missing, _("missing: {row}"), _("... and {count:,} more missing")),
            (self.extra, _("extra: {row}"), _("... and {count:,} more extra")),
        ]:
            lines += ["  " + row_template.format(row=row) for row in rows[:_MAX_SHOWN_ROWS]]
            if len(rows) > _MAX_SHOWN_ROWS:
                lines.append("  " + rest_template.format(count=len(rows) - _MAX_SHOWN_ROWS))
        return "\n".join(lines)


def compare(result: object, expected: object) -> Comparison:
    """Each may be a `Result`, a DataFrame or a list of rows. Both are held in memory.

    Fields compare as text, floats to within 1e-9, and dicts and sets in any order. Columns compare
    by position.

    >>> compare([("a", 1), ("a", 1), ("b", 0.1 + 0.2)], [("b", 0.3), ("a", "1")])
    Not equal: 2 rows right, 0 missing, 1 extra.
      extra: ('a', 1)
    """
    with reduce_gc_frequency():
        comparison = compare_rows(extract_rows(result), extract_rows(expected))
    return replace(comparison, columns=get_column_names(expected))


def get_column_names(table: object) -> list[Hashable] | None:
    if is_pandas_table(table):
        return list(reset_named_index(table).columns)
    names = getattr(table, "columns", None)
    return None if names is None else list(names)


def extract_rows(table: object) -> list[Row]:
    """The rows of a `Result`, a DataFrame or a list, as plain data."""
    if is_pandas_table(table):
        rows = list(read_frame_rows(reset_named_index(table)))
    elif isinstance(table, Result | Records):
        rows = list(table.rows() if isinstance(table, Result) else table.read_rows())
    elif isinstance(table, Iterable) and not isinstance(table, str | bytes | dict):
        rows = list(table)
        if not are_flat_tuples(rows):
            rows = [flatten_pair(None, row) for row in rows]
    else:
        message = _("Give a Result, a DataFrame or a list of rows, not a {type_name}.")
        raise Error(message.format(type_name=type(table).__name__))
    return convert_to_plain_rows(rows)


def compare_rows(
    got: list[Row], expected: list[Row], tolerance: float = DEFAULT_TOLERANCE
) -> Comparison:
    """Both must be plain data."""
    got_types, expected_types = get_field_types(got), get_field_types(expected)
    all_types = got_types | expected_types
    if all_types <= {str, int, type(None)} and (
        got == expected or Counter(got).items() == Counter(expected).items()
    ):
        return Comparison([], [], len(expected))
    # A job's list is spread over several fields, so that is how it writes a DataFrame's list cell.
    if _SEQUENCE_TYPES.isdisjoint(got_types) and not _SEQUENCE_TYPES.isdisjoint(expected_types):
        expected = [_spread_sequences(row) for row in expected]
    got_texts, expected_texts = got, expected
    if not all_types <= {str, type(None)}:
        got_texts, expected_texts = _convert_to_text(got), _convert_to_text(expected)
    missing = _find_surplus(expected, expected_texts, Counter(got_texts))
    extra = _find_surplus(got, got_texts, Counter(expected_texts))
    if missing and extra:
        missing, extra = _cancel_close_rows(missing, extra, tolerance)
    return Comparison(missing, extra, len(expected) - len(missing))


def have_same_order(got: list[Row], expected: list[Row], tolerance: float) -> bool:
    return len(got) == len(expected) and all(
        first == second or compare_rows([first], [second], tolerance)
        for first, second in zip(got, expected, strict=True)
    )


def _spread_sequences(row: Sequence[object]) -> Row:
    return tuple(
        [
            item
            for field in row
            for item in (_spread_sequences(field) if type(field) in _SEQUENCE_TYPES else [field])  # type: ignore[arg-type]
        ]
    )


def _convert_to_text(rows: list[Row]) -> list[Row]:
    return [tuple([f if type(f) is str else _format_field(f) for f in row]) for row in rows]


def _format_field(field: object) -> str | None:
    if isinstance(field, dict):
        items = sorted(f"{key!r}: {value!r}" for key, value in field.items())
        return "{" + ", ".join(items) + "}"
    return None if field is None else str(field)


def _find_surplus(rows: list[Row], texts: list[Row], other_counts: Counter[Row]) -> list[Row]:
    surplus = []
    for row, text in zip(rows, texts, strict=True):
        if other_counts.get(text):
            other_counts[text] -= 1
        else:
            surplus.append(row)
    return surplus


class _Number(NamedTuple):
    value: float
    text: str
    is_inexact: bool


class _ParsedRow(NamedTuple):
    numbers: list[_Number]
    position: int


def _cancel_close_rows(
    missing: list[Row], extra: list[Row], tolerance: float
) -> tuple[list[Row], list[Row]]:
    """Cancel the pairs of rows that are equal by value, apart from the rounding of floats."""
    inexact_columns = {
        column for row in missing + extra for column, field in enumerate(row) if _is_inexact(field)
    }
    if not inexact_columns:
        return missing, extra
    # Rows that agree in everything but those numbers share a bucket.
    buckets: defaultdict[Hashable, tuple[list[_ParsedRow], list[_ParsedRow]]]
    buckets = defaultdict(lambda: ([], []))
    for side, rows in enumerate((missing, extra)):
        for position, row in enumerate(rows):
            numbers: list[_Number] = []
            skeleton = [
                _extract_numbers(field, numbers)
                if column in inexact_columns
                else _format_field(field)
                for column, field in enumerate(row)
            ]
            buckets[tuple(skeleton)][side].append(_ParsedRow(numbers, position))
    pairs = [pair for bucket in buckets.values() for pair in _pair_rows(*bucket, tolerance)]
    paired_missing, paired_extra = {pair[0] for pair in pairs}, {pair[1] for pair in pairs}
    return (
        [row for position, row in enumerate(missing) if position not in paired_missing],
        [row for position, row in enumerate(extra) if position not in paired_extra],
    )


def _is_inexact(field: object) -> bool:
    if type(field) is str:
        return len(field) >= 15 and bool(_FLOAT_TEXT.search(field))
    return isinstance(field, float | dict | list | tuple | PlainObject)


def _extract_numbers(field: object, numbers: list[_Number]) -> Hashable:
    """The structure of `field` without its numbers, which are appended to `numbers`."""
    if isinstance(field, PlainObject):
        return field.class_name, _extract_numbers(dict(field.attributes), numbers)
    if isinstance(field, dict):
        items = sorted([(str(key), value) for key, value in field.items()], key=lambda i: i[0])
        return dict, *[(key, _extract_numbers(value, numbers)) for key, value in items]
    if isinstance(field, list | tuple):
        kind = set if isinstance(field, PlainSet) else list
        return kind, *[_extract_numbers(item, numbers) for item in field]
    if field is None:
        return None
    text = str(field)
    try:
        value = float(text)
    except ValueError:
        pieces = re.split(
            r"(-?\d+\.\d+(?:[eE][-+]?\d+)?)", text
        )  # as in "doc1:0.30000000000000004"
        if len(pieces) == 1:
            return text
        return tuple([_extract_numbers(p, numbers) if i % 2 else p for i, p in enumerate(pieces)])
    if not math.isfinite(value):
        return text
    numbers.append(_Number(value, text, _is_inexact(field)))
    return ...


def _pair_rows(
    missing: list[_ParsedRow], extra: list[_ParsedRow], tolerance: float
) -> Iterable[tuple[int, int]]:
    """The positions of close rows. They are searched along the number that varies most."""
    if not missing or not extra or not missing[0].numbers:
        yield from zip([r.position for r in missing], [r.position for r in extra], strict=False)
        return
    axis = max(
        range(len(missing[0].numbers)),
        key=lambda index: len({round(row.numbers[index].value, 6) for row in extra}),
    )

    def get_value(row: _ParsedRow) -> float:
        return -row.numbers[axis].value

    candidates = sorted(extra, key=get_value)
    for row in sorted(missing, key=get_value, reverse=True):
        margin = 2 * tolerance * max(1, abs(get_value(row)))
        start = bisect_left(candidates, get_value(row) - margin, key=get_value)
        end = bisect_left(
            candidates, math.nextafter(get_value(row) + margin, math.inf), key=get_value
        )
        for index in reversed(range(start, end)):
            pairs = zip(row.numbers, candidates[index].numbers, strict=True)
            if all(_are_close(*pair, tolerance) for pair in pairs):
                yield row.position, candidates.pop(index).position
                break


def _are_close(first: _Number, second: _Number, tolerance: float) -> bool:
    if first.is_inexact or second.is_inexact:
        return math.isclose(first.value, second.value, rel_tol=tolerance, abs_tol=tolerance)
    return first.text == second.text
