"""The lineage graph of a trace: which call wrote each record, and which call read it.

The engine's sort and merge are stable. So the n-th record with some key that a stage reads is the
n-th record with that key that the stage before it wrote, and records need no ids.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from mrteach.i18n import _
from mrteach.instrumentation.trace import (
    Call,
    CombinerRun,
    Pair,
    Reordering,
    SegmentTrace,
    TaskTrace,
    Trace,
)
from mrteach.storage.sorting import reorder_values
from mrteach.views.markup import GREY, PALETTE, Color

_MAX_SOURCE_LENGTH = 20


@dataclass(eq=False, slots=True)
class RecordNode:
    """An input record or a pair. A reducer reads the same node that a mapper wrote."""

    pair: Pair
    key_id: Hashable  # the normalized key or, for a job in another language, the pair itself
    task: TaskNode  # the task that wrote it or, if that is unknown, the one that read it
    writer: CallNode | None = None
    reader: CallNode | None = None
    partition: int | None = None


@dataclass(eq=False, slots=True)
class CallNode:
    """One call of user code."""

    trace: Call
    task: TaskNode
    reads: list[RecordNode]
    writes: list[RecordNode]

    @property
    def is_script(self) -> bool:
        return self.trace.method == "script"


@dataclass(eq=False, slots=True)
class CombinerNode:
    """One run of the combiner over one partition."""

    trace: CombinerRun
    calls: list[CallNode]


@dataclass(eq=False, slots=True)
class SegmentNode:
    """One partition of a spill or a merge. `records` is empty if the task's trace is a sample."""

    trace: SegmentTrace
    combiner_runs: list[CombinerNode]
    records: list[RecordNode]


@dataclass(eq=False, slots=True)
class SpillNode:
    record_count: int
    buffered: list[RecordNode]  # in the order of writing; empty if the task's trace is a sample
    segments: list[SegmentNode]


@dataclass(eq=False, slots=True)
class CombinerPass:
    """The n-th combiner run of all spills of a task, or the runs of its merge."""

    calls: list[CallNode]
    group_count: int


@dataclass(eq=False, slots=True)
class TaskNode:
    trace: TaskTrace
    color: Color = GREY
    source: str = ""  # the label of a map task's records, if the run has several files
    calls: list[CallNode] = field(default_factory=list)
    spills: list[SpillNode] = field(default_factory=list)
    merged_segments: list[SegmentNode] = field(default_factory=list)
    combiner_passes: list[CombinerPass] = field(default_factory=list)

    @property
    def is_script(self) -> bool:
        return any(call.is_script for call in self.calls[:1])

    @property
    def spilled_segments(self) -> list[SegmentNode]:
        return [segment for spill in self.spills for segment in spill.segments]

    @property
    def final_segments(self) -> list[SegmentNode]:
        """What the reducers fetch."""
        segments = self.merged_segments or self.spilled_segments
        return [segment for segment in segments if segment.trace.record_count]

    @property
    def outputs(self) -> list[RecordNode]:
        """The traced records that leave the task, in the order in which they were written."""
        return get_writes(self.combiner_passes[-1].calls if self.combiner_passes else self.calls)

    @property
    def shuffled_count(self) -> int:
        """How many records a map task sends to the reducers."""
        counters = self.trace.counters
        removed_count = counters["COMBINE_INPUT_RECORDS"] - counters["COMBINE_OUTPUT_RECORDS"]
        return counters["MAP_OUTPUT_RECORDS"] - removed_count


def get_reads(calls: Iterable[CallNode]) -> list[RecordNode]:
    return [record for call in calls for record in call.reads]


def get_writes(calls: Iterable[CallNode]) -> list[RecordNode]:
    return [record for call in calls for record in call.writes]


