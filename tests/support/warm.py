"""Starts Python programs as forks of a process that has already made the slow imports.

Imports are most of what a short run costs. A fork is a real process, with its own arguments,
variables, folder and streams, and it ends as any other does. Only Linux forks safely.
"""

import atexit
import gc
import hashlib
import importlib
import io
import json
import os
import runpy
import select
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_IMPORTS = """
    webui.runtime.models.provider_call webui.server.serving webui.ui.app webui.lab.evals.export
    openai.resources.chat httpcore2 anyio._backends._asyncio
    uvicorn.protocols.http.auto uvicorn.protocols.websockets.auto webui.sources.native.backend
    openai.resources.responses webui.cli.watching webui.sources.watch.driver
    uvloop webui.demo.server webui.cli.eval_report
"""
TEST_LIBRARIES = "google.genai.types hypothesis.strategies mcp playwright.async_api"
"""The slowest of what the tests' own modules import."""
_READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ", "LD_", "WARM_IMPORTS")
"""Each setting of these gets a parent of its own. WARM_IMPORTS names more modules to import."""
_RUN = "WARM_RUN"
"""The process that the parents end with, and the folder of their sockets."""
_BRANCH = "--become-a-parent"

_status = None
"""A fork's exit status, if it ends in an ordinary way."""


def start(arguments, *, env, cwd, stdin, stdout, stderr):
    """Like `Popen([sys.executable, *arguments])`, for `-m`, `-c` or a script, on files."""
    arguments = [os.fspath(each) for each in arguments]
    if sys.platform != "linux":
        streams = {"stdin": stdin, "stdout": stdout, "stderr": stderr}
        return subprocess.Popen([sys.executable, *arguments], env=env, cwd=cwd, **streams)
    ours = socket.socket(socket.AF_UNIX)
    ours.connect(_parent_for(env))
    socket.send_fds(ours, [b"."], [each.fileno() for each in (stdin, stdout, stderr)])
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


@contextmanager
def shared_parents():
    """Around a whole run. Its workers inherit the variable, and so use the same parents."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ.setdefault(_RUN, f"{os.getpid()}:{folder}")
        yield


def _parent_for(env):
    """Starts the parent for these variables, unless the run has it. Returns its address."""
    early = {name: value for name, value in sorted(env.items()) if name.startswith(_READ_AT_START)}
    folder = os.environ[_RUN].partition(":")[2]
    address = Path(folder, hashlib.sha256(repr(early).encode()).hexdigest()[:12])
    with FileLock(f"{address}.lock"), socket.socket(socket.AF_UNIX) as listener:
        if not address.exists():
            listener.bind(str(address))
            listener.listen()
            _start_parent({**early, _RUN: os.environ[_RUN]}, listener)
    return str(address)


def _start_parent(env, listener):
    """One with more imports is itself a fork of the one without."""
    with Path(os.devnull).open("wb") as nothing:
        options = {"env": env, "cwd": None, "stdin": listener, "stdout": nothing}
        if more := env.pop("WARM_IMPORTS", None):
            parent = start([_BRANCH, more], stderr=sys.__stderr__, **options)
        else:
            parent = subprocess.Popen([sys.executable, "-P", __file__], **options)
    assert parent.wait() == 0


def _become_a_parent(modules):
    """Returns only in a fork, with its request."""
    if os.fork():  # The worker that started it need not wait for it, now or at its own end.
        os._exit(0)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # It ends with the run.
    gc.disable()
    for name in modules.split():
        importlib.import_module(name)
    _prepare_the_first_turn()
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()
    request = _fork_on_request(socket.socket(fileno=os.dup(0)))
    first, *rest = request[0]
    return _become_a_parent(*rest) if first == _BRANCH else request


def _fork_on_request(listener):
    """A process in between reports how the fork ends."""
    run = os.environ[_RUN].partition(":")[0]
    signal.signal(signal.SIGCHLD, _reap)
    while Path("/proc", run).exists():
        if not select.select([listener], [], [], 1)[0]:
            continue
        channel, _ = listener.accept()
        if os.fork() == 0:
            listener.close()
            return _fork_and_report(socket.recv_fds(channel, 1, 3)[1], channel)
        channel.close()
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
        # Before the fork, since a test may interrupt it as soon as it has the id.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if (pid := os.fork()) == 0:
            return request
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        channel.sendall(pid.to_bytes(4))
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        channel.sendall(status.to_bytes(4, signed=True))
    os._exit(0)


def _run(arguments, env, cwd):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for name in ("stdin", "stdout", "stderr"):
        _reopen(name)
    if arguments[0] == "-m":
        sys.argv = arguments[1:]
        sys.path.insert(0, cwd)
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
    elif arguments[0] == "-c":
        sys.argv = ["-c", *arguments[2:]]
        sys.path.insert(0, cwd)
        exec(arguments[1], {"__name__": "__main__"})
    else:
        sys.argv = arguments
        sys.path.insert(0, str(Path(arguments[0]).resolve().parent))
        runpy.run_path(arguments[0], run_name="__main__")


def _reopen(name):
    """The parent's stream remembers whether it can seek, and whether it is on a terminal."""
    old = getattr(sys, name)
    buffering = 0 if old.write_through and name != "stdin" else -1
    raw = os.fdopen(old.fileno(), f"{old.mode}b", buffering, closefd=False)
    by_line = old.line_buffering or raw.isatty()
    new = io.TextIOWrapper(raw, old.encoding, old.errors, "\n", by_line, old.write_through)
    setattr(sys, name, new)
    setattr(sys, f"__{name}__", new)


def _leave():
    """The last of the exit handlers. Freeing every object would take as long as a short run."""
    if _status is not None:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(_status)


def _prepare_the_first_turn():
    """What a server does for its first turn. One that starts cold is tested without it."""
    from webui.insights.flags import flag_of
    from webui.runtime.models.transport import _system_certificates
    from webui.ui.features import load_features
    from webui.ui.render.markdown import markdown
    from webui.ui.render.templates import compile_templates

    load_features()
    compile_templates("")
    markdown("")
    flag_of("Sunny.", {})
    _system_certificates()


if __name__ == "__main__":
    atexit.register(_leave)
    request = _become_a_parent(_IMPORTS)
    try:
        _run(*request)
        _status = 0
    except SystemExit as ending:
        _status = ending.code if isinstance(ending.code, int) else None
        raise
