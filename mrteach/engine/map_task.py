"""A map task: call the mapper once for each record of one split."""

from dataclasses import dataclass

from mrteach.engine.context import Context
from mrteach.engine.job import BatchMapper, Job, Mapper, create_instance
from mrteach.engine.object_reuse import reuse_records
from mrteach.engine.shuffle import MapOutputCollector
from mrteach.engine.task import Task, TaskResult
from mrteach.formats.splits import InputSplit
from mrteach.instrumentation.monitors import MapMonitor
from mrteach.instrumentation.trace import TaskTrace
from mrteach.instrumentation.tracer import Tracer
from mrteach.instrumentation.user_errors import check_return_value
from mrteach.serialization.class_registry import ClassRegistry
from mrteach.serialization.values import Serializer


@dataclass(frozen=True, kw_only=True)
class MapTask(Task):
    split: InputSplit
    input_index: int

    @property
    def name(self) -> str:
        return f"map task {self.index} ({self.split.name})"

    @property
    def size(self) -> int:
        return self.split.size

    def run(self, job: Job, classes: ClassRegistry) -> TaskResult:
        split, serializer = self.split, Serializer(classes)
        trace = TaskTrace(
            self.index,
            split.name,
            self.input_index,
            split.extent,
            split.unit,
            budget=self.trace_budget,
        )
        if job.reducers == 0:  # there is no shuffle: the mapper writes the job's output
            output = self.open_output("m", serializer)
            self._run_mapper(job, classes, Tracer.for_output(trace, output))
            return TaskResult(trace, part=output.close())
        collector = MapOutputCollector(self, job, serializer, trace)
        self._run_mapper(job, classes, collector.tracer)
        return TaskResult(trace, partitions=collector.close())

    def _run_mapper(self, job: Job, classes: ClassRegistry, tracer: Tracer) -> None:
        counters, writer = tracer.task.counters, tracer.writer
        context = Context(writer.write, counters, self.files.side_files, self.attempt)
        context.file, context.input = self.split.name, self.input_index
        if job.reducers:  # the shuffle stores columns, and a part file stores lines
            writer.enable_columns(context)

        with MapMonitor(tracer, self.split) as monitor:
            mapper = create_instance(job.mapper, Mapper)
            monitor.call_hook("setup", mapper, context)
            batches = self.split.read_batches(classes)
            if isinstance(mapper, BatchMapper):
                for batch in monitor.observe_batches(batches):
                    for output in mapper.map_batch(*batch, context):
                        writer.write_batch(*output)
            else:
                records = monitor.observe_records(batches)
                if self.options.reuse_objects:
                    records = reuse_records(records)
                map_record = mapper.map
                for key, value in records:
                    if (returned := map_record(key, value, context)) is not None:
                        check_return_value(returned)
            monitor.call_hook("cleanup", mapper, context)

        counters["MAP_INPUT_RECORDS"] += monitor.record_count
        counters["MAP_OUTPUT_RECORDS"] += writer.record_count
