"""ADK's requests and results in the words of whichever client sends them to the model."""

import json
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from google.adk.models import BaseLlm, Gemini
from google.adk.models.llm_request import LlmRequest
from google.genai import types as adk_types
from pydantic import BaseModel

from webui.base.foreign_json import validate_known
from webui.base.plain import plain_text
from webui.log.content import unwrapped
from webui.runtime import models, types
from webui.runtime.models.cache_config import ContextCacheConfig
from webui.runtime.models.wire import request_body

from .translation import Model, from_adk, json_of, parts_json

Client = str | None
"""The name of one of ADK's model classes, or None for our own client."""

_OPENAI, _LITELLM = "OpenAILlm", "LiteLlm"
_RESPONSES = ("OpenAIResponsesLlm", "AzureOpenAIResponsesLlm")
_SETTINGS = (
    "temperature",
    "top_p",
    "top_k",
    "max_output_tokens",
    "stop_sequences",
    "seed",
    "presence_penalty",
    "frequency_penalty",
    "response_mime_type",
)
_NO_RESULT = {"result": "This call has no result yet."}


def client_of(llm: BaseLlm) -> str:
    """A subclass writes its requests as the class of ADK's that it extends."""
    adks = (cls for cls in type(llm).__mro__ if cls.__module__.startswith("google.adk."))
    return type(llm).__name__ if (cls := next(adks)) is BaseLlm else cls.__name__


def result_text(client: Client, result: adk_types.FunctionResponse) -> str:
    """The string that a model reads, for a result that still holds the tool's own objects."""
    if client == _LITELLM:
        try:
            return json.dumps(result.response, ensure_ascii=False)
        except (TypeError, ValueError):
            return str(result.response)  # Such as for a date or a Decimal.
    response = json_of(result).get("response", {})
    if client is None:
        return types.FunctionResponse(response=response).as_text()
    if client in _RESPONSES:
        value = unwrapped(result.response or {})
        return value if isinstance(value, str) else json.dumps(value, default=str)
    return json.dumps(response, ensure_ascii=client == _OPENAI)


def our_request(request: LlmRequest) -> models.LlmRequest:
    """For our client, which also takes the settings that a body leaves out."""
    ours, config = _request(request, None), request.config
    if thinking := config.thinking_config:
        ours.config.thinking_config = _options(types.ThinkingConfig, thinking)
    if cache := request.cache_config:
        ours.cache_config = _options(ContextCacheConfig, cache, "create_http_options")
    safety = config.safety_settings or ()
    ours.config.safety_settings = [_options(types.SafetySetting, each) for each in safety]
    return ours


def _options(ours: type[Model], given: BaseModel, *left_out: str) -> Model:
    names = ours.model_fields.keys() - left_out
    return ours(**given.model_dump(mode="json", include=names, exclude_none=True))


def _request(request: LlmRequest, client: Client) -> models.LlmRequest:
    config = request.config
    functions = [
        types.FunctionDeclaration(
            name=each.name or "",
            description=each.description or "",
            parameters_json_schema=parameters_of(each),
        )
        for tool in _tools(request)
        for each in tool.function_declarations or ()
    ]
    return models.LlmRequest(
        model=request.model,
        contents=_contents(request.contents, client),
        config=types.GenerateContentConfig(
            system_instruction=text_of(config.system_instruction),
            tools=[types.Tool(function_declarations=functions)],
            response_schema=config.response_json_schema or _schema(config.response_schema),
            **{name: getattr(config, name) for name in _SETTINGS},
        ),
    )


def body_of(
    request: LlmRequest, client: Client, known: Mapping[str | None, str] | None = None
) -> dict[str, Any]:
    """The request in the chat-completions form. `known` has some results' texts, by call id."""
    ours = _request(request, client)
    body = request_body(ours)
    if client == _LITELLM:
        _add_reasoning(body["messages"], ours.contents)
    for message in body["messages"]:
        if known and message.get("tool_call_id") in known:
            message["content"] = known[message["tool_call_id"]]
        for call in message.get("tool_calls", ()) if client in (_OPENAI, _LITELLM) else ():
            args = json.loads(call["function"]["arguments"])
            call["function"]["arguments"] = json.dumps(args, ensure_ascii=client == _OPENAI)
    return body


