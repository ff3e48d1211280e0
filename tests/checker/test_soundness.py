"""No false pass, no false failure and no false sentence."""

import dataclasses
import random
import uuid
from collections import Counter, defaultdict

import pytest
from answer_bank import BANK, Tagged, write_pairs

import mrteach as mr

PAIRS = {"t.txt": "a x\na y\nb x\nb w\nb z\nc q"}
SHOP = mr.data("users_orders")


def write_pair(offset, line, context):
    context.write(*line.split())


def write_sorted(key, values, context):
    context.write(key, ",".join(sorted(values)))


def get_causes(*arguments):
    return mr.check(*arguments).causes


class Rank(mr.Reducer):
    rank = 0

    def reduce(self, key, values, context):
        self.rank += 1
        context.write(self.rank, key)


class Choice:
    def __init__(self, name):
        self.name = name


def test_one_stated_reducer_is_honoured_and_the_report_says_so():
    report = mr.check(mr.Job(write_pair, Rank, reducers=1), PAIRS, [(1, "a"), (2, "b"), (3, "c")])
    assert report.passed and "reducers=1" in report.detail


def test_a_job_that_states_nothing_gets_several_reducers():
    report = mr.check(mr.Job(write_pair, Rank), PAIRS)
    assert report.causes == ["task-state"] and "reducers=1" in report.hint
    assert "right" not in report.detail and "Expected" not in repr(report)
    assert repr(report.causes) == "['task-state']"


@pytest.mark.parametrize(
    ("compute_value", "causes"),
    [
        (lambda key, values: dict(Counter(values)), []),
        (lambda key, values: set(values), []),
        (lambda key, values: Choice(min(values)), []),
        (lambda key, values: hash((1, len(list(values)))), []),
        (lambda key, values: Choice(next(values)), ["value-order"]),
        (lambda key, values: hash(key) % 1000, ["nondeterministic"]),
        (lambda key, values: "".join({*values, *"mnop"}), ["nondeterministic"]),
        (lambda key, values: str(uuid.uuid4()), ["nondeterministic"]),
        (lambda key, values: random.choice(sorted(values)), ["nondeterministic"]),
        (lambda key, values: sorted(values) if len(list(values)) > 1 else 1, ["second-pass"]),
    ],
)
def test_without_expected_rows(compute_value, causes):
    def reducer(key, values, context):
        context.write(key, compute_value(key, values))

    report = mr.check(mr.Job(write_pair, reducer), PAIRS)
    assert report.causes == causes
    assert "right" not in report.detail


def test_a_loop_that_continues_where_another_ended_is_no_second_pass():
    def reducer(key, values, context):
        seen = []
        for value in values:
            seen.append(value)
            if len(seen) == 2:
                break
        context.write(key, sorted([*seen, *values]))

    assert get_causes(mr.Job(write_pair, reducer), PAIRS) == []


def test_a_second_pass_in_a_combiner():
    def add_up(key, values, context):
        context.write(key, (sum(v[0] for v in values), sum(v[1] for v in values)))

    def divide(key, values, context):
        totals, counts = zip(*values, strict=True)
        context.write(key, sum(totals) / max(1, sum(counts)))

    job = dataclasses.replace(BANK["sum_and_count"][1], combiner=add_up, reducer=divide)
    assert mr.exercise("mean-amount").check(job).causes == ["second-pass"]
    assert get_causes(job, mr.exercise("mean-amount").sample()) == ["second-pass"]


def test_a_filter_that_matches_nothing_is_an_attempt():
    job = mr.Job(lambda offset, line, context: "ERROR" in line and context.write(line, None))
    assert "no rows" in mr.check(job, PAIRS).detail


def test_hash_in_a_key_is_not_called_state():
    def mapper(offset, line, context):
        context.write(hash(line[0]), line)

    def reducer(key, values, context):
        context.write(None, sorted(values))

    assert get_causes(mr.Job(mapper, reducer), PAIRS) == ["nondeterministic"]


def test_a_table_with_dataclass_keys_works_in_every_task():
    @dataclasses.dataclass(frozen=True)
    class Letter:
        text: str

    numbers = {Letter(text): index for index, text in enumerate("abc")}
    job = mr.Job(lambda offset, line, context: context.write(numbers[Letter(line[0])], 1))
    assert get_causes(job, PAIRS) == []


