"""The map side of the shuffle: buffer, partition, sort, combine, spill, merge.

`context.write` adds a record to a buffer in memory. A full buffer is *spilled*: its records are
sorted, and stored as one segment for each partition. So a map task needs only a fixed amount of
memory, however much it writes.

The combiner runs on each spill, and again when three or more spills are merged, if a partition
fits in memory. How often it sees a record thus depends on the size of the buffer, and not on the
job. Hadoop may also run it while a reducer merges, or not at all; `combiner_passes` imitates that.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from mrteach.engine.comparator import KeyComparator
from mrteach.engine.job import Job
from mrteach.engine.partitioner import JobPartitioner
from mrteach.engine.reduce_task import ReduceRunner
from mrteach.engine.task import PartitionData, Task
from mrteach.instrumentation.trace import Call, CombinerRun, SegmentTrace, SpillTrace, TaskTrace
from mrteach.instrumentation.tracer import Tracer, trace_segment
from mrteach.serialization.keys import Key, KeySchema
from mrteach.serialization.values import Serialized, Serializer
from mrteach.storage.map_output_buffer import GroupingBuffer, MapOutputBuffer
from mrteach.storage.merger import merge_segments
from mrteach.storage.record_writer import RecordWriter, Sink
from mrteach.storage.segments import Segment, write_chunks
from mrteach.storage.sorting import Chunk, ValuesByKey

MIN_SPILLS_FOR_COMBINE = 3  # Hadoop's mapreduce.map.combine.minspills


class MapOutputCollector:
    """Takes one map task's output, and leaves sorted segments for the reducers to fetch."""

    def __init__(self, task: Task, job: Job, serializer: Serializer, trace: TaskTrace) -> None:
        self._task, self._job, self._serializer, self._trace = task, job, serializer, trace
        self._combiner_passes = task.options.combiner_passes if job.combiner else 0
        self._buffer = GroupingBuffer() if self._combiner_passes else MapOutputBuffer()
        self._buffered_count = 0
        self._store = task.open_shuffle_store()
        self._segments: defaultdict[int, list[Segment]] = defaultdict(list)  # by partition
        self._schema = KeySchema()
        self._normalize_key = self._schema.create_normalizer(serializer.classes)
        self._restore_key = self._schema.create_live_restorer(serializer.classes)
        self._partitioner = JobPartitioner(job, self._schema, serializer.classes)
        self.tracer = self._create_tracer(trace.calls, self.collect, is_mapper=True)

    def collect(self, keys: Sequence[Key], values: Sequence[Serialized]) -> None:
        """Add a batch of the mapper's output to the buffer, and spill whenever that is full."""
        limit = self._task.options.spill_records
        while limit and len(keys) > (free_count := limit - self._buffered_count):
            self._buffer_records(keys[:free_count], values[:free_count])  # fills it, so it spills
            keys, values = keys[free_count:], values[free_count:]
        if keys:
            self._buffer_records(keys, values)

    def _buffer_records(self, keys: Sequence[Key], values: Sequence[Serialized]) -> None:
        self._buffer.add_records(keys, values)
        self._buffered_count += len(keys)
        if self._buffer.is_full or self._buffered_count == self._task.options.spill_records:
            self.sort_and_spill()

    def sort_and_spill(self) -> None:
        spill, sort_key = SpillTrace(self._buffered_count), self._create_comparator().sort_key
        self._trace.spills.append(spill)
        self._buffered_count = 0
        if isinstance(self._buffer, GroupingBuffer):
            for partition, chunks in self._buffer.sort_into_chunks(self._partitioner, sort_key):
                spill.segments.append(self._store_chunks(partition, chunks, self._combiner_passes))
        else:  # with no combiner to feed, the records stay packed, which is faster
            segments = self._buffer.sort_into_segments(self._partitioner, sort_key, self._store)
            spill.segments += [self._add_segment(*pair, combiner_runs=[]) for pair in segments]

    def close(self) -> dict[int, PartitionData]:
        """Spill the rest. Returns the task's output by partition."""
        if self._buffered_count:
            self.sort_and_spill()
        spill_count = len(self._trace.spills)
        should_combine = (
            self._combiner_passes > 0
            and spill_count >= MIN_SPILLS_FOR_COMBINE
            and all(map(GroupingBuffer.can_hold, self._segments.values()))
        )
        # Hadoop always merges the spills. Each reducer merges anyway, so we save that time unless
        # the merge combines, or `spill_records` asks for Hadoop's steps.
        if should_combine or (spill_count > 1 and self._task.options.spill_records):
            self.merge_spills(combiner_passes=int(should_combine))
        return {
            partition: PartitionData(segments, self._schema, self._serializer.needs_deserializing)
            for partition, segments in self._segments.items()
        }

    def merge_spills(self, combiner_passes: int) -> None:
        """Merge all segments of each partition into one."""
        sort_key = self._create_comparator().sort_key
        for partition in sorted(self._segments):
            chunks = merge_segments(self._segments.pop(partition), sort_key, self._store)
            self._trace.merged_segments.append(
                self._store_chunks(partition, chunks, combiner_passes)
            )

    def _store_chunks(
        self, partition: int, chunks: Iterator[Chunk], combiner_passes: int
    ) -> SegmentTrace:
        """As on Hadoop, a combiner's output stays in the partition of its input."""
        combiner_runs = [CombinerRun() for _ in range(combiner_passes)]
        for run in combiner_runs:
            chunks = self._run_combiner(chunks, run)
        return self._add_segment(partition, write_chunks(chunks, self._store), combiner_runs)

    def _run_combiner(self, chunks: Iterator[Chunk], run: CombinerRun) -> Iterator[Chunk]:
        """A combiner is a reducer whose output takes the position of its input."""
        assert self._job.combiner
        output = ValuesByKey()
        tracer = self._create_tracer(run.calls, output.add_records, is_mapper=False)
        runner = ReduceRunner(self._task, self._create_comparator(), tracer)
        deserialize_all = self._serializer.deserialize_all
        fresh_chunks = ((key, deserialize_all(values)) for key, values in chunks)
        runner.run("combiner", self._job.combiner, fresh_chunks)
        self._trace.count_combiner_run(
            run, runner.group_count, runner.record_count, tracer.writer.record_count
        )
        return output.drain_sorted(self._create_comparator().sort_key)

    def _add_segment(
        self, partition: int, segment: Segment, combiner_runs: list[CombinerRun]
    ) -> SegmentTrace:
        if segment.record_count:
            self._segments[partition].append(segment)
        return trace_segment(self._trace, partition, segment, combiner_runs)

    def _get_partition(self, key: Key) -> int:
        return self._partitioner.get_partitions([key])[0]

    def _create_comparator(self) -> KeyComparator:
        """A new one each time, because the schema grows as keys are written."""
        return KeyComparator(self._job, self._schema, self._serializer.classes)

    def _create_tracer(self, calls: list[Call], sink: Sink, *, is_mapper: bool) -> Tracer:
        writer = RecordWriter(self._serializer, self._normalize_key, sink)
        get_partition = self._get_partition if is_mapper else None
        return Tracer(
            self._trace,
            calls,
            writer,
            self._restore_key,
            self._serializer.deserialize,
            get_partition,
        )
