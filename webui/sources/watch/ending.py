"""Reads the end of a run in the light of what the program printed, and of what its tools gave."""

import re

from webui.dialects import APPROVAL_CALL, Message
from webui.insights.flags import flag_of

from . import problems
from .conversation import Conversation
from .output import Output
from .printed import ends_with_blank_answer, is_printed, letters_of
from .results import Result, observe, results_event
from .tool_runs import FunctionRun, ToolRuns
from .turns import Turn

_LAST_LETTERS = 40
"""So many letters show where in the output a text ends."""
_GAVE_UP = re.compile(
    r"\bNone\Z|\b(?:steps?|iterations?|turns?|rounds?|g[ai]ve up|giving up)\b|tool.?call|步数|轮",
    re.IGNORECASE,
)
_ASKS_FOR_REVIEW = re.compile(r"review|criti[cq]|evaluat|judge|评审|审查|审核|评估|反思", re.I)


class Ending:
    def __init__(self, output: Output, runs: ToolRuns, *, succeeded: bool) -> None:
        self._text = output.printed() if succeeded else ""
        self._with_errors = output.text()
        self._is_whole = not output.is_cut and "\ufffd" not in self._text
        self._runs = runs

    def settle_calls(self, conversation: Conversation) -> None:
        """Settles calls whose results never went back to the model.

        That is no failure if the program took the result for the answer, as AutoGen does.
        """
        calls = conversation.open_calls
        names = [each.call.name for each in calls]
        if not calls or APPROVAL_CALL in names:
            return
        runs = [self._runs.take(each.call, conversation.asked_at) for each in calls]
        results = [
            Result(call, Message("tool", run.text), run=run)
            for call, run in zip(calls, runs, strict=True)
            if run
        ]
        seen = [each for each in runs if each]
        if conversation.takes_call_as_answer and not any(each.error for each in seen):
            return
        conversation.takes_call_as_answer = False
        # After earlier rounds of calls, a loop has more likely reached its limit.
        is_first_round = not conversation.waits_in_text and _ends_with_user(conversation)
        if len(seen) == len(calls):
            is_used = all(self._is_used(each, conversation) for each in seen)
            if is_used and (is_first_round or self._ends_with(seen[-1].text)):
                self._write(conversation, results, is_answer=True)
            elif any(each.error for each in seen):
                self._write(conversation, results, is_answer=False)
        elif is_first_round and not seen and self._may_be_result(names):
            conversation.open_calls = []
            conversation.write(problems.result_not_seen(names))

    def check_answer(self, turn: Turn) -> None:
        """Says so if the program printed something, but not the answer of its last turn."""
        if not (self._text and turn.answer and turn.steps) or turn.errors or turn.outcome:
            return
        last = max(turn.steps, key=lambda each: each.answered)
        drafts = [each for each in last.fed_by if each.answer_event]
        is_review = drafts and _ASKS_FOR_REVIEW.search(f"{last.instruction}\n{last.prompt[:200]}")
        if is_review and self._end_of(drafts[-1].answer) > self._end_of(last.answer):
            turn.answer, last = drafts[-1].answer_event, drafts[-1]
            turn.touch()
        if ends_with_blank_answer(self._text) and not ends_with_blank_answer(last.answer):
            last.conversation.write(problems.answer_printed_blank())
        elif self._is_whole and not is_printed(last.answer, self._with_errors):
            last.conversation.write(problems.answer_not_printed())

    def _is_used(self, run: FunctionRun, conversation: Conversation) -> bool:
        """Whether the result was printed, or given to a later step."""
        later = (each.text for each in conversation.turn.steps if each.began > run.ended)
        has_words = not run.error and run.value is not None and letters_of(run.text)
        return bool(has_words) and any(is_printed(run.text, e) for e in (self._text, *later))

    def _may_be_result(self, tools: list[str]) -> bool:
        line = self._text.rpartition("\n")[2]
        if not letters_of(line) or ends_with_blank_answer(line) or _GAVE_UP.search(line):
            return False
        return flag_of(line, {}).outcome == "ok" and not any(each in line for each in tools)

    def _end_of(self, text: str) -> int:
        """Where among the output's letters the text is printed for the last time, or else -1."""
        ending = letters_of(text)[-_LAST_LETTERS:]
        at = letters_of(self._text).rfind(ending) if is_printed(text, self._text) else -1
        return at if at < 0 else at + len(ending)

    def _ends_with(self, text: str) -> bool:
        return self._end_of(text) == len(letters_of(self._text))

    @staticmethod
    def _write(conversation: Conversation, results: list[Result], *, is_answer: bool) -> None:
        event = results_event([observe(each, is_handoff=False) for each in results])
        event.timestamp = max(each.run.ended for each in results if each.run)
        event.actions.skip_summarization = is_answer or None
        conversation.write(event)
        if is_answer:
            conversation.open_calls = []
            conversation.note_answer(event)


def _ends_with_user(conversation: Conversation) -> bool:
    return [each.role for each in conversation.history.messages[-1:]] == ["user"]
