"""Tells runs apart whose first messages come from one template, in which no question is known."""

import re

from webui.base.text import clip
from webui.log import Event
from webui.log.storage import SessionInfo, SessionKey, SessionStore
from webui.log.storage.catalog import TITLE_CHARS

_COMPARED_SESSIONS = 8
_FIRST_ENTRIES = 8
"""A session's first message is among so many of its entries."""
_LEAD_CHARS = TITLE_CHARS // 2
"""A title shows at most so many of the characters that come before the first difference."""
_SENTENCE_START = re.compile(r"(?<=[.!?:] )|(?<=[\n。！？：])")


async def tell_apart(store: SessionStore, key: SessionKey, message: str) -> None:
    """Titles the session by where its message departs from those of the latest others.

    The first run of a template has nothing to be compared with, so the second titles it too.
    """
    if len(message) <= TITLE_CHARS:
        return
    infos = await store.infos(key.app_name, key.user_id)
    latest = [each for each in infos if each.key == key or not each.parent_id]
    messages = [(each, await _first_message(store, each)) for each in latest[:_COMPARED_SESSIONS]]
    alike = [(info, text) for info, text in messages if _is_template(_shared_start(text, message))]
    if all(text == message for _, text in alike):
        return
    template = min((_shared_start(text, message) for _, text in alike), key=len)
    for info, text in alike:
        if not (info.renamed or info.parent_id):
            await store.rename(info.key, _title_after(template, text))


async def _first_message(store: SessionStore, info: SessionInfo) -> str:
    entries = await store.read(info.key, through=_FIRST_ENTRIES)
    messages = (each.text for each in entries if isinstance(each, Event) and each.author == "user")
    return next(filter(None, messages), "")


def _shared_start(one: str, other: str) -> str:
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return one[: next(differences, len(other))]


def _is_template(start: str) -> bool:
    """Two questions may begin alike by chance, but not for a whole sentence or a whole title."""
    return len(start) >= TITLE_CHARS or bool(_SENTENCE_START.search(start))


def _title_after(template: str, message: str) -> str:
    """The message from the sentence on in which it leaves the template."""
    lead = _SENTENCE_START.split(template)[-1]
    if len(lead) > _LEAD_CHARS:
        lead = "…" + lead[-_LEAD_CHARS:].split(" ", 1)[-1]
    rest = (lead + message.removeprefix(template)).strip().partition("\n")[0]
    return clip(" ".join(rest.split()), TITLE_CHARS)
