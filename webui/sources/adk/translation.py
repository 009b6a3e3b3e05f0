"""ADK's objects as ours, and back."""

import re
from typing import Any, TypeVar

from google.adk.events import Event as AdkEvent
from google.adk.models.llm_response import LlmResponse as AdkResponse
from google.adk.sessions import Session as AdkSession
from google.genai import types
from pydantic import BaseModel

from webui.base.foreign_json import validate_known
from webui.base.plain import plain
from webui.base.records import Record
from webui.log import Event
from webui.log.content import Content, Part
from webui.log.event import new_id
from webui.log.response import LlmResponse
from webui.runtime.sessions import Session
from webui.runtime.tools.results import storable
from webui.sources.imports.adk_events import UNKNOWN_FIELDS, read_event

Model = TypeVar("Model", bound=BaseModel)

_ADDED = "turnscope-"
_THOUGHTS = "turnscopeThoughts"


def added_id() -> str:
    """The id of an event that we add to the log, and that ADK must never be given."""
    return _ADDED + new_id()


def json_of(value: BaseModel) -> Any:
    return value.model_dump(mode="json", by_alias=True, exclude_none=True, fallback=str)


def event_json(event: AdkEvent) -> Any:
    """Results and errors lose their keys. The store hides the rest, which the app gets back."""
    data = plain(json_of(event))
    for holder in (data, *data.get("content", {}).get("parts", ())):
        for name in holder.keys() & {"errorMessage", "functionResponse"}:
            holder[name] = storable(holder[name])
    _unfold_thoughts(data.get("content", {}))
    return data


def our_event(event: AdkEvent) -> Event:
    return read_event(event_json(event))


def from_adk(model: type[Model], value: BaseModel) -> Model:
    """Leaves out the fields that we lack."""
    return validate_known(model, json_of(value))[0]


def to_adk(model: type[Model], value: Record) -> Model:
    return model.model_validate(value.to_json())


def our_reply(content: types.Content) -> Content:
    """Each part keeps the fields that we lack, since Gemini wants its signatures back."""
    parts = []
    for given in plain(parts_json(content)):
        part, unknown = validate_known(Part, given)
        if unknown:
            part.part_metadata = {**(part.part_metadata or {}), UNKNOWN_FIELDS: unknown}
        parts.append(part)
    return Content(role=content.role, parts=parts)


def parts_json(content: types.Content) -> list[Any]:
    data = json_of(content)
    _unfold_thoughts(data)
    return list(data.get("parts", ()))


def adk_response(response: LlmResponse, *, with_thoughts: bool) -> AdkResponse:
    fields = {"content", "partial", "finish_reason", "usage_metadata", "model_version"}
    data = response.model_dump(mode="json", by_alias=True, exclude_none=True, include=fields)
    for part in data.get("content", {}).get("parts", ()):
        metadata = part.pop("partMetadata", {})
        _put_back(metadata.pop(UNKNOWN_FIELDS, {}), part)
        part["partMetadata"] = metadata or None
    if not (with_thoughts or response.partial):
        _fold_thoughts(data.get("content", {}))
    return AdkResponse.model_validate(data)


def _fold_thoughts(content: dict[str, Any]) -> None:
    """Gemini gives no thoughts unless asked, so callbacks take the first part for the answer.

    They ride in its metadata, since the log shows them and some providers want them back.
    """
    thoughts = [part for part in content.get("parts", ()) if part.get("thought")]
    rest = [part for part in content.get("parts", ()) if not part.get("thought")]
    if thoughts and rest:
        rest[0]["partMetadata"] = {**(rest[0]["partMetadata"] or {}), _THOUGHTS: thoughts}
        content["parts"] = rest


def _unfold_thoughts(content: dict[str, Any]) -> None:
    thoughts = []
    for part in content.get("parts", ()):
        if _THOUGHTS in part.get("partMetadata", ()):
            thoughts += part["partMetadata"].pop(_THOUGHTS)
            part["partMetadata"] = part["partMetadata"] or None
    if thoughts:
        content["parts"] = [*thoughts, *content["parts"]]


def adk_session(session: Session) -> AdkSession:
    return AdkSession(
        id=session.id,
        app_name=session.app_name,
        user_id=session.user_id,
        state=session.state,
        events=[adk_event(event) for event in session.events if not event.id.startswith(_ADDED)],
        last_update_time=session.last_update_time,
    )


def adk_event(event: Event) -> AdkEvent:
    """The event as ADK made it: the fields that we lack go back to their places."""
    data = event.model_dump(mode="json", by_alias=True, exclude_none=True, exclude={"turnscope"})
    metadata = data.pop("customMetadata", {})
    _put_back(metadata.pop(UNKNOWN_FIELDS, {}), data)
    return AdkEvent.model_validate(data | {"customMetadata": metadata or None})


def _put_back(fields: dict[str, Any], data: Any) -> None:
    for path, value in fields.items():
        *way, name = re.findall(r"\w+", path)
        place = data
        for step in way:
            place = place[int(step) if step.isdigit() else step]
        place[name] = value
