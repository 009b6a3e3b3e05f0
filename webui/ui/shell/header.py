"""The top of the page: the app, the session's counts, and the settings of the view."""

from functools import partial

from markupsafe import Markup
from nicegui import ui

from webui.base.errors import TurnscopeError
from webui.demo import read_about
from webui.hosting.project import Project
from webui.insights.calls import Calls
from webui.insights.counts import Counts
from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.findings import findings
from webui.ui.core.frame import frame_control
from webui.ui.core.page import Page
from webui.ui.core.view import SessionView
from webui.ui.render.i18n import language, t
from webui.ui.render.problems import problem_of
from webui.ui.render.templates import render


def header(page: Page) -> None:
    with kit.island("header", "header"):
        frame_control("sidebar")
        ui.label("Turnscope").classes("brand")
        with kit.island("hstack header-start"):
            _app_picker(page)
            extend.fill("header_start", page)
            _scripted_label(page)
        shown = kit.testid(kit.html(""), "counts").classes("counts")
        page.watch(lambda: shown.set_content(str(render_counts(page.view))), "log")
        frame_control("header")
        with kit.island("hstack header-end"):
            extend.fill("header_end", page)
            other = "en" if language() == "zh" else "zh"
            switch = kit.button("中 / EN", testid="language")
            switch.on("click", js_handler=f"() => turnscope.setLanguage('{other}')")
            switch.props["title"] = t("header.language")
            theme = partial(page.call, "turnscope.switchTheme")
            kit.icon_button("contrast", t("header.theme"), lambda: theme(), "theme").classes(
                "for-audience"
            )


def render_counts(view: SessionView) -> Markup:
    if not view.complete:
        return render("shell/counts.html", complete=False, problems=[], hit_rate=None, context=None)
    complete = view.counts_are_ready
    counts, calls = view.fold(Counts), view.fold(Calls)
    by_agents = (call.prompt for call in reversed(calls.answered) if call.agent and call.prompt)
    unverified = findings(view).unverified if complete else 0
    problems = [
        ("failure", counts["failure"], "red"),
        ("error", counts["error"], "red"),
        ("empty", counts["empty"], "amber"),
        ("unverified", unverified, "red"),
        ("warning", counts["warning"], "amber"),
        ("retry", counts["retry"], "grey"),
    ]
    return render(
        "shell/counts.html",
        complete=complete,
        problems=problems,
        hit_rate=calls.usage.hit_rate,
        context=next(by_agents, None),
    )


def is_scripted(view: SessionView) -> bool:
    latest = next(reversed(view.fold(Calls).by_seq.values()), None)
    return bool(latest and latest.record.scripted)


def _scripted_label(page: Page) -> None:
    """Wherever the model picker does not already say so."""

    def show() -> None:
        picker_says_so = page.project.scripted and not page.presenting
        label.set_visibility(not picker_says_so and is_scripted(page.view))

    label = kit.testid(kit.chip(t("header.scripted"), "violet"), "scripted").classes("for-audience")
    label.props["title"] = t("header.scripted_hint")
    page.watch(show, "app", "log", "mode")


def _app_picker(page: Page) -> None:
    def fill() -> None:
        """At the first click, so that a page load does not read every app's about.yaml."""
        if not items.default_slot.children:
            with items:
                page.live(partial(_list_apps, page), "apps")

    with kit.menu_button(page.app, "app-picker") as picker:
        items = kit.box("contents")
    picker.on_click(fill)
    page.watch(lambda: picker.set_text(page.app), "app")


def _list_apps(page: Page) -> None:
    group = ""
    for project in sorted(page.host.projects.values(), key=lambda each: each.folder.group):
        if project.folder.bundled and project.folder.group == "lessons":
            continue  # The sidebar lists them.
        if project.folder.group != group:
            group = project.folder.group
            ui.label(group).classes("heading")
        item = ui.menu_item(on_click=partial(page.open, project.name)).classes("app-choice")
        with kit.testid(item, f"app-{project.name}"), ui.item_section():
            ui.label(project.name)
            ui.label(_description(project)).classes("muted small ellipsis")


def _description(project: Project) -> str:
    try:
        return read_about(project.folder.path, language()).description or ""
    except TurnscopeError as error:
        return problem_of(error).message
