"""The two phases of every job: all map tasks, then all reduce tasks."""

from collections.abc import Callable, Sequence

from mrteach.engine.map_task import MapTask
from mrteach.engine.reduce_task import ReduceTask
from mrteach.engine.task import PartitionData, RunOptions, TaskFiles, TaskResult
from mrteach.formats.output import Part, get_part_name
from mrteach.formats.splits import InputSplit, check_split_count
from mrteach.instrumentation.trace import Trace, get_trace_budget
from mrteach.serialization.keys import KeySchema

type AnyTask = MapTask | ReduceTask
type RunTasks = Callable[[Sequence[AnyTask]], list[TaskResult]]  # inline, in workers or on Spark
type IndexedSplits = list[tuple[int, InputSplit]]  # each with the index of its input

PHASE_MEMORY_BYTES = 16 * 2**20  # for the output of all tasks of a phase; the rest goes to disk


def run_job(
    splits: IndexedSplits, reducers: int, options: RunOptions, files: TaskFiles, run_tasks: RunTasks
) -> tuple[dict[str, Part], Trace]:
    """Returns the output by the name of its part file, and the trace."""
    map_results = run_tasks(create_map_tasks(splits, options, files))
    # No reducer can start earlier: any map task may still write a value for its first key.
    partitions = fetch_partitions(map_results, reducers)
    reduce_results = run_tasks(create_reduce_tasks(partitions, options, files))

    final_results = reduce_results or sorted(map_results, key=lambda result: result.trace.index)
    parts = {get_part_name("r" if reducers else "m", r.trace.index): r.part for r in final_results}
    return parts, Trace([r.trace for r in map_results], [r.trace for r in reduce_results])


def create_map_tasks(splits: IndexedSplits, options: RunOptions, files: TaskFiles) -> list[AnyTask]:
    """One task for each split, in input order. As on Hadoop, the largest split is task 0."""
    check_split_count(len(splits))
    by_size = sorted(range(len(splits)), key=lambda position: -splits[position][1].size)
    task_indexes = {position: index for index, position in enumerate(by_size)}
    return [
        MapTask(
            index=task_indexes[position],
            options=options,
            files=files,
            trace_budget=get_trace_budget(position, len(splits), options.trace_mode),
            memory_limit=PHASE_MEMORY_BYTES // len(splits),
            split=split,
            input_index=input_index,
        )
        for position, (input_index, split) in enumerate(splits)
    ]


def fetch_partitions(map_results: list[TaskResult], reducers: int) -> list[PartitionData]:
    """Reducer n fetches partition n from every map task."""
    schema = KeySchema()
    fetched = [PartitionData(schema=schema) for _ in range(reducers)]
    for result in map_results:
        for partition, data in result.partitions.items():
            schema.merge(data.schema, result.trace.file)
            fetched[partition].segments += data.segments
            fetched[partition].needs_deserializing |= data.needs_deserializing
    return fetched


def create_reduce_tasks(
    partitions: list[PartitionData], options: RunOptions, files: TaskFiles
) -> list[AnyTask]:
    return [
        ReduceTask(
            index=index,
            options=options,
            files=files,
            trace_budget=get_trace_budget(index, len(partitions), options.trace_mode),
            memory_limit=PHASE_MEMORY_BYTES // len(partitions),
            data=data,
        )
        for index, data in enumerate(partitions)
    ]
