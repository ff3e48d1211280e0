"""A compiled `context.write` stores what the ordinary one stores, and refuses the same keys."""

from collections import namedtuple
from dataclasses import dataclass
from decimal import Decimal
from itertools import product

import pytest

import mrteach as mr
from mrteach.storage import blocks, record_writer

Point = namedtuple("Point", "x y")


@dataclass
class Order:
    table: object
    text: object


@dataclass(slots=True)
class SlotOrder:
    table: object
    text: object


class Text(str):
    pass


def create_order_with_note(number):
    order = Order("order", str(number))
    order.note = number
    return order


VALUE_FACTORIES = [
    str,
    int,
    float,
    Text,
    Decimal,
    lambda number: None,
    lambda number: (),
    lambda number: ("order", str(number)),
    lambda number: ("order", Text(number)),
    lambda number: ("order", number),
    lambda number: ("order", [number]),
    lambda number: ("order", str(number), None),
    lambda number: Point("order", str(number)),
    lambda number: Order("order", str(number)),
    lambda number: Order("order", [number]),
    lambda number: SlotOrder("order", str(number)),
    create_order_with_note,
]
KEY_FACTORIES = [str, int, float, lambda n: (str(n), n), lambda n: Point(n, n or None)]


def run_untraced(mapper):
    """A call that is traced uses no columns, so the first lines spend the trace budget."""

    def skip_first_lines(offset, line, context):
        if line == "last":
            mapper(context)

    return mr.run(mr.Job(skip_first_lines), {"lines.txt": "first\n" * 300 + "last"})


def describe_value(value):
    fields = value if isinstance(value, tuple) else getattr(value, "__dict__", {}).values()
    return repr(value), type(value), [(type(field), repr(field)) for field in fields]


@pytest.mark.parametrize("create_key", KEY_FACTORIES)
def test_values_arrive_as_they_were_written(create_key, monkeypatch):
    """Each shape follows each other one, through `context.write` and through earlier ones."""
    monkeypatch.setattr(record_writer, "MIN_BATCH_SIZE_FOR_COLUMNS", 1)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1000)
    expected = []

    def write_values(get_write, create_value, count):
        for number in range(count):
            key, value = create_key(number % 3), create_value(number)
            get_write()(key, value)
            expected.append((number % 3, key, describe_value(value)))
            if isinstance(value, Order | SlotOrder):
                value.text = "changed after the write"

    def mapper(context):
        first_write = context.write
        for first, second in product(VALUE_FACTORIES, repeat=2):
            write_values(lambda: context.write, first, 20)
            compiled_write = context.write
            write_values(lambda: context.write, second, 1)
            write_values(lambda write=compiled_write: write, first, 1)
            write_values(lambda: context.write, second, 20)
            write_values(lambda: first_write, first, 1)

    result = run_untraced(mapper)
    expected.sort(key=lambda entry: entry[0])
    actual = [(key, describe_value(value)) for key, value in result.records]
    assert actual == [entry[1:] for entry in expected]
    assert result.counters["MAP_OUTPUT_RECORDS"] == len(expected)


@pytest.mark.parametrize(
    ("valid_key", "invalid_key", "message"),
    [
        ("a", 1, "cannot mix str and int"),
        (("a", 1), ("a", "b"), "cannot mix int and str"),
        (("a", 1), Point("a", 1), "cannot mix tuple and Point"),
        (Point("a", 1), ("a", 1), "cannot mix Point and tuple"),
        (1.5, float("nan"), "NaN"),
        (("a", 1.5), ("a", float("nan")), "NaN"),
    ],
)
def test_invalid_key_after_many_valid_ones_is_refused(valid_key, invalid_key, message):
    def mapper(context):
        for key in [valid_key] * 3000 + [invalid_key]:
            context.write(key, 1)

    with pytest.raises(mr.TaskError, match=f"(?s)line 301.*{message}"):
        run_untraced(mapper)


def test_large_task_compiles_its_write_but_keeps_a_replacement():
    functions, written_keys = set(), []

    def mapper(context):
        for number in range(3000):
            functions.add(context.write)
            context.write(number, 1)
        write = context.write
        context.write = lambda key, value: (written_keys.append(key), write(key, value))
        for number in range(3000):
            context.write(number, "another shape")

    assert len(run_untraced(mapper).records) == 6000
    assert len(functions) == 2 and len(written_keys) == 3000
