"""Finding a session, moving one in or out as JSON, and copying one as text."""

import asyncio
import json
from urllib.parse import urlencode

from fastapi import APIRouter, Response
from nicegui import ui
from nicegui.events import UploadEventArguments

from webui.base.errors import TurnscopeError
from webui.base.limits import MAX_IMPORT_BYTES
from webui.hosting.reading import read_report
from webui.insights.report import report_text
from webui.server.api.route import ApiRoute, download
from webui.server.host import Host
from webui.sources.importing import import_file
from webui.sources.imports import export_session
from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.core.session_names import describe
from webui.ui.render.i18n import t
from webui.ui.render.problems import problem_of
from webui.ui.render.templates import render

_EXPORT_ROUTE = "ui/library/export"
_MAX_HITS = 50
_COPY_SECONDS = 30


@extend.slot("sidebar_top")
def search_and_import(page: Page) -> None:
    async def show_hits() -> None:
        query, project = (field.value or "").strip(), page.project
        if query:
            hits = await project.store.search(project.storage_name, page.user, query, _MAX_HITS)
            described = [(hit, describe(page, hit.info)) for hit in hits]
            results.set_content(render("library/hits.html", hits=described, limit=_MAX_HITS))
        results.set_visibility(bool(query))

    async def open_hit(data: dict[str, str]) -> None:
        if data["session"] != page.session_id:
            await page.open(session_id=data["session"])
        page.bring_forward("chat")
        if "at" in data:
            page.select(int(data["at"]))

    with kit.box("hstack library-bar"):
        field = kit.field("", placeholder=t("library.search"), testid="session-search")
        field.classes("grow").props("clearable debounce=200")
        field.on_value_change(lambda: page.notify("search"))
        label = t("library.import")
        kit.icon_button("file_upload", label, lambda: _ask_for_file(page), "session-import")
    results = kit.testid(kit.html("").classes("library-hits"), "search-results")
    results.set_visibility(False)
    page.on("library.open", open_hit)
    page.watch(show_hits, "search", "sessions")


def _ask_for_file(page: Page) -> None:
    project, user = page.project, page.user

    def refuse(text: str) -> None:
        complain(text)
        upload.reset()

    async def receive(event: UploadEventArguments) -> None:
        data = await event.file.read()
        try:
            session_ids = await import_file(project, data, user)
        except TurnscopeError as error:
            refuse(str(problem_of(error)))
            return
        project.sessions_changed()
        if not session_ids:
            refuse(t("library.only_logs"))
            return
        await page.open(project.name, session_ids[0], user)
        dialog.close()

    with kit.dialog(t("library.import")) as dialog:
        ui.label(t("library.import_hint", app=project.name)).classes("muted small")
        upload = ui.upload(
            label=t("library.choose_file"),
            auto_upload=True,
            max_file_size=MAX_IMPORT_BYTES,
            on_upload=receive,
            on_rejected=lambda: refuse(t("library.too_large", mb=MAX_IMPORT_BYTES // 2**20)),
        )
        upload.classes("library-upload").props("flat")
        complain = kit.complaint("import-problem")


@extend.session_action("library.export")
def export_json(page: Page, session_id: str) -> None:
    place = {"app": page.app, "user": page.user, "session": session_id}
    ui.download.from_url(f"{_EXPORT_ROUTE}?{urlencode(place)}")


@extend.session_action("library.copy_text", order=25)
async def copy_text(page: Page, session_id: str) -> None:
    report = await read_report(page.project.session(page.user, session_id))
    text = await asyncio.to_thread(report_text, report)
    script = f"turnscope.copy({json.dumps(text)}).then(() => true, () => false)"
    if await page.client.run_javascript(script, timeout=_COPY_SECONDS):
        kit.toast(t("common.copied"))
        return
    # Safari lets a page copy only during a click, so this offers a button that does.
    with kit.dialog(t("library.copy_text"), wide=True):
        kit.html(render("library/text.html", text=text))


@extend.routes
def routes(router: APIRouter, host: Host) -> None:
    async def export(app: str, user: str, session: str) -> Response:
        hosted = host.project(app).session(user, session)
        content = await export_session(
            hosted.project.store, hosted.store_key, hosted.project.corrections
        )
        return download(content, f"{app}-{session}.json", "application/json")

    router.add_api_route(f"/{_EXPORT_ROUTE}", export, route_class_override=ApiRoute)
