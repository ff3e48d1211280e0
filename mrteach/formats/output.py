"""A task's output: its pairs for `Result.records`, and its part file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from mrteach.errors import report_write_errors
from mrteach.formats.part_text import encode_part_lines
from mrteach.serialization.values import Serialized, Serializer
from mrteach.storage.blocks import Block, BlockStore
from mrteach.storage.columns import encode_batch, encode_line_batch
from mrteach.storage.record_writer import RecordWriter

_WRITE_BYTES = 2**21  # opening a file for each batch would be slow, above all on Windows


def get_part_name(phase: Literal["m", "r"], task_index: int) -> str:
    """
    >>> get_part_name("r", 2)
    'part-r-00002'
    """
    return f"part-{phase}-{task_index:05d}"


@dataclass
class Part:
    """A task's share of the job's output: blocks of pairs, and the record count of each."""

    blocks: list[Block] = field(default_factory=list)
    record_counts: list[int] = field(default_factory=list)
    needs_deserializing: bool = False


class PartWriter(RecordWriter):
    """Fills a `Part`. With a `path`, it also writes the part file."""

    def __init__(self, serializer: Serializer, store: BlockStore, path: Path | None = None) -> None:
        super().__init__(serializer, serializer.serialize, self._write_batch)
        self._store = store
        self._path = path
        self._part = Part()
        self._unwritten_lines: list[bytes] = []
        self._unwritten_blocks: list[bytes] = []
        if path:  # every task writes a file, and a retried task starts it again
            write_part_data(path, [], "wb")

    def close(self) -> Part:
        self.flush()
        self._write_files()
        self._part.needs_deserializing = self.serializer.needs_deserializing
        return self._part

    def _write_batch(self, keys: Sequence[Serialized], values: Sequence[Serialized]) -> None:
        block = None
        if self._path:
            data, layout = encode_part_lines(*map(self.serializer.deserialize_all, (keys, values)))
            self._unwritten_lines.append(data)
            if layout and not self.serializer.needs_deserializing:
                block = encode_line_batch(data, layout)
        self._unwritten_blocks.append(block or encode_batch((keys, values)))
        self._part.record_counts.append(len(keys))
        if sum(map(len, self._unwritten_blocks + self._unwritten_lines)) >= _WRITE_BYTES:
            self._write_files()

    def _write_files(self) -> None:
        if self._path and self._unwritten_lines:
            write_part_data(self._path, self._unwritten_lines, "ab")
        self._part.blocks += self._store.add_blocks(self._unwritten_blocks)
        self._unwritten_lines, self._unwritten_blocks = [], []


def write_part_data(path: Path, data: Iterable[bytes], mode: Literal["wb", "ab"]) -> None:
    with report_write_errors(path), path.open(mode) as file:
        file.writelines(data)
