"""The Bloom-filter join: a reduce-side join whose mappers drop rows that cannot match.

Memory: 10 bits for each key of the build side in every task, and all rows of one key in the
reducer. Shuffle: the build side, the probe rows that match, and about 1% of those that do not.
"""

import hashlib
import struct
from collections.abc import Iterator
from functools import lru_cache
from itertools import compress

from mrteach.engine.context import Context
from mrteach.engine.job import BatchMapper, Job
from mrteach.formats.rows import Rows
from mrteach.formats.splits import Batch
from mrteach.joins.keys import JoinKey
from mrteach.joins.planner import JoinPlanner, check_memory_row_limit, read_values
from mrteach.joins.sides import LEFT, RIGHT
from mrteach.joins.strategies.reduce_side import create_buffering_reducer

_BITS_PER_KEY, _HASH_COUNT = 10, 7
_CACHED_KEY_COUNT = 2**18  # keys repeat, and hashing is slow


class BloomFilter:
    """A set that is small because it has false positives. It has no false negatives.

    >>> users = BloomFilter(2)
    >>> users.add("u001")
    >>> users.may_contain("u001"), users.may_contain("u999")
    (True, False)
    """

    def __init__(self, key_count: int) -> None:
        self.bits = bytearray(key_count * _BITS_PER_KEY // 8 + 1)

    def add(self, key: JoinKey | None) -> None:
        for index in self._compute_bit_indexes(key):
            self.bits[index // 8] |= 1 << index % 8

    def may_contain(self, key: JoinKey | None) -> bool:
        return all(self.bits[i // 8] & 1 << i % 8 for i in self._compute_bit_indexes(key))

    def update(self, other: BloomFilter) -> None:
        union = int.from_bytes(self.bits) | int.from_bytes(other.bits)
        self.bits[:] = union.to_bytes(len(self.bits))

    def _compute_bit_indexes(self, key: JoinKey | None) -> list[int]:
        digest = hashlib.blake2s(ascii(key).encode(), digest_size=4 * _HASH_COUNT).digest()
        bit_count = 8 * len(self.bits)
        return [number % bit_count for number in struct.unpack(f">{_HASH_COUNT}I", digest)]


def build_bloom_join_job(planner: JoinPlanner) -> tuple[Job, list[int]]:
    plan, statistics = planner.plan, planner.statistics
    check_memory_row_limit("bloom", statistics.get_largest_count(LEFT, RIGHT))
    # The filter drops probe rows, so the probe side must not keep its unmatched rows.
    build_side = min(
        RIGHT, LEFT, key=lambda side: (plan.keeps_unmatched[1 - side], statistics.row_counts[side])
    )
    build_keys = _build_filter(planner, build_side)

    class FilterRows(BatchMapper):
        def setup(self, context: Context) -> None:
            self.may_match = lru_cache(_CACHED_KEY_COUNT)(build_keys.may_contain)

        def map_batch(self, keys: object, rows: Rows, context: Context) -> Iterator[Batch]:
            if context.input != build_side:
                rows = list(compress(rows, map(self.may_match, plan.get_keys(context.input, rows))))
            yield plan.encode_rows(context.input, rows)

    return Job(FilterRows, create_buffering_reducer(plan), reducers=planner.reducers), [LEFT, RIGHT]


def _build_filter(planner: JoinPlanner, side: int) -> BloomFilter:
    """Run a job over the table of `side`. Each map task writes the filter of its own split."""
    plan, key_count = planner.plan, planner.statistics.distinct_counts[side]

    class AddKeys(BatchMapper):
        def setup(self, context: Context) -> None:
            self.filter = BloomFilter(key_count)
            self.add_key = lru_cache(_CACHED_KEY_COUNT)(self.filter.add)

        def map_batch(self, keys: object, rows: Rows, context: Context) -> Iterator[Batch]:
            for key in plan.get_keys(side, rows):
                self.add_key(key)
            return iter(())

        def cleanup(self, context: Context) -> None:
            context.write(None, self.filter)

    union = BloomFilter(key_count)
    for split_filter in read_values(planner.run_job(Job(AddKeys, reducers=0), [side])):
        union.update(split_filter)
    return union
