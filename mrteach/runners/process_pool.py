"""Run tasks in worker processes. A task whose worker dies is retried."""

import queue
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Self

from loky import cpu_count

from mrteach.engine.job import Job
from mrteach.engine.job_runner import AnyTask
from mrteach.engine.map_task import MapTask
from mrteach.engine.task import TaskResult
from mrteach.errors import Error, TaskError
from mrteach.i18n import _
from mrteach.instrumentation.user_errors import USER_FAILURES, wrap_user_error
from mrteach.runners.execution import execute_task
from mrteach.runners.job_pickling import deserialize_job
from mrteach.runners.worker import Worker
from mrteach.serialization.class_registry import ClassRegistry

MAX_ATTEMPTS = 4  # as on Hadoop
_SMALL_TASK_BYTES = 2**18
_MAX_BATCH_SIZE = 16  # small tasks share one call, which costs more than most of them
_MAX_QUEUED_BATCHES = 4  # of small tasks, so that a worker never waits for the next
# By default glibc returns each batch's memory to Linux, and the next batch pays to map it again.
_MALLOC_SETTINGS = frozendict(MALLOC_MMAP_THRESHOLD_=str(2**22), MALLOC_TRIM_THRESHOLD_=str(2**25))

_idle_workers: queue.SimpleQueue[Worker] = queue.SimpleQueue()  # so the next run starts at once
_loaded_job: tuple[Job, ClassRegistry] | Error | None = None  # in a worker, for the current run


def get_cpu_count() -> int:
    return int(cpu_count())  # unlike the standard library's, it honours a container's quota


@dataclass
class _Slot:
    """A worker, and the batches of task indexes that it has been sent. It runs them in order."""

    worker: Worker
    has_job: bool = False
    queued: deque[tuple[list[int], Future[list[TaskResult] | Error]]] = field(default_factory=deque)


class ProcessPool:
    """The workers of one run. Each loads the job once, so its tasks share the job's globals."""

    def __init__(self, pickled_job: bytes, size: int, on_done: Callable[[AnyTask], None]) -> None:
        self._pickled_job, self._size, self._on_done = pickled_job, size, on_done
        self._slots: list[_Slot] = []
        self._max_batch_size = _MAX_BATCH_SIZE

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, error: BaseException | None, traceback: object) -> None:
        # An interrupt can come between submitting a task and recording it in `queued`.
        is_state_known = isinstance(error, Error | None)
        for slot in self._slots:
            if slot.queued or not is_state_known:
                slot.worker.kill()
            elif slot.has_job:
                slot.worker.submit_next(_unload_job)
            _idle_workers.put(slot.worker)

    def run_tasks(self, phase_tasks: Sequence[AnyTask]) -> list[TaskResult]:
        tasks = list(phase_tasks)
        while len(self._slots) < min(self._size, len(tasks)):
            worker = Worker(_MALLOC_SETTINGS) if _idle_workers.empty() else _idle_workers.get()
            self._slots.append(_Slot(worker))
        pending = deque(_order_tasks(tasks))
        results: dict[int, TaskResult] = {}
        while len(results) < len(tasks):
            self._dispatch_tasks(tasks, pending)
            oldest = [slot.queued[0][1] for slot in self._slots if slot.queued]
            wait(oldest, 0.2, FIRST_COMPLETED)  # the timeout lets an interrupt through on Windows
            for slot in self._slots:
                while slot.queued and slot.queued[0][1].done():
                    batch, future = slot.queued.popleft()
                    if isinstance(future.exception(), BrokenExecutor):
                        # Only the oldest unfinished batch was running when the worker died.
                        pending.extendleft(chain(*(other for other, _future in slot.queued), batch))
                        slot.worker.kill()
                        slot.queued.clear()
                        slot.has_job = False
                        self._max_batch_size = 1  # the next death shows which task causes it
                        if len(batch) == 1:
                            tasks[batch[0]] = _create_next_attempt(tasks[batch[0]])
                    elif isinstance(outcome := future.result(), Error):
                        raise outcome
                    else:
                        results.update(zip(batch, outcome, strict=True))
                        for index in batch:
                            self._on_done(tasks[index])
        return [results[index] for index in range(len(tasks))]

    def _dispatch_tasks(self, tasks: list[AnyTask], pending: deque[int]) -> None:
        while pending:
            slot = min(self._slots, key=lambda slot: len(slot.queued))
            is_small = tasks[pending[0]].size < _SMALL_TASK_BYTES
            if len(slot.queued) >= (_MAX_QUEUED_BATCHES if is_small else 1):
                return
            # Batches shrink towards the end, so that the workers finish together.
            size = min(self._max_batch_size, len(pending) // (16 * self._size)) if is_small else 1
            batch = [pending.popleft() for _count in range(max(1, size))]
            if not slot.has_job:  # in a call of its own, so that the pickle is freed before a task
                slot.worker.submit(_load_job, self._pickled_job)
                slot.has_job = True
            future = slot.worker.submit_next(_run_tasks, [tasks[index] for index in batch])
            slot.queued.append((batch, future))


def _order_tasks(tasks: list[AnyTask]) -> list[int]:
    """The indexes of `tasks`, large ones first, so that the workers finish together.

    Each large file starts early. It may be slow for its size, or have the wrong format.
    """
    sizes = [task.size for task in tasks]
    order = sorted(range(len(tasks)), key=lambda index: -sizes[index])
    first_by_file: dict[str, int] = {}
    for index in order:
        if isinstance(task := tasks[index], MapTask) and 2 * sizes[index] > sizes[order[0]]:
            first_by_file.setdefault(task.split.name, index)
    return list(dict.fromkeys([*first_by_file.values(), *order]))


def _create_next_attempt(task: AnyTask) -> AnyTask:
    if task.attempt + 1 == MAX_ATTEMPTS:
        message = _(
            "{task}: the worker process died {count} times on this task."
            " Your code may end the process, or use more memory than the computer has."
        )
        raise TaskError(message.format(task=task.name, count=MAX_ATTEMPTS))
    return replace(task, attempt=task.attempt + 1)


def _load_job(pickled_job: bytes) -> None:
    global _loaded_job
    try:
        _loaded_job = deserialize_job(pickled_job)
    except USER_FAILURES as error:
        _loaded_job = wrap_user_error(error, "job", _("loading it in another process"))


def _run_tasks(tasks: list[AnyTask]) -> list[TaskResult] | Error:
    assert _loaded_job
    if isinstance(_loaded_job, Error):
        return _loaded_job
    try:
        job, classes = _loaded_job
        return [execute_task(task, job, classes) for task in tasks]
    except Error as error:
        return error  # returned, because raising it would attach the engine's traceback


def _unload_job() -> None:
    """An idle worker must not keep a broadcast table in memory."""
    global _loaded_job
    _loaded_job = None
