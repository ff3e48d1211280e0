"""Predict, then reveal: a question with an explanation for each choice."""

from collections.abc import Iterable
from functools import partial
from string import ascii_uppercase
from typing import NamedTuple

import ipywidgets as widgets

from mrteach.errors import Error
from mrteach.i18n import _
from mrteach.messages import format_value
from mrteach.views.markup import (
    GREEN,
    ORANGE,
    PURPLE,
    Markup,
    join_markup,
    render_backticks,
    render_banner,
    render_bold,
    render_details,
    render_muted,
    render_paragraph,
    render_tag,
)
from mrteach.views.widgets.base import PictureBox, View, create_buttons, create_picture_box


class Choice(NamedTuple):
    """One answer to a `Question`, with the explanation that is shown when it is chosen."""

    text: str
    explanation: str
    right: bool = False


class Question(View):
    """A multiple-choice question. Text between backticks is shown as code.

    Each choice is a `Choice`, or a tuple of its fields. Without a kernel, a choice unfolds.

    >>> Question("What is `1 + 1`?", [("2", "One and one more.", True), ("11", "That is text.")])
    <Question>
    """

    def __init__(
        self, text: str, choices: Iterable[Choice | tuple[str, str] | tuple[str, str, bool]]
    ) -> None:
        if not isinstance(text, str):
            raise Error(
                _("A question's text must be a string, got {value}.").format(
                    value=format_value(text)
                )
            )
        lettered = dict(zip(ascii_uppercase, _validate_choices(choices), strict=False))
        prompt = render_banner(PURPLE, render_bold(_("Predict.") + " "), render_backticks(text))
        self.verdict = PictureBox()
        self.buttons, rows, folds = create_buttons(lettered, "48px"), [], []
        for button, (letter, choice) in zip(self.buttons, lettered.items(), strict=True):
            label, verdict = render_backticks(choice.text), _render_verdict(letter, choice)
            button.on_click(partial(self._reveal_verdict, verdict))
            label_box = create_picture_box(render_tag("div", "margin-left:8px", label))
            rows.append(widgets.HBox([button, label_box], layout={"align_items": "center"}))
            folds.append(render_details(render_bold(f"{letter}. ") + label, verdict))
        instruction = render_paragraph(render_muted(_("Choose first. Then click on your choice.")))
        still = join_markup([prompt, *folds, instruction])
        super().__init__([create_picture_box(prompt), *rows, self.verdict], "Question", still)

    def _reveal_verdict(self, verdict: Markup, button: object) -> None:
        self.verdict.set_markup(verdict)


def _validate_choices(choices: object) -> list[Choice]:
    is_list = isinstance(choices, Iterable) and not isinstance(choices, str)
    validated = []
    for choice in choices if is_list else [choices]:  # type: ignore[attr-defined]
        match choice:
            case (str(), str()) | (str(), str(), bool()):
                validated.append(Choice(*choice))
            case _:
                message = _(
                    "Each choice must be mr.Choice(text, explanation), with right=True for a right"
                    " one. Got {value}."
                )
                raise Error(message.format(value=format_value(choice)))
    if not 2 <= len(validated) <= len(ascii_uppercase):
        raise Error(
            _("A question needs 2 to 26 choices, got {count}.").format(count=len(validated))
        )
    if not any(choice.right for choice in validated):
        raise Error(_("No choice is right. Give one of them right=True."))
    return validated


def _render_verdict(letter: str, choice: Choice) -> Markup:
    verdict = (_("Yes, {letter}.") if choice.right else _("Not {letter}.")).format(letter=letter)
    color = GREEN if choice.right else ORANGE
    return render_banner(color, render_bold(f"{verdict} "), render_backticks(choice.explanation))
