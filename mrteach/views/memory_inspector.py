"""Run a job again, and snapshot the reducer's variables while it iterates over one key's values."""

import dis
import gc
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from types import FrameType
from typing import Any, NamedTuple

from mrteach.engine.context import Context
from mrteach.engine.job import Reducer
from mrteach.engine.object_reuse import is_reusable
from mrteach.errors import Error
from mrteach.i18n import _
from mrteach.instrumentation.trace import Pair
from mrteach.introspection import is_user_file
from mrteach.messages import format_count, format_value
from mrteach.runners.result import Result
from mrteach.runners.wrappers import wrap_code
from mrteach.serialization.keys import Key, normalize_key
from mrteach.views.panels import format_pair, select_items
from mrteach.views.rerun import rerun_job

type ReduceFunction = Callable[[Any, Iterator[Any], Context], object]

MAX_VALUES = 8  # of a key, that are stepped through
MAX_WRITES = 8
MAX_REFERENCES = 24
_MAX_DEPTH = 3  # of containers within containers
_SEQUENCE_TYPES = (list, tuple, deque)


class Reference(NamedTuple):
    name: str
    target: Any
    is_variable: bool = True  # False for the arriving value, and for an item of an unnamed list
    is_item: bool = False  # of a container


@dataclass
class ObjectSnapshot:
    """A record object, its contents, and the references to it."""

    number: int
    contents: str
    references: list[Reference] = field(default_factory=list)
    is_refilled: bool = False


@dataclass
class MemorySnapshot:
    caption: str
    objects: list[ObjectSnapshot]
    variables: list[tuple[str, str]]  # those that hold no record, with their values
    omitted_name_count: int
    writes: list[str]
    write_count: int


class _CallFinished(BaseException):
    """Ends the run once the key has been reduced."""


def inspect_reduce_call(result: Result, key: Key, reuse_objects: bool) -> list[MemorySnapshot]:
    """The snapshots of the reduce call whose first key is `key`, in normalized form."""
    inspector = FrameInspector()

    def intercept(
        reduce: ReduceFunction, group_key: object, values: Any, context: Context
    ) -> object:
        if normalize_key(group_key) != key:
            return reduce(group_key, values, context)
        inspector.inspect_call(reduce, group_key, values, context)
        raise _CallFinished

    job = replace(result.job, reducer=wrap_code(result.job.reducer or Reducer, Reducer, intercept))
    options = replace(result.options, reuse_objects=reuse_objects, workers=0, trace_mode="none")
    try:
        with suppress(_CallFinished):
            rerun_job(result, job, options)
    except Error as error:
        inspector.take_snapshot(_("The job stops: {error}").format(error=error))
    return inspector.snapshots


