"""Bring the gettext catalogues up to date with the source and the lessons, and compile them.

Each lesson, and each layer of the package, has a .po file of its own. Name some of them, such as
`04_object_reuse` or `checker`, to update only those; nothing is compiled then.
"""

import ast
import io
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

import nbformat
from babel.messages.catalog import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po

from mrteach.bundled import NOTEBOOKS
from mrteach.course.lesson_text import find_paragraphs
from mrteach.i18n import LANGUAGES, Domain, get_locale_directory, get_locale_name

type Sources = Mapping[str, list[str]]  # the English texts of each .po file

LOCALE_DIRECTORY = get_locale_directory()
PACKAGE = LOCALE_DIRECTORY.parent
LOCALES = [get_locale_name(language) for language in LANGUAGES[1:]]
DOMAINS: tuple[Domain, ...] = ("messages", "lessons")
_HEADER = "# Model-translated. After an edit, run scripts/update_translations.py."


def extract_sources(domain: Domain) -> Sources:
    """A text that occurs several times belongs to the first file that has it."""
    owners: dict[str, str] = {}
    if domain == "lessons":
        for path in sorted(NOTEBOOKS.glob("*.ipynb")):
            for cell in nbformat.read(path, as_version=4).cells:
                for text in find_paragraphs(cell.source) if cell.cell_type == "markdown" else []:
                    owners.setdefault(text, path.stem)
    else:
        for path in sorted(PACKAGE.rglob("*.py"), key=Path.as_posix):
            layer = path.relative_to(PACKAGE).parts[0]
            for text in _extract_messages(path):
                is_shared = layer.endswith(".py") or text.startswith("{count} ")
                owners.setdefault(text, "common" if is_shared else layer)
    sources = defaultdict(list)
    for text, name in owners.items():
        sources[name].append(text)
    return sources


def _extract_messages(path: Path) -> Iterator[str]:
    calls = [node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call)]
    for call in sorted(calls, key=lambda node: (node.lineno, node.col_offset)):
        match call:
            case ast.Call(ast.Name("_"), [ast.Constant(str(message))]):
                yield message
            case ast.Call(
                ast.Name("format_count")
                | ast.Name("render_omitted")
                | ast.Attribute(attr="render_omitted"),
                [_, ast.Constant(str(noun))],
            ):
                yield "{count} " + noun


def get_catalog_path(locale: str, domain: Domain, name: str) -> Path:
    return LOCALE_DIRECTORY / locale / domain / f"{name}.po"


def get_compiled_path(locale: str, domain: Domain) -> Path:
    return LOCALE_DIRECTORY / locale / "LC_MESSAGES" / f"{domain}.mo"


def read_translations(locale: str, domain: Domain) -> dict[str, str]:
    """Every translation of a domain that is not empty or marked as fuzzy."""
    translations = {}
    for path in sorted(get_catalog_path(locale, domain, "").parent.glob("*.po")):
        with path.open("rb") as file:
            translations |= {
                m.id: m.string for m in read_po(file) if m.id and m.string and not m.fuzzy
            }
    return translations


def find_problem(english: str, translation: str | None, domain: Domain) -> str | None:
    """A translation must keep what the code, or the reader's next step, depends on."""
    if not translation:
        return "is missing"
    if domain == "messages":
        fields = [
            set(re.findall(r"\{\w+(?:[!:][^{}]*)?\}|\{\{|\}\}", t)) for t in (english, translation)
        ]
        return None if fields[0] == fields[1] else "has other {fields}"
    if re.findall(r"\]\([^)]+\)", translation) != re.findall(r"\]\([^)]+\)", english):
        return "has other links"
    return "lacks some `code`" if translation.count("`") < english.count("`") else None


def build_catalog(locale: str, texts: list[str], translations: Mapping[str, str]) -> Catalog:
    catalog = Catalog(locale, header_comment=_HEADER, project="mrteach", fuzzy=False)
    for text in texts:
        catalog.add(text, translations.get(text, "")).flags.clear()
    return catalog


def update_catalogs(locale: str, domain: Domain, names: list[str]) -> None:
    sources, translations = extract_sources(domain), read_translations(locale, domain)
    for name, texts in sources.items():
        if names and name not in names:
            continue
        path, buffer = get_catalog_path(locale, domain, name), io.BytesIO()
        write_po(buffer, build_catalog(locale, texts, translations), width=0, omit_header=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        header = f'{_HEADER}\nmsgid ""\nmsgstr "Content-Type: text/plain; charset=utf-8\\n"\n\n'
        path.write_bytes(header.encode() + buffer.getvalue().rstrip() + b"\n")
        for text in texts:
            if problem := find_problem(text, translations.get(text), domain):
                print(f"{path.name}: the translation of {text[:60]!r} {problem}")
    if not names:
        get_compiled_path(locale, domain).parent.mkdir(exist_ok=True)
        with get_compiled_path(locale, domain).open("wb") as file:
            all_texts = [text for texts in sources.values() for text in texts]
            write_mo(file, build_catalog(locale, all_texts, translations))


if __name__ == "__main__":
    for each_locale in LOCALES:
        for each_domain in DOMAINS:
            update_catalogs(each_locale, each_domain, sys.argv[1:])
