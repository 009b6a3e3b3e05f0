"""Keeps keys and terminal escapes out of what is logged.

Libraries such as google-adk log a provider's error as it came. A record is the one place that every
logger and handler shares, whatever the app has configured.
"""

import logging
from typing import Any

from .terminal import inert


class SafeRecord(logging.LogRecord):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.exc_info:
            self.exc_text = _safe(logging.Formatter().formatException(self.exc_info))

    def getMessage(self) -> str:
        return _safe(super().getMessage())


def _safe(text: str) -> str:
    from webui.base.keys import redact

    return inert(redact(text))
