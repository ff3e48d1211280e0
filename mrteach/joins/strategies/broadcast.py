"""The broadcast join: each process loads the build side, and looks up the probe side's rows in it.

Memory: the whole build side, in every process. Shuffle: nothing.
"""

from collections.abc import Iterator, Sequence
from operator import itemgetter

from mrteach.engine.context import Context
from mrteach.engine.job import BatchMapper, Job
from mrteach.formats.records import Records
from mrteach.formats.rows import Rows
from mrteach.formats.splits import UNLIMITED_SIZE, Batch, InputFormat, read_all_records
from mrteach.joins.codecs import Part, Value
from mrteach.joins.keys import JoinKey
from mrteach.joins.plan import JoinPlan
from mrteach.joins.planner import JoinPlanner, check_memory_row_limit
from mrteach.joins.sides import LEFT, RIGHT
from mrteach.joins.statistics import NEAR_MISS_COUNTER
from mrteach.serialization.class_registry import ClassRegistry

type Found = Part | list[Part] | None  # a key's only partner, all of its partners, or none

_MAX_UNMATCHED_KEYS = 100_000


def build_broadcast_join_job(planner: JoinPlanner) -> tuple[Job, list[int]]:
    plan = planner.plan
    # A side whose unmatched rows are kept must be the probe side.
    build_side = {"inner": planner.smaller_side, "right": LEFT}.get(plan.how, RIGHT)
    probe_side = 1 - build_side
    if not (unique_keys := planner.find_unique_keys(build_side)):
        check_memory_row_limit("broadcast", planner.statistics.row_counts[build_side])
    source = planner.sources[build_side]
    if planner.spark:  # an executor's Python cannot open the file itself
        source = Records.from_pairs("broadcast", read_all_records(source), "row")
    table = _HashTable()  # tasks that share a process load it only once

    class LookUpRows(BatchMapper):
        def setup(self, context: Context) -> None:
            if not table.is_loaded:
                table.load_rows(plan, build_side, source, has_unique_keys=bool(unique_keys))

        def map_batch(self, keys: object, rows: Rows, context: Context) -> Iterator[Batch]:
            join_keys, values = plan.encode_rows(probe_side, rows)
            joined = self.join_values(values, table.look_up_keys(join_keys))
            plan.codec.write_rows(joined, context.write)
            if len(table.unmatched_keys) > _MAX_UNMATCHED_KEYS:
                self.cleanup(context)
            return iter(())

        def join_values(self, values: Sequence[Value], found: Sequence[Found]) -> Iterator[Part]:
            get_part, is_left = plan.codec.part_getters[probe_side], probe_side == LEFT
            keeps_matched = plan.how != "anti"
            for value, partner in zip(values, found, strict=True):
                if partner is None:
                    if plan.keeps_unmatched[probe_side]:
                        yield plan.codec.pad_value(probe_side, value)
                elif type(partner) is list:
                    yield from self.join_values([value] * len(partner), partner)
                elif keeps_matched:
                    yield get_part(value) + partner if is_left else partner + get_part(value)

        def cleanup(self, context: Context) -> None:
            if unique_keys and unique_keys.may_contain_any([*filter(None, table.unmatched_keys)]):
                context.count(NEAR_MISS_COUNTER)
            table.unmatched_keys.clear()

    return Job(LookUpRows, reducers=0), [probe_side]


class _HashTable(dict[JoinKey | None, Found]):
    """The build side by key. A list for every key would cost memory and a cache miss per row."""

    def __init__(self) -> None:
        self.is_loaded = False
        self.unmatched_keys: set[JoinKey | None] = set()

    def __missing__(self, key: JoinKey | None) -> None:
        self.unmatched_keys.add(key)

    def look_up_keys(self, keys: Sequence[JoinKey | None]) -> Sequence[Found]:
        """Twice as fast as `map(self.get, keys)` on a table that exceeds the processor's cache.

        A str stores its hash. With that done first, the lookups form so short a loop that the
        processor waits for several cache misses at once.
        """
        if len(keys) < 2:  # itemgetter would give no tuple
            return [self[key] for key in keys]
        hash(keys := tuple(keys))
        found: Sequence[Found] = itemgetter(*keys)(self)
        return found

    def load_rows(
        self, plan: JoinPlan, side: int, source: InputFormat, *, has_unique_keys: bool
    ) -> None:
        self.clear()  # an earlier attempt may have failed halfway
        classes = ClassRegistry(source.get_class_entries())
        for split in source.get_splits(UNLIMITED_SIZE):
            for _keys, rows in split.read_batches(classes):
                keys, values = plan.encode_rows(side, rows)
                pairs = zip(keys, map(plan.codec.part_getters[side], values), strict=True)
                if has_unique_keys or plan.is_filter:  # a filter needs one partner at most
                    self.update(pairs)
                else:
                    self._add_repeatable_pairs(pairs)
        self.is_loaded = True

    def _add_repeatable_pairs(self, pairs: Iterator[tuple[JoinKey, Part]]) -> None:
        for key, part in pairs:
            if (earlier := self.get(key)) is None:
                self[key] = part
            elif type(earlier) is list:
                earlier.append(part)
            else:
                self[key] = [earlier, part]
