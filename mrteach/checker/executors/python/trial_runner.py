"""Run one trial of a Python job. This code runs in a worker process."""

import os
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from mrteach.checker.dataset import DataFile, read_files
from mrteach.checker.executor import JobProfile, Outcome, StepSummary, Trial
from mrteach.checker.executors.python.capture import capture_output, silence_process
from mrteach.checker.executors.python.job_transforms import (
    StepObserver,
    apply_transform,
    has_empty_body,
)
from mrteach.checker.executors.python.job_variables import JobVariables, Reset, collect_leaves
from mrteach.checker.executors.python.side_effects import SideEffectDetector
from mrteach.checker.executors.python.task_isolation import (
    reseed_generator,
    salt_hash,
    seed_random_generators,
)
from mrteach.checker.plain_rows import convert_to_plain_rows
from mrteach.checker.trial_config import Transform, TrialConfig
from mrteach.engine.job import Job
from mrteach.engine.job_runner import AnyTask, run_job
from mrteach.engine.reduce_task import ReduceTask
from mrteach.engine.task import RunOptions, TaskFiles, TaskResult
from mrteach.errors import Error
from mrteach.formats.inputs import Inputs, resolve_inputs
from mrteach.formats.records import Records
from mrteach.formats.rows import Row
from mrteach.formats.side_files import SideFileReaders, merge_side_files, resolve_side_files
from mrteach.formats.splits import UNLIMITED_SIZE
from mrteach.i18n import _
from mrteach.instrumentation.user_errors import wrap_user_error
from mrteach.joins.sides import IN_EXERCISE
from mrteach.messages import format_value
from mrteach.runners.execution import reduce_gc_frequency
from mrteach.runners.job_pickling import deserialize_job, serialize_job
from mrteach.runners.result import Result
from mrteach.runners.workflows import Driver, ExternalJob
from mrteach.serialization.class_registry import ClassRegistry

type MapResults = Mapping[int, TaskResult]  # by the position of the task

PRINT_FILE_NAME = "printed"
_MAX_SPLITS = 64  # files are not divided further once a job has this many map tasks
_MAX_JOB_COPIES = 64  # in one phase. Beyond that, adjacent isolated tasks share a copy.


@dataclass(frozen=True)
class _LoadedJob:
    pickled_job: bytes
    directory: Path
    resets: Sequence[Reset] = ()
    has_random_generators: bool = False

    def create_copy(self) -> tuple[Job | Driver, ClassRegistry]:
        job, classes = deserialize_job(self.pickled_job)
        if self.resets or self.has_random_generators:
            variables = JobVariables(job)
            for reset in self.resets:
                variables.apply_reset(reset)
            for generator in variables.random_generators:
                reseed_generator(generator)
        return job, classes


class JobInspection(NamedTuple):
    profile: JobProfile
    resets: list[Reset]  # for the variables that an earlier run may have changed


class ResetOutcome(NamedTuple):
    """What a trial showed about one variable that was reset before it."""

    outcome: Outcome
    name: str
    value_text: str  # before the reset
    is_written: bool  # the job gave it a value again
    is_reproduced: bool  # the job wrote all of its old contents again
    first_count: int | None  # of a counter: its old value, less what whole runs add to it


class _MapPhaseEnded(BaseException):
    """Ends a trial of which only some map tasks were asked for."""


_loaded_job: _LoadedJob | None = None
_get_side_effect_detector = cache(SideEffectDetector)


def load_job(pickled_job: bytes, directory: Path) -> JobInspection | Error:
    global _loaded_job
    silence_process()
    _loaded_job = _LoadedJob(pickled_job, directory)
    try:
        job = _loaded_job.create_copy()[0]
        variables = JobVariables(job)
        variables.import_modules()
        _loaded_job = replace(_loaded_job, has_random_generators=bool(variables.random_generators))
        profile = JobProfile(has_combiner=True, is_multi_step=True)
        if isinstance(job, Job):
            profile = JobProfile(
                int(job.reducers), not job.has_default_reducers, bool(job.combiner)
            )
        return JobInspection(profile, variables.list_resets())
    except BaseException as error:
        return wrap_user_error(error, "job", _("loading it in another process"))


