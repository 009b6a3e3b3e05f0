"""Reads a reply of Gemini's `generateContent`."""

import json

from webui.base.plain import plain_text
from webui.log.content import GenerateContentResponseUsageMetadata, Part

from ..draft import ReplyDraft
from ..failures import read_failure
from ..json_values import Json, as_object, as_text, objects, without
from ..provider_calls import source_text
from ..request import lines
from .parts import add_partial_argument, kind_of, media_of, tool_call

_FINISH_REASONS = {1: "STOP", 2: "MAX_TOKENS", 3: "SAFETY", 4: "RECITATION"}
"""Google's older clients ask for enums as numbers. Above these, its two APIs number differently."""
_SUCCESS = (1, "OUTCOME_OK", "URL_RETRIEVAL_STATUS_SUCCESS")


class GeminiDraft(ReplyDraft):
    ends_at_finish_reason = False

    def __init__(self) -> None:
        super().__init__()
        self._code_id = ""
        """The id of the last code that the provider ran, since its result may not name it."""
        self._code_count = 0
        self._open_call: Json | None = None
        """The part whose call is still being streamed."""
        self._grounding: Json = {}
        self._has_reported_search = False

    def add(self, chunk: Json) -> list[Part]:
        if chunk.get("error"):
            raise read_failure(json.dumps(chunk, ensure_ascii=False))
        self.id = chunk.get("responseId") or self.id
        self._model = chunk.get("modelVersion") or self._model
        if "promptTokenCount" in (usage := chunk.get("usageMetadata") or {}):
            self.usage = _usage(usage)
        feedback = chunk.get("promptFeedback") or {}
        if reason := feedback.get("blockReason"):
            self.finish_reason = "blocked"
            self._add_refusal(feedback.get("blockReasonMessage") or f"block reason {reason}")
        parts: list[Part] = []
        for candidate in chunk.get("candidates") or ():
            if candidate.get("index"):
                self.leave_out("further candidates")
            else:
                parts += self._add_candidate(candidate)
        return parts

    def _add_candidate(self, candidate: Json) -> list[Part]:
        given = (candidate.get("content") or {}).get("parts") or ()
        parts = [part for each in given for part in self._add_part(each)]
        for page in objects(as_object(candidate.get("urlContextMetadata")).get("urlMetadata")):
            self._add_fetch(page)
        if grounding := candidate.get("groundingMetadata"):
            self._add_grounding(grounding)
        if reason := candidate.get("finishReason"):
            self._end_call()
            self.finish_reason = plain_text(_FINISH_REASONS.get(reason, str(reason)).lower())
        return parts

    def _add_part(self, part: Json) -> list[Part]:
        match kind := kind_of(part):
            case "text":
                add = self._add_reasoning if part.get("thought") else self._add_text
                return add(part["text"])
            case "functionCall":
                self._add_call(part)
            case "inlineData" | "fileData" if media := media_of(part):
                self._add_file(media)
            case "executableCode":
                self._code_count += 1
                self._code_id = part[kind].get("id") or f"code_{self._code_count}"
                self.provider_calls.begin(
                    self._code_id, "code_execution", without(part[kind], "id")
                )
            case "codeExecutionResult":
                result = part[kind]
                failed = result.get("outcome", "OUTCOME_OK") not in _SUCCESS
                output = result.get("output") or (str(result["outcome"]) if failed else "")
                self.provider_calls.finish(self._code_id, output, is_error=failed)
            case "toolCall":
                call = part[kind]
                name = as_text(call.get("toolType") or "tool").lower()
                self.provider_calls.begin(call.get("id"), name, as_object(call.get("args")))
                self._has_reported_search |= "search" in name
            case "toolResponse":
                self._add_tool_response(part[kind])
            case _ if kind:
                self.leave_out(kind)
        return []

    def _add_call(self, part: Json) -> None:
        """Vertex AI can stream a call: first its name, then its arguments, a value at a time."""
        call = part["functionCall"]
        if call.get("name"):
            self._end_call()
            self._open_call = part | {"functionCall": call | {"args": call.get("args") or {}}}
        if self._open_call:
            for piece in call.get("partialArgs") or ():
                self._size += 1 + len(piece.get("stringValue") or "")
                add_partial_argument(self._open_call["functionCall"]["args"], piece)
        if not call.get("willContinue"):
            self._end_call()

    def _end_call(self) -> None:
        if part := self._open_call:
            signature = part.get("thoughtSignature")
            extra = {"google": {"thought_signature": signature}} if signature else None
            self._calls.append(tool_call(part["functionCall"]), extra)
        self._open_call = None

    def _add_tool_response(self, response: Json) -> None:
        """Google shows the model what it found, and the program only a widget of suggestions."""
        shown = without(as_object(response.get("response")), "search_suggestions")
        failed = bool(shown.get("error"))
        text = as_text(shown or None)
        self.provider_calls.finish(response.get("id"), text, is_error=failed, is_partial=True)

    def _add_fetch(self, page: Json) -> None:
        url, status = page.get("retrievedUrl"), page.get("urlRetrievalStatus")
        failed = status not in _SUCCESS
        call = self.provider_calls.begin(f"url_context_{url}", "url_context", {"url": url})
        self.provider_calls.finish(
            call.id, as_text(status) if failed else "", is_error=failed, is_partial=True
        )

    def _add_grounding(self, grounding: Json) -> None:
        """Older models report a search only here, by its queries and its sources."""
        self._grounding |= {name: value for name, value in grounding.items() if value}
        queries = self._grounding.get("webSearchQueries") or self._grounding.get("retrievalQueries")
        chunks = objects(self._grounding.get("groundingChunks"))
        sources = [source_text(source) for chunk in chunks for source in chunk.values()]
        is_web = "webSearchQueries" in self._grounding
        if self._has_reported_search:
            for source in sources:
                self.provider_calls.cite(source)
        elif queries or any("web" not in chunk for chunk in chunks):
            name = "google_search" if is_web else "retrieval"
            self.provider_calls.begin("grounding", name, {"queries": queries} if queries else {})
            self.provider_calls.finish("grounding", lines(sources), is_partial=True)


def _usage(usage: Json) -> GenerateContentResponseUsageMetadata:
    """Google counts thoughts and its tools' results apart. We count them as the others do."""
    thoughts = usage.get("thoughtsTokenCount")
    return GenerateContentResponseUsageMetadata(
        prompt_token_count=usage["promptTokenCount"] + usage.get("toolUsePromptTokenCount", 0),
        candidates_token_count=usage.get("candidatesTokenCount", 0) + (thoughts or 0),
        total_token_count=usage.get("totalTokenCount"),
        cached_content_token_count=usage.get("cachedContentTokenCount"),
        thoughts_token_count=thoughts,
    )
