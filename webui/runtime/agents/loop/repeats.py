"""Notices a model that keeps making the same call and getting the same result."""

import json

from webui.base.errors import LoopError
from webui.log import Observation

from ...tools import BaseTool

POINT_OUT_AT = 3
"""Twice can be an honest retry."""
GIVE_UP_AT = 5
"""By then the model has been told twice."""


class RepeatGuard:
    def __init__(self) -> None:
        self._streaks: dict[str, int] = {}
        self._loop: Observation | None = None

    def count(self, observations: list[Observation], tools: dict[str, BaseTool]) -> None:
        """Takes the results of one reply, and tells the model of a repeat in the result itself."""
        earlier, self._streaks = self._streaks, {}
        for each in observations:
            if each.tool in tools and tools[each.tool].polling:
                continue
            # A replayed result may already hold the remark.
            text = each.text.removesuffix(_remark(each.repeats)) if each.repeats else each.text
            key = json.dumps([each.tool, each.args, text], sort_keys=True)
            streak = self._streaks[key] = earlier.get(key, 0) + 1
            each.repeats = streak if streak >= POINT_OUT_AT else None
            each.text = text + _remark(streak) if each.repeats else text
            if streak >= GIVE_UP_AT:
                self._loop = each

    def check(self) -> None:
        if self._loop:
            raise LoopError(
                f"The model is in a loop: it called {self._loop.tool} {GIVE_UP_AT} times in a row "
                "with the same arguments and the same result.",
                remedy="Make the instruction or the result clearer. For a tool that is meant to "
                "be polled, use FunctionTool(func, polling=True).",
            )


def _remark(streak: int) -> str:
    return (
        f"\n\n[REPEATED] You have made this call {streak} times in a row, with the same result. "
        "Do something else, or answer with what you have."
    )
