"""Keeps the end of what a program prints, while the output still goes where it went before.

A terminal is handed to the program as it is, since a pager or an editor would notice a stand-in.
The hook then reports what Python writes to it. Any other output passes through a pipe.
"""

import locale
import os
import re
import select
import threading
from contextlib import suppress

from webui.base.keys import redact

_KEPT_BYTES = 100_000
_PIPE_BYTES = 2**20
"""No pipe holds more, so one read takes all that an ended program has left in it."""
_QUIET_SECONDS = 0.2
"""How long a child that outlives the program, and holds its pipe, is waited for."""
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])")
_CUT_WORD = re.compile(rb"[!-~]{0,4096}[\x80-\xbf]{0,3}")
_TRACEBACK = re.compile(
    r"^[ +]*(?:Exception Group )?Traceback \(most recent call last\):\n(?:[ \t].*\n)+.*", re.M
)


class Output:
    def __init__(self, *, attended: bool) -> None:
        """The output of a program that is not `attended` goes nowhere else."""
        self._is_attended = attended
        self._lock = threading.Lock()
        self._kept = _Tail()
        self._streams = {1: _Tail(), 2: _Tail()}
        self._unfinished = {1: _Tail(), 2: _Tail()}
        """Each stream's last line, until it has ended."""
        self._pipes: dict[int, _Pipe] = {}
        self._is_merged = False
        self.terminals = [n for n in (1, 2) if attended and os.isatty(n)]

    def open(self) -> tuple[int | None, int | None]:
        """The program's standard output and error. None stands for our own."""
        for number in (1, 2):
            # Two streams that share a file share a pipe, which keeps their lines in order.
            if (
                number == 2
                and 1 in self._pipes
                and self._is_attended
                and os.path.sameopenfile(1, 2)
            ):
                self._pipes[2], self._is_merged = self._pipes[1], True
            elif number not in self.terminals:
                self._pipes[number] = _Pipe(self, number, passes_on=self._is_attended)
        stdout, stderr = (self._pipes.get(number) for number in (1, 2))
        return stdout.entrance if stdout else None, stderr.entrance if stderr else None

    def close(self) -> None:
        """Blocks until all that the ended program wrote has been passed on."""
        for pipe in set(self._pipes.values()):
            pipe.drain()

    def add(self, number: int, data: bytes) -> None:
        """Only whole lines are merged, so that one stream cannot split a key in the other."""
        with self._lock:
            lines, newline, rest = data.rpartition(b"\n")
            if newline:
                self._kept.add(self._unfinished[number].take() + lines + newline)
            self._unfinished[number].add(rest)
            self._streams[number].add(data)

    def text(self) -> str:
        """The output as a terminal would show it, without colours and without keys."""
        with self._lock:
            for tail in self._unfinished.values():
                self._kept.add((line := tail.take()) and line + b"\n")
            return self._kept.text()

    def printed(self) -> str:
        """Standard output alone, unless both streams go to the same file."""
        with self._lock:
            return self._streams[1].text()

    @property
    def is_cut(self) -> bool:
        """Whether the start of the output is no longer kept."""
        return any(each.is_cut for each in (self._kept, *self._unfinished.values()))

    def traceback(self) -> str | None:
        """The last traceback on standard error."""
        with self._lock:
            found = _TRACEBACK.findall(self._streams[1 if self._is_merged else 2].text())
        return str(found[-1]) if found else None


class _Tail:
    """The last bytes of a stream."""

    def __init__(self) -> None:
        self._data = bytearray()
        self.is_cut = False

    def add(self, data: bytes) -> None:
        self._data += data
        if len(self._data) > _KEPT_BYTES:
            del self._data[:-_KEPT_BYTES]
            # The cut may have gone through a key, which would not be known by its end.
            cut_word = _CUT_WORD.match(self._data)
            del self._data[: cut_word.end() if cut_word else 0]
            self.is_cut = True

    def take(self) -> bytes:
        data, self._data = bytes(self._data), bytearray()
        return data

    def text(self) -> str:
        lines = _ESCAPE.sub("", _decoded(bytes(self._data))).split("\n")
        text = "\n".join(each.rstrip("\r").rpartition("\r")[2] for each in lines).strip()
        return redact(f"…{text}" if self.is_cut else text)


def _decoded(data: bytes) -> str:
    """On Windows, a program writes to a pipe in the system's code page."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode(locale.getencoding(), "replace")


class _Pipe:
    def __init__(self, output: Output, number: int, *, passes_on: bool) -> None:
        self._output = output
        self._number = number
        self._passes_on = passes_on
        self._exit, self.entrance = os.pipe()
        self._reads = 0
        self._is_waiting = False
        self._thread = threading.Thread(target=self._pump, name="output", daemon=True)
        self._thread.start()

    def drain(self) -> None:
        os.close(self.entrance)
        enough = self._reads + 2
        while self._thread.is_alive() and self._reads < enough:
            reads, was_waiting = self._reads, self._is_waiting
            self._thread.join(_QUIET_SECONDS)
            if was_waiting and self._is_waiting and reads == self._reads:
                return

    def _pump(self) -> None:
        # When our own reader has gone, as `head` does, the program's pipe breaks too.
        with os.fdopen(self._exit, "rb", buffering=0) as pipe, suppress(OSError):
            while True:
                self._is_waiting = True
                data = pipe.read(_PIPE_BYTES)
                self._is_waiting = False
                if not data:
                    return
                self._output.add(self._number, data)
                if self._passes_on:
                    _write_all(self._number, data)
                self._reads += 1


def _write_all(number: int, data: bytes) -> None:
    while data:
        try:
            data = data[os.write(number, data) :]
        except BlockingIOError:  # Whoever started Turnscope has given it a non-blocking pipe.
            select.select([], [number], [])
