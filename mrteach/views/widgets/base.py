"""What all widgets share: a still picture, keyboard isolation, and a few controls."""

from collections.abc import Iterable, Sequence
from typing import Any

import ipywidgets as widgets

from mrteach.i18n import _
from mrteach.views.export import FilePath, save_picture
from mrteach.views.markup import Markup, render_muted, render_page, render_paragraph, render_tag

type Widget = Any  # ipywidgets has no type annotations

STILL_NOTICE = render_paragraph(
    render_muted(
        _("This is a still picture. To get the buttons, run the cells above, and then this cell.")
    )
)

# JupyterLab takes a key that is pressed on a button or a dropdown as a notebook command, so that
# "d d" would delete the cell. It listens on the document. ipywidgets cannot add a listener, but the
# load event of a style element can. Escape, and shortcuts such as Shift+Enter, still pass.
_ISOLATE_KEYBOARD = """
this.closest('.mrteach-view').onkeydown = event => {
  const isShortcut = event.key == 'Escape' || (event.key == 'Enter' && event.shiftKey)
    || ((event.ctrlKey || event.metaKey) && ['Enter', 's'].includes(event.key));
  if (!isShortcut) event.stopPropagation();
}"""

# The dropdown arrow of ipywidgets is a black image. The browser's own arrow has the text's color.
_STYLE_SHEET = Markup("""
.mrteach-view .widget-dropdown > select, .mrteach-view .jupyter-widget-dropdown > select {
  appearance: auto; background-image: none; padding-right: 0
}
.mrteach-view .widget-html-content, .mrteach-view .jupyter-widget-html-content { min-width: 0 }
""")


class View(widgets.VBox):  # type: ignore[misc]
    """`still` is shown where no kernel runs: on GitHub, and in a notebook that is opened again."""

    def __init__(self, children: Sequence[Widget], title: str, still: Markup) -> None:
        style = render_tag("style", "", _STYLE_SHEET, onload=_ISOLATE_KEYBOARD)
        super().__init__([*children, widgets.HTML(style, layout={"display": "none"})])
        self.add_class("mrteach-view")
        self._title, self._still = title, still

    def save(self, path: FilePath) -> None:
        """Write the view as a self-contained HTML file that works without a kernel."""
        save_picture(path, self._title, render_page(self._still))

    def __repr__(self) -> str:
        return f"<{self._title}>"

    def _repr_mimebundle_(self, **options: object) -> dict[str, object]:
        bundle: dict[str, object] = super()._repr_mimebundle_(**options)
        return bundle | {"text/plain": repr(self), "text/html": str(render_page(self._still))}


class PictureBox(widgets.HTML):  # type: ignore[misc]
    """An HTML widget that remembers its markup, for the still picture and the saved file."""

    markup = Markup()

    def set_markup(self, markup: Markup) -> None:
        self.markup, self.value = markup, str(render_page(markup))


def create_picture_box(markup: Markup) -> PictureBox:
    box = PictureBox()
    box.set_markup(markup)
    return box


def create_buttons(texts: Iterable[str], width: str = "120px") -> list[Widget]:
    """They share one layout and one style, each of which is a widget too."""
    layout = widgets.Layout(width=width, height="42px", flex="0 0 auto")
    style = widgets.ButtonStyle(font_size="16px")
    return [widgets.Button(description=text, layout=layout, style=style) for text in texts]


def create_control(control_type: type, description: str, **settings: object) -> Widget:
    """A control whose label is never cut off."""
    layout = {"width": "auto", "max_width": "95%", "margin": "4px 16px 4px 0"}
    style = {"description_width": "initial"}
    return control_type(description=description, style=style, layout=layout, **settings)


def create_wrapping_row(*children: Widget) -> Widget:
    return widgets.HBox(children, layout={"flex_flow": "row wrap", "align_items": "center"})
