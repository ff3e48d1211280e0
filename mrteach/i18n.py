"""Translation of the text that learners read, with gettext."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
lazy import gettext
lazy from pathlib import Path
lazy from typing import Literal

type Domain = Literal["messages", "lessons"]

SOURCE_LANGUAGE = "en"
LANGUAGES = (SOURCE_LANGUAGE, "zh-CN")
LANGUAGE_VARIABLE = "MRTEACH_LANGUAGE"  # a variable, so that every child process inherits it
LANGUAGE_FILE_NAME = ".mrteach-language"  # in a student's copy of a translated course


def get_language() -> str:
    return os.environ.get(LANGUAGE_VARIABLE) or SOURCE_LANGUAGE


@contextmanager
def use_language(language: str | None) -> Iterator[None]:
    """None keeps the current language."""
    previous = os.environ.get(LANGUAGE_VARIABLE)
    if language:
        os.environ[LANGUAGE_VARIABLE] = language
    try:
        yield
    finally:
        os.environ.pop(LANGUAGE_VARIABLE, None)
        if previous:
            os.environ[LANGUAGE_VARIABLE] = previous


def get_locale_directory() -> Path:
    return Path(__file__).parent / "locale"


def get_locale_name(language: str) -> str:
    """gettext and JupyterLab write zh_CN for zh-CN."""
    return language.replace("-", "_")


def read_directory_language(directory: Path) -> str | None:
    try:
        return (directory / LANGUAGE_FILE_NAME).read_text("utf-8").strip()
    except OSError, UnicodeError:
        return None


def adopt_directory_language() -> None:
    """A translated course stays translated, however its kernel was started."""
    # `import mrteach` calls this, and importing pathlib would double its time.
    if os.path.exists(LANGUAGE_FILE_NAME) and (language := read_directory_language(Path())):  # noqa: PTH110
        os.environ.setdefault(LANGUAGE_VARIABLE, language)


def translate(text: str, domain: Domain) -> str:
    language = get_language()
    return text if language == SOURCE_LANGUAGE else _load_catalog(domain, language).gettext(text)


def _(message: str) -> str:
    """Translate a string literal. Fill its named fields afterwards, with `.format`."""
    return translate(message, "messages")


@cache
def _load_catalog(domain: Domain, language: str) -> gettext.NullTranslations:
    # A Spark executor has no catalogues, and falls back to English.
    locale_names = [get_locale_name(language)]
    return gettext.translation(domain, get_locale_directory(), locale_names, fallback=True)
