"""The salted join: spread a hot key's rows over all reducers, and copy its partners to each.

Memory: all rows of one key and one salt. Shuffle: both tables, and the copies.
"""

from collections import Counter
from collections.abc import Iterator

from mrteach.engine.context import Context
from mrteach.engine.job import BatchMapper, Job
from mrteach.formats.rows import Rows
from mrteach.formats.splits import Batch
from mrteach.joins.codecs import Value
from mrteach.joins.keys import JoinKey
from mrteach.joins.planner import JoinPlanner, check_memory_row_limit
from mrteach.joins.sides import LEFT, RIGHT
from mrteach.joins.strategies.reduce_side import create_buffering_reducer

type SaltedKey = tuple[JoinKey | None, int]


def build_salted_join_job(planner: JoinPlanner) -> tuple[Job, list[int]]:
    plan, salt_count = planner.plan, planner.reducers
    largest_group = planner.statistics.get_largest_count(LEFT, RIGHT)
    check_memory_row_limit("salted", largest_group // salt_count)
    spread_sides, reduce_unsalted = _find_hot_keys(planner), create_buffering_reducer(plan)

    class SaltRows(BatchMapper):
        def setup(self, context: Context) -> None:
            self.spread_counts: Counter[JoinKey | None] = Counter()

        def map_batch(self, keys: object, rows: Rows, context: Context) -> Iterator[Batch]:
            for key, value in zip(*plan.encode_rows(context.input, rows), strict=True):
                if key is not None and key not in spread_sides:
                    context.write((key, 0), value)
                elif key is not None and spread_sides[key] != context.input:
                    for salt in range(salt_count):
                        context.write((key, salt), value)
                else:  # missing keys are spread too
                    self.spread_counts[key] += 1
                    context.write((key, self.spread_counts[key] % salt_count), value)
            return iter(())

    def reducer(salted_key: SaltedKey, values: Iterator[Value], context: Context) -> None:
        key = salted_key[0]
        if key is None or key not in spread_sides:
            reduce_unsalted(key, values, context)
            return
        by_side = plan.group_by_side(values)
        if by_side[spread_sides[key]]:  # a copy that meets no row has its partners in other salts
            plan.write_group(RIGHT, by_side[RIGHT], by_side[LEFT], context.write)

    return Job(SaltRows, reducer, reducers=planner.reducers), [LEFT, RIGHT]


def _find_hot_keys(planner: JoinPlanner) -> dict[JoinKey, int]:
    """The keys that would fill a quarter of a reducer, each with the side to spread."""
    statistics, spread_sides = planner.statistics, {}
    threshold = max(2, sum(statistics.row_counts) / planner.reducers / 4)
    for key, counts in statistics.top_keys:
        side = LEFT if planner.plan.is_filter or counts[LEFT] >= counts[RIGHT] else RIGHT
        if counts[side] >= threshold:
            spread_sides[key] = side
    return spread_sides
