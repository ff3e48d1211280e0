"""Short, deterministic text for values and counts, for messages and the trace."""

import reprlib

from mrteach.i18n import _
from mrteach.introspection import get_attributes, is_plain_class

MAX_TEXT_LENGTH = 160


class _ValueFormatter(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel = 4
        self.maxtuple = self.maxlist = self.maxdict = self.maxset = 12
        self.maxstring = self.maxother = MAX_TEXT_LENGTH

    def repr1(self, x: object, level: int) -> str:
        if type(x) is str and len(x) < 16:  # the common case skips reprlib's slow dispatch
            return repr(x)
        return super().repr1(x, level)

    def repr_instance(self, x: object, level: int) -> str:
        if not is_plain_class(type(x)):
            return super().repr_instance(x, level)
        # The default repr would show a memory address and hide the attributes.
        attributes = get_attributes(x).values() if level else ()
        return f"{type(x).__name__}({', '.join(self.repr1(a, level - 1) for a in attributes)})"


_formatter = _ValueFormatter()


def truncate_text(text: str) -> str:
    return text if len(text) <= MAX_TEXT_LENGTH else text[: MAX_TEXT_LENGTH - 1] + "…"


def format_value(value: object) -> str:
    """Like `repr`, but of bounded length.

    >>> format_value(("u001", 18, None))
    "('u001', 18, None)"
    """
    return truncate_text(_formatter.repr1(value, _formatter.maxlevel))


def format_count(count: int, noun: str) -> str:
    """`noun` is an English singular. Its message id is "{count} noun".

    >>> format_count(1, "row"), format_count(1200, "row")
    ('1 row', '1,200 rows')
    """
    english = "{count} " + noun
    template = _(english)
    if template == english and count != 1:
        template += "s"
    return template.format(count=f"{count:,}")
