"""Keeps keys and passwords out of everything that is stored or shown.

A secret is hidden if this process has met it, in a setting or a request, or if it has the form of
a well-known key. `key_rules` has the rules for both.

The log *seals* a secret instead: it stores a digest, which readers see as `[redacted]`, and which
turns back into the secret for the app, so that hiding does not change what the app does.
"""

import hashlib
import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import Any
from urllib.parse import quote

from . import key_rules
from .plain import plain_text

REDACTED = "[redacted]"

_Secret = tuple[str, str]
"""A secret, after the text that must lead up to it. That is empty unless it is a plain word."""

_SEAL = re.compile(r"\[redacted:[0-9a-f]{16}\]")
_EVENT_DATA = re.compile(r"(?m)^(data: ?|)(\{[^\r\n]*|\A\[\s*\{(?s:.*))")
"""A server-sent event, one of the lines that Ollama streams, or the one array that Gemini does."""

# One set for the whole process: apps share `os.environ`, so one's tool can meet another's key.
_secrets: set[_Secret] = set()
_sealed: dict[str, str] = {}
"""The secrets that this process has sealed, by their seals."""
_environment_read: dict[Any, Any] = {}


def remember_key(key: str | None) -> None:
    """Has the key hidden from now on, unless it is a plain word such as `anything`."""
    _secrets.update(_spellings([key or ""]))


def remember_keys(env: Mapping[str, str | None]) -> None:
    """Learns the secrets among some variables, with the passwords in their URLs."""
    for name in list(env):
        if value := env.get(name):
            _secrets.update(_secrets_of_variable(name, value))


def remember_request(url: str, headers: Iterable[tuple[str, str]] = (), body: Any = None) -> None:
    """Learns the secrets in an HTTP request. `body` is its JSON, already parsed."""
    found = [*key_rules.secrets_in_urls(url), *key_rules.secrets_in_body(body)]
    for name, value in headers:
        found += key_rules.secrets_in_header(name, value)
    _secrets.update(_spellings(found))


def _remember_environment() -> None:
    """Learns the process's variables if they have changed. An app's own are learnt when set."""
    global _environment_read
    # Comparing the undecoded variables takes a hundredth of the time that reading them does.
    variables = getattr(os.environ, "_data", os.environ)
    if variables != _environment_read:
        now = dict(variables)
        remember_keys({os.fsdecode(name): os.fsdecode(value) for name, value in now.items()})
        _environment_read = now


@lru_cache(maxsize=1024)
def _secrets_of_variable(name: str, value: str) -> frozenset[_Secret]:
    if os.path.isabs(value) and os.path.exists(value):  # noqa: PTH110, PTH117 (these never raise)
        return frozenset()
    secrets = set(_spellings(key_rules.secrets_in_setting(name, value)))
    secrets.update(key_rules.passwords_in_urls(value))
    if "PASS" in name.upper() and key_rules.is_secret_name(name):
        secrets.update((f"{name}={mark}", value) for mark in ("", "'", '"', '\\"'))
    return frozenset(secrets)


def _spellings(secrets: Iterable[str]) -> Iterator[_Secret]:
    """Each secret as it is, and as URLs, `repr` and one or two layers of JSON write it."""
    for secret in secrets:
        if not key_rules.is_plain(secret) and REDACTED not in secret:
            escaped = [json.dumps(secret, ensure_ascii=each)[1:-1] for each in (True, False)]
            twice = [json.dumps(each, ensure_ascii=False)[1:-1] for each in escaped]
            quoted = quote(secret, safe="", errors="replace")
            yield from (
                ("", each) for each in (secret, quoted, repr(secret)[1:-1], *escaped, *twice)
            )


def _spans(text: str, *, by_form: bool = True) -> list[tuple[int, int]]:
    """Where the text holds secrets, in order and without overlaps."""
    found = []
    for lead, secret in _secrets.copy():
        whole, end = lead + secret, 0
        while (start := text.find(whole, end)) >= 0:
            end = start + len(whole)
            found.append((start + len(lead), end))
    for form in key_rules.FORMS if by_form else ():
        for match in form.finditer(text):
            part = match.lastgroup or 0
            if not key_rules.is_plain(match[part]):
                found.append(match.span(part))
    return _merged(found)


