"""Shows a turn in the terminal: for a person, for a pipe, or as JSON lines."""

import json
import textwrap
from typing import TextIO

import click

from webui.base.escapes import unescaped
from webui.hosting.running_turn import TurnResult
from webui.insights.verdicts import Verdict
from webui.log import (
    CompactionFailed,
    Entry,
    Event,
    Notice,
    Observation,
    Paced,
    ParameterAdapted,
    Retry,
)
from webui.log.answers import answer_text
from webui.log.pending import QUESTIONS
from webui.log.steps import ThoughtStep

from .terminal import inert

_LINE_CHARS = 240
_OUTCOME_COLOURS = {"ok": "green", "empty": "yellow", "error": "red"}
_MOST_ROWS = 3
_FIGURES = {
    "derived": "{figure} = {working}",
    "sum": "{figure} does not add up: {working}",
    "sign": "{figure}: the result has the other sign, {working}",
    "currency": "{figure}: the result has another currency, {working}",
}


class Transcript:
    """Only the answer goes to `out`. What happens on the way goes to standard error."""

    def __init__(self, out: TextIO) -> None:
        self._out = out

    def show(self, entry: Entry) -> None:
        if isinstance(entry, Event):
            if not entry.partial:
                self._show_event(entry)
        elif isinstance(entry, Retry):
            limit = f" of {entry.max_attempts}" if entry.max_attempts else ""
            attempt = f"attempt {entry.attempt + 1}{limit}"
            message = _brief(entry.message) + (" (injected)" if entry.injected else "")
            self._aside(f"Retrying in {entry.wait:.0f} s ({attempt}): {message}", "yellow")
        elif isinstance(entry, Paced):
            self._aside(f"Waiting {entry.wait:.0f} s, to keep to {entry.rpm:g} requests a minute.")
        elif isinstance(entry, ParameterAdapted):
            done = f"renamed to {entry.renamed_to}" if entry.renamed_to else "left out"
            self._aside(f"{entry.model} refused {entry.parameter}, which is now {done}.", "yellow")
        elif isinstance(entry, CompactionFailed):
            self._aside(f"The summary failed: {entry.failure.message}", "yellow")
        elif isinstance(entry, Notice):
            self._aside(entry.message, "yellow")

    def conclude(self, result: TurnResult, verdict: Verdict | None) -> None:
        self._write_result(result, verdict)
        if result.answer and (cut := result.answer.turnscope.cut):
            by = {"length": "the token limit", "program": "the program"}.get(cut, "the provider")
            self._aside(f"The answer was cut short by {by}.", "yellow")
        if verdict and verdict.reason != "no_tools":
            self._show_verdict(verdict)
        if result.outcome == "stopped":
            self._aside("Stopped.", "yellow")

    def _write_result(self, result: TurnResult, verdict: Verdict | None) -> None:
        if result.answer:
            self._write(f"{answer_text(result.answer)}\n")

    def _show_verdict(self, verdict: Verdict) -> None:
        untraced = ", ".join(each.text for each in verdict.figures if each.standing == "untraced")
        failed = ", ".join(verdict.failed_tools)
        lists = {"not traced": untraced, "no result from": failed}
        notes = "".join(f" ({name}: {each})" for name, each in lists.items() if each)
        colour = "yellow" if verdict.problems else None
        self._aside(f"Verdict: {verdict.label}: {verdict.summary}{notes}.", colour)
        for problem in (each for each in verdict.problems if not each.is_about_figures):
            self._aside(f"  {problem.message}", colour)
            for row in problem.evidence[-_MOST_ROWS:]:
                self._aside(f"    #{row.seq} {row.text}")
            self._aside(f"    {problem.remedy}")
        for figure in (each for each in verdict.figures if each.working):
            working = "".join(term.text for term in figure.working)
            line = _FIGURES[figure.reason or figure.standing].format(
                figure=figure.text, working=working
            )
            self._aside(f"  {line}", None if figure.source else "yellow")

    def _show_event(self, event: Event) -> None:
        details = event.turnscope
        indent = "    " if details.parent_call_id else ""
        for call in event.get_function_calls():
            if call.name not in QUESTIONS:
                self._aside(f"{indent}> {describe_call(call.name, call.args)}")
        for observation in details.observations or ():
            self._show_observation(observation, indent)
        if summary := details.summary:
            sizes = f"about {summary.tokens_before:,} tokens to {summary.tokens_after:,}"
            self._aside(f"Summarised {summary.event_count} events, from {sizes}.", "magenta")
        if details.failure and details.failure.traceback:
            self._aside(details.failure.traceback.rstrip())

    def _show_observation(self, observation: Observation, indent: str) -> None:
        if observation.outcome:
            label = ", ".join(filter(None, [observation.outcome, observation.origin]))
            line = f"{indent}< {observation.tool} ({label}): {_brief(unescaped(observation.text))}"
            self._aside(line, _OUTCOME_COLOURS[observation.outcome])
        if observation.traceback and observation.origin != "injected":
            self._aside(textwrap.indent(observation.traceback.rstrip(), f"{indent}  "))

    def _write(self, text: str) -> None:
        self._out.write(inert(text))
        self._out.flush()

    def _aside(self, text: str, colour: str | None = None) -> None:
        click.secho(inert(text), fg=colour, dim=colour is None, err=True)


