"""`run` for a Java job: copy the inputs, run the program, and read its part files."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from mrteach.engine.job_runner import PHASE_MEMORY_BYTES
from mrteach.engine.task import RunOptions
from mrteach.errors import Error, TaskError, report_write_errors
from mrteach.formats.committer import (
    OutputPath,
    generate_temporary_path,
    stage_job_output,
)
from mrteach.formats.inputs import Inputs, resolve_inputs
from mrteach.formats.records import Records
from mrteach.formats.splits import UNLIMITED_SIZE
from mrteach.i18n import _
from mrteach.runners.java.input_files import write_inputs
from mrteach.runners.java.jvm import Jvm, borrow_jvm
from mrteach.runners.java.program import Program, ProgramRun, Variation, get_part_paths
from mrteach.runners.java.traces import build_trace
from mrteach.runners.result import Result
from mrteach.runners.streaming.output import LineRecords, write_part
from mrteach.runners.watchdog import ResourceLimits
from mrteach.serialization.class_registry import ClassRegistry
from mrteach.storage.blocks import BlockStore

if TYPE_CHECKING:
    from mrteach.runners.java.job import JavaJob

_OPTIMIZING_INPUT_BYTES = 32 * 2**20  # from here on, a new JVM with the full JIT is faster
_BLOCK_BYTES = 2**17


def run_java_job(
    job: JavaJob,
    inputs: Inputs,
    output: OutputPath | None,
    options: RunOptions,
    write_printed: Callable[[str], object],
    reducers: int = 1,
    timeout: float | None = None,
) -> Result:
    """`reducers` holds unless the driver sets its own number. Hadoop always reuses objects."""
    if options.spill_records is not None:
        raise Error(_("Only a Python job can run with spill_records=..."))
    sources = resolve_inputs(inputs, options.encoding)
    size = sum(split.size for _i, source in sources for split in source.get_splits(UNLIMITED_SIZE))
    variations = [_create_variation(options, reducers)]
    limits = ResourceLimits(float("inf"), timeout, UNLIMITED_SIZE) if timeout else None
    with (
        stage_job_output(output) as output_directory,
        Jvm(is_optimizing=True) if size >= _OPTIMIZING_INPUT_BYTES else borrow_jvm() as jvm,
    ):
        program = Program(job, jvm)
        if error := program.compile():
            raise error
        with program.run(partial(write_inputs, sources), variations, limits, True) as run:
            write_printed(run.printed)
            if run.exceeded_limit:
                message = _("The Java job did not finish in {timeout:g} seconds.")
                raise TaskError(message.format(timeout=timeout))
            if run.error:
                raise run.error
            result = _build_result(run, job, inputs, options)
            if output_directory:
                _move_part_files(run.part_files, output_directory)
    return result


def _create_variation(options: RunOptions, reducers: int) -> Variation:
    variation = Variation(
        split_size=min(options.split_size or 0, UNLIMITED_SIZE),
        reducers=reducers,
        combiner_passes=[options.combiner_passes],
    )
    if options.shuffle_seed is not None:
        return replace(variation, value_order="SHUFFLED", shuffle_seed=options.shuffle_seed % 2**63)
    return replace(variation, value_order="REVERSED") if options.reverse_values else variation


def _build_result(run: ProgramRun, job: JavaJob, inputs: Inputs, options: RunOptions) -> Result:
    options = replace(options, reuse_objects=True)
    outputs = [*(get_part_paths(step) for step in run.steps[:-1]), run.part_files]
    steps = [
        Result(read_part_files(paths), build_trace(step, run.input_indexes), job, inputs, options)
        for step, paths in zip(run.steps, outputs, strict=True)
    ]
    return replace(steps[-1], steps=tuple(steps)) if len(steps) > 1 else steps[0]


def read_part_files(paths: Mapping[str, Path]) -> Records:
    """A copy of the files' lines. What does not fit in memory goes to a temporary file."""
    directory = generate_temporary_path()
    store = BlockStore(directory, PHASE_MEMORY_BYTES)
    parts = {name: write_part(_read_blocks(path), store, None) for name, path in paths.items()}
    records = LineRecords(parts, ClassRegistry())
    records.own_directory(directory)
    return records


def _read_blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES) + file.readline():
            yield block if block.endswith(b"\n") else block + b"\n"


def _move_part_files(paths: Mapping[str, Path], directory: Path) -> None:
    with report_write_errors(directory):
        for name, path in paths.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            path.move(directory / name)
