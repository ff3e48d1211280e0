"""Properties of any run: records are linked by identity, and shown plus omitted is the counter."""

import re
from dataclasses import replace

from hypothesis import example, given
from hypothesis import strategies as st
from view_helpers import extract_panels, extract_text, render_frames, sum_omitted

import mrteach as mr
from mrteach.views.lineage import LineageGraph, get_writes
from mrteach.views.pipeline import STAGES
from mrteach.views.rerun import build_full_lineage
from mrteach.views.shuffle import ShuffleRenderer
from mrteach.views.steps import create_run_slideshow


def map_numbered(offset, line, context):
    """Every record has a unique value, whose first letter says which stage wrote it."""
    number, key, pair_count = line[1:].split(",")
    for index in range(int(pair_count)):
        context.write((f"k{key}", index % 2), [f"M{number}.{index}"])


def combine_some(key, values, context):
    for value in list(map(list, values))[::2]:
        context.write(key, [f"C{value[0][1:]}"])


def reduce_all(key, values, context):
    for value in values:
        context.write(None, f"R{value[0][1:]}")
        value.clear()  # the trace must have the value as it was written


def create_run(line_count, key_count, max_pairs, reducers, has_combiner, job_options, options):
    lines = [f"L{n},{n * 7 % key_count},{(n + 1) % (max_pairs + 1)}\n" for n in range(line_count)]
    files = {"a.txt": "".join(lines[::2]), "b.txt": "".join(lines[1::2])}
    combiner = combine_some if has_combiner else None
    job = mr.Job(map_numbered, reduce_all, combiner=combiner, reducers=reducers, **job_options)
    return mr.run(job, files, **options)


runs = st.builds(
    create_run,
    st.sampled_from([0, 1, 5, 14, 60, 310]),
    st.sampled_from([1, 3, 40]),
    st.sampled_from([1, 3, 11]),
    st.sampled_from([1, 2, 7, 0, 35]),
    st.booleans(),
    st.sampled_from([{}, {"group_by": lambda key: key[0]}, {"sort_by": lambda key: key[::-1]}]),
    st.fixed_dictionaries(
        {
            "spill_records": st.sampled_from([None, 7, 50]),
            "split_size": st.sampled_from([None, 200]),
            "shuffle_seed": st.sampled_from([None, 1]),
            "combiner_passes": st.sampled_from([1, 2, 5]),
            "reuse_objects": st.booleans(),
        }
    ),
)
LARGE_RUN = create_run(310, 40, 3, 2, True, {}, {"spill_records": 50, "shuffle_seed": 1})


def count_shown(text, letters):
    return len(re.findall(rf"\b[{letters}]\d+[.,]\d", text))


@given(runs)
@example(LARGE_RUN)
def test_each_call_is_linked_to_the_records_that_it_read(result):
    graph, warning = build_full_lineage(result)
    assert graph.trace.complete and not warning
    combiner_calls = [c for task in graph.maps for each in task.combiner_passes for c in each.calls]
    for call in [*combiner_calls, *(call for task in graph.reduces for call in task.calls)]:
        assert all(record.writer for record in call.reads)
        linked = [(record.pair.key, record.pair.value) for record in call.reads]
        assert linked == [(pair.key, pair.value) for pair in call.trace.reads]
    for task in graph.reduces:
        assert all(r.partition == task.trace.index for call in task.calls for r in call.reads)
    outputs = [r for task in graph.reduces or graph.maps for r in get_writes(task.calls)]
    assert len(outputs) == len(result.records)


