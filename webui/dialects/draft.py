"""A reply as it arrives, in any dialect, and the refusal of what is not an answer."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Any, ClassVar

from webui.base.errors import ContextFullError, NoAnswerError
from webui.base.plain import plain_text
from webui.log import EventDetails, Notice
from webui.log.content import (
    Content,
    FinishReason,
    GenerateContentResponseUsageMetadata,
    Part,
    kept_on,
)
from webui.log.details import CacheWrites
from webui.log.response import LlmResponse

from .failures import CallFailure, malformed_call
from .finish_reasons import Ending, ending_of
from .json_values import Json
from .media import Media
from .provider_calls import ProviderCalls
from .request import Message
from .text_calls import split_calls
from .think_tags import ThinkTags, split_unopened
from .tool_calls import ToolCalls

_FINISH_REASONS = {Ending.WHOLE: FinishReason.STOP, Ending.TOKEN_LIMIT: FinishReason.MAX_TOKENS}


class ReplyDraft(ABC):
    """The reply of one attempt as it arrives. Each dialect's subclass reads its own chunks."""

    reads_json_lines: ClassVar[bool] = False
    """Whether a stream has a bare JSON object on each line, in place of server-sent events."""
    ends_at_finish_reason: ClassVar[bool] = True
    """False where more chunks, such as the usage, may follow the finish reason."""

    def __init__(self) -> None:
        self.id: str | None = None
        """The provider's name for the reply, which a later request may continue from."""
        self.finish_reason: str | None = None
        """The reason is as the provider wrote it, in lower case."""
        self.usage: GenerateContentResponseUsageMetadata | None = None
        """The usage is set as soon as it is reported, so a reply that then fails still has it."""
        self.server: Any = None
        """The `system_fingerprint`."""
        self.notices: list[Notice] = []
        """What the user should be told of this reply. `response` fills it in."""
        self.provider_calls = ProviderCalls()
        self._model: Any = None
        self._cache_writes: CacheWrites | None = None
        self._files: list[Part] = []
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._refusal: list[str] = []
        self._calls = ToolCalls()
        self._unread: dict[str, None] = {}
        self._size = 0
        self._tags = ThinkTags()
        self._half_character = ""

    @abstractmethod
    def add(self, chunk: Json) -> list[Part]:
        """Takes in a chunk, or a whole reply. Returns the text and reasoning that are new.

        Raises `CallFailure` if the chunk reports one.
        """

    def mark_done(self) -> None:  # noqa: B027 (only chat completions have this line)
        """The stream's last line, `[DONE]`, has come."""

    def close(self) -> None:  # noqa: B027 (most dialects have nothing to check)
        """The body has ended. Raises `CallFailure` if only that shows the reply to be one."""

    def _mark_for_return(self, parts: list[Part]) -> None:  # noqa: B027 (most want nothing back)
        """Keeps on the parts what the provider wants sent back in later requests."""

    @property
    def size(self) -> int:
        """About how many characters have come. An empty chunk leaves it as it is."""
        return self._size + self._calls.size + self.provider_calls.size

    @property
    def text(self) -> str:
        """The answer so far, without reasoning."""
        return "".join(self._text)

    @property
    def reasoning(self) -> str:
        return "".join(self._reasoning)

    @property
    def model(self) -> str | None:
        return plain_text(self._model) if isinstance(self._model, str) else None

    @property
    def unread(self) -> list[str]:
        """The kinds of content that were left out, in order."""
        return list(self._unread)

    @property
    def message(self) -> Message:
        """The reply as a later request would hold it."""
        return Message("assistant", self.text, self._calls.as_sent())

    @property
    def has_begun(self) -> bool:
        has_words = self._text or self._reasoning
        return bool(has_words or self._calls or self._files or self.provider_calls)

    @property
    def stopped_in_reasoning(self) -> bool:
        answered = self._text or self._calls
        return self.finish_reason == "stop" and bool(self._reasoning) and not answered

    def _add_text(self, text: str) -> list[Part]:
        self._size += len(text)
        return self._keep(*self._tags.feed(self._whole_characters(text)))

    def _add_reasoning(self, text: str) -> list[Part]:
        self._size += len(text)
        return self._keep(plain_text(text), "")

    def _add_refusal(self, text: str) -> None:
        self._size += len(text)
        self._refusal.append(plain_text(text))

    def _count_cache_writes(self, tokens: int | None, for_an_hour: int = 0) -> None:
        if tokens:
            self._cache_writes = CacheWrites(tokens=tokens, for_an_hour=for_an_hour)

    def _add_file(self, media: Media) -> None:
        self._size += len(media.url)
        if part := media.part():
            self._files.append(part)
        else:
            self.leave_out(media.mime_type or "file")

    def leave_out(self, kind: object) -> None:
        """Notes a kind of content that we cannot read, so that the user is told."""
        self._size += 1
        self._unread[plain_text(str(kind))[:60]] = None

    def _whole_characters(self, text: str) -> str:
        """JSON writes an emoji as two escapes, and a server may end a chunk between them."""
        text, self._half_character = self._half_character + text, ""
        if text.isascii():
            return text
        if "\ud800" <= text[-1] <= "\udbff":
            text, self._half_character = text[:-1], text[-1]
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _keep(self, reasoning: str, text: str) -> list[Part]:
        parts = []
        if reasoning:
            self._reasoning.append(reasoning)
            parts.append(Part(text=reasoning, thought=True))
        if text:
            self._text.append(text)
            parts.append(Part(text=text))
        return parts

    def response(self, taken_ids: set[str], tools: Collection[Json] = ()) -> LlmResponse:
        """The answer, for our own runtime. Raises `CallFailure` or a `ModelError` if there is none.

        A call whose id is among `taken_ids` gets a new one. A call to one of `tools` (in the
        chat-completions form) that is written out as text becomes a real call.
        """
        reasoning, text = self._finish_text()
        ending = self._check_ending()
        if ending in (Ending.PAUSED, Ending.QUEUED):  # The runtime neither continues nor polls.
            ending = Ending.UNKNOWN
        for call in self.provider_calls.finished():
            self.leave_out(call.name)
        if tools and not self._calls and ending is Ending.WHOLE:
            text = self._take_calls_from(text, tools)
        if not (text.strip() or self._calls or self._files):
            raise self._why_no_answer(ending, reasoning)
        return self._assemble(ending, reasoning, text, taken_ids)

    def watched_response(self) -> LlmResponse:
        """The reply that another program got. Raises as `response` does.

        It holds no answer when it is paused or queued, or has only content that we cannot read.
        """
        reasoning, text = self._finish_text()
        ending = self._check_ending()
        if ending in (Ending.PAUSED, Ending.QUEUED):
            return self._assemble(Ending.WHOLE, reasoning, text, set())
        may_be_unread_answer = ending is Ending.WHOLE and self._unread
        if not (text.strip() or self._calls or self._files or may_be_unread_answer):
            raise self._why_no_answer(ending, reasoning)
        return self._assemble(ending, reasoning, text, set())

    def _finish_text(self) -> tuple[str, str]:
        """Returns the whole reasoning and the whole answer."""
        self._keep(*self._tags.flush())
        return (self.reasoning, self.text) if self._reasoning else split_unopened(self.text)

    def _assemble(
        self, ending: Ending, reasoning: str, text: str, taken_ids: set[str]
    ) -> LlmResponse:
        parts = [Part(text=reasoning, thought=True)] if reasoning.strip() else []
        parts += [Part(text=text)] if text.strip() else []
        parts += self._files + self._calls.parts(taken_ids)
        if any(not part.thought for part in parts):
            self._mark_for_return(parts)
        self._notice_gaps(ending)
        details = EventDetails(cache_writes=self._cache_writes)
        if ending is not Ending.WHOLE:
            details.cut = "length" if ending is Ending.TOKEN_LIMIT else "provider"
        return LlmResponse(
            content=Content(role="model", parts=parts),
            finish_reason=_FINISH_REASONS.get(ending, FinishReason.OTHER),
            usage_metadata=self.usage,
            model_version=self.model,
            turnscope=details,
        )

    def _check_ending(self) -> Ending:
        reason = self.finish_reason
        if reason is None:
            raise CallFailure("the stream ended with no finish reason", cause="broken_stream")
        ending = ending_of(reason)
        if ending is Ending.BROKEN:
            raise CallFailure(f"the stream ended with the reason {reason!r}", cause="server_error")
        if ending is Ending.MALFORMED_CALL:
            raise malformed_call(f"the stream ended with the reason {reason!r}")
        if ending is Ending.FILTERED or self._refusal:
            words = "".join(self._refusal) or f"finish reason {reason!r}"
            raise NoAnswerError(
                f"The provider filtered or refused the reply ({words}).",
                remedy="Reword the message, or choose another model.",
            )
        return ending

    def _take_calls_from(self, text: str, tools: Collection[Json]) -> str:
        text, calls = split_calls(text, tools)
        for index, function in enumerate(calls):
            self._calls.add({"index": index, "function": function})
        if calls:
            names = ", ".join(plain_text(each["name"]) for each in calls)
            message = (
                f"The model wrote its call to {names} as text, and it was read as a tool call. "
                "The server's tool-call parser is off, or does not fit this model."
            )
            self.notices.append(Notice(code="tool_call_in_text", message=message))
        return text

    def _notice_gaps(self, ending: Ending) -> None:
        if self._unread:
            message = f"The reply held content that is not shown: {', '.join(self._unread)}."
            self.notices.append(Notice(code="content_not_read", message=message))
        if ending is Ending.CONTEXT_FULL:
            message = "The context window filled up in mid-reply. Compact, or start a new session."
            self.notices.append(Notice(code="reply_cut", message=message))
        elif ending is Ending.UNKNOWN:
            message = (
                f"The reply ended with the reason {self.finish_reason!r}; it may not be whole."
            )
            self.notices.append(Notice(code="reply_cut", message=message))

    def _why_no_answer(self, ending: Ending, reasoning: str) -> Exception:
        reason = f"finish reason {self.finish_reason!r}"
        if ending is Ending.CONTEXT_FULL:
            return CallFailure(f"no room was left ({reason})", error_type=ContextFullError)
        usage = self.usage or GenerateContentResponseUsageMetadata()
        reasoned = bool(reasoning.strip() or usage.thoughts_token_count)
        if ending is Ending.TOKEN_LIMIT:
            spent = usage.candidates_token_count or usage.thoughts_token_count
            limit = f"the token limit ({spent:,} tokens)" if spent else "the token limit"
            what = f"Reasoning used up {limit}" if reasoned else f"The model reached {limit}"
            return NoAnswerError(
                f"{what} before the answer began.",
                remedy="Raise max_output_tokens in generate_content_config, or remove it.",
                case="token_limit",
            )
        what = "reasoned, but gave no answer" if reasoned else "gave a blank reply"
        if self.provider_calls:
            what = "used the provider's tools, but gave no answer"
        elif self._unread:
            what = f"gave only content that cannot be shown: {', '.join(self._unread)}"
        return NoAnswerError(
            f"The model {what} ({reason}).", remedy="Try again, or choose another model."
        )


def keep_on(part: Part, **fields: Any) -> None:
    """Adds to what a part holds for later requests."""
    part.part_metadata = {"turnscope": kept_on(part) | fields}
