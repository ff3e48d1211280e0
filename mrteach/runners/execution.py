"""What every runner shares: the request that it gets, and how one task is executed."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from mrteach.engine.job import Job
from mrteach.engine.job_runner import AnyTask
from mrteach.engine.task import RunOptions, TaskResult
from mrteach.formats.committer import OutputPath
from mrteach.formats.inputs import IndexedInputs
from mrteach.formats.side_files import SideFileReaders
from mrteach.formats.splits import DEFAULT_SPLIT_SIZE
from mrteach.serialization.class_registry import ClassRegistry


@dataclass(frozen=True)
class RunRequest:
    """A job with its inputs and side files resolved."""

    job: Job
    inputs: IndexedInputs
    side_files: SideFileReaders
    classes: ClassRegistry
    options: RunOptions
    output: OutputPath | None

    @property
    def split_size(self) -> int:
        return int(self.options.split_size or DEFAULT_SPLIT_SIZE)


def create_class_registry(inputs: IndexedInputs) -> ClassRegistry:
    """A registry that knows the classes of every input that is an earlier job's output."""
    return ClassRegistry({**source.get_class_entries() for _, source in inputs})


def execute_task(task: AnyTask, job: Job, classes: ClassRegistry) -> TaskResult:
    with reduce_gc_frequency():
        return task.run(job, classes)


@contextmanager
def reduce_gc_frequency() -> Iterator[None]:
    """Python's garbage collector would traverse a million live records again and again."""
    thresholds = gc.get_threshold()
    gc.set_threshold(1_000_000, *thresholds[1:])
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