def _merged(found: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in sorted(found):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _without(
    text: str, spans: list[tuple[int, int]], mark: Callable[[str], str] = lambda _: REDACTED
) -> str:
    kept: list[str] = []
    position = 0
    for start, end in spans:
        kept += text[position:start], mark(text[start:end])
        position = end
    return "".join([*kept, text[position:]]) if spans else text


def redact(text: str, *, by_form: bool = True) -> str:
    """The text, with every secret replaced by `[redacted]`. JSON stays valid JSON.

    A form is only a guess, so `by_form` is off for what a model is to read.
    """
    if len(text) < key_rules.SHORTEST_SECRET:
        return text
    _remember_environment()
    return _without(text, _spans(text, by_form=by_form))


def blank_out(text: str, filler: str) -> str:
    """Like `redact`, but the text keeps its length."""
    _remember_environment()
    return _without(text, _spans(text), lambda secret: filler * len(secret))


def seal(stored: str, *, by_form: bool = True) -> str:
    """The JSON with a seal in place of each secret."""

    def mark(secret: str) -> str:
        _sealed[made := _seal_of(secret)] = secret
        return made

    _remember_environment()
    return _without(stored, _spans(stored, by_form=by_form), mark)


def unseal(stored: str, *, with_keys: bool) -> str:
    """Sealed JSON as readers see it, or else with each secret that this process knows."""
    if not with_keys or not _SEAL.search(stored):
        return _SEAL.sub(REDACTED, stored)
    _remember_environment()
    known = {_seal_of(secret): secret for _, secret in _secrets.copy()}
    return _SEAL.sub(lambda each: _sealed.get(each[0]) or known.get(each[0], REDACTED), stored)


def _seal_of(secret: str) -> str:
    return f"[redacted:{hashlib.sha256(secret.encode(errors='replace')).hexdigest()[:16]}]"


def redact_command(arguments: Sequence[str]) -> list[str]:
    """The arguments without their secrets, which are also hidden from now on wherever they echo."""
    hidden = []
    for before, argument in pairwise(["", *arguments]):
        spans = _merged(key_rules.secrets_in_argument(argument, before))
        _secrets.update(_spellings(argument[start:end] for start, end in spans))
        hidden.append(_without(argument, spans))
    return [redact(each) for each in hidden]


def redact_bytes(data: bytes) -> bytes:
    """`redact` for a body that is not compressed. Every other byte stays as it is."""
    hidden = redact(text := data.decode(errors="surrogateescape"))
    return data if hidden is text else hidden.encode(errors="surrogateescape")


def redact_stream(data: bytes) -> bytes:
    """`redact_bytes` for a streamed reply, which may spell a secret out over several deltas.

    Only the events that hold part of a secret are written anew.
    """
    text = redact(data.decode(errors="surrogateescape"))
    events: dict[int, Any] = {}
    fields: dict[str, list[tuple[int, dict[str, Any], str]]] = defaultdict(list)
    lines = list(_EVENT_DATA.finditer(text))
    has_deltas = len(lines) > 1 or text.startswith("[")
    for line in lines if has_deltas else ():
        with suppress(ValueError, RecursionError):  # An event that is no JSON holds no delta.
            events[line.start()] = json.loads(line[2])
            for path, holder, name in _text_fields(events[line.start()], ""):
                fields[path].append((line.start(), holder, name))
    changed = set()
    for places in fields.values():
        pieces = _redact_pieces([holder[name] for _, holder, name in places])
        for (event, holder, name), piece in zip(places, pieces, strict=True):
            if holder[name] != piece:
                holder[name] = piece
                changed.add(event)

    def rewritten(line: re.Match[str]) -> str:
        return line[1] + json.dumps(events[line.start()]) if line.start() in changed else line[0]

    return _EVENT_DATA.sub(rewritten, text).encode(errors="surrogateescape")


def _text_fields(value: Any, path: str) -> Iterator[tuple[str, dict[str, Any], str]]:
    if isinstance(value, list):
        for each in value:
            yield from _text_fields(each, path)
    elif isinstance(value, dict):
        path += str(value.get("index", ""))
        for name, each in value.items():
            if isinstance(each, str):
                yield f"{path}.{name}", value, name
            else:
                yield from _text_fields(each, f"{path}.{name}")


def _redact_pieces(pieces: list[str]) -> list[str]:
    """Redacts the text that the pieces make up. The mark goes where the secret began."""
    spans = _spans(whole := "".join(pieces))
    if not spans:
        return pieces
    characters = list(whole)
    for start, end in spans:
        characters[start:end] = [REDACTED, *[""] * (end - start - 1)]
    redacted, position = [], 0
    for piece in pieces:
        redacted.append("".join(characters[position : position + len(piece)]))
        position += len(piece)
    return redacted


def words_of_error(error: BaseException) -> str:
    """What it says, fit to store: never blank, with no key and no lone surrogate."""
    return plain_text(redact(str(error) or type(error).__name__))
