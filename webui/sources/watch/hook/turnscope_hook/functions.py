"""Notes the calls of the program's own functions, among which Turnscope then finds its tools.

It uses `sys.monitoring`, so it needs Python 3.12, and it starts at the first call to a model.
Other libraries' functions are left alone from their first call on, unless one has the name of a
tool on offer. So is any function that is called too often to be a tool.
"""

from __future__ import annotations

import atexit
import os
import re
import sys
import time
from collections import deque
from itertools import islice
from typing import Any

from . import link

_FREE_TOOL_IDS = (4, 3)
"""Python keeps the other ids for debuggers, coverage, profilers and optimisers."""
_MOST_CALLS = 100
"""A function that is called more often between two requests is no longer followed."""
_MOST_ITEMS, _MOST_CHARS, _MOST_DEPTH = 12, 400, 3
"""How much of an argument or a result is copied."""
_MOST_TEXT = 8000
"""How much is copied of a result that is a text, and of an exception's message."""
_VARARGS, _VARKEYWORDS, _IS_FUNCTION = 0x04, 0x08, 0x02
_OFFERED = re.compile(rb'"name": ?"(\w+)"')
_INSTALLED = re.compile(r"[\\/](?:site|dist)-packages[\\/]")
_NEVER_TOOLS = ("<", os.path.dirname(os.__file__), os.path.dirname(__file__))  # noqa: PTH120
"""How the file names of generated code, the standard library and this hook begin."""

_monitoring: Any = getattr(sys, "monitoring", None)
_tool_id: int | None = None
_offered: set[bytes] = set()
_counts: dict[int, int] = {}
"""How often each followed function has been called since the last request, by its code's id."""
_running: dict[tuple[int, int], dict[str, Any]] = {}
"""The calls that have not ended, by the ids of their frames and their code."""
_ended: deque[dict[str, Any]] = deque(maxlen=500)


def before_request(body: bytes) -> None:
    """Reports the calls that have ended, so that they arrive before the results that they gave."""
    if _monitoring is None:
        return
    _offered.update(_OFFERED.findall(body))
    _counts.clear()
    _report()
    if _tool_id is None:
        _start()


def _start() -> None:
    global _tool_id
    for tool_id in _FREE_TOOL_IDS:
        try:
            _monitoring.use_tool_id(tool_id, "turnscope")
        except ValueError:  # Another tool has it, or another thread has just taken it for us.
            if _monitoring.get_tool(tool_id) == "turnscope":
                return
            continue
        _tool_id, events = tool_id, _monitoring.events
        _monitoring.register_callback(tool_id, events.PY_START, _on_start)
        _monitoring.register_callback(tool_id, events.PY_RETURN, _on_return)
        _monitoring.register_callback(tool_id, events.PY_UNWIND, _on_unwind)
        _monitoring.set_events(tool_id, events.PY_START | events.PY_UNWIND)
        atexit.register(_stop)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=_ended.clear)
        return


def _stop() -> None:
    _monitoring.set_events(_tool_id, 0)
    _report()


def _report() -> None:
    calls = []
    try:
        while True:
            calls.append(_ended.popleft())
    except IndexError:
        if calls:
            link.send("functions", calls=calls)


def _may_be_tool(code: Any) -> bool:
    if not code.co_flags & _IS_FUNCTION or code.co_name.startswith(("__", "<genexpr")):
        return False
    if _INSTALLED.search(code.co_filename):
        return code.co_name.isascii() and code.co_name.encode() in _offered
    return code.co_filename in ("<string>", "<stdin>") or not code.co_filename.startswith(
        _NEVER_TOOLS
    )


def _on_start(code: Any, _: int) -> Any:
    count = _counts.get(id(code), 0)
    if not (count or _may_be_tool(code)):
        return _monitoring.DISABLE
    if count >= _MOST_CALLS:
        _monitoring.set_local_events(_tool_id, code, 0)
        return _monitoring.DISABLE
    _counts[id(code)] = count + 1
    if not count:
        _monitoring.set_local_events(_tool_id, code, _monitoring.events.PY_RETURN)
    frame, flags = sys._getframe(1), code.co_flags
    size = code.co_argcount + code.co_kwonlyargcount
    size += bool(flags & _VARARGS) + bool(flags & _VARKEYWORDS)
    values = frame.f_locals
    arguments = [_copy(values.get(name)) for name in code.co_varnames[:size]]
    call = {"name": code.co_name, "arguments": arguments, "began": time.time()}
    _running[id(frame), id(code)] = call
    return None


def _on_return(code: Any, _: int, value: Any) -> None:
    if call := _running.pop((id(sys._getframe(1)), id(code)), None):
        copy = value[:_MOST_TEXT] if type(value) is str else _copy(value)
        _ended.append({**call, "ended": time.time(), "value": copy})


def _on_unwind(code: Any, _: int, error: BaseException) -> None:
    if not (_running and (call := _running.pop((id(sys._getframe(1)), id(code)), None))):
        return
    call["ended"] = time.time()
    if not isinstance(error, (GeneratorExit, KeyboardInterrupt, RecursionError, MemoryError)):
        import traceback

        told = traceback.TracebackException.from_exception(error)
        call.update(error=type(error).__name__, words=str(told)[:_MOST_TEXT])
        call["traceback"] = "".join(each[:_MOST_TEXT] for each in list(told.format())[-100:])
        _ended.append(call)


def _copy(value: Any, depth: int = 0) -> Any:
    """The start of a value as JSON data. None of the program's code runs, not even a `repr`."""
    kind = type(value)
    if kind is str:
        return value[:_MOST_CHARS]
    if value is None or kind is bool or kind is float or (kind is int and abs(value) < 2**63):
        return value
    if depth < _MOST_DEPTH and (kind is list or kind is tuple):
        return [_copy(each, depth + 1) for each in value[:_MOST_ITEMS]]
    if depth < _MOST_DEPTH and kind is dict:
        items = list(islice(value.items(), _MOST_ITEMS))
        return {name: _copy(each, depth + 1) for name, each in items if type(name) is str}
    return "…"
