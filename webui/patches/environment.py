"""Gives each app its own view of `os.environ`.

A process has one environment, and apps run side by side. Without this, one could read, and send
out, another's key.
"""

import copy
import os
import re
import threading
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from contextvars import ContextVar

from webui.base.keys import remember_keys

OwnVariables = MutableMapping[str, str | None]
"""None stands for a variable that the app has deleted."""

_CONNECTION_SETTING = re.compile(r"LLM_.*|.*_(KEY|TOKEN|SECRET|URL|BASE|ENDPOINT)")
"""Any other name may be a library's, which sets it once, at its import, for every app."""

_real = copy.copy(os.environ)  # Shallow: the same variables, whoever asks.
_lock = threading.RLock()
_loans: dict[object, OwnVariables] = {}
_covered: dict[str, str | None] = {}
"""The process's own value of each name that is on loan."""
_own: ContextVar[OwnVariables | None] = ContextVar("own_variables", default=None)


class _EnvironOfEachApp(os._Environ[str]):
    def __getitem__(self, name: str) -> str:
        own = _own.get()
        if own is None:
            return _real[name]
        with _lock:
            value = own[name] if name in own else _covered.get(name, _real.get(name))
        if value is None:
            raise KeyError(name)
        return value

    def __setitem__(self, name: str, value: str) -> None:
        own = _own.get()
        with _lock:
            if own is not None and (name in own or _CONNECTION_SETTING.fullmatch(name)):
                self.encodevalue(value)  # Refuses what is not text, before it is kept.
                remember_keys({name: value})
                own[name] = value
                _publish(name)
            else:
                _real[name] = value
                if name in _covered:
                    _covered[name] = value

    def __delitem__(self, name: str) -> None:
        own = _own.get()
        if own is None:
            del _real[name]
        elif name not in self:
            raise KeyError(name)
        else:
            with _lock:
                own[name] = None
                _publish(name)

    def __iter__(self) -> Iterator[str]:
        if (own := _own.get()) is None:
            return iter(_real)
        with _lock:
            seen = {**dict.fromkeys(_real, ""), **_covered, **own}
        return (name for name, value in seen.items() if value is not None)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def shell_variables() -> dict[str, str]:
    """The process's variables, without those of any app."""
    with _lock:
        return {name: value for name, value in {**_real, **_covered}.items() if value is not None}


@contextmanager
def seeing_only(own: OwnVariables) -> Iterator[None]:
    """Inside it, `os.environ` is the shell's with `own` on top, and takes settings into `own`."""
    os.environ.__class__ = _EnvironOfEachApp
    token = _own.set(own)
    try:
        yield
    finally:
        _own.reset(token)


@contextmanager
def exported(own: OwnVariables) -> Iterator[None]:
    """Also lends an app's variables to the process, and so to its children, while its code runs."""
    loan = object()
    with seeing_only(own):
        try:
            with _lock:
                _loans[loan] = own
                _publish(*own, *_covered)
            yield
        finally:
            with _lock:
                del _loans[loan]
                _publish(*_covered)


def _publish(*names: str) -> None:
    """Children inherit the process's one environment, so it holds what running apps agree on."""
    for name in names:
        shells = _covered.setdefault(name, _real.get(name))
        values = {loan.get(name, shells) for loan in _loans.values()}
        if not any(name in loan for loan in _loans.values()):
            del _covered[name]
        value = values.pop() if len(values) == 1 else shells
        if value is None:
            _real.pop(name, None)
        else:
            _real[name] = value