class LiveTranscript(Transcript):
    """Also shows every reply as it streams."""

    def __init__(self, out: TextIO) -> None:
        super().__init__(out)
        self._streaming: str | None = None
        """The reply on the open line. Parallel ones are shown whole, when they end."""
        self._streamed = ""
        self._thinking = False
        self._shown: set[str] = set()

    def show(self, entry: Entry) -> None:
        if isinstance(entry, Event) and entry.author != "user" and not entry.turnscope.hidden:
            if entry.partial:
                self._stream(entry)
            else:
                self._finish(entry)
        super().show(entry)

    def _stream(self, event: Event) -> None:
        if self._streaming not in (None, event.id) or not event.content:
            return
        self._streaming = event.id
        if reasoning := event.content.reasoning:
            click.secho(inert(reasoning), dim=True, nl=False, err=True)
            self._thinking = True
        if event.text:
            self._write(f"\n{event.text}" if self._thinking else event.text)
            self._thinking = False
            self._streamed += event.text

    def _finish(self, event: Event) -> None:
        streamed = self._streamed if self._streaming == event.id else ""
        self._end_line()
        step = event.turnscope.step
        if isinstance(step, ThoughtStep) and step.text and not streamed:
            self._aside(f"Thought: {step.text}")
        if event.text.strip():
            self._shown.add(event.id)
            # It differs when a parser or a callback has made it from the raw reply.
            if event.text.strip() != streamed.strip():
                self._write(f"{event.text}\n")

    def _write_result(self, result: TurnResult, verdict: Verdict | None) -> None:
        self._end_line()
        if result.answer and result.answer.id not in self._shown:
            super()._write_result(result, verdict)
        self._shown.clear()

    def _aside(self, text: str, colour: str | None = None) -> None:
        self._end_line()
        super()._aside(text, colour)

    def _end_line(self) -> None:
        if self._thinking or (self._streamed and not self._streamed.endswith("\n")):
            self._write("\n")
        self._streaming, self._streamed, self._thinking = None, "", False


class JsonTranscript(Transcript):
    """One log entry a line, then the outcome."""

    def show(self, entry: Entry) -> None:
        if entry.seq:
            self._write_line(entry.to_json())

    def _write_result(self, result: TurnResult, verdict: Verdict | None) -> None:
        self._write_line({"outcome": result.outcome, "verdict": verdict and verdict.kind})

    def _write_line(self, value: object) -> None:
        self._write(json.dumps(value, ensure_ascii=False) + "\n")


def describe_call(name: str, args: dict[str, object]) -> str:
    return f"{name}({_brief(json.dumps(args, ensure_ascii=False))})"


def _brief(text: str) -> str:
    line = " ".join(text[:_LINE_CHARS].split())
    return f"{line}… ({len(text):,} characters)" if len(text) > _LINE_CHARS else line
