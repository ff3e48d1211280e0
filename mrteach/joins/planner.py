"""Measure as much of a join's keys as its strategy needs, and refuse a join that is too large."""

import logging
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from mrteach.engine.job import Job
from mrteach.errors import Error
from mrteach.formats.delimited.table import Table
from mrteach.formats.records import Records
from mrteach.formats.splits import UNLIMITED_SIZE
from mrteach.i18n import _
from mrteach.joins.plan import JoinPlan
from mrteach.joins.sides import LEFT, RIGHT
from mrteach.joins.statistics import (
    NEAR_MISS_COUNTER,
    KeyStatistics,
    UniqueKeys,
    build_fingerprint_job,
    build_statistics_job,
)
from mrteach.messages import format_value
from mrteach.runners.local import LARGE_INPUT_BYTES
from mrteach.runners.result import Result
from mrteach.runners.run import Spark, run

MAX_MEMORY_ROWS = 5_000_000
MIN_BYTES_FOR_FINGERPRINTS = LARGE_INPUT_BYTES  # below this, counting both tables is quick
_BUCKET_BYTES = 2**19  # of input, for each bucket of the statistics job


class JoinPlanner:
    """What a strategy may ask while it builds its job."""

    def __init__(
        self,
        plan: JoinPlan,
        sources: Sequence[Table | Records],
        *,
        reducers: int,
        max_rows: int,
        workers: int | None,
        spark: Spark | None,
    ) -> None:
        self.plan, self.sources, self.reducers, self.spark = plan, sources, reducers, spark
        self._max_rows, self._workers = max_rows, workers
        self._sizes = [
            sum(split.size for split in source.get_splits(UNLIMITED_SIZE)) for source in sources
        ]
        self._unique_keys: UniqueKeys | None = None

    @property
    def smaller_side(self) -> int:
        return LEFT if self._sizes[LEFT] < self._sizes[RIGHT] else RIGHT

    def find_unique_keys(self, side: int) -> UniqueKeys | None:
        """If `side` has unique keys, nothing can explode, so `statistics` is not needed.

        The strategy's job must then count `NEAR_MISS_COUNTER` if an unmatched key passes
        `may_contain_any`.
        """
        if sum(self._sizes) >= MIN_BYTES_FOR_FINGERPRINTS:
            job = build_fingerprint_job(self.plan, side)
            # Two or more splits start the workers together, and the join needs them next.
            split_size = min(4 * 2**20, max(2**19, self._sizes[side] // 2))
            result = self.run_job(job, [side], split_size)
            if result.counters["KEYS"] <= MAX_MEMORY_ROWS:
                self._unique_keys = UniqueKeys.from_batches(side, read_values(result))
        return self._unique_keys

    @cached_property
    def statistics(self) -> KeyStatistics:
        """The counts of both tables. It raises if the join would explode."""
        job = build_statistics_job(self.plan, 1 + sum(self._sizes) // _BUCKET_BYTES, self.reducers)
        statistics = sum(read_values(self.run_job(job, [LEFT, RIGHT])), KeyStatistics())
        if statistics.many_to_many_count > self._max_rows and not self.plan.is_filter:
            raise _create_explosion_error(statistics, self._max_rows)
        return statistics

    def run_job(self, job: Job, sides: list[int], split_size: int | None = None) -> Result:
        """Run a job that prepares the join, on the tables of `sides`."""
        inputs = [self.sources[side] for side in sides]
        return run(job, inputs, split_size=split_size, workers=self._workers, spark=self.spark)

    def report_near_misses(self, result: Result, table_names: Sequence[str]) -> list[str]:
        """The notes for the `result` of the join's job."""
        tasks = result.trace.maps + result.trace.reduces
        possible_count = sum([task.counters.pop(NEAR_MISS_COUNTER, 0) for task in tasks])
        if (self._unique_keys and not possible_count) or not self.statistics.near_miss_count:
            return []
        if self.statistics.has_number_formats:
            cause = _(
                "Note: {pairs} of keys did not match only because of letter case, spaces or how a"
                " number is written."
            )
        else:
            cause = _(
                "Note: {pairs} of keys did not match only because of letter case, spaces or"
                " leading zeros."
            )
        left_key, right_key = map(format_value, self.statistics.near_miss_examples[0])
        example = _("One example is {left_key} in {left} and {right_key} in {right}.").format(
            left_key=left_key, left=table_names[LEFT], right_key=right_key, right=table_names[RIGHT]
        )
        # Not format_count: its noun "pair" is translated as "key-value pair".
        count = self.statistics.near_miss_count
        pairs = _("1 pair") if count == 1 else _("{count:,} pairs").format(count=count)
        note = f"{cause.format(pairs=pairs)}\n{example}"
        logging.getLogger("mrteach").warning(note)  # also seen by those who only call .to_frame()
        return [note]


def read_values(result: Result) -> Iterator[Any]:
    return (value for _key, value in result.records)


def check_memory_row_limit(strategy: str, row_count: int) -> None:
    if row_count > MAX_MEMORY_ROWS:
        problem = _(
            "The {strategy} strategy would hold {count:,} rows in memory at once, and the limit is"
            " {limit:,}."
        ).format(strategy=strategy, count=row_count, limit=MAX_MEMORY_ROWS)
        if strategy != "secondary-sort":
            problem += " " + _("Use strategy='secondary-sort'.")
        raise Error(problem)


def _create_explosion_error(statistics: KeyStatistics, max_rows: int) -> Error:
    repeated = (top for top in statistics.top_keys if min(top.row_counts) > 1)
    key, (left, right) = max(repeated, key=lambda top: top.row_counts[LEFT] * top.row_counts[RIGHT])
    message = _(
        "The key {key} has {left:,} rows on the left and {right:,} on the right, which make"
        " {product:,} rows.\n"
        "Keys that repeat on both sides make {total:,} rows in all, and the limit is {limit:,}.\n"
        "Check that this is the right key column. If it is, set a larger max_rows."
    )
    return Error(
        message.format(
            key=format_value(key),
            left=left,
            right=right,
            product=left * right,
            total=statistics.many_to_many_count,
            limit=max_rows,
        )
    )
