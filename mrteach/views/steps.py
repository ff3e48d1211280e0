"""A run as a list of steps, each with one sentence and one picture."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Literal, NamedTuple

from mrteach.formats.output import get_part_name
from mrteach.i18n import _
from mrteach.messages import format_count
from mrteach.views.lineage import CallNode, LineageGraph, TaskNode, get_reads, get_writes
from mrteach.views.markup import (
    BLUE,
    Markup,
    join_markup,
    render_bold,
    render_muted,
    render_omitted,
    render_paragraph,
    render_tag,
)
from mrteach.views.panels import PanelRenderer, count_omitted_groups

# These limits keep a step, with its controls, inside a window of 1280 by 720 pixels.
_MAX_ROWS = 10
_MAX_RECORDS_PER_CALL = 8
_COLUMNS_PER_ROW = 90

_MAX_TASKS = 32  # of each phase

_READ, _MAP, _COMBINE, _PARTITION = _("read"), _("map"), _("combine"), _("partition")
_SORT, _GROUP, _REDUCE, _WRITE = _("sort"), _("group"), _("reduce"), _("write")


class Step(NamedTuple):
    stage: str  # its label in the route
    caption: str
    render_picture: Callable[[], Markup]


class Slideshow(NamedTuple):
    """Numbered frames, rendered on demand. A widget and a saved file play the same frames."""

    frame_count: int
    render_frame: Callable[[int], Markup]


def create_slideshow(steps: Sequence[Step], stage_order: Sequence[str]) -> Slideshow:
    used_stages = {step.stage for step in steps}
    route = [stage for stage in stage_order if stage in used_stages]
    current_style = (
        f"background-color:rgba({BLUE},0.3);border:2px solid;padding:1px 8px;font-weight:bold"
    )

    @cache
    def render_route(current: str) -> Markup:
        labels = [
            render_tag("span", current_style, stage) if stage == current else render_muted(stage)
            for stage in route
        ]
        return render_paragraph(render_muted(" → ").join(labels))

    def render_frame(index: int) -> Markup:
        step = steps[index]
        position = _("Step {number} of {count}.").format(number=index + 1, count=len(steps))
        return join_markup(
            [
                render_route(step.stage),
                render_caption(position, step.caption),
                step.render_picture(),
            ]
        )

    return Slideshow(len(steps), render_frame)


def render_caption(position: str, sentence: str) -> Markup:
    return render_tag("div", "font-size:16px;margin:8px 0", render_bold(f"{position} "), sentence)


def create_run_slideshow(graph: LineageGraph) -> Slideshow:
    steps: list[Step] = []
    for task in graph.maps[:_MAX_TASKS]:
        steps += _create_map_steps(task, has_reducers=bool(graph.reduces))
    steps += create_skip_steps(_MAP, render_omitted(len(graph.maps) - _MAX_TASKS, "other task"))
    for task in graph.reduces[:_MAX_TASKS]:
        steps += _create_reduce_steps(task)
    omitted = render_omitted(len(graph.reduces) - _MAX_TASKS, "other task")
    steps += create_skip_steps(_REDUCE, omitted)
    steps = steps or [Step(_READ, _("There is no input, so no task runs."), Markup)]
    order = [_READ, _MAP, _COMBINE, _PARTITION, _SORT, _GROUP, _REDUCE, _WRITE]
    return create_slideshow(steps, order)


def create_skip_steps(stage: str, omitted: Markup) -> list[Step]:
    """One step that says what the slideshow skips, or none if `omitted` is empty."""
    caption = _("The run goes on in the same way. These steps show only a sample.")
    return [Step(stage, caption, partial(render_paragraph, omitted))] if omitted else []


def _create_map_steps(task: TaskNode, has_reducers: bool) -> Iterator[Step]:
    trace, read_count = task.trace, task.trace.counters["MAP_INPUT_RECORDS"]
    is_text = trace.unit == "line"
    caption = _("Map task {index} reads {records} of {file}.").format(
        index=trace.index,
        records=format_count(read_count, "line") if is_text else format_count(read_count, "record"),
        file=trace.file,
    )
    yield Step(_READ, caption, partial(PanelRenderer().render_split, task, task.calls, _MAX_ROWS))
    yield from _create_call_steps(
        _MAP,
        task.calls,
        read_count - sum(call.trace.read_count for call in task.calls),
        _format_map_caption,
        lambda panels, calls: panels.render_map(task, calls),
    )
    for index, combiner_pass in enumerate(task.combiner_passes):
        yield from _create_call_steps(
            _COMBINE,
            combiner_pass.calls,
            count_omitted_groups(combiner_pass.group_count, combiner_pass.calls),
            _format_combine_caption,
            partial(_render_combine, task, index),
        )
    if has_reducers:
        caption = _("Map task {index} sends each pair to the reducer that its key chooses.")
        render = partial(PanelRenderer().render_partitioning, task, task.outputs[:_MAX_ROWS])
        yield Step(_PARTITION, caption.format(index=trace.index), render)
    else:
        yield _create_write_step(task, "m")


def _render_combine(
    task: TaskNode, pass_index: int, panels: PanelRenderer, calls: list[CallNode]
) -> Markup:
    return panels.render_combine(task, calls, pass_index)


def _create_reduce_steps(task: TaskNode) -> Iterator[Step]:
    counters, index, panels = task.trace.counters, task.trace.index, PanelRenderer()
    groups = [call for call in task.calls if call.trace.read_count]
    if pair_count := counters["REDUCE_INPUT_RECORDS"]:
        caption = _("Reducer {index} gets {pairs} from the map tasks, sorted by key.").format(
            index=index, pairs=format_count(pair_count, "pair")
        )
        records = get_reads(groups)[:_MAX_ROWS]
        yield Step(_SORT, caption, partial(panels.render_partition, task, records))
    if pair_count and not task.is_script:
        caption = _("Reducer {index} makes {groups} of them.").format(
            index=index, groups=format_count(counters["REDUCE_INPUT_GROUPS"], "group")
        )
        yield Step(_GROUP, caption, partial(panels.render_reduce, task, _fit_calls(groups), False))
    yield from _create_call_steps(
        _REDUCE,
        task.calls,
        count_omitted_groups(counters["REDUCE_INPUT_GROUPS"], groups),
        _format_reduce_caption,
        lambda panels, calls: panels.render_reduce(task, calls),
    )
    yield _create_write_step(task, "r")


def _create_call_steps(
    stage: str,
    calls: list[CallNode],
    untraced_count: int,
    format_caption: Callable[[CallNode], str],
    render_calls: Callable[[PanelRenderer, list[CallNode]], Markup],
) -> list[Step]:
    """A step for each call: it is highlighted, below as many earlier calls as fit."""

    def render_call(index: int) -> Markup:
        call = calls[index]
        recent = _fit_calls(calls[max(0, index - _MAX_ROWS) : index + 1][::-1])[::-1]
        limit = _get_record_limit(call)
        panels = PanelRenderer({*call.reads, *call.writes}, limit, limit)
        return render_calls(panels, recent)

    steps = [
        Step(stage, format_caption(call), partial(render_call, index))
        for index, call in enumerate(calls)
    ]
    skip_index = len(calls) - (1 if calls and calls[-1].trace.method == "cleanup" else 0)
    omitted = render_omitted(untraced_count, "other call")
    steps[skip_index:skip_index] = create_skip_steps(stage, omitted)
    return steps


def _fit_calls(calls: list[CallNode]) -> list[CallNode]:
    """The first call, and as many of the next as fit in `_MAX_ROWS` lines of text."""
    count = height = 0
    for call in calls:
        height += _estimate_height(call)
        if count and height > _MAX_ROWS:
            break
        count += 1
    return calls[:count]


def _estimate_height(call: CallNode) -> int:
    """In lines of text. One line is for the count of omitted records."""
    row_count = min(max(1, len(call.reads), len(call.writes)), _MAX_RECORDS_PER_CALL + 1)
    return row_count * _estimate_row_height(call)


def _get_record_limit(call: CallNode) -> int:
    return max(2, min(_MAX_RECORDS_PER_CALL, _MAX_ROWS // _estimate_row_height(call)))


def _estimate_row_height(call: CallNode) -> int:
    """A row has a record that was read and one that was written. If it is too wide, it wraps."""
    width = 0
    for records in (call.reads, call.writes):
        shown = records[:_MAX_RECORDS_PER_CALL]
        texts = (f"{each.pair.key}  {each.pair.value}  {each.task.source}" for each in shown)
        width += max(map(_measure_width, texts), default=0)
    return 1 + width // _COLUMNS_PER_ROW


def _measure_width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)


def _format_map_caption(node: CallNode) -> str:
    call = node.trace
    if not call.read_count:
        template = _("The mapper's {method} writes {pairs}.")
    elif call.read_count > 1:
        template = _("The mapper reads {records} in one go and writes {pairs}.")
    elif node.task.trace.unit == "line":
        template = _("The mapper gets one line and writes {pairs}.")
    else:
        template = _("The mapper gets one record and writes {pairs}.")
    return template.format(
        method=call.method,
        records=format_count(call.read_count, "record"),
        pairs=format_count(call.write_count, "pair"),
    )


def _format_combine_caption(node: CallNode) -> str:
    template = _("The combiner's {method} writes {output}.")
    if node.is_script:
        template = _("One combiner process reads {values}, sorted by key, and writes {output}.")
    elif node.reads:
        template = _("The combiner gets the key {key} with {values}, and writes {output}.")
    return _fill_group_caption(template, node, format_count(node.trace.write_count, "pair"))


def _format_reduce_caption(node: CallNode) -> str:
    template = _("The reducer's {method} writes {output}.")
    if node.is_script:
        template = _("One reducer process reads {values}, sorted by key, and writes {output}.")
    elif node.reads:
        template = _("The reducer gets the key {key} with {values}, and writes {output}.")
    return _fill_group_caption(template, node, format_count(node.trace.write_count, "record"))


def _fill_group_caption(template: str, node: CallNode, output: str) -> str:
    return template.format(
        method=node.trace.method,
        key=node.reads[0].pair.key if node.reads else "",
        values=format_count(node.trace.read_count, "value"),
        output=output,
    )


def _create_write_step(task: TaskNode, phase: Literal["m", "r"]) -> Step:
    name = task.trace.part_name or get_part_name(phase, task.trace.index)
    records = get_writes(task.calls)[:_MAX_ROWS]
    caption = _("The task's records become the file {name}.").format(name=name)
    return Step(_WRITE, caption, partial(PanelRenderer().render_output, task, records, phase))
