"""100 viewers of one stream: how far the slowest is behind the teacher, at the worst moment."""

import re
import selectors
import socket
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from urllib.parse import urlsplit

from .product import PATIENCE
from .report import Line, repeat, seconds
from .streaming import WORDS, start_reply

VIEWERS, LIMIT = 100, 0.5

# Notes when each word was first painted. Every word before the newest has been painted too.
_NOTE_PAINTS = """() => {
    window.paints = [];
    const look = () => {
        const chat = document.querySelector("[data-testid=chat]");
        const texts = [...probe.lastTexts(chat)];
        const word = texts.map((node) => node.data.match(/w\\d{4}/g)).find(Boolean);
        if (word) probe.afterFrame((moment) => paints.push([Number(word.at(-1).slice(1)), moment]));
        requestAnimationFrame(look);
    };
    look();
}"""


def measure(bench):
    received, painted = zip(*bench.on_ours(_trials), strict=True)
    return [
        _line(f"Share live: the slowest of {VIEWERS} viewers, behind the teacher", received),
        _line("The same, as painted on a phone-sized page among them", painted),
    ]


def _line(work, lags):
    return Line(work, seconds(lags), target=f"≤ {LIMIT} s", met=max(lags) <= LIMIT)


def _trials(bench, product):
    def trial():
        with bench.tab(product) as teacher, bench.tab(product) as phone:
            teacher.open()
            link = _share(teacher.page)
            phone.page.set_viewport_size({"width": 390, "height": 800})
            phone.page.goto(link)
            heard = crowd.submit(_watch_as_crowd, link)
            teacher.page.get_by_text(f"Live · {VIEWERS + 1}").wait_for()
            for tab in (teacher, phone):
                tab.page.evaluate(_NOTE_PAINTS)
            start_reply(bench, teacher)
            viewers = heard.result(PATIENCE)
            for tab in (teacher, phone):
                tab.page.wait_for_function(f"paints.at(-1)?.[0] === {len(WORDS) - 1}")
                assert re.findall(r"w\d{4}", tab.chat_text()) == WORDS, "The text is not whole."
            lead, painted = (_moments(tab.page.evaluate("paints")) for tab in (teacher, phone))
            teacher.page.get_by_test_id("live-chip").click()
            teacher.page.get_by_test_id("live-stop").click()
            return max(_lag(lead, _moments(each)) for each in viewers), _lag(lead, painted)

    with product.serving(), ProcessPoolExecutor(1, get_context("spawn")) as crowd:
        return repeat(trial, most=2)


def _share(page):
    page.get_by_test_id("present").click()
    page.get_by_test_id("share-live").click()
    page.get_by_test_id("live-place").click()
    page.get_by_role("option", name="This computer only").click()
    page.get_by_test_id("live-start").click()
    link = page.get_by_test_id("live-link").text_content()
    page.get_by_test_id("dialog-close").click()
    page.get_by_test_id("leave-presenter").click()
    return link


def _watch_as_crowd(link):
    """Bare sockets, read later: a hundred phones would not take their time from our two cores."""
    place, last_word = urlsplit(link), WORDS[-1].encode()
    with selectors.DefaultSelector() as waiting:
        viewers = [[(b"", 0)] for _ in range(VIEWERS)]
        for pieces in viewers:
            connection = socket.create_connection((place.hostname, place.port))
            connection.sendall(f"GET {place.path}events HTTP/1.1\r\nHost: class\r\n\r\n".encode())
            waiting.register(connection, selectors.EVENT_READ, pieces)
        while waiting.get_map():
            for (connection, _, _, pieces), _ in waiting.select():
                pieces.append((connection.recv(1 << 20), time.time()))
                assert pieces[-1][0], "A viewer's stream ended before the last word."
                if last_word in pieces[-2][0][-len(last_word) :] + pieces[-1][0]:
                    waiting.unregister(connection)
                    connection.close()
    return [list(_arrivals(pieces)) for pieces in viewers]


def _arrivals(pieces):
    tail = b""
    for piece, moment in pieces:
        if words := re.findall(rb"w(\d{4})", tail + piece):
            yield int(max(words)), moment
        tail = (tail + piece)[-4:]


def _moments(arrivals):
    """For each word, when it was first there."""
    moments = []
    for newest, moment in arrivals:
        moments += [moment] * (newest + 1 - len(moments))
    return moments


def _lag(teacher, viewer):
    return max(theirs - ours for ours, theirs in zip(teacher, viewer, strict=True))
