"""Routes for sessions, and for remembering them."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Body, Response
from fastapi.responses import JSONResponse

from webui.base.foreign_json import BadJsonError
from webui.hosting.session import HostedSession
from webui.log.storage.state import lasting
from webui.runtime.sessions import Session
from webui.sources.imports.adk_log import adk_log

from ..host import Host
from .bodies import CreateSession, Rewind, State, UpdateMemory, UpdateSession
from .route import SESSION, SESSIONS

_GIVES_SESSION: dict[str, Any] = {"tags": ["sessions"], "response_model": Session}


def add_routes(router: APIRouter, host: Host) -> None:
    @router.post(SESSIONS, **_GIVES_SESSION)
    async def create_session(
        app_name: str, user_id: str, body: CreateSession | None = None
    ) -> Response:
        body = body or CreateSession()
        state = lasting(body.state or {})
        log = adk_log(body.events or [], state)  # First, so that a bad event creates nothing.
        project = host.project(app_name)
        hosted = await project.create_session(user_id, body.session_id, state)
        if body.events:
            service = project.services.sessions
            async with service.claim(**hosted.key):
                session = await hosted.load()
                for entry in log[len(session.log) :]:
                    await service.append_entry(session, entry)
            project.sessions_changed()
        return await _answer(hosted)

    @router.post(SESSION, **_GIVES_SESSION)
    async def create_session_with_id(
        app_name: str, user_id: str, session_id: str, state: Annotated[State | None, Body()] = None
    ) -> Response:
        """The body, if there is one, is the initial state itself."""
        return await _answer(
            await host.project(app_name).create_session(user_id, session_id, state)
        )

    @router.get(SESSIONS, tags=["sessions"], response_model=list[Session])
    async def list_sessions(app_name: str, user_id: str) -> Response:
        """Least recently updated first, with their state but no events."""
        project = host.project(app_name)
        found = await project.services.sessions.list_sessions(
            app_name=project.storage_name, user_id=user_id
        )
        listed = ({**each.to_json(), "appName": project.name} for each in found.sessions)
        return await asyncio.to_thread(lambda: JSONResponse(list(listed)))

    @router.get(SESSION, **_GIVES_SESSION)
    async def get_session(app_name: str, user_id: str, session_id: str) -> Response:
        hosted = host.project(app_name).session(user_id, session_id)
        await hosted.require()
        return await _answer(hosted)

    @router.patch(SESSION, **_GIVES_SESSION)
    async def update_state(
        app_name: str, user_id: str, session_id: str, body: UpdateSession
    ) -> Response:
        hosted = host.project(app_name).session(user_id, session_id)
        await hosted.edit_state(body.state_delta)
        return await _answer(hosted)

    @router.delete(SESSION, tags=["sessions"])
    async def delete_session(app_name: str, user_id: str, session_id: str) -> None:
        await host.project(app_name).session(user_id, session_id).delete()

    @router.post(SESSION + "/rewind", **_GIVES_SESSION)
    async def rewind_session(
        app_name: str, user_id: str, session_id: str, body: Rewind
    ) -> Response:
        hosted = host.project(app_name).session(user_id, session_id)
        await hosted.require()
        target = body.rewind_before_invocation_id
        if not any(event.invocation_id == target for event in (await hosted.load()).events):
            raise BadJsonError("The session has no such turn", ["rewindBeforeInvocationId"])
        await hosted.rewind(target)
        return await _answer(hosted)

    @router.patch("/apps/{app_name}/users/{user_id}/memory", tags=["sessions"])
    async def add_session_to_memory(app_name: str, user_id: str, body: UpdateMemory) -> None:
        project = host.project(app_name)
        session = await project.session(user_id, body.session_id).load()
        await project.services.memory.add_session_to_memory(session)


async def _answer(hosted: HostedSession) -> Response:
    session = await hosted.load()
    session.app_name = hosted.project.name
    body = await asyncio.to_thread(session.model_dump_json, by_alias=True, exclude_none=True)
    return Response(body, media_type="application/json")
