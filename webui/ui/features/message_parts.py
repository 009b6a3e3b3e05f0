"""Serves what is too large for the chat's rows: an attachment, or the whole of a long message."""

from fastapi import APIRouter, Response

from webui.base.errors import TurnscopeError
from webui.log import Event
from webui.server.host import Host
from webui.ui import extend
from webui.ui.core.scene import IMAGE_TYPES, PART_PATH


@extend.routes
def _routes(router: APIRouter, host: Host) -> None:
    @router.get(f"/{PART_PATH}")
    async def part(app: str, user: str, session: str, seq: int, index: int) -> Response:
        try:
            hosted = host.project(app).session(user, session)
            entry = await hosted.project.store.entry(hosted.store_key, seq)
        except TurnscopeError as error:
            return Response(str(error), status_code=404, media_type="text/plain")
        parts = entry.content.parts if isinstance(entry, Event) and entry.content else []
        if not 0 <= index < len(parts):
            return Response("There is no such part.", status_code=404, media_type="text/plain")
        if blob := parts[index].inline_data:
            shown_as = blob.mime_type if blob.mime_type in IMAGE_TYPES else "text/plain"
            return Response(blob.data, media_type=shown_as)
        return Response(parts[index].text, media_type="text/plain")
