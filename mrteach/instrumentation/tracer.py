"""Record the first calls of a mapper, combiner or reducer, until the task's budget is spent."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

from mrteach.formats.output import PartWriter
from mrteach.instrumentation.trace import (
    UNLIMITED_BUDGET,
    Call,
    CombinerRun,
    Method,
    Pair,
    Reordering,
    SegmentTrace,
    TaskTrace,
)
from mrteach.messages import format_value, truncate_text
from mrteach.serialization.values import Serialized
from mrteach.storage.blocks import load_batch
from mrteach.storage.record_writer import RecordWriter
from mrteach.storage.segments import Segment
from mrteach.storage.sorting import Chunk

type PairFormatter = Callable[[Any, Any], Pair]

MAX_PAIRS_PER_CALL = 40  # so that one hot key cannot spend a task's whole budget


class Tracer:
    """`restore_key` and `restore_value` turn serialized records back into objects."""

    def __init__(
        self,
        task: TaskTrace,
        calls: list[Call],
        writer: RecordWriter,
        restore_key: Callable[[Serialized], object],
        restore_value: Callable[[Serialized], object],
        get_partition: Callable[[Serialized], int] | None = None,
    ) -> None:
        self.task = task
        self.writer = writer
        self._calls = calls
        self._format_written: PairFormatter = lambda key, value: Pair(
            format_value(restore_key(key)), format_value(restore_value(value))
        )
        self._is_full_trace = task.budget == UNLIMITED_BUDGET
        # A full trace has the keys of every segment, which give the partitions.
        self._get_partition = None if self._is_full_trace else get_partition
        # A flush is slow, but it lets a failure to write a part file be located at its call.
        self._flushes_each_call = isinstance(writer, PartWriter) and not self._is_full_trace
        self._call: Call | None = None
        self._traced_pending_count = 0  # records of the writer's batch that are already traced

    @classmethod
    def for_output(cls, task: TaskTrace, output: PartWriter) -> Tracer:
        """A tracer for the code that writes a task's final output."""
        deserialize = output.serializer.deserialize
        return cls(task, task.calls, output, deserialize, deserialize)

    def begin_call(self, method: Method) -> bool:
        """End the current call and begin the next. False when the budget is spent."""
        self.end_call()
        if method in ("map", "reduce") and self.task.budget <= 0:
            self.task.complete = False
            return False
        self._call = Call(method)
        self.writer.observer = self._observe_batch
        return True

    def end_call(self) -> None:
        call = self._call
        if call and call.read_count and not self._flushes_each_call:
            keys, values = self.writer.get_pending(self._traced_pending_count)
            self._traced_pending_count += len(keys)
            self._record_writes(keys, values)
        else:
            self.writer.flush()
            self._traced_pending_count = 0
        if call and (call.read_count or call.write_count):
            self._calls.append(call)
        self._call = self.writer.observer = None

    def trace_calls[T](
        self, method: Method, items: Iterator[T], observe: Callable[[T], T]
    ) -> Iterator[T]:
        """Begin a call for each item while the budget lasts. Later items pass at no cost."""

        def yield_traced_items() -> Iterator[T]:
            for item in items:
                if not self.begin_call(method):
                    yield item
                    return
                yield observe(item)

        return chain(yield_traced_items(), items)

    def record_input(self, key: object, value: object) -> None:
        """A mapper reads this record."""
        if call := self._call:
            call.read_count += 1
            if self._reserve_budget(call.reads, 1):
                call.reads.append(self._create_pair(key, value, _format_input))

    def record_chunk(self, chunk: Chunk, format_pair: PairFormatter) -> None:
        """A reducer or combiner reads these values of one key."""
        if call := self._call:
            key, values = chunk
            call.read_count += len(values)
            count = self._reserve_budget(call.reads, len(values))
            call.reads += [self._create_pair(key, value, format_pair) for value in values[:count]]
            call.read_keys += [key] * count

    def record_reordering(self, seed: int | None) -> None:
        self.task.reordering = Reordering(seed)

    def _observe_batch(self, keys: Sequence[Serialized], values: Sequence[Serialized]) -> None:
        start, self._traced_pending_count = self._traced_pending_count, 0
        self._record_writes(keys[start:], values[start:])

    def _record_writes(self, keys: Sequence[Serialized], values: Sequence[Serialized]) -> None:
        call = self._call
        assert call
        call.write_count += len(keys)
        for index in range(self._reserve_budget(call.writes, len(keys))):
            key = keys[index]
            call.writes.append(self._create_pair(key, values[index], self._format_written))
            call.write_keys.append(key)
            if self._get_partition:
                call.partitions.append(self._get_partition(key))

    def _create_pair(self, key: object, value: object, format_pair: PairFormatter) -> Pair:
        if self._is_full_trace and _is_immutable(value) and _is_immutable(key):
            return tuple.__new__(_DeferredPair, (key, value, format_pair))
        return format_pair(key, value)

    def _reserve_budget(self, traced: list[Pair], requested: int) -> int:
        if self._is_full_trace:
            return requested
        # A call that has begun may overdraw the budget, so that it is not shown half empty.
        limit = MAX_PAIRS_PER_CALL if self.task.budget > -MAX_PAIRS_PER_CALL else 0
        granted = max(0, min(requested, limit - len(traced)))
        self.task.budget -= granted
        self.task.complete &= granted == requested
        return granted


def trace_segment(
    task: TaskTrace, partition: int, segment: Segment, combiner_runs: list[CombinerRun]
) -> SegmentTrace:
    """If the trace is complete, the keys are read back, so that it shows what was really stored."""
    blocks = segment.blocks if task.complete else []
    keys = [key for block in blocks for key in load_batch(block)[0]]
    return SegmentTrace(partition, segment.record_count, segment.size, combiner_runs, keys)


class _DeferredPair(Pair):
    """Holds (key, value, formatter). A view formats only a few of a full trace's records."""

    __slots__ = ()

    def _format_fields(self: Any) -> Pair:
        key, value, format_pair = self
        pair: Pair = format_pair(key, value)
        return pair

    key = property(lambda self: self._format_fields().key)
    value = property(lambda self: self._format_fields().value)


def _format_input(key: object, value: object) -> Pair:
    text = truncate_text(value) if isinstance(value, str) else format_value(value)
    return Pair(format_value(key), text)


_IMMUTABLE_TYPES = frozenset({str, int, float, bool, bytes, type(None), frozenset})


def _is_immutable(value: Any) -> bool:
    if type(value) is tuple:
        return _IMMUTABLE_TYPES.issuperset(map(type, value))
    return type(value) in _IMMUTABLE_TYPES
