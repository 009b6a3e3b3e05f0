"""What we say of a watched program: each problem as it happens, and a verdict at the end."""

import asyncio
import sys

from webui.base.errors import TurnscopeError
from webui.base.keys import redact
from webui.hosting.running_turn import TurnResult
from webui.insights.flags import with_flags
from webui.insights.verdicts import Verdicts
from webui.log import Entry, Event, Notice
from webui.log.notes import ApiCall
from webui.log.turns import Turns
from webui.sources.watch.problems import not_recorded
from webui.sources.watch.relay import Relay

from .terminal import ExitStatus
from .transcript import Transcript

_MOST_VERDICTS = 5
"""The page has the rest."""


class WatchReport(Transcript):
    """It all goes to standard error, marked as ours, since the program writes there too."""

    def __init__(self) -> None:
        super().__init__(sys.stderr)

    def say(self, text: str) -> None:
        self._aside(text)

    def warn(self, text: str) -> None:
        self._aside(text, "yellow")

    def show(self, entry: Entry) -> None:
        if isinstance(entry, Notice):
            self.warn(entry.message)
        if isinstance(entry, ApiCall) and entry.problem:
            self._aside(f"{entry.method} {entry.url}: {entry.problem}", "red")
        if not isinstance(entry, Event):
            return
        entry = with_flags(entry)
        for each in entry.turnscope.observations or ():
            if each.origin != "replayed" and (each.outcome != "ok" or each.origin):
                self._show_observation(each, "")
        if failure := entry.turnscope.failure:
            self._aside(" ".join(filter(None, [failure.message, failure.remedy])), "red")
        if entry.turnscope.cut in ("length", "provider"):
            self.warn("A reply was cut short, by the token limit or the provider.")
        if entry.turnscope.summary:
            self._show_event(entry)

    async def conclude_run(self, log: list[Entry], result: TurnResult, relay: Relay) -> ExitStatus:
        verdicts = await asyncio.to_thread(Verdicts, log)
        # A turn that was resumed, by a late step or a late retry, counts as it ended last.
        turns = {turn.started.invocation_id: turn for turn in Turns(log)}.values()
        answers = [turn.answer for turn in turns if turn.answer]
        checked = [each for e in answers if (each := verdicts.get(e.seq)) and each.kind != "none"]
        warnings = [each for each in checked if each.is_warning]
        for verdict in (warnings or checked[-1:])[:_MOST_VERDICTS]:
            self._show_verdict(verdict)
        failed = sum(bool(turn.ended and turn.ended.outcome == "failed") for turn in turns)
        is_stopped = relay.rebuilder.interruption.is_stopping or result.outcome == "stopped"
        if result.error and not isinstance(result.error, TurnscopeError):
            self.show(not_recorded(result.error))  # Our own errors have been shown as they came.
        if any(answer.turnscope.cut == "program" for answer in answers):
            self.warn("The program stopped reading an answer before its end.")
        if is_stopped:
            self.warn("Stopped.")
        elif failed:
            share = f" ({failed} of {len(turns)} turns)" if len(turns) > 1 else ""
            self._aside(f"Verdict: failed{share}.", "red")
        elif result.error or relay.recorder.is_incomplete:
            self._aside("Verdict: none: the recording is incomplete.", "red")
        elif not checked:
            self.say("Verdict: none: no tool was used, so no answer could be checked.")
        mistyped = self._check_faults(relay)

        if is_stopped:
            return ExitStatus.STOPPED
        if failed or result.error or relay.recorder.is_incomplete or relay.tamperer.has_departed:
            return ExitStatus.FAILED
        is_partly_read = any(isinstance(e, Notice) and e.code == "content_not_read" for e in log)
        if warnings or is_partly_read or any(answer.turnscope.cut for answer in answers):
            return ExitStatus.DOUBTFUL
        return ExitStatus.USAGE if mistyped else ExitStatus.ANSWERED

    def _check_faults(self, relay: Relay) -> bool:
        """A fault that never fired makes the program seem to cope. True if one was mistyped."""
        named = {each.tool for each in relay.tamperer.experiment.setup.faults if each.tool}
        for tool in sorted(named - relay.tamperer.fired):
            tools = ", ".join(sorted(relay.rebuilder.tools)) or "none"
            self.warn(f"The fault on {tool} never fired. The program's tools are: {tools}.")
        return not named <= relay.rebuilder.tools

    def _aside(self, text: str, colour: str | None = None) -> None:
        super()._aside(f"turnscope: {redact(text)}", colour)
