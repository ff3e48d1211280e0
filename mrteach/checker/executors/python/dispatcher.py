"""Call a job's trial functions in the pool's worker processes, under a watchdog."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, wait
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

from mrteach.checker.executor import JobLoadError, Outcome, Trial
from mrteach.checker.executors.python import trial_runner
from mrteach.errors import Error, TaskError
from mrteach.i18n import _
from mrteach.runners.watchdog import Limit, ResourceLimits, Watchdog
from mrteach.runners.worker import Worker

_LOADING_LIMITS = ResourceLimits(cpu_seconds=60, wall_clock_seconds=600, memory_bytes=2**32)
_POLL_SECONDS = 0.2
_OBJECT_SIZE_FACTOR = 30  # bytes in memory for each pickled byte, in two copies of the job


class TrialCall(NamedTuple):
    """`function(trial, *arguments)`. The trial's seed plus `worker_offset` chooses the worker."""

    function: Callable[..., Any]
    trial: Trial
    arguments: tuple[object, ...]
    worker_offset: int = 0


type _Running = dict[int, tuple[Future[Any], ResourceLimits]]  # by worker index


class Dispatcher:
    """A worker loads the job before its first call, and again after it was killed."""

    def __init__(self, pickled_job: bytes, workers: Sequence[Worker]) -> None:
        self._pickled_job, self._workers = pickled_job, workers
        self._directory = tempfile.TemporaryDirectory(prefix="mrteach-", ignore_cleanup_errors=True)
        self._loading: dict[int, Future[trial_runner.JobInspection | Error]] = {}  # by worker

    def load_job(self) -> trial_runner.JobInspection:
        for index in range(len(self._workers)):
            self._start_loading(index)
        return self._wait_until_loaded(0)

    def run_calls(self, calls: Sequence[TrialCall]) -> list[Any]:
        """The result of each call. The workers run at the same time, each its calls in one batch.

        If a worker dies or exceeds a limit, its only call gives an `Outcome` that says so. Its
        several calls give None, because it is unknown which of them was the cause.
        """
        indexes = [
            (call.trial.config.seed + call.worker_offset) % len(self._workers) for call in calls
        ]
        batches: dict[int, list[TrialCall]] = {}
        for index, call in zip(indexes, calls, strict=True):
            self._wait_until_loaded(index)
            batches.setdefault(index, []).append(call)
        running = {index: self._submit_batch(index, batch) for index, batch in batches.items()}
        aborted = self._supervise(running)
        results: dict[int, Iterator[Any]] = {}
        for index, batch in batches.items():
            if index in aborted:
                results[index] = repeat(aborted[index] if len(batch) == 1 else None)
            else:
                results[index] = iter(running[index][0].result())
        return [next(results[index]) for index in indexes]

    def close(self) -> None:
        for index in self._loading:
            self._workers[index].submit_next(trial_runner.unload_job)
        self._directory.cleanup()

    def _submit_batch(
        self, index: int, batch: list[TrialCall]
    ) -> tuple[Future[Any], ResourceLimits]:
        arguments = [(call.function, (call.trial, *call.arguments)) for call in batch]
        future = self._workers[index].submit_next(trial_runner.call_each, arguments)
        # The job's own globals are not charged to the trial.
        limits = batch[0].trial.limits
        memory_bytes = limits.memory_bytes + _OBJECT_SIZE_FACTOR * len(self._pickled_job)
        return future, replace(limits, memory_bytes=memory_bytes)

    def _supervise(self, running: _Running) -> dict[int, Outcome]:
        """Wait for all workers. Returns an outcome for each that died or had to be killed.

        Measuring a process costs more than most trials do, so it starts late and is rare.
        """
        aborted: dict[int, Outcome] = {}
        watchdogs: dict[int, Watchdog] = {}
        pending = dict(running)
        while pending:
            wait([future for future, _limits in pending.values()], _POLL_SECONDS)
            for index, (future, limits) in list(pending.items()):
                if future.done():
                    del pending[index]
                    if future.exception():
                        aborted[index] = self._abort_call(index, future, None)
                    continue
                if index not in watchdogs:
                    watchdogs[index] = Watchdog(self._workers[index].measure_usage, limits)
                if limit := watchdogs[index].find_exceeded_limit():
                    del pending[index]
                    aborted[index] = self._abort_call(index, future, limit)
        return aborted

    def _get_directory(self, index: int) -> Path:
        return Path(self._directory.name, str(index))

    def _start_loading(self, index: int) -> None:
        self._get_directory(index).mkdir(exist_ok=True)
        self._loading[index] = self._workers[index].submit(
            trial_runner.load_job, self._pickled_job, self._get_directory(index)
        )

    def _wait_until_loaded(self, index: int) -> trial_runner.JobInspection:
        """Loading has limits of its own, so that imports are not charged to a trial."""
        if index not in self._loading:
            self._start_loading(index)
        future = self._loading[index]
        is_loaded = future.done() and not future.exception()
        if not is_loaded and self._supervise({index: (future, _LOADING_LIMITS)}):
            raise JobLoadError(_("Your job could not be loaded in another process."))
        if isinstance(inspection := future.result(), Error):
            raise JobLoadError(str(inspection))
        return inspection

    def _abort_call(self, index: int, future: Future[Any], limit: Limit | None) -> Outcome:
        failure = None if limit else future.exception()
        self._workers[index].kill()
        self._loading.pop(index, None)
        outcome = Outcome(exceeded_limit=limit)
        if isinstance(failure, BrokenExecutor):
            outcome.error = TaskError(_("Your job ended its process."))
        elif failure:
            outcome.error = TaskError(f"{type(failure).__name__}: {failure}")
        print_path = self._get_directory(index) / trial_runner.PRINT_FILE_NAME
        if print_path.exists():
            outcome.printed = print_path.read_text("utf-8", "replace")
            print_path.unlink()
        return outcome
