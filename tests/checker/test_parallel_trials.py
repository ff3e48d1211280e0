"""Trials run in two processes at once, and that changes no verdict."""

import os
import time

import pytest

import mrteach as mr
from mrteach.checker.executors.python.executor import PythonExecutor

PAIRS = {"t.txt": "a 1\na 2\nb 3"}
SUMS = [("a", 3), ("b", 3)]


def write_number(offset, line, context):
    key, number = line.split()
    context.write(key, int(number))


def write_sum(key, numbers, context):
    context.write(key, sum(numbers))


@pytest.mark.parametrize("role", ["reducer", "combiner"])  # the first trial runs no combiner
def test_job_with_a_scratch_file_is_not_disturbed_by_another_trial(role, tmp_path):
    path = tmp_path / "scratch.txt"

    def sum_through_file(key, numbers, context):
        path.write_text(f"{os.getpid()} {sum(numbers)}", encoding="utf-8")
        time.sleep(0.02)
        pid, total = map(int, path.read_text(encoding="utf-8").split())
        context.write(key, total if pid == os.getpid() else -1)

    job = mr.Job(write_number, **{"reducer": write_sum, role: sum_through_file})
    assert mr.check(job, PAIRS, SUMS).passed


def test_job_that_prints_still_runs_in_parallel(monkeypatch):
    run_in_parallel, outcomes = PythonExecutor.run_in_parallel, []

    def record_outcomes(executor, trials):
        outcomes.extend(results := run_in_parallel(executor, trials))
        return results

    def print_sum(key, numbers, context):
        print(key)
        write_sum(key, numbers, context)

    mr.check(mr.Job(write_number, write_sum), PAIRS)  # an import may write a .pyc file
    monkeypatch.setattr(PythonExecutor, "run_in_parallel", record_outcomes)
    assert mr.check(mr.Job(write_number, print_sum), PAIRS, SUMS).passed
    assert len(outcomes) > 5 and all(outcomes)


def test_trial_that_ends_its_process_does_not_fail_those_behind_it():
    def exit_unless_ordered(key, numbers, context):
        if (numbers := list(numbers)) != sorted(numbers):
            os._exit(1)
        write_sum(key, numbers, context)

    report = mr.check(mr.Job(write_number, exit_unless_ordered), PAIRS, SUMS)
    assert report.causes == ["value-order"] and "ended its process" in repr(report)
