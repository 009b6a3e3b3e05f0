"""Reports what the program writes to Turnscope's terminal, which it keeps to itself otherwise.

Output that goes anywhere else passes through Turnscope, and needs no report.
"""

from __future__ import annotations

import atexit
import os
import sys
from contextlib import suppress
from typing import Any

from . import link
from .link import SETTINGS


def report_output() -> None:
    for number, stream in ((1, sys.stdout), (2, sys.stderr)):
        if stream and stream.isatty() and os.fstat(number).st_ino in SETTINGS["terminals"]:
            _report_writes(number, getattr(stream.buffer, "raw", stream.buffer))
            atexit.register(_flush, stream)


def _flush(stream: Any) -> None:
    """Python flushes a last, unfinished line only when nothing can be reported any more."""
    with suppress(OSError, ValueError):  # The program has closed the stream, or detached it.
        stream.flush()


def _report_writes(number: int, file: Any) -> None:
    """The file below the buffers is patched, so the stream keeps its type and its buffering."""
    write, send, is_finalizing = file.write, link.send, sys.is_finalizing

    def write_and_report(data: Any) -> Any:
        count = write(data)
        if count and not is_finalizing():
            send("output", bytes(data)[:count], stream=number)
        return count

    file.write = write_and_report
