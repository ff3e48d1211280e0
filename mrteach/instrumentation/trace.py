"""The trace: a bounded log of what each task did, as text. Pictures are drawn from it."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from mrteach.formats.splits import RecordUnit
from mrteach.serialization.keys import Key

# A "script" call is one process, which reads all records of a task.
type Method = Literal["setup", "map", "reduce", "cleanup", "script"]
type TraceMode = Literal["none", "sample", "all"]

UNLIMITED_BUDGET = 2**62  # a task with this budget traces every record

MAP_COUNTERS = ("MAP_INPUT_RECORDS", "MAP_OUTPUT_RECORDS")
FRAMEWORK_COUNTERS = (
    *MAP_COUNTERS,
    "COMBINE_INPUT_RECORDS",
    "COMBINE_OUTPUT_RECORDS",
    "REDUCE_INPUT_GROUPS",
    "REDUCE_INPUT_RECORDS",
    "REDUCE_OUTPUT_RECORDS",
)


class Counters(dict[str, int]):
    """Totals by name. As on Hadoop, a counter that was never incremented reads 0."""

    def __missing__(self, name: str) -> int:
        return 0


class Pair(NamedTuple):
    """A record as text, for display."""

    key: str
    value: str


@dataclass(slots=True)
class Call:
    """One call of user code. `reads` and `writes` may be truncated; the counts are true.

    The shuffle is stable, so a record is identified by its normalized key and by its position
    among the records with that key. A job in another language records no keys.
    """

    method: Method
    reads: list[Pair] = field(default_factory=list)
    writes: list[Pair] = field(default_factory=list)
    partitions: list[int] = field(default_factory=list)  # of `writes`, in a mapper with reducers
    read_count: int = 0
    write_count: int = 0
    read_keys: list[Key] = field(default_factory=list)  # of `reads`, in a reducer or combiner
    write_keys: list[Key] = field(default_factory=list)


@dataclass
class CombinerRun:
    """One run of the combiner over one partition. `calls` may be truncated; the counts are true."""

    calls: list[Call] = field(default_factory=list)
    group_count: int = 0
    input_count: int = 0
    output_count: int = 0


class Reordering(NamedTuple):
    """The values of each key were shuffled by `seed` or, without one, reversed."""

    seed: int | None


@dataclass
class SegmentTrace:
    """One partition of a spill or a merge, as it was stored."""

    partition: int
    record_count: int
    size: int
    combiner_runs: list[CombinerRun]  # what happened to the records before they were stored
    keys: list[Key] = field(default_factory=list)  # in stored order, if the trace is complete


@dataclass
class SpillTrace:
    record_count: int  # how many records the buffer held
    segments: list[SegmentTrace] = field(default_factory=list)


@dataclass
class TaskTrace:
    """What one task did."""

    index: int
    file: str = ""
    input: int = 0
    extent: str = ""  # which part of the file, for display
    unit: RecordUnit = "line"
    calls: list[Call] = field(default_factory=list)
    spills: list[SpillTrace] = field(default_factory=list)
    merged_segments: list[SegmentTrace] = field(default_factory=list)  # if the spills were merged
    counters: Counter[str] = field(default_factory=Counter)
    shuffled_bytes: int = 0  # what a reduce task fetched
    largest_group: tuple[int, str] = (0, "")  # its size and its key
    budget: int = 0  # how many more records may be traced
    complete: bool = True
    reordering: Reordering | None = None
    part_name: str = ""  # of the task's output file, if that is not Hadoop's usual name

    def count_combiner_run(
        self, run: CombinerRun, group_count: int, input_count: int, output_count: int
    ) -> None:
        run.group_count, run.input_count, run.output_count = group_count, input_count, output_count
        self.counters["COMBINE_INPUT_RECORDS"] += input_count
        self.counters["COMBINE_OUTPUT_RECORDS"] += output_count


@dataclass(frozen=True)
class Trace:
    """What a run did. Map tasks are in input order."""

    maps: list[TaskTrace]
    reduces: list[TaskTrace]

    @property
    def complete(self) -> bool:
        return all(task.complete for task in self.maps + self.reduces)

    def sum_counters(self) -> Counters:
        totals = Counters(dict.fromkeys(FRAMEWORK_COUNTERS if self.reduces else MAP_COUNTERS, 0))
        for task in self.maps + self.reduces:
            for name, count in task.counters.items():
                totals[name] += count
        return totals


def get_trace_budget(task_position: int, task_count: int, mode: TraceMode) -> int:
    """How many records a task may trace. In a sample, all tasks of a phase trace about 2,000."""
    if mode != "sample":
        return UNLIMITED_BUDGET if mode == "all" else 0
    return min(200, max(20, 2000 // task_count)) if task_position < 100 else 0
