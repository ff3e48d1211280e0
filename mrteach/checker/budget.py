"""Limits on what a right answer may cost, and the experiments that measure it."""

from dataclasses import dataclass, replace

from mrteach.checker.causes import Cause
from mrteach.checker.executor import Outcome, StepSummary
from mrteach.checker.experiment import Experiment
from mrteach.checker.report import Report
from mrteach.checker.trial_config import Factor, Transform, TrialConfig
from mrteach.errors import Error
from mrteach.i18n import _

MEASURED_REDUCERS = 4
_REPEATED_RECORD_COUNT = 25
_REPEAT_COUNTS = (32, 64)
_LINEAR_GROWTH = 1.4  # twice the input gives 2 at most, and a true combiner about 1


@dataclass(frozen=True)
class Budget:
    """Each limit is measured on the exercise's last input, with four reducers.

    `held`: rows that a reducer may write without reading a value in between.
    `shuffled`: the share of the input records that may go through the shuffle, in all steps.
    `busiest`: the share of the input records that one reducer may receive.
    """

    held: int | None = None
    shuffled: float | None = None
    busiest: float | None = None

    def __post_init__(self) -> None:
        for name, limit in vars(self).items():
            if limit is not None and not (isinstance(limit, int | float) and limit >= 0):
                message = _("Budget: {name} must be a number from 0 up, got {value!r}.")
                raise Error(message.format(name=name, value=limit))


def get_measuring_config(experiment: Experiment) -> TrialConfig:
    config = experiment.plain_config
    is_count_fixed = experiment.is_reducer_count_fixed or not config.reducers
    reducers = config.reducers if is_count_fixed else MEASURED_REDUCERS
    return replace(config, split_count=2, reducers=reducers)


def check_budget(experiment: Experiment, budget: Budget) -> Report | None:
    """The report of the first limit that is exceeded, or that cannot be measured."""
    record_count = len(experiment.whole)
    outcome = _run_measurement(experiment, get_measuring_config(experiment))
    if experiment.judge_outcome(outcome, experiment.whole):
        return _report_failed_measurement(outcome)
    shuffled_count = sum(sum(step.reducer_records) for step in outcome.steps)
    if budget.shuffled is not None and shuffled_count > budget.shuffled * record_count:
        template = _("Of {total:,} input records, it shuffled {count:,}. The limit is {limit:,}.")
        limit = int(budget.shuffled * record_count)
        return _report_cost(template.format(total=record_count, count=shuffled_count, limit=limit))
    for step in outcome.steps:
        limit = int((budget.busiest or 0) * record_count)
        if budget.busiest is not None and max(step.reducer_records, default=0) > limit:
            template = _(
                "The reducers received {counts} records. The limit for one reducer is {limit:,}."
            )
            counts = ", ".join(map(str, step.reducer_records))
            return _report_cost(template.format(counts=counts, limit=limit))
    if shuffled_count and (budget.shuffled, budget.busiest) != (None, None):
        growths = _measure_growth(experiment)
        if growths and growths[0].is_packing:
            return _report_cost(
                _(
                    "It shuffles few records only because it packs many values into each."
                    " With twice the input, those records are about twice as large."
                )
            )
    return None if budget.held is None else _check_held_rows(experiment, budget.held)


def _check_held_rows(experiment: Experiment, limit: int) -> Report | None:
    if Transform.OBSERVE not in experiment.executor.transforms:
        report = _report_cost(_("It can be measured only for a job in Python."))
        report.headline = _(
            "Your rows are right, but this exercise also limits a reducer's memory."
        )
        return report
    outcome = _run_measurement(
        experiment, replace(experiment.configs[0], transform=Transform.OBSERVE)
    )
    if not outcome.is_complete:
        return _report_failed_measurement(outcome)
    row_count = max([step.max_rows_per_read for step in outcome.steps], default=0)
    if row_count <= limit:
        return None
    template = _(
        "Your reducer wrote {count:,} rows without reading a value in between, so it held them all"
        " in memory. The limit is {limit:,}."
    )
    return _report_cost(template.format(count=row_count, limit=limit))


