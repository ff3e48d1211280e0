"""What the engine needs from an input: splits, each of which one map task can read."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, Literal

from mrteach.errors import Error
from mrteach.i18n import _
from mrteach.serialization.class_registry import ClassRegistry, Definition

type Batch = tuple[Sequence[Any], Sequence[Any]]  # keys, values
type RecordUnit = Literal["line", "record", "row"]

DEFAULT_SPLIT_SIZE = 8 * 2**20
UNLIMITED_SIZE = 2**62
MAX_SPLITS = 100_000


class InputSplit(ABC):
    """One map task's share of an input."""

    @property
    @abstractmethod
    def name(self) -> str:
        """The file name that the mapper sees."""

    @property
    @abstractmethod
    def size(self) -> int:
        """The size in bytes."""

    @property
    @abstractmethod
    def extent(self) -> str:
        """Which part of the input this is, for display."""

    @property
    def unit(self) -> RecordUnit:
        """What one input record is."""
        return "line"

    @abstractmethod
    def read_batches(self, classes: ClassRegistry) -> Iterator[Batch]:
        """The records, in batches."""

    @abstractmethod
    def locate_record(self, key: Any, index: int) -> str:
        """Where a person finds the record at `index` in this split, which has this `key`."""


class InputFormat(ABC):
    """An input that can be divided into splits."""

    @abstractmethod
    def get_splits(self, split_size: int) -> list[InputSplit]: ...

    def get_class_entries(self) -> Mapping[int, Definition]:
        """The entries that a `ClassRegistry` needs in order to read the records."""
        return {}


def read_all_records(input_format: InputFormat) -> Iterator[tuple[Any, Any]]:
    classes = ClassRegistry(input_format.get_class_entries())
    for split in input_format.get_splits(UNLIMITED_SIZE):
        for keys, values in split.read_batches(classes):
            yield from zip(keys, values, strict=True)


def compute_byte_ranges(file_size: int, split_size: int) -> list[tuple[int, int]]:
    """Where Hadoop divides a file. The last range may exceed `split_size` by 10%.

    >>> compute_byte_ranges(205, 100)
    [(0, 100), (100, 205)]
    """
    check_split_count(file_size // split_size)
    starts = [0]
    while (file_size - starts[-1]) / split_size > 1.1:
        starts.append(starts[-1] + split_size)
    return list(pairwise([*starts, file_size]))


def check_split_count(count: int) -> None:
    if count > MAX_SPLITS:
        message = _(
            "This run would need {count:,} map tasks, and the limit is {limit:,}."
            " Use a larger split_size, or fewer files."
        )
        raise Error(message.format(count=count, limit=MAX_SPLITS))
