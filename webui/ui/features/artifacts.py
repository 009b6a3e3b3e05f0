"""The Artifacts panel: a session's files, with their versions, a preview and a download."""

from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Response

from webui.base.decoding import decode_text
from webui.hosting.session import HostedSession
from webui.log import Entry, Event
from webui.log.content import Part
from webui.runtime.artifacts import ArtifactVersion
from webui.server.api.route import ApiRoute, ArtifactNotFoundError, download
from webui.server.host import Host
from webui.ui import extend
from webui.ui.core import kit
from webui.ui.core.page import Page
from webui.ui.core.scene import IMAGE_TYPES
from webui.ui.render.formats import pretty
from webui.ui.render.i18n import t
from webui.ui.render.templates import render

_ROUTE = "ui/artifacts/file"
_TEXT_ENDINGS = ("json", "xml", "yaml", "javascript")
_PREVIEW_CHARS = 50_000


class SavedVersions:
    """Which event saved which version."""

    def __init__(self) -> None:
        self.seqs: dict[tuple[str, int], int] = {}
        self.by_rewinds: set[tuple[str, int]] = set()

    def add(self, entry: Entry) -> None:
        if isinstance(entry, Event):
            self.seqs |= dict.fromkeys(entry.actions.artifact_delta.items(), entry.seq)
            if entry.actions.rewind_before_invocation_id:
                self.by_rewinds.update(entry.actions.artifact_delta.items())


@dataclass(slots=True)
class _Choice:
    name: str | None = None
    version: int | None = None
    """None follows the latest."""


@extend.panel("artifacts", "artifacts.title", order=120)
def artifacts_panel(page: Page) -> None:
    body = kit.html("").classes("artifacts")
    saved: object = None

    def choose(data: dict[str, str]) -> None:
        choice = page.state(_Choice)
        choice.name = data["name"]
        choice.version = int(data["version"]) if "version" in data else None
        page.notify("artifacts")

    def notice_saves() -> None:
        nonlocal saved
        position = page.moment and page.moment.last_seq
        now = page.view, len(page.view.fold(SavedVersions).seqs), position, page.running
        if saved != now:
            saved = now
            page.notify("artifacts")

    async def show() -> None:
        body.set_content(await _panel_html(page))

    page.on("artifacts.choose", choose)
    page.watch(notice_saves, "log", "mode", "running")
    page.watch(show, "artifacts", "panel")


async def _panel_html(page: Page) -> str:
    session, choice = page.session, page.state(_Choice)
    files = await _files(page, session) if session else {}
    if session is None or not files:
        return kit.empty_html(t("artifacts.empty"))
    name = choice.name if choice.name in files else next(iter(files))
    wanted = choice.version if name == choice.name else None
    version = next((each for each in files[name] if each.version == wanted), files[name][-1])
    content, mime_type = await _content(session, name, version.version)
    is_text = mime_type.startswith("text/") or mime_type.endswith(_TEXT_ENDINGS)
    text = decode_text(content) if is_text else None
    place = {"app": page.app, "user": session.user_id, "session": session.id}
    return render(
        "artifacts/panel.html",
        files=files,
        name=name,
        version=version,
        seq=page.view.fold(SavedVersions).seqs.get((name, version.version)),
        size=len(content),
        url=f"{_ROUTE}?{urlencode({**place, 'name': name, 'version': version.version})}",
        is_picture=mime_type in IMAGE_TYPES,
        text=text and text[:_PREVIEW_CHARS],
        is_cut=len(text or "") > _PREVIEW_CHARS,
    )


async def _files(page: Page, session: HostedSession) -> dict[str, list[ArtifactVersion]]:
    """The versions of each file. A replay leaves out those that were saved later."""
    service = session.project.services.artifacts
    by_rewinds = page.view.fold(SavedVersions).by_rewinds
    files = {}
    for name in await service.list_artifact_keys(**session.key):
        versions = await service.list_artifact_versions(**session.key, filename=name)
        so_far_saved = [each for each in versions if _is_saved_yet(page, name, each)]
        # As in ADK, a rewind to before a file's first save is stored as an empty version.
        present = [
            each
            for each in so_far_saved
            if (name, each.version) not in by_rewinds
            or (await _content(session, name, each.version)) != (b"", "application/octet-stream")
        ]
        if present and present[-1] is so_far_saved[-1]:
            files[name] = present
    return files


def _is_saved_yet(page: Page, name: str, version: ArtifactVersion) -> bool:
    if page.moment is None:
        return True
    if seq := page.feed.view.fold(SavedVersions).seqs.get((name, version.version)):
        return seq <= page.moment.last_seq
    # No event names a version whose turn failed first, or that another session saved.
    shown = page.moment.entry(page.moment.last_seq)
    return shown is not None and version.create_time <= shown.timestamp


async def _content(session: HostedSession, name: str, version: int) -> tuple[bytes, str]:
    service = session.project.services.artifacts
    match await service.load_artifact(**session.key, filename=name, version=version):
        case None:
            raise ArtifactNotFoundError(name)
        case Part(inline_data=blob) if blob:
            return blob.data, blob.mime_type.partition(";")[0].strip().lower()
        case Part(text=str(text)):
            return text.encode(), "text/plain"
        case part:  # Such as a file's address, which is shown and never fetched.
            return pretty(part.to_json()).encode(), "application/json"


@extend.routes
def routes(router: APIRouter, host: Host) -> None:
    async def file(
        app: str, user: str, session: str, name: str, version: Annotated[int, Query(ge=0, lt=2**31)]
    ) -> Response:
        content, mime_type = await _content(host.project(app).session(user, session), name, version)
        told = mime_type if mime_type in IMAGE_TYPES else "application/octet-stream"
        return download(content, name, told)

    router.add_api_route(f"/{_ROUTE}", file, route_class_override=ApiRoute)
