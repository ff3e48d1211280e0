"""The interface between the checker and whatever runs a job: Python, Java or Streaming scripts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, ClassVar, Literal, Self

from mrteach.checker.causes import Cause, CauseText
from mrteach.checker.dataset import Dataset
from mrteach.checker.trial_config import Factor, TrialConfig
from mrteach.errors import Error
from mrteach.formats.rows import Row
from mrteach.i18n import _
from mrteach.instrumentation.trace import Trace
from mrteach.serialization.class_registry import ClassRegistry
lazy from mrteach.checker.worker_pool import WorkerPool
lazy from mrteach.runners.watchdog import Limit, ResourceLimits

MAX_PRINTED_LENGTH = 4000  # characters


class JobLoadError(Error):
    """The job cannot be run at all. For example, it does not compile."""


@dataclass(frozen=True)
class JobProfile:
    """What must be known about a job in order to choose its trials."""

    reducers: int = 1  # 0 if it only maps
    has_stated_reducers: bool = False  # its author chose that number
    has_combiner: bool = False
    is_multi_step: bool = False  # then each step decides about its reducers and its combiner


@dataclass(frozen=True)
class Trial:
    """One run of a job."""

    dataset: Dataset
    config: TrialConfig
    limits: ResourceLimits
    max_rows: int  # later rows may be left out of the outcome
    is_traced: bool = False  # the outcome needs a trace
    is_exercise: bool = False  # then every side file is one of the dataset's files
    # What a step's own number of reducers means beside `config.reducers`, in a Chain or Driver:
    stated_reducers: Literal["minimum", "exact", "ignored"] = "minimum"


@dataclass
class StepSummary:
    """What one job of a trial cost, and what was observed in it."""

    reducer_records: list[int] = field(default_factory=list)  # for each reducer
    shuffled_bytes: int = 0
    has_combiner: bool = False
    has_one_stated_reducer: bool = False
    # The rest is filled only under `Transform.OBSERVE`.
    stub_role: str = ""  # "mapper", "combiner" or "reducer", if its code uses no argument
    has_empty_loop: bool = False  # some loop over the values always finds them exhausted
    max_rows_per_read: int = 0  # rows that a reducer wrote without reading a value in between


@dataclass
class Outcome:
    """The result of a trial. Rows hold plain data only, so no user code runs in the checker."""

    parts: list[list[Row]] = field(default_factory=list)  # the rows of each part file, in order
    error: Error | None = None
    exceeded_limit: Limit | None = None
    printed: str = ""
    trace: Trace | None = None  # of the last step
    steps: list[StepSummary] = field(default_factory=list)  # each job that was started
    step_traces: list[Trace] = field(default_factory=list)  # if there are several steps
    is_partitioner_error: bool = False
    has_side_effects: bool = False  # the job wrote a file, say
    failed_step: int | None = None  # the index of the step that raised `error`

    @property
    def rows(self) -> list[Row]:
        return self.parts[0] if len(self.parts) == 1 else list(chain.from_iterable(self.parts))

    @property
    def is_complete(self) -> bool:
        return self.error is None and self.exceeded_limit is None


@dataclass(frozen=True)
class Cure:
    """If a wrong job is right under `transform`, then `cause` is what was wrong.

    The rows of a right job never change under a transform that `is_neutral`. So such a transform
    finds the mistake even without expected rows.
    """

    transform: str
    cause: Cause
    sentence: str  # "It would be right if ..."
    is_neutral: bool = False
    sentence_without_expected: str = ""  # "The rows change if ...": no run may be called right


class Executor(ABC):
    """Runs the trials of one job. Each module in `executors/` names a subclass `EXECUTOR`."""

    job_type: ClassVar[Any]  # for `isinstance`
    factors: ClassVar[Collection[Factor]] = tuple(Factor)  # the others keep their default value
    transforms: ClassVar[Collection[str]] = ()  # the members of `Transform` that it implements
    extra_cures: ClassVar[Sequence[Cure]] = ()  # tried before the checker's own
    cause_texts: ClassVar[Mapping[Cause, CauseText]] = frozendict()  # instead of the usual ones
    fields_hint: ClassVar[str] = _("An output line is one row. Tabs separate its fields.")
    max_shrink_attempts: ClassVar[int] = 200  # a count and not a time, so that reports repeat
    has_cheap_trials: ClassVar[bool] = False  # then the diagnosis runs many more of them
    can_reproduce: ClassVar[bool] = False  # `run` and its options act exactly as a trial does
    default_timeout: ClassVar[float] = 3  # CPU seconds for one trial on a small input

    @classmethod
    @abstractmethod
    def serialize_job(cls, job: Any, classes: ClassRegistry) -> bytes:
        """All that another process needs in order to run `job`, the contents of files included."""

    @abstractmethod
    def __init__(self, payload: bytes, pool: WorkerPool) -> None:
        """`payload` comes from a student, so only a worker process may unpickle it."""

    @abstractmethod
    def inspect_job(self, dataset: Dataset) -> JobProfile:
        """Called once, before any trial. It may raise `JobLoadError`."""

    @abstractmethod
    def run_trial(self, trial: Trial) -> Outcome:
        """A failure of the job is part of the outcome, and is not raised."""

    def run_in_parallel(self, trials: Sequence[Trial]) -> list[Outcome | None]:
        """Run trials ahead of need, if that saves time. A trial that was not run gives None."""
        return [None] * len(trials)

    def discard_leftover_state(self, trial: Trial, is_right: Callable[[Outcome], bool]) -> str:  # noqa: B027
        """Undo what earlier runs left in the job's variables. Returns a note for a failed check."""
        return ""

    def close(self) -> None:  # noqa: B027 (an executor may have nothing to release)
        """Release processes and temporary files."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
