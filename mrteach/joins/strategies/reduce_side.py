"""The reduce-side join: tag each row, shuffle it by its key, and pair the rows in the reducer.

Memory: all rows of one key, from both tables. If the smaller table's keys are unique, only the
rows that arrive before their partner. Shuffle: both tables.
"""

from collections.abc import Callable, Iterator
from itertools import chain

from mrteach.engine.context import Context
from mrteach.engine.job import BatchMapper, Job
from mrteach.formats.rows import Rows
from mrteach.formats.splits import Batch
from mrteach.joins.codecs import Value
from mrteach.joins.keys import JoinKey
from mrteach.joins.plan import JoinPlan
from mrteach.joins.planner import MAX_MEMORY_ROWS, JoinPlanner, check_memory_row_limit
from mrteach.joins.sides import LEFT, RIGHT
from mrteach.joins.statistics import NEAR_MISS_COUNTER, UniqueKeys

type JoinReducer = Callable[[JoinKey | None, Iterator[Value], Context], None]


def build_reduce_side_join_job(planner: JoinPlanner) -> tuple[Job, list[int]]:
    plan = planner.plan
    if unique_keys := planner.find_unique_keys(planner.smaller_side):
        # With the unique side as the first input, its row usually leads each group.
        input_sides = [unique_keys.side, 1 - unique_keys.side]
        reducer = _create_one_to_many_reducer(plan, unique_keys)
    else:
        check_memory_row_limit("reduce-side", planner.statistics.get_largest_count(LEFT, RIGHT))
        input_sides, reducer = [LEFT, RIGHT], create_buffering_reducer(plan)

    class TagRows(BatchMapper):
        def map_batch(self, keys: object, rows: Rows, context: Context) -> Iterator[Batch]:
            yield plan.encode_rows(input_sides[context.input], rows)

    return Job(TagRows, reducer, reducers=planner.reducers), input_sides


def create_buffering_reducer(plan: JoinPlan) -> JoinReducer:
    def reducer(key: JoinKey | None, values: Iterator[Value], context: Context) -> None:
        if key is None:  # a missing key matches nothing, not even another missing key
            for value in values:
                plan.write_unmatched(plan.codec.get_side(value), [value], context.write)
        else:
            left, right = plan.group_by_side(values)
            plan.write_group(RIGHT, right, left, context.write)

    return reducer


def _create_one_to_many_reducer(plan: JoinPlan, unique_keys: UniqueKeys) -> JoinReducer:
    build_side, probe_side = unique_keys.side, 1 - unique_keys.side
    get_side, reduce_buffering = plan.codec.get_side, create_buffering_reducer(plan)

    def reducer(key: JoinKey | None, values: Iterator[Value], context: Context) -> None:
        if key is None:
            reduce_buffering(key, values, context)
            return
        early: list[Value] = []  # probe values that arrived before their partner
        for value in values:
            if get_side(value) == build_side:  # there is no other, so the rest can stream
                probe = chain(early, values) if early else values
                plan.write_group(build_side, [value], probe, context.write)
                return
            if not early and not unique_keys.may_contain_any([key]):
                plan.write_unmatched(probe_side, chain([value], values), context.write)
                return
            early.append(value)
            if len(early) > MAX_MEMORY_ROWS:
                check_memory_row_limit("reduce-side", len(early) + sum(1 for _value in values))
        context.count(NEAR_MISS_COUNTER)
        plan.write_unmatched(probe_side, early, context.write)

    return reducer