def check_panel(panel, trace):
    """Whatever stage a panel is of, it must account for all that its task did there."""
    maps = {task.index: task for task in trace.maps}
    omitted = {
        noun: sum_omitted(panel, noun) for noun in ["line", "pair", "value", "record", "group"]
    }
    if match := re.match(r"part-(.)-(\d+)", panel):
        task = (maps if match[1] == "m" else trace.reduces)[int(match[2])]
        total = task.counters["MAP_OUTPUT_RECORDS"] + task.counters["REDUCE_OUTPUT_RECORDS"]
        assert count_shown(panel, "MR") + omitted["record"] == total
    elif match := re.match(r"Reducer (\d+)", panel):
        counters = trace.reduces[int(match[1])].counters
        if "key values" not in panel and not omitted["group"]:
            assert count_shown(panel, "MC") + omitted["pair"] == counters["REDUCE_INPUT_RECORDS"]
        elif not omitted["group"]:
            assert count_shown(panel, "MC") + omitted["value"] == counters["REDUCE_INPUT_RECORDS"]
            if "output" in panel:
                written = count_shown(panel, "R") + omitted["record"]
                assert written == counters["REDUCE_OUTPUT_RECORDS"]
        else:
            shown = panel.count("→") or len(re.findall(r"group \d", panel))
            assert shown + omitted["group"] == counters["REDUCE_INPUT_GROUPS"]
    elif match := re.match(r"Map task (\d+) combiner, pass (\d+)", panel):
        task, index = maps[int(match[1])], int(match[2]) - 1
        segments = [segment for spill in task.spills for segment in spill.segments]
        if index >= len(segments[0].combiner_runs):
            segments, index = task.merged_segments, 0
        total = sum(segment.combiner_runs[index].group_count for segment in segments)
        assert panel.count("→") + sum_omitted(panel, "key") == total
    else:
        task = maps[int(panel.split()[2])]
        if count_shown(panel, "L") or omitted["line"]:
            assert count_shown(panel, "L") + omitted["line"] == task.counters["MAP_INPUT_RECORDS"]
            if "key out" in panel and not omitted["line"]:
                assert (
                    count_shown(panel, "M") + omitted["pair"] == task.counters["MAP_OUTPUT_RECORDS"]
                )
        else:  # what the task sends to the reducers
            segments = task.merged_segments or [s for spill in task.spills for s in spill.segments]
            total = sum(segment.record_count for segment in segments)
            assert count_shown(panel, "MC") + omitted["pair"] == total


@given(runs)
@example(LARGE_RUN)
def test_shown_plus_omitted_equals_the_counter_in_every_stage_step_and_path(result):
    trace = result.trace
    pictures = {stage: mr.show(result, stage).html for stage in (None, *STAGES)}
    slideshow = create_run_slideshow(LineageGraph(trace))
    stride = 1 + slideshow.frame_count // 40
    frames = map(slideshow.render_frame, range(0, slideshow.frame_count, stride))
    for picture in [*pictures.values(), *frames, mr.explore(result, "follow").follow.path.value]:
        for panel in extract_panels(picture):
            check_panel(panel, trace)
    for stage, tasks in [("map", trace.maps), ("reduce", trace.reduces)]:
        text = extract_text(pictures[stage])
        assert len(extract_panels(pictures[stage])) + sum_omitted(text, "task") == len(tasks)
        assert ("is a sample" in text) == ("not shown" in text)


def test_every_step_of_a_sampled_run_accounts_for_its_task():
    frames = render_frames(create_run_slideshow(LineageGraph(LARGE_RUN.trace)))
    for panel in [panel for frame in frames for panel in extract_panels(frame)]:
        check_panel(panel, LARGE_RUN.trace)
    text = extract_text("".join(frames))
    map_step_count = text.count("The mapper gets one line")
    omitted = re.findall(
        r"one line[^.]*\.(?:(?!Step).)*Step [^.]*\.[^.]*\.[^.]*sample\. (\d+)", text
    )
    assert map_step_count + sum(map(int, omitted)) == LARGE_RUN.counters["MAP_INPUT_RECORDS"]


@given(runs.filter(lambda result: result.trace.reduces), st.booleans())
@example(LARGE_RUN, False)
def test_shown_plus_omitted_equals_the_counter_in_the_shuffle(result, is_traced_again):
    lineage = build_full_lineage(result if is_traced_again else replace(result, job=None))
    picture, trace = ShuffleRenderer(lineage).render_picture(), result.trace
    panels = extract_panels(picture)
    task_count = len(trace.maps) + len(trace.reduces)
    assert len(panels) + sum_omitted(extract_text(picture), "task") == task_count

    def count_columns(flow):
        return [count_shown(text, "MC") + sum_omitted(text, "pair") for text in flow.split("→")]

    for panel in panels:
        if match := re.match(r"Reducer (\d+)", panel):
            total = trace.reduces[int(match[1])].counters["REDUCE_INPUT_RECORDS"]
            assert set(count_columns(panel)) == {total}
            continue
        [task] = [task for task in trace.maps if task.index == int(panel.split()[2])]
        spills, *merges = panel.split("Merge of partition")
        flows = re.split(r"Spill \d+ of", spills)[1:]
        assert len(flows) + sum_omitted(panel, "spill") == len(task.spills)
        assert len(merges) + sum_omitted(panel, "merge") == len(task.merged_segments)
        for flow, spill in zip(flows, task.spills, strict=False):
            counts = count_columns(flow)
            assert counts[0] == counts[1] == spill.record_count
            assert counts[-1] == sum(segment.record_count for segment in spill.segments)
        for flow, segment in zip(merges, task.merged_segments, strict=False):
            counts = count_columns(flow)
            assert counts[0] == counts[1] and counts[-1] == segment.record_count
