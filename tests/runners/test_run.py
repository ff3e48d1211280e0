"""`run` and its `Result`."""

import gc
import sys
from dataclasses import dataclass

import pytest

import mrteach as mr
from mrteach.engine import job_runner
from mrteach.runners import local


def write_words(offset, line, context):
    for word in line.split():
        context.write(word, 1)


def add_counts(key, counts, context):
    context.write(key, sum(counts))


def test_inputs_of_every_form_with_their_indexes(write_file):
    def mapper(offset, line, context):
        context.write(context.input, context.file)

    first = write_file("in/a.txt", "x")
    write_file("in/b.log", "x")
    inputs = [first, first.parent, str(first.parent / "*.log"), {"typed": "x"}]
    assert mr.run(mr.Job(mapper), inputs).records == [
        *[(0, "a.txt"), (1, "a.txt"), (1, "b.log"), (2, "b.log"), (3, "typed")]
    ]


@pytest.mark.parametrize("workers", [0, 2])
def test_a_result_is_the_next_input_with_its_own_classes(workers):
    @dataclass
    class Count:
        n: int

    job = mr.Job(write_words, lambda word, ones, context: context.write(word, Count(sum(ones))))
    first = mr.run(job, {"a": "x y x"}, workers=workers)
    swap = mr.Job(lambda word, count, context: context.write(count, word))
    assert mr.run(swap, first, workers=workers).records == [(Count(1), "y"), (Count(2), "x")]


@pytest.mark.parametrize("workers", [0, 2])
def test_setup_cleanup_side_files_and_counters(workers, write_file):
    class Keep(mr.Mapper):
        def setup(self, context):
            self.allowed, self.seen = context.side_file("allowed.txt"), 0

        def map(self, offset, line, context):
            self.seen += line in self.allowed

        def cleanup(self, context):
            context.count("seen", self.seen)
            context.count("tasks")

    job = mr.Job(Keep, reducers=0, side_files=[write_file("allowed.txt", "x\r\ny")])
    counters = mr.run(job, {"a": "x\nz", "b": "y\ny"}, workers=workers).counters
    assert (counters["seen"], counters["tasks"], counters["MAP_INPUT_RECORDS"]) == (3, 2, 4)


def test_to_frame_keeps_integers_beside_a_null_and_never_pads():
    def mapper(offset, line, context):
        context.write(line, (2000 if line == "a" else None,))

    result = mr.run(mr.Job(mapper), {"in": "a\nb"})
    assert repr(result.to_frame(["id", "price"]).values.tolist()) == "[['a', 2000], ['b', None]]"
    with pytest.raises(mr.Error, match="has 2 fields, but len.columns. is 3"):
        result.to_frame(["id", "price", "more"])


def test_large_records_wait_on_disk_until_the_result_is_dropped(temporary_directory, monkeypatch):
    monkeypatch.setattr(job_runner, "PHASE_MEMORY_BYTES", 0)
    text = "\n".join(f"w{n:04d}" for n in range(3000))
    records = mr.run(mr.Job(write_words, add_counts), {"a": text}).records
    assert (len(records), records[-1], records[10:12]) == (
        *(3000, ("w2999", 1), [("w0010", 1), ("w0011", 1)]),
    )
    assert len(list(temporary_directory.iterdir())) == 1
    del records
    gc.collect()
    assert list(temporary_directory.iterdir()) == []


def test_the_trace_is_bounded_and_the_costs_are_true():
    result = mr.run(mr.Job(write_words, add_counts, reducers=2), {"a": "hot hot cold\n" * 20_000})
    assert not result.trace.complete
    assert sum(len(task.calls) for task in result.trace.maps) < 300
    assert (result.costs.shuffled_records, result.costs.largest_group) == (60_000, 40_000)
    assert result.costs.largest_key == "'hot'"


@pytest.mark.parametrize("is_terminal", [False, True])
def test_progress_bar_is_drawn_only_where_it_is_seen_live(is_terminal, monkeypatch, capsys):
    monkeypatch.setattr(local, "LARGE_INPUT_BYTES", 0)
    monkeypatch.setattr(local, "_PROGRESS_DELAY_SECONDS", -1)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    mr.run(mr.Job(mr.Mapper), {"a.txt": "a", "b.txt": "b"}, workers=0)
    assert ("task" in capsys.readouterr().err) == is_terminal
