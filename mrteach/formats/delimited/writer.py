"""Format rows of text as CSV. A missing field is empty."""

from collections.abc import Sequence
from contextlib import suppress

from mrteach.formats.delimited.parser import SPACES, ParsedLines, has_outer_spaces
from mrteach.formats.rows import Row
from mrteach.storage.tuple_columns import get_columns


def format_csv_lines(rows: Sequence[Row]) -> list[str]:
    """One line for each row, without a line end. All rows have the same width.

    >>> format_csv_lines([("a", '15", wide'), (None, " b")])
    ['a,"15"", wide"', '," b"']
    """
    if isinstance(rows, ParsedLines) and rows.csv_text is not None:
        return rows.csv_text.split("\n")
    width = len(rows[0]) if rows else 0
    with suppress(TypeError):  # raised by a None
        lines = list(map(",".join, rows))
        if not width or not _needs_quotes(",".join(lines), width * len(rows)):
            return lines
    columns = map(_quote_column, get_columns(rows, width))
    return list(map(",".join, zip(*columns, strict=True)))


def _quote_column(fields: Sequence[str | None]) -> list[str]:
    texts = [field or "" for field in fields]
    return list(map(_quote_field, texts)) if _needs_quotes(",".join(texts), len(texts)) else texts


def _needs_quotes(text: str, field_count: int) -> bool:
    """One look at many fields, joined by commas, shows that usually none needs quotes."""
    return (
        text.count(",") >= field_count
        or _has_special_characters(text)
        or has_outer_spaces(text, ",")
    )


def _quote_field(field: str) -> str:
    # Outer spaces need quotes, because `Table` would drop them.
    if "," in field or _has_special_characters(field) or field != field.strip(SPACES):
        return '"' + field.replace('"', '""') + '"'
    return field


def _has_special_characters(text: str) -> bool:
    return '"' in text or "\n" in text or "\r" in text
