"""What every task is given, and what it returns."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from mrteach.errors import require_integer
from mrteach.formats.output import Part, PartWriter, get_part_name
from mrteach.formats.side_files import SideFileReaders
from mrteach.instrumentation.trace import TaskTrace, TraceMode
from mrteach.serialization.keys import KeySchema
from mrteach.serialization.values import Serializer
from mrteach.storage.blocks import BlockStore
from mrteach.storage.segments import Segment


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """How a job is run. A correct job gives the same rows under all of these."""

    split_size: int | None = None
    reuse_objects: bool = False
    shuffle_seed: int | None = None  # shuffles the values of each key
    reverse_values: bool = False  # reverses them, if there is no seed
    combiner_passes: int = 1
    spill_records: int | None = None
    encoding: str = "utf-8"
    workers: int | None = None
    trace_mode: TraceMode = "sample"  # which records are traced

    def __post_init__(self) -> None:
        require_integer("combiner_passes", self.combiner_passes, 0, 100)
        for name, minimum, maximum in [
            ("split_size", 1, None),
            ("shuffle_seed", -(2**63), None),
            ("spill_records", 1, None),
            ("workers", 0, 1024),
        ]:
            if (value := getattr(self, name)) is not None:
                require_integer(name, value, minimum, maximum)


@dataclass(frozen=True, kw_only=True)
class TaskFiles:
    """The files that a run's tasks may read, and the directories that they may write to."""

    side_files: SideFileReaders = field(default_factory=dict)
    shuffle_directory: Path = Path()
    records_directory: Path = Path()
    output_directory: Path | None = None


@dataclass(frozen=True, kw_only=True)
class Task:
    index: int
    options: RunOptions
    files: TaskFiles
    trace_budget: int
    memory_limit: int  # bytes of output that may stay in memory; the rest goes to disk
    attempt: int = 0

    def open_output(self, phase: Literal["m", "r"], serializer: Serializer) -> PartWriter:
        directory = self.files.output_directory
        store = BlockStore(self.files.records_directory, self.memory_limit)
        return PartWriter(
            serializer, store, directory and directory / get_part_name(phase, self.index)
        )

    def open_shuffle_store(self) -> BlockStore:
        return BlockStore(self.files.shuffle_directory, self.memory_limit)


@dataclass
class PartitionData:
    """The sorted segments of one partition, with what a reader must know about their records."""

    segments: list[Segment] = field(default_factory=list)
    schema: KeySchema = field(default_factory=KeySchema)
    needs_deserializing: bool = False


@dataclass
class TaskResult:
    trace: TaskTrace
    part: Part = field(default_factory=Part)  # final output
    partitions: dict[int, PartitionData] = field(default_factory=dict)  # output for the reducers
