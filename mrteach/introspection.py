"""Questions about user classes and user code that several layers ask."""

import dataclasses
import os
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any

# `os.__file__` finds the standard library even where `sys.base_prefix` is a symlink (Homebrew).
_LIBRARY_DIRECTORIES = (Path(os.__file__).parent, Path(__file__).parent)
_get_pickle_hooks = attrgetter("__new__", "__reduce__", "__reduce_ex__", "__getstate__")
_DEFAULT_HOOKS = _get_pickle_hooks(object)


@cache
def is_user_file(file_name: str) -> bool:
    """False for the standard library, installed packages and mrteach itself."""
    path = Path(file_name)
    return not (
        file_name.startswith("<frozen ")
        or not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
        or any(map(path.is_relative_to, _LIBRARY_DIRECTORIES))
    )


def is_plain_class(cls: type) -> bool:
    """True if an instance consists of nothing but its attributes."""
    return _get_pickle_hooks(cls) == _DEFAULT_HOOKS and not hasattr(cls, "__setstate__")


def get_attributes(record: object) -> dict[str, Any]:
    """The attributes of an instance of a plain class, with or without `__slots__`."""
    state: Any = object.__getstate__(record)
    if isinstance(state, tuple):
        return {**(state[0] or {}), **state[1]}
    return dict(state or {})


@cache
def get_field_names(dataclass_type: Any) -> tuple[str, ...]:
    return tuple(field.name for field in dataclasses.fields(dataclass_type))
