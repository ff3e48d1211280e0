"""Searches in a block of bytes. numpy is several times faster, but not worth its import alone."""

import sys
from itertools import accumulate

lazy import numpy as np

_MIN_NUMPY_BYTES = 4096


def find_line_offsets(data: bytes, offset: int) -> list[int]:
    r"""Where each line begins, if `data` begins at `offset`. A line ends with LF, CR or CRLF.

    >>> find_line_offsets(b"a\r\nbc\rd\n", 100)
    [100, 103, 106]
    """
    if _should_use_numpy(data) and b"\r" not in data:
        is_line_end = np.frombuffer(data, np.uint8)[:-1] == ord("\n")
        return [offset, *(np.flatnonzero(is_line_end) + (offset + 1)).tolist()]
    return list(accumulate(map(len, data.splitlines(True)), initial=offset))[:-1]


def count_bytes(data: bytes, counted: bytes) -> int:
    """How many bytes of `data` are among `counted`."""
    if _should_use_numpy(data):
        array = np.frombuffer(data, np.uint8)
        return sum([int(np.count_nonzero(array == byte)) for byte in counted if byte in data])
    return len(data) - len(data.translate(None, counted))


def _should_use_numpy(data: bytes) -> bool:
    return len(data) >= _MIN_NUMPY_BYTES and sys.modules.get("numpy") is not None
