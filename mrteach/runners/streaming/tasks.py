"""The engine's map and reduce tasks, with one process instead of function calls."""

import re
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, repeat
from pathlib import Path

from mrteach.engine.job import Job, Mapper, Reducer
from mrteach.engine.job_runner import AnyTask
from mrteach.engine.map_task import MapTask
from mrteach.engine.reduce_task import ReduceTask
from mrteach.engine.shuffle import MapOutputCollector
from mrteach.engine.task import Task, TaskResult
from mrteach.formats.output import Part
from mrteach.formats.text import LineSplit
from mrteach.i18n import _
from mrteach.instrumentation.trace import CombinerRun, Pair, TaskTrace
from mrteach.messages import format_value, truncate_text
from mrteach.runners.streaming.line_merger import can_merge_at_once, read_key_ranges
from mrteach.runners.streaming.output import get_part_name, write_part
from mrteach.runners.streaming.process import Script
from mrteach.runners.streaming.properties import (
    REDUCERS,
    LineFormat,
    StreamingProperties,
    convert_to_environment,
)
from mrteach.runners.streaming.protocol import (
    RecordCodec,
    TextBatch,
    decode_lines,
    encode_lines,
    read_map_input,
    split_lines,
)
from mrteach.runners.streaming.tracing import GroupCounter, ScriptTracer
from mrteach.serialization.class_registry import ClassRegistry
from mrteach.serialization.values import Serializer
from mrteach.storage.blocks import BlockStore, read_block
from mrteach.storage.merger import merge_segments
from mrteach.storage.sorting import Chunk, ValuesByKey, reorder_values, sort_into_chunks


@dataclass(frozen=True)
class Program:
    """A `StreamingJob` that is ready to start."""

    mapper: Script
    reducer: Script
    combiner: Script | None
    partitioner: Script | None
    properties: StreamingProperties
    reducers: int

    @cached_property
    def codec(self) -> RecordCodec:
        return RecordCodec(self.properties, self.reducers, self.partitioner is not None)

    def create_engine_job(self) -> Job:
        """What the engine plans the tasks and the shuffle from. Its mapper is never called."""
        return Job(
            Mapper,
            combiner=Reducer if self.combiner else None,
            reducers=self.reducers,
            partitioner=_get_partition_field if self.codec.has_tuple_keys else None,
        )

    def convert_task(self, task: AnyTask) -> AnyTask:
        cls = StreamingMapTask if isinstance(task, MapTask) else StreamingReduceTask
        return cls(**vars(task), program=self)


def _get_partition_field(key: tuple[int, ...], reducers: int) -> int:
    return key[0]


@dataclass(frozen=True, kw_only=True)
class _StreamingTask(Task):
    program: Program

    def get_location(self) -> str:
        raise NotImplementedError

    @property
    def reorders_values(self) -> bool:
        return self.options.shuffle_seed is not None or self.options.reverse_values

    def get_properties(self) -> Mapping[str, object]:
        is_map = isinstance(self, MapTask)
        task_id = f"local_0001_{'m' if is_map else 'r'}_{self.index:06d}"
        return {
            "mapreduce.task.ismap": is_map,
            "mapreduce.task.partition": self.index,
            "mapreduce.task.id": f"task_{task_id}",
            "mapreduce.task.attempt.id": f"attempt_{task_id}_{self.attempt}",
        }

    def start_script(
        self, script: Script, blocks: Iterable[bytes], trace: TaskTrace
    ) -> closing[Generator[bytes]]:
        environment = convert_to_environment(
            {REDUCERS: self.program.reducers, **self.get_properties()}
        )
        return closing(
            script.filter_blocks(blocks, self.get_location(), environment, trace.counters)
        )

    def format_chunks(self, chunks: Iterator[Chunk], tracer: ScriptTracer) -> Iterator[bytes]:
        """The input of a combiner or reducer."""
        options, codec = self.options, self.program.codec
        if self.reorders_values:
            chunks = reorder_values(chunks, options.shuffle_seed)  # Hadoop promises no order
            tracer.record_reordering(options.shuffle_seed)

        return codec.format_reduce_input(tracer.observe_chunks(chunks, codec))

    def write_output(
        self, blocks: Iterable[bytes], line_format: LineFormat, tracer: ScriptTracer
    ) -> Part:
        separator = self.program.properties.part_file_separator

        def convert_block(block: bytes) -> bytes:
            if line_format.separator != separator:
                pairs = zip(*split_lines(block, line_format), strict=True)
                block = encode_lines(map(separator.join, pairs))
            if len(tracer.call.writes) == tracer.call.write_count:  # the trace has room
                tracer.record_writes(_parse_output_pairs(block), block.count(b"\n"))
            return block

        directory = self.files.output_directory
        store = BlockStore(self.files.records_directory, self.memory_limit)
        tracer.record_part_name(get_part_name(self.index))
        path = directory and directory / get_part_name(self.index)
        part = write_part(map(convert_block, blocks), store, path)
        tracer.call.write_count = sum(part.record_counts)
        return part


