"""Object reuse: one object, refilled for every record, as Hadoop does it.

A reducer that keeps a value keeps only a reference to that one object. After the next value has
arrived, the reference shows the next value's fields. So a reducer must copy what it keeps.
"""

from collections.abc import Iterator
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

from mrteach.introspection import get_attributes, is_plain_class


class ReusedInstance:
    """Returns the same object again and again (one for each class), with new contents.

    >>> instance = ReusedInstance()
    >>> saved = [instance.read_fields(["order001"]), instance.read_fields(["order002"])]
    >>> saved
    [['order002'], ['order002']]
    """

    def __init__(self) -> None:
        self._instances: dict[type, Any] = {}

    def read_fields(self, fresh: Any) -> object:
        """Hadoop's `Writable.readFields`: copy the fields of `fresh` into the reused object."""
        if not is_reusable(fresh.__class__):
            return fresh
        reused = self._instances.setdefault(type(fresh), fresh)
        if reused is fresh:
            return reused
        if isinstance(fresh, list):
            reused[:] = fresh
        elif isinstance(fresh, dict):
            reused.clear()
            reused.update(fresh)
        else:
            _overwrite_record(reused, fresh)
        return reused


def reuse_records(records: Iterator[tuple[object, object]]) -> Iterator[tuple[object, object]]:
    """A mapper, too, gets the same key object and the same value object in every call."""
    reused_key, reused_value = ReusedInstance(), ReusedInstance()
    for key, value in records:
        yield reused_key.read_fields(key), reused_value.read_fields(value)


@lru_cache(256)  # it is asked for every record
def is_reusable(cls: Any) -> bool:
    """Strings, numbers, tuples and frozen dataclasses are immutable, so they are never reused."""
    is_frozen = getattr(getattr(cls, "__dataclass_params__", None), "frozen", False)
    is_record = cls is SimpleNamespace or (is_plain_class(cls) and not is_frozen)
    return is_record or issubclass(cls, list | dict)


def _overwrite_record(reused: object, fresh: object, ancestor_ids: tuple[int, ...] = ()) -> None:
    """A record inside the record is overwritten too. Every other attribute is replaced."""
    old_attributes, new_attributes = get_attributes(reused), get_attributes(fresh)
    for name in old_attributes.keys() - new_attributes.keys():
        object.__delattr__(reused, name)
    ancestor_ids = (*ancestor_ids, id(reused))
    for name, new in new_attributes.items():
        old = old_attributes.get(name)
        is_record = is_reusable(new.__class__) and not isinstance(new, list | dict)
        if is_record and type(old) is type(new) and id(old) not in ancestor_ids:
            _overwrite_record(old, new, ancestor_ids)
        else:
            object.__setattr__(reused, name, new)
