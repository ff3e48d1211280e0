"""Run a job on this computer: inline if its input is small, and else in worker processes."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

lazy from tqdm import tqdm

from mrteach.engine.job_runner import AnyTask, IndexedSplits, RunTasks, run_job
from mrteach.engine.task import TaskFiles, TaskResult
from mrteach.formats.committer import (
    generate_temporary_path,
    remove_directory,
    stage_job_output,
    unwind_on_sigterm,
)
from mrteach.formats.records import Records
from mrteach.instrumentation.trace import Trace
from mrteach.runners.execution import RunRequest, execute_task
lazy from mrteach.runners.job_pickling import JobPicklingError, serialize_job
lazy from mrteach.runners.process_pool import ProcessPool, get_cpu_count

LARGE_INPUT_BYTES = 2 * 2**20  # below this, starting workers costs more than it saves
_PROGRESS_DELAY_SECONDS = 3

type OnTaskDone = Callable[[AnyTask], None]


def run_locally(
    request: RunRequest, convert_task: Callable[[AnyTask], AnyTask] = lambda task: task
) -> tuple[Records, Trace]:
    """`convert_task` lets Streaming replace each task with its own kind of task."""
    splits = [
        (input_index, split)
        for input_index, source in request.inputs
        for split in source.get_splits(request.split_size)
    ]
    shuffle_directory, records_directory = generate_temporary_path(), generate_temporary_path()
    with unwind_on_sigterm():
        try:
            with (
                stage_job_output(request.output) as output_directory,
                _open_task_runner(request, splits) as run_tasks,
            ):
                files = TaskFiles(
                    side_files=request.side_files,
                    shuffle_directory=shuffle_directory,
                    records_directory=records_directory,
                    output_directory=output_directory,
                )
                parts, trace = run_job(
                    splits,
                    request.job.reducers,
                    request.options,
                    files,
                    lambda tasks: run_tasks(list(map(convert_task, tasks))),
                )
        except BaseException:
            remove_directory(records_directory)
            raise
        finally:
            remove_directory(shuffle_directory)
    records = Records(parts, request.classes)
    records.own_directory(records_directory)
    return records, trace


@contextmanager
def _open_task_runner(request: RunRequest, splits: IndexedSplits) -> Iterator[RunTasks]:
    is_large = sum(split.size for _, split in splits) >= LARGE_INPUT_BYTES
    workers, pickled_job = request.options.workers, None
    if workers or (workers is None and is_large):
        try:
            pickled_job = serialize_job(request.job, request.classes)
        except JobPicklingError:
            if workers:
                raise
    with _show_progress(
        len(splits) + request.job.reducers, is_large and _has_live_stderr()
    ) as on_done:
        if pickled_job is None:
            yield partial(_run_tasks_inline, request, on_done)
        else:
            with ProcessPool(pickled_job, workers or get_cpu_count(), on_done) as pool:
                yield pool.run_tasks


def _run_tasks_inline(
    request: RunRequest, on_done: OnTaskDone, tasks: Sequence[AnyTask]
) -> list[TaskResult]:
    results = []
    for task in tasks:
        results.append(execute_task(task, request.job, request.classes))
        on_done(task)
    return results


def _has_live_stderr() -> bool:
    """In a file or a pipe, a progress bar would leave one line of noise for each update."""
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


@contextmanager
def _show_progress(task_count: int, is_enabled: bool) -> Iterator[OnTaskDone]:
    """The bar appears only in a long run, so a short one does not pay for importing tqdm."""
    start_time, done_count, bar = time.monotonic(), 0, None

    def update_bar(task: AnyTask) -> None:
        nonlocal done_count, bar
        done_count += 1
        if bar is not None:
            bar.set_description(task.name, refresh=False)
            bar.update()
        elif (
            is_enabled
            and done_count < task_count
            and time.monotonic() > start_time + _PROGRESS_DELAY_SECONDS
        ):
            bar = tqdm(
                desc=task.name,
                total=task_count,
                initial=done_count,
                unit="task",
                leave=False,
                smoothing=0,
            )

    try:
        yield update_bar
    finally:
        if bar is not None:
            bar.close()
