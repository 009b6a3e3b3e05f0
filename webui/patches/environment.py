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
_loans: dict[int, OwnVariables] = {}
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
        with _lock:
            names = dict.fromkeys([*_real, *_covered, *(_own.get() or ())])
            return iter([name for name in names if name in self])

    def __len__(self) -> int:
        return sum(1 for _ in self)


def shell_variables() -> dict[str, str]:
    """The process's variables, without those of any app."""
    with _lock:
        return {name: value for name, value in {**_real, **_covered}.items() if value is not None}


@contextmanager
def exported(own: OwnVariables) -> Iterator[None]:
    """Lends an app's variables to the process, and so to its children, while its code runs.

    The settings that the code itself puts in `os.environ` go to `own`.
    """
    os.environ.__class__ = _EnvironOfEachApp
    token = _own.set(own)
    try:
        with _lock:
            _loans[id(token)] = own
            for name in own:
                _publish(name)
        yield
    finally:
        _own.reset(token)
        with _lock:
            del _loans[id(token)]
            for name in list(_covered):
                _publish(name)


def _publish(name: str) -> None:
    """Gives the process the latest loan's value, or its own one back."""
    _covered.setdefault(name, _real.get(name))
    lent = [loan[name] for loan in _loans.values() if name in loan]
    value = lent[-1] if lent else _covered.pop(name)
    if value is None:
        _real.pop(name, None)
    else:
        _real[name] = value