def _parse_output_pairs(block: bytes) -> Iterator[tuple[str, str | None]]:
    for line in decode_lines(block):
        key, tab, value = line.partition("\t")
        yield key, value if tab else None


@dataclass(frozen=True, kw_only=True)
class StreamingMapTask(_StreamingTask, MapTask):
    def get_location(self) -> str:
        return self.split.name

    def get_properties(self) -> Mapping[str, object]:
        split, path, start = self.split, f"/input/{self.split.name}", 0
        if isinstance(split, LineSplit):
            start = split.start
            if isinstance(split.file.content, Path):
                path = "/" + split.file.content.as_posix().removeprefix("/")
        return {
            **super().get_properties(),
            "mapreduce.map.input.file": f"file:{path}",
            "mapreduce.map.input.start": start,
            "mapreduce.map.input.length": split.size,
        }

    def run(self, job: Job, classes: ClassRegistry) -> TaskResult:
        split, line_format = self.split, self.program.properties.map_output
        trace = TaskTrace(
            self.index, split.name, self.input_index, split.extent, budget=self.trace_budget
        )
        result, tracer = TaskResult(trace), ScriptTracer(trace, trace.calls)
        lines = self._read_split(classes, tracer)
        with self.start_script(self.program.mapper, lines, trace) as blocks:
            if job.reducers == 0:
                result.part = self.write_output(blocks, line_format, tracer)
            else:
                collector = _StreamingCollector(self, job, classes, trace)
                for batch, partitions in self._partition_lines(blocks, job.reducers, trace):
                    collector.collect_lines(batch, partitions, tracer)
                result.partitions = collector.close()
        trace.counters["MAP_INPUT_RECORDS"] += tracer.call.read_count
        trace.counters["MAP_OUTPUT_RECORDS"] += tracer.call.write_count
        return result

    def _read_split(self, classes: ClassRegistry, tracer: ScriptTracer) -> Iterator[bytes]:
        def format_pairs(block: bytes) -> Iterator[Pair]:
            for line in decode_lines(block):
                yield Pair("", truncate_text(line))  # a script sees no key

        for block in filter(None, read_map_input(self.split, classes)):
            tracer.record_reads(format_pairs(block), block.count(b"\n"))
            yield block

    def _partition_lines(
        self, blocks: Iterator[bytes], reducers: int, trace: TaskTrace
    ) -> Iterator[tuple[TextBatch, list[int] | None]]:
        """madoop's partitioner is a script that prints a partition for each line that it reads."""
        script, line_format = self.program.partitioner, self.program.properties.map_output
        if not script:
            yield from ((split_lines(block, line_format), None) for block in blocks)
            return
        store = self.open_shuffle_store()
        stored = [store.add_block(block) for block in blocks]
        with self.start_script(script, map(read_block, stored), trace) as output:
            answers = chain.from_iterable(map(decode_lines, output))
            for block in map(read_block, stored):
                lines = decode_lines(block)
                texts = list(islice(answers, len(lines)))
                partitions = [
                    int(text) if re.fullmatch(r"\s*[0-9]{1,9}\s*", text) else reducers
                    for text in texts
                ]
                if len(texts) < len(lines):
                    problem = _("printed fewer lines than it read. Print one number for each line.")
                    raise script.create_error(self.get_location(), problem)
                if max(partitions) >= reducers:
                    index = partitions.index(max(partitions))
                    problem = _(
                        "printed {text} for the line {line}."
                        " It must print an integer from 0 to {last}."
                    ).format(
                        text=format_value(texts[index]),
                        line=format_value(lines[index]),
                        last=reducers - 1,
                    )
                    raise script.create_error(self.get_location(), problem)
                yield split_lines(block, line_format), partitions
            if next(answers, None) is not None:
                problem = _("printed more lines than it read. Print one number for each line.")
                raise script.create_error(self.get_location(), problem)