def _add_reasoning(messages: list[dict[str, Any]], contents: list[types.Content]) -> None:
    """LiteLlm always sends it back."""
    replies = (each for each in contents if each.role == "model")
    sent = (each for each in replies if each.text or any(p.function_call for p in each.parts))
    for message, reply in zip((m for m in messages if m["role"] == "assistant"), sent, strict=True):
        if reply.reasoning:
            message["reasoning_content"] = reply.reasoning


def expects_thoughts(request: LlmRequest, own: BaseLlm) -> bool:
    """Whether the app's own model would put its reasoning in a reply."""
    thinking = request.config.thinking_config
    return client_of(own) == _LITELLM or bool(thinking and thinking.include_thoughts)


def built_in_tools(request: LlmRequest) -> list[str]:
    """Those that run inside Gemini, such as `url_context`."""
    given = (name for tool in _tools(request) for name, value in tool if value is not None)
    return [name for name in given if name != "function_declarations"]


def parameters_of(function: adk_types.FunctionDeclaration) -> Any:
    return function.parameters_json_schema or _schema(function.parameters)


def text_of(content: object) -> str:
    """The text of any of the forms that ADK takes for an instruction."""
    if isinstance(content, adk_types.Content):
        content = content.parts
    if isinstance(content, list):
        return "\n".join(map(text_of, content))
    text = content.text if isinstance(content, adk_types.Part) else content
    return text if isinstance(text, str) else ""


def _tools(request: LlmRequest) -> Iterator[adk_types.Tool]:
    return (tool for tool in request.config.tools or () if isinstance(tool, adk_types.Tool))


def _schema(schema: Any) -> Any:
    return json_of(schema.json_schema) if isinstance(schema, adk_types.Schema) else schema


def _contents(given: list[adk_types.Content], client: Client) -> list[types.Content]:
    contents = [_content(each, client) for each in given]
    _pair_calls(contents)
    contents = list(_with_every_result(contents))
    # As ADK's other classes do: a model is not asked to follow its own message.
    if client != _OPENAI and (not contents or contents[-1].role == "model"):
        ending = LlmRequest(contents=given[-1:])
        Gemini()._maybe_append_user_content(ending)
        contents.append(from_adk(types.Content, ending.contents[-1]))
    return contents


def _content(content: adk_types.Content, client: Client) -> types.Content:
    results = (part.function_response for part in content.parts or () if part.function_response)
    parts: list[types.Part] = []
    for data in parts_json(content):
        media = data.get("functionResponse", {}).get("parts", ())
        parts += (validate_known(types.Part, each)[0] for each in (data, *media))
    for ours, result in zip(
        filter(None, (p.function_response for p in parts)), results, strict=True
    ):
        ours.response = {"result": plain_text(result_text(client, result))}
    return types.Content(role=content.role, parts=parts)


def _pair_calls(contents: list[types.Content]) -> None:
    """ADK strips the ids that it made up for Gemini's calls. Other providers need them."""
    numbers = count(1)
    waiting: dict[str, deque[str]] = defaultdict(deque)
    for content in contents:
        if content.role == "model":
            waiting.clear()
        for part in content.parts:
            if (call := part.function_call) and not call.id:
                call.id = f"call{next(numbers):05}"
                waiting[call.name].append(call.id)
            elif (result := part.function_response) and not result.id and waiting[result.name]:
                result.id = waiting[result.name].popleft()


def _with_every_result(contents: list[types.Content]) -> Iterator[types.Content]:
    """Providers refuse a call with no result, which is how ADK leaves a long-running one."""
    parts = (part for content in contents for part in content.parts)
    answered = {part.function_response.id for part in parts if part.function_response}
    for content in contents:
        yield content
        for part in content.parts:
            if (call := part.function_call) and call.id not in answered:
                result = types.FunctionResponse(id=call.id, name=call.name, response=_NO_RESULT)
                yield types.Content(role="user", parts=[types.Part(function_response=result)])
