"""Pairs as an input: the output of an earlier job, or records held in memory."""

import weakref
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, islice, starmap
from pathlib import Path
from typing import Any, Self, overload

from mrteach.formats.committer import remove_directory
from mrteach.formats.output import Part, PartWriter, write_part_data
from mrteach.formats.part_text import encode_part_lines
from mrteach.formats.rows import Row, flatten_batch, format_part_lines
from mrteach.formats.splits import UNLIMITED_SIZE, Batch, InputFormat, InputSplit, RecordUnit
from mrteach.i18n import _
from mrteach.serialization.class_registry import ClassRegistry, Definition
from mrteach.serialization.values import Serializer
from mrteach.storage.blocks import BlockStore, get_block_size, load_batch

type Pair = tuple[Any, Any]

_MAX_REPR_RECORDS = 30


@dataclass(frozen=True)
class RecordSplit(InputSplit):
    file_name: str
    part: Part
    start: int = 0  # how many records of the file come before this split
    record_unit: RecordUnit = "record"

    @property
    def name(self) -> str:
        return self.file_name

    @property
    def size(self) -> int:
        return sum(map(get_block_size, self.part.blocks))

    @property
    def unit(self) -> RecordUnit:
        return self.record_unit

    @property
    def extent(self) -> str:
        first, last = self.start + 1, self.start + sum(self.part.record_counts)
        if first >= last:
            return self._format_number(last) if first == last else _("empty")
        if self.unit == "row":
            return _("rows {first:,} to {last:,}").format(first=first, last=last)
        return _("records {first:,} to {last:,}").format(first=first, last=last)

    def read_batches(self, classes: ClassRegistry) -> Iterator[Batch]:
        serializer = Serializer(classes, self.part.needs_deserializing)
        for block in self.part.blocks:
            keys, values = load_batch(block, serializer)
            yield serializer.deserialize_all(keys), values

    def locate_record(self, key: object, index: int) -> str:
        return f"{self.name}, {self._format_number(self.start + index + 1)}"

    def _format_number(self, number: int) -> str:
        template = _("row {number}") if self.unit == "row" else _("record {number}")
        return template.format(number=number)


class Records(InputFormat, Sequence[Pair]):
    """A job's output: a read-only list of (key, value) pairs that loads one block at a time."""

    def __init__(
        self, parts: Mapping[str, Part], classes: ClassRegistry, unit: RecordUnit = "record"
    ) -> None:
        self.parts = parts  # by file name
        self._classes = classes
        self._unit = unit
        self._finalizer: Callable[[], object] | None = None

    @classmethod
    def from_pairs(cls, name: str, pairs: Iterable[Pair], unit: RecordUnit) -> Self:
        """A serialized copy of `pairs`, held in memory."""
        classes = ClassRegistry()
        writer = PartWriter(Serializer(classes), BlockStore(Path(), UNLIMITED_SIZE))
        for key, value in pairs:
            writer.write(key, value)
        return cls({name: writer.close()}, classes, unit)

    def own_directory(self, directory: Path) -> None:
        """Delete `directory`, which holds the blocks, on `close` or on garbage collection."""
        self._finalizer = weakref.finalize(self, remove_directory, directory)

    def close(self) -> None:
        if self._finalizer:
            self._finalizer()

    def get_class_entries(self) -> Mapping[int, Definition]:
        return self._classes.entries

    def get_splits(self, split_size: int) -> list[InputSplit]:
        splits: list[InputSplit] = []
        for name, part in self.parts.items():
            first_block = size = record_count = 0
            for end, block in enumerate(part.blocks, 1):
                size += get_block_size(block)
                if size >= split_size or end == len(part.blocks):
                    counts = part.record_counts[first_block:end]
                    piece = Part(part.blocks[first_block:end], counts, part.needs_deserializing)
                    splits.append(RecordSplit(name, piece, record_count, self._unit))
                    first_block, size, record_count = end, 0, record_count + sum(counts)
        return splits

    def read_batches(self, first_block: int = 0) -> Iterator[Batch]:
        for split in self._block_splits[first_block:]:
            yield from split.read_batches(self._classes)

    def read_rows(self) -> Iterator[Row]:
        return chain.from_iterable(starmap(flatten_batch, self.read_batches()))

    def read_lines(self) -> list[str]:
        """The lines that the part files hold."""
        return "".join(starmap(format_part_lines, self.read_batches())).split("\n")[:-1]

    def write_part_files(self, directory: Path) -> None:
        for name, part in self.parts.items():
            batches = RecordSplit(name, part).read_batches(self._classes)
            write_part_data(directory / name, (encode_part_lines(*b)[0] for b in batches), "wb")

    @cached_property
    def _block_splits(self) -> list[InputSplit]:
        return self.get_splits(1)

    @cached_property
    def _block_starts(self) -> list[int]:
        counts = (count for part in self.parts.values() for count in part.record_counts)
        return list(accumulate(counts, initial=0))

    def _read_pairs(self, start: int) -> Iterator[Pair]:
        block_index = bisect_right(self._block_starts, start) - 1
        pairs = chain.from_iterable(starmap(zip, self.read_batches(block_index)))
        return islice(pairs, start - self._block_starts[block_index], None)

    def __iter__(self) -> Iterator[Pair]:
        return self._read_pairs(0)

    def __reversed__(self) -> Iterator[Pair]:
        for split in reversed(self._block_splits):
            for keys, values in split.read_batches(self._classes):
                yield from zip(reversed(keys), reversed(values), strict=True)

    def __len__(self) -> int:
        return self._block_starts[-1]

    @overload
    def __getitem__(self, index: int) -> Pair: ...
    @overload
    def __getitem__(self, index: slice) -> list[Pair]: ...
    def __getitem__(self, index: int | slice) -> Pair | list[Pair]:
        chosen = range(len(self))[index]
        if isinstance(chosen, int):
            return next(self._read_pairs(chosen))
        if chosen.step < 0:
            return self[chosen[-1] : chosen[0] + 1 : -chosen.step][::-1] if chosen else []
        return list(
            islice(self._read_pairs(chosen.start), 0, len(chosen) * chosen.step, chosen.step)
        )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Records | list):
            return NotImplemented
        return len(self) == len(other) and all(a == b for a, b in zip(self, other, strict=True))

    def __repr__(self) -> str:
        lines = list(map(repr, self[:_MAX_REPR_RECORDS]))
        if len(self) > len(lines):
            lines.append(_("... and {count:,} more").format(count=len(self) - len(lines)))
        return "[" + ",\n ".join(lines) + "]"
