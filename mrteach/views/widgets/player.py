"""Back, play and next, over the frames of a slideshow."""

import ipywidgets as widgets

from mrteach.i18n import _
from mrteach.views.export import (
    BACK_LABEL,
    NEXT_LABEL,
    PAUSE_LABEL,
    PLAY_INTERVAL_MILLISECONDS,
    PLAY_LABEL,
)
from mrteach.views.steps import Slideshow
from mrteach.views.widgets.base import PictureBox, create_buttons, create_wrapping_row


class Player(widgets.VBox):  # type: ignore[misc]
    slideshow: Slideshow

    def __init__(self) -> None:
        self.back, self.play, self.next = create_buttons([BACK_LABEL, PLAY_LABEL, NEXT_LABEL])
        self.slider = widgets.IntSlider(
            readout=False, tooltip=_("Step"), layout={"flex": "1 1 160px"}
        )
        self.picture = PictureBox()
        # The timer runs in the browser, so the kernel needs no thread.
        self._timer = widgets.Play(interval=PLAY_INTERVAL_MILLISECONDS, layout={"display": "none"})
        controls = create_wrapping_row(self.back, self.play, self.next, self.slider, self._timer)
        super().__init__([controls, self.picture])
        widgets.link((self.slider, "value"), (self._timer, "value"))
        self.slider.observe(self._render_frame, "value")
        self._timer.observe(self._update_play_label, "playing")
        self.back.on_click(lambda button: self._move_slider(-1))
        self.next.on_click(lambda button: self._move_slider(1))
        self.play.on_click(self._toggle_playing)

    def load_slideshow(self, slideshow: Slideshow) -> None:
        self.slideshow = slideshow
        self._timer.playing = False
        self.slider.value = 0
        self.slider.max = self._timer.max = slideshow.frame_count - 1
        self._render_frame()

    def _render_frame(self, change: object = None) -> None:
        self.picture.set_markup(self.slideshow.render_frame(self.slider.value))

    def _move_slider(self, offset: int) -> None:
        self._timer.playing = False
        self.slider.value += offset

    def _toggle_playing(self, button: object) -> None:
        if self.slider.value == self.slider.max and not self._timer.playing:
            self.slider.value = 0
        self._timer.playing = not self._timer.playing

    def _update_play_label(self, change: object) -> None:
        self.play.description = PAUSE_LABEL if self._timer.playing else PLAY_LABEL