def check_combiner(experiment: Experiment) -> Report | None:
    """A combiner counts only if the shuffle stops growing when the same lines are repeated."""
    steps = experiment.get_outcome(experiment.plain_config, experiment.whole).steps
    if not (any(step.has_combiner for step in steps) if steps else experiment.profile.has_combiner):
        return Report(
            [Cause.COMBINER],
            headline=_("Your rows are right, but this exercise asks for a combiner."),
            hint=_("What can a map task add up early?"),
        )
    growths = [growth for growth in _measure_growth(experiment) if growth.larger.has_combiner]
    if not growths or not all(growth.is_linear for growth in growths):
        return None
    detail = _("With twice as many copies of each line, it sends twice as many records.")
    if growths[0].is_packing:
        detail = _(
            "It packs the values together: with twice the input, it sends about twice as much."
        )
    return Report(
        [Cause.COMBINER],
        detail,
        headline=_("Your rows are right, but your combiner does not make the shuffle smaller."),
        hint=_("How few numbers can stand for all the values that a task has seen?"),
    )


@dataclass(frozen=True)
class _Growth:
    """One step's shuffle, before and after the input is doubled."""

    smaller: StepSummary
    larger: StepSummary

    @property
    def has_more_records(self) -> bool:
        return sum(self.larger.reducer_records) > _LINEAR_GROWTH * sum(self.smaller.reducer_records)

    @property
    def is_linear(self) -> bool:
        has_more_bytes = self.larger.shuffled_bytes > _LINEAR_GROWTH * self.smaller.shuffled_bytes
        return has_more_bytes or self.has_more_records

    @property
    def is_packing(self) -> bool:
        return self.is_linear and not self.has_more_records


def _measure_growth(experiment: Experiment) -> list[_Growth]:
    """Repeat some lines of the largest file. Nothing is known if the job refuses such input."""
    problem = experiment.problem
    files, trials = problem.dataset.files, []
    index = max(range(len(files)), key=lambda index: len(files[index]))
    header = [0] if problem.dataset.file_starts[index] in problem.headers else []
    lines = range(len(header), len(files[index]))[:_REPEATED_RECORD_COUNT]
    for repeat_count in _REPEAT_COUNTS:
        repeated = files[index].select_records([*header, *(list(lines) * repeat_count)])
        dataset = problem.dataset.replace_files([*files[:index], repeated, *files[index + 1 :]])
        config = experiment.configs[0].copy_factor(Factor.COMBINER_PASSES, experiment.plain_config)
        trials.append(experiment.create_trial(config, (), dataset=dataset, max_rows=0))
    smaller, larger = map(experiment.executor.run_trial, trials)
    # Steps that ended before an error have their costs.
    pairs = zip(smaller.steps, larger.steps, strict=False)
    return [_Growth(*pair) for pair in pairs if pair[1].reducer_records and pair[0].reducer_records]


def _run_measurement(experiment: Experiment, config: TrialConfig) -> Outcome:
    trial = experiment.create_trial(config, experiment.whole)
    if not experiment.is_reducer_count_fixed:
        trial = replace(trial, stated_reducers="ignored")
    return experiment.executor.run_trial(trial)


def _report_cost(detail: str) -> Report:
    return Report([Cause.COST], detail)


def _report_failed_measurement(outcome: Outcome) -> Report:
    detail = _("This happened in the run that measures its cost, which has four reducers.")
    cause = Cause.CRASH if outcome.error else Cause.WRONG_ROWS
    report = Report([Cause.TIMEOUT if outcome.exceeded_limit else cause], detail)
    report.error, report.printed = str(outcome.error or ""), outcome.printed
    if outcome.is_partitioner_error or outcome.is_complete:
        report.hint = _("A job must work with every number of reducers.")
    return report
