"""Two jobs that measure the keys before a join.

The statistics job counts every key of both tables. It finds the keys that would explode, the hot
keys, and the *near misses*: keys that are equal only when folded. The fingerprint job reads one
table. If that table's keys are unique, which is usual, the other table need not be counted.
"""

import heapq
import zlib
from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from operator import eq
from typing import NamedTuple, Self

from mrteach.engine.context import Context
from mrteach.engine.job import BatchMapper, Job
from mrteach.formats.rows import Rows
from mrteach.formats.splits import Batch
from mrteach.joins.keys import JoinKey, fold_key, fold_keys
from mrteach.joins.plan import JoinPlan
from mrteach.joins.sides import LEFT, RIGHT

type KeyPair = tuple[JoinKey, JoinKey]  # a left key and a right key

NEAR_MISS_COUNTER = "POSSIBLE_NEAR_MISSES"
_MAX_BUFFERED_KEYS = 300_000
_FINGERPRINT_PRIME = 0x13C6EF372FE951  # 53 bits, which a float holds exactly
_TOP_KEY_COUNT = 16  # how many of its most frequent keys a bucket reports


class KeyCount(NamedTuple):
    key: JoinKey
    row_counts: tuple[int, int]  # by side


@dataclass
class KeyStatistics:
    """The keys of two tables. Missing keys are not counted."""

    row_counts: tuple[int, int] = (0, 0)  # by side
    distinct_counts: tuple[int, int] = (0, 0)
    # It includes each side's most frequent key, and the key that makes the most rows.
    top_keys: list[KeyCount] = field(default_factory=list)
    many_to_many_count: int = 0  # the output rows of keys that repeat on both sides
    near_miss_count: int = 0
    near_miss_examples: list[KeyPair] = field(default_factory=list)  # at most one
    has_number_formats: bool = False  # they are the cause of a near miss

    def __add__(self, other: KeyStatistics) -> KeyStatistics:
        def add_pairs(first: tuple[int, int], second: tuple[int, int]) -> tuple[int, int]:
            return first[LEFT] + second[LEFT], first[RIGHT] + second[RIGHT]

        return KeyStatistics(
            add_pairs(self.row_counts, other.row_counts),
            add_pairs(self.distinct_counts, other.distinct_counts),
            self.top_keys + other.top_keys,
            self.many_to_many_count + other.many_to_many_count,
            self.near_miss_count + other.near_miss_count,
            sorted(self.near_miss_examples + other.near_miss_examples)[:1],
            self.has_number_formats or other.has_number_formats,
        )

    def get_largest_count(self, *sides: int) -> int:
        """The most rows that one key has on these sides together."""
        counts = (sum(top.row_counts[side] for side in sides) for top in self.top_keys)
        return max(counts, default=0)


def build_statistics_job(plan: JoinPlan, bucket_count: int, reducers: int) -> Job:
    """Near misses share a bucket. The job writes one `KeyStatistics` for each bucket."""

    class CountKeys(BatchMapper):
        def setup(self, context: Context) -> None:
            self.counts: Counter[JoinKey] = Counter()

        def map_batch(self, keys: object, rows: Rows, context: Context) -> Iterator[Batch]:
            self.counts.update(filter(None, plan.get_keys(context.input, rows)))
            if len(self.counts) >= _MAX_BUFFERED_KEYS:
                self.cleanup(context)
            return iter(())

        def cleanup(self, context: Context) -> None:
            keys_by_bucket = defaultdict(list)
            for key in self.counts:
                digest = zlib.crc32(fold_key(key).encode("utf-8", "replace"))
                keys_by_bucket[digest % bucket_count].append(key)
            for bucket, keys in keys_by_bucket.items():
                context.write(bucket, (context.input, keys, list(map(self.counts.get, keys))))
            self.counts.clear()

    return Job(CountKeys, _summarize_bucket, reducers=reducers)


def _summarize_bucket(
    bucket: int, values: Iterator[tuple[int, list[JoinKey], list[int]]], context: Context
) -> None:
    left, right = totals = defaultdict[JoinKey, int](int), defaultdict[JoinKey, int](int)
    for side, keys, counts in values:
        side_totals = totals[side]
        for key, count in zip(keys, counts, strict=True):
            side_totals[key] += count
    products = {key: n * left[key] for key, n in right.items() if n > 1 and left.get(key, 0) > 1}
    top_keys = dict.fromkeys(
        key
        for counted in (left, right, products)
        for key in heapq.nlargest(_TOP_KEY_COUNT, counted, counted.__getitem__)
    )
    near_misses = {*_find_near_misses(left, right)}
    near_misses.update((first, second) for second, first in _find_near_misses(right, left))
    statistics = KeyStatistics(
        (sum(left.values()), sum(right.values())),
        (len(left), len(right)),
        [KeyCount(key, (left.get(key, 0), right.get(key, 0))) for key in top_keys],
        sum(products.values()),
        len(near_misses),
        sorted(near_misses)[:1],
        any(len({fold_key(key, fold_numbers=False) for key in pair}) > 1 for pair in near_misses),
    )
    context.write(None, statistics)


def _find_near_misses(own: Mapping[JoinKey, int], other: Mapping[JoinKey, int]) -> list[KeyPair]:
    unmatched = {fold_key(key): key for key in own if key not in other}
    if not unmatched:
        return []
    return [(unmatched[folded], key) for key in other if (folded := fold_key(key)) in unmatched]


@dataclass(frozen=True)
class UniqueKeys:
    """Proof that no two rows of `side` have the same folded key, in 8 bytes for each key."""

    side: int
    fingerprints: array[float]  # sorted

    @classmethod
    def from_batches(cls, side: int, batches: Iterable[bytes]) -> Self | None:
        """`batches` is the output of the fingerprint job. None if a key may repeat."""
        fingerprints = sorted(array("d", b"".join(batches)))
        has_repeats = any(map(eq, fingerprints, islice(fingerprints, 1, None), strict=False))
        return None if has_repeats else cls(side, array("d", fingerprints))

    def may_contain_any(self, keys: Sequence[JoinKey]) -> bool:
        """False proves that none of `keys` has a partner or a near miss in the table."""
        for fingerprint in _compute_fingerprints(keys):
            index = bisect_left(self.fingerprints, fingerprint)
            if index < len(self.fingerprints) and self.fingerprints[index] == fingerprint:
                return True
        return False


def build_fingerprint_job(plan: JoinPlan, side: int) -> Job:
    """Its only input is the table of `side`. It counts the keys as `KEYS`."""

    class HashKeys(BatchMapper):
        def setup(self, context: Context) -> None:
            self.fingerprints: list[float] = []

        def map_batch(self, keys: object, rows: Rows, context: Context) -> Iterator[Batch]:
            self.fingerprints += _compute_fingerprints([*filter(None, plan.get_keys(side, rows))])
            if len(self.fingerprints) >= _MAX_BUFFERED_KEYS:
                self.cleanup(context)
            return iter(())

        def cleanup(self, context: Context) -> None:
            # Sorted runs leave the driver only a merge.
            context.write(None, array("d", sorted(self.fingerprints)).tobytes())
            context.count("KEYS", len(self.fingerprints))
            self.fingerprints.clear()

    return Job(HashKeys, reducers=0)


def _compute_fingerprints(keys: Sequence[JoinKey]) -> list[float]:
    """Numbers that are the same in every process. A collision costs time, but never a row.

    They are floats, because Python sorts those much faster than large integers.
    """
    return [
        float(int.from_bytes(folded.encode("utf-8", "replace")) % _FINGERPRINT_PRIME)
        for folded in fold_keys(keys)
    ]
