"""Sort records by key. The sort is stable: equal keys keep the order in which they came."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice
from operator import itemgetter
lazy import random

from mrteach.serialization.key_order import SortKey
from mrteach.serialization.keys import Key
from mrteach.serialization.values import Serialized

# A key with very many values is repeated over several chunks, so they need not fit in memory.
type Chunk = tuple[Key, list[Serialized]]

_REORDER_WINDOW = 50_000  # values


def argsort_keys(keys: list[Key], sort_key: SortKey) -> list[int]:
    """
    >>> argsort_keys(["u2", "u1", "u2"], None)
    [1, 0, 2]
    """
    columns: list[Key] = [keys]
    if sort_key:  # it is slow, so it is called only for the distinct keys
        ranks = {key: rank for rank, key in enumerate(sorted(dict.fromkeys(keys), key=sort_key))}
        columns = [list(map(ranks.__getitem__, keys))]
    elif keys and type(keys[0]) is tuple and len(set(map(len, keys))) == 1:
        columns = list(zip(*keys, strict=True))  # fields compare much faster than tuples do
    indexes = list(range(len(keys)))
    for column in reversed(columns):
        indexes.sort(key=column.__getitem__)
    return indexes


class ValuesByKey(defaultdict[Key, list[Serialized]]):
    """Records collected by key, so that only the distinct keys are sorted."""

    def __init__(self) -> None:
        super().__init__(list)

    def add_records(self, keys: Sequence[Key], values: Sequence[Serialized]) -> None:
        # This is `self[key].append(value)` for each record, with no loop in Python.
        deque(map(list.append, map(self.__getitem__, keys), values, strict=True), maxlen=0)

    def drain_sorted(self, sort_key: SortKey) -> Iterator[Chunk]:
        """Each chunk is removed as it is yielded."""
        keys = sorted(self, key=sort_key)
        return zip(keys, map(self.pop, keys), strict=True)


def sort_into_chunks(
    keys: list[Key], values: list[Serialized], sort_key: SortKey
) -> Iterator[Chunk]:
    values_by_key = ValuesByKey()
    values_by_key.add_records(keys, values)
    return values_by_key.drain_sorted(sort_key)


def reorder_values(chunks: Iterator[Chunk], seed: int | None) -> Iterator[Chunk]:
    """Shuffle the values of each key by `seed`. Without a seed, reverse them."""
    for key, same_key in groupby(chunks, itemgetter(0)):
        values = chain.from_iterable(map(itemgetter(1), same_key))
        while window := list(islice(values, _REORDER_WINDOW)):
            if seed is None:
                window.reverse()
            elif len(window) > 1:
                random.Random(f"{seed} {key!a}").shuffle(window)
            yield key, window
