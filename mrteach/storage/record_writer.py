"""`context.write`: serialize a record, and pass records on in batches."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, Protocol

from mrteach.serialization.values import (
    ATOMIC_TYPES,
    Serialized,
    Serializer,
    estimate_batch_size,
)
from mrteach.storage import blocks
from mrteach.storage.column_writer import ColumnWriter, Shape, Write, get_shape

type Sink = Callable[[Sequence[Serialized], Sequence[Serialized]], None]  # it must not keep them

MIN_BATCH_SIZE_FOR_COLUMNS = 512  # a small task would not repay compiling a `ColumnWriter`


class _Context(Protocol):
    write: Write


class RecordWriter:
    """Collects what user code writes. It holds one batch, of about `BLOCK_BYTES`."""

    def __init__(
        self, serializer: Serializer, serialize_key: Callable[[object], Serialized], sink: Sink
    ) -> None:
        self.record_count = 0
        self.observer: Sink | None = None  # sees each batch before the sink does
        self.serializer, self._serialize_key, self._sink = serializer, serialize_key, sink
        self._keys: list[Serialized] = []
        self._values: list[Serialized] = []
        self._batch_size = 8
        self._failure: Exception | None = None
        self.write = self._create_write()
        self._context: _Context | None = None
        self._column_writer: ColumnWriter | None = None  # if set, it holds the batch
        self._column_writers: dict[tuple[Shape, Shape], ColumnWriter] = {}

    def enable_columns(self, context: _Context) -> None:
        """After each full batch, replace `context.write` with that of a `ColumnWriter`.

        The first pair of another shape restores it. A reference to either function stays valid.
        """
        self._context = context

    def _create_write(self) -> Write:
        # This runs for every record, so it is a closure: its variables are the fastest to reach.
        keys, values = self._keys, self._values
        serialize, packers = self.serializer.serialize, self.serializer.packers
        valid_key_type: type | None = None

        def write(key: object, value: Any) -> None:
            nonlocal valid_key_type
            if self._column_writer:
                self.flush()
            serialized_key, serialized_value = key, value
            if type(key) is not valid_key_type:
                serialized_key = self._serialize_key(key)
                if type(key) is not float and type(key) in ATOMIC_TYPES:  # a float may be NaN
                    valid_key_type = type(key)
            # An immutable value is its own serialized form.
            value_type = type(value)
            if value_type is tuple:
                for field in value:
                    if type(field) is not str and type(field) not in ATOMIC_TYPES:
                        serialized_value = serialize(value)
                        break
            elif value_type is not int and value_type not in ATOMIC_TYPES:
                serialized_value = packers.get(value_type, serialize)(value)
            keys.append(serialized_key)
            values.append(serialized_value)
            if len(keys) >= self._batch_size:
                self.flush()
                self._start_columns((key, serialized_key), (value, serialized_value))

        write.__qualname__ = "context.write"  # Python shows this name in a TypeError
        return write

    def write_batch(self, keys: Sequence[Any], values: Sequence[Any]) -> None:
        """The same as `write` for each record. It is faster for plain keys and values."""
        key_types, value_types = set(map(type, keys)), set(map(type, values))
        if value_types == {tuple}:
            value_types = set(map(type, chain.from_iterable(values)))
        if key_types in ({str}, {type(None)}) and value_types <= ATOMIC_TYPES:
            if self._column_writer:
                self.flush()
            self._serialize_key(keys[0])  # this validates the type of all keys
            self._keys += keys
            self._values += values
            if len(self._keys) >= self._batch_size:
                self.flush()
        else:
            for key, value in zip(keys, values, strict=True):
                (self._column_writer or self).write(key, value)

    def get_pending(self, start: int) -> tuple[list[Serialized], list[Serialized]]:
        """The keys and values of the unflushed batch, from index `start`. It is for `observer`."""
        return self._keys[start:], self._values[start:]

    def flush(self) -> None:
        """Pass on the batch. A failure is raised again later, in case user code caught it."""
        keys: Sequence[Serialized] = self._keys
        values: Sequence[Serialized] = self._values
        if self._column_writer:
            keys, values = self._column_writer.close_batch()
            self._select_writer(None)
        try:
            if self._failure:
                raise self._failure
            if keys:
                self.record_count += len(keys)
                if len(keys) >= self._batch_size:
                    size = estimate_batch_size(keys) + estimate_batch_size(values)
                    fitting_count = blocks.BLOCK_BYTES * len(keys) // size
                    self._batch_size = max(1, min(2 * self._batch_size, fitting_count))
                if self.observer:
                    self.observer(keys, values)
                self._sink(keys, values)
        except Exception as error:
            self._failure = error
            raise
        finally:
            self._keys.clear()
            self._values.clear()

    def _start_columns(
        self, key: tuple[object, Serialized], value: tuple[object, Serialized]
    ) -> None:
        """Each argument is an item as it was written, with its serialized form."""
        if not self._context or self.observer or self._batch_size < MIN_BATCH_SIZE_FOR_COLUMNS:
            return
        key_shape, value_shape = (get_shape(*item, self.serializer) for item in (key, value))
        if key_shape and value_shape and float not in key_shape.field_types:
            if (shapes := (key_shape, value_shape)) not in self._column_writers:
                self._column_writers[shapes] = ColumnWriter(
                    *shapes, self.write, self._flush_columns
                )
            self._select_writer(self._column_writers[shapes])

    def _flush_columns(self) -> None:
        column_writer = self._column_writer
        self.flush()
        self._select_writer(column_writer)

    def _select_writer(self, column_writer: ColumnWriter | None) -> None:
        if self._context and self._context.write is (self._column_writer or self).write:
            self._context.write = (column_writer or self).write
        self._column_writer = column_writer
        if column_writer:
            column_writer.open_batch(self._batch_size)
