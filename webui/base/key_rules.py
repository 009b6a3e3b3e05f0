"""Decides what is a secret, by the name that a value is given or by the value's own form."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any
from urllib.parse import unquote

SHORTEST_SECRET = 8
"""A shorter value, such as `ollama`, is too likely to stand in ordinary text."""

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SECRET_WORD = re.compile(
    r"(?:api|access|secret|private|app)?keys?|.*(?:token|secret|password|passwd)s?"
    r"|pass|passphrase|pwd|pat|credentials?|auth|authorization|bearer|cookie|sig|signature"
)
_HARMLESS_BEFORE = re.compile(
    r"cache|sort|partition|primary|foreign|object|project|public|publishable|idempotency|websocket"
    r"|max|stop|eos|bos|pad|page|next"
)
"""These words, just before `key` or `token`, name something that is no secret."""
_HARMLESS_LAST = re.compile(
    r"file|path|dir|sock|url|uri|endpoint|host|domain|region|name|user|username|email|id|type"
    r"|mode|method|header|prefix|version|model|limit|scopes?"
)
"""A name that ends in one of these words describes a secret, as `TOKEN_URL` does."""
_IDENTIFIER_WORD = re.compile(
    r"id|traceparent|tracestate|trace|baggage|idempotency|request|session|conversation|user|agent"
    r"|host|origin|referer|content|accept|etag|match|digest|sha|version|beta|model|metadata"
    r"|after|before|cursor|page|organization|project|websocket"
)
"""Headers and parameters with these words hold values that look random and are no secrets."""

_ONE_WORD = r"(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14})"
_PLAIN = re.compile(
    rf"{_ONE_WORD}(?:[ _.-]{_ONE_WORD})?|[\d.,:-]+|(.)\1*+|.*\.(?:json|pem|txt|ya?ml)"
)
_RANDOM = re.compile(r"[\w.:=+/~-]{16,}", re.ASCII)
_LETTERS_AND_DIGITS = re.compile(r"[A-Za-z0-9]{10,}")
_URL = re.compile(r"://(?:([^\s/?#:]*)(?::([^\s/]*))?@)?[^\s/?#]*([^\s?#'\"]*)(?:\?([^\s#'\"]*))?")
_PAIR = re.compile(r"(?<![\w.-])([\w.-]+)=([^\s;&]+)")
_ALWAYS_SECRET = re.compile(r"(?i)(?:key|token|secret|password|passwd|authorization)$")
_GIVEN_IN_COMMAND = (
    re.compile(r"""(?<![\w.-])([\w.-]++)=(?=["']?([^\s&"']+))"""),
    re.compile(r"""(?<!\S)(--[\w-]++) +(?=["']?([^\s"']+))"""),
    re.compile(
        r"""(?:^|(?<=["'=]))([\w-]++)["']?: *["']?(?:(?i:bearer|basic|token) )?([^\s"']+)"""
    ),
)
"""A name and its value: in a variable or a query, after a flag, and in a header or in JSON."""
_CONVERSATION = frozenset(
    {"messages", "input", "contents", "arguments", "properties", "schema", "input_schema"}
)
"""These fields of a request hold what was said and schemas, where `key` is an ordinary word."""


def _form(prefix: str, rest: str) -> re.Pattern[str]:
    """The pattern opens with a literal, since `re` finds that many times faster than a class."""
    starts_word = rf"(?:(?<![\w+-]{prefix})|(?<=\\[nrt]{prefix}))"
    return re.compile(rf"{prefix}{starts_word}{rest}(?![\w-])", re.ASCII)


FORMS = (
    _form("sk", r"(?:-|_live_|_test_)(?=[\w-]{0,200}?[A-Za-z0-9]{16})[\w-]{20,}"),  # OpenAI, Stripe
    _form("rk_live_", r"\w{20,}"),  # Stripe
    _form("whsec_", r"\w{24,}"),  # Stripe
    _form("gh", r"[pousr]_[A-Za-z0-9]{30,}"),  # GitHub
    _form("github_pat_", r"\w{40,}"),
    _form("glpat-", r"[\w-]{20,}"),  # GitLab
    _form("A", r"(?:[KS]IA[A-Z0-9]{16}|Iza[\w-]{35})"),  # AWS, Google
    _form(r"ya29\.", r"[\w-]{30,}"),  # Google
    _form("LTAI", r"[A-Za-z0-9]{12,20}"),  # Alibaba Cloud
    _form("x", r"(?:ox[abeprs]-\d[\w-]{10,}|ai-[A-Za-z0-9]{40,})"),  # Slack, xAI
    _form("hf_", r"[A-Za-z0-9]{30,}"),  # Hugging Face
    _form("gsk_", r"[A-Za-z0-9]{40,}"),  # Groq
    _form("npm_", r"[A-Za-z0-9]{36}"),
    _form("tvly-", r"[\w-]{24,}"),  # Tavily
    _form("eyJ", r"[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{16,}"),  # A JSON Web Token
    re.compile(r"PRIVATE KEY-----(?P<secret>(?:[A-Za-z0-9+/=\s]|\\+[nr]){40,}+)"),
    re.compile(  # A line of a `.env` file that this process has not read
        r"=(?:(?<=API_KEY=)|(?<=SECRET_KEY=)|(?<=ACCESS_KEY=)|(?<=TOKEN=)|(?<=SECRET=)"
        r"|(?<=PASSWORD=))(?:\\*+[\"'])?(?=[\w-]{0,40}?[A-Za-z0-9]{12})(?=[\w-]{0,60}?\d)"
        r"(?P<secret>[\w+/.-]{16,}+)",
        re.ASCII,
    ),
    re.compile(r"://[\w.%+-]*:(?P<secret>(?![$%{<\[])[^\s/@\"\\]{1,200})@(?=[\w\[])", re.ASCII),
)
"""The forms of well-known keys. Where only a part is secret, that is the group `secret`."""


def is_plain(value: str) -> bool:
    """Whether ordinary text may hold the value, as it may `anything`, `no-key`, 42 or `a.pem`."""
    return len(value) < SHORTEST_SECRET or bool(_PLAIN.fullmatch(value))


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(maxsize=1024)
def is_secret_name(name: str) -> bool:
    """Whether a variable, header, flag or field of this name holds a secret."""
    words = _words(name)
    if not words or name == "PWD" or _HARMLESS_LAST.fullmatch(words[-1]):
        return False
    return any(
        _SECRET_WORD.fullmatch(word) and not _HARMLESS_BEFORE.fullmatch(before)
        for before, word in pairwise(["", *words])
    )


def _looks_random(value: str) -> bool:
    runs = _LETTERS_AND_DIGITS.findall(value) if _RANDOM.fullmatch(value) else ()
    return any(not (run.isalpha() or run.isdigit()) for run in runs)


def secrets_in_setting(name: str, value: str) -> Iterator[str]:
    """The secrets in a variable or a field, which may be a URL or a connection string."""
    if "://" in value:
        yield from secrets_in_urls(value)
    elif is_secret_name(name):
        yield value
        yield from filter(_looks_random, re.split(r"[\s,;]+", value))  # A list, or `Bearer KEY`.
    for inner_name, inner_value in _PAIR.findall(value):
        if is_secret_name(inner_name):
            yield inner_value


def secrets_in_header(name: str, value: str) -> Iterator[str]:
    """The secrets in a header or a query parameter, whose name a gateway chooses freely."""
    scheme, _, last = value.strip().rpartition(" ")
    is_declared = is_secret_name(name) or scheme.lower() in ("bearer", "basic")
    is_identifier = any(map(_IDENTIFIER_WORD.fullmatch, _words(name)))
    if name.lower() == "cookie":
        yield from filter(_looks_random, (each for _, each in _PAIR.findall(value)))
    elif is_declared or (_looks_random(last) and not is_identifier):
        yield last


def secrets_in_urls(text: str) -> Iterator[str]:
    for user, password, path, query in _URL.findall(text):
        yield from (password, unquote(password))
        if _looks_random(user):
            yield user
        for before, segment in pairwise(path.split("/")):
            # What follows a plural, as in `/responses/resp_123`, is an id.
            if _looks_random(segment) and (is_secret_name(before) or not before.endswith("s")):
                yield segment
        for name, value in _PAIR.findall(query):
            yield from secrets_in_header(name, value)
            yield from secrets_in_header(name, unquote(value))


def secrets_in_body(value: Any, name: str = "") -> Iterator[str]:
    """The secrets among a request's options, such as those for a hosted MCP server."""
    if isinstance(value, str):
        if name not in ("system", "instructions", "description", "prompt"):
            yield from secrets_in_setting(name, value)
    elif isinstance(value, list):
        for each in value:
            yield from secrets_in_body(each, name)
    elif isinstance(value, dict):
        for field, each in value.items():
            if name.lower().endswith("headers") and isinstance(each, str):
                yield from secrets_in_header(field, each)
            elif field not in _CONVERSATION:
                yield from secrets_in_body(each, field)


def secrets_in_argument(argument: str, before: str) -> Iterator[tuple[int, int]]:
    """Where an argument of a command holds secrets. It may be a whole line for a shell.

    A command is short and is no prose, so even a plain word counts if it is given as a key.
    """
    if before.startswith("-") and "=" not in before and _is_given_as_secret(before, argument):
        yield 0, len(argument)
    if before in ("-u", "--user") and (login := re.fullmatch(r"[\w.@-]+:(\D.*)", argument)):
        yield login.span(1)
    for form in _GIVEN_IN_COMMAND:
        for given in form.finditer(argument):
            if _is_given_as_secret(given[1], given[2]):
                yield given.span(2)
    for lead, password in passwords_in_urls(argument):
        start = argument.index(f"{lead}{password}@") + len(lead)
        yield start, start + len(password)
    if argument.startswith("sk-") and not is_plain(argument):
        yield 0, len(argument)
    for secret in filter(_looks_random, secrets_in_urls(argument)):
        if (start := argument.find(secret)) >= 0:
            yield start, start + len(secret)


def _is_given_as_secret(name: str, value: str) -> bool:
    if not is_secret_name(name) or name.startswith("--no-") or value.startswith(("--", "$", "{m")):
        return False
    return not is_plain(value) or bool(_ALWAYS_SECRET.search(name))


def passwords_in_urls(text: str) -> Iterator[tuple[str, str]]:
    """Each password, after the text that leads up to it."""
    return ((f"://{user}:", password) for user, password, _, _ in _URL.findall(text) if password)
