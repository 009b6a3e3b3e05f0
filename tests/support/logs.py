"""Writes a session's log by hand, for tests of what reads one."""

from webui.insights.flags import flag_of
from webui.runtime.events import (
    Event,
    EventActions,
    EventCompaction,
    EventDetails,
    ModelCall,
    Observation,
    SummaryDetails,
    TurnEnded,
    TurnStarted,
)
from webui.runtime.types import (
    Content,
    FunctionCall,
    FunctionResponse,
    GenerateContentResponseUsageMetadata,
    Part,
)


class Log(list):
    """Each method appends entries, and returns the last one."""

    turns = 0

    def note(self, note):
        note.seq, note.invocation_id = len(self) + 1, note.invocation_id or f"turn-{self.turns}"
        self.append(note)
        return note

    def event(self, content=None, *, author="agent", details=None, **fields):
        turnscope = EventDetails(seq=len(self) + 1, **details or {})
        fields.setdefault("invocation_id", f"turn-{self.turns}")
        self.append(Event(author=author, content=content, turnscope=turnscope, **fields))
        return self[-1]

    def ask(self, text, **started):
        self.turns += 1
        self.note(TurnStarted(number=self.turns, author="agent", **started))
        return self.event(Content.from_text(text), author="user")

    def call(self, tool, args=None, **details):
        call = FunctionCall(id=f"call-{len(self) + 1}", name=tool, args=args or {})
        self.event(Content(role="model", parts=[Part(function_call=call)]), details=details)
        return call

    def result(self, call, text, **details):
        flag = flag_of(text, call.args)._asdict()
        observation = Observation(
            call_id=call.id, tool=call.name, args=call.args, text=text, value=text, **flag
        )
        response = FunctionResponse(id=call.id, name=call.name, response={"result": text})
        content = Content(role="user", parts=[Part(function_response=response)])
        return self.event(content, details={"observations": [observation], **details})

    def tool(self, tool, text, args=None, **details):
        return self.result(self.call(tool, args, **details), text, **details)

    def reply(
        self, text, *, prompt=None, cached=None, output=None, call=None, details=None, **fields
    ):
        usage = GenerateContentResponseUsageMetadata(
            prompt_token_count=prompt,
            cached_content_token_count=cached,
            candidates_token_count=output,
        )
        details = {"model_call": ModelCall(**{"model": "m", **(call or {})}), **(details or {})}
        content = Content.from_text(text, role="model")
        return self.event(content, details=details, usage_metadata=usage, **fields)

    def answer(self, text, **reply):
        answer = self.reply(text, **reply)
        self.note(TurnEnded(outcome="answered", answer_seq=answer.seq))
        return answer

    def summary(self, text, first_seq=1, last_seq=None):
        summary = SummaryDetails(
            first_seq=first_seq,
            last_seq=last_seq or len(self),
            event_count=0,
            tokens_before=100,
            tokens_after=10,
        )
        content = Content.from_text(text, role="model")
        compaction = EventCompaction(start_timestamp=0, end_timestamp=0, compacted_content=content)
        return self.event(
            author="user",
            invocation_id=f"summary-{len(self)}",
            actions=EventActions(compaction=compaction),
            details={"summary": summary},
        )

    def rewind(self, turn):
        actions = EventActions(rewind_before_invocation_id=f"turn-{turn}")
        return self.event(author="user", invocation_id="rewind", actions=actions)
