"""A fast path for a reducer's input: from segments to lines, with no Python object for each record.

A script needs bytes, not keys and values. Making and freeing those objects would cost as much as
the script itself. The order equals that of `storage/merger.py`.
"""

import heapq
import marshal
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple, Self

lazy import numpy as np

from mrteach.storage.blocks import read_block
from mrteach.storage.column_arrays import Array, argsort_arrays, build_column, find_run_starts
from mrteach.storage.columns import (
    SEPARATOR,
    Batch,
    Packed,
    pack_column,
    unpack_column,
    unpack_columns,
)
from mrteach.storage.merger import MERGE_BYTES
from mrteach.storage.segments import Segment

BLOCKS_PER_RANGE = 32  # few enough to stay in the processor's cache
_MAX_MEAN_LINE_LENGTH = 160  # longer lines are copied faster as objects


class _Block(NamedTuple):
    """Sorted records of one segment. Keys and values are strings."""

    first_key: str
    segment_index: int
    keys: Packed
    values: Packed

    @classmethod
    def create(cls, segment_index: int, keys: Packed, values: Packed) -> Self:
        first_key = keys.partition(SEPARATOR)[0] if type(keys) is str else keys[0]
        return cls(first_key, segment_index, keys, values)

    def cut_at(self, following: _Block) -> tuple[_Block | None, _Block | None]:
        """The records that sort before all of `following`, and the others."""
        last_key = self.keys.rpartition(SEPARATOR)[2] if type(self.keys) is str else self.keys[-1]
        if (last_key, self.segment_index) <= following[:2]:
            return self, None
        keys, values = unpack_column(self.keys), unpack_column(self.values)
        bisect = bisect_right if self.segment_index <= following.segment_index else bisect_left
        if not (count := bisect(keys, following.first_key)):
            return None, self
        before, after = (
            self.create(self.segment_index, pack_column(keys[part]), pack_column(values[part]))
            for part in (slice(count), slice(count, None))
        )
        return before, after


class SortedLines(NamedTuple):
    data: bytes
    group_starts: Array  # line indexes
    group_sizes: Array
    line_ends: Array
    key_lengths: Array

    def get_key(self, group_index: int) -> str:
        line_index = self.group_starts[group_index]
        start = self.line_ends[line_index - 1] if line_index else 0
        key = self.data[start : start + self.key_lengths[line_index]]
        return key.decode("utf-8", "surrogateescape")


class KeyRange:
    """All records between two keys, not yet sorted."""

    def __init__(self, blocks: list[_Block]) -> None:
        blocks = sorted(blocks, key=attrgetter("segment_index"))
        self._keys, self._values = [b.keys for b in blocks], [b.values for b in blocks]

    def unpack(self) -> Batch:
        return unpack_columns(self._keys), unpack_columns(self._values)

    def sort_into_lines(self) -> SortedLines | None:
        """A tab stands between key and value. None if the fast path does not apply."""
        if set(map(type, self._keys + self._values)) != {str}:
            return None
        text = SEPARATOR.join([*self._keys, *self._values, ""])
        data = np.frombuffer(bytearray(text, "utf-8", "surrogateescape"), np.uint8)
        ends = np.flatnonzero(data == 0)  # of each key, and then of each value
        count = len(ends) // 2
        if len(data) > count * _MAX_MEAN_LINE_LENGTH:
            return None
        if (sort_arrays := build_column(self._keys, count).get_sort_arrays()) is None:
            return None
        order = argsort_arrays(sort_arrays, count)
        data[ends[:count]], data[ends[count:]] = ord("\t"), ord("\n")
        fields = np.stack([order, order + count], axis=1).ravel()  # in the order of the output
        lengths = np.diff(ends, prepend=-1)[fields]
        output_ends = np.cumsum(lengths)
        sources = np.repeat(ends[fields] + 1 - output_ends, lengths)
        sources += np.arange(len(data))
        starts = find_run_starts(sort_arrays, order)
        sizes = np.diff(starts, append=count)
        lines = data.take(sources).tobytes()
        return SortedLines(lines, starts, sizes, output_ends[1::2], lengths[::2] - 1)


def can_merge_at_once(segments: list[Segment]) -> bool:
    return sum(segment.loaded_block_size for segment in segments) <= MERGE_BYTES // 4


def read_key_ranges(segments: list[Segment]) -> Iterator[KeyRange]:
    """Each range sorts before the next. Blocks are loaded in the order of their first keys."""

    def load_blocks(index: int, segment: Segment) -> Iterator[_Block]:
        for block in segment.blocks:
            yield _Block.create(index, *marshal.loads(read_block(block)))

    loaded: list[_Block] = []
    readers = [load_blocks(index, segment) for index, segment in enumerate(segments)]
    for following in heapq.merge(*readers, key=attrgetter("first_key")):
        if len(loaded) >= BLOCKS_PER_RANGE + 3 * len(segments):
            halves = [block.cut_at(following) for block in loaded]
            yield KeyRange([before for before, _after in halves if before])
            loaded = [after for _before, after in halves if after]
        loaded.append(following)
    if loaded:
        yield KeyRange(loaded)
