"""`Table`: delimited files as the input of a job."""

import io
import os
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import IO, Any, get_args

from mrteach.errors import Error, require_integer
from mrteach.formats.delimited.dialect import (
    Dialect,
    ReadOptions,
    Record,
    create_header_error,
    detect_dialect,
    has_dialect,
    read_sample,
)
from mrteach.formats.delimited.header import find_value_fields
from mrteach.formats.delimited.parser import (
    Fields,
    Quoting,
    RecordBatch,
    RecordParser,
    count_lines,
    slice_lines,
)
from mrteach.formats.files import (
    BYTE_ENCODING,
    FormatError,
    InputFile,
    format_line_location,
    read_text_blocks,
    read_whole_lines,
    remove_bom,
)
from mrteach.formats.inputs import open_files
from mrteach.formats.splits import (
    UNLIMITED_SIZE,
    Batch,
    InputFormat,
    InputSplit,
    compute_byte_ranges,
)
from mrteach.i18n import _
from mrteach.messages import format_count, truncate_text
from mrteach.serialization.class_registry import ClassRegistry
from mrteach.storage.tuple_columns import TupleColumns, get_columns, get_widths

ASSUMED = sentinel("ASSUMED")  # there is a header, but one that looks like a row is refused

_BLOCK_LENGTH = 64 * 1024


