"""The order of keys, and which adjacent keys form one group."""

from mrteach.engine.job import Job
from mrteach.instrumentation.user_errors import wrap_key_function
from mrteach.serialization.class_registry import ClassRegistry
from mrteach.serialization.key_order import create_sort_key, rank_by_function, rank_by_less_than
from mrteach.serialization.keys import KeySchema


class KeyComparator:
    """Hadoop's sort comparator and grouping comparator, as key functions like that of `sorted`.

    Where a function is None, the keys themselves are compared. A key's *rank* is what it sorts by.
    """

    def __init__(self, job: Job, schema: KeySchema, classes: ClassRegistry) -> None:
        self.restore_key = restore_key = schema.create_restorer(classes)
        get_rank = None
        if job.sort_by:
            get_rank = wrap_key_function("sort_by", rank_by_function(job.sort_by), restore_key)
        elif schema.has_own_order:
            get_rank = wrap_key_function("__lt__", rank_by_less_than, restore_key)
        self.sort_key = create_sort_key(schema, get_rank)

        # As on Hadoop, `sort_by` also groups, unless there is a grouping comparator. A key class's
        # `__lt__` only orders: its keys share a group if all their fields are equal.
        self.combiner_group_key = self.reducer_group_key = get_rank if job.sort_by else None
        if job.group_by:
            self.reducer_group_key = wrap_key_function("group_by", job.group_by, restore_key)
