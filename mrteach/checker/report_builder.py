"""From an experiment to its report. Each sentence is verified by a trial before it is shown."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from mrteach.checker.causes import CAUSE_TEXTS, Cause
from mrteach.checker.comparison import compare_rows
from mrteach.checker.diagnosis import diagnose
from mrteach.checker.executor import Outcome
from mrteach.checker.experiment import Experiment
from mrteach.checker.finding import Finding
from mrteach.checker.report import Report, create_report_inputs
from mrteach.checker.reproduction import find_runnable_config, format_run_call
from mrteach.checker.shrinker import shrink_input
from mrteach.checker.trial_config import Factor, TrialConfig
from mrteach.formats.output import get_part_name
from mrteach.i18n import _
from mrteach.messages import format_count, format_value


def examine_job(
    experiment: Experiment, all_experiments: Sequence[Experiment], hints: Mapping[str, str]
) -> Report:
    """Claims are verified in `all_experiments`. `hints` replace the usual hint of a cause."""
    finding = diagnose(experiment)
    if finding is None:
        outcome = experiment.get_outcome(experiment.configs[0], experiment.whole)
        return Report(printed=outcome.printed)
    if finding.cause == Cause.TIMEOUT:
        report = _report_timeout(experiment, finding)
    elif finding.cause == Cause.NOT_ATTEMPTED:
        report = _report_stub(experiment, finding)
    else:
        report = _ReportBuilder(experiment, finding, all_experiments).build_report()
    usual_text = CAUSE_TEXTS[finding.cause]
    text = experiment.executor.cause_texts.get(finding.cause, usual_text)
    if report.headline == usual_text.headline:
        report.headline = text.headline
    if report.hint == usual_text.hint:
        report.hint = hints.get(finding.cause, text.hint)
    is_related = text.lesson != usual_text.lesson or _is_lesson_related(experiment, finding)
    report.lesson = text.lesson if is_related else ""
    return report


def _is_lesson_related(experiment: Experiment, finding: Finding) -> bool:
    """The usual lesson of a general cause is about joins, or about a single mapper."""
    if finding.cause in (Cause.WRONG_ROWS, Cause.TASK_STATE):
        return experiment.problem.key_groups.is_join
    return finding.cause != Cause.CRASH or not (experiment.profile.is_multi_step or finding.passing)


def _report_timeout(experiment: Experiment, finding: Finding) -> Report:
    outcome, limits = (
        experiment.get_cached_outcome(finding.failing, finding.selection),
        experiment.limits,
    )
    report = Report([Cause.TIMEOUT], printed=outcome.printed)
    if outcome.exceeded_limit == "memory":
        template = _("It used more than {size:.1f} GB of memory, which is the limit for one run.")
        report.detail = template.format(size=limits.memory_bytes / 2**30)
    elif outcome.exceeded_limit == "cpu":
        template = _(
            "It computed for more than {seconds:g} seconds, which is the limit for one run."
        )
        report.detail = template.format(seconds=limits.cpu_seconds)
    else:
        template = _("It had not ended after {seconds:g} seconds.")
        report.detail = template.format(seconds=limits.wall_clock_seconds)
        report.hint = _("Does your code sleep, or wait for a lock or the network?")
    if len(finding.selection) < len(experiment.whole):
        report.inputs = create_report_inputs(experiment.problem.create_input(finding.selection))
    return report


def _report_stub(experiment: Experiment, finding: Finding) -> Report:
    sentences = {
        "mapper": _("Your mapper never calls context.write."),
        "combiner": _("Your combiner never calls context.write."),
        "reducer": _("Your reducer never calls context.write."),
    }
    return Report(
        finding.causes,
        " ".join(filter(None, [sentences.get(finding.stub_role), _format_step(finding)])),
        printed=experiment.get_outcome(finding.failing, finding.selection).printed,
        step=None if finding.step_index is None else finding.step_index + 1,
    )


def _format_step(finding: Finding) -> str:
    if finding.step_index is None:
        return ""
    return _("This happens in step {number}.").format(number=finding.step_index + 1)


class _ReportBuilder:
    def __init__(
        self, experiment: Experiment, finding: Finding, all_experiments: Sequence[Experiment]
    ) -> None:
        self._experiment, self._problem, self._finding = experiment, experiment.problem, finding
        self._all_experiments = all_experiments
        if finding.passing and finding.cause != Cause.NONDETERMINISTIC:
            experiment.reference = finding.passing
        self._is_header_crash = self._crashes_on_headers()
        self._selection = () if self._is_header_crash else shrink_input(experiment, finding)

    def build_report(self) -> Report:
        experiment, finding, selection = self._experiment, self._finding, self._selection
        runnable = find_runnable_config(experiment, finding.failing, selection)
        outcome = self._run_with_trace(
            runnable if runnable and runnable.split_size else finding.failing
        )
        report = Report(
            finding.causes,
            inputs=create_report_inputs(self._problem.create_input(selection)),
            columns=self._problem.columns,
            error=str(outcome.error or ""),
            printed=outcome.printed,
            trace=outcome.trace,
        )
        if finding.step_index is not None:
            report.step = finding.step_index + 1
            if finding.step_index < len(outcome.step_traces):
                report.trace = outcome.step_traces[finding.step_index]
        elif outcome.error and experiment.profile.is_multi_step and outcome.failed_step is not None:
            report.step = outcome.failed_step + 1
        sentences = [self._describe_conditions(), _format_step(finding)]
        if outcome.error:
            sentences += self._describe_crash(outcome, report)
        else:
            sentences += self._add_rows(outcome, report)
        report.detail = " ".join(filter(None, sentences))
        if finding.is_unexplained:
            report.headline = _("Your result depends on how the work is divided among tasks.")
            report.hint = _(
                "Does your driver rely on the order of a result's records, or a task on which"
                " records it gets?"
            )
        elif self._needs_only_one_reducer():
            report.hint = _(
                "With several reducers, each sees only some of the keys. If your job must see all"
                " of them, state reducers=1. If not, look for a variable that outlives its key."
            )
        report.reproduction = format_run_call(experiment, runnable) if runnable else ""
        return report

    def _needs_only_one_reducer(self) -> bool:
        finding, passing = self._finding, self._finding.passing
        return (
            finding.cause == Cause.TASK_STATE
            and not self._problem.is_exercise
            and passing is not None
            and passing.reducers == 1
            and self._get_factors(passing) == [Factor.REDUCERS]
        )

    def _run_with_trace(self, config: TrialConfig) -> Outcome:
        experiment, selection = self._experiment, self._selection
        untraced = experiment.get_outcome(config, selection)
        if untraced.error:
            return untraced
        traced = experiment.executor.run_trial(
            experiment.create_trial(config, selection, is_traced=True)
        )
        # A job that depends on the clock may not fail again.
        is_same = experiment.judge_outcome(traced, selection) == experiment.judge(config, selection)
        return traced if is_same else untraced

    def _crashes_on_headers(self) -> bool:
        """True if the header lines alone raise the same error, and empty files raise none."""
        experiment, finding = self._experiment, self._finding
        error = experiment.get_outcome(finding.failing, finding.selection).error
        if not self._problem.headers or error is None or finding.passing:
            return False
        trial = experiment.create_trial(finding.failing, ())
        empty_trial = replace(trial, dataset=self._problem.dataset.select_records(()))
        with_headers, without = map(experiment.executor.run_trial, [trial, empty_trial])
        return str(with_headers.error) == str(error) and without.is_complete

    def _describe_crash(self, outcome: Outcome, report: Report) -> list[str]:
        finding = self._finding
        if self._is_header_crash:
            report.hint = _("A mapper gets every line of a file, the header too.")
            if self._problem.is_exercise:
                return [_("It fails on a header line.")]
            return [_("It fails on a first line that looks like a header.")]
        if outcome.is_partitioner_error:
            report.hint = _("A partitioner must work for every key and every number of reducers.")
        elif (
            outcome.steps and finding.passing is None and any(s.has_combiner for s in outcome.steps)
        ):
            condition = finding.failing.format_factor(Factor.COMBINER_PASSES)
            return [_("In this run, {condition}.").format(condition=condition)]
        return []

    def _add_rows(self, outcome: Outcome, report: Report) -> list[str]:
        experiment, finding, selection = self._experiment, self._finding, self._selection
        expected, got = experiment.get_expected(selection), outcome.rows
        assert expected is not None
        got = experiment.split_joined_fields(got)
        report.expected, report.got = expected, got
        report.comparison = compare_rows(got, expected, self._problem.tolerance)
        if self._problem.get_expected(selection) is None:
            report.has_expected_rows = False
            report.expected_heading, report.got_heading = self._get_run_headings()
            return []
        match experiment.judge_outcome(outcome, selection):
            case Cause.WRONG_PARTITION:
                return [self._describe_partition(outcome)]
            case Cause.WRONG_ROWS if expected and got and finding.passing is None:
                widths = {len(row) for row in expected}
                if len(widths) == 1 and len(got[0]) not in widths:
                    report.hint = experiment.executor.fields_hint
                    fields = format_count(len(got[0]), "field")
                    template = _("Your row has {fields}, not {count}.")
                    return [template.format(fields=fields, count=len(expected[0]))]
        key_groups = self._problem.key_groups
        shapes = map(key_groups.get_shape, key_groups.split_by_key(selection))
        if finding.cause == Cause.DUPLICATE_KEYS and any(0 in shape[:2] for shape in shapes):
            report.hint = _("Follow each of these records. Should each make a row of its own?")
        elif finding.cause == Cause.MISSING_KEYS and not report.comparison.extra:
            report.hint = _(
                "A row with an empty key has no partner. What does this kind of join do with a row"
                " that has no partner?"
            )
        elif finding.cause == Cause.WRONG_ROWS and not got:
            report.hint = _("Follow one line through the picture. Where does it get lost?")
        return []

    def _get_run_headings(self) -> tuple[str, str]:
        finding = self._finding
        if finding.cure:
            return _("Rows with that change"), _("Rows that your job wrote")
        if finding.passing is None or not (factors := self._get_factors(finding.passing)):
            return _("Rows of one run"), _("Rows of another run")
        template = _("Rows when {condition}")
        return (
            template.format(condition=finding.passing.format_factor(factors[0])),
            template.format(condition=finding.failing.format_factor(factors[0])),
        )

    def _describe_partition(self, outcome: Outcome) -> str:
        experiment = self._experiment
        expected_parts = experiment.partition_rows(experiment.get_expected(self._selection) or [])
        if len(outcome.parts) == len(expected_parts):
            for index, parts in enumerate(zip(outcome.parts, expected_parts, strict=True)):
                got = experiment.split_joined_fields(parts[0])
                if missing := compare_rows(got, parts[1], self._problem.tolerance).missing:
                    template = _("The row {row} belongs in {file}, but it is not there.")
                    return template.format(
                        row=format_value(missing[0]), file=get_part_name("r", index)
                    )
        return _("Your job wrote {files}, but the task asks for {count}.").format(
            files=format_count(len(outcome.parts), "part file"), count=len(expected_parts)
        )

    def _get_factors(self, passing: TrialConfig) -> list[Factor]:
        """The necessary factors, the most telling one first."""
        factors = self._finding.failing.find_differences(passing)[::-1]
        return [factor for factor in factors if factor != Factor.SEED]

    def _describe_conditions(self) -> str:
        finding, passing = self._finding, self._finding.passing
        if passing is None:
            return ""
        if finding.cure:
            return self._describe_cure(passing)
        if not (factors := self._get_factors(passing)):
            return _("Two runs on the same input, with the same settings, gave different results.")
        condition = finding.failing.format_factor(factors[0])
        for factor in factors[1:]:
            second = finding.failing.format_factor(factor)
            condition = _("{first} and {second}").format(first=condition, second=second)
        experiment = self._experiment
        is_known = self._problem.get_expected(self._selection) is not None
        if is_known:
            template = _("It goes wrong when {condition}.")
        elif experiment.judge(finding.failing, self._selection) == Cause.CRASH:
            template = _("It stops with an error when {condition}.")
        else:
            template = _("The rows change when {condition}.")
        sentences = [template.format(condition=condition)]
        if experiment.has_expected_rows:
            sentences.append(self._describe_passing_factor(factors[0], passing, is_known))
        return "\n".join(filter(None, sentences))

    def _describe_cure(self, cured: TrialConfig) -> str:
        cure = self._finding.cure
        assert cure
        if not self._experiment.has_expected_rows:
            return cure.sentence_without_expected
        if self._holds_on_every_input(cured):
            return cure.sentence
        if self._problem.get_expected(self._selection) is None:
            return cure.sentence_without_expected
        return _("For the input below: {sentence}").format(sentence=cure.sentence)

    def _describe_passing_factor(self, factor: Factor, passing: TrialConfig, is_known: bool) -> str:
        """The claim must hold on every whole input, whatever the other factors are."""
        experiment = self._experiment
        if factor == Factor.VALUE_ORDER and (isinstance(passing.value_order, int) or not is_known):
            return ""  # it is right only by chance, and perhaps not on the input that is shown
        reverted = self._finding.failing.copy_factor(factor, passing)
        holds_everywhere = self._holds_on_every_input(reverted) and (
            not experiment.has_cheap_trials(experiment.whole)
            or experiment.is_only_factor(factor, passing)
        )
        condition = passing.format_factor(factor)
        if not holds_everywhere:
            if is_known and experiment.is_right_under([reverted], self._selection):
                template = _("This small input gives the right rows when {condition}.")
                return template.format(condition=condition)
            return ""
        if factor != Factor.REDUCERS:
            template = _("It is right when {condition}, but Hadoop does not promise that.")
        elif passing.reducers == 1:
            template = _("It is right when {condition}, but real jobs use many.")
        else:
            template = _("It is right when {condition}, but that is luck.")
        return template.format(condition=condition)

    def _holds_on_every_input(self, config: TrialConfig) -> bool:
        return all(other.is_right_under([config], other.whole) for other in self._all_experiments)
