"""A reduce task: merge the fetched segments, group by key, and call the reducer for each group."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby
from operator import itemgetter
from typing import Any, Literal, Never

from mrteach.engine.comparator import KeyComparator
from mrteach.engine.context import ReduceContext
from mrteach.engine.job import Code, Job, Reducer, create_instance
from mrteach.engine.object_reuse import ReusedInstance
from mrteach.engine.task import PartitionData, Task, TaskResult
from mrteach.instrumentation.monitors import ReduceMonitor
from mrteach.instrumentation.trace import TaskTrace
from mrteach.instrumentation.tracer import Tracer
from mrteach.instrumentation.user_errors import check_return_value
from mrteach.serialization.class_registry import ClassRegistry
from mrteach.serialization.keys import Key
from mrteach.serialization.values import Serializer
from mrteach.storage.merger import merge_segments
from mrteach.storage.sorting import Chunk, reorder_values


@dataclass(frozen=True, kw_only=True)
class ReduceTask(Task):
    data: PartitionData

    @property
    def name(self) -> str:
        return f"reduce task {self.index}"

    @property
    def size(self) -> int:
        return sum(segment.size for segment in self.data.segments)

    def run(self, job: Job, classes: ClassRegistry) -> TaskResult:
        trace = TaskTrace(self.index, shuffled_bytes=self.size, budget=self.trace_budget)
        output = self.open_output("r", Serializer(classes))
        comparator = KeyComparator(job, self.data.schema, classes)
        deserializer = Serializer(classes, self.data.needs_deserializing)

        store = self.open_shuffle_store()
        chunks = merge_segments(self.data.segments, comparator.sort_key, store, deserializer)
        runner = ReduceRunner(self, comparator, Tracer.for_output(trace, output))
        runner.run("reducer", job.reducer or Reducer, chunks)

        trace.counters["REDUCE_INPUT_GROUPS"] += runner.group_count
        trace.counters["REDUCE_INPUT_RECORDS"] += runner.record_count
        trace.counters["REDUCE_OUTPUT_RECORDS"] += output.record_count
        trace.largest_group = runner.largest_group
        return TaskResult(trace, output.close())


class ValueIterator(chain[Any]):
    """The values of one group. They are streamed, so they can be iterated only once."""

    __slots__ = ()

    def __repr__(self) -> str:
        return "<values: loop over them, once>"

    def __reduce__(self) -> Never:
        raise TypeError("values is a stream; write list(values), or the values one by one")


class ReduceRunner:
    """One pass of a reducer or combiner over sorted records. It holds one chunk at a time."""

    def __init__(self, task: Task, comparator: KeyComparator, tracer: Tracer) -> None:
        self.group_count = self.record_count = 0
        self.largest_group = (0, "")  # its size and its key
        self._options, self._comparator, self._tracer = task.options, comparator, tracer
        self._context = ReduceContext(
            tracer.writer.write, tracer.task.counters, task.files.side_files, task.attempt
        )
        self._reused_key, self._reused_value = ReusedInstance(), ReusedInstance()
        self._failure: Exception | None = None

    def run(
        self, role: Literal["reducer", "combiner"], code: Code[Reducer], chunks: Iterator[Chunk]
    ) -> None:
        context, comparator, options = self._context, self._comparator, self._options
        if options.shuffle_seed is not None or options.reverse_values:
            chunks = reorder_values(chunks, options.shuffle_seed)  # Hadoop promises no order
            self._tracer.record_reordering(options.shuffle_seed)
        # The records are sorted, so the keys of one group are adjacent.
        group_key = (
            comparator.reducer_group_key if role == "reducer" else comparator.combiner_group_key
        )
        groups = groupby(
            chunks, (lambda chunk: group_key(chunk[0])) if group_key else itemgetter(0)
        )

        with ReduceMonitor(role, self._tracer, comparator.restore_key) as monitor:
            reducer = create_instance(code, Reducer)
            monitor.call_hook("setup", reducer, context)
            reduce_group = reducer.reduce
            for _, group in monitor.observe_groups(groups):
                start = self.record_count
                reader = self._read_group(group)
                monitor.current_key = next(reader)  # Hadoop reads one record before it calls reduce
                values = ValueIterator.from_iterable(reader)
                if (returned := reduce_group(context.key, values, context)) is not None:
                    check_return_value(returned)
                for _ in values:  # values that the reducer skipped are still read and counted
                    pass
                self.group_count += 1
                if (size := self.record_count - start) > self.largest_group[0]:
                    self.largest_group = (size, monitor.format_key(monitor.current_key))
            if self._failure:
                raise self._failure
            monitor.call_hook("cleanup", reducer, context)

    def _read_group(self, group: Iterator[Chunk]) -> Iterator[Any]:
        """Yield the group's first key, and then the values of each chunk as an iterable."""
        restore_key, is_first = self._comparator.restore_key, True
        try:
            for key, fresh_values in group:
                self.record_count += len(fresh_values)
                values: Iterable[object] = fresh_values
                if self._options.reuse_objects:
                    refilled = self._refill_values(key, values)
                    # The first refill sets `context.key`, which the reduce call needs.
                    values = chain([next(refilled)], refilled)
                else:
                    self._context.key = restore_key(key) if restore_key else key
                if is_first:
                    is_first = False
                    yield key
                yield values
        except Exception as error:
            self._failure = error  # it passes through the reducer's loop, which may catch it
            raise

    def _refill_values(self, key: Key, values: Iterable[object]) -> Iterator[object]:
        """Each time the reducer asks for the next value, the previous one is overwritten."""
        restore_key = self._comparator.restore_key
        for value in values:
            self._context.key = self._reused_key.read_fields(
                restore_key(key) if restore_key else key
            )
            yield self._reused_value.read_fields(value)
