"""Worker processes, and what happens when things go wrong in them."""

import _thread
import errno
import functools
import importlib
import itertools
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

import mrteach as mr
from mrteach.engine import job_runner
from mrteach.runners import local

TEXT = {"a.txt": "".join(f"k{n % 7} k{n % 3}\n" for n in range(500))}


def write_words(offset, line, context):
    for word in line.split():
        context.write(word, offset)


def read_parts(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def test_the_output_does_not_depend_on_workers(tmp_path):
    for workers in (0, 1, 3):
        mr.run(
            mr.Job(write_words, reducers=3),
            TEXT,
            tmp_path / str(workers),
            split_size=99,
            workers=workers,
        )
    assert read_parts(tmp_path / "0") == read_parts(tmp_path / "1") == read_parts(tmp_path / "3")


def test_an_error_quotes_the_code_line_wherever_the_job_ran():
    def mapper(offset, line, context):
        context.write(line.split(",")[3], 1)

    messages = [repr(mr.check(mr.Job(mapper), {"a": "x"}))]
    for workers in (0, 1):
        with pytest.raises(mr.TaskError) as failure:
            mr.run(mr.Job(mapper), {"a": "x"}, workers=workers)
        messages.append(str(failure.value))
    assert all('context.write(line.split(",")[3], 1)' in message for message in messages)


def test_only_a_large_input_leaves_this_process(monkeypatch):
    job = mr.Job(lambda offset, line, context: context.write(os.getpid(), None))
    assert mr.run(job, {"a": "x"}).records[0][0] == os.getpid()
    monkeypatch.setattr(local, "LARGE_INPUT_BYTES", 1)
    assert mr.run(job, {"a": "x"}).records[0][0] != os.getpid()


def test_a_job_that_cannot_be_pickled_runs_inline_unless_workers_were_asked_for(monkeypatch):
    monkeypatch.setattr(local, "LARGE_INPUT_BYTES", 1)
    lock = threading.Lock()
    job = mr.Job(lambda offset, line, context: context.write(line, lock.locked()))
    assert mr.run(job, {"a": "x"}).records == [("x", False)]
    with pytest.raises(mr.Error, match="cannot be sent to another process"):
        mr.run(job, {"a": "x"}, workers=1)


@pytest.mark.parametrize("fatal_attempt_count", [1, 4])
def test_a_death_among_many_small_tasks_is_charged_to_its_own_task(fatal_attempt_count):
    def mapper(offset, line, context):
        if context.file == "007.txt" and context.attempt < fatal_attempt_count:
            psutil.Process().kill()
        context.write(context.file, context.attempt)

    job, files = mr.Job(mapper, reducers=0), {f"{index:03d}.txt": "x" for index in range(300)}
    if fatal_attempt_count == 4:
        with pytest.raises(mr.TaskError, match=r"007.txt\): the worker process died"):
            mr.run(job, files, workers=1)
    else:
        expected = [(name, int(name == "007.txt")) for name in files]
        assert sorted(mr.run(job, files, workers=1).records) == expected


def test_a_killed_task_is_retried_with_nothing_lost_or_doubled(
    tmp_path, temporary_directory, monkeypatch
):
    monkeypatch.setattr(job_runner, "PHASE_MEMORY_BYTES", 0)

    def create_job(should_die):
        def mapper(offset, line, context):
            context.count("lines")
            write_words(offset, line, context)
            if should_die and context.attempt == 0 and offset > 2900:
                psutil.Process().kill()

        def reducer(key, offsets, context):
            for offset in offsets:
                context.write(key, offset)
            if should_die and context.attempt == 0 and key == "k5":
                os._exit(1)

        return mr.Job(mapper, reducer, reducers=2)

    expected = mr.run(create_job(False), TEXT, tmp_path / "expected", split_size=1000)
    retried = mr.run(create_job(True), TEXT, tmp_path / "retried", split_size=1000, workers=2)
    assert read_parts(tmp_path / "retried") == read_parts(tmp_path / "expected")
    assert (retried.records, retried.counters) == (expected.records, expected.counters)


def test_a_task_that_always_dies_fails_the_job(tmp_path, temporary_directory):
    with pytest.raises(mr.TaskError, match=r"a.txt.*died 4 times"):
        mr.run(mr.Job(lambda *_: os._exit(1)), TEXT, tmp_path / "out", workers=1)
    assert list(tmp_path.iterdir()) == list(temporary_directory.iterdir()) == []


def test_an_interrupt_stops_the_workers_and_the_next_run_works(tmp_path, temporary_directory):
    pid_file = tmp_path / "pid"

    def loop_forever(offset, line, context):
        pid_file.write_bytes(b"%d" % os.getpid())
        while True:
            pass

    def interrupt_when_started():
        while not pid_file.exists() or not pid_file.read_bytes():
            time.sleep(0.01)
        _thread.interrupt_main()

    threading.Thread(target=interrupt_when_started, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        mr.run(mr.Job(loop_forever), TEXT, tmp_path / "out", workers=1)
    assert not psutil.pid_exists(int(pid_file.read_bytes()))
    assert [*tmp_path.iterdir(), *temporary_directory.iterdir()] == [pid_file]
    assert len(mr.run(mr.Job(write_words), TEXT, workers=1).records) == 1000


@pytest.mark.parametrize("successful_writes", [0, 1, 2])  # a spill, a part file, and its records
def test_a_full_disk_is_a_clear_error_that_leaves_nothing(
    successful_writes, tmp_path, temporary_directory, monkeypatch
):
    real_open, writes = Path.open, iter(range(successful_writes))

    def open_until_full(path, mode="r", *rest, **options):
        if mode == "ab" and next(writes, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real_open(path, mode, *rest, **options)

    monkeypatch.setattr(job_runner, "PHASE_MEMORY_BYTES", 0)
    monkeypatch.setattr(Path, "open", open_until_full)
    with pytest.raises(mr.Error, match="Could not write to .*No space left"):
        mr.run(mr.Job(write_words), TEXT, tmp_path / "out")
    assert list(tmp_path.iterdir()) == list(temporary_directory.iterdir()) == []


def test_a_script_needs_no_main_guard_and_its_classes_come_back(write_file):
    script = """
from dataclasses import dataclass
import mrteach as mr
@dataclass
class Line:
    text: str
job = mr.Job(lambda offset, line, context: context.write(offset, Line(line)))
print(mr.run(job, {"a": "x"}, workers=2).records == [(0, Line("x"))])
"""
    ran = subprocess.run([sys.executable, write_file("script.py", script)], capture_output=True)
    assert (ran.stdout.strip(), ran.stderr) == (b"True", b"")


def test_a_death_retries_only_the_task_that_was_running(tmp_path):
    def mapper(offset, line, context):
        with (tmp_path / line).open("ab") as log:
            log.write(b"%d" % context.attempt)
        if line == "7" and context.attempt == 0:
            os._exit(1)

    mr.run(mr.Job(mapper), {str(n): str(n) for n in range(80)}, workers=2)
    attempts = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert attempts == {str(n): b"01" if n == 7 else b"0" for n in range(80)}


def test_a_worker_loads_the_job_once_for_each_run():
    table = {}

    def mapper(offset, line, context):
        context.count("loads", not table)
        table[line] = True

    for _ in range(2):
        result = mr.run(mr.Job(mapper), {str(n): str(n) for n in range(40)}, workers=1)
        assert result.counters["loads"] == 1


@pytest.mark.parametrize("workers", [0, 1])
def test_sigterm_leaves_no_staging_directory(workers, write_file, tmp_path):
    if os.name == "nt":
        pytest.skip("Windows has no SIGTERM")
    script = f"""
import os, signal, time, mrteach as mr
pid = os.getpid()
def mapper(offset, line, context):
    os.kill(pid, signal.SIGTERM)
    time.sleep(60)
mr.run(mr.Job(mapper), {{"a": "x"}}, "out", workers={workers})
"""
    path = write_file("script.py", script)
    assert subprocess.run([sys.executable, path], cwd=tmp_path).returncode == -signal.SIGTERM
    assert list(tmp_path.iterdir()) == [path]


def test_the_standard_library_behind_a_symlink_is_not_user_code(write_file):
    """Homebrew's Python reports a symlink as sys.base_prefix."""
    script = """
import sys
sys.base_prefix = sys.base_exec_prefix = "/opt/homebrew/opt/python"
import dataclasses, mrteach as mr
@dataclasses.dataclass
class Line:
    text: str
job = mr.Job(lambda offset, line, context: context.write(line, dataclasses.replace(Line(line))))
mr.run(job, {"a": "x"}, workers=1)
from mrteach.introspection import is_user_file
assert is_user_file(__file__) and not is_user_file(dataclasses.__file__)
"""
    assert subprocess.run([sys.executable, write_file("script.py", script)]).returncode == 0


def test_a_global_counter_is_sent_with_its_state():
    counter = itertools.count(5, 2)
    next(counter)
    job = mr.Job(lambda offset, line, context: context.write(line, next(counter)))
    assert mr.run(job, {"a": "x\ny"}, workers=1).records == [("x", 7), ("y", 9)]


def test_a_cached_recursive_function_is_sent():
    @functools.cache
    def fibonacci(n):
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

    job = mr.Job(lambda offset, line, context: context.write(line, fibonacci(int(line))))
    assert mr.run(job, {"a": "90"}, workers=1).records == [("90", 2880067194370816120)]


@pytest.mark.parametrize("is_imported", [False, True])  # a module, or else a notebook's globals
def test_a_job_may_use_lazy_imports(is_imported, write_file, monkeypatch):
    source = """
import mrteach as mr
lazy import json
lazy import not_installed.extras
lazy from lazy_helper import shout
def mapper(offset, line, context):
    context.write(shout(json.dumps(line)) if line != "rare" else not_installed.extras.name, 1)
job = mr.Job(mapper)
"""
    write_file("lazy_helper.py", "def shout(text): return text.upper()")
    path = write_file("lazy_job.py", source)
    monkeypatch.syspath_prepend(path.parent)
    for name in ("lazy_job", "lazy_helper"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    namespace = {"__name__": "__main__"}
    if is_imported:
        namespace = vars(importlib.import_module("lazy_job"))
    else:
        exec(source, namespace)
    assert mr.check(namespace["job"], {"a.txt": "x"}, [('"X"', 1)]).passed
    with pytest.raises(mr.TaskError, match="line 1.*No module named 'not_installed'"):
        mr.run(namespace["job"], {"a.txt": "rare"}, workers=1)
