"""Which keys are equal, in `join` and in `reference_join`."""

import datetime
from decimal import Decimal

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mrteach as mr
from mrteach.formats.delimited.parser import RecordParser
from mrteach.joins import plan
from mrteach.joins.keys import fold_key, fold_keys

NOON = pd.Timestamp("2024-01-01 12:00+00:00")
EQUAL_KEYS = [
    ("1.0", "1"),
    ("-3.00", -3),
    (1.0, 1),
    (-0.0, "0"),
    (1e16, 10**16),
    (2.5, "2.50"),
    (0.1, Decimal("0.10")),
    (Decimal("1.50"), Decimal("1.5")),
    (Decimal("1E+2"), 100),
    (True, "True"),
    ("Jos\xe9", "Jose\u0301"),
    (NOON, NOON.tz_convert("Asia/Shanghai")),
    ("2024-01-01T12:00Z", "2024-01-01 20:00:00.000+0800"),
    (datetime.date(2024, 1, 1), pd.Timestamp("2024-01-01")),
    (pd.Timedelta(days=2), "2 days"),
    (("a", 1), ("a", 1)),
]
DIFFERENT_KEYS = [
    ("007", "7"),
    ("007", 7.0),
    ("07.0", "7"),
    ("1.10", "1.1"),
    ("1e3", "1000"),
    ("1e3", 1000),
    (2**53 + 1, float(2**53)),
    ("a", "A"),
    ("①", "1"),
    ("", ""),
    (NOON, NOON.tz_localize(None)),
    (NOON, NOON + pd.Timedelta(1, "ns")),
    ("2024-13-01 00:00", "2024-13-01"),
]


def count_rows(left, right):
    """The row count, on which `join` and `reference_join` must agree."""
    row_count = len(mr.join(left, right, "k").records)
    assert row_count == len(mr.reference_join(left, right, "k"))
    return row_count


def create_frame(*keys):
    return pd.DataFrame({"k": list(keys)})


@pytest.mark.parametrize(("left", "right"), EQUAL_KEYS, ids=repr)
def test_equal_keys_match(left, right):
    assert count_rows(create_frame(left), create_frame(right)) == 1
    assert count_rows(create_frame(right, None), create_frame(left, None)) == 1


@pytest.mark.parametrize(("left", "right"), DIFFERENT_KEYS, ids=repr)
def test_different_keys_do_not_match(left, right):
    assert count_rows(create_frame(left), create_frame(right)) == 0


@given(
    keys=st.one_of(
        st.lists(values | st.none(), min_size=1, max_size=6, unique=True)
        for values in [
            st.integers(-(10**12), 10**12),
            st.floats(allow_nan=False),
            st.decimals(-1000, 1000, places=3),
            st.booleans(),
            st.dates().map(lambda date: datetime.datetime.combine(date, datetime.time())),
            st.datetimes(),
            st.datetimes(datetime.datetime(1990, 1, 1), datetime.datetime(2100, 1, 1)).map(
                lambda moment: pd.Timestamp(moment, tz="UTC").tz_convert("Europe/Paris")
            ),
            st.integers(-9, 9).map(lambda days: pd.Timedelta(days=days)),
        ]
    )
)
def test_frame_matches_its_own_csv(keys, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "own.csv"
    frame = create_frame(*keys).assign(a="x")
    frame.to_csv(path, index=False)
    assert count_rows(frame, path) == len(keys) - keys.count(None)


def test_float32_keys_match_their_text():
    assert count_rows(create_frame(0.1, None).astype("float32"), create_frame("0.1")) == 1


def test_fields_are_written_as_they_came(write_file):
    left = write_file("l.csv", "k,a\n1.0,x\n,y\nJose\u0301,z\n")
    right = write_file("r.csv", "id,b\n1,p\nJos\xe9,q\n")
    assert sorted(mr.join(left, right, left_on="k", right_on="id").rows()) == [
        ("1.0", "x", "1", "p"),
        ("Jose\u0301", "z", "Jos\xe9", "q"),
    ]


@pytest.mark.parametrize("join", [mr.reference_join, lambda *a, **k: mr.join(*a, **k).to_frame()])
def test_frame_fields_keep_their_types(join, write_file):
    orders = pd.DataFrame({"uid": [1, None], "total": [2.5, 3.0], "big": [2**62 + 1, 0]})
    users = write_file("users.csv", "uid,name\n1,senge\n2,nana\n")
    joined = join(orders, users, on="uid", how="right").sort_values("name")
    expected = [["2", None, None, "nana"], [1, 2.5, 2**62 + 1, "senge"]]
    assert repr(joined.values.tolist()) == repr(expected)


def test_empty_key_matches_nothing_whatever_missing_says(write_file):
    table = mr.Table(write_file("a.csv", "k,a\n,1\n,2\n"), missing=["NA"])
    assert count_rows(table, table) == 0
    assert sorted(mr.join(table, table, "k", how="anti").rows()) == [("", "1"), ("", "2")]


@pytest.mark.parametrize(
    "keys", [("1.50", "1.5"), ("1,5", "1.5"), ("1,001", "1001"), ("1.001", "1001"), ("１２", "12")]
)
def test_number_formats_in_text_get_a_note(keys):
    result = mr.join(*map(create_frame, keys))
    assert "how a number is written" in result.notes[0] and not result.records


def test_reference_does_not_repeat_a_fault_of_the_reader_or_the_keys(write_file, monkeypatch):
    def parse_wrongly(parser, block):
        return [tuple(line.replace("Ann", "?").split(",")) for line in block.splitlines()]

    path = write_file("t.csv", "k,name\n1,Ann\n2,Bo\n")
    expected = mr.reference_join(path, path, "k")
    for target, name, fault in [
        (RecordParser, "_parse_single_lines", parse_wrongly),
        (plan, "normalize_column", lambda fields, **options: ["1"] * len(fields)),
    ]:
        with monkeypatch.context() as patch:
            patch.setattr(target, name, fault)
            assert not mr.compare(mr.join(path, path, "k"), expected).equal
            assert mr.reference_join(path, path, "k").equals(expected)


@given(st.lists(st.text("0aZ7", min_size=1)) | st.lists(st.text("0aZ7 .,ß１", min_size=1)))
def test_folding_many_keys_equals_folding_each(keys):
    assert fold_keys(keys) == list(map(fold_key, keys))
