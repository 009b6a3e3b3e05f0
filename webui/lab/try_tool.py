"""Tries one tool, with no model, on a copy of the session."""

from dataclasses import replace
from typing import Any

from webui.hosting.project import Project
from webui.hosting.services import StoredServices
from webui.log import Observation
from webui.log.event import new_id
from webui.log.storage import SessionKey, is_shared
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
    return await project.require_app().call(lambda app: app.try_tool(name, args, session, scratch))


async def _copy_session(real: StoredServices, scratch: StoredServices, key: SessionKey) -> Session:
    if await real.store.info(key):
        await scratch.store.restore(key, await real.store.dump(key))
        if session := await scratch.sessions.get_session(**key._asdict()):
            return session
    # Any of the user's sessions shows the `user:` and `app:` state that a new one would have.
    others = await real.store.infos(key.app_name, key.user_id)
    other = next((each for each in others if not each.isolated), None)
    state = await real.store.state(other.key) if other else {}
    shared = {name: value for name, value in state.items() if is_shared(name)}
    return await scratch.sessions.create_session(**key._asdict(), state=shared)
