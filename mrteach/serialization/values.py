"""Serialize a value when it is written, and deserialize a fresh object when it is read.

This is Hadoop's `write` and `readFields`. A serialized value is plain data, which is much faster
to store than objects are. A record becomes a tuple: a token for its class, then its attributes.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from mrteach.errors import UsageError
from mrteach.i18n import _
from mrteach.serialization.class_registry import ClassRegistry
from mrteach.serialization.record_codec import (
    compile_constructor,
    compile_packer,
    get_record_layout,
)

type Serialized = Any  # an atomic value, or a tuple, list or dict of serialized values
type Token = frozenset[bytes]
type Packer = Callable[[Any], Serialized]

ATOMIC_TYPES = frozenset({str, int, float, bool, bytes, type(None)})

_DICT_TAG, _PICKLE_TAG = "{}", "()"  # the only key of a serialized dict says what it holds
_MAX_DEPTH = 6
_VALUE_TYPE_MODULES = frozenset({"datetime", "decimal", "pandas", "zoneinfo"})


class _DepthExceeded(Exception):
    """The value may contain itself, which only pickle can handle."""


class Serializer:
    """Serializes and deserializes the values of one task."""

    def __init__(self, classes: ClassRegistry, needs_deserializing: bool = False) -> None:
        self.classes = classes
        # It stays False while every serialized value equals its original.
        self.needs_deserializing = needs_deserializing
        self.packers: dict[type, Packer] = {}  # for each class's last layout
        self._packers_by_layout: dict[tuple[type, tuple[str, ...]], Packer] = {}
        self._parsed_tokens: dict[Token, tuple[Callable[..., object], bool]] = {}
        self._call_tokens: dict[tuple[object, bool], Token] = {}
        self._depth = 0

    def serialize(self, value: Any) -> Serialized:
        cls = type(value)
        if cls in ATOMIC_TYPES:
            return value
        if packer := self.packers.get(cls):
            return packer(value)
        if cls is tuple or cls is list:
            if ATOMIC_TYPES.issuperset(map(type, value)):
                return value[:]
            return self._serialize_items(value, value, cls)
        self.needs_deserializing = True
        if cls is dict and ATOMIC_TYPES.issuperset(map(type, value)):
            return self._serialize_items(
                value,
                value.values(),
                lambda items: {_DICT_TAG: dict(zip(value, items, strict=True))},
            )
        return self._serialize_object(value)

    def deserialize(self, serialized: Serialized) -> Any:
        cls = type(serialized)
        if cls in ATOMIC_TYPES:
            return serialized
        if cls is tuple and serialized and type(serialized[0]) is frozenset:
            token = serialized[0]
            construct, is_nested = self._parsed_tokens.get(token) or self.parse_token(token)
            return construct(
                *(map(self.deserialize, serialized[1:]) if is_nested else serialized[1:])
            )
        if cls is not dict:
            return cls([x if type(x) in ATOMIC_TYPES else self.deserialize(x) for x in serialized])
        if _DICT_TAG in serialized:
            return {key: self.deserialize(item) for key, item in serialized[_DICT_TAG].items()}
        return self.classes.loads(serialized[_PICKLE_TAG])

    def deserialize_all[T: Sequence[Serialized]](self, batch: T) -> T | list[Any]:
        if not self.needs_deserializing or ATOMIC_TYPES.issuperset(map(type, batch)):
            return batch
        return list(map(self.deserialize, batch))

    def get_names(self, token: Token) -> tuple[str, ...] | None:
        """The attribute names of the records that have this token. None if it is a call's."""
        names: tuple[str, ...] | None = self.classes.loads(*token)[2]
        return names

    def _serialize_items(
        self,
        value: object,
        items: Iterable[object],
        combine: Callable[[list[Serialized]], Serialized],
    ) -> Serialized:
        """Serialize the `items` of the container `value`, and `combine` them."""
        if self._depth >= _MAX_DEPTH:
            raise _DepthExceeded
        self._depth += 1
        try:
            return combine([x if type(x) in ATOMIC_TYPES else self.serialize(x) for x in items])
        except _DepthExceeded:
            if self._depth > 1:
                raise
            return self._pickle_value(value)
        finally:
            self._depth -= 1

    def _serialize_object(self, value: object) -> Serialized:
        if type(value).__module__ in _VALUE_TYPE_MODULES:
            self.packers[type(value)] = self._serialize_call
            return self._serialize_call(value)
        if (names := get_record_layout(value)) is None:
            return self._pickle_value(value)
        layout = type(value), names
        if layout not in self._packers_by_layout:
            self._packers_by_layout[layout] = self._create_packer(*layout)
        self.packers[type(value)] = packer = self._packers_by_layout[layout]
        return packer(value)

    def _serialize_call(self, value: object) -> Serialized:
        """A date or a decimal as the call that pickle would record, which is much faster.

        The token stands for the function, and the fields are its arguments.
        """
        reduced: Any = value.__reduce_ex__(5)
        if type(reduced) is not tuple or len(reduced) != 2:
            return self._pickle_value(value)
        function, arguments = reduced
        is_nested = not ATOMIC_TYPES.issuperset(map(type, arguments))  # a time zone, say
        if not (token := self._call_tokens.get((function, is_nested))):
            token = self._create_token(function, is_nested, None)
            self._call_tokens[function, is_nested] = token
        if is_nested:
            return self._serialize_items(value, arguments, lambda items: (token, *items))
        return (token, *arguments)

    def _create_token(
        self, source: object, is_nested: bool, names: tuple[str, ...] | None
    ) -> Token:
        # No other serialized value is a frozenset, so a token is never mistaken for data.
        return frozenset([self.classes.dumps((source, is_nested, names))])

    def _create_packer(self, cls: type, names: tuple[str, ...]) -> Packer:
        flat_token, nested_token = (self._create_token(cls, flag, names) for flag in (False, True))

        def add_token(fields: list[Serialized]) -> Serialized:
            return (nested_token, *fields)

        return compile_packer(
            cls,
            names,
            flat_token=flat_token,
            atomic_types=ATOMIC_TYPES,
            pack_nested=lambda record, fields: self._serialize_items(record, fields, add_token),
            pack_other=self._serialize_object,
        )

    def parse_token(self, token: Token) -> tuple[Callable[..., object], bool]:
        """The record's constructor, and whether its fields need deserializing."""
        if token not in self._parsed_tokens:
            source, is_nested, names = self.classes.loads(*token)
            construct = source if names is None else compile_constructor(source, names)
            self._parsed_tokens[token] = construct, is_nested
        return self._parsed_tokens[token]

    def _pickle_value(self, value: object) -> dict[str, bytes]:
        self.needs_deserializing = True
        try:
            return {_PICKLE_TAG: self.classes.dumps(value)}
        except Exception as error:
            message = _(
                "wrote a {type_name}, which cannot be turned into bytes ({error})."
                " Write plain data: text, numbers, tuples, lists or a dataclass."
            )
            raise UsageError(message.format(type_name=type(value).__name__, error=error)) from error


def estimate_batch_size(batch: Sequence[Serialized]) -> int:
    """The sum of `estimate_size` over `batch`, extrapolated from a sample."""
    sample = batch[:: 1 + len(batch) // 12]
    return sum(map(estimate_size, sample)) * len(batch) // max(1, len(sample))


def estimate_size(value: Serialized) -> int:
    """The approximate bytes of memory that `value` takes. It is the same on every platform."""
    cls = type(value)
    if cls is str or cls is bytes:
        return 56 + len(value) * (1 if value.isascii() else 2)
    if cls is dict:
        return 184 + sum(map(estimate_size, value.values()))
    if cls is tuple or cls is list:
        is_short = len(value) < 1000
        return 56 + (sum(map(estimate_size, value)) if is_short else estimate_batch_size(value))
    return 32
