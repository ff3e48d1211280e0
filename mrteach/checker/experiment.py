"""Run one job on parts of one problem, and judge its rows. Each trial runs only once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from mrteach.checker.causes import Cause
from mrteach.checker.comparison import compare_rows, have_same_order
from mrteach.checker.dataset import Dataset, Selection
from mrteach.checker.executor import Executor, JobProfile, Outcome, Trial
from mrteach.checker.problem import Problem
from mrteach.checker.trial_config import Factor, TrialConfig, create_trial_configs
from mrteach.errors import Error
from mrteach.formats.rows import Row
from mrteach.i18n import _
from mrteach.runners.watchdog import ResourceLimits

type Verdict = Cause | None  # how a trial failed, or None if it passed

MAX_MEMORY_BYTES = 2**30  # for a small input
LARGE_RECORD_COUNT = 1000
_PREFETCH_COUNT = 4  # trials; more would too often be wasted
_MAX_ROWS = 5_000_000
_MAX_CACHED_ROWS = 1_000_000
MIN_WALL_CLOCK_SECONDS = 10
_WALL_CLOCK_FACTOR = 10


class TrialTimeout(Exception):
    """The unchanged job exceeded a limit. More such trials would only take long."""

    def __init__(self, config: TrialConfig, selection: Selection) -> None:
        self.config, self.selection = config, selection


class Experiment:
    """Where the expected rows are unknown, the rows of the `reference` config stand in for them."""

    def __init__(
        self, executor: Executor, profile: JobProfile, problem: Problem, timeout: float | None
    ) -> None:
        self.executor, self.profile, self.problem = executor, profile, problem
        self.whole = problem.whole
        self.has_expected_rows = problem.get_expected(self.whole) is not None
        self.reference: TrialConfig | None = None
        self.limits = _compute_limits(problem.dataset, executor, profile, timeout)

        reducers = profile.reducers and (problem.reducers or profile.reducers)
        is_stated_one = profile.has_stated_reducers and reducers == 1 and not problem.is_exercise
        self.is_reducer_count_fixed = is_stated_one or problem.reducers is not None
        factors = set(executor.factors)
        if not profile.has_combiner or not reducers:
            factors.discard(Factor.COMBINER_PASSES)
        self.configs = create_trial_configs(factors, reducers, self.is_reducer_count_fixed)
        self.plain_config = TrialConfig(  # as `run` executes the job
            reducers=reducers if Factor.REDUCERS in factors else self.configs[0].reducers,
            combiner_passes=int(Factor.COMBINER_PASSES in factors),
        )
        self._outcomes: dict[tuple[TrialConfig, Selection], Outcome] = {}
        self._verdicts: dict[tuple[TrialConfig, Selection, TrialConfig | None], Verdict] = {}
        self._cached_row_count = 0

    def create_trial(self, config: TrialConfig, selection: Selection, **changes: Any) -> Trial:
        expected = self.problem.get_expected(self.whole)
        trial = Trial(
            self.problem.create_input(selection),
            config,
            self.limits,
            _MAX_ROWS if expected is None else 100_000 + 10 * len(expected),
            is_exercise=self.problem.is_exercise,
            stated_reducers="exact" if self.is_reducer_count_fixed else "minimum",
        )
        return replace(trial, **changes)

    def get_outcome(self, config: TrialConfig, selection: Selection) -> Outcome:
        if (config, selection) not in self._outcomes:
            self._evict_large_outcomes([config])
            outcome = self.executor.run_trial(self.create_trial(config, selection))
            self._store_outcome(config, selection, outcome)
        outcome = self._outcomes[config, selection]
        is_transformed = config.transform or (
            config.step_override and config.step_override[1].transform
        )
        if outcome.exceeded_limit and not is_transformed:
            raise TrialTimeout(config, selection)
        return outcome

    def get_cached_outcome(self, config: TrialConfig, selection: Selection) -> Outcome:
        return self._outcomes[config, selection]

    def get_step_count(self) -> int:
        return max([len(outcome.steps) for outcome in self._outcomes.values()], default=1) or 1

    def has_cheap_trials(self, selection: Selection) -> bool:
        is_small = len(selection) <= LARGE_RECORD_COUNT and len(self.problem.dataset.files) <= 50
        return self.executor.has_cheap_trials and is_small and self.get_step_count() <= 3

    def get_expected(self, selection: Selection) -> list[Row] | None:
        """The expected rows, or else those of the reference run, or else None."""
        if selection is not self.whole and not self.problem.is_valid(selection):
            return None
        expected = self.problem.get_expected(selection)
        if expected is not None or self.reference is None:
            return expected
        outcome = self.get_outcome(self.reference, selection)
        return outcome.rows if outcome.is_complete else None

    def judge(self, config: TrialConfig, selection: Selection) -> Verdict:
        key = config, selection, self.reference
        if key not in self._verdicts:
            outcome = self.get_outcome(config, selection)
            self._verdicts[key] = self.judge_outcome(outcome, selection)
        return self._verdicts[key]

    def passes(self, config: TrialConfig, selection: Selection) -> bool:
        return self.judge(config, selection) is None

    def iterate_failures(
        self, configs: Sequence[TrialConfig], selection: Selection
    ) -> Iterator[TrialConfig]:
        """Trials run only about as far as the caller iterates."""
        return (c for c in self.prefetch(configs, selection) if not self.passes(c, selection))

    def prefetch(
        self, configs: Sequence[TrialConfig], selection: Selection
    ) -> Iterator[TrialConfig]:
        """Yield `configs`. The executor may run the trials of the next few in parallel.

        The first one runs alone, because the caller often needs no other. So a job's first trial
        also shows an endless loop or a side effect before two processes have it.
        """
        for index, config in enumerate(configs):
            if index and (config, selection) not in self._outcomes:
                self._run_in_parallel(configs[index : index + _PREFETCH_COUNT], selection)
            yield config

    def prefetch_all(self, configs: Sequence[TrialConfig], selection: Selection) -> None:
        """For a caller that will probably need every one of `configs`."""
        if self.has_cheap_trials(selection):
            self._run_in_parallel(configs, selection)

    def _run_in_parallel(self, configs: Sequence[TrialConfig], selection: Selection) -> None:
        missing = [config for config in configs if (config, selection) not in self._outcomes]
        if len(missing) > 1 and self.executor.has_cheap_trials:
            self._evict_large_outcomes(configs)
            trials = [self.create_trial(config, selection) for config in missing]
            for config, outcome in zip(missing, self.executor.run_in_parallel(trials), strict=True):
                if outcome:
                    self._store_outcome(config, selection, outcome)

    def passes_all(self, configs: Sequence[TrialConfig], selection: Selection) -> bool:
        return next(self.iterate_failures(configs, selection), None) is None

    def is_right_under(self, configs: Sequence[TrialConfig], selection: Selection) -> bool:
        """Like `passes_all`, but a trial that exceeds a limit only counts as wrong."""
        try:
            return self.passes_all(configs, selection)
        except TrialTimeout:
            return False

    def is_only_factor(self, factor: Factor, passing: TrialConfig) -> bool:
        """True if the job passes under every config once `factor` has its value in `passing`.

        It is False where trials are too slow to show that.
        """
        if not self.has_cheap_trials(self.whole):
            return False
        configs = [config.copy_factor(factor, passing) for config in self.configs]
        self.prefetch_all(configs, self.whole)
        return self.is_right_under(configs, self.whole)

    def judge_outcome(self, outcome: Outcome, selection: Selection) -> Verdict:
        if not outcome.is_complete:
            return Cause.TIMEOUT if outcome.exceeded_limit else Cause.CRASH
        problem, expected = self.problem, self.get_expected(selection)
        if expected is None:
            return Cause.WRONG_ROWS
        rows = outcome.rows
        if rows is expected:
            return None
        rows = self.split_joined_fields(rows)
        if len(rows) != len(expected) or not compare_rows(rows, expected, problem.tolerance):
            return Cause.WRONG_ROWS
        if problem.get_partition and problem.get_expected(selection) is not None:
            parts = list(map(self.split_joined_fields, outcome.parts))
            expected_parts = self.partition_rows(expected)
            if len(parts) != len(expected_parts) or not all(
                compare_rows(*pair, problem.tolerance)
                for pair in zip(parts, expected_parts, strict=True)
            ):
                return Cause.WRONG_PARTITION
            expected = [row for part in expected_parts for row in part]
        if problem.is_ordered and not have_same_order(rows, expected, problem.tolerance):
            return Cause.WRONG_ORDER
        return None

    def partition_rows(self, expected: list[Row]) -> list[list[Row]]:
        assert self.problem.get_partition and self.problem.reducers
        parts: list[list[Row]] = [[] for _index in range(self.problem.reducers)]
        for row in expected:
            parts[self.problem.get_partition(row)].append(row)
        return parts

    def have_same_result(self, first: Outcome, second: Outcome) -> bool:
        if not first.is_complete or not second.is_complete:
            return first.is_complete == second.is_complete
        return bool(compare_rows(first.rows, second.rows, self.problem.tolerance))

    def split_joined_fields(self, rows: list[Row]) -> list[Row]:
        """Fields that the job joined with tabs make the same part file as separate fields do."""
        expected = self.problem.get_expected(self.whole)
        if not expected or not rows:
            return rows
        widths = set(map(len, expected))
        if min(map(len, rows)) >= max(widths):
            return rows
        return [_split_at_tabs(row, widths) for row in rows]

    def _store_outcome(self, config: TrialConfig, selection: Selection, outcome: Outcome) -> None:
        row_count = sum(map(len, outcome.parts))
        if row_count >= _MAX_ROWS:
            message = _("The job writes more than {limit:,} rows. Check it on less data.")
            raise Error(message.format(limit=_MAX_ROWS))
        self._cached_row_count += row_count
        self._outcomes[config, selection] = outcome

    def _evict_large_outcomes(self, needed: Sequence[TrialConfig]) -> None:
        if self._cached_row_count <= _MAX_CACHED_ROWS:
            return
        self._cached_row_count = 0
        self._outcomes = {
            key: outcome
            for key, outcome in self._outcomes.items()
            if key[0] in (self.reference, *needed) or len(outcome.rows) <= LARGE_RECORD_COUNT
        }


def require_timeout(timeout: object) -> None:
    if timeout is not None and (not isinstance(timeout, int | float) or not timeout > 0):
        message = _("timeout must be a number of seconds above 0, got {timeout!r}.")
        raise Error(message.format(timeout=timeout))


def _compute_limits(
    dataset: Dataset, executor: Executor, profile: JobProfile, timeout: float | None
) -> ResourceLimits:
    if timeout is None:
        timeout = executor.default_timeout + len(dataset) // 5000 + len(dataset.files) // 200
        timeout *= 3 if profile.is_multi_step else 1
    wall_clock_seconds = max(MIN_WALL_CLOCK_SECONDS, _WALL_CLOCK_FACTOR * timeout)
    return ResourceLimits(timeout, wall_clock_seconds, MAX_MEMORY_BYTES + 4096 * len(dataset))


def _split_at_tabs(row: Row, widths: set[int]) -> Row:
    if not any(isinstance(field, str) and "\t" in field for field in row):
        return row
    fields = [part for f in row for part in (f.split("\t") if isinstance(f, str) else [f])]
    if len(fields) not in widths:
        return row
    return tuple([None if field == "\\N" else field for field in fields])
