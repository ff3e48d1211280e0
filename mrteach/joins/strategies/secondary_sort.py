"""The secondary-sort join: the shuffle delivers the build side's rows first, and the others stream.

Memory: one key's rows of the build side. Shuffle: both tables.
"""

from collections.abc import Iterator
from itertools import chain, repeat
from operator import itemgetter

from mrteach.engine.context import Context
from mrteach.engine.job import BatchMapper, Job
from mrteach.engine.partitioner import hash_partition
from mrteach.formats.rows import Rows
from mrteach.formats.splits import Batch
from mrteach.joins.codecs import Value
from mrteach.joins.keys import JoinKey
from mrteach.joins.planner import JoinPlanner, check_memory_row_limit
from mrteach.joins.sides import LEFT, RIGHT
from mrteach.joins.statistics import NEAR_MISS_COUNTER

type RankedKey = tuple[JoinKey | None, int]

BUILD_RANK, PROBE_RANK = 0, 1


def build_secondary_sort_join_job(planner: JoinPlanner) -> tuple[Job, list[int]]:
    plan = planner.plan
    if unique_keys := planner.find_unique_keys(planner.smaller_side):
        build_side = unique_keys.side
    else:
        build_side = min(RIGHT, LEFT, key=planner.statistics.get_largest_count)
        check_memory_row_limit("secondary-sort", planner.statistics.get_largest_count(build_side))

    class RankRows(BatchMapper):
        def map_batch(self, keys: object, rows: Rows, context: Context) -> Iterator[Batch]:
            join_keys, values = plan.encode_rows(context.input, rows)
            rank = BUILD_RANK if context.input == build_side else PROBE_RANK
            yield list(zip(join_keys, repeat(rank))), values

    def reducer(first_key: RankedKey, values: Iterator[Value], context: Context) -> None:
        key = first_key[0]
        build: list[Value] = []
        for value in values:
            if plan.codec.get_side(value) != build_side:
                if not build and key and unique_keys and unique_keys.may_contain_any([key]):
                    context.count(NEAR_MISS_COUNTER)
                plan.write_group(build_side, build, chain([value], values), context.write)
                return
            if key is None:
                plan.write_unmatched(build_side, [value], context.write)
            else:
                build.append(value)
        plan.write_unmatched(build_side, build, context.write)

    def partitioner(key: RankedKey, reducers: int) -> int:
        return hash_partition(key[0], reducers)

    job = Job(
        RankRows,
        reducer,
        reducers=planner.reducers,
        partitioner=partitioner,
        group_by=itemgetter(0),
    )
    return job, [LEFT, RIGHT]
