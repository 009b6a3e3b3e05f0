"""What must be known of a model's API to read, change and write its traffic."""

import copy
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import ClassVar
from urllib.parse import urlsplit

from webui.log.response import LlmResponse

from .draft import ReplyDraft
from .json_values import Json, as_text, objects
from .outgoing import OutgoingReply
from .request import ModelRequest, read_chat_request


class Dialect(ABC):
    """A method that changes a request returns a new body, and leaves the given one as it is."""

    name: ClassVar[str]
    route: ClassVar[str]
    """The path that follows the base address."""
    new_draft: ClassVar[type[ReplyDraft]]
    """The class that a `StreamReader` reads a reply into."""
    stream_type: ClassVar[str] = "text/event-stream"
    key_variable: ClassVar[str] = "LLM_API_KEY"
    """The environment variable that usually holds the key."""

    # Addresses

    def serves(self, path: str) -> bool:
        return path.endswith(self.route)

    def base_url(self, url: str) -> str:
        """The address of a call without its route, its query or any password."""
        parts = urlsplit(url)
        path = self._without_route(parts.path.rstrip("/"))
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"

    def _without_route(self, path: str) -> str:
        return path.removesuffix(self.route)

    def url(self, base_url: str, model: str, stream: bool = False) -> str:
        return base_url.rstrip("/") + self.route

    def url_with_model(self, url: str, model: str) -> str:
        """The address that asks another model. Most dialects name the model only in the body."""
        return url

    def key_headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"}

    # Reading a request

    def is_model_call(self, body: Json) -> bool:
        """Whether a body that was posted to this dialect's route is meant for a model."""
        return "model" in body

    @abstractmethod
    def recognises(self, body: Json) -> bool:
        """Whether a body whose address is not known has this dialect's shape."""

    @abstractmethod
    def to_chat(self, body: Json) -> Json:
        """The body in the chat-completions form. It never raises, whatever the body holds."""

    def read_request(self, body: Json, url: str = "") -> ModelRequest:
        model, stream = self._model(body, url), self._streams(body, url)
        return read_chat_request(self.to_chat(body), model=model, stream=stream)

    def _model(self, body: Json, url: str) -> str:
        return as_text(body.get("model"))

    def _streams(self, body: Json, url: str) -> bool:
        return bool(body.get("stream"))

    # Changing a request

    def with_results(self, body: Json, results: Mapping[int, tuple[str, bool]]) -> Json:
        """Replaces tool results. Each is given by its place among them, as (text, has failed)."""
        body = copy.deepcopy(body)
        for index, result in enumerate(self._results(body)):
            if index in results:
                self._set_result(result, *results[index])
        return body

    @abstractmethod
    def _results(self, body: Json) -> list[Json]:
        """The objects in the body that `to_chat` turns into tool messages, in order."""

    @abstractmethod
    def _set_result(self, result: Json, text: str, failed: bool) -> None: ...

    @abstractmethod
    def with_instruction(self, body: Json, instruction: str) -> Json: ...

    def with_settings(
        self,
        body: Json,
        model: str | None = None,
        temperature: float | None = None,
        descriptions: Mapping[str, str] | None = None,
    ) -> Json:
        """Changes what is given, and returns the same body if nothing is."""
        if model:
            body = self._with_model(body, model)
        if temperature is not None:
            body = self._with_temperature(body, temperature)
        if descriptions and "tools" in body:
            body = body | {"tools": copy.deepcopy(body["tools"])}
            for tool in self._declarations(body):
                if (name := as_text(tool.get("name"))) in descriptions:
                    tool["description"] = descriptions[name]
        return body

    def _with_model(self, body: Json, model: str) -> Json:
        return body | {"model": model}

    def _with_temperature(self, body: Json, temperature: float) -> Json:
        return body | {"temperature": temperature}

    def _declarations(self, body: Json) -> list[Json]:
        """The objects in the body that hold each tool's name and description."""
        return objects([tool.get("function", tool) for tool in objects(body.get("tools"))])

    def followed_by(self, body: Json, response: LlmResponse, reply_id: str | None = None) -> Json:
        """The next request: this one, its reply, and a blank result for each call."""
        return self._followed_by(body, OutgoingReply.of(response), reply_id)

    @abstractmethod
    def _followed_by(self, body: Json, reply: OutgoingReply, reply_id: str | None) -> Json: ...

    # Writing a reply

    def write_reply(self, response: LlmResponse, model: str, stream: bool) -> tuple[str, bytes]:
        """Returns the content type and the body."""
        reply = OutgoingReply.of(response, model)
        if stream:
            return self.stream_type, "".join(self.stream_events(reply)).encode()
        return "application/json", json.dumps(self.whole_reply(reply)).encode()

    @abstractmethod
    def whole_reply(self, reply: OutgoingReply) -> Json: ...

    @abstractmethod
    def stream_events(self, reply: OutgoingReply) -> Iterator[str]:
        """The events of a streamed reply, each with its line ends."""

    def write_failure(self, status: int, message: str) -> bytes:
        """The JSON body of an error, in the form that this dialect's clients read."""
        return json.dumps(self._error(status, message)).encode()

    def _error(self, status: int, message: str) -> Json:
        return {"type": "error", "error": {"type": "turnscope", "message": message}}
