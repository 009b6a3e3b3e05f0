"""How long inputs near the limits hold up other requests, and what memory they take."""

import asyncio
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.support.provider import Reply
from webui.base.limits import MAX_MESSAGE_CHARS
from webui.log.storage import SessionDump, SessionKey, SessionStore
from webui.log.storage.database import FileDatabase
from webui.sources.imports.adk_log import adk_log

from .bystander import bystander
from .conversation import history, last_answer
from .report import Line, megabytes, seconds
from .tab import rest

LONGEST_STALL = 1
"""An input near a limit may hold up other requests for this many seconds."""
MOST_MEMORY = 10
"""It may take this many times its size in memory."""

_TINY_CSV = {"name": "tiny.csv", "mimeType": "text/csv", "buffer": b"a,b\n1,2\n"}


def measure(bench):
    for work in (_large_csv, _longest_message, _long_session, _many_chunks):
        yield from bench.on_ours(work)


@contextmanager
def _watched(bench, product, *, first_file=None):
    """A tab on a server that has answered once, so that loading its libraries does not count."""
    with product.serving(), bench.tab(product) as tab:
        bench.model.queue("Hello, 42 times.")
        tab.open()
        if first_file:
            tab.page.get_by_test_id("attach-input").set_input_files(first_file)
        tab.send("Hello")
        tab.page.get_by_test_id("verdict").wait_for()
        tab.open()
        rest()
        with bystander(product) as seen:
            yield tab, seen
            rest()


def _expect_sent(bench, least_bytes):
    """An input that was refused would keep every target."""
    assert int(bench.model.received[-1].headers["content-length"]) >= least_bytes


def _stall(work, seen):
    met = seen.longest_wait <= LONGEST_STALL
    shown, target = seconds([seen.longest_wait]), f"≤ {LONGEST_STALL} s"
    return Line(f"Longest wait beside {work}", shown, target=target, met=met)


def _memory(work, seen, size):
    ratio, target = f"{seen.more_memory / size:.1f}× its size", f"≤ {MOST_MEMORY}×"
    met = seen.more_memory <= MOST_MEMORY * size
    return Line(f"More memory for {work}", megabytes([seen.more_memory]), "", ratio, target, met)


def _large_csv(bench, product):
    """The file is saved as Excel does on Chinese Windows."""
    chance = random.Random(0)
    rows = [[f"{chance.uniform(1000, 9999):.3f}" for _ in range(8)] for _ in range(273_000)]
    lines = ["日期,城市,商品,数量,单价,金额,库存,备注", *map(",".join, rows)]
    size = (path := product.home / "table.csv").write_bytes("\r\n".join(lines).encode("gbk"))
    with _watched(bench, product, first_file=_TINY_CSV) as (tab, seen):
        bench.model.queue(f"The last value is {rows[-1][-1]}, and the sum is 123,456,789.")
        tab.page.get_by_test_id("attach-input").set_input_files(path)
        tab.send("What is the last value?")
        tab.page.get_by_test_id("encoding-accept").click()
        tab.page.get_by_test_id("verdict").wait_for()
    _expect_sent(bench, size * 0.9)
    return [_stall("sending a 20 MB CSV", seen), _memory("that file", seen, size)]


def _longest_message(bench, product):
    line = "12:00:01 INFO served 12345 bytes\n"
    with _watched(bench, product) as (tab, seen):
        bench.model.queue("It served 12345 bytes.")
        composer = tab.page.get_by_test_id("composer")
        paste = "(box, text) => { box.hidden = true; box.value = text }"  # Laying it out is slow.
        composer.evaluate(paste, line * (MAX_MESSAGE_CHARS // len(line)))
        tab.page.get_by_test_id("send").click()
        tab.page.get_by_test_id("verdict").wait_for()
    _expect_sent(bench, MAX_MESSAGE_CHARS)
    return [_stall("a message of 8 million characters", seen)]


def _long_session(bench, product):
    async def fill():  # The HTTP API would take a minute, with a transaction for each event.
        store = SessionStore(FileDatabase(product.app / product.database))
        dump = SessionDump(id="long", app_name="", user_id="", log=adk_log(history(50_000), {}))
        await store.restore(SessionKey(product.name, "user", "long"), dump)
        await store.close()

    with ThreadPoolExecutor() as pool:  # Playwright has this thread's event loop.
        pool.submit(asyncio.run, fill()).result()
    with _watched(bench, product) as (tab, seen):
        tab.open("long", until=last_answer(50_000))
        tab.page.get_by_test_id("reading").wait_for(state="detached")
    return [_stall("opening 50,000 events", seen)]


def _many_chunks(bench, product):
    chunks = ["word\n\n" if number % 100 == 99 else "word " for number in range(50_000)]
    with _watched(bench, product) as (tab, seen):
        bench.model.queue(Reply(chunks))
        tab.send("Go on.")
        tab.page.get_by_test_id("verdict").wait_for()
    return [_stall("a reply of 50,000 chunks", seen)]
