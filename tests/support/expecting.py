"""Playwright's `expect`, after a cheap wait for the element that it is about to check.

Each time that an assertion does not hold yet, Playwright describes the whole page, in case that
attempt is the last. That costs more than the page does. `wait_for` describes nothing.
"""

from playwright import async_api
from playwright.async_api import Locator

_HOLD_WITH_NO_ELEMENT = ("not_", "to_have_count", "to_be_hidden")


def expect(target):
    return _Assertions(target) if isinstance(target, Locator) else async_api.expect(target)


class _Assertions:
    def __init__(self, locator):
        self._locator = locator

    def __getattr__(self, name):
        async def check(*expected, **options):
            __tracebackhide__ = True
            if not name.startswith(_HOLD_WITH_NO_ELEMENT) and not await self._comes(name, expected):
                options["timeout"] = 1000  # It only has to say what is there in its place.
            await getattr(async_api.expect(self._locator), name)(*expected, **options)

        return check

    async def _comes(self, name, expected):
        wanted = self._locator
        if name.endswith("_text") and isinstance(expected[0], str):
            wanted = wanted.filter(has_text=expected[0])
        try:
            await wanted.first.wait_for(state="visible" if name == "to_be_visible" else "attached")
        except async_api.TimeoutError:
            return False
        return True