class FrameInspector:
    def __init__(self) -> None:
        self.snapshots: list[MemorySnapshot] = []
        self._frames: list[FrameType] = []  # a frame that is referenced keeps its variables
        self._record_types: set[type] = set()
        self._numbers: dict[int, int] = {}  # by id, for each record object that has been drawn
        self._drawn_objects: list[object] = []  # referenced, so that their ids stay unique
        self._yielded_ids: set[int] = set()
        self._writes: list[str] = []
        self._write_count = self._value_count = 0
        self._hidden_ids: set[int] = set()

    def inspect_call(
        self, reduce: ReduceFunction, key: Any, values: Iterator[object], context: Context
    ) -> None:
        write, self._base_frame = context.write, sys._getframe()

        def record_write(key: object, value: object) -> None:
            if not self._frames:
                self._find_user_frames()
            self._write_count += 1
            if self._write_count <= MAX_WRITES:
                self._writes.append(format_pair(Pair(format_value(key), format_value(value))))
            write(key, value)

        context.write, iterator = record_write, self._iterate_values(values)
        self._hidden_ids = {id(context), id(iterator)}
        self._record_types = {type(key)} if is_reusable(key.__class__) else set()
        gc.freeze()  # from here on, `gc.get_objects` lists only the objects of this call
        try:
            reduce(key, iterator, context)
        finally:
            gc.unfreeze()
        caption = _("The reducer has finished with this key.")
        if self._value_count > MAX_VALUES:
            caption = _("The reducer has finished with this key. The steps skip {values}.")
            caption = caption.format(
                values=format_count(self._value_count - MAX_VALUES, "other value")
            )
        self.take_snapshot(caption)

    def _iterate_values(self, values: Iterator[object]) -> Iterator[object]:
        for number, value in enumerate(islice(values, MAX_VALUES), 1):
            self._value_count += 1
            self._find_user_frames()
            self._record_types.add(type(value))
            caption = _("Value {number} arrives. Your code has not touched it yet.")
            if self._is_in_loop():
                caption = _("Value {number} arrives. Your loop has not touched it yet.")
            arriving = Reference(_("next value"), value, is_variable=False)
            self.take_snapshot(caption.format(number=number), self._find_unnamed_items(), arriving)
            self._yielded_ids.add(id(value))
            yield value
            self._find_user_frames()
            unnamed_items = self._find_unnamed_items()
            caption = _("Your code has handled value {number}.")
            if self._is_in_loop():
                caption = _("Your loop has handled value {number}.")
            elif unnamed_items and unnamed_items[-1].target is value:
                caption = _(
                    "Value {number} is added to the new list. The list holds an arrow, not a copy."
                )
            self.take_snapshot(caption.format(number=number), unnamed_items)
        for value in values:
            self._value_count += 1
            yield value

    def _find_user_frames(self) -> None:
        frames: list[FrameType] = []
        frame: FrameType | None = sys._getframe()
        while frame and frame is not self._base_frame:
            if is_user_file(frame.f_code.co_filename):
                frames.insert(0, frame)
            frame = frame.f_back
        self._frames = frames or self._frames

    def _is_in_loop(self) -> bool:
        """False if a call such as `list(values)` asks for the values, and not a `for`."""
        return any(
            dis.opname[frame.f_code.co_code[frame.f_lasti]] == "FOR_ITER"
            for frame in self._frames[-1:]
        )

    def _find_unnamed_items(self) -> list[Reference]:
        """The records in a container that `list(values)` or a comprehension is still building.

        Only the interpreter's stack refers to it. So it is a new object that neither another new
        object nor a variable refers to.
        """
        new_objects = gc.get_objects()
        referenced_ids = set(map(id, gc.get_referents(*new_objects)))
        frame: FrameType | None = sys._getframe()
        while frame and frame is not self._base_frame.f_back:
            referenced_ids.update(map(id, frame.f_locals.values()))
            frame = frame.f_back
        for _name, value in self._get_variables():  # `self` and its attributes may be older
            referenced_ids.update(map(id, gc.get_referents(value, *gc.get_referents(value))))
        references = []
        for container in new_objects:
            if type(container) in (list, dict) and id(container) not in referenced_ids:
                name = _("new list") if type(container) is list else _("new dict")
                found = self._find_item_references(name, container, 0)
                # The engine's own lists hold values that the reducer has not been given yet.
                if len(container) <= len(self.snapshots):
                    references += [each for each in found if self._is_record(each.target)]
        return [reference._replace(is_variable=False) for reference in references]

    def _get_variables(self) -> list[tuple[str, object]]:
        variables = {
            name: value for frame in self._frames for name, value in frame.f_locals.items()
        }
        return [
            (name, variables[name])
            for name in sorted(variables)
            if name.isidentifier() and id(variables[name]) not in self._hidden_ids
        ]

    def take_snapshot(
        self, caption: str, unnamed_items: list[Reference] | None = None, *arriving: Reference
    ) -> None:
        references = [*arriving, *(unnamed_items or [])]
        for name, value in self._get_variables():
            references += self._find_references(name, value, 0)
        shown = _select_references(references)
        objects: dict[int, ObjectSnapshot] = {}
        variables = []
        for reference in shown:
            target, is_arriving = reference.target, any(reference is each for each in arriving)
            if not is_arriving and not self._is_record(target):
                variables.append((reference.name, format_value(target)))
                continue
            if id(target) not in self._numbers:
                self._drawn_objects.append(target)
                self._numbers[id(target)] = len(self._drawn_objects)
            number = self._numbers[id(target)]
            is_refilled = (
                is_arriving and id(target) in self._yielded_ids and is_reusable(target.__class__)
            )
            if number not in objects:
                objects[number] = ObjectSnapshot(number, format_value(target), [], is_refilled)
            objects[number].references.append(reference._replace(target=None))
        self.snapshots.append(
            MemorySnapshot(
                caption,
                [objects[number] for number in sorted(objects)],
                variables,
                len(references) - len(shown),
                self._writes[:],
                self._write_count,
            )
        )

    def _is_record(self, value: Any) -> bool:
        """True if `value` is like the reducer's values, and is not a container of them."""
        if type(value) not in self._record_types:
            return False
        if id(value) in self._numbers or not isinstance(value, list | tuple | dict):
            return True
        items = value.values() if isinstance(value, dict) else value
        return bool(value) and not any(id(item) in self._numbers for item in items)

    def _find_references(self, name: str, value: object, depth: int) -> list[Reference]:
        """The records that a variable leads to, or else the variable itself."""
        if not self._is_record(value) and depth < _MAX_DEPTH:
            if isinstance(value, Reducer):
                return [
                    reference
                    for attribute, item in vars(value).items()
                    for reference in self._find_references(f"{name}.{attribute}", item, 1)
                ]
            references = self._find_item_references(name, value, depth)
            if any(self._is_record(reference.target) for reference in references):
                return references
        return [] if callable(value) or isinstance(value, Iterator) else [Reference(name, value)]

    def _find_item_references(self, name: str, container: object, depth: int) -> list[Reference]:
        items: Iterator[tuple[object, object]] = iter(())
        if isinstance(container, _SEQUENCE_TYPES):
            items = enumerate(container)
        elif isinstance(container, dict):
            items = iter(container.items())
        references = [
            reference._replace(is_item=True) if reference is not _UNDRAWN else reference
            for key, item in islice(items, MAX_REFERENCES)
            for reference in self._find_references(f"{name}[{format_value(key)}]", item, depth + 1)
        ]
        # The further items are never drawn. They are listed only so that they are counted.
        return references + [_UNDRAWN] * sum(1 for _item in items)


_UNDRAWN = Reference("", object())


def _select_references(references: list[Reference]) -> list[Reference]:
    """At most `MAX_REFERENCES`. Variables are kept before the items of containers."""
    drawable = [reference for reference in references if reference is not _UNDRAWN]
    return select_items(drawable, MAX_REFERENCES, lambda reference: not reference.is_item)
