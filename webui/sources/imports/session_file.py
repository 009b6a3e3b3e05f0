"""A session as one JSON file. docs/storage.md describes the format."""

import asyncio
import json
import re
from contextlib import suppress
from typing import Any

from pydantic import ConfigDict, Field

from webui.base.errors import AlreadyExistsError, LimitExceededError, TurnscopeError
from webui.base.foreign_json import BadJsonError, load, validate
from webui.base.keys import redact, redact_bytes
from webui.base.limits import MAX_IMPORT_BYTES
from webui.base.records import Record
from webui.hosting.corrections import CorrectionFiles, Decisions
from webui.hosting.reviews import Review
from webui.log import Event, version_1
from webui.log.content import is_media
from webui.log.event import new_id
from webui.log.storage import SessionDump, SessionInfo, SessionKey, SessionStore
from webui.log.storage.state import lasting

from .adk_log import adk_log
from .integrity import check_integrity

FORMAT = "turnscope-session"
VERSION = 3
"""Earlier versions differ only in lacking some fields."""

_LONG_LISTS = ("log", "requests", "exchanges", "links", "pieces", "artifacts")
_ADK_METADATA = "__session_metadata__"
_USABLE_ID = re.compile(r"\w[\w.-]{0,199}")
"""Such an id is safe in a URL and a command line. Any other is replaced on import."""


class SessionFileError(TurnscopeError, ValueError):
    """The file is not a session that can be imported."""


class _AdkSession(Record):
    model_config = ConfigDict(extra="ignore")

    id: str = ""
    app_name: str = ""
    user_id: str = ""
    state: dict[str, Any] = Field(default_factory=dict)
    events: list[Any]


async def export_session(
    store: SessionStore, key: SessionKey, corrections: CorrectionFiles | None = None
) -> bytes:
    await store.settle(key)
    dumped = await store.dump(key)
    if corrections and (known := corrections.read()):
        own = await asyncio.to_thread(known.about, dumped.log)
        dumped.decisions = Decisions.of(own).model_dump(exclude_defaults=True) or None
    reviews = map(Review.model_validate_json, await store.jobs_of(key, Review.kind))
    dumped.reviews = [each.exported() for each in reviews] or None
    return await asyncio.to_thread(_encode, dumped)


async def import_session(
    store: SessionStore,
    data: bytes,
    *,
    app_name: str,
    user_id: str,
    corrections: CorrectionFiles | None = None,
) -> SessionInfo:
    """Adds the session under its own id or, if that is taken, a new one."""
    dumped = await asyncio.to_thread(parse_session, data)
    if corrections and dumped.decisions:
        # A file may decide about its own results, but never about a tool of this app.
        decided = validate(Decisions, dumped.decisions).listed()
        corrections.add(*(each for each in decided if each.result))
    key = SessionKey(app_name, user_id, dumped.id if _USABLE_ID.fullmatch(dumped.id) else new_id())
    if not await store.info(key):
        with suppress(AlreadyExistsError):  # Another import was quicker.
            return await _restore(store, key, dumped)
    return await _restore(store, key._replace(session_id=new_id()), dumped)


async def _restore(store: SessionStore, key: SessionKey, dumped: SessionDump) -> SessionInfo:
    reviews = [each.stored(key.app_name) for each in _reviews(dumped, key)]
    return await store.restore(key, dumped, reviews)


def _reviews(dumped: SessionDump, key: SessionKey) -> list[Review]:
    reviews = []
    for index, each in enumerate(dumped.reviews or ()):
        try:
            reviews.append(Review.imported(each, key))
        except BadJsonError as error:
            raise error.inside("reviews", index) from error
    return reviews


