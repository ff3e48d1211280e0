"""A join from tables to CSV. The tasks write the lines, and this process only concatenates them."""

import csv
import io
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import IO, Unpack

from mrteach.formats.committer import unwind_on_sigterm
from mrteach.formats.delimited.table import Table
from mrteach.formats.delimited.writer import format_csv_lines
from mrteach.formats.files import MAX_LINE_LENGTH
from mrteach.joins.join import JoinArguments, join
from mrteach.joins.planner import read_values
from mrteach.joins.sides import ColumnNames
from mrteach.runners.result import Result


@dataclass(frozen=True)
class CsvOutput:
    result: Result  # each of its values is whole lines, in UTF-8

    def write_to(self, stream: IO[bytes]) -> None:
        """Write UTF-8 with a header."""
        [header] = format_csv_lines([tuple(map(str, self.result.columns or ()))])
        stream.write(f"{header}\n".encode())
        for _keys, values in self.result.records.read_batches():
            stream.write(b"".join(values))

    def read_rows(self) -> list[tuple[str, ...]]:
        """The lines as the csv module reads them."""
        csv.field_size_limit(MAX_LINE_LENGTH)
        text = b"".join(read_values(self.result)).decode()
        return list(map(tuple, csv.reader(io.StringIO(text, newline=""), strict=True)))


@contextmanager
def join_as_csv(
    left: Table, right: Table, on: ColumnNames, **options: Unpack[JoinArguments]
) -> Iterator[CsvOutput]:
    with unwind_on_sigterm():
        result = join(left, right, on, _row_format="csv", **options)
        with closing(result.records):
            yield CsvOutput(result)
