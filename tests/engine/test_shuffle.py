"""Sorting, spilling, combining and merging, against Python's own stable sort."""

import tracemalloc
from collections import Counter
from dataclasses import dataclass, field
from functools import cmp_to_key
from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mrteach as mr
from mrteach.engine import job_runner
from mrteach.serialization import hashing
from mrteach.storage import blocks, column_arrays, map_output_buffer, merger, segments


def run_on_pairs(pairs, reducer=None, *, run_options=frozendict(), **job_options):
    """One input line for each pair, so that a small `split_size` makes several map tasks."""
    job = mr.Job(lambda _, line, context: context.write(*pairs[int(line)]), reducer, **job_options)
    return mr.run(job, {"in.txt": "".join(f"{n}\n" for n in range(len(pairs)))}, **run_options)


def write_words(offset, line, context):
    for word in line.split():
        context.write(word, 1)


def add_counts(word, counts, context):
    context.write(word, sum(counts))


@pytest.fixture
def disk_reads(monkeypatch):
    """Lowers every memory limit, and counts the blocks that are read back from disk."""
    monkeypatch.setattr(job_runner, "PHASE_MEMORY_BYTES", 0)
    monkeypatch.setattr(map_output_buffer, "BUFFER_BYTES", 4_000)
    monkeypatch.setattr(map_output_buffer, "GROUPING_BUFFER_BYTES", 2_000)
    monkeypatch.setattr(merger, "MERGE_BYTES", 3_000)
    monkeypatch.setattr(segments, "SEGMENT_BLOCK_BYTES", 500)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 300)
    reads, read = [], blocks.FileBlock.read
    monkeypatch.setattr(blocks.FileBlock, "read", lambda block: reads.append(1) or read(block))
    return reads


TEXTS = st.text("ab1 猫é😀\uffff\x01\ud800\xff", max_size=4)
INTEGERS = st.integers(-3, 3) | st.integers(-(2**17), 2**17) | st.integers(-(2**63), 2**63)
KEY_LISTS = st.sampled_from(
    [
        TEXTS,
        st.sampled_from(["hot", "hot", "k\0", "k" * 500, ""]),
        INTEGERS,
        st.integers(-(2**17), 2**17),
        st.floats(allow_nan=False).map(lambda number: number + 0.0),
        st.none() | TEXTS,
        st.tuples(TEXTS, st.integers(0, 1)),
        st.tuples(TEXTS, st.just(-(2**40) - 1), st.just("猫")),
        st.tuples(st.just("same"), st.none() | st.booleans(), st.tuples(INTEGERS)),
        st.lists(st.integers(0, 2), max_size=3).map(tuple),
    ]
).flatmap(lambda keys: st.lists(keys, min_size=1, max_size=25))


def get_sort_key(key):
    if isinstance(key, tuple):
        return (1, tuple(map(get_sort_key, key)))
    return (0,) if key is None else (1, key)


def partition_by_length(key, reducers):
    return len(repr(key)) % reducers


def partition_by_first_field(key, reducers):
    return mr.hash_partition(key[:1] if isinstance(key, tuple) else key, reducers)


@pytest.mark.parametrize("numpy_threshold", [1, 10**9])
@pytest.mark.parametrize("partitioner", [None, partition_by_length, partition_by_first_field])
@given(KEY_LISTS, st.integers(1, 4), st.sampled_from([100, 10_000]), st.sampled_from([None, 37]))
def test_the_shuffle_is_a_stable_sort_of_each_partition(
    disk_reads, monkeypatch, numpy_threshold, partitioner, keys, reducers, split_size, spill_records
):
    monkeypatch.setattr(column_arrays, "MIN_RECORD_COUNT", numpy_threshold)
    disk_reads.clear()
    pairs = [(key, (n, str(key), "tag")) for n, key in enumerate(keys * 8)]
    options = {"split_size": split_size, "spill_records": spill_records}
    result = run_on_pairs(pairs, reducers=reducers, partitioner=partitioner, run_options=options)
    assert disk_reads
    hashing.cache_hash_codes([])  # so that the expected codes are computed anew
    get_partition = partitioner or mr.hash_partition
    pairs.sort(key=lambda pair: (get_partition(pair[0], reducers), get_sort_key(pair[0])))
    assert result.records == pairs


@given(
    st.lists(st.lists(st.sampled_from(["a", "b", "猫", "é", "dd"]), min_size=1), min_size=1),
    st.sampled_from([None, add_counts]),
    st.integers(1, 5),
    st.fixed_dictionaries(
        {
            "split_size": st.integers(5, 400),
            "combiner_passes": st.integers(0, 2),
            "spill_records": st.none() | st.integers(1, 9),
        }
    ),
)
def test_word_count_however_it_spills(disk_reads, lines, combiner, reducers, options):
    disk_reads.clear()
    job = mr.Job(write_words, add_counts, combiner=combiner, reducers=reducers)
    result = mr.run(job, {"in.txt": "\n".join(map(" ".join, lines))}, **options)
    assert disk_reads
    assert sorted(result.records) == sorted(Counter(sum(lines, [])).items())


