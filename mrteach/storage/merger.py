"""Merge sorted segments in bounded memory. Equal keys keep the order of their segments.

Python is slow at taking one record at a time, so each step takes a slice from every segment.
"""

import heapq
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import partial
from itertools import chain, starmap

from mrteach.serialization.key_order import SortKey
from mrteach.serialization.keys import Key
from mrteach.serialization.values import Serializer
from mrteach.storage.blocks import BlockStore, load_batch
from mrteach.storage.columns import Batch
from mrteach.storage.segments import Segment, write_chunks
from mrteach.storage.sorting import Chunk, sort_into_chunks

MERGE_BYTES = 64 * 2**20  # for one loaded block of every segment in a pass

type _Boundary = tuple[Key, int]  # the sort key of a segment's last loaded record, and its index


def merge_segments(
    segments: list[Segment],
    sort_key: SortKey,
    store: BlockStore,
    serializer: Serializer | None = None,
) -> Iterator[Chunk]:
    """With a `serializer`, the values come deserialized.

    Too many segments for one pass are first merged into longer ones, in `store`.
    """
    while len(passes := _plan_merge_passes(segments)) > 1:
        segments = [write_chunks(_merge_once(inputs, sort_key), store) for inputs in passes]
    return _merge_once(segments, sort_key, serializer)


def _plan_merge_passes(segments: list[Segment]) -> list[list[Segment]]:
    """Runs of adjacent segments whose loaded blocks fit in `MERGE_BYTES`."""
    passes: list[list[Segment]] = [[]]
    size = 0
    for segment in segments:
        if size + segment.loaded_block_size > MERGE_BYTES and len(passes[-1]) > 1:
            passes.append([])
            size = 0
        passes[-1].append(segment)
        size += segment.loaded_block_size
    return passes


def _merge_once(
    segments: list[Segment], sort_key: SortKey, serializer: Serializer | None = None
) -> Iterator[Chunk]:
    batches = _read_key_ranges(segments, sort_key, serializer)
    # Unlike a generator, starmap frees each batch at once, while it is in the processor's cache.
    return chain.from_iterable(starmap(partial(sort_into_chunks, sort_key=sort_key), batches))


def _read_key_ranges(
    segments: list[Segment], sort_key: SortKey, serializer: Serializer | None
) -> Iterator[Batch]:
    """Batches that are unsorted inside, but each of which sorts before the next."""
    readers = [
        map(partial(load_batch, serializer=serializer), segment.blocks) for segment in segments
    ]
    loaded: list[Batch] = [([], []) for _ in segments]
    boundaries: list[_Boundary] = []  # a heap

    def load_next_block(index: int) -> None:
        if batch := next(readers[index], None):
            (keys, values), last_key = loaded[index], batch[0][-1]
            keys += batch[0]
            values += batch[1]
            heapq.heappush(boundaries, (sort_key(last_key) if sort_key else last_key, index))

    for index in range(len(segments)):
        load_next_block(index)
    while boundaries:
        for _ in segments:
            if boundaries:
                load_next_block(heapq.heappop(boundaries)[1])
        yield _remove_up_to(loaded, boundaries[0] if boundaries else None, sort_key)


def _remove_up_to(loaded: list[Batch], boundary: _Boundary | None, sort_key: SortKey) -> Batch:
    """Remove the records up to `boundary`. No record that is still unloaded sorts before them."""
    removed_keys, removed_values = [], []
    for index, (keys, values) in enumerate(loaded):
        count = len(keys)
        if boundary:
            bisect = bisect_right if index <= boundary[1] else bisect_left
            count = bisect(keys, boundary[0], key=sort_key)
        removed_keys += keys[:count]
        removed_values += values[:count]
        del keys[:count], values[:count]
    return removed_keys, removed_values
