"""A session in the terminal: sends messages, asks for approvals, and handles Ctrl-C."""

import asyncio
import json
import sys

import click

from webui.base.errors import SettingsError, TurnscopeError
from webui.base.plain import plain_text
from webui.experiments.controls import Controls
from webui.hosting.running_turn import RunningTurn, TurnResult
from webui.hosting.session import HostedSession
from webui.insights.verdicts import Answers, Verdict
from webui.log import Entry, Event, PendingCalls, live_events
from webui.log.content import Content, FunctionCall, FunctionResponse, Part
from webui.log.pending import REQUEST_CONFIRMATION, REQUEST_INPUT

from .terminal import ExitStatus, inert, report_error
from .transcript import Transcript, describe_call


class TerminalChat:
    def __init__(
        self,
        loop: asyncio.Runner,
        session: HostedSession,
        log: list[Entry],
        transcript: Transcript,
        controls: Controls | None,
    ) -> None:
        self._loop = loop
        self._session = session
        self._transcript = transcript
        self._controls = controls
        self._answers = Answers(log)
        self._pending = PendingCalls(live_events(each for each in log if isinstance(each, Event)))

    def chat(self) -> ExitStatus:
        """A message a line, until the input ends. A script gets the first status that is not 0."""
        statuses = [self._answer_pending(ExitStatus.PAUSED)] if self._waiting_calls() else []
        while (line := _ask("You: " if sys.stdin.isatty() else "")) is not None:
            if line.strip() == "exit" and sys.stdin.isatty():
                break
            if line.strip():
                statuses.append(self.send(line, can_ask=True))
            if ExitStatus.STOPPED in statuses and not sys.stdin.isatty():
                return ExitStatus.STOPPED
        if sys.stdin.isatty():
            return ExitStatus.ANSWERED
        return next(filter(None, statuses), ExitStatus.ANSWERED)

    def send(self, text: str, *, can_ask: bool) -> ExitStatus:
        if plain_text(text) != text:
            remedy = "Name the encoding of piped input with --encoding."
            return self._refuse(SettingsError("The message is not all UTF-8.", remedy=remedy))
        status = self._loop.run(self._run_turn(Content.from_text(text)))
        if can_ask:
            status = self._answer_pending(status)
        if status is ExitStatus.PAUSED:
            waiting = ", ".join(_describe(call) for call in self._waiting_calls())
            resume = f"run it with --session-id {self._session.id} and no message"
            click.echo(inert(f"Paused for {waiting}. To answer, {resume}."), err=True)
        return status

    def _waiting_calls(self) -> list[FunctionCall]:
        """Those of the latest paused turn, since one message can answer only one turn."""
        blocking = [each for each in self._pending.values() if each.blocks]
        return [
            each.call
            for each in blocking
            if each.event.invocation_id == blocking[-1].event.invocation_id
        ]

    def _answer_pending(self, status: ExitStatus) -> ExitStatus:
        while status is ExitStatus.PAUSED and (calls := self._waiting_calls()):
            parts = []
            for call in calls:
                if (response := _ask_for_response(call)) is None:
                    return status
                reply = FunctionResponse(id=call.id, name=call.name, response=response)
                parts.append(Part(function_response=reply))
            status = self._loop.run(self._run_turn(Content(role="user", parts=parts)))
        return status

    def _refuse(self, refusal: TurnscopeError) -> ExitStatus:
        self._transcript.conclude(TurnResult("failed", error=refusal), None)
        return report_error(refusal)

    async def _run_turn(self, message: Content) -> ExitStatus:
        try:
            turn = await self._session.start(message, controls=self._controls)
        except TurnscopeError as refusal:  # A chat outlives a broken edit, or a busy session.
            return self._refuse(refusal)
        showing = asyncio.create_task(self._show(turn))
        try:
            return await asyncio.shield(showing)
        except asyncio.CancelledError:  # Ctrl-C. A second one ends the process.
            turn.stop()
            return await showing

    async def _show(self, turn: RunningTurn) -> ExitStatus:
        async for entry in turn:
            self._transcript.show(entry)
            if entry.seq:
                self._answers.add(entry)
                if isinstance(entry, Event):
                    self._pending.add(entry)
        result = await turn.wait()
        verdict = self._answers.last_verdict() if result.answer else None
        self._transcript.conclude(result, verdict)
        return _status(result, verdict)


def _status(result: TurnResult, verdict: Verdict | None) -> ExitStatus:
    if result.error:
        return report_error(result.error)
    if result.outcome != "answered":
        others = {"paused": ExitStatus.PAUSED, "stopped": ExitStatus.STOPPED}
        return others.get(result.outcome, ExitStatus.FAILED)
    doubtful = (verdict and verdict.is_warning) or (result.answer and result.answer.turnscope.cut)
    return ExitStatus.DOUBTFUL if doubtful else ExitStatus.ANSWERED


def _describe(call: FunctionCall) -> str:
    if call.name == REQUEST_CONFIRMATION:
        original = call.args["originalFunctionCall"]
        # Whole, not shortened: nobody should approve what they cannot see.
        arguments = json.dumps(original.get("args", {}), ensure_ascii=False)
        return f"approval of {original['name']}({arguments})"
    if call.name == REQUEST_INPUT:
        return f"a reply ({call.args.get('message') or 'the workflow gives no question'})"
    return f"the result of {describe_call(call.name, call.args)}"


def _ask_for_response(call: FunctionCall) -> dict[str, object] | None:
    """None when the input has ended."""
    click.secho(inert(f"Waiting for {_describe(call)}"), fg="yellow", err=True)
    if call.name == REQUEST_CONFIRMATION:
        while (line := _ask("Approve? [y/n] ")) is not None:
            if (word := line.strip().lower()) in ("y", "yes", "n", "no"):
                return {"confirmed": word.startswith("y")}
        return None
    if (line := _ask("Reply (text, or a JSON object): ")) is None:
        return None
    try:
        value = json.loads(line)
    except ValueError:
        value = None
    if not isinstance(value, dict):
        return {"result": line}
    return {"result": value} if call.name == REQUEST_INPUT else value


def _ask(prompt: str) -> str | None:
    try:
        if sys.stdin.isatty() and sys.stdout.isatty():
            return input(prompt)
        click.echo(prompt, nl=False, err=True)
        return input()
    except EOFError:
        if prompt:
            click.echo(err=True)
        return None
