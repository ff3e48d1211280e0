"""Every join type and strategy against pandas, and pandas against SQLite."""

import csv
import inspect
import io
import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from unittest.mock import patch

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mrteach as mr
from mrteach.errors import UsageError
from mrteach.joins import planner
from mrteach.joins.csv_output import join_as_csv
from mrteach.joins.join import RunArguments
from mrteach.joins.sides import IN_EXERCISE, JOIN_TYPES
from mrteach.joins.strategies import STRATEGIES, StrategyName, list_strategies, reduce_side
from mrteach.joins.strategies.bloom import BloomFilter

KEYS = ["1", "01", "a", "A", "NA", "猫", "hot", "hot", "hot", None]
ROW = st.tuples(
    st.sampled_from(KEYS), st.sampled_from(["x", "x", "y", None]), st.sampled_from(["p", "q,r"])
)
ROWS = st.lists(ROW, max_size=20) | st.lists(
    ROW, unique_by=lambda row: str(row[0]).strip("0").lower()
)


def plan_as_large_tables(is_enabled=True):
    return patch.object(planner, "MIN_BYTES_FOR_FINGERPRINTS", 0 if is_enabled else 2**30)


def join_in_sqlite(tables, on, how):
    match = " and ".join(f"l.{name} = r.{name}" for name in on)
    rest = [name for name in "kjv" if name not in on]
    both = ", ".join(["l.*", *(f"r.{name}" for name in rest)])
    alone = ", ".join([*(f"r.{n}" if n in on else "null" for n in "kjv"), *rest])
    inner = f"select {both} from l join r on {match}"
    left = f"select {both} from l left join r on {match}"
    right_only = f"select {alone} from r where not exists (select 1 from l where {match})"
    query = {
        "inner": inner,
        "left": left,
        "right": f"{inner} union all {right_only}",
        "outer": f"{left} union all {right_only}",
        "semi": f"select * from l where exists (select 1 from r where {match})",
        "anti": f"select * from l where not exists (select 1 from r where {match})",
    }[how]
    with closing(sqlite3.connect(":memory:")) as database:
        for name, rows in zip("lr", tables, strict=True):
            database.execute(f"create table {name} (k text, j text, v text)")
            database.executemany(f"insert into {name} values (?, ?, ?)", rows)
        return Counter(database.execute(query))