class LineageGraph:
    """A sample leaves gaps, so records are linked only where the map tasks' traces are complete."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        files = sorted({(task.file, task.input) for task in trace.maps})
        is_self_join = len({name for name, _input in files}) < len(files)
        colors = {file: PALETTE[index % len(PALETTE)] for index, file in enumerate(files)}
        self.maps: list[TaskNode] = []
        for task in trace.maps:
            source = task.file[:_MAX_SOURCE_LENGTH] if len(files) > 1 else ""
            if is_self_join:
                source = _("{file} (input {index})").format(file=source, index=task.input)
            self.maps.append(TaskNode(task, colors[task.file, task.input], source))
            _link_map_task(self.maps[-1])
        self.reduces = [TaskNode(task) for task in trace.reduces]
        self._link_reduce_tasks()
        self._fill_keyless_segments()

    def _link_reduce_tasks(self) -> None:
        fetched: defaultdict[int | None, list[RecordNode]] = defaultdict(list)
        if all(task.trace.complete for task in self.maps):
            for task in self.maps:
                stored = [record for segment in task.final_segments for record in segment.records]
                for record in stored or task.outputs:  # only our own engine traces segments' keys
                    fetched[record.partition].append(record)
        for task in self.reduces:
            records = fetched[task.trace.index] + fetched[None]
            queues = _RecordQueues(records, task.trace.reordering)
            task.calls = [_link_call(call, task, queues) for call in task.trace.calls]

    def _fill_keyless_segments(self) -> None:
        """Hadoop does not report a segment's keys, but its reducer reads its records in order."""
        for task in self.maps if self.trace.complete else []:
            for segment in task.final_segments:
                if not segment.trace.keys:
                    reads = get_reads(self.reduces[segment.trace.partition].calls)
                    records = [record for record in reads if record.task is task]
                    segment.records = records if len(records) == segment.trace.record_count else []

    def get_arrivals(self, partition: int) -> list[RecordNode]:
        """The traced records of a partition, before they are sorted."""
        outputs = chain.from_iterable(task.outputs for task in self.maps)
        return [record for record in outputs if record.partition == partition]


class _RecordQueues:
    """Written records that have not been read yet, in one queue for each key."""

    def __init__(self, records: Iterable[RecordNode], reordering: Reordering | None = None) -> None:
        by_key: defaultdict[Hashable, list[RecordNode]] = defaultdict(list)
        for record in records:
            by_key[record.key_id].append(record)
        if reordering:  # the same function and seed give the permutation that the engine applied
            chunks = list(reorder_values(iter(by_key.items()), reordering.seed))
            by_key.clear()
            for key, window in chunks:
                by_key[key] += window
        self._queues: dict[Hashable, Iterator[RecordNode]] = {
            key: iter(queue) for key, queue in by_key.items()
        }

    def pop_record(self, key_id: Hashable) -> RecordNode | None:
        queue = self._queues.get(key_id)
        return next(queue, None) if queue else None


def _link_call(call: Call, task: TaskNode, queues: _RecordQueues | None = None) -> CallNode:
    node = CallNode(call, task, [], [])
    for pair, key_id in zip(call.reads, call.read_keys or call.reads, strict=True):
        record = (queues and queues.pop_record(key_id)) or RecordNode(pair, key_id, task)
        record.reader = node
        node.reads.append(record)
    for pair, key_id in zip(call.writes, call.write_keys or call.writes, strict=True):
        node.writes.append(RecordNode(pair, key_id, task, node))
    for record, partition in zip(node.writes, call.partitions, strict=False):
        record.partition = partition
    return node


def _link_map_task(task: TaskNode) -> None:
    trace = task.trace
    task.calls = [_link_call(call, task) for call in trace.calls]
    written = get_writes(task.calls) if trace.complete and trace.spills else []
    start = 0
    for spill in trace.spills:
        buffered = written[start : start + spill.record_count]
        start += spill.record_count
        segments = _link_segments(spill.segments, buffered, task)
        task.spills.append(SpillNode(spill.record_count, buffered, segments))
    if trace.merged_segments:
        spilled = [record for segment in task.spilled_segments for record in segment.records]
        task.merged_segments = _link_segments(trace.merged_segments, spilled, task)
    for segments in (task.spilled_segments, task.merged_segments):
        for runs in zip_longest(*[segment.combiner_runs for segment in segments]):
            calls = [call for run in runs if run for call in run.calls]
            group_count = sum(run.trace.group_count for run in runs if run)
            task.combiner_passes.append(CombinerPass(calls, group_count))


def _link_segments(
    segments: Sequence[SegmentTrace], inputs: list[RecordNode], task: TaskNode
) -> list[SegmentNode]:
    """Link the segments of one spill or merge to the records that went into it."""
    has_combiner = any(segment.combiner_runs for segment in segments)
    if not inputs and not has_combiner:  # as in most tasks of a large run
        return [SegmentNode(segment, [], []) for segment in segments]
    input_queues = _RecordQueues(inputs, task.trace.reordering if has_combiner else None)
    nodes = []
    for segment in segments:
        queues, runs = input_queues, []
        for run in segment.combiner_runs:
            calls = [_link_call(call, task, queues) for call in run.calls]
            for record in get_reads(calls) + get_writes(calls):
                record.partition = segment.partition
            runs.append(CombinerNode(run, calls))
            is_last = run is segment.combiner_runs[-1]
            writes = get_writes(calls) if task.trace.complete else []
            queues = _RecordQueues(writes, None if is_last else task.trace.reordering)
        records = list(filter(None, map(queues.pop_record, segment.keys)))
        for record in records:
            record.partition = segment.partition
        nodes.append(SegmentNode(segment, runs, records))
    return nodes
