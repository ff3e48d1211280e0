"""Keys and values on their way from a mapper to a reducer."""

from collections import namedtuple
from dataclasses import dataclass, field
from datetime import UTC
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mrteach as mr

Point = namedtuple("Point", "x y")


@dataclass
class Order:
    oid: str
    items: list = field(default_factory=list)


@dataclass(slots=True)
class Slotted:
    n: int


def run_with_pairs(pairs, reducer=None, *, job=None, **options):
    def mapper(offset, line, context):
        for pair in pairs:
            context.write(*pair)

    return mr.run(mr.Job(mapper, reducer, **job or {}), {"in.txt": "x"}, **options)


@pytest.mark.parametrize("workers", [0, 1])
def test_values_arrive_with_the_type_they_were_written_with(workers):
    values = [
        *(1, True, 1.0, "1", b"1", None, bytearray(b"x"), Decimal("1.5"), {1}, {"a": [1]}),
        *((np.int64(3), "x"), np.float32(2), Point(1, 2), Order("o", [Point(1, 2)]), Slotted(1)),
    ]
    actual = [
        value for _, value in run_with_pairs([("k", v) for v in values], workers=workers).records
    ]
    assert actual == values
    assert list(map(type, actual)) == list(map(type, values))
    assert type(actual[10][0]) is np.int64


def test_an_attribute_that_is_not_a_field_survives():
    order = Order("o1")
    order.note = "urgent"
    assert run_with_pairs([("k", order)]).records[0][1].note == "urgent"


def test_a_value_that_contains_itself_survives():
    loop = []
    loop.append(loop)
    actual = run_with_pairs(
        [("k", loop)], lambda k, values, c: c.write(k, (v := next(values))[0] is v)
    )
    assert actual.records == [("k", True)]


def test_write_takes_a_deep_snapshot():
    def mapper(offset, line, context):
        order = Order("o1", [["pen"]])
        context.write("k", order)
        order.items[0].append("ink")

    assert mr.run(mr.Job(mapper), {"a": "x"}).records == [("k", Order("o1", [["pen"]]))]


@pytest.mark.parametrize("make", [Order, Slotted, lambda n: [n], lambda n: {"n": n}])
@pytest.mark.parametrize(("reuse", "objects"), [(False, 3), (True, 1)])
def test_one_object_is_refilled_only_when_asked(make, reuse, objects):
    def reducer(key, values, context):
        context.write(key, len({id(value) for value in list(values)}))

    result = run_with_pairs([("k", make(n)) for n in range(3)], reducer, reuse_objects=reuse)
    assert result.records == [("k", objects)]


def test_none_sorts_first_in_every_position():
    keys = [None, (None, 2), ("a", None), ("a", 1)]
    assert [key for key, _ in run_with_pairs([(key, 0) for key in keys[::-1]]).records] == keys


def test_numpy_keys_are_converted_to_builtin_types():
    result = run_with_pairs(
        [(np.int64(1), 1), (1, 1)], lambda k, values, c: c.write(k, sum(values))
    )
    assert result.records == [(1, 2)]


@pytest.mark.parametrize("other", ["1", 1.0, True, (1,)])
@pytest.mark.parametrize("split_size", [1, 100])
def test_mixed_keys_are_refused_with_both_shown(other, split_size):
    def mapper(offset, line, context):
        context.write(1 if line == "a" else other, line)

    with pytest.raises(mr.Error, match="cannot mix") as caught:
        mr.run(mr.Job(mapper), {"in.txt": "a\nb\n"}, split_size=split_size)
    assert repr(other) in str(caught.value)


@pytest.mark.parametrize("key", [float("nan"), ("a", float("nan")), ["a"], {"a"}, b"a"])
def test_unusable_keys_are_refused_with_their_location(key):
    with pytest.raises(mr.Error, match="in.txt, line 1: your mapper wrote the key"):
        run_with_pairs([(key, 1)])


def test_equal_keys_keep_input_order_unless_scrambled():
    pairs = [("k", n) for n in range(20)]
    assert run_with_pairs(pairs).records == pairs
    scrambled = run_with_pairs(pairs, shuffle_seed=1).records
    assert scrambled != pairs and sorted(scrambled) == pairs
    assert run_with_pairs(pairs, shuffle_seed=1).records == scrambled