def parse_session(data: bytes) -> SessionDump:
    """Reads a file of ours, or one exported by `adk web`."""
    check_size(len(data))
    try:
        document = load(data)
        if isinstance(document, dict) and document.get("format") == FORMAT:
            return _read_ours(document)
        if isinstance(document, dict) and "events" in document:
            return _read_adk(validate(_AdkSession, document))
        raise BadJsonError("It is JSON, but not a session exported by Turnscope or adk web")
    except BadJsonError as error:
        raise SessionFileError(
            f"The file cannot be imported. {error}", remedy="Export the session again."
        ) from error


def check_size(size: int) -> None:
    if size > MAX_IMPORT_BYTES:
        raise LimitExceededError(
            f"The file is larger than the {MAX_IMPORT_BYTES // 2**20} MB that can be imported."
        )


def _encode(dumped: SessionDump) -> bytes:
    """Writes each item of a list on its own line, so that the file is easy to search and diff."""

    def text(value: Any) -> bytes:
        data = value.to_json() if isinstance(value, Record) else value
        # The state, artifacts and the sessions of earlier releases may hold keys.
        return redact(json.dumps(data, ensure_ascii=False)).encode()

    def member(name: str, value: Any) -> bytes:
        if isinstance(value, list) and value:
            return b"%b: [\n%b\n]" % (text(name), b",\n".join(map(text, value)))
        return b"%b: %b" % (text(name), text(value))

    _redact_files(dumped)
    lists = {name: getattr(dumped, name) for name in _LONG_LISTS}
    rest = dumped.model_copy(update={name: [] for name in lists}).to_json()
    document = {"format": FORMAT, "version": VERSION, **rest, **lists}
    return b"{\n%b\n}\n" % b",\n".join(member(*each) for each in document.items())


def _redact_files(dumped: SessionDump) -> None:
    """Text files are written in base64, where the search of the JSON cannot see a key."""
    contents = (entry.content for entry in dumped.log if isinstance(entry, Event))
    parts = [part for content in contents if content for part in content.parts]
    for part in [*parts, *(artifact.part for artifact in dumped.artifacts)]:
        if (blob := part.inline_data) and not is_media(blob) and 0 not in blob.data:
            blob.data = redact_bytes(blob.data)


def _read_ours(document: dict[str, Any]) -> SessionDump:
    del document["format"]
    version = document.pop("version", None)
    if isinstance(version, int) and version > VERSION:
        raise SessionFileError(
            f"The file is from a newer release of Turnscope: it has version {version}, "
            f"and this release reads up to {VERSION}.",
            remedy="Upgrade Turnscope.",
        )
    if version not in range(1, VERSION + 1):
        raise BadJsonError(f"Input should be 1 to {VERSION}", ["version"])
    if version == 1 and isinstance(log := document.get("log"), list):
        for entry in log:
            version_1.upgrade(entry)
    dumped = validate(SessionDump, document)
    check_integrity(dumped)
    validate(Decisions, dumped.decisions or {})
    _reviews(dumped, SessionKey(dumped.app_name, dumped.user_id, dumped.id))
    if dumped.created is None and dumped.log:
        dumped.created = dumped.log[0].timestamp
    return dumped


def _read_adk(session: _AdkSession) -> SessionDump:
    metadata = session.state.pop(_ADK_METADATA, None)
    title = metadata.get("displayName") if isinstance(metadata, dict) else None
    state = lasting(session.state)
    # ADK does not record the initial state. What no event set must have been in it.
    changed = {name for event in session.events for name in _state_delta(event)}
    log = adk_log(session.events, {name: state[name] for name in state if name not in changed})
    for entry in log:
        if isinstance(entry, Event):
            entry.actions.state_delta.pop(_ADK_METADATA, None)
    return SessionDump(
        id=session.id,
        app_name=session.app_name,
        user_id=session.user_id,
        title=title if isinstance(title, str) and title.strip() else None,
        state=state,
        log=log,
    )


def _state_delta(event: Any) -> dict[str, Any]:
    match event:
        case {"actions": {"stateDelta": dict(delta)} | {"state_delta": dict(delta)}}:
            return delta
    return {}
