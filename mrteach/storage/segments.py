"""A *segment* is records sorted by key, stored in small blocks. Hadoop uses the same term."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from mrteach.serialization.keys import Key
from mrteach.serialization.values import Serialized, estimate_batch_size
from mrteach.storage.blocks import Block, BlockStore, get_block_size
from mrteach.storage.column_arrays import Column, build_column
from mrteach.storage.columns import Packed, encode_packed_batch, pack_column, unpack_columns
from mrteach.storage.sorting import Chunk

SEGMENT_BLOCK_BYTES = 128 * 1024  # small, because a merge holds one block of every segment


class Segment(NamedTuple):
    blocks: list[Block]
    loaded_block_size: int  # the approximate memory that one block takes when it is loaded
    record_count: int

    @property
    def size(self) -> int:
        return sum(map(get_block_size, self.blocks))


class PackedRecords:
    """Unsorted records, packed as columns: that takes far less memory and time than objects."""

    def __init__(self) -> None:
        self._keys: list[Packed] = []
        self._values: list[Packed] = []
        self.record_count = self.estimated_size = self.encoded_size = 0

    def add_records(self, keys: Sequence[Key], values: Sequence[Serialized]) -> None:
        self._keys.append(pack_column(keys))
        self._values.append(pack_column(values))
        self.record_count += len(keys)
        # The estimate comes from a sample, so it can miss a rare huge record.
        encoded_size = len(encode_packed_batch(self._keys[-1], self._values[-1]))
        self.encoded_size += encoded_size
        estimate = estimate_batch_size(keys) + estimate_batch_size(values)
        self.estimated_size += max(estimate, encoded_size)

    def unpack_keys(self) -> list[Key]:
        return unpack_columns(self._keys)

    @cached_property
    def key_column(self) -> Column:
        return build_column(self._keys, self.record_count)

    @cached_property
    def _value_column(self) -> Column:
        return build_column(self._values, self.record_count)

    def write_segment(self, indexes: Sequence[int], store: BlockStore) -> Segment:
        """Store the records at `indexes`, which must be in the order of their keys."""
        record_size = self.estimated_size // self.record_count
        block_length = min(len(indexes), 1 + SEGMENT_BLOCK_BYTES // record_size)
        blocks = list(self._encode_blocks(indexes, block_length))
        loaded_size = max(block_length * record_size, *map(len, blocks))
        return Segment(store.add_blocks(blocks), loaded_size, len(indexes))

    def _encode_blocks(self, indexes: Sequence[int], block_length: int) -> Iterator[bytes]:
        for start in range(0, len(indexes), block_length):
            chosen = indexes[start : start + block_length]
            block = encode_packed_batch(
                self.key_column.take(chosen), self._value_column.take(chosen)
            )
            if len(block) > 4 * SEGMENT_BLOCK_BYTES and len(chosen) > 1:
                yield from self._encode_blocks(chosen, max(1, len(chosen) // 16))
            else:
                yield block


def write_chunks(chunks: Iterable[Chunk], store: BlockStore) -> Segment:
    """Store sorted chunks as a segment, in bounded memory."""
    pieces: list[Segment] = []
    keys: list[Key] = []
    values: list[Serialized] = []

    def write_piece() -> None:
        records = PackedRecords()
        records.add_records(keys, values)
        pieces.append(records.write_segment(range(len(keys)), store))
        keys.clear()
        values.clear()

    piece_length = 1
    for key, chunk_values in chunks:
        keys += [key] * len(chunk_values)
        values += chunk_values
        if len(keys) >= piece_length:
            piece_length = 1 + len(keys) * SEGMENT_BLOCK_BYTES // estimate_batch_size(values)
            if len(keys) >= piece_length:
                write_piece()
    if keys:
        write_piece()
    return Segment(
        [block for piece in pieces for block in piece.blocks],
        max((piece.loaded_block_size for piece in pieces), default=0),
        sum(piece.record_count for piece in pieces),
    )
