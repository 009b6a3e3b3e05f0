"""Plan-and-Solve: a plan first, then each of its steps."""

from webui.base.errors import AgentError
from webui.insights.flags import flag_of
from webui.log.observation import TOOL_EMPTY, TOOL_ERROR, Outcome
from webui.log.steps import PlanStep, ResultStep, Step, UnreadableStep

from ...context import InvocationContext
from . import prompts
from .parse_action import ToolAction
from .parse_plan import parse_plan, parse_result
from .text_run import TextAgent, TextRun

_STOCK_PHRASE, _BARE_PHRASE = 36, 17
"""In bytes, which suit both languages: room for "No matching data was found", and "No result"."""


class PlanAndSolveAgent(TextAgent):
    """The last step's result is the answer. A failed or empty step stops the run."""

    def _new_run(self, ctx: InvocationContext) -> TextRun:
        return _PlanRun(self, ctx)


class _PlanRun(TextRun):
    def protocol(self) -> list[str]:
        tools = [prompts.TOOL_USE, self.tool_list()] if self.tools else []
        return [prompts.PLAN_AND_SOLVE, *tools]

    def prompt(self) -> str:
        plan, done = self._progress()
        if not plan:
            return prompts.MAKE_PLAN
        template = prompts.DO_LAST_STEP if done + 1 == len(plan) else prompts.DO_STEP
        return template.format(number=done + 1, total=len(plan), step=plan[done])

    def interpret(self, text: str, *, cut: bool) -> tuple[Step, str] | ToolAction:
        plan, done = self._progress()
        if not plan:
            steps = parse_plan(text, cut=cut)
            listed = "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
            return PlanStep(steps=steps), listed
        reply = self.action_or_text(text, cut=cut)
        if isinstance(reply, ToolAction):
            return reply
        result = parse_result(reply)
        # The answer itself may be cut, since it is marked so. Later steps must not build on one.
        if cut and done + 1 < len(plan):
            fault = "was cut off by the token limit"
        elif (outcome := _outcome_of_step(result, is_last=done + 1 == len(plan))) != "ok":
            fault = "failed" if outcome == "error" else "gave no result"
        else:
            return ResultStep(index=done, total=len(plan)), result
        problem = f"Step {done + 1} of {len(plan)} ({plan[done]}) {fault}."
        self.failure = AgentError(
            f"{problem} The model said: {text}\n", remedy="The steps after it were not run."
        )
        return UnreadableStep(problem=problem), text

    def _progress(self) -> tuple[list[str], int]:
        """The plan, and how many of its steps are done."""
        match [event.turnscope.step for event in self.results()]:
            case [PlanStep(steps=plan), *done]:
                return plan, len(done)
        return [], 0


def _outcome_of_step(result: str, *, is_last: bool) -> Outcome:
    """A sentence such as "No train was found, so we drive" is a finding, not a failure."""
    is_labelled = result.lstrip().startswith((TOOL_ERROR, TOOL_EMPTY, "Error", "ERROR", "错误"))
    # As the last step, "I could not find the price" is an honest answer, for the verdict to judge.
    longest = _BARE_PHRASE if is_last else _STOCK_PHRASE
    is_read = is_labelled or len(result.encode()) <= longest
    return flag_of(result, {}).outcome if is_read else "ok"