@pytest.mark.parametrize("copy_count", [1, 4])
@pytest.mark.parametrize("randrange", [random.randrange, lambda n: uuid.uuid4().int % n])
def test_a_random_salt_is_right_only_with_copies(copy_count, randrange):
    def mapper(offset, line, context):
        if context.file == "order.txt":
            context.write((line.split(",")[1], randrange(4)), Tagged("order", line.split(",")))
        else:
            for salt in range(copy_count):
                context.write((line.split(",")[0], salt), Tagged("user", line.split(",")))

    job = mr.Job(mapper, BANK["copies_with_replace"][1].reducer)
    expected = mr.run(BANK["copies_with_replace"][1], SHOP)
    assert get_causes(job, SHOP, expected) == ([] if copy_count == 4 else ["nondeterministic"])


@pytest.mark.parametrize("run_count", [0, 1, 2])
@pytest.mark.parametrize("container", ["dict", "lists", "class", "rebound"])
def test_a_verdict_does_not_depend_on_earlier_runs(run_count, container):
    class Store:
        names = defaultdict(list) if container == "lists" else {}

    names = None if container == "rebound" else Store.names

    def get_names():
        nonlocal names
        names = {} if names is None else names
        return names

    lookup = (lambda: Store.names) if container == "class" else get_names

    def mapper(offset, line, context):
        fields = line.split(",")
        if context.file == "order.txt":
            context.write(fields[1], fields[0])
        else:
            lookup()[fields[0]] = [fields[1]]

    def reducer(uid, order_ids, context):
        for order_id in order_ids:
            context.write(order_id, lookup().get(uid, "?"))

    job = mr.Job(mapper, reducer)
    for _ in range(run_count):
        mr.run(job, SHOP)
    assert get_causes(job, SHOP) == ["task-state"]


def test_a_right_job_still_passes_after_a_run_filled_its_set():
    seen = set()

    def reducer(key, values, context):
        if key not in seen:
            seen.add(key)
            context.write(key, None)

    job = mr.Job(write_pair, reducer)
    assert get_causes(job, PAIRS, mr.run(job, PAIRS)) == []


def test_a_table_that_the_notebook_filled_is_kept():
    names = defaultdict(str, a="Ann", b="Bo")
    job = mr.Job(lambda offset, line, context: context.write(line, names[line]))
    assert get_causes(job, {"t": "a\nb\nc"}, [("a", "Ann"), ("b", "Bo"), ("c", "")]) == []


def test_a_wrong_first_value_is_not_repaired_but_named():
    rank = 1

    def reducer(key, values, context):
        nonlocal rank
        rank += 1
        context.write(rank, key)

    job = mr.Job(write_pair, reducer, reducers=1)
    report = mr.check(job, PAIRS, [(1, "a"), (2, "b"), (3, "c")])
    assert report.causes == ["wrong-rows"] and "variable rank, which was 1" in report.detail


@pytest.mark.parametrize("normalize", [str.lower, lambda key: key.lstrip("0")])
def test_a_misspelt_key_is_not_blamed_on_its_kind(normalize):
    def mapper(offset, line, context):
        fields, table = line.split(","), context.file.removesuffix(".txt")
        if key := fields[table == "order"]:
            context.write(normalize(key), Tagged(table, fields))

    job = dataclasses.replace(BANK["copies_with_replace"][1], mapper=mapper)
    assert mr.exercise("users-orders").check(job).causes == ["wrong-rows"]


def test_a_job_that_writes_nothing_is_not_right_on_simple_keys():
    job = mr.Job(BANK["copies_with_replace"][1].mapper, lambda k, v, context: context.count("n"))
    assert mr.exercise("quiet-users").check(job).causes == ["wrong-rows"]


def test_a_job_with_two_mistakes_is_not_called_right():
    def reducer(uid, values, context):
        write_pairs(list(values), context)

    report = mr.exercise("users-orders").check(mr.Job(BANK["empty_keys"][1].mapper, reducer))
    assert report.causes == ["object-reuse"]
    assert "It is right" not in report.detail and "This small input" in report.detail


def test_taking_the_first_value_needs_sorted_values():
    def mapper(offset, line, context):
        context.write(*line.split(",")[::-1])

    job = mr.Job(mapper, lambda key, values, context: context.write(key, next(values)))
    assert mr.exercise("first-order").check(job).causes == ["value-order"]


def test_writing_inside_the_loop_is_wrong_in_every_order():
    def reducer(key, values, context):
        order_ids, name = [], ""
        for file_name, text in values:
            if file_name == "order.txt":
                order_ids.append(text)
            else:
                name = text
            for order_id in order_ids:
                context.write(order_id, name)

    files = {"order.txt": "p1,o1\np1,o2\np2,o3", "product.txt": "p1,kettle\np2,mug"}
    job = mr.Job(
        lambda offset, line, context: context.write(line[:2], (context.file, line[3:])), reducer
    )
    report = mr.check(job, files, [("o1", "kettle"), ("o2", "kettle"), ("o3", "mug")])
    assert report.causes == ["wrong-rows"] and "right" not in report.detail


