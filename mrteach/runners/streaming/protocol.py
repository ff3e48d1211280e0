r"""From a script's lines to the shuffle's records, and back. A *block* is whole lines, as bytes.

Usually a record is a line's key and value. Where key fields or a script choose the order or the
partition, its key is a tuple (partition, rank...), and its value is that pair. So the engine
sorts plain data, and calls no Python function to compare two keys.
"""

from collections.abc import Iterable, Iterator
from itertools import repeat

from mrteach.engine.partitioner import hash_partition
from mrteach.formats.part_text import encode_part_lines
from mrteach.formats.splits import InputSplit
from mrteach.formats.text import LineSplit
from mrteach.runners.streaming.properties import LineFormat, StreamingProperties
from mrteach.serialization.class_registry import ClassRegistry
from mrteach.storage.columns import Batch
from mrteach.storage.sorting import Chunk

type TextBatch = tuple[list[str], list[str]]  # keys, values

_LINES_PER_BLOCK = 4096
_ALL_BUT_DELIMITERS = bytes(byte for byte in range(256) if byte not in b"\t\n")


def decode_block(block: bytes) -> str:
    return block.decode("utf-8", "surrogateescape")  # Hadoop, too, passes on invalid UTF-8


def decode_lines(block: bytes) -> list[str]:
    return decode_block(block).split("\n")[:-1]


def encode_lines(lines: Iterable[str]) -> bytes:
    return "\n".join([*lines, ""]).encode("utf-8", "surrogateescape")


def read_map_input(split: InputSplit, classes: ClassRegistry) -> Iterator[bytes]:
    """A mapper gets no offsets. Pairs and a table's rows come as the lines of a part file."""
    if isinstance(split, LineSplit):
        for text in split.read_text_blocks():
            yield encode_lines([text.removesuffix("\n")])
        return
    for keys, values in split.read_batches(classes):
        if values:
            shown_keys = keys if split.unit == "record" else [None] * len(keys)  # no positions
            yield encode_part_lines(shown_keys, values)[0]


def split_lines(block: bytes, line_format: LineFormat) -> TextBatch:
    r"""A line with too few separators is all key, and its value is empty.

    >>> split_lines(b"a\t1\t2\nb\n", LineFormat())
    (['a', 'b'], ['1\t2', ''])
    """
    separator, count = line_format.separator, line_format.key_field_count
    if line_format == LineFormat():
        delimiters = block.translate(None, _ALL_BUT_DELIMITERS)
        if delimiters == b"\t\n" * (
            len(delimiters) // 2
        ):  # one tab in each line: one split will do
            fields = decode_block(block.replace(b"\t", b"\n")).split("\n")
            return fields[0:-1:2], fields[1::2]
    lines = decode_lines(block)
    if count == 1:
        parts = list(map(str.partition, lines, repeat(separator)))
        return [part[0] for part in parts], [part[2] for part in parts]
    rows = list(map(str.split, lines, repeat(separator), repeat(count)))
    values = [row.pop() if len(row) > count else "" for row in rows]
    return list(map(separator.join, rows)), values


class RecordCodec:
    """Converts between a job's lines and its shuffle records."""

    def __init__(
        self, properties: StreamingProperties, reducers: int, has_partitioner_script: bool
    ) -> None:
        self._properties, self._reducers = properties, reducers
        self.has_tuple_keys = bool(
            has_partitioner_script or properties.partition_fields or properties.sort_fields
        )
        self.has_plain_lines = not self.has_tuple_keys and properties.reduce_input_separator == "\t"

    def create_records(self, batch: TextBatch, partitions: Iterable[int] | None = None) -> Batch:
        """Without `partitions`, each key chooses its own."""
        if not self.has_tuple_keys:
            return batch
        keys, values = batch
        distinct_keys, sort_fields = dict.fromkeys(keys), self._properties.sort_fields
        if partitions is None:
            partition_by_key = {key: self.get_partition(key) for key in distinct_keys}
            partitions = map(partition_by_key.__getitem__, keys)
        ranks: Iterable[tuple[object, ...]] = zip(keys)
        if sort_fields:
            rank_by_key = {key: sort_fields.compute_rank(key) for key in distinct_keys}
            ranks = map(rank_by_key.__getitem__, keys)
        tuple_keys = [(index, *rank) for index, rank in zip(partitions, ranks, strict=False)]
        return tuple_keys, list(zip(keys, values, strict=True))

    def get_partition(self, key: str) -> int:
        if fields := self._properties.partition_fields:
            return fields.compute_partition(key, self._reducers)
        return hash_partition(key, self._reducers)

    def get_pairs(self, chunk: Chunk) -> Iterator[tuple[str, str]]:
        key, values = chunk
        return iter(values) if self.has_tuple_keys else zip(repeat(key), values)

    def format_reduce_input(self, chunks: Iterable[Chunk]) -> Iterator[bytes]:
        """One line for each value. As on Hadoop, an empty value has its separator too."""
        separator, line_count = self._properties.reduce_input_separator, 0
        lines: list[str] = []
        for key, values in chunks:
            if self.has_tuple_keys:
                lines += map(separator.join, values)
            else:
                lines.append(key + separator + f"\n{key}{separator}".join(values))
            line_count += len(values)
            if line_count >= _LINES_PER_BLOCK:
                yield encode_lines(lines)
                lines, line_count = [], 0
        if lines:
            yield encode_lines(lines)