@pytest.mark.parametrize("how", JOIN_TYPES)
@settings(max_examples=settings().max_examples // 3)
@given(
    tables=st.tuples(ROWS, ROWS),
    on=st.sampled_from([["k"], ["k", "j"]]),
    reducers=st.integers(1, 5),
    is_large=st.booleans(),
    options=st.sampled_from([{}, {"reuse_objects": True, "shuffle_seed": 1, "split_size": 50}]),
)
def test_every_strategy_equals_pandas_and_sqlite(
    how, tables, on, reducers, is_large, options, tmp_path_factory
):
    sides = []
    for name, rows in zip("lr", tables, strict=True):
        path = tmp_path_factory.getbasetemp() / f"{name}.csv"
        pd.DataFrame(rows, columns=list("kjv")).to_csv(path, index=False)
        sides.append(mr.Table(path))
    expected, reference = join_in_sqlite(tables, on, how), mr.reference_join(*sides, on, how=how)
    assert Counter(map(tuple, reference.values.tolist())) == expected
    expected_notes = mr.join(*sides, on, how=how).notes
    expected_texts = Counter(tuple(field or "" for field in row) for row in expected.elements())
    for strategy in list_strategies(how):
        arguments = {"how": how, "strategy": strategy, "reducers": reducers, **options}
        with plan_as_large_tables(is_large), join_as_csv(*sides, on, **arguments) as output:
            result = mr.join(*sides, on, **arguments)
            output.write_to(stream := io.BytesIO())
        assert Counter(result.rows()) == expected, strategy
        assert result.notes == expected_notes
        header, *lines = map(tuple, csv.reader(stream.getvalue().decode().splitlines()))
        assert Counter(lines) == expected_texts, strategy
        assert list(header) == list(result.columns) == list(reference.columns)
        # One CSV record holds several rows, so only the count of output records may differ.
        ignored = {"REDUCE_OUTPUT_RECORDS" if result.trace.reduces else "MAP_OUTPUT_RECORDS": 0}
        assert output.result.counters | ignored == result.counters | ignored


@pytest.mark.parametrize("order_count", [255, 256, 257, 1000])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_csv_has_every_row_of_a_large_group(strategy, order_count, write_file):
    orders = [(f"o{index}", "u1") for index in range(order_count)]
    order_table = mr.Table(write_file("o.csv", "\n".join(map(",".join, [("oid", "uid"), *orders]))))
    user_table = mr.Table(write_file("u.csv", "uid,name\nu1,小林\nu2,nana\n"))
    with plan_as_large_tables():
        with join_as_csv(order_table, user_table, "uid", strategy=strategy) as output:
            assert Counter(output.read_rows()) == Counter((*row, "小林") for row in orders)
        with join_as_csv(user_table, order_table, "uid", strategy=strategy) as output:
            assert Counter(output.read_rows()) == Counter((uid, "小林", oid) for oid, uid in orders)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_flights_in_worker_processes(strategy):
    flights = mr.Table(mr.data("flights") / "flights.csv", missing=["NA"])
    planes = mr.data("flights") / "planes.csv"
    with plan_as_large_tables():
        result = mr.join(flights, planes, "tailnum", strategy=strategy, workers=2)
    assert len(result.records) == 930 - 161 - 130
    assert mr.compare(result, mr.reference_join(flights, planes, "tailnum")).equal


@pytest.mark.parametrize(
    "keys", [{"on": "k"}, {}, {"left_on": "k", "right_on": "v"}, {"left_on": "k", "right_on": "k"}]
)
@pytest.mark.parametrize("how", ["inner", "outer"])
def test_columns_are_those_of_pandas_merge(keys, how):
    left = pd.DataFrame({"a": ["1"], "k": ["x"], "v": ["y"]})
    right = pd.DataFrame({"v": ["x"], "k": ["z"], "b": ["2"]})
    merged, result = left.merge(right, how=how, **keys), mr.join(left, right, how=how, **keys)
    assert list(result.to_frame().columns) == list(merged.columns)
    assert mr.compare(result, merged).equal


def test_self_join_with_columns_in_another_case(write_file):
    staff = write_file("staff.csv", "ID,Boss\n1,\n2,1\n")
    result = mr.join(staff, staff, left_on="boss", right_on="id")
    assert result.to_frame().to_dict("records") == [
        {"ID_x": "2", "Boss_x": "1", "ID_y": "1", "Boss_y": None}
    ]


@dataclass
class Point:
    x: int


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_composite_cell_stays_one_field(strategy, tmp_path):
    left = pd.DataFrame({"k": [1, 2], "x": [[], ("a", "b")]})
    right = pd.DataFrame({"k": [1], "y": [Point(5)]})
    expected = [[1, [], Point(5)], [2, ("a", "b"), None]]
    result = mr.join(left, right, how="left", strategy=strategy, output=tmp_path / "out")
    assert sorted(result.to_frame().values.tolist()) == expected
    assert mr.reference_join(left, right, how="left").values.tolist() == expected
    lines = "".join(path.read_text("utf-8") for path in (tmp_path / "out").iterdir()).splitlines()
    assert sorted(lines) == ["1\t[]\tPoint(x=5)", "2\t('a', 'b')\t\\N"]
    again = mr.join(result, right[["k"]], how="anti", strategy=strategy)
    assert list(again.rows()) == [tuple(expected[1])]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_side_may_be_an_earlier_result(strategy, write_file):
    orders = write_file("orders.csv", "oid,uid,pid\no1,u1,1.50\no2,u2,2\no3,u9,2\n")
    named = mr.join(orders, write_file("users.csv", "uid,name\nu1,Ann\nu2,Bo\n"))
    products = mr.join(pd.DataFrame({"pid": [1.5]}), pd.DataFrame({"pid": [1.5], "price": [7]}))
    result = mr.join(named, products, "pid", how="left", strategy=strategy)
    assert result.columns == ["oid", "uid", "pid", "name", "price"]
    assert sorted(result.rows()) == [("o1", "u1", "1.50", "Ann", 7), ("o2", "u2", "2", "Bo", None)]
    assert mr.compare(result, mr.reference_join(named, products, "pid", how="left")).equal
    with pytest.raises(mr.Error, match="left table: only the Result of a join"):
        mr.join(mr.run(mr.Job(mr.Mapper), orders), products)


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("key", ["U7", '" u7"', "0u7"])
def test_near_misses_are_reported(key, is_large, write_file, caplog):
    users = write_file("users.csv", "uid,name\nu7,nana\n")
    with plan_as_large_tables(is_large):
        result = mr.join(write_file("orders.csv", f"oid,uid\no1,u7\no2,{key}\n"), users)
    assert len(result.records) == 1
    assert f"{key.strip('"')!r} in orders.csv and 'u7' in users.csv" in repr(result)
    assert caplog.messages == result.notes
    assert mr.join(users, users).notes == []


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_explosion_is_refused_before_a_row_is_written(strategy, is_large, write_file, tmp_path):
    table = write_file("t.csv", "k,v\n" + "same,1\n" * 10_000)
    with (
        plan_as_large_tables(is_large),
        pytest.raises(mr.Error, match="(?s)'same' has 10,000 rows on the left.*max_rows"),
    ):
        mr.join(table, table, "k", strategy=strategy, output=tmp_path / "out")
    assert list(tmp_path.iterdir()) == [table]


def test_limits_count_what_they_say(write_file, monkeypatch):
    many, one = write_file("many.csv", "k,v\n" + "a,1\n" * 10), write_file("one.csv", "k,w\na,2\n")
    assert len(mr.join(many, one, max_rows=0).records) == 10
    assert len(mr.join(many, many, max_rows=100).records) == 100
    with pytest.raises(mr.Error, match="limit is 99"):
        mr.join(many, many, max_rows=99)
    monkeypatch.setattr(planner, "MAX_MEMORY_ROWS", 5)
    with pytest.raises(mr.Error, match="hold 11 rows.*secondary-sort"):
        mr.join(one, many)
    with pytest.raises(mr.Error, match="broadcast strategy would hold 10 rows"):
        mr.join(one, many, how="left", strategy="broadcast")
    assert len(mr.join(one, many, strategy="secondary-sort").records) == 10


def test_hot_key_streams_past_a_unique_side(write_file, monkeypatch):
    for module in (planner, reduce_side):
        monkeypatch.setattr(module, "MAX_MEMORY_ROWS", 5)
    one = write_file("one.csv", "k,w\na,2\n")
    with plan_as_large_tables():
        many = write_file("many.csv", "k,v\n" + "a,1\nb,1\n" * 10)
        assert len(mr.join(many, one, how="left").records) == 20
        near_misses = write_file("near.csv", "k,v\n" + "A,1\n" * 10)  # these wait for a partner
        with pytest.raises(mr.Error, match="hold 10 rows.*secondary-sort"):
            mr.join(near_misses, one)


@pytest.mark.parametrize(
    ("left", "right", "on"),
    [
        ("Ada\t2\nBo\t4\n", "2\tpen\n4\tink\n", None),
        ("1,Ada\n2,Bo\n", "1,pen\n2,ink\n", "1"),
        ("o1,u001\no2,u002\n", "u001,Ada\nu002,Bo\n", None),
        ("Ada,31\nBo,45\n", "Ada,pen\nBo,ink\n", None),
        ("Ada,pen\nAda,ink\n", "Ada,red\nBo,blue\n", "Ada"),
        ("a@x.org,pen\nb@y.org,ink\n", "a@x.org,red\nb@y.org,blue\n", None),
        ("3fa9c2e1,pen\nd00b12aa,ink\n", "3fa9c2e1,red\nd00b12aa,blue\n", None),
    ],
)
def test_first_row_is_not_taken_for_a_header(left, right, on, write_file):
    paths = write_file("l.txt", left), write_file("r.txt", right)
    with pytest.raises(mr.Error, match="l.txt, line 1: .*looks like a row.*header=False"):
        mr.join(*paths, on)
    assert mr.join(*(mr.Table(path, header=True) for path in paths), on, how="left").records


def test_header_with_digits_is_a_header(write_file):
    left = write_file("l.csv", "id1,2023,2024,Q1\n7,1,2,3\n")
    assert len(mr.join(left, write_file("r.csv", "id1,co2\n7,0.5\n")).records) == 1


def test_missing_column_points_to_the_header_further_down(write_file):
    path = write_file("t.csv", "Source,Census\nUpdated,today\n\nk,v\na,1\n")
    with pytest.raises(mr.Error, match=r"(?s)no column 'k'.*line 4.*skip_lines=3"):
        mr.join(path, path, "k")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"on": "x"}, "t.csv has no column 'x'. Its columns are: 'k', 'v'"),
        ({"on": 0}, "header=False"),
        ({"left_on": "k"}, "both left_on and right_on"),
        ({"how": "full"}, "inner, left, right, outer"),
        ({"strategy": "fast"}, "reduce-side, secondary-sort"),
        ({"strategy": "broadcast", "how": "outer"}, "no map task can know"),
        ({"strategy": "bloom", "how": "outer"}, "the filter drops"),
        ({"sep": ";"}, "option of its table"),
    ],
)
def test_impossible_request_is_refused_with_the_reason(options, message, write_file):
    table = write_file("t.csv", "k,v\na,1\n")
    with pytest.raises(mr.Error, match=message):
        mr.join(table, table, **options)


