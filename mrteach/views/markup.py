"""The HTML elements that every picture is built from.

A child that is not `Markup` is escaped. Styles are inline, because JupyterLab keeps those even in
an untrusted notebook. Backgrounds are translucent and text inherits its color, so both themes work.
"""

import html
from collections.abc import Iterable
from functools import lru_cache

from markupsafe import Markup as Markup
from markupsafe import escape

from mrteach.i18n import _
from mrteach.messages import format_count

type Color = str  # "red,green,blue", each from 0 to 255

# Okabe and Ito's palette, which color-blind readers can tell apart.
PALETTE = ("0,114,178", "230,159,0", "0,158,115", "204,121,167", "86,180,233", "213,94,0")
BLUE, ORANGE, GREEN, PURPLE, SKY_BLUE, RED = PALETTE
GREY = "128,128,128"

BORDER = f"1px solid rgba({GREY},0.35)"
EMPTY = Markup()
PAGE_CLASSES = "tex2jax_ignore mathjax_ignore"  # MathJax must not typeset a field such as $5

_MAX_UNWRAPPED_LENGTH = 28


def _escape_text(child: object) -> str:
    """Quotes stay as they are in a text node. A lone surrogate could not be saved as UTF-8."""
    if isinstance(child, Markup):
        return child
    text = str(child)
    return html.escape(text if text.isascii() else text.encode(errors="replace").decode(), False)


@lru_cache(256)  # a picture repeats a few styles many times
def _format_opening(name: str, style: str) -> str:
    return f'{name} style="{escape(style)}"' if style else name


def join_markup(children: Iterable[object]) -> Markup:
    return Markup("".join(map(_escape_text, children)))


def format_markup(template: str, **fields: object) -> Markup:
    """`str.format` for a sentence whose fields may be `Markup`."""
    escaped = {name: _escape_text(value) for name, value in fields.items()}
    return Markup(_escape_text(template).format(**escaped))


def render_tag(name: str, style: str, /, *children: object, **attributes: object) -> Markup:
    """Write `class_` for `class`. An attribute that is False, None or "" is omitted.

    >>> print(render_tag("a", "", "R&D", href='"x"', download=True))
    <a href="&#34;x&#34;" download>R&amp;D</a>
    """
    opening = _format_opening(name, style)
    for attribute, value in attributes.items():
        if value is not False and value is not None and value != "":
            opening += " " + attribute.rstrip("_").replace("_", "-")
            opening += "" if value is True else f'="{escape(str(value))}"'
    content = "".join([each if type(each) is Markup else _escape_text(each) for each in children])
    return str.__new__(Markup, f"<{opening}>{content}</{name}>")  # Markup() is much slower


def render_page(*children: object) -> Markup:
    """The root element of a picture."""
    return render_tag("div", "font-size:14px;line-height:1.45", *children, class_=PAGE_CLASSES)


def render_document(title: str, *children: object) -> Markup:
    """A complete HTML file, which follows the reader's light or dark theme."""
    head = Markup(
        '<!doctype html>\n<meta charset="utf-8">\n<meta name="color-scheme" content="light dark">\n'
        '<meta name="viewport" content="width=device-width,initial-scale=1">\n'
    )
    body = render_tag("body", "font-family:system-ui,sans-serif;margin:16px 24px", *children)
    return join_markup([head, render_tag("title", "", title), "\n", body, "\n"])


def render_heading(text: str, note: str = "") -> Markup:
    title = render_tag("b", "font-size:16px", text)
    return render_tag("div", "margin:10px 0 4px 0", title, " ", render_muted(note))


def render_paragraph(*children: object) -> Markup:
    return render_tag("div", "margin:4px 0", *children)


def render_bold(*children: object) -> Markup:
    return render_tag("b", "", *children)


def render_muted(text: object) -> Markup:
    return render_tag("span", "opacity:0.75", text)


def render_code(text: object) -> Markup:
    is_short = len(str(text)) <= _MAX_UNWRAPPED_LENGTH
    wrapping = "pre" if is_short else "pre-wrap;word-break:keep-all;overflow-wrap:anywhere"
    return render_tag("span", f"font-family:Consolas,Menlo,monospace;white-space:{wrapping}", text)


def render_backticks(text: str) -> Markup:
    """Prose in which `this` is code."""
    parts = enumerate(text.split("`"))
    return join_markup(render_code(part) if index % 2 else part for index, part in parts)


def render_omitted(count: int, noun: str) -> Markup:
    """Says how many items a view omits. `noun` is a literal, such as "other row"."""
    if count <= 0:
        return EMPTY
    return render_muted(_("{items} not shown").format(items=format_count(count, noun)))


def render_chip(
    text: object, color: Color = GREY, *, source: str = "", is_highlighted: bool = False
) -> Markup:
    """One record. A highlight is bold and framed, so that it does not depend on color."""
    style = f"background-color:rgba({color},0.2);border-left:4px solid rgb({color})"
    if is_highlighted:
        style = f"background-color:rgba({color},0.35);border:2px solid;font-weight:bold"
    children: list[object] = [render_code(text)]
    if source:
        note = (
            "opacity:0.75;font-weight:normal;font-style:italic;white-space:nowrap;margin-left:8px"
        )
        children += [" ", render_tag("small", note, _("from {source}").format(source=source))]
    return render_tag("div", f"{style};margin:1px 0;padding:1px 6px", *children)


def render_cell(*children: object, style: str = "", row_span: int = 1) -> Markup:
    style = f"text-align:left;vertical-align:middle;padding:2px 5px;{style}"
    if row_span > 1:
        return render_tag("td", style, *children, rowspan=row_span)
    return render_tag("td", style, *children)


def render_row(*cells: Markup, has_border: bool = True) -> Markup:
    border = f";border-top:{BORDER}" if has_border else ""
    return render_tag("tr", f"background-color:transparent{border}", *cells)


def render_table(titles: Iterable[object], rows: Iterable[Markup]) -> Markup:
    title_style = "font-size:12px;white-space:nowrap"
    cells = [render_cell(render_muted(title), style=title_style) for title in titles]
    header = render_row(*cells, has_border=False) if cells else EMPTY
    style = "border-collapse:collapse;table-layout:auto;margin:0;font-size:13px;color:inherit"
    return render_tag("table", style, header, *rows)


def render_panel(title: object, *children: object, color: Color = GREY) -> Markup:
    """A framed box. Panels are laid out side by side where they fit."""
    header = render_tag("div", f"background-color:rgba({color},0.2);padding:3px 8px", title)
    body = render_tag("div", "padding:2px 4px;overflow-x:auto", *children)
    style = (
        "display:inline-block;vertical-align:top;box-sizing:border-box;max-width:100%;"
        f"margin:0 8px 8px 0;border:1px solid rgba({color},0.7)"
    )
    return render_tag("div", style, header, body)


def render_banner(color: Color, *children: object) -> Markup:
    style = f"border-left:6px solid rgb({color});background-color:rgba({color},0.14)"
    return render_tag("div", f"{style};padding:6px 10px;margin:4px 0 8px 0", *children)


def render_details(summary: object, *children: object, is_open: bool = False) -> Markup:
    header = render_tag("summary", "cursor:pointer", summary)
    return render_tag("details", "margin:4px 0", header, *children, open=is_open)


ARROW_CELL = render_cell("→", style="font-size:16px")
