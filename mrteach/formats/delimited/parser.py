"""Parse delimited text into records. Spaces around a field are dropped, but never inside quotes."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Literal

from mrteach.formats.files import (
    MAX_LINE_LENGTH,
    FormatError,
    InputFile,
    create_length_error,
    format_line_location,
)
from mrteach.formats.text import normalize_line_ends
from mrteach.i18n import _
from mrteach.storage.tuple_columns import TupleColumns

type Quoting = Literal["double", "backslash", "none"]  # a quote in a quoted field: "", \" or "
type Fields = tuple[str, ...]
type RecordBatch = tuple[Sequence[int], Sequence[Fields]]  # each record's line number and fields

SPACES = " \t\xa0\u3000"
WHITESPACE_SEPARATORS = (r"\s+", r"\s\s+")  # the only regular expressions; others are literal


class QuoteError(FormatError):
    """A quoted field is not closed, text follows its closing quote, or it swallows other rows."""


class ParsedLines(TupleColumns):
    """Rows of equal width, one from each line of a block."""

    csv_text: str | None  # the block, if it is exactly what `format_csv_lines` would write


class RecordParser:
    """Without `quoting`, quotes are doubled, and a field that seems to swallow rows is refused."""

    def __init__(self, file: InputFile, separator: str, quoting: Quoting | None) -> None:
        self._file, self._separator, self._quoting = file, separator, quoting
        self._is_aligned = separator in WHITESPACE_SEPARATORS
        delimiter, spaces = re.escape(separator), f"[{SPACES.replace(separator, '')}]*"
        if self._is_aligned:
            delimiter, spaces = separator.replace(r"\s", f"[{SPACES}]") + r"(?=\S)", f"[{SPACES}]*"
        self._delimiter = re.compile(delimiter)
        self._opening_quote = re.compile(f'{spaces}"')
        self._closing_quote = re.compile(rf'"{spaces}?(?:(?P<delimiter>{delimiter})|[\r\n]*\Z)')
        is_escaped = quoting == "backslash"
        self._quoted_text = re.compile(
            r'(?s:[^"\\]++|\\.?|"")*+' if is_escaped else r'(?:[^"]++|"")*+'
        )

    def parse_blocks(
        self, blocks: Iterator[str], line_number: int, continuation: Iterable[str] = ()
    ) -> Iterator[RecordBatch]:
        r"""Parse `blocks` of whole lines. The last record may go on in `continuation`.

        >>> parser = RecordParser(InputFile("notes.csv", b""), ",", None)
        >>> list(parser.parse_blocks(iter(['a, "b;\n', ' c"\nd,e\n']), 1))
        [([1, 3], [('a', 'b;\n c'), ('d', 'e')])]
        """
        lines: deque[str] = deque()
        later_blocks = chain(blocks, continuation)

        def read_lines() -> Iterator[str]:
            while True:
                if not lines:
                    lines.extend(split_lines(next(later_blocks, "")))
                yield lines.popleft() if lines else ""

        following_lines = read_lines()
        for block in blocks:
            if (plain_rows := self._parse_single_lines(block)) is not None:
                yield range(line_number, line_number + len(plain_rows)), plain_rows
                line_number += len(plain_rows)
                continue
            lines.extend(split_lines(block))
            line_numbers, rows, length = [], [], 0
            while lines:
                record_lines = [lines.popleft()]
                line_numbers.append(line_number)
                rows.append(self._parse_record(record_lines, following_lines, line_number))
                line_number += len(record_lines)
                length += sum(map(len, record_lines))
                if length > 2 * len(block) or not lines:  # records may reach into every block
                    yield line_numbers, rows
                    line_numbers, rows, length = [], [], 0

    def _parse_single_lines(self, block: str) -> Sequence[Fields] | None:
        """The fast path: all lines at once. None unless each line is one plain record."""
        separator = self._separator
        if self._is_aligned or len(separator) > 1:
            return None
        if self._quoting != "none" and '"' in block:
            return None if self._quoting == "backslash" else self._parse_quoted_lines(block)
        text = normalize_line_ends(block).removesuffix("\n")
        if has_outer_spaces(text, separator):
            return [_strip_fields(line.split(separator)) for line in text.split("\n")]
        # One call of split is much faster than one for each line. Line ends become fields.
        fields = text.replace("\n", f"{separator}\n{separator}").split(separator)
        line_count = text.count("\n") + 1
        stride, remainder = divmod(len(fields) + 1, line_count)
        if remainder or fields[stride - 1 :: stride].count("\n") != line_count - 1:
            return [tuple(line.split(separator)) for line in text.split("\n")]
        rows = ParsedLines([fields[index::stride] for index in range(stride - 1)], line_count)
        rows.csv_text = text if separator == "," and '"' not in text else None
        return rows

    def _parse_quoted_lines(self, block: str) -> list[Fields] | None:
        lines = split_lines(block)
        try:
            rows = list(map(tuple, csv.reader(lines, delimiter=self._separator, strict=True)))
        except csv.Error:
            return None
        # The csv module does not tell spaces inside quotes from spaces outside them.
        is_plain = len(rows) == len(lines) and all(rows)
        text = "\n".join(chain.from_iterable(rows))
        return rows if is_plain and not has_outer_spaces(text, "\n") else None

    def _parse_record(self, lines: list[str], following: Iterator[str], line_number: int) -> Fields:
        """Parse the record that begins with `lines[0]`. Its further lines are added to `lines`."""
        line, position = lines[0], 0
        if self._is_aligned:
            line = line.lstrip(SPACES)
        if self._quoting == "none" or '"' not in line:
            return _strip_fields(self._delimiter.split(line.rstrip("\r\n")))
        fields = []
        while True:
            if opening := self._opening_quote.match(line, position):
                pieces, position, length = [], opening.end(), 0
                while (end := self._skip_quoted_text(line, position)) == len(line):
                    pieces.append(line[position:])
                    line, position = next(following), 0
                    if not line:
                        raise self._create_quote_error(lines, line_number)
                    lines.append(line)
                    if (length := length + len(line)) > MAX_LINE_LENGTH:
                        raise create_length_error(
                            format_line_location(self._file.name, line_number)
                        )
                if not (closing := self._closing_quote.match(line, end)):
                    raise self._create_quote_error(lines, line_number)
                fields.append(self._unescape_quotes("".join([*pieces, line[position:end]])))
                if closing["delimiter"] is None:
                    break
                position = closing.end()
            elif delimiter := self._delimiter.search(line, position):
                fields.append(line[position : delimiter.start()].strip(SPACES))
                position = delimiter.end()
            else:
                fields.append(line[position:].rstrip("\r\n").strip(SPACES))
                break
        if len(lines) > 1 and self._quoting is None and self._are_separate_rows(lines, fields):
            message = _(
                '{file}, line {line}: a quote (") here and one on line {last_line} make one field'
                " of all lines between them, but these lines look like separate rows. If quotes"
                " are ordinary text in this file, set quoting to 'none'. If it really is one"
                " field, set quoting to 'double'."
            )
            last_line = line_number + len(lines) - 1
            problem = message.format(file=self._file.name, line=line_number, last_line=last_line)
            raise QuoteError(problem, self._file, {"quoting": "none"})
        return tuple(fields)

    def _skip_quoted_text(self, line: str, position: int) -> int:
        match = self._quoted_text.match(line, position)
        return match.end() if match else position

    def _unescape_quotes(self, text: str) -> str:
        if self._quoting == "backslash":
            return re.sub(r'\\([\\"])|"(")', r"\1\2", text)
        return text.replace('""', '"')

    def _are_separate_rows(self, lines: list[str], fields: list[str]) -> bool:
        """True if the `lines` of one record also read as rows, with quotes as ordinary text."""
        first, *others = [self._delimiter.split(s.strip("\r\n")) for s in lines if s.strip()]
        if len(first) < 2 or not others:
            return False
        # The two stray quotes may be in different columns, so `fields` may have another width.
        widths = {len(row) for row in others}
        is_rectangular = widths in ({len(fields)}, {len(first)})
        if self._separator == "\t":
            return is_rectangular  # a tab is hardly ever part of a field
        if any('"' in field for field in fields if "\n" in field or "\r" in field):
            return False  # a program has doubled the quotes
        index = -1 if self._opening_quote.match(first[0]) else 0  # a column outside the quotes
        patterns = {_get_pattern(row[index]) for row in [first, *others]}
        if len(patterns) > 1 or min(widths) < 2:
            return False
        is_prose = not first[1].startswith(" ") and all(row[1].startswith(" ") for row in others)
        return not is_prose and (
            is_rectangular or (min(widths) >= len(fields) and "0" in patterns.pop())
        )

    def _create_quote_error(self, lines: list[str], line_number: int) -> QuoteError:
        if self._quoting != "backslash" and any('\\"' in line for line in lines):
            message = _(
                '{file}, line {line}: a quote is escaped with a backslash (\\"), but CSV writes it'
                " twice (\"\"). To read backslash-escaped quotes, set quoting to 'backslash'."
            )
            quoting = "backslash"
        else:
            message = _(
                '{file}, line {line}: a field begins with a quote (") but does not end with one.'
                ' Close it, and write a quote inside a quoted field twice ("").'
                " If quotes are ordinary text in this file, set quoting to 'none'."
            )
            quoting = "none"
        problem = message.format(file=self._file.name, line=line_number)
        return QuoteError(problem, self._file, {"quoting": quoting})


def _get_pattern(field: str) -> str:
    """A word with a digit becomes 0, and other text becomes a. So ids of one kind are equal."""
    return re.sub(r"[^0]+", "a", re.sub(r"\w*\d[\w.:/-]*", "0", field.strip(SPACES)))


def _strip_fields(fields: list[str]) -> Fields:
    return tuple([field.strip(SPACES) for field in fields])


def has_outer_spaces(text: str, separator: str) -> bool:
    """True if a field of `text` begins or ends with a space. Its line ends are line feeds."""
    for space in SPACES.replace(separator, ""):
        edges = {space + separator, separator + space, space + "\n", "\n" + space}
        if space in text and (space in (text[0], text[-1]) or any(edge in text for edge in edges)):
            return True
    return False


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, it splits only at CR, LF and CRLF. Line ends are kept."""
    return io.StringIO(text, newline="").readlines()


def count_lines(text: str) -> int:
    lone_cr_count = text.count("\r") - text.count("\r\n") if "\r" in text else 0
    return text.count("\n") + lone_cr_count + (text[-1:] not in "\r\n")


def slice_lines(blocks: Iterable[str], start: int, stop: int) -> Iterator[str]:
    r"""Like `islice` over the lines of `blocks`, but the lines stay in blocks.

    >>> list(slice_lines(["a\nb\n", "c\nd\n"], 1, 3))
    ['b\n', 'c\n']
    """
    for block in blocks if stop > 0 else ():
        line_count = count_lines(block)
        if start > 0 or stop < line_count:
            block = "".join(split_lines(block)[max(start, 0) : stop])
        if block:
            yield block
        start, stop = start - line_count, stop - line_count
        if stop <= 0:
            return
