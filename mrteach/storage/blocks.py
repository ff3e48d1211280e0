"""Where records are stored between tasks: in blocks of bytes, in memory or in a temporary file."""

from itertools import accumulate
from pathlib import Path
from typing import NamedTuple, Protocol
lazy import uuid

from mrteach.errors import report_write_errors
from mrteach.serialization.values import Serializer
from mrteach.storage.columns import Batch, decode_batch

BLOCK_BYTES = 512 * 1024  # the memory that one block takes when it is loaded


class BlockReference(Protocol):
    """A block that is not in this process's memory."""

    @property
    def size(self) -> int: ...

    def read(self) -> bytes: ...


class FileBlock(NamedTuple):
    path: Path
    offset: int
    size: int

    def read(self) -> bytes:
        with self.path.open("rb", buffering=0) as file:
            file.seek(self.offset)
            return file.read(self.size)


type Block = bytes | BlockReference


class BlockStore:
    """Keeps the first `memory_limit` bytes in memory, and the rest in a file in `directory`."""

    def __init__(self, directory: Path, memory_limit: int) -> None:
        self._directory = directory
        self._memory_limit = memory_limit
        self._path: Path | None = None
        self._size = 0

    def add_block(self, data: bytes) -> Block:
        return self.add_blocks([data])[0]

    def add_blocks(self, blocks: list[bytes]) -> list[Block]:
        self._size += sum(map(len, blocks))
        if self._size <= self._memory_limit:
            return [*blocks]
        with report_write_errors(self._directory):
            if not self._path:
                self._directory.mkdir(mode=0o700, exist_ok=True)
                self._path = self._directory / uuid.uuid4().hex
            with self._path.open("ab") as file:
                offsets = accumulate(map(len, blocks), initial=file.tell())
                file.writelines(blocks)
        return [
            FileBlock(self._path, offset, len(data))
            for data, offset in zip(blocks, offsets, strict=False)
        ]


def get_block_size(block: Block) -> int:
    return len(block) if isinstance(block, bytes) else block.size


def read_block(block: Block) -> bytes:
    return block if isinstance(block, bytes) else block.read()


def load_batch(block: Block, serializer: Serializer | None = None) -> Batch:
    return decode_batch(read_block(block), serializer)