@pytest.mark.parametrize(
    ("spill_records", "spill_sizes", "combined_count", "shuffled_count"),
    [(None, [6], 6, 2), (4, [4, 2], 6, 4), (2, [2, 2, 2], 12, 2)],
)
def test_the_combiner_runs_on_each_spill_and_again_on_a_merge_of_three(
    spill_records, spill_sizes, combined_count, shuffled_count
):
    job = mr.Job(write_words, add_counts, combiner=add_counts)
    result = mr.run(job, {"in.txt": "a b a\nb a b"}, spill_records=spill_records)
    assert [spill.record_count for spill in result.trace.maps[0].spills] == spill_sizes
    assert result.counters["COMBINE_INPUT_RECORDS"] == combined_count
    assert result.costs.shuffled_records == shuffled_count
    assert result.records == [("a", 3), ("b", 3)]


def test_rare_huge_values_are_spilled_and_streamed(monkeypatch):
    monkeypatch.setattr(map_output_buffer, "BUFFER_BYTES", 2**22)
    monkeypatch.setattr(merger, "MERGE_BYTES", 2**21)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 2**16)
    monkeypatch.setattr(job_runner, "PHASE_MEMORY_BYTES", 0)

    def mapper(offset, line, context):
        for n in range(20_000):
            is_huge = n % 100 == 99
            context.write("huge" if is_huge else "small", f"{n:200000}" if is_huge else "")

    def reducer(key, values, context):
        context.write(key, sum(map(len, values)))

    tracemalloc.start()
    try:
        result = mr.run(mr.Job(mapper, reducer), {"in.txt": "x"})
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert result.records == [("huge", 40_000_000), ("small", 0)]
    assert peak < 30_000_000


@pytest.mark.parametrize("combiner", [None, mr.Reducer])
@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 5)), max_size=60))
def test_sort_by_orders_the_keys(disk_reads, combiner, keys):
    def sort_by(key):
        return key[0], -key[1]

    pairs = [(key, n) for n, key in enumerate(keys)]
    result = run_on_pairs(pairs, combiner=combiner, sort_by=sort_by, run_options={"split_size": 40})
    assert result.records == sorted(pairs, key=lambda pair: sort_by(pair[0]))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"sort_by": str.lower}, [("a", 1), ("B", 2)]),
        ({"sort_by": str.lower, "group_by": str}, [("a", 1), ("B", 1), ("b", 1)]),
        ({"sort_by": cmp_to_key(lambda a, b: ord(b) - ord(a))}, [("b", 1), ("a", 1), ("B", 1)]),
    ],
)
def test_keys_that_sort_by_ties_form_one_group_as_on_hadoop(options, expected):
    assert run_on_pairs([("b", 1), ("a", 1), ("B", 1)], add_counts, **options).records == expected


def test_sort_by_results_that_cannot_be_compared_name_the_key():
    with pytest.raises(mr.TaskError, match="key 'b': your sort_by raised TypeError"):
        run_on_pairs([("a", 1), ("b", 1)], sort_by={"a": 1, "b": "x"}.get)


@dataclass(frozen=True)
class Descending:
    number: int
    label: str = ""

    def __lt__(self, other):
        return self.number > other.number


class DescendingTuple(NamedTuple):
    number: int
    label: str = ""

    def __lt__(self, other):
        return self.number > other.number


@dataclass(order=True)
class IgnoresLabel:
    label: str = field(compare=False)
    negated: int


@pytest.mark.parametrize(
    "create_key",
    [
        Descending,
        DescendingTuple,
        lambda number, label: ("outer", Descending(number, label)),
        lambda number, label: IgnoresLabel(label, -number),
    ],
)
def test_a_key_class_with_its_own_order_is_sorted_by_it(create_key):
    fields = [(1, "a"), (2, "y"), (2, "x"), (3, "z"), (2, "y")]
    pairs = [(create_key(*key), n) for n, key in enumerate(fields)]
    result = run_on_pairs(pairs, run_options={"split_size": 4})
    assert [n for _, n in result.records] == [3, 2, 1, 4, 0]


def test_spills_that_do_not_fit_in_memory_are_not_combined_again(disk_reads):
    pairs = [(n, 1) for n in range(500)]
    result = run_on_pairs(pairs, combiner=add_counts)
    assert len(result.trace.maps[0].spills) > 3
    assert (result.counters["COMBINE_INPUT_RECORDS"], result.records) == (500, pairs)
