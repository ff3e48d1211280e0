"""Fast paths that format a whole batch as part-file lines. `rows.py` defines the format."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from mrteach.formats.rows import format_part_lines
from mrteach.storage.byte_search import count_bytes
from mrteach.storage.columns import LineLayout

_BARE_TYPES = frozenset({str, int, float, bool})
_ESCAPED = "\t\n\r\\"


def encode_part_lines(
    keys: Sequence[Any], values: Sequence[Any]
) -> tuple[bytes, LineLayout | None]:
    """The lines in UTF-8, with their layout if the batch can be read back from them."""
    key_types, value_types = set(map(type, keys)), set(map(type, values))
    layout = LineLayout(key_types != {type(None)}, value_types == {tuple} and all(values))
    if (not layout.has_keys or key_types <= _BARE_TYPES) and (
        layout.has_tuples or value_types <= _BARE_TYPES
    ):
        if data := _encode_strings(keys, values, layout):
            return data, layout
        if not layout.has_tuples or len(set(map(len, values))) == 1:
            columns: list[Sequence[Any]] = [keys] if layout.has_keys else []
            columns += zip(*values, strict=True) if layout.has_tuples else [values]
            if data := _encode_columns(columns):
                return data, None
    return format_part_lines(keys, values).encode(), None


def _encode_strings(keys: Sequence[Any], values: Sequence[Any], layout: LineLayout) -> bytes | None:
    """The lines, if every field is a string with nothing to escape."""
    with suppress(TypeError):  # raised by a field that is no string
        texts = list(map("\t".join, values)) if layout.has_tuples else values
        pieces = ["", "\t", "", "\n"] * len(keys) if layout.has_keys else ["", "\n"] * len(keys)
        if layout.has_keys:
            pieces[0::4], pieces[2::4] = keys, texts
        else:
            pieces[0::2] = texts
        data = "".join(pieces).encode()
        field_count = sum(map(len, values)) if layout.has_tuples else len(values)
        field_count += len(keys) if layout.has_keys else 0
        # One separator follows each field. Any further such character is inside a field.
        if count_bytes(data, _ESCAPED.encode()) == field_count:
            return data
    return None


def _encode_columns(columns: list[Sequence[Any]]) -> bytes | None:
    """The lines, if every field is a number, None, or a string with nothing to escape."""
    formatted: list[Iterable[str]] = []
    for column in columns:
        try:
            texts, joined = column, "".join(column)
        except TypeError:
            if not _BARE_TYPES.issuperset(set(map(type, column)) - {type(None)}):
                return None
            texts = [r"\N" if field is None else f"{field}" for field in column]
            joined = "".join([field for field in column if type(field) is str])
        if any(character in joined for character in _ESCAPED):
            return None
        formatted.append(texts)
    return ("\n".join(map("\t".join, zip(*formatted, strict=True))) + "\n").encode()
