"""What holds for every turn of a fork, whoever starts it.

The store keeps a fork's `user:` and `app:` state and files to itself. The rest is done here.
"""

from collections.abc import Iterable
from dataclasses import replace

from pydantic import Field

from webui.base.records import Record
from webui.hosting.backend import TurnRequest
from webui.hosting.model_choices import settings_for
from webui.hosting.session import HostedSession
from webui.log.storage import SessionInfo
from webui.log.turns import Turns
from webui.runtime.context import Context
from webui.runtime.memory import BaseMemoryService, InMemoryMemoryService, SearchMemoryResponse
from webui.runtime.models import LlmRequest
from webui.runtime.plugins import BasePlugin

from .faults import Fault, FaultPlugin
from .live_tools import NoLiveTools
from .recording import RecordedResult, Recorder, Recording
from .replay import ReplayPlugin


class ForkSettings(Record):
    """Stored with the fork. The first three last; the rest are for the turn that ran again."""

    instructions: dict[str, str] = Field(default_factory=dict)
    """By agent."""
    model: str | None = None
    first_session: str | None = None
    """The original, or the original's original."""
    allow_live: bool = False
    broken: list[Fault] = Field(default_factory=list)
    """They come before the recording."""
    kept_faults: list[Fault] = Field(default_factory=list)
    """They meet the calls that the recording lacks."""

    @classmethod
    def of(cls, info: SessionInfo) -> "ForkSettings":
        return cls.model_validate_json(info.fork_settings) if info.fork_settings else cls()

    def plugins(self, replay: ReplayPlugin, *, by_user: bool = False) -> list[BasePlugin]:
        return [
            FaultPlugin(list(self.broken), "turnscope_broken"),
            replay,
            FaultPlugin(list(self.kept_faults), "turnscope_kept_faults"),
            *([] if self.allow_live else [NoLiveTools(but_approved=by_user)]),
        ]


async def equip_isolated(session: HostedSession, request: TurnRequest, info: SessionInfo) -> None:
    if info.parent_id is None:
        return
    fork = ForkSettings.of(info)
    request.services = replace(request.services, memory=UnchangingMemory(request.services.memory))
    replay = next((each for each in request.plugins if isinstance(each, ReplayPlugin)), None)
    if replay is None and await _is_first_turn(request, info):
        sessions = [session.app.session(session.user_id, info.parent_id), session]
        replay = ReplayPlugin(Recording(), spare=await _genuine_results(sessions))
        request.plugins += fork.plugins(replay, by_user=True)
    if fork.instructions:
        request.plugins.append(_Instructions(fork.instructions, replay))
    if fork.first_session:
        request.plugins.append(_SameCache(fork.first_session))
    if fork.model:
        request.settings = settings_for(session.app, fork.model)


async def _is_first_turn(request: TurnRequest, info: SessionInfo) -> bool:
    """Whether this resumes the turn that was run again, or retries it after it gave no answer."""
    turns = Turns(await request.services.store.read(request.key, after=info.fork_seq or 0))
    asked = [turn.message.content if turn.message else None for turn in turns]
    finished = list(turns)
    if request.message is None or any(part.function_response for part in request.message.parts):
        finished = turns[:-1]
    else:
        asked.append(request.message)
    answered = any(turn.ended and turn.ended.outcome == "answered" for turn in finished)
    return not answered and all(each == asked[0] for each in asked)


async def _genuine_results(sessions: Iterable[HostedSession]) -> list[RecordedResult]:
    results = []
    for session in sessions:
        services, key = session.app.services, session.store_key
        if await services.store.info(key):  # A fork outlives its parent.
            results += await Recorder(services, key).results(Turns(await services.store.read(key)))
    return [result for result in results if result.is_genuine]


class _Instructions(BasePlugin):
    def __init__(self, instructions: dict[str, str], replay: ReplayPlugin | None) -> None:
        super().__init__("turnscope_instructions")
        self._instructions = instructions
        self._replay = replay

    def edit_instruction(self, *, callback_context: Context, instruction: str) -> str:
        if self._replay and self._replay.will_replay(callback_context):
            return instruction
        return self._instructions.get(callback_context.agent_name, instruction)


class _SameCache(BasePlugin):
    """A fork's prompts begin as its original's did, so they go to the cache that holds those."""

    def __init__(self, session_id: str) -> None:
        super().__init__("turnscope_same_cache")
        self._session_id = session_id

    async def before_model_callback(
        self, *, callback_context: Context, llm_request: LlmRequest
    ) -> None:
        if key := llm_request.cache_key:
            llm_request.cache_key = key.replace(callback_context.session.id, self._session_id)


class UnchangingMemory(InMemoryMemoryService):
    """Searches find the real memories. What is added or deleted lasts only for the turn."""

    def __init__(self, real: BaseMemoryService) -> None:
        super().__init__()
        self._real = real

    async def search_memory(
        self, *, app_name: str, user_id: str, query: str
    ) -> SearchMemoryResponse:
        found = await self._real.search_memory(app_name=app_name, user_id=user_id, query=query)
        added = await super().search_memory(app_name=app_name, user_id=user_id, query=query)
        return SearchMemoryResponse(memories=[*added.memories, *found.memories])
