"""The commands that may be run in a folder: `watch.yaml`, and those that were watched there."""

import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

from pydantic import field_validator

from webui.base.errors import SettingsError
from webui.base.files import write_whole
from webui.base.keys import REDACTED, redact_command
from webui.base.yaml_files import NotBlank, OneOrMany, Versioned, dump_yaml, parse_yaml, read_text
from webui.hosting.discovery import WATCH_FILE

MESSAGE = "{message}"

_BACKSLASH = "\0"
"""Stands in for a backslash that is no escape, while a line is split. No command can hold it."""


@dataclass(frozen=True, slots=True)
class Command:
    arguments: tuple[str, ...]

    @classmethod
    def parse(cls, line: str) -> Self:
        """Splits as a shell does, but leaves the backslash of a path such as `agents\\main.py`."""
        literal = r"\\" if os.name == "nt" else r"(?<!\\)\\(?=[\w.])"
        arguments = shlex.split(re.sub(literal, _BACKSLASH, line))
        return cls(tuple(each.replace(_BACKSLASH, "\\") for each in arguments))

    @property
    def takes_message(self) -> bool:
        return any(MESSAGE in each for each in self.arguments)

    def filled(self, message: str) -> list[str]:
        return [each.replace(MESSAGE, message) for each in self.arguments]

    def __str__(self) -> str:
        """Returns the command without any key, which is how it is stored and shown."""
        shown = redact_command(self.arguments)
        return " ".join(each if each == MESSAGE else shlex.quote(each) for each in shown)


class _WatchFile(Versioned):
    commands: Annotated[list[NotBlank], OneOrMany]

    @field_validator("commands")
    @classmethod
    def _check_quotes(cls, lines: list[str]) -> list[str]:
        for line in lines:
            Command.parse(line)
        return lines


class Commands:
    """A session names its command, but may come from anywhere. Only these are ever run."""

    def __init__(self, folder: Path, data_dir: Path) -> None:
        self._shared, self._watched = folder / WATCH_FILE, data_dir / WATCH_FILE
        self._given: dict[str, Command] = {}
        """The commands that this process was given, with their keys, by their stored form."""

    def latest(self) -> Command | None:
        return next(reversed(self._known().values()), None)

    def find(self, line: str | None) -> Command:
        """Returns the command that the line names, or the latest one if no line is given."""
        command = self.latest() if line is None else self._known().get(line)
        if command is None or any(REDACTED in each for each in command.arguments):
            raise SettingsError(
                f"The command `{line or command}` is not one that Turnscope may run here."
                if line or command
                else "No command has been watched in this folder.",
                remedy=f"Run it with `turnscope watch`, or list it in {WATCH_FILE}. "
                "A command that holds a key is not kept: give the key in a variable.",
                case="unknown_command" if line or command else "no_command",
            )
        return command

    def remember(self, command: Command) -> None:
        self._given[str(command)] = command
        _add(self._watched, str(command))

    def share(self, line: str) -> None:
        """Adds the command to `watch.yaml`, since saved tests also run without `.turnscope/`."""
        self.find(line)
        _add(self._shared, line)

    def _known(self) -> dict[str, Command]:
        known: dict[str, Command] = {}
        written = map(Command.parse, [*_read(self._shared), *_read(self._watched)])
        for command in [*written, *self._given.values()]:
            known.pop(str(command), None)
            known[str(command)] = command
        return known


def _read(path: Path) -> list[str]:
    return parse_yaml(_WatchFile, read_text(path), path).commands if path.is_file() else []


def _add(path: Path, line: str) -> None:
    lines = _read(path)
    if lines[-1:] == [line]:
        return
    text = dump_yaml({"version": 1, "commands": [*(each for each in lines if each != line), line]})
    write_whole(path, text)
