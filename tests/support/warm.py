"""Starts Python programs as forks of a process that has already made the slow imports.

Imports are most of what a short run costs. A fork is a real process, with its own arguments,
variables, folder and streams, and it ends as any other does. Only Linux forks safely.
"""

import atexit
import gc
import importlib
import json
import os
import runpy
import select
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

_IMPORTS = """
    webui.runtime.models.provider_call webui.server.serving webui.ui.app webui.lab.evals.export
    openai.resources.chat httpcore2 anyio._backends._asyncio filelock
    uvicorn.protocols.http.auto uvicorn.protocols.websockets.auto webui.sources.native.backend
"""
_READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ", "LD_", "WARM_IMPORTS")
"""Each setting of these gets a parent of its own. WARM_IMPORTS names more modules to import."""

_status = None
"""A fork's exit status, if it ends in an ordinary way."""


def start(arguments, *, env, cwd, stdin, stdout, stderr):
    """Like `Popen([sys.executable, *arguments])`, for `-m MODULE ...` or `SCRIPT ...` on files."""
    arguments = [os.fspath(each) for each in arguments]
    if sys.platform != "linux":
        streams = {"stdin": stdin, "stdout": stdout, "stderr": stderr}
        return subprocess.Popen([sys.executable, *arguments], env=env, cwd=cwd, **streams)
    early = frozenset(each for each in env.items() if each[0].startswith(_READ_AT_START))
    ours, theirs = socket.socketpair()
    with theirs:
        handles = [each.fileno() for each in (stdin, stdout, stderr, theirs)]
        socket.send_fds(_parent(early), [b"."], handles)
    ours.sendall(json.dumps([arguments, env, str(Path(cwd or ".").absolute())]).encode())
    ours.shutdown(socket.SHUT_WR)
    return Fork(arguments, ours)


class Fork:
    """The part of `Popen` that tests use."""

    def __init__(self, arguments, channel):
        self.args = arguments
        self.returncode = None
        self._channel = channel
        self.pid = self._read_number()

    def poll(self, timeout=0):
        if self.returncode is None and select.select([self._channel], [], [], timeout)[0]:
            with self._channel:
                self.returncode = self._read_number()
        return self.returncode

    def wait(self, timeout=None):
        if self.poll(timeout) is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):  # It has just ended.
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def _read_number(self):
        data = self._channel.recv(4, socket.MSG_WAITALL)
        assert data, "The warm parent has ended. Its error is above."
        return int.from_bytes(data, signed=True)


@cache
def _parent(early):
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", __file__, str(theirs.fileno())],
            env=dict(early),
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
        )
    atexit.register(process.wait)
    atexit.register(ours.close)
    return ours


def _fork_on_request(requests):
    """Returns only in a fork, with its request. A process in between reports how the fork ends."""
    signal.signal(signal.SIGCHLD, _reap)
    while handles := socket.recv_fds(requests, 1, 4)[1]:
        if os.fork() == 0:
            requests.close()
            return _fork_and_report(handles[:3], socket.socket(fileno=handles[3]))
        for handle in handles:
            os.close(handle)
    os._exit(0)


def _reap(*_):
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _fork_and_report(streams, channel):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for number, handle in enumerate(streams):
        os.dup2(handle, number)
        os.close(handle)
    with channel, channel.makefile("rb") as incoming:
        request = json.load(incoming)
        if (pid := os.fork()) == 0:
            return request
        channel.sendall(pid.to_bytes(4))
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        channel.sendall(status.to_bytes(4, signed=True))
    os._exit(0)


def _run(arguments, env, cwd):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    if arguments[0] == "-m":
        sys.argv = arguments[1:]
        sys.path.insert(0, cwd)
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv = arguments
        sys.path.insert(0, str(Path(arguments[0]).resolve().parent))
        runpy.run_path(arguments[0], run_name="__main__")


def _leave():
    """The last of the exit handlers. Freeing every object would take as long as a short run."""
    if _status is not None:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(_status)


def _prepare_the_first_turn():
    """What a server does for its first turn. The bundled apps' server starts cold, without it."""
    from webui.runtime.models.transport import _system_certificates
    from webui.ui.features import load_features
    from webui.ui.render.markdown import markdown
    from webui.ui.render.templates import compile_templates

    load_features()
    compile_templates("")
    markdown("")
    _system_certificates()


if __name__ == "__main__":
    gc.disable()
    atexit.register(_leave)
    for name in f"{_IMPORTS} {os.environ.get('WARM_IMPORTS', '')}".split():
        importlib.import_module(name)
    _prepare_the_first_turn()
    gc.freeze()
    gc.enable()
    request = _fork_on_request(socket.socket(fileno=int(sys.argv[1])))
    try:
        _run(*request)
        _status = 0
    except SystemExit as ending:
        _status = ending.code if isinstance(ending.code, int) else None
        raise
