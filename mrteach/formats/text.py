"""Text files, read as Hadoop's `TextInputFormat` does: the key is a line's byte offset."""

from collections.abc import Iterator
from dataclasses import dataclass

from mrteach.errors import Error
from mrteach.formats.files import (
    BYTE_ENCODING,
    InputFile,
    format_line_location,
    read_whole_lines,
    remove_bom,
)
from mrteach.formats.splits import (
    UNLIMITED_SIZE,
    Batch,
    InputFormat,
    InputSplit,
    compute_byte_ranges,
    read_all_records,
)
from mrteach.i18n import _
from mrteach.serialization.class_registry import ClassRegistry
from mrteach.storage.byte_search import find_line_offsets

_BATCH_BYTES = 128 * 1024


@dataclass(frozen=True)
class TextInputFormat(InputFormat):
    file: InputFile

    def __post_init__(self) -> None:
        self.file.require_text_suffix()
        if not self.file.has_ascii_line_ends:
            message = _(
                "{file}: lines of {encoding} text cannot be found by their bytes, here or on"
                " Hadoop. Save the file as UTF-8, or read it with mr.Table."
            )
            raise Error(message.format(file=self.file.name, encoding=self.file.encoding))

    def get_splits(self, split_size: int) -> list[InputSplit]:
        size = UNLIMITED_SIZE if self.file.is_compressed else split_size
        return [LineSplit(self.file, *pair) for pair in compute_byte_ranges(self.file.size, size)]

    def read_lines(self) -> list[str]:
        return [line for _offset, line in read_all_records(self)]


@dataclass(frozen=True)
class LineSplit(InputSplit):
    """The lines with start < offset <= end. The first split also has the line at offset 0."""

    file: InputFile
    start: int
    end: int

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def size(self) -> int:
        return self.end - self.start

    @property
    def extent(self) -> str:
        return _("bytes {start:,} to {end:,}").format(start=self.start, end=self.end)

    def read_batches(self, classes: ClassRegistry) -> Iterator[Batch]:
        for offset, data, text in self._read_blocks():
            yield find_line_offsets(data, offset), text.removesuffix("\n").split("\n")

    def read_text_blocks(self) -> Iterator[str]:
        """Blocks of whole lines, each line ended by a line feed. It is faster without offsets."""
        for _offset, _data, text in self._read_blocks():
            yield text if text.endswith("\n") else text + "\n"

    def locate_record(self, key: int, index: int) -> str:
        return format_line_location(self.name, self.file.find_line_number(key))

    def _read_blocks(self) -> Iterator[tuple[int, bytes, str]]:
        """Each block's offset, its bytes, and its text with line feeds for all line ends."""
        last_offset = UNLIMITED_SIZE if self.file.is_compressed else self.end
        with self.file.open_text(self.start, BYTE_ENCODING) as reader:
            offset = self.start + (len(read_whole_lines(reader, 0)) if self.start else 0)
            while offset <= last_offset:
                length = min(_BATCH_BYTES, last_offset - offset)
                data = read_whole_lines(reader, length).encode(BYTE_ENCODING)
                if not (text := self._decode_lines(data, offset)):
                    return
                yield offset, data, normalize_line_ends(text)
                offset += len(data)

    def _decode_lines(self, data: bytes, offset: int) -> str:
        try:
            return remove_bom(data.decode(self.file.encoding), offset)
        except UnicodeDecodeError as error:
            problem = self.file.format_decoding_problem(offset + error.start)
            raise Error(f"{problem} {get_encoding_advice()}") from error


def normalize_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def get_encoding_advice() -> str:
    return _(
        "Save this file as UTF-8. If all text inputs share one encoding, you can give that"
        " instead, for example encoding='gbk' (Chinese Windows) or 'cp1252' (Western Windows)."
    )
