"""A join key is text in a canonical form, so that equal values match however they are written.

>>> [normalize_text(text) for text in ["7.0", "007", "2024-01-01T20:00+08:00", ""]]
['7', '007', '2024-01-01 12:00:00+00:00', None]
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import cast
lazy import datetime
lazy import decimal

type JoinKey = str | tuple[str, ...]

_WHOLE_NUMBER = re.compile(r"(0|-?[1-9][0-9]*)\.0+|-(0)\.0+")  # pandas saves 7 as 7.0 beside a gap
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]{1,3})?")
_FORMATTED_NUMBER = re.compile(r"-?(?:[1-9]\d{0,2}(?P<groups>[,.']\d{3})+|\d+[,.]\d+)")
_TIMESTAMP = re.compile(
    r"(\d{4}-\d\d-\d\d[T ](?!24)\d\d:\d\d)(?:(:\d\d)(\.\d{1,9})?)?(Z|[+-]\d\d:?\d\d)?", re.ASCII
)
_WHOLE_DAYS = re.compile(r"(-?\d+ days) \+?00:00:00")  # pandas may save it without the time


def normalize_column(
    fields: Sequence[object], *, is_text: bool, is_numeric: bool
) -> Sequence[str | None]:
    """The canonical text of each field. A missing or empty field gives None.

    `is_text` promises that each field is a str or None. With `is_numeric`, 1.50 equals 1.5.
    """
    if not is_text:
        fields = [field if field is None else str(field) for field in fields]
    texts = cast(Sequence[str | None], fields)
    if not (is_filled := all(texts)):
        texts = [text or None for text in texts]
    joined = "\n".join(cast(Sequence[str], texts) if is_filled else filter(None, texts))
    has_point_zero = "." in joined and ".0" in joined  # one character is found much faster
    may_change = ":" in joined or has_point_zero or not unicodedata.is_normalized("NFC", joined)
    if may_change or (is_numeric and joined.strip("\n0123456789")):
        normalize = _normalize_number if is_numeric else normalize_text
        canonical = {text: normalize(text) for text in set(texts)}
        return list(map(canonical.__getitem__, texts))
    return texts


def normalize_text(text: str | None) -> str | None:
    if not text:
        return None
    if match := _WHOLE_NUMBER.fullmatch(text) or _WHOLE_DAYS.fullmatch(text):
        return match[1] or match[2]
    if match := _TIMESTAMP.fullmatch(text):
        return _normalize_timestamp(match)
    return unicodedata.normalize("NFC", text)


def _normalize_number(text: str | None) -> str | None:
    if not text or not _NUMBER.fullmatch(text):
        return normalize_text(text)
    digits = _remove_trailing_zeros(format(decimal.Decimal(text), "f"))
    return "0" if digits == "-0" else digits


def _normalize_timestamp(match: re.Match[str]) -> str:
    """An instant is written in UTC. Midnight without a time zone is written as its date."""
    minutes, seconds, fraction, zone = match.groups("")
    try:
        moment = datetime.datetime.fromisoformat(minutes + seconds + zone)
        if zone:
            moment = moment.astimezone(datetime.UTC).replace(tzinfo=None)
    except ValueError, OverflowError:
        return match[0]
    text = str(moment) + _remove_trailing_zeros(fraction)
    return text + "+00:00" if zone else text.removesuffix(" 00:00:00")


def _remove_trailing_zeros(number: str) -> str:
    return number.rstrip("0").rstrip(".") if "." in number else number


def fold_key(key: JoinKey, *, fold_numbers: bool = True) -> str:
    """`key` without letter case, spaces, leading zeros and number format, to find near misses.

    >>> [fold_key(key) for key in ["00U 7", "1.50", "1,5", "150", "1,001", "１２"]]
    ['u7', '1.5', '1.5', '150', '1001', '12']
    """
    if not isinstance(key, str):
        return "\n".join([fold_key(part, fold_numbers=fold_numbers) for part in key])
    text = key.casefold()
    if not text.isalnum():
        text = "".join(text.split())
        if fold_numbers and (match := _FORMATTED_NUMBER.fullmatch(text)):
            is_grouped = match["groups"] is not None
            text = re.sub("[,.']", "" if is_grouped else ".", text)
            text = _remove_trailing_zeros(text)
    if fold_numbers and not text.isascii() and text.isdecimal():
        text = unicodedata.normalize("NFKC", text)  # full-width digits
    return text.lstrip("0")


def fold_keys(keys: Sequence[JoinKey]) -> list[str]:
    """`fold_key` of each key. It is faster for keys of ASCII letters and digits."""
    if keys and isinstance(keys[0], str):
        texts = cast(Sequence[str], keys)
        if "".join(texts).encode("ascii", "replace").isalnum():
            return [text.lower().lstrip("0") for text in texts]
    return list(map(fold_key, keys))