def test_expected_rows_that_are_no_join_are_not_divided_among_keys():
    files = {"a.txt": "k1,x1\nk2,x2\nk3,x3", "b.txt": "k1,y1\nk2,y2\nk3,y3"}
    job = mr.Job(lambda offset, line, context: context.write(*line.split(",")), write_sorted)
    report = mr.check(job, files, [("k3", "x3,y3")])  # the largest key only
    assert report.expected == [("k3", "x3,y3")] and len(report.got) == 3


def test_a_partitioner_that_fails_is_a_crash():
    job = mr.Job(write_pair, write_sorted, partitioner=lambda key, count: 5)
    report = mr.check(job, PAIRS)
    assert report.causes == ["crash"] and "partitioner" in report.error


def test_a_crash_on_a_header_line_says_so():
    job = mr.Job(lambda offset, line, context: context.write("k", int(line.split(",")[1])))
    report = mr.check(job, {"t.csv": "name,age\nann,30\nbo,41"})
    assert "header" in report.detail and report.inputs == [("t.csv", ["name,age"])]
    assert "header" not in mr.check(job, {"t.csv": "ann,30\nbo,old"}).detail


def test_shrinking_keeps_a_header():
    def mapper(offset, line, context):
        if offset > 0:
            context.write(*line.split(","))

    job = mr.Job(mapper, lambda key, values, context: context.write(key, next(values)))
    report = mr.check(job, {"t.csv": "name,age\nann,30\nbo,41\nann,31\ncy,5"})
    assert report.inputs == [("t.csv", ["name,age", "ann,30", "ann,31"])]


def test_records_of_an_earlier_job_are_checked_and_shrunk():
    def create_objects(offset, line, context):
        context.write(line[0], Tagged(context.file, line.split()))

    def keep_values(key, values, context):
        context.write(key, sorted(value.fields[1] for value in list(values)))

    job = mr.Job(mr.Mapper, keep_values)
    report = mr.check(job, mr.run(mr.Job(create_objects), PAIRS))
    assert report.causes == ["object-reuse"]
    assert list(mr.run(job, report.inputs).rows()) == report.expected


def test_side_files_use_the_encoding_of_the_check(write_file):
    def mapper(offset, line, context):
        context.write(line, context.side_file("names.txt")[0])

    job = mr.Job(mapper, side_files=[write_file("names.txt", "小林".encode("gbk"))])
    path = write_file("in.txt", "一".encode("gbk"))
    assert mr.check(job, path, [("一", "小林")], encoding="gbk").passed


def test_a_large_input_is_shrunk_to_its_one_bad_line():
    lines = [f"k{index % 500},{index}" for index in range(5000)]
    lines[3210] = "k1,oops"
    job = mr.Job(lambda offset, line, context: context.write("k", int(line.split(",")[1]) % 2))
    assert mr.check(job, {"t": "\n".join(lines)}).inputs == [("t", ["k1,oops"])]


@pytest.mark.parametrize("run_count", [1, 2])
@pytest.mark.parametrize(
    ("first_rank", "causes"), [(1, []), (0, ["wrong-rows"]), (2, ["wrong-rows"])]
)
def test_a_counter_is_set_back_to_its_first_value(run_count, first_rank, causes):
    rank = first_rank

    def reducer(key, values, context):
        nonlocal rank
        context.write(rank, key)
        rank += 1

    job = mr.Job(write_pair, reducer, reducers=1)
    for _ in range(run_count):
        mr.run(job, PAIRS)
    assert get_causes(job, PAIRS, [(1, "a"), (2, "b"), (3, "c")]) == causes


def test_a_key_in_the_order_of_a_set_differs_between_map_tasks():
    def mapper(offset, line, context):
        context.write(tuple(set(line.split())), 1)

    job = mr.Job(mapper, lambda key, values, context: context.write(sorted(key), sum(values)))
    text = "a b\nb c\nc d\nd a"
    assert get_causes(job, {"first": text, "second": text}) == ["nondeterministic"]


def test_two_independent_mistakes_are_both_named():
    def write_choice(offset, line, context):
        key, name = line.split()
        context.write(key, Choice(name))

    def write_first(key, choices, context):
        context.write(key, list(choices)[0].name)

    expected = [("a", "x"), ("b", "x"), ("c", "q")]
    causes = get_causes(mr.Job(write_choice, write_first), PAIRS, expected)
    assert causes == ["object-reuse", "value-order"]