class _StreamingCollector(MapOutputCollector):
    def __init__(
        self, task: StreamingMapTask, job: Job, classes: ClassRegistry, trace: TaskTrace
    ) -> None:
        super().__init__(task, job, Serializer(classes), trace)
        self._map_task, self._codec = task, task.program.codec

    def collect_lines(
        self, batch: TextBatch, partitions: list[int] | None, tracer: ScriptTracer
    ) -> None:
        call = tracer.call
        tracer.record_writes(zip(*batch, strict=True), len(batch[0]))
        traced_count = len(call.writes) - len(call.partitions)
        call.partitions += islice(
            partitions or map(self._codec.get_partition, batch[0]), traced_count
        )
        keys, values = self._codec.create_records(batch, partitions)
        tracer.record_keys(keys)
        self.collect(keys, values)

    def _run_combiner(self, chunks: Iterator[Chunk], run: CombinerRun) -> Iterator[Chunk]:
        """One process for each partition of a spill. Hadoop reads its output as a reducer's."""
        task, output = self._map_task, ValuesByKey()
        assert task.program.combiner
        if not (first_chunk := next(chunks, None)):
            return chunks
        partitions = repeat(first_chunk[0][0]) if self._codec.has_tuple_keys else None
        tracer = ScriptTracer(self._trace, run.calls)
        lines = task.format_chunks(chain([first_chunk], chunks), tracer)
        with task.start_script(task.program.combiner, lines, self._trace) as blocks:
            for block in blocks:
                batch = split_lines(block, task.program.properties.reduce_output)
                tracer.record_writes(zip(*batch, strict=True), len(batch[0]))
                keys, values = self._codec.create_records(batch, partitions)
                tracer.record_keys(keys)
                output.add_records(keys, values)
        self._trace.count_combiner_run(run, 0, tracer.call.read_count, tracer.call.write_count)
        return output.drain_sorted(None)


@dataclass(frozen=True, kw_only=True)
class StreamingReduceTask(_StreamingTask, ReduceTask):
    def get_location(self) -> str:
        template = _("reduce task {index}")
        if not self.data.segments:
            template = _("reduce task {index}, which got no lines")
        return template.format(index=self.index)

    def run(self, job: Job, classes: ClassRegistry) -> TaskResult:
        trace = TaskTrace(self.index, shuffled_bytes=self.size, budget=self.trace_budget)
        tracer, groups = ScriptTracer(trace, trace.calls), GroupCounter(trace)
        lines = self._merge_lines(tracer, groups)
        with self.start_script(self.program.reducer, lines, trace) as blocks:
            if not self.data.segments:  # Hadoop starts this reducer too, but discards its output
                deque(blocks, maxlen=0)
            part = self.write_output(blocks, self.program.properties.reduce_output, tracer)
        trace.counters["REDUCE_INPUT_GROUPS"] += groups.group_count
        trace.counters["REDUCE_INPUT_RECORDS"] += tracer.call.read_count
        trace.counters["REDUCE_OUTPUT_RECORDS"] += tracer.call.write_count
        return TaskResult(trace, part)

    def _merge_lines(self, tracer: ScriptTracer, groups: GroupCounter) -> Iterator[bytes]:
        segments, codec = self.data.segments, self.program.codec
        if not codec.has_plain_lines or self.reorders_values or not can_merge_at_once(segments):
            chunks = merge_segments(segments, None, self.open_shuffle_store())
            yield from self.format_chunks(groups.observe_chunks(chunks, codec), tracer)
            return
        for key_range in read_key_ranges(segments):
            if tracer.is_truncated and (lines := key_range.sort_into_lines()):
                groups.add_lines(lines)
                tracer.call.read_count += len(lines.line_ends)
                yield lines.data
            else:
                chunks = sort_into_chunks(*key_range.unpack(), None)
                yield from self.format_chunks(groups.observe_chunks(chunks, codec), tracer)
