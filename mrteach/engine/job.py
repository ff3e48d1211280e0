"""What you write: a job, and the classes that its mapper and reducer may extend."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from mrteach.engine.context import Context
from mrteach.errors import require_integer
from mrteach.formats.side_files import SideFiles, merge_side_files
from mrteach.formats.splits import Batch
from mrteach.instrumentation.validation import require_code, require_function

MAX_REDUCERS = 10_000


class _TaskCode:
    def setup(self, context: Context) -> None:
        """Runs once, before the task's first record."""

    def cleanup(self, context: Context) -> None:
        """Runs once, after the task's last record."""


class Mapper(_TaskCode):
    """A mapper with `setup` and `cleanup`. Each map task creates its own instance."""

    def map(self, key: Any, value: Any, context: Context) -> None:
        """Runs once for each input record. This default passes the record on."""
        context.write(key, value)


class BatchMapper(Mapper):
    """A mapper that takes many records in one call, for speed. The ready-made joins use it."""

    def map_batch(
        self, keys: Sequence[Any], values: Sequence[Any], context: Context
    ) -> Iterator[Batch]:
        """Yield the records to write, in batches. This default passes the records on."""
        yield keys, values

    def map(self, key: Any, value: Any, context: Context) -> None:
        for batch in self.map_batch([key], [value], context):
            for record in zip(*batch, strict=True):
                context.write(*record)


class Reducer(_TaskCode):
    """A reducer with `setup` and `cleanup`. Each reduce task creates its own instance."""

    def reduce(self, key: Any, values: Iterator[Any], context: Context) -> None:
        """Runs once for each key. This default passes every record on."""
        for value in values:
            context.write(context.key, value)


type Code[T] = Callable[[Any, Any, Context], object] | type[T]


class _DefaultCount(int):
    """Equal to a plain int, but shows that the job's author did not choose the number."""


@dataclass(frozen=True)
class Job:
    """A MapReduce job. Change one with `dataclasses.replace(job, reducers=3)`.

    `mapper`, `combiner` and `reducer` are functions `(key, value or values, context)`, or
    subclasses of `Mapper` and `Reducer`. With `reducers=0` the job only maps.
    `partitioner(key, reducers)` chooses a key's reducer. Keys are sorted by `sort_by(key)`.
    Adjacent keys with the same `group_by(key)` share one reduce call. Every task can read the
    `side_files`.
    """

    mapper: Code[Mapper]
    reducer: Code[Reducer] | None = None
    _: KW_ONLY
    combiner: Code[Reducer] | None = None
    reducers: int = _DefaultCount(1)
    partitioner: Callable[[Any, int], int] | None = None
    sort_by: Callable[[Any], object] | None = None
    group_by: Callable[[Any], object] | None = None
    side_files: SideFiles = ()

    def __post_init__(self) -> None:
        require_code("mapper", self.mapper, Mapper, "map")
        for role, code in [("reducer", self.reducer), ("combiner", self.combiner)]:
            if code is not None:
                require_code(role, code, Reducer, "reduce")
        for role in ("partitioner", "sort_by", "group_by"):
            require_function(role, getattr(self, role))
        require_integer("reducers", self.reducers, 0, MAX_REDUCERS)
        object.__setattr__(self, "side_files", merge_side_files(self.side_files))

    @property
    def has_default_reducers(self) -> bool:
        return isinstance(self.reducers, _DefaultCount)


def create_instance[T: (Mapper, Reducer)](code: Code[T], base: type[T]) -> T:
    """A new mapper or reducer for one task. A plain function becomes the method of a `base`."""
    if isinstance(code, type):
        instance: T = code()
    else:
        instance = base()
        setattr(instance, "map" if base is Mapper else "reduce", code)
    return instance
