"""Name the cause of a wrong result, by experiments alone.

1. Repeat a run with other seeds. If the rows differ, no other experiment can be trusted.
2. Find the simplest kinds of key on which the job fails.
3. If it passes there under some config, revert factors until only the necessary ones remain.
4. If it passes under none, try the cures. If none helps, test the kind of key.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from mrteach.checker.causes import Cause
from mrteach.checker.dataset import Selection
from mrteach.checker.executor import Cure, Outcome
from mrteach.checker.experiment import LARGE_RECORD_COUNT, Experiment, TrialTimeout
from mrteach.checker.finding import Finding
from mrteach.checker.key_diagnosis import diagnose_key_kind
from mrteach.checker.key_groups import KeyKind, merge_selections
from mrteach.checker.shrinker import shrink_input
from mrteach.checker.trial_config import Factor, Transform, TrialConfig
from mrteach.errors import TaskError
from mrteach.i18n import _

_REPLAY_CURE = Cure(
    Transform.REPLAY_VALUES,
    Cause.SECOND_PASS,
    _("It would be right if the values could be read again."),
    sentence_without_expected=_("The rows would change if the values could be read again."),
)
_CURES = (
    _REPLAY_CURE,
    Cure(
        Transform.REPARTITION,
        Cause.PARTITIONING,
        _("It would be right if all keys of a group went to one reducer."),
    ),
    Cure(
        Transform.REGROUP,
        Cause.PARTITIONING,
        _("It would be right if all keys with the same first field shared one reduce call."),
    ),
    Cure(
        Transform.GROUP_AS_PARTITIONED,
        Cause.PARTITIONING,
        _("It would be right if the keys were grouped as your partitioner sees them."),
    ),
    Cure(
        Transform.ISOLATE_KEYS,
        Cause.TASK_STATE,
        _("It would be right if the reducer forgot everything after each key."),
    ),
    Cure(
        Transform.REVERSE_GROUPS,
        Cause.VALUE_ORDER,
        _("It would be right if the sort put each group in the opposite order."),
    ),
    Cure(
        Transform.SORT_VALUES,
        Cause.VALUE_ORDER,
        _("It would be right if the values arrived sorted, but Hadoop sorts only keys."),
    ),
    Cure(
        Transform.SORT_VALUES_DESCENDING,
        Cause.VALUE_ORDER,
        _("It would be right if the largest value arrived first, but Hadoop sorts only keys."),
    ),
)
_CAUSES_THAT_IMPLY_ORDER = {Cause.SECOND_PASS, Cause.COMBINER, Cause.TASK_STATE, Cause.LAST_KEY}
_REDUCED_RECORD_COUNT = 200
_MAX_TRANSFORMED_STEPS = 4


def diagnose(experiment: Experiment) -> Finding | None:
    """None if the job is right under all configs."""
    try:
        finding = _Diagnosis(experiment).run()
        return finding and _locate_step(experiment, finding)
    except TrialTimeout as timeout:
        return Finding([Cause.TIMEOUT], timeout.selection, timeout.config)


class _Diagnosis:
    def __init__(self, experiment: Experiment) -> None:
        self._experiment = experiment
        self._whole, self._configs = experiment.whole, experiment.configs
        self._passes = experiment.passes

    def run(self) -> Finding | None:
        experiment, whole, configs = self._experiment, self._whole, self._configs
        if len(whole) > LARGE_RECORD_COUNT:  # the configs that vary most fail soonest
            configs = [configs[0], *sorted(configs[1:], key=self._count_factors, reverse=True)]
        if not experiment.has_expected_rows:
            outcomes = ((config, experiment.get_outcome(config, whole)) for config in self._configs)
            experiment.reference = next((c for c, outcome in outcomes if outcome.is_complete), None)
        failing = next(experiment.iterate_failures(configs, whole), None)
        if failing is None:
            if experiment.has_expected_rows:
                return None
            return self._find_stub(whole) or self._find_silent_mistake()

        scope = self._reduce_large_input(failing)
        if finding := self._find_stub(scope) or self._find_nondeterminism(configs[0], scope):
            return finding
        if not experiment.has_expected_rows and (finding := self._find_silent_mistake()):
            return finding
        for selection in self._iterate_stages(scope):
            if not experiment.passes_all(self._configs, selection):
                return self._diagnose_selection(selection)
        # The failure did not repeat on a smaller input, so the whole input must show it.
        return self._diagnose_selection(whole)

    def _count_factors(self, config: TrialConfig) -> int:
        return len(config.find_differences(TrialConfig()))

    def _supports(self, transform: str) -> bool:
        executor = self._experiment.executor
        return transform in executor.transforms or any(
            cure.transform == transform for cure in executor.extra_cures
        )

    def _reduce_large_input(self, failing: TrialConfig) -> Selection:
        experiment, whole = self._experiment, self._whole
        if len(whole) <= LARGE_RECORD_COUNT:
            return whole
        if experiment.has_expected_rows and self._passes(self._configs[0], whole):
            experiment.reference = self._configs[0]
        finding = Finding([Cause.WRONG_ROWS], whole, failing)
        return shrink_input(experiment, finding, _REDUCED_RECORD_COUNT)

    def _iterate_stages(self, scope: Selection) -> Iterator[Selection]:
        """Growing parts of `scope`: the ordinary keys, and then one more kind of key each time."""
        groups_by_kind = self._experiment.problem.key_groups.split_by_kind(scope)
        included: list[Selection] = []
        for kind, groups in groups_by_kind.items():
            included += groups
            if kind == KeyKind.ONE_TO_ONE and KeyKind.MANY_TO_ONE in groups_by_kind:
                continue  # a wrong job is too easily right by luck on one-to-one keys
            selection = merge_selections(included)
            if len(selection) < len(scope) and self._experiment.get_expected(selection) is not None:
                yield selection
        yield scope

    def _find_stub(self, selection: Selection) -> Finding | None:
        experiment, config = self._experiment, self._experiment.plain_config
        if not self._supports(Transform.OBSERVE):
            return None
        outcome = self._observe(selection)
        error = outcome.error
        if isinstance(error, TaskError) and error.exception_name == "NotImplementedError":
            return Finding([Cause.NOT_ATTEMPTED], selection, config)
        if error or outcome.rows:
            return None
        for step_index, step in enumerate(outcome.steps):
            if step.stub_role and not experiment.get_outcome(config, self._whole).rows:
                finding = Finding(
                    [Cause.NOT_ATTEMPTED], selection, config, stub_role=step.stub_role
                )
                return replace(finding, step_index=step_index)
        return None

    def _observe(self, selection: Selection) -> Outcome:
        config = replace(self._experiment.plain_config, transform=Transform.OBSERVE)
        return self._experiment.get_outcome(config, selection)

    def _find_silent_mistake(self) -> Finding | None:
        """Some mistakes give the same wrong rows under every config, so they are searched for."""
        experiment, whole, config = self._experiment, self._whole, self._experiment.plain_config
        cures = [cure for cure in experiment.executor.extra_cures if cure.is_neutral]
        can_replay = self._supports(Transform.OBSERVE) and self._supports(Transform.REPLAY_VALUES)
        if can_replay and any(step.has_empty_loop for step in self._observe(whole).steps):
            cures.append(_REPLAY_CURE)
        for cure in cures:
            cured = replace(config, transform=cure.transform)
            plain_outcome, cured_outcome = (
                experiment.get_outcome(c, whole) for c in (config, cured)
            )
            if cured_outcome.is_complete and not experiment.have_same_result(
                plain_outcome, cured_outcome
            ):
                experiment.reference = cured
                return Finding([cure.cause], whole, config, cured, cure)
        return None

    def _create_replicas(self, config: TrialConfig, selection: Selection) -> list[TrialConfig]:
        """The same config with other seeds. The first has the other hash seed."""
        count = 5 if self._experiment.has_cheap_trials(selection) else 1
        return [replace(config, seed=config.seed + 101 + index) for index in range(count)]

    def _find_nondeterminism(self, config: TrialConfig, selection: Selection) -> Finding | None:
        experiment = self._experiment
        outcome = experiment.get_outcome(config, selection)
        replicas = self._create_replicas(config, selection)
        experiment.prefetch_all(replicas, selection)
        for replica in replicas:
            if not experiment.have_same_result(outcome, experiment.get_outcome(replica, selection)):
                if not experiment.has_expected_rows:
                    experiment.reference = config if outcome.is_complete else replica
                if self._passes(config, selection):
                    config, replica = replica, config
                return Finding([Cause.NONDETERMINISTIC], selection, config, replica)
        return None

    def _diagnose_selection(self, selection: Selection) -> Finding:
        experiment = self._experiment
        candidates = self._keep_promising([*self._configs, experiment.plain_config], selection)
        passing = next((config for config in candidates if self._passes(config, selection)), None)
        if passing is None:
            finding = self._diagnose_constant_failure(selection)
        else:
            finding = self._diagnose_factors(selection, passing)
        kinds = experiment.problem.key_groups.split_by_kind(selection)
        if (
            finding.causes == [Cause.TASK_STATE]
            and max(kinds, default=None) == KeyKind.UNMATCHED
            and diagnose_key_kind(experiment, finding.failing, selection)
        ):
            finding.causes.append(Cause.UNMATCHED_ROWS)  # such a row took an earlier key's data
        return finding

    def _keep_promising(
        self, configs: Sequence[TrialConfig], selection: Selection
    ) -> Iterator[TrialConfig]:
        """On a large input, skip each config that changes nothing on a sample of it."""
        experiment, baseline = self._experiment, self._configs[0]
        if len(selection) <= LARGE_RECORD_COUNT:
            yield from experiment.prefetch(configs, selection)
            return
        groups = experiment.problem.key_groups.split_by_key(selection)
        step = len(selection) // LARGE_RECORD_COUNT + 1
        sample = merge_selections(groups[::step]) if len(groups) > step else selection[::step]
        outcome = experiment.get_outcome(baseline, sample)
        for config in configs:
            if config in (baseline, experiment.plain_config) or not experiment.have_same_result(
                outcome, experiment.get_outcome(config, sample)
            ):
                yield config

    def _diagnose_factors(self, selection: Selection, passing: TrialConfig) -> Finding:
        experiment = self._experiment
        for factor in passing.find_differences(self._configs[0]):  # keep only what it needs to pass
            if self._passes(simpler := passing.copy_factor(factor, self._configs[0]), selection):
                passing = simpler
        failures = experiment.iterate_failures(self._configs, selection)
        findings: dict[Cause, Finding] = {}
        for failing in islice(failures, None if experiment.has_cheap_trials(selection) else 1):
            failing = self._minimize_failing_config(failing, passing, selection)
            finding = self._explain_difference(selection, failing, passing)
            findings.setdefault(finding.cause, finding)
            factors = [f for f in failing.find_differences(passing) if f != Factor.SEED]
            if factors and experiment.is_only_factor(factors[-1], passing):
                break
        if Cause.NONDETERMINISTIC in findings and Cause.PARTITIONING not in findings:
            return findings[Cause.NONDETERMINISTIC]
        if _CAUSES_THAT_IMPLY_ORDER.intersection(findings):
            findings.pop(Cause.VALUE_ORDER, None)
        causes = sorted(findings, key=list(Cause).index)
        return replace(findings[causes[0]], causes=causes)

    def _minimize_failing_config(
        self, failing: TrialConfig, passing: TrialConfig, selection: Selection
    ) -> TrialConfig:
        """Afterwards, reverting any one factor to its value in `passing` makes the job pass."""
        previous = None
        while failing != previous:  # one factor may matter only while another one is set
            previous = failing
            for factor in failing.find_differences(passing):
                candidate = failing.copy_factor(factor, passing)
                if not self._passes(candidate, selection):
                    failing = candidate
        return failing

    def _explain_difference(
        self, selection: Selection, failing: TrialConfig, passing: TrialConfig
    ) -> Finding:
        experiment = self._experiment
        factors = set(failing.find_differences(passing))
        finding = Finding([], selection, failing, passing)
        if experiment.get_outcome(failing, selection).is_partitioner_error:
            return replace(finding, causes=[Cause.CRASH])
        verdict = experiment.judge(failing, selection)
        if verdict in (Cause.WRONG_ORDER, Cause.WRONG_PARTITION) and Factor.REDUCERS in factors:
            return replace(finding, causes=[verdict])
        if failing.reducers > 1 and self._find_cured_config(
            failing, Transform.REPARTITION, selection
        ):
            return replace(finding, causes=[Cause.PARTITIONING])

        replicas = {c: self._create_replicas(c, selection) for c in (passing, failing)}
        experiment.prefetch_all([*replicas[passing], *replicas[failing]], selection)
        for config in (passing, failing):  # a factor is a cause only if chance is not
            for replica in replicas[config]:
                if self._passes(replica, selection) != (config == passing):
                    pair = (replica, config) if config == passing else (config, replica)
                    return Finding([Cause.NONDETERMINISTIC], selection, *pair)
        if not factors - {Factor.SEED} or (
            Factor.ISOLATE_TASKS in factors
            and self._find_cured_config(failing, Transform.SHARE_HASH_SEED, selection)
        ):
            return replace(finding, causes=[Cause.NONDETERMINISTIC])

        if Factor.REUSE_OBJECTS in factors:
            return replace(finding, causes=[Cause.OBJECT_REUSE])
        for cure in (*experiment.executor.extra_cures, _REPLAY_CURE):
            if cured := self._find_cured_config(failing, cure.transform, selection):
                return Finding([cure.cause], selection, failing, cured, cure)
        if Factor.COMBINER_PASSES in factors or (
            failing.combiner_passes and self._agree_under(finding, combiner_passes=0)
        ):
            return replace(finding, causes=[Cause.COMBINER])
        return self._separate_order_from_state(finding, factors - {Factor.SEED})

    def _separate_order_from_state(self, finding: Finding, factors: set[Factor]) -> Finding:
        """Splits and an earlier step's reducers can decide the order of values, too."""
        experiment, failing, selection = self._experiment, finding.failing, finding.selection
        is_multi_step = experiment.profile.is_multi_step
        is_order_decisive = factors == {Factor.VALUE_ORDER} or (
            (Factor.VALUE_ORDER in factors or is_multi_step)
            and self._supports(Transform.SORT_VALUES)
            and self._agree_under(finding, transform=Transform.SORT_VALUES)
        )
        if (
            is_order_decisive
            and failing.reducers > 0
            and not self._find_cured_config(failing, Transform.ISOLATE_KEYS, selection)
        ):
            return replace(finding, causes=[Cause.VALUE_ORDER])
        # In one job, nothing else is left that could make tasks matter. A driver, however, may
        # also look at the order of a result's records.
        is_state_shown = (
            not is_multi_step
            or Factor.ISOLATE_TASKS in factors
            or self._agree_under(finding, transform=Transform.ISOLATE_KEYS)
        )
        return replace(finding, causes=[Cause.TASK_STATE], is_unexplained=not is_state_shown)

    def _agree_under(self, finding: Finding, **changes: Any) -> bool:
        """True if `changes` remove the difference between the finding's two configs."""
        assert finding.passing
        first, second = (
            self._experiment.get_outcome(replace(config, **changes), finding.selection)
            for config in (finding.failing, finding.passing)
        )
        return self._experiment.have_same_result(first, second) and (
            first.is_complete or "combiner_passes" in changes
        )

    def _iterate_transformed(self, config: TrialConfig, transform: str) -> Iterator[TrialConfig]:
        """`config` with `transform` in all steps, and then in each single step."""
        if self._supports(transform):
            yield (transformed := replace(config, transform=transform))
            step_count = self._experiment.get_step_count()
            for index in range(min(step_count, _MAX_TRANSFORMED_STEPS) if step_count > 1 else 0):
                yield replace(config, step_override=(range(index, index + 1), transformed))

    def _find_cured_config(
        self, config: TrialConfig, transform: str, selection: Selection
    ) -> TrialConfig | None:
        """The cure must hold for other seeds too, and for other numbers of reducers."""
        configs = [config, *self._create_replicas(config, selection)]
        if transform == Transform.REPARTITION and not self._experiment.is_reducer_count_fixed:
            configs = [replace(c, reducers=c.reducers + i) for i, c in enumerate(configs)]
        variants = zip(*(self._iterate_transformed(c, transform) for c in configs), strict=False)
        return next((v[0] for v in variants if self._experiment.passes_all(v, selection)), None)

    def _diagnose_constant_failure(self, selection: Selection) -> Finding:
        """The job fails under every config."""
        experiment = self._experiment
        configs = list(dict.fromkeys([experiment.plain_config, self._configs[0]]))
        shown = next(
            (c for c in configs if experiment.judge(c, selection) != Cause.CRASH), configs[0]
        )
        verdict = experiment.judge(shown, selection)
        assert verdict
        if experiment.problem.get_expected(selection) is not None:
            for cure in (*experiment.executor.extra_cures, *_CURES):
                if verdict == Cause.WRONG_PARTITION or (
                    verdict == Cause.WRONG_ORDER and cure.cause != Cause.VALUE_ORDER
                ):
                    continue
                for config in configs:
                    transformed = list(self._iterate_transformed(config, cure.transform))
                    for cured in self._keep_promising(transformed, selection):
                        if self._passes(cured, selection):
                            return Finding([cure.cause], selection, config, cured, cure)
        is_about_rows = verdict in (Cause.WRONG_ROWS, Cause.CRASH)
        finding = diagnose_key_kind(experiment, shown, selection) if is_about_rows else None
        return finding or Finding([verdict], selection, shown)


def _locate_step(experiment: Experiment, finding: Finding) -> Finding:
    """In a job of several steps, find the first one in which the difference matters."""
    failing, passing, selection = finding.failing, finding.passing, finding.selection
    if not experiment.profile.is_multi_step:
        return replace(finding, step_index=None)
    if passing is None:
        return finding
    if passing.step_override:
        return replace(finding, step_index=passing.step_override[0].start)
    if experiment.passes(passing, selection):
        for index in range(min(experiment.get_step_count(), 30)):
            mixed = replace(passing, step_override=(range(index + 1), failing))
            if not experiment.passes(mixed, selection):
                return replace(finding, step_index=index)
    return finding
