"""Saves variables in a `.env`, and loses nothing that was in it."""

import io
import re
from collections.abc import Mapping
from pathlib import Path

from dotenv.parser import parse_stream

from webui.base.errors import FileWriteError, SettingsError
from webui.base.files import write_whole
from webui.patches.environment import shell_variables


def save_variables(path: Path, variables: Mapping[str, str]) -> None:
    """A value that is replaced stays as a comment, since it may be the only copy of a key."""
    shell = shell_variables()
    # Half a connection in effect would send one provider's key to another's address.
    if overruled := [name for name, value in variables.items() if shell.get(name, value) != value]:
        raise SettingsError(
            f"The shell sets {', '.join(overruled)}, and the shell wins over {path.name}.",
            remedy="Connect without saving, or unset that and start Turnscope again.",
        )
    old = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
    new = _with_variables(old.replace("\r\n", "\n"), variables)
    try:
        write_whole(path, new.replace("\n", "\r\n") if "\r\n" in old else new, private=True)
    except FileWriteError as error:
        error.remedy = "Connect without saving."
        raise


def _with_variables(text: str, variables: Mapping[str, str]) -> str:
    kept, missing = "", dict(variables)
    for binding in parse_stream(io.StringIO(text)):
        written = binding.original.string
        if binding.key and binding.key in variables:
            if binding.value == variables[binding.key]:
                missing.pop(binding.key, None)
            else:
                missing[binding.key] = variables[binding.key]
                written = re.sub(r"(?m)^(?=.)", "# ", written)
        kept += written
    if kept and not kept.endswith("\n"):
        kept += "\n"
    return kept + "".join(f"{name}={_quoted(value)}\n" for name, value in missing.items())


def _quoted(value: str) -> str:
    if re.fullmatch(r"[\w.:/@+=-]*", value):
        return value
    return "'" + re.sub(r"(['\\])", r"\\\1", value) + "'"
