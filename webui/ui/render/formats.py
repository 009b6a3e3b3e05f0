"""How numbers and values are written."""

import json
import re
from collections.abc import Mapping
from datetime import date
from typing import Any
from urllib.parse import urlsplit

from webui.base.plain import json_opening, spelt_out
from webui.base.text import clip
from webui.insights.digest import local_time


def seconds(duration: float | None) -> str:
    if duration is None:
        return ""
    return f"{duration * 1000:.0f} ms" if duration < 0.0995 else f"{duration:.1f} s"


def moment(timestamp: float) -> str:
    """As short as its distance from today allows."""
    then, today = local_time(timestamp), date.today()
    if then.year != today.year:
        return f"{then:%Y-%m-%d}"
    return f"{then:%H:%M}" if then.date() == today else f"{then:%m-%d %H:%M}"


def number(value: float) -> str:
    return f"{value:,.0f}"


def compact(value: float) -> str:
    if value < 1000:
        return number(value)
    return f"{value / 1000:.1f}k" if value < 999_950 else f"{value / 1_000_000:.1f}M"


def percent(share: float) -> str:
    return f"{share:.0%}"


def pretty(value: Any, length: int | None = None) -> str:
    if length:
        return clip(json_opening(value, length, indent=2), length)
    return json.dumps(value, ensure_ascii=False, indent=2, default=str)


def inline(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def without_gaps(text: str) -> str:
    """The text with at most one blank line in a row."""
    return re.sub(r"\n{3,}", "\n\n", text)


def endpoint(url: str) -> str:
    """The end of an API's address, such as `embeddings`, which says what a call is for."""
    return urlsplit(url).path.rstrip("/").rpartition("/")[2] or url


def signature(name: str, args: Mapping[str, Any]) -> str:
    """A call as one would write it. A lone argument needs no name.

    Users approve calls by this text, so no character in it may hide or reorder the others.
    """
    values = {key: json.dumps(each, ensure_ascii=False, default=str) for key, each in args.items()}
    listed = values.values() if len(values) == 1 else (f"{k}={v}" for k, v in values.items())
    return spelt_out(f"{name}({', '.join(listed)})")
