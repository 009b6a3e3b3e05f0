"""Gives each app its own view of `os.environ`.

A process has one environment, and apps run side by side. Without this, one could read, and send
out, another's key.
"""

import copy
import functools
import os
import re
import subprocess
import threading
from collections.abc import Callable, Iterator, MutableMapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from webui.base.key_rules import is_secret_name
from webui.base.keys import remember_keys

OwnVariables = MutableMapping[str, str | None]
"""None stands for a variable that the app has deleted."""

_CONNECTION_SETTING = re.compile(r"LLM_.*|.*_(KEY|TOKEN|SECRET|URL|BASE|ENDPOINT)")
"""Any other name may be a library's, which sets it once, at its import, for every app."""

_BEFORE_ENV = 10
"""How many of `Popen`'s parameters stand before `env`."""

_real = copy.copy(os.environ)  # Shallow: the same variables, whoever asks.
_lock = threading.RLock()
_loans: dict[object, OwnVariables] = {}
_covered: dict[str, str | None] = {}
"""The process's own value of each name that is on loan."""
_own: ContextVar[OwnVariables | None] = ContextVar("own_variables", default=None)


def _is_private(name: str) -> bool:
    return bool(_CONNECTION_SETTING.fullmatch(name)) or is_secret_name(name)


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
            if own is not None and (name in own or _is_private(name)):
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
    _install()
    token = _own.set(own)
    try:
        yield
    finally:
        _own.reset(token)


@contextmanager
def exported(own: OwnVariables) -> Iterator[None]:
    """Also lends an app's variables to the process, for C libraries, while its code runs."""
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


@functools.cache
def _install() -> None:
    """An app's threads and child processes get its variables too, whatever other apps run."""
    os.environ.__class__ = _EnvironOfEachApp
    popen, system = subprocess.Popen.__init__, os.system
    start, submit = threading.Thread.start, ThreadPoolExecutor.submit

    @functools.wraps(popen)
    def own_popen(process: Any, /, *args: Any, **options: Any) -> None:
        if _own.get() is not None and options.get("env") is None and len(args) <= _BEFORE_ENV:
            options["env"] = dict(os.environ)
        popen(process, *args, **options)

    def own_system(command: str) -> int:
        if _own.get() is None:
            return system(command)
        status = subprocess.call(command, shell=True)
        return status if os.name == "nt" else -status if status < 0 else status << 8

    def own_start(thread: Any) -> None:
        if _own.get() is not None:
            thread.run = _with_own(thread.run)
        start(thread)

    def own_submit(pool: Any, work: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
        """A pool may serve several apps, so each task takes the variables of its caller."""
        return submit(pool, _with_own(work), *args, **options)

    for holder, name, replacement in (
        (subprocess.Popen, "__init__", own_popen),
        (os, "system", own_system),
        (threading.Thread, "start", own_start),
        (ThreadPoolExecutor, "submit", own_submit),
    ):
        setattr(holder, name, replacement)


def _with_own(work: Callable[..., Any]) -> Callable[..., Any]:
    own = _own.get()

    def run(*args: Any, **options: Any) -> Any:
        token = _own.set(own)
        try:
            return work(*args, **options)
        finally:
            _own.reset(token)

    return run


def _publish(*names: str) -> None:
    """C code reads the process's one environment, so it holds what running apps agree on."""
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