def unload_job() -> None:
    """An idle worker must not keep a large job in memory."""
    global _loaded_job
    _loaded_job = None


def call_each(calls: Sequence[tuple[Callable[..., object], Sequence[object]]]) -> list[object]:
    """One message for several trials, because a message costs about as much as a small trial."""
    return [function(*arguments) for function, arguments in calls]


def run_trial(
    trial: Trial, resets: Sequence[Reset], map_results: MapResults = frozendict()
) -> Outcome:
    """`map_results` come from `run_odd_map_tasks` in another process."""
    assert _loaded_job
    runner = _TrialRunner(trial, replace(_loaded_job, resets=resets))
    runner.map_results = dict(map_results)
    return runner.run()


def run_odd_map_tasks(trial: Trial, resets: Sequence[Reset]) -> tuple[Outcome, MapResults]:
    """The second process's share of a trial. Sets have another order there."""
    assert _loaded_job
    runner = _TrialRunner(trial, replace(_loaded_job, resets=resets), has_odd_tasks_only=True)
    return runner.run(), runner.map_results


def try_reset(trial: Trial, resets: Sequence[Reset], reset: Reset) -> ResetOutcome:
    assert _loaded_job
    runner = _TrialRunner(trial, _loaded_job)
    variables = JobVariables(runner.job)
    variable = variables.variables[reset.index]
    old_value = variable.get_value()
    value_text, old_leaves = format_value(old_value), collect_leaves(old_value)
    for each_reset in (*resets, reset):
        variables.apply_reset(each_reset)
    outcome = runner.run()
    value = variable.get_value()
    leaves = collect_leaves(value)
    # A small number, or a single item, could be written again by coincidence.
    is_distinctive = len(old_leaves) > 1 or isinstance(old_value, str | float)
    is_counter = type(old_value) is int and type(value) is int and 1 < value <= old_value
    return ResetOutcome(
        outcome,
        variable.name,
        value_text,
        is_written=bool(leaves),
        is_reproduced=is_distinctive and old_leaves <= leaves,
        first_count=old_value % value if is_counter else None,
    )


def _read_parts(records: Records, max_rows: int) -> list[list[Row]]:
    classes, parts = ClassRegistry(records.get_class_entries()), []
    for name, part in records.parts.items():
        parts.append(list(islice(Records({name: part}, classes).read_rows(), max_rows)))
        max_rows -= len(parts[-1])
    return list(map(convert_to_plain_rows, parts))


