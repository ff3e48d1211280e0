"""Run the trials of a `Job`, `Chain` or `Driver` in worker processes."""

import time
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from mrteach.checker.comparison import compare_rows
from mrteach.checker.dataset import Dataset
from mrteach.checker.executor import MAX_PRINTED_LENGTH, Executor, JobProfile, Outcome, Trial
from mrteach.checker.executors.python import trial_runner
from mrteach.checker.executors.python.dispatcher import Dispatcher, TrialCall
from mrteach.checker.executors.python.job_variables import Reset
from mrteach.checker.trial_config import Transform
from mrteach.checker.worker_pool import WorkerPool
from mrteach.engine.job import Job
from mrteach.i18n import _
from mrteach.runners.job_pickling import serialize_job
from mrteach.runners.workflows import Driver
from mrteach.serialization.class_registry import ClassRegistry

_MAX_TRIED_RESETS = 16
_QUICK_TRIAL_SECONDS = 0.1


class PythonExecutor(Executor):
    job_type = Job | Driver
    transforms = tuple(Transform)
    has_cheap_trials = can_reproduce = True
    fields_hint = _(
        "A row is the fields of the key that you write, and then those of the value. A key or"
        " value of None adds no field. To write a NULL field, put None inside a tuple."
    )

    @classmethod
    def serialize_job(cls, job: Any, classes: ClassRegistry) -> bytes:
        return serialize_job(job, classes)

    def __init__(self, payload: bytes, pool: WorkerPool) -> None:
        self._dispatcher = Dispatcher(payload, pool.workers)
        self._possible_resets: list[Reset] = []
        self._resets: list[Reset] = []
        self._is_multi_step = self._needs_serial_trials = False
        self._trial_seconds = 0.0  # of the last one that ran alone

    def inspect_job(self, dataset: Dataset) -> JobProfile:
        profile, self._possible_resets = self._dispatcher.load_job()
        self._is_multi_step = self._needs_serial_trials = profile.is_multi_step
        return profile

    def run_trial(self, trial: Trial) -> Outcome:
        start_time = time.monotonic()
        [outcome] = self._run_trials([trial])
        self._trial_seconds = time.monotonic() - start_time
        assert outcome
        return outcome

    def run_in_parallel(self, trials: Sequence[Trial]) -> list[Outcome | None]:
        """A worker's batch has the time limit of one trial, so slow trials go one to a worker."""
        indexes = list(range(len(trials)))
        if self._trial_seconds > _QUICK_TRIAL_SECONDS:
            first_by_worker = {trials[i].config.seed % 2: i for i in reversed(indexes)}
            indexes = sorted(first_by_worker.values())
        if not self._needs_serial_trials:
            outcomes = dict(
                zip(indexes, self._run_trials([trials[i] for i in indexes]), strict=True)
            )
            if not self._needs_serial_trials:  # else the trials may have disturbed each other
                self._needs_serial_trials = not all(outcomes.values())  # a worker was lost
                return [outcomes.get(index) for index in range(len(trials))]
        return super().run_in_parallel(trials)

    def _run_trials(self, trials: Sequence[Trial]) -> list[Outcome | None]:
        shared = [index for index, trial in enumerate(trials) if self._uses_both_workers(trial)]
        calls = [
            TrialCall(trial_runner.run_odd_map_tasks, trials[index], (self._resets,), 1)
            for index in shared
        ]
        shares: list[tuple[Outcome | None, trial_runner.MapResults]]
        shares = [(Outcome(), {}) for _trial in trials]
        for index, share in zip(shared, self._dispatcher.run_calls(calls), strict=True):
            shares[index] = share if isinstance(share, tuple) else (share, {})

        outcomes = [outcome for outcome, _map_results in shares]
        remaining = {i: first for i, first in enumerate(outcomes) if first and first.is_complete}
        calls = [
            TrialCall(trial_runner.run_trial, trials[index], (self._resets, shares[index][1]))
            for index in remaining
        ]
        for index, outcome in zip(remaining, self._dispatcher.run_calls(calls), strict=True):
            outcomes[index] = outcome
            if outcome:
                outcome.printed = (remaining[index].printed + outcome.printed)[:MAX_PRINTED_LENGTH]
        self._needs_serial_trials |= any(
            each and each.has_side_effects for each in (*remaining.values(), *outcomes)
        )
        return outcomes

    def _uses_both_workers(self, trial: Trial) -> bool:
        """Isolated map tasks run in both processes. A driver's steps stay in its own process."""
        config = trial.config
        return (
            config.isolate_tasks
            and config.transform != Transform.SHARE_HASH_SEED
            and not self._is_multi_step
            and (config.split_count > 1 or len(trial.dataset.files) > 1)
        )

    def discard_leftover_state(self, trial: Trial, is_right: Callable[[Outcome], bool]) -> str:
        """Reset each variable that the job itself writes, if that is shown to be safe.

        It is safe if the rows stay the same, or if the job writes all the old contents again.
        A counter is set back by what whole runs add to it.
        """
        notes: dict[int, str] = {}
        run_unchanged = cache(lambda: self._call_worker(trial_runner.run_trial, trial, ()))
        for reset in self._possible_resets[:_MAX_TRIED_RESETS]:
            if any(reset.index == accepted.index for accepted in self._resets):
                continue
            tried = self._call_worker(trial_runner.try_reset, trial, self._resets, reset)
            if isinstance(tried, Outcome) or not tried.is_written:
                continue
            before, after = run_unchanged(), tried.outcome
            has_same_rows = before.is_complete and compare_rows(before.rows, after.rows)
            is_harmless = is_right(after) or not is_right(before)
            if after.is_complete and (has_same_rows or (tried.is_reproduced and is_harmless)):
                self._resets.append(reset)
                notes.pop(reset.index, None)
            elif tried.first_count is not None and not is_right(before):
                resets = [*self._resets, Reset(reset.index, tried.first_count)]
                if is_right(self._call_worker(trial_runner.run_trial, trial, resets)):
                    self._resets = resets
                    notes.pop(reset.index, None)
            elif is_right(after):
                notes[reset.index] = _(
                    "Your job changes the variable {name}, which was {value} when this check"
                    " began. If an earlier run left that value, run the cell that sets it again."
                ).format(name=tried.name, value=tried.value_text)
        return next(iter(notes.values()), "")

    def _call_worker[T](
        self, function: Callable[..., T], trial: Trial, *arguments: object
    ) -> T | Outcome:
        result: T | Outcome = self._dispatcher.run_calls([TrialCall(function, trial, arguments)])[0]
        return result

    def close(self) -> None:
        self._dispatcher.close()
