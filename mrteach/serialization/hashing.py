"""Java's `hashCode` of the Writable that matches a key. No hash depends on the process."""

import struct
from collections.abc import Iterable
from functools import lru_cache
from math import sumprod

from mrteach.serialization.keys import Key

_32_BITS = 0xFFFFFFFF

_known_codes: dict[str, int] = {}


def cache_hash_codes(pairs: Iterable[tuple[str, int]]) -> None:
    """Replace the cache of `compute_hash_code` with codes that were computed in bulk."""
    _known_codes.clear()
    _known_codes.update(pairs)


def compute_hash_code(key: Key) -> int:
    """The hash code of a normalized key, as an unsigned 32-bit integer."""
    if type(key) is str:  # Text: start from 1, and take 31 * code + byte for each signed byte
        if (known_code := _known_codes.get(key)) is not None:
            return known_code
        data: bytes | memoryview
        if key.isascii():
            data = key.encode()
        else:
            data = memoryview(key.encode("utf-8", "surrogatepass")).cast("b")
        initial, factors = _get_factors(len(data))
        return (initial + sumprod(data, factors)) & _32_BITS  # type: ignore[operator]
    if type(key) is tuple:  # the usual hand-written hash of a composite key
        code = 0
        for field in key:
            code = (31 * code + compute_hash_code(field)) & _32_BITS
        return code
    if type(key) is float:  # java.lang.Double
        high, low = struct.unpack(">II", struct.pack(">d", key))
        return int(high ^ low)
    return int(key or 0) & _32_BITS  # IntWritable, LongWritable and NullWritable


@lru_cache(256)
def _get_factors(length: int) -> tuple[int, list[int]]:
    """The powers of 31 that Text's loop gives its initial 1 and each byte. A loop is slower."""
    powers = [1]
    for _ in range(length):
        powers.append(31 * powers[-1] & _32_BITS)
    return powers.pop(), powers[::-1]
