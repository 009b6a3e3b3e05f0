"""Changes to a request that a provider has asked for by refusing it."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass

from webui.base.errors import BadRequestError
from webui.dialects import Json
from webui.dialects.failures import CallFailure
from webui.log import Note, Notice, ParameterAdapted

from .settings import Endpoint
from .wire import message_text


@dataclass(frozen=True)
class Adaptation:
    parameter: str
    apply: Callable[[Json], Json]
    """Returns a changed copy of the body, or an equal one if there is nothing to change."""
    signal: str | None = None
    """A pattern for the provider's words. By default, the parameter's name."""
    renamed_to: str | None = None
    reshaping: str | None = None
    """What is done, if it is neither dropping nor renaming."""

    def is_asked_for(self, failure: CallFailure) -> bool:
        words = f"{failure.parameter or ''} {failure.words}"
        return bool(re.search(self.signal or rf"\b{self.parameter}\b", words, re.IGNORECASE))

    def note(self, model: str, words: str, *, injected: bool = False) -> Note:
        if self.reshaping:
            message = f"{self.reshaping}, because {model} said: {words}"
            return Notice(code="request_reshaped", message=message)
        return ParameterAdapted(
            model=model,
            parameter=self.parameter,
            renamed_to=self.renamed_to,
            message=words,
            injected=injected,
        )


def _without(value: Json, *names: str) -> Json:
    return {name: each for name, each in value.items() if name not in names}


def _drop(name: str, *also: str) -> Adaptation:
    return Adaptation(name, lambda body: _without(body, name, *also))


def _rename(old: str, new: str) -> Adaptation:
    def rename(body: Json) -> Json:
        return {new if name == old else name: value for name, value in body.items()}

    return Adaptation(old, rename, signal=new, renamed_to=new)


def _each_message(change: Callable[[Json], Json]) -> Callable[[Json], Json]:
    return lambda body: body | {"messages": [change(message) for message in body["messages"]]}


def _drop_from_messages(name: str) -> Adaptation:
    """Drops a field of the messages, or of their tool calls and blocks."""

    def strip(message: Json) -> Json:
        return {
            key: [_without(each, name) for each in value] if isinstance(value, list) else value
            for key, value in _without(message, name).items()
        }

    return Adaptation(name, _each_message(strip))


def _fill_reasoning(message: Json) -> Json:
    lacking = message["role"] == "assistant" and not message.get("reasoning_content")
    return message | {"reasoning_content": " "} if lacking else message


def _schema_in_words(body: Json) -> Json:
    schema = body.get("response_format", {}).get("json_schema")
    if schema is None:
        return body
    messages = body["messages"]
    system = [each for each in messages[:1] if each["role"] == "system"]
    rule = f"Answer with JSON alone, following this schema: {json.dumps(schema['schema'])}"
    first = {"role": "system", "content": "\n\n".join([*map(message_text, system), rule])}
    return body | {
        "messages": [first, *messages[len(system) :]],
        "response_format": {"type": "json_object"},
    }


def _alternate_roles(body: Json) -> Json:
    """Some chat templates refuse to start with a summary, or to read one role twice in a row."""
    messages: list[Json] = []
    previous = "system"
    for message in body["messages"]:
        role = message["role"]
        if role == "assistant" and previous in ("system", "assistant"):
            messages.append({"role": "user", "content": "(Go on.)"})
        elif role == "user" and previous in ("user", "tool"):
            messages.append({"role": "assistant", "content": "(Noted.)"})
        messages.append(message)
        previous = role
    return body | {"messages": messages}


DROP_STOP = _drop("stop")
DROP_CACHE_MARKERS = _drop_from_messages("cache_control")

_ALTERNATE_ROLES = Adaptation(
    "messages",
    _alternate_roles,
    signal=r"roles must alternate|first message.{0,40}user|successive user or assistant",
    reshaping="Short filler messages make the user and the model alternate",
)

_ADAPTATIONS = (
    _rename("max_tokens", "max_completion_tokens"),
    Adaptation(
        "reasoning_content",
        _each_message(_fill_reasoning),
        signal=r"reasoning_content.{0,60}(missing|must be passed)|missing.{0,9}reasoning_content",
        reshaping="Earlier replies that had no reasoning are sent with a blank one",
    ),
    Adaptation(
        "response_format",
        _schema_in_words,
        signal=r"response_format|json_schema",
        reshaping="The output schema is sent in the instruction",
    ),
    _ALTERNATE_ROLES,
    *map(_drop, ("temperature", "top_p", "seed", "presence_penalty", "frequency_penalty")),
    *map(_drop, ("max_tokens", "max_completion_tokens", "response_format", "prompt_cache_key")),
    Adaptation(
        "stream_options",
        lambda body: _without(body, "stream_options"),
        signal=r"stream_options|include_usage",
    ),
    DROP_CACHE_MARKERS,
    *map(_drop_from_messages, ("reasoning_content", "reasoning_details", "extra_content")),
    # These two come last, since their names are also ordinary words.
    DROP_STOP,
    _drop("stream", "stream_options"),
)


def adaptation_for(failure: CallFailure, body: Json) -> Adaptation | None:
    """The change that this refusal asks for, if it would alter this body."""
    # llama.cpp reports a chat template's complaint as a server error.
    candidates = _ADAPTATIONS if failure.error_type is BadRequestError else (_ALTERNATE_ROLES,)
    asked = [each for each in candidates if each.is_asked_for(failure) and each.apply(body) != body]
    return min(asked, key=lambda each: each.parameter != failure.parameter, default=None)


_learnt: dict[Endpoint, dict[Adaptation, str]] = {}


def learnt(endpoint: Endpoint) -> dict[Adaptation, str]:
    """What this model has asked for since the process began, with its words."""
    return dict(_learnt.get(endpoint, {}))


def learn(endpoint: Endpoint, adaptations: dict[Adaptation, str]) -> None:
    _learnt[endpoint] = learnt(endpoint) | adaptations
