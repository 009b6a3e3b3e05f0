"""Runs the `turnscope` command as a real process."""

import logging
import os
import re
import signal
import subprocess
import sys
import tempfile
import textwrap
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner

from webui.cli import main

_PYTHON = (sys.executable,)
COMMAND = (*_PYTHON, "-m", "webui")
PATIENCE = 90
"""Seconds. Only a fault takes this long, even on a loaded machine."""

_SETTINGS = re.compile(r"LLM_|OPENAI_|ANTHROPIC_|PYTEST_CURRENT_TEST|TURNSCOPE_TOKEN|.*_API_KEY")


def write_files(folder, files):
    for name, text in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
    return Path(folder)


def dotenv(variables):
    return "".join(f"{name}={value}\n" for name, value in variables.items())


def environment(env=None):
    """This process's variables without any model settings, and then `env`."""
    kept = {name: value for name, value in os.environ.items() if not _SETTINGS.match(name)}
    return {**kept, "TURNSCOPE_DEMO_PACE": "0", **{k: str(v) for k, v in (env or {}).items()}}


def turnscope(*args, command=COMMAND, **options):
    """Runs the command to its end."""
    return _run(command, args, **options)


def in_process(*args, env=None, input=None):
    """Runs the command in this process, which spares a test a second or two of imports.

    Use it where only the words and the exit status matter, and not the process or its streams.
    """
    variables = {name: str(value) for name, value in (env or {}).items()}
    records = logging.getLogRecordFactory()
    try:
        done = CliRunner().invoke(main, map(str, args), input, variables, catch_exceptions=False)
    finally:
        logging.setLogRecordFactory(records)
    return subprocess.CompletedProcess(args, done.exit_code, done.stdout, done.stderr)


def python(*args, **options):
    """`python(script, ...)` or `python("-m", module, ...)`, with the options of `turnscope`."""
    return _run(_PYTHON, args, **options)


@contextmanager
def running(*args, env=None, cwd=None, terminal=None):
    """Like `python`, for a program that the test talks to, and that is killed at the end.

    It has the `terminal`, or else the pipes `stdin` and `stdout`, which also takes its errors.
    """
    with ExitStack() as ours:
        reads, stdin = map(ours.enter_context, _pipe())
        stdout, writes = map(ours.enter_context, _pipe())
        with reads, writes:
            out = terminal or writes
            process = _start(
                _PYTHON, args, env, cwd=cwd, stdin=terminal or reads, stdout=out, stderr=out
            )
        process.stdin, process.stdout = stdin, stdout
        ours.callback(process.wait, PATIENCE)
        ours.callback(process.kill)
        yield process


def _pipe():
    source, sink = os.pipe()
    return os.fdopen(source, encoding="utf-8"), os.fdopen(sink, "w", 1, encoding="utf-8")


def _run(command, args, env=None, input="", cwd=None):
    with ExitStack() as files:
        stdin, stdout, stderr = (
            files.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8")) for _ in range(3)
        )
        stdin.buffer.write(input if isinstance(input, bytes) else input.encode())
        stdin.seek(0)
        process = _start(command, args, env, cwd=cwd, stdin=stdin, stdout=stdout, stderr=stderr)
        try:
            status = process.wait(PATIENCE)
        finally:
            process.kill()
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(process.args, status, stdout.read(), stderr.read())


def _start(command, args, env, **options):
    return subprocess.Popen([*command, *map(str, args)], env=environment(env), **options)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.01)
    return value


@dataclass
class Served:
    process: subprocess.Popen
    log: Path
    url: str = ""
    """Without a slash at the end."""

    @property
    def output(self):
        return self.log.read_text(encoding="utf-8")

    def interrupt(self):
        """Presses Ctrl-C, and gives the exit status."""
        self.process.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
        return self.process.wait(PATIENCE)


@contextmanager
def served(*args, env=None, cwd=None, command=COMMAND):
    """`served("web", folder)`, `served("api_server", folder)`, or `served()` for the examples."""
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "server.log")
        port = () if "--port" in args else ("--port", "0")
        with log.open("wb") as output, Path(os.devnull).open("rb") as nothing:
            process = _start(
                command,
                [*args, *port, "--no-open"],
                {"TURNSCOPE_HOME": scratch, **(env or {})},
                cwd=cwd,
                stdin=nothing,
                stdout=output,
                stderr=output,
            )
        server = Served(process, log)

        def address():
            assert process.poll() is None, f"The server ended:\n{server.output}"
            return re.search(r"Turnscope is at (http://[^/]+)/", server.output)

        try:
            server.url = wait_until(address)[1]
            yield server
        finally:
            process.terminate()
            try:
                process.wait(20)
            finally:
                process.kill()
