"""Step through a run or its shuffle, follow one record, or change the conditions."""

from functools import cache, cached_property, partial
from typing import Literal

import ipywidgets as widgets

from mrteach.i18n import _
from mrteach.runners.result import Result
from mrteach.views.export import FilePath, Section, create_still_section, save_sections
from mrteach.views.lineage import LineageGraph
from mrteach.views.markup import EMPTY, ORANGE, Markup, render_banner, render_paragraph
from mrteach.views.rerun import build_full_lineage
from mrteach.views.shuffle import ShuffleRenderer
from mrteach.views.steps import Slideshow, create_run_slideshow
from mrteach.views.widgets.base import STILL_NOTICE, PictureBox, View, create_control
from mrteach.views.widgets.follow_view import FollowView
from mrteach.views.widgets.player import Player
from mrteach.views.widgets.what_if import WhatIfView
from mrteach.views.workflow import format_job_name, get_output_step, render_step_label

type TabName = Literal["steps", "shuffle", "follow", "what-if"]

TAB_TITLES: frozendict[TabName, str] = frozendict(
    {
        "steps": _("Step by step"),
        "shuffle": _("Inside the shuffle"),
        "follow": _("Follow a record"),
        "what-if": _("What if?"),
    }
)

_TRACING_NOTICE = render_paragraph(_("Tracing every record. A large run takes some seconds."))


class RunView(View):
    """After a change in the last tab, the others show the new run, and say so.

    A tab is built and filled when it is opened. Widgets are slow to create, and filling may run
    the job again to trace every record.
    """

    def __init__(self, result: Result, tab: TabName, frame_index: int) -> None:
        self._original = result
        self.run_label = PictureBox()
        self.job = create_control(widgets.Dropdown, _("Job"))
        self.job.observe(self._load_job, "value")
        page_layout = widgets.Layout()
        self._pages = {name: widgets.VBox(layout=page_layout) for name in TAB_TITLES}
        self.tabs = widgets.Tab(
            list(self._pages.values()),
            titles=list(TAB_TITLES.values()),
            selected_index=list(TAB_TITLES).index(tab),
        )
        self._load_run(result, "")
        self.tabs.observe(self._fill_selected_tab, "selected_index")
        if player := self._get_player(tab):
            player.slider.value = frame_index
            picture = player.picture.markup
        else:
            picture = self.follow.path.markup if tab == "follow" else self.what_if.render_settings()
        label = EMPTY if tab == "what-if" else render_step_label(result, self._job_result)
        still = STILL_NOTICE + label + picture
        super().__init__([self.job, self.tabs], f"Widget: {TAB_TITLES[tab]}", still)

    @cached_property
    def player(self) -> Player:
        return Player()

    @cached_property
    def shuffle_player(self) -> Player:
        return Player()

    @cached_property
    def follow(self) -> FollowView:
        return FollowView()

    @cached_property
    def what_if(self) -> WhatIfView:
        return WhatIfView(self._original, self._load_run)

    def save(self, path: FilePath) -> None:
        """Write every tab as it is now, as an HTML file that steps without a kernel."""
        for tab in TAB_TITLES:
            self._fill_tab(tab)
        by_tab: dict[TabName, list[Section]] = {
            "steps": [Section(TAB_TITLES["steps"], self.player.slideshow)],
            "shuffle": [Section(TAB_TITLES["shuffle"], self.shuffle_player.slideshow)],
            "follow": self.follow.create_sections(),
            "what-if": [create_still_section(TAB_TITLES["what-if"], self.what_if.render_outcome())],
        }
        selected = by_tab[self._get_selected_tab()] or by_tab["steps"]
        sections = [section for tab_sections in by_tab.values() for section in tab_sections]
        player = self._get_player(self._get_selected_tab())
        label = self.run_label.markup + render_step_label(self._result, self._job_result)
        save_sections(
            path,
            _("A MapReduce run"),
            [Section(title, _add_header(slideshow, label)) for title, slideshow in sections],
            sections.index(selected[0]),
            player.slider.value if player else 0,
        )

    def _load_run(self, result: Result, description: str) -> None:
        """`description` says how `result` differs from the original run, if it does."""
        self._result = result
        self.run_label.set_markup(render_banner(ORANGE, description) if description else EMPTY)
        steps = list(result.steps) or [result]
        output_step = get_output_step(result)
        steps += [] if output_step in steps else [output_step]
        self.job.unobserve(self._load_job, "value")
        # After a what-if change, the same job stays selected, unless there are now fewer jobs.
        previous_index = self.job.index
        self.job.options = [
            (f"{number}. {format_job_name(step.job)}", step) for number, step in enumerate(steps, 1)
        ]
        self.job.value = output_step
        if previous_index is not None and previous_index < len(steps):
            self.job.index = previous_index
        self.job.layout.display = None if len(steps) > 1 else "none"
        self.job.observe(self._load_job, "value")
        self._load_job()

    def _load_job(self, change: object = None) -> None:
        self._job_result: Result = self.job.value
        self._get_lineage = cache(partial(build_full_lineage, self._job_result))
        self._filled_tabs: set[TabName] = set()
        self._fill_tab("steps")
        self._fill_selected_tab()

    def _get_selected_tab(self) -> TabName:
        index: int = self.tabs.selected_index or 0
        return list(TAB_TITLES)[index]

    def _fill_selected_tab(self, change: object = None) -> None:
        self._fill_tab(self._get_selected_tab())

    def _fill_tab(self, tab: TabName) -> None:
        if tab in self._filled_tabs:
            return
        self._filled_tabs.add(tab)
        page = self._pages[tab]
        if tab == "steps":
            page.children = [self.run_label, self.player]
            self.player.load_slideshow(create_run_slideshow(LineageGraph(self._job_result.trace)))
        elif tab == "shuffle":
            page.children = [self.run_label, self.shuffle_player]
            self.shuffle_player.picture.set_markup(_TRACING_NOTICE)
            shuffle = ShuffleRenderer(self._get_lineage())
            self.shuffle_player.load_slideshow(shuffle.create_slideshow())
        elif tab == "follow":
            page.children = [self.run_label, self.follow]
            self.follow.path.set_markup(_TRACING_NOTICE)
            self.follow.load_lineage(self._get_lineage())
        else:
            page.children = [self.what_if]

    def _get_player(self, tab: TabName) -> Player | None:
        if tab == "shuffle":
            return self.shuffle_player
        return self.player if tab == "steps" else None


def _add_header(slideshow: Slideshow, header: Markup) -> Slideshow:
    return Slideshow(slideshow.frame_count, lambda index: header + slideshow.render_frame(index))
