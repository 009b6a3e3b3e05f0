"""Tries one tool, with no model, on a copy of the session."""

from dataclasses import replace
from typing import Any

from webui.hosting.project import Project
from webui.hosting.services import StoredServices
from webui.insights.flags import flagged
from webui.log import Observation
from webui.log.event import new_id
from webui.log.storage import SessionKey
from webui.runtime.sessions import Session


async def try_tool(
    project: Project, name: str, args: dict[str, Any], user_id: str, session_id: str | None
) -> Observation | None:
    """None when a long-running tool returns nothing. Trying a tool counts as approving it."""
    await project.require("try_tool")
    real = project.services.for_fork()
    scratch = replace(StoredServices.in_memory(), memory=real.memory, credentials=real.credentials)
    key = SessionKey(project.storage_name, user_id, session_id or new_id())
    session = await _copy_session(real, scratch, key)
    tried = await project.require_app().call(lambda app: app.try_tool(name, args, session, scratch))
    return tried and flagged(tried)


async def _copy_session(real: StoredServices, scratch: StoredServices, key: SessionKey) -> Session:
    if await real.store.info(key):
        await scratch.store.restore(key, await real.store.dump(key, with_keys=True))
        if session := await scratch.sessions.get_session(**key._asdict()):
            return session
    shared = await real.store.shared_state(key.app_name, key.user_id)
    return await scratch.sessions.create_session(**key._asdict(), state=shared)