@pytest.mark.parametrize("function", [mr.join, mr.reference_join, mr.compare_strategies])
def test_exercise_cannot_call_a_ready_made_join(function, monkeypatch):
    monkeypatch.setenv(IN_EXERCISE, "1")
    with pytest.raises(UsageError, match="ready-made answer"):
        function(pd.DataFrame({"k": [1]}), pd.DataFrame({"k": [1]}))


def test_types_list_what_exists():
    assert RunArguments.__optional_keys__ == set(list(inspect.signature(mr.run).parameters)[2:])
    assert StrategyName.__value__.__args__ == tuple(STRATEGIES)


def test_each_strategy_saves_what_it_promises(write_file):
    rare = "".join(f"x{number},1\n" for number in range(400))
    orders = write_file("o.csv", "k,o\n" + "hot,1\n" * 400 + rare)
    costs = mr.compare_strategies(orders, write_file("u.csv", "k,u\nhot,1\ncold,2\n"))
    assert set(costs["rows"]) == {400}
    assert costs["records shuffled"]["reduce-side"] == 802
    assert costs["records shuffled"]["broadcast"] == 0
    assert costs["records shuffled"]["bloom"] < 430
    assert costs["largest group"]["salted"] == 101


def test_bloom_filter_has_few_false_positives_and_no_false_negatives():
    members = BloomFilter(2000)
    for number in range(2000):
        members.add(f"in{number}")
    assert all(members.may_contain(f"in{number}") for number in range(2000))
    assert sum(members.may_contain(f"out{number}") for number in range(5000)) < 100
