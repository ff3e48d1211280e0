"""What a run returns."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

lazy import pandas as pd

from mrteach.display import HtmlDisplayable
from mrteach.engine.task import RunOptions
from mrteach.errors import Error
from mrteach.formats.inputs import Inputs
from mrteach.formats.records import Records
from mrteach.formats.rows import Row
from mrteach.formats.splits import InputFormat, InputSplit
from mrteach.i18n import _
from mrteach.instrumentation.trace import Counters, Trace
from mrteach.messages import format_count, format_value
from mrteach.runners.execution import reduce_gc_frequency
from mrteach.serialization.class_registry import Definition


@dataclass(frozen=True)
class Costs(HtmlDisplayable):
    """What a run cost. Bytes are those of mrteach's own shuffle format."""

    shuffled_records: int
    shuffled_bytes: int
    reducer_records: list[int]  # how many records each reducer received
    largest_group: int  # the most values in one reduce call
    largest_key: str

    @classmethod
    def from_trace(cls, trace: Trace) -> Self:
        record_counts = [task.counters["REDUCE_INPUT_RECORDS"] for task in trace.reduces]
        byte_count = sum(task.shuffled_bytes for task in trace.reduces)
        groups = [task.largest_group for task in trace.reduces]
        size, key = max(groups, key=lambda group: group[0], default=(0, ""))
        return cls(sum(record_counts), byte_count, record_counts, size, key)


@dataclass(frozen=True, eq=False, repr=False)
class Result(InputFormat):
    """The output of a run, its counters and its trace. It can be the input of the next job."""

    records: Records
    trace: Trace
    job: Any  # with `inputs` and `options`, what is needed to run it again
    inputs: Inputs
    options: RunOptions = RunOptions()
    columns: Sequence[Hashable] | None = None
    notes: Sequence[str] = ()  # what a join noticed about its keys
    steps: Sequence[Result] = ()  # of a Chain or a Driver: the result of each job, in order

    @cached_property
    def counters(self) -> Counters:
        return self.trace.sum_counters()

    @cached_property
    def costs(self) -> Costs:
        return Costs.from_trace(self.trace)

    def rows(self) -> Iterator[Row]:
        """Each pair as one tuple of fields."""
        return self.records.read_rows()

    def to_frame(self, columns: Sequence[Hashable] | None = None) -> pd.DataFrame:
        """The rows as a DataFrame. All of them are loaded into memory."""
        with reduce_gc_frequency():
            return build_data_frame(self.rows(), self.columns if columns is None else columns)

    def read_lines(self) -> list[str]:
        return self.records.read_lines()

    def get_splits(self, split_size: int) -> list[InputSplit]:
        return self.records.get_splits(split_size)

    def get_class_entries(self) -> Mapping[int, Definition]:
        return self.records.get_class_entries()

    def __repr__(self) -> str:
        template = _("<Result: {records} from {map_tasks} and {reducers}>")
        if len(self.steps) > 1:
            template = _("<Result: {records} from {jobs}>")
        summary = template.format(
            records=format_count(len(self.records), "record"),
            map_tasks=format_count(len(self.trace.maps), "map task"),
            reducers=format_count(len(self.trace.reduces), "reducer"),
            jobs=format_count(len(self.steps), "job"),
        )
        return "\n".join([summary, *self.notes])


def build_data_frame(rows: Iterable[Row], columns: Sequence[Hashable] | None) -> pd.DataFrame:
    """A DataFrame in which no row is padded, and a NULL does not turn 2000 into 2000.0."""
    rows = list(rows)
    if isinstance(columns, str):
        message = _("columns must be a list of names, such as {example!r}.")
        raise Error(message.format(example=columns.split(",")))
    names = list(range(len(rows[0]) if rows else 0) if columns is None else columns)
    if set(map(len, rows)) - {len(names)}:
        row = next(row for row in rows if len(row) != len(names))
        message = _("The row {row} has {fields}, but len(columns) is {count}.")
        if columns is None:
            message = _("The row {row} has {fields}, but the first row has {count}.")
        problem = message.format(
            row=format_value(row), fields=format_count(len(row), "field"), count=len(names)
        )
        raise Error(f"{problem} {_('Look at result.records to see the pairs as they are.')}")
    frame = pd.DataFrame(rows, columns=range(len(names)), dtype=object)
    for index, column in list(frame.items()):
        if not (inferred := column.infer_objects()).hasnans:  # quicker to tell after inferring
            frame[index] = inferred
    return frame.set_axis(names, axis="columns")