class _TrialRunner:
    """Runs each step of a trial through the ordinary engine, under the trial's config."""

    def __init__(
        self, trial: Trial, loaded_job: _LoadedJob, has_odd_tasks_only: bool = False
    ) -> None:
        self._has_odd_tasks_only = has_odd_tasks_only
        self.map_results: dict[int, TaskResult] = {}
        self._trial, self._loaded_job, self._outcome = trial, loaded_job, Outcome()
        self._summaries = self._outcome.steps
        seed_random_generators(trial.config.seed)
        self.job, self._classes = loaded_job.create_copy()

    def run(self) -> Outcome:
        trial, outcome, start_time = self._trial, self._outcome, time.process_time()
        os.environ[IN_EXERCISE] = "yes" if trial.is_exercise else ""
        print_path = self._loaded_job.directory / PRINT_FILE_NAME
        detector = _get_side_effect_detector()
        detector.restart(ignored_path=print_path)
        with capture_output(print_path) as printed, reduce_gc_frequency():
            try:
                result = self._run_job()
                outcome.parts = _read_parts(result.records, trial.max_rows)
                if trial.is_traced:
                    outcome.trace = result.trace
                    outcome.step_traces = [step.trace for step in result.steps]
            except _MapPhaseEnded:
                pass
            except BaseException as error:
                outcome.error = wrap_user_error(error, "job", _("a task"))
        outcome.printed, outcome.has_side_effects = printed.getvalue(), detector.has_side_effects
        outcome.is_partitioner_error &= outcome.error is not None
        # The watchdog only polls. This makes the verdict independent of when it happens to look.
        if time.process_time() - start_time > trial.limits.cpu_seconds:
            return Outcome(exceeded_limit="cpu", printed=outcome.printed)
        return outcome

    def _run_job(self) -> Result:
        job, dataset = self.job, self._trial.dataset
        if isinstance(job, Job):
            reducers = self._trial.config.reducers
            return self._run_step(job, dataset.files, reducers, self._copy_single_job)
        if self._trial.config.transform == Transform.OBSERVE and has_empty_body(job.function):
            raise NotImplementedError
        with tempfile.TemporaryDirectory(dir=self._loaded_job.directory) as directory:
            result = job.drive(dataset.restore_inputs(Path(directory)), self._run_driver_step)
        is_own_result = any(step.records is result.records for step in result.steps)
        if not is_own_result and (self._trial.is_exercise or not result.steps):
            raise Error(
                _(
                    "Your driver returns a result that its run argument did not make."
                    " Call run(job, inputs), not mr.run, so that each step can be checked."
                )
            )
        return result

    def _copy_single_job(self) -> Any:
        return self._loaded_job.create_copy()[0]

    def _get_config(self) -> TrialConfig:
        return self._trial.config.get_step_config(len(self._summaries))

    def _run_driver_step(self, job: Job | ExternalJob, inputs: Inputs) -> Result:
        config = self._get_config()
        if isinstance(job, ExternalJob):
            self._summaries.append(StepSummary())
            return job.execute(inputs, None, _create_run_options(config, self._trial.is_traced))
        sources = resolve_inputs(inputs, self._trial.dataset.encoding)
        files = read_files(sources, self._classes, UNLIMITED_SIZE)
        copy_job: Callable[[], Job] = lambda: job  # noqa: E731
        if config.isolate_tasks or config.transform == Transform.ISOLATE_KEYS:
            # As on Hadoop, the job is serialized when it is submitted, with the driver's variables.
            pickled_job = serialize_job(replace(job, side_files=()), self._classes)
            copy_job = lambda: deserialize_job(pickled_job)[0]  # noqa: E731
        return self._run_step(job, files, self._choose_reducer_count(job, config), copy_job)

    def _choose_reducer_count(self, job: Job, config: TrialConfig) -> int:
        meaning = "ignored" if job.has_default_reducers else self._trial.stated_reducers
        if job.reducers == 0 or meaning == "exact":
            return job.reducers
        if meaning == "ignored" or config.reducers == 1:
            return config.reducers
        if job.reducers == 1 and not self._trial.is_exercise:
            return 1
        return max(config.reducers, job.reducers)  # its partitioner may need that many

    def _run_step(
        self, job: Job, files: list[DataFile], reducers: int, copy_job: Callable[[], Job]
    ) -> Result:
        config, step_index = self._get_config(), len(self._summaries)
        summary = StepSummary(
            has_combiner=bool(job.combiner and reducers),
            has_one_stated_reducer=job.reducers == 1 and not job.has_default_reducers,
        )
        self._summaries.append(summary)
        observer = StepObserver(job, summary) if config.transform == Transform.OBSERVE else None

        def prepare_job(job: Job) -> Job:
            job = apply_transform(config.transform, replace(job, reducers=reducers), copy_job)
            if job.partitioner:
                job = replace(job, partitioner=partial(self._call_partitioner, job.partitioner))
            return observer.observe_job(job) if observer else job

        run_tasks = partial(
            self._run_tasks, config, step_index, prepare_job(job), lambda: prepare_job(copy_job())
        )
        split_count = min(config.split_count, max(1, _MAX_SPLITS // max(1, len(files))))
        splits = [
            (file.input_index, split)
            for file in files
            for split in (
                file.get_splits(config.split_size)
                if config.split_size
                else file.divide(split_count)
            )
        ]
        options = _create_run_options(config, self._trial.is_traced)
        task_files = TaskFiles(side_files=self._resolve_side_files(job, files))
        self._outcome.failed_step = step_index
        parts, trace = run_job(splits, reducers, options, task_files, run_tasks)
        self._outcome.failed_step = None
        result = Result(Records(parts, self._classes), trace, job, (), options)
        costs = result.costs
        summary.reducer_records = costs.reducer_records
        summary.shuffled_bytes = costs.shuffled_bytes
        return result

    def _call_partitioner(
        self, partitioner: Callable[[Any, int], int], key: object, count: int
    ) -> int:
        """The flag stays set if the partitioner raises, or if the engine will refuse its result."""
        self._outcome.is_partitioner_error = True
        partition = partitioner(key, count)
        is_valid = hasattr(partition, "__index__") and 0 <= partition < count
        self._outcome.is_partitioner_error = not is_valid
        return partition

    def _run_tasks(
        self,
        config: TrialConfig,
        step_index: int,
        job: Job,
        copy_job: Callable[[], Job],
        tasks: Sequence[AnyTask],
    ) -> list[TaskResult]:
        """Tasks run in reverse if the values do, because Hadoop promises no order of tasks."""
        results, self.map_results = self.map_results, {}
        run_count = 0
        is_hash_salted = config.isolate_tasks and config.transform != Transform.SHARE_HASH_SEED
        for position in sorted(range(len(tasks)), reverse=config.value_order == "reversed"):
            if position in results or (self._has_odd_tasks_only and position % 2 == 0):
                continue
            # Nothing goes to disk, so a kill leaves nothing there.
            task = replace(tasks[position], memory_limit=UNLIMITED_SIZE)
            if (passes := config.get_combiner_passes(position)) != task.options.combiner_passes:
                task = replace(task, options=replace(task.options, combiner_passes=passes))
            if config.isolate_tasks and run_count % (1 + len(tasks) // _MAX_JOB_COPIES) == 0:
                job = copy_job()
            task_number = 2 * position + isinstance(task, ReduceTask)
            seed_random_generators(hash((config.seed, step_index, task_number)))
            with salt_hash(task_number if is_hash_salted else 0):
                results[position] = task.run(job, self._classes)
            run_count += 1
        if self._has_odd_tasks_only:
            self.map_results = results
            raise _MapPhaseEnded
        return [results[position] for position in range(len(tasks))]

    def _resolve_side_files(self, job: Job, step_files: list[DataFile]) -> SideFileReaders:
        """A side file that is also an input file has only the records of this trial."""
        readers: dict[str, Callable[[], list[str]]] = {}
        for item in merge_side_files(job.side_files):
            is_path = isinstance(item, str | os.PathLike)
            for name, source in [(str(item), item)] if is_path else _get_named_sources(item):
                if (file := self._find_input_file(source, step_files)) is not None:
                    readers[name] = file.values.copy
                    if is_path:
                        readers[file.name] = file.values.copy
                else:
                    side_file: Any = item if is_path else {name: source}
                    readers |= resolve_side_files(side_file, self._trial.dataset.encoding, [])
        return readers

    def _find_input_file(self, source: object, step_files: list[DataFile]) -> DataFile | None:
        if not isinstance(source, str | os.PathLike):
            return None
        path = os.fspath(source)
        files = [file for file in (*step_files, *self._trial.dataset.files) if file.is_text]
        if not self._trial.is_exercise:
            locations = (None, Path(path).absolute())
            return next((f for f in files if f.name == path and f.path in locations), None)
        name = PureWindowsPath(path).name  # it knows both kinds of slash
        for file in files:
            if file.name == name:
                return file
        message = _("The side file {name!r} is not a file of this exercise, which has: {names}.")
        raise Error(
            message.format(name=path, names=", ".join(sorted({file.name for file in files})))
        )


def _get_named_sources(item: Any) -> list[tuple[str, Any]]:
    if not hasattr(item, "items"):
        resolve_side_files([item], "utf-8", [])  # raises the error that `run` would
    return [(str(name), source) for name, source in item.items()]


def _create_run_options(config: TrialConfig, is_traced: bool) -> RunOptions:
    order = config.value_order
    return RunOptions(
        reuse_objects=config.reuse_objects,
        shuffle_seed=order if isinstance(order, int) else None,
        reverse_values=order == "reversed",
        combiner_passes=config.get_combiner_passes(1),
        trace_mode="sample" if is_traced else "none",
    )
