"""The tabbed panels under the timeline."""

from functools import partial

from nicegui import ui

from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.frame import frame_control
from webui.ui.core.page import Page
from webui.ui.core.watchers import Pane
from webui.ui.extend import Panel
from webui.ui.render.formats import compact
from webui.ui.render.i18n import t


class Tabs:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._tabs: dict[str, ui.element] = {}
        self._panes: dict[str, Pane] = {}
        self._shown: str | None = None
        with kit.box("deck-head"):
            with kit.box("tabs").props("role=tablist"):
                for panel in extend.PANELS:
                    if panel.is_main:
                        self._add_tab(panel)
                self._more = self._add_menu([each for each in extend.PANELS if not each.is_main])
            frame_control("panel")
        with kit.island("panels"):
            page.watch(self._show, "panel")

    def _add_tab(self, panel: Panel) -> None:
        tab = self._tabs[panel.name] = kit.testid(kit.box("tab", "button"), f"tab-{panel.name}")
        tab.props.update({"role": "tab", "aria-selected": "false", "data-panel": panel.name})
        with tab:
            ui.label(t(panel.title))
            if panel.badge:
                self._page.watch(
                    partial(self._count, panel, kit.html("").classes("contents")), "log"
                )

    def _count(self, panel: Panel, badge: ui.html) -> None:
        page = self._page
        count, tone = panel.badge(page) if panel.badge and page.view.complete else (0, "")
        badge.set_content(f'<span class="chip {tone}">{compact(count)}</span>' if count else "")

    def _add_menu(self, panels: list[Panel]) -> ui.button:
        with kit.menu_button(t("shell.more"), "tab-more") as more:
            for panel in panels:
                item = ui.menu_item(t(panel.title), partial(self._page.show_panel, panel.name))
                kit.testid(item, f"tab-{panel.name}")
        more.set_visibility(bool(panels))
        return more.classes("tab", remove="btn")

    def _show(self) -> None:
        name = self._page.panel
        if name == self._shown:
            return
        panel = next(panel for panel in extend.PANELS if panel.name == name)
        if self._shown:
            self._tabs.get(self._shown, self._more).props["aria-selected"] = "false"
            self._panes[self._shown].set_visibility(False)
        self._shown = name
        self._tabs.get(name, self._more).props["aria-selected"] = "true"
        self._more.set_text(t("shell.more" if panel.is_main else panel.title))
        if name in self._panes:
            self._panes[name].set_visibility(True)
            self._page.notify()
        else:
            self._panes[name] = kit.testid(Pane(), f"panel-{name}").classes("panel")
            with self._panes[name].props("role=tabpanel"):
                panel.build(self._page)
