"""Every public call, at lesson size and on a large input, beside one plain run."""

import dataclasses
import os
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import inputs
import jobs
import pandas as pd
from bench_streaming import STEPS
from measure import measure_seconds, print_table

import mrteach as mr
from mrteach.joins.strategies import STRATEGIES

SMALL_ORDER_COUNT, LARGE_ORDER_COUNT = 20, 150_000  # the views take at most 200,000 records
JAVA_SOURCE = Path(__file__).parent / "peers" / "Join.java"
ORDER_COLUMNS, USER_COLUMNS = ["oid", "uid"], ["uid", "name", "age", "gender", "friend"]
# Users only declare or receive these, inside the calls that are timed.
UNTIMED_NAMES = {"Budget", "Choice", "Context", "Error", "Job", "Mapper", "Reducer", "TaskError"}

type Calls = dict[str, Callable[[], object]]


def write_name(oid: str, user: tuple[str, ...], context: mr.Context) -> None:
    context.write(user[1], 1)


def keep_values(uid: str, values: Iterator[jobs.Tagged], context: mr.Context) -> None:
    """It has the object-reuse bug."""
    jobs.join_records(uid, iter(list(values)), context)


def join_frames(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return tables["order.txt"].merge(tables["user.txt"], on="uid")


def create_run_calls(source: Path, spark: Any, outputs: Iterator[Path]) -> Calls:
    job = jobs.JOBS["tuples"]
    count_names = mr.Job(write_name, jobs.add_counts, combiner=jobs.add_counts)
    driver = mr.Driver(lambda inputs, run: run(count_names, run(job, inputs)))
    scripts = [f'"{sys.executable}" "{STEPS}" join_{phase}' for phase in ("map", "reduce")]
    run_records = partial(mr.run, jobs.JOBS["dataclasses"], source)
    result = mr.run(job, source)
    return {
        "`run`": lambda: mr.run(job, source),
        "`run`, to part files": lambda: mr.run(job, source, next(outputs)),
        "`run`, dataclass values": run_records,
        "`run`, reused objects": partial(run_records, reuse_objects=True),
        "`run`, shuffled values": partial(run_records, shuffle_seed=1),
        "`run`, a `Chain` of two": lambda: mr.run(mr.Chain(job, count_names), source),
        "`run`, a `Driver` of two, to part files": lambda: mr.run(driver, source, next(outputs)),
        "`run`, a `StreamingJob`": lambda: mr.run(mr.StreamingJob(*scripts), source),
        "`run`, a `JavaJob`": lambda: mr.run(mr.JavaJob(JAVA_SOURCE), source),
        "`run_java`": lambda: mr.run_java(JAVA_SOURCE, source),
        "`run` on `local_spark`": lambda: mr.run(job, source, spark=spark),
        "`Result`, its records": lambda: list(result.records),
        "`Result`, its rows": lambda: list(result.rows()),
        "`Result`, its lines": result.read_lines,
        "`Result`, as a DataFrame": result.to_frame,
    }


def create_join_calls(source: Path) -> Calls:
    def open_tables() -> list[mr.Table]:
        columns = {"order.txt": ORDER_COLUMNS, "user.txt": USER_COLUMNS}
        return [mr.Table(source / name, header=False, columns=columns[name]) for name in columns]

    orders, users = tables = open_tables()
    order_frame = pd.read_csv(source / "order.txt", names=ORDER_COLUMNS, dtype=str)
    user_frame = pd.read_csv(source / "user.txt", names=USER_COLUMNS, dtype=str)
    # Ten rows on each side of each key, and as many output rows as there are orders.
    repeated = order_frame[: len(order_frame) // 10].assign(uid=lambda frame: frame.index // 10)
    result, expected = mr.join(orders, users, "uid"), mr.reference_join(orders, users, "uid")
    uids = order_frame["uid"].tolist()
    return {
        "`Table`, two": open_tables,
        **{
            f"`join`, {name}": partial(mr.join, *tables, "uid", strategy=name)
            for name in STRATEGIES
        },
        "`join`, outer": partial(mr.join, *tables, "uid", how="outer"),
        "`join`, DataFrames": partial(mr.join, order_frame, user_frame, "uid"),
        "`join`, many to many": partial(mr.join, repeated, repeated, "uid"),
        "`reference_join`": partial(mr.reference_join, *tables, "uid"),
        "`compare_strategies`": partial(mr.compare_strategies, *tables, "uid"),
        "`compare`, equal": partial(mr.compare, result, expected),
        "`compare`, unequal, and its `Comparison` as HTML": lambda: mr.compare(
            result, expected.assign(age="0")
        )._repr_html_(),
        "`hash_partition`, for each order": lambda: [mr.hash_partition(uid, 7) for uid in uids],
    }


def create_view_calls(source: Path, outputs: Iterator[Path]) -> Calls:
    result = mr.run(jobs.JOBS["dataclasses"], source)

    def copy_result() -> mr.Result:
        return dataclasses.replace(result)  # the full trace of the latest result is cached

    def change_setting() -> None:
        mr.explore(result, "what-if").what_if.controls["reducers"].value = 3

    return {
        "`show`": partial(mr.show, result),
        "`show`, costs": partial(mr.show, result, "costs"),
        "`show`, shuffle": lambda: mr.show(copy_result(), "shuffle"),
        "`show`, memory": partial(mr.show, result, "memory"),
        "`explore`": partial(mr.explore, result),
        "`explore`, follow": lambda: mr.explore(copy_result(), "follow"),
        "`explore`, memory": partial(mr.explore, result, "memory"),
        "`explore`, a what-if change": change_setting,
        "`explore`, saved": lambda: mr.explore(copy_result()).save(f"{next(outputs)}.html"),
    }


def create_check_calls(source: Path) -> Calls:
    job = jobs.JOBS["dataclasses"]
    wrong_job = dataclasses.replace(job, reducer=keep_values)
    expected = list(mr.run(job, source).rows())

    def require_causes(report: mr.Report, causes: list[str]) -> None:
        if report.causes != causes:
            raise SystemExit(f"Expected the causes {causes}, got: {report}")
        report._repr_html_()

    def check_exercise() -> None:
        columns = {"order.txt": ORDER_COLUMNS, "user.txt": USER_COLUMNS}
        exercise = mr.Exercise("join", "Join.", inputs=source, columns=columns, answer=join_frames)
        require_causes(exercise.check(job), [])

    return {
        "`check`, passing": lambda: require_causes(mr.check(job, source, expected), []),
        "`check`, failing, and its `Report` as HTML": lambda: require_causes(
            mr.check(wrong_job, source, expected), ["object-reuse"]
        ),
        "`Exercise`, passing": check_exercise,
        "`Prediction`, a row for each order": lambda: require_causes(
            mr.Prediction("rows", "Which rows?", answer=expected).check(expected[:]), []
        ),
    }


def create_fixed_calls() -> Calls:
    """These have no input that can grow."""
    choices = [mr.Choice("One", "No."), mr.Choice("Two", "Yes.", right=True)]
    return {
        "`data`": partial(mr.data, "users_orders"),
        "`exercise`, and its expected rows": lambda: mr.exercise("users-orders").expected(),
        "`question`": partial(mr.question, "saved-orders"),
        "`Question`": partial(mr.Question, "How many?", choices),
    }


def run_benchmark(directory: Path) -> None:
    spark, outputs = mr.local_spark(), (directory / f"output{number}" for number in count())
    calls_by_size = []
    for order_count in (SMALL_ORDER_COUNT, LARGE_ORDER_COUNT):
        source = inputs.write_shop(directory / str(order_count), order_count // 10, order_count)
        calls_by_size.append(
            create_run_calls(source, spark, outputs)
            | create_join_calls(source)
            | create_view_calls(source, outputs)
            | create_check_calls(source)
        )
    small_calls, large_calls = calls_by_size[0] | create_fixed_calls(), calls_by_size[1]
    timed_names = re.findall(r"`(\w+)`", " ".join(small_calls))
    if missing := set(mr.__all__).difference(timed_names, UNTIMED_NAMES):
        raise SystemExit(f"These public names are not timed: {sorted(missing)}")

    rows, run_seconds = [], measure_seconds(large_calls["`run`"])
    for name, call in small_calls.items():
        if re.search(os.environ.get("CALLS", ""), name):
            call()  # imports, worker processes and the JVM are paid for once
            row = [name, f"{1000 * measure_seconds(call):,.1f} ms", "", ""]
            if name in large_calls:
                seconds = measure_seconds(large_calls[name], 1)
                row[2:] = f"{seconds:.2f} s", f"{seconds / run_seconds:.1f}"
            rows.append(row)
    sizes = [f"{order_count:,} orders" for order_count in (SMALL_ORDER_COUNT, LARGE_ORDER_COUNT)]
    print_table("Every public call", ["", *sizes, "time ÷ `run`"], rows)
    spark.stop()
