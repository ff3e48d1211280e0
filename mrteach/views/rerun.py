"""Run a result's job again, for the views that need more than its trace holds."""

import io
from contextlib import redirect_stdout
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

from mrteach.checker.comparison import compare
from mrteach.engine.job import Job
from mrteach.engine.task import RunOptions
from mrteach.errors import Error
from mrteach.i18n import _
from mrteach.runners.execution import reduce_gc_frequency
from mrteach.runners.result import Result
from mrteach.runners.run import run_with_options
from mrteach.runners.workflows import AnyJob
from mrteach.views.lineage import LineageGraph

MAX_RECORDS = 200_000  # of a run's input, and of its output
MAX_TRACED_PAIRS = 1_000_000  # of its mappers' and combiners' output


class FullLineage(NamedTuple):
    graph: LineageGraph
    warning: str = ""  # why `graph` is only a sample, or how it differs from the original run


# A full trace can take hundreds of megabytes, so only the latest is cached.
_latest_lineage: WeakKeyDictionary[Result, FullLineage] = WeakKeyDictionary()


def rerun_job(result: Result, job: AnyJob, options: RunOptions) -> Result:
    """What the job prints is discarded, because the first run has already shown it."""
    with redirect_stdout(io.StringIO()):
        return run_with_options(job, result.inputs, options)


def exceeds_record_limit(result: Result) -> bool:
    return any(
        max(step.counters["MAP_INPUT_RECORDS"], len(step.records)) > MAX_RECORDS
        for step in result.steps or [result]
    )


def build_full_lineage(result: Result) -> FullLineage:
    """The lineage of every record of one job. If its trace is a sample, the job is traced again."""
    if result.trace.complete:
        return FullLineage(LineageGraph(result.trace))
    if reason := _get_untraceable_reason(result):
        return FullLineage(LineageGraph(result.trace), reason)
    if result not in _latest_lineage:
        _latest_lineage.clear()
        try:
            _latest_lineage[result] = _trace_again(result)
        except Error as error:
            warning = _("The job was run again to trace every record, and it failed: {error}")
            return FullLineage(LineageGraph(result.trace), warning.format(error=error))
    return _latest_lineage[result]


def _get_untraceable_reason(result: Result) -> str:
    if not isinstance(result.job, Job):
        return _("This job ran in another program, which recorded only a sample of its records.")
    pair_count = result.counters["MAP_OUTPUT_RECORDS"] + result.counters["COMBINE_OUTPUT_RECORDS"]
    if exceeds_record_limit(result) or pair_count > MAX_TRACED_PAIRS:
        return _(
            "This run is too large to trace in full. The limits are {records:,} input or output"
            " records, and {pairs:,} pairs from the mappers and combiners."
        ).format(records=MAX_RECORDS, pairs=MAX_TRACED_PAIRS)
    return ""


def _trace_again(result: Result) -> FullLineage:
    with reduce_gc_frequency():
        traced = rerun_job(result, result.job, replace(result.options, trace_mode="all", workers=0))
        graph = LineageGraph(traced.trace)
        if traced.counters == result.counters and compare(traced, result).equal:
            return FullLineage(graph)
    warning = _(
        "The job was run again to trace every record, and its result was different."
        " This picture shows the second run."
    )
    return FullLineage(graph, warning)
