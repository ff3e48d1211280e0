"""The memory in which a map task's output waits until it is sorted and spilled."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Protocol

lazy import numpy as np

from mrteach.serialization.hashing import cache_hash_codes
from mrteach.serialization.key_order import SortKey
from mrteach.serialization.keys import Key
from mrteach.serialization.values import Serialized, estimate_batch_size
from mrteach.storage.blocks import BlockStore
from mrteach.storage.column_arrays import Array, Column, argsort_arrays, find_run_starts
from mrteach.storage.columns import unpack_column
from mrteach.storage.segments import PackedRecords, Segment
from mrteach.storage.sorting import Chunk, ValuesByKey, argsort_keys

BUFFER_BYTES = 100 * 2**20  # as objects; the counterpart of Hadoop's mapreduce.task.io.sort.mb
_PARTITIONER_BATCH = 2048  # keys; few enough to stay in the processor's cache
GROUPING_BUFFER_BYTES = 64 * 2**20
_DISTINCT_KEY_BYTES = 160  # a dict slot and a list


class Partitioner(Protocol):
    partition_count: int
    is_hash_partitioner: bool

    def get_partitions(self, keys: list[Key]) -> list[int]: ...


class MapOutputBuffer:
    """Packs records as they come, and sorts them into one segment for each partition."""

    def __init__(self) -> None:
        self._records = PackedRecords()

    @property
    def is_full(self) -> bool:
        # A spill makes several copies of the encoded bytes.
        return max(self._records.estimated_size, 4 * self._records.encoded_size) >= BUFFER_BYTES

    def add_records(self, keys: Sequence[Key], values: Sequence[Serialized]) -> None:
        self._records.add_records(keys, values)

    def sort_into_segments(
        self, partitioner: Partitioner, sort_key: SortKey, store: BlockStore
    ) -> Iterator[tuple[int, Segment]]:
        """Yield each non-empty partition with its sorted records, and empty the buffer."""
        records, self._records = self._records, PackedRecords()
        partitions, order = _argsort_records(records, partitioner, sort_key)
        start = 0
        while start < len(order):
            partition = partitions[order[start]]
            end = bisect_right(order, partition, start, key=partitions.__getitem__)
            yield partition, records.write_segment(order[start:end], store)
            start = end


def _argsort_records(
    records: PackedRecords, partitioner: Partitioner, sort_key: SortKey
) -> tuple[Sequence[int], Sequence[int]]:
    """Each record's partition, and the records' indexes sorted by partition and then by key."""
    if not sort_key and (arrays := records.key_column.get_sort_arrays()) is not None:
        return _argsort_with_numpy(records, partitioner, arrays)
    keys = records.unpack_keys()
    order = argsort_keys(keys, sort_key)
    if partitioner.partition_count == 1:
        return [0] * len(keys), order
    distinct_keys = list(dict.fromkeys(keys))
    partition_by_key = dict(
        zip(distinct_keys, partitioner.get_partitions(distinct_keys), strict=True)
    )
    partitions = list(map(partition_by_key.__getitem__, keys))
    return partitions, sorted(order, key=partitions.__getitem__)


def _argsort_with_numpy(
    records: PackedRecords, partitioner: Partitioner, key_arrays: list[Array]
) -> tuple[Sequence[int], Sequence[int]]:
    column, order = records.key_column, argsort_arrays(key_arrays, records.record_count)
    partitions = np.zeros(records.record_count, np.uint16)
    if partitioner.partition_count == 1:
        return partitions.data, order.data
    if partitioner.is_hash_partitioner and (codes := column.compute_hash_codes()) is not None:
        partitions[:] = (codes & 0x7FFFFFFF) % int(partitioner.partition_count)
    else:  # ask once for each distinct key
        starts = find_run_starts(key_arrays, order)
        answers = _partition_keys(column, order[starts], partitioner)
        partitions[order] = np.repeat(answers, np.diff(starts, append=len(order)))
    return partitions.data, order[np.argsort(partitions[order], kind="stable")].data


def _partition_keys(column: Column, indexes: Array, partitioner: Partitioner) -> list[int]:
    """A job's own partitioner usually hashes a key's first field, so numpy does that ahead."""
    first_field = column.get_first_field()
    codes = first_field.compute_hash_codes() if first_field else None
    partitions = []
    for start in range(0, len(indexes), _PARTITIONER_BATCH):
        batch = indexes[start : start + _PARTITIONER_BATCH]
        keys = unpack_column(column.take(batch.data))
        if codes is not None and type(keys[0][0]) is str:
            unsigned_codes = codes.view(np.uint32).take(batch, mode="clip").tolist()
            cache_hash_codes(zip(map(itemgetter(0), keys), unsigned_codes, strict=True))
        partitions += partitioner.get_partitions(keys)
    return partitions


class GroupingBuffer:
    """The buffer for a combiner. It collects values by key, and sorts only the distinct keys."""

    def __init__(self) -> None:
        self._values_by_key = ValuesByKey()
        self._estimated_size = 0

    @property
    def is_full(self) -> bool:
        return self._estimated_size >= GROUPING_BUFFER_BYTES

    @staticmethod
    def can_hold(segments: list[Segment]) -> bool:
        """A combiner's output is sorted in memory, so its input must fit there."""
        size = sum(s.loaded_block_size * len(s.blocks) for s in segments)
        return size <= GROUPING_BUFFER_BYTES

    def add_records(self, keys: Sequence[Key], values: Sequence[Serialized]) -> None:
        old_key_count = len(self._values_by_key)
        self._values_by_key.add_records(keys, values)
        if new_key_count := len(self._values_by_key) - old_key_count:
            key_size = _DISTINCT_KEY_BYTES + estimate_batch_size(keys) // len(keys)
            self._estimated_size += new_key_count * key_size
        self._estimated_size += estimate_batch_size(values)

    def sort_into_chunks(
        self, partitioner: Partitioner, sort_key: SortKey
    ) -> Iterator[tuple[int, Iterator[Chunk]]]:
        """Yield each non-empty partition with its sorted records, and empty the buffer."""
        chunks_by_partition = defaultdict(list)
        chunks = list(self._values_by_key.drain_sorted(sort_key))
        for partition in partitioner.get_partitions([key for key, _values in chunks])[::-1]:
            chunks_by_partition[partition].append(chunks.pop())
        self._estimated_size = 0
        for partition in sorted(chunks_by_partition):
            yield partition, reversed(chunks_by_partition.pop(partition))
