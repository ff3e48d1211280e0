"""Each batch function equals its plain definition."""

import re

import numpy  # noqa: F401 (byte_search uses it only once it is imported)
from hypothesis import given
from hypothesis import strategies as st

from mrteach.storage.byte_search import count_bytes, find_line_offsets
from mrteach.storage.tuple_columns import TupleColumns

BLOCKS = st.builds(
    lambda pieces, count: b"".join(pieces) * count,
    st.lists(st.sampled_from([b"a", b"\n", b"\r", b"\t", "猫".encode()]), min_size=1),
    st.sampled_from([1, 5000]),
)


@given(BLOCKS, st.integers(0, 2**40))
def test_line_offsets(data, offset):
    line_ends = [match.end() for match in re.finditer(rb"\r\n|\r|\n", data)]
    expected = [offset + start for start in [0, *line_ends] if start < len(data)]
    assert find_line_offsets(data, offset) == expected


@given(BLOCKS)
def test_byte_count(data):
    assert count_bytes(data, b"\t\n\\") == data.count(b"\t") + data.count(b"\n")


@given(st.integers(0, 3), st.integers(0, 5), st.slices(6))
def test_tuple_columns_read_like_a_list(width, length, selected):
    rows = [tuple(range(index, index + width)) for index in range(length)]
    columns = TupleColumns([range(index, index + length) for index in range(width)], length)
    assert [columns[index] for index in range(-length, length)] == rows * 2
    assert list(columns[selected]) == rows[selected]