class Table(InputFormat):
    """Delimited records. A mapper gets `(line number, fields)`.

    Fields stay text, and those listed in `missing` become None. Without `sep`, the separator is a
    comma, semicolon, tab or bar. `columns` gives or replaces the names; without them and without
    a header, the columns are 0, 1, 2 and so on. `skip_lines` skips lines above the table.
    `quoting` is "double", "backslash" or "none". `path` may be a directory or a glob of files
    with the same columns.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        header: bool | ASSUMED = ASSUMED,
        columns: Sequence[Hashable] | None = None,
        sep: str | None = None,
        encoding: str = "utf-8",
        missing: Iterable[str] = ("",),
        skip_lines: int | None = None,
        quoting: Quoting | None = None,
    ) -> None:
        options = ReadOptions(
            has_header=None if header is ASSUMED else bool(header),
            columns=columns,
            separator=sep,
            quoting=quoting,
            skip_lines=skip_lines,
        )
        _validate_arguments(path, options)
        self.name = os.path.basename(os.fspath(path).rstrip("/\\"))  # noqa: PTH119 (also for URLs)
        self.missing = frozenset([missing] if isinstance(missing, str) else map(str, missing))
        self.dialects: dict[InputFile, Dialect] = {}
        dialect = None
        for file in open_files(path, encoding):
            file.require_text_suffix()
            if not dialect or not has_dialect(file, dialect):
                dialect = detect_dialect(file, options)
            self.dialects[file] = dialect
        if not self.dialects:
            raise Error(_("The directory {path} holds no files.").format(path=path))
        self._is_header_assumed = header is ASSUMED and columns is None
        self.columns: list[Any] = max(
            [list(dialect.columns) for dialect in self.dialects.values()], key=len
        )
        for file, dialect in self.dialects.items():
            if dialect.columns and str(list(dialect.columns)).lower() != str(self.columns).lower():
                message = _(
                    "{file} has the columns {columns}, but another file of this table has {other}."
                )
                raise Error(
                    message.format(
                        file=file.name, columns=list(dialect.columns), other=self.columns
                    )
                )

    def get_splits(self, split_size: int) -> list[InputSplit]:
        return [split for whole in self.get_file_splits() for split in whole.divide(split_size)]

    def get_file_splits(self) -> list[TableSplit]:
        """One split for each whole file."""
        return [
            TableSplit(file, dialect, self.missing, file.size)
            for file, dialect in self.dialects.items()
        ]

    def read_sample(self) -> tuple[InputFile, list[Record]]:
        """The first file, and its first rows."""
        file, dialect = next(iter(self.dialects.items()))
        return file, read_sample(file, dialect.separator, dialect.quoting, dialect.data_line - 1)

    def verify_header(self, column_indexes: Collection[int]) -> None:
        """Refuse an assumed header if its name for one of these columns looks like a value."""
        if self._is_header_assumed:
            file, sample = self.read_sample()
            dialect = self.dialects[file]
            for index in find_value_fields(dialect.header, [record.fields for record in sample]):
                if index in column_indexes:
                    raise create_header_error(file, dialect.first_line, dialect.header[index])

    def __repr__(self) -> str:
        return f"<Table {self.name}: {', '.join(map(str, self.columns))}>"


def _validate_arguments(path: object, options: ReadOptions) -> None:
    separator, columns = options.separator, options.columns
    if not isinstance(path, str | os.PathLike):
        message = _("A Table needs the path of a file, got a {type_name}.")
        raise Error(message.format(type_name=type(path).__name__))
    if separator is not None and (
        not isinstance(separator, str) or not separator or set(separator) & set('"\r\n')
    ):
        raise Error(_("sep must be text such as ';' or '::', got {sep!r}.").format(sep=separator))
    if columns is not None and (isinstance(columns, str) or len({*columns}) < len(columns)):
        message = _("columns must be a list of names with none repeated, got {columns!r}.")
        raise Error(message.format(columns=columns))
    if options.quoting not in (None, *get_args(Quoting.__value__)):
        message = _("quoting must be 'double', 'backslash' or 'none', got {quoting!r}.")
        raise Error(message.format(quoting=options.quoting))
    if options.skip_lines is not None:
        require_integer("skip_lines", options.skip_lines, 0)


@dataclass(frozen=True)
class TableSplit(InputSplit):
    """The records on the lines from `first_line` to `last_line`. They begin at offset `start`."""

    file: InputFile
    dialect: Dialect
    missing: frozenset[str]
    byte_count: int
    start: int = 0
    first_line: int = 1
    last_line: int = UNLIMITED_SIZE

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def size(self) -> int:
        return self.byte_count

    @property
    def extent(self) -> str:
        if self.last_line == UNLIMITED_SIZE:
            return _("all lines")
        if self.last_line < self.first_line:
            return _("empty")
        return _("lines {first:,} to {last:,}").format(first=self.first_line, last=self.last_line)

    def read_batches(self, classes: ClassRegistry) -> Iterator[Batch]:
        blocks = read_text_blocks(self.file, self.start, _BLOCK_LENGTH)
        for line_numbers, rows in self._parse_rows(blocks, self.first_line, self.last_line):
            yield self._validate_rows(line_numbers, rows)

    def locate_record(self, key: int, index: int) -> str:
        return format_line_location(self.name, key)

    def divide(self, split_size: int) -> Iterator[TableSplit]:
        """Divide a whole file where Hadoop would, but never inside a record."""
        is_splittable = self.file.has_ascii_line_ends and not self.file.is_compressed
        ranges = compute_byte_ranges(self.size, split_size if is_splittable else UNLIMITED_SIZE)
        if len(ranges) == 1:
            yield self
            return
        with self.file.open_text(0, BYTE_ENCODING) as reader:
            offset, line_number = 0, 1
            for range_start, range_end in ranges:
                start, first_line = offset, line_number
                while offset <= range_end and (
                    raw := read_whole_lines(reader, min(_BLOCK_LENGTH, range_end - offset))
                ):
                    raw += self._read_rest_of_record(raw, reader, offset, line_number)
                    offset, line_number = offset + len(raw), line_number + count_lines(raw)
                yield replace(
                    self,
                    byte_count=range_end - range_start,
                    start=start,
                    first_line=first_line,
                    last_line=line_number - 1,
                )

    def _parse_rows(
        self, blocks: Iterable[str], first_line: int, last_line: int, more: Iterable[str] = ()
    ) -> Iterator[RecordBatch]:
        """Parse the lines of `blocks` that are below the header."""
        data_line = max(first_line, self.dialect.data_line)
        blocks = slice_lines(blocks, data_line - first_line, last_line + 1 - first_line)
        parser = RecordParser(self.file, self.dialect.separator, self.dialect.quoting)
        return parser.parse_blocks(blocks, data_line, more)

    def _read_rest_of_record(self, raw: str, reader: IO[str], start: int, first_line: int) -> str:
        """The undecoded lines that follow `raw` and belong to its last record."""
        if self.dialect.has_one_record_per_line(raw):
            return ""
        consumed: list[str] = []

        def decode(text: str) -> str:  # the task that reads these bytes reports an invalid one
            return text.encode(BYTE_ENCODING).decode(self.file.encoding, "replace")

        def read_more() -> Iterator[str]:
            while line := read_whole_lines(reader, 0):
                consumed.append(line)
                yield decode(line)

        text = io.StringIO(remove_bom(decode(raw), start), newline="")
        blocks = iter(partial(read_whole_lines, text, _BLOCK_LENGTH), "")
        for _batch in self._parse_rows(blocks, first_line, UNLIMITED_SIZE, read_more()):
            pass
        return "".join(consumed)

    def _validate_rows(self, line_numbers: Sequence[int], rows: Sequence[Fields]) -> Batch:
        """Drop blank rows, check each row's width, and replace missing fields with None."""
        dialect, width = self.dialect, len(self.dialect.columns)
        is_filled = isinstance(rows, TupleColumns) and all(map(all, rows.columns))
        has_blank_rows = not is_filled and not all(map(any, rows))
        if has_blank_rows or dialect.trailing_count or get_widths(rows) != {width}:
            records = [pair for pair in zip(line_numbers, rows, strict=True) if any(pair[1])]
            line_numbers = [line_number for line_number, _row in records]
            rows = [self._fit_row(*record) for record in records]
        columns, header = get_columns(rows, width), dialect.header
        if len(header) > 1 and header[0] in columns[0] and header in rows:
            message = _(
                "{file}, line {line}: this line repeats the header on line {header_line}. Delete"
                " it. If both lines are rows, state that the file has no header."
            )
            line_number = line_numbers[rows.index(header)]
            problem = message.format(
                file=self.name, line=line_number, header_line=dialect.first_line
            )
            raise FormatError(problem, self.file, {"header": False})
        if (is_filled and not any(self.missing)) or all(map(self.missing.isdisjoint, columns)):
            return line_numbers, rows
        return line_numbers, TupleColumns(list(map(self._replace_missing, columns)), len(rows))

    def _replace_missing(self, column: Sequence[str]) -> Sequence[str | None]:
        missing = self.missing
        if missing.isdisjoint(column):
            return column
        return [None if field in missing else field for field in column]

    def _fit_row(self, line_number: int, row: Fields) -> Fields:
        """`row` without the file's trailing separators. It must have one field for each column."""
        dialect, width = self.dialect, len(self.dialect.columns)
        fields = row
        if dialect.trailing_count and not any(row[-dialect.trailing_count :]):
            fields = row[: -dialect.trailing_count]
        if len(fields) == width:
            return fields
        text, options = dialect.separator.join(row), {}
        lines = [
            _(
                "{file}, line {line}: this row has {fields}, but line {first_line} has {width}."
            ).format(
                file=self.name,
                line=line_number,
                fields=format_count(len(fields), "field"),
                first_line=dialect.first_line,
                width=width,
            )
        ]
        if len(fields) < width:
            lines.append(_("A field may be empty, but its separator must be there."))
        elif dialect.quoting is None and '"' in text and any(f.endswith("\\") for f in row):
            lines.append(_("The row seems to escape a quote with a backslash."))
            options = {"quoting": "backslash"}
        else:
            lines.append(_("A field that contains the separator needs quotes around it."))
        if line_number <= dialect.first_line + 2 and not options:
            lines.append(_("If line {line} is a title, delete it.").format(line=dialect.first_line))
        lines.append("  " + _("the row was: {row}").format(row=truncate_text(text)))
        raise FormatError("\n".join(lines), self.file, options)