def test_part_files_escape_spread_fields_but_not_bare_strings(tmp_path):
    run_with_pairs([("a\\b", ("x\ty", None, "n\n")), ("c", None)], output=tmp_path / "out")
    assert (tmp_path / "out/part-r-00000").read_bytes() == b"a\\b\tx\\ty\t\\N\tn\\n\nc\n"


@dataclass(frozen=True)
class Frozen:
    value: object


class Guarded:
    """Restoring an instance must not run its setter."""

    def __init__(self, value):
        self.__dict__.update({"value": value, "not an identifier": 1})

    value = property(lambda self: self.__dict__["value"], lambda self, value: 1 / 0)

    def __repr__(self):
        return repr(vars(self))


ATOMS = st.none() | st.booleans() | st.integers() | st.floats() | st.text("a\0猫") | st.binary()
TIMES = st.datetimes(timezones=st.none() | st.just(UTC) | st.just(ZoneInfo("Asia/Shanghai")))
LIBRARY_VALUES = st.one_of(
    TIMES,
    st.dates(),
    st.timedeltas(),
    st.decimals(),
    st.sampled_from([pd.NaT, pd.NA, pd.Timestamp(1), pd.Timestamp(1, tz="UTC"), pd.Timedelta(1)]),
    st.sampled_from([pd.Period("2024-01"), pd.Interval(0, 1), pd.Series([1]), pd.Index(["a"])]),
)
VALUES = st.recursive(
    ATOMS | LIBRARY_VALUES,
    lambda inner: st.one_of(
        st.lists(inner, max_size=3),
        st.tuples(inner, inner),
        st.dictionaries(st.text("ab", max_size=1), inner),
        *(st.builds(cls, inner) for cls in (Order, Slotted, Frozen, Guarded)),
        st.builds(Point, inner, inner),
    ),
    max_leaves=12,
)


@given(st.lists(VALUES, max_size=6), st.sampled_from([1, 3]), st.sampled_from([None, mr.Reducer]))
def test_any_value_survives_the_shuffle(values, repeat_count, combiner):
    pairs = [("k", value) for value in values for _ in range(repeat_count)]
    assert repr(list(run_with_pairs(pairs, job={"combiner": combiner}).records)) == repr(pairs)


def test_records_of_one_class_may_have_different_attributes():
    orders = [Order("o1"), Order("o2"), Order("o3"), Order("o4")]
    orders[1].note = "urgent"
    del orders[2].items
    orders[2].other = 1
    records = run_with_pairs([("k", order) for order in orders]).records
    assert [vars(order) for _, order in records] == list(map(vars, orders))


def test_a_record_that_contains_itself_survives():
    order = Order("o1")
    order.items = order
    [(_, restored)] = run_with_pairs([("k", order)]).records
    assert restored.items is restored


FIELDS = st.none() | st.integers() | st.floats(allow_nan=False) | st.text("a猫\t\n\r\\", max_size=2)
PLAIN_TEXT = st.text("a猫 ", max_size=2)


@given(
    st.sampled_from([st.none(), PLAIN_TEXT, FIELDS]).flatmap(
        lambda keys: st.sampled_from([PLAIN_TEXT, FIELDS]).flatmap(
            lambda fields: st.sampled_from(
                [fields, st.tuples(fields, fields), st.lists(fields, max_size=2).map(tuple)]
            ).flatmap(lambda values: st.lists(st.tuples(keys, values), min_size=1, max_size=4))
        )
    )
)
@settings(max_examples=200)
def test_part_files_and_records_agree_with_the_plain_format(tmp_path_factory, pairs):
    def format_fields(part):
        if not isinstance(part, tuple):
            return [] if part is None else [str(part)]
        escapes = str.maketrans({"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"})
        return [r"\N" if field is None else str(field).translate(escapes) for field in part]

    output = tmp_path_factory.mktemp("parts") / "out"
    result = run_with_pairs(pairs, job={"reducers": 0}, output=output)
    rows = [format_fields(key) + format_fields(value) for key, value in pairs]
    expected = "".join("\t".join(row) + "\n" for row in rows if row)
    assert (output / "part-m-00000").read_bytes().decode() == expected
    assert repr(list(result.records)) == repr(pairs)
