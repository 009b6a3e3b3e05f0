"""What a live link hides, and what its viewers are sent."""

import json
import re
from pathlib import PurePosixPath, PureWindowsPath

import pytest

from webui.base.paths import STATIC_DIR
from webui.log import Event, Retry, TurnEnded, TurnStarted
from webui.log.content import Content
from webui.ui.core.feed import Feed
from webui.ui.features.live.audience import Audience
from webui.ui.features.live.censor import Censor
from webui.ui.features.live.mirror import Mirror
from webui.ui.features.live.screen import Screen

CENSOR = Censor([PurePosixPath("/data disk/li ming"), PureWindowsPath(r"D:\My Apps\shop")])
TRACE = 'Traceback (most recent call last):\n  File "a.py", line 3, in f\n    secret()\nKeyError: 1'


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("No such file: '/home/ada/my notes.txt'.", "No such file: ''."),
        ("找不到/Users/李明/成绩.csv，请重试", "找不到，请重试"),
        (r"Saved C:\Users\ada\a.txt today", "Saved today"),
        (r'{"path": "C:\\Users\\Li Ming\\a.txt"}', '{"path": ""}'),
        (r"In D:\\My Apps\\shop\\a.py now", "In now"),
        ("In /data disk/li ming/a.py now", "In now"),
        (r"one\n/etc/hosts", r"one\n"),
        ("path:/tmp/a and file:///tmp/a and ~/a", "path: and and"),
        (TRACE, "KeyError: 1"),
        (json.dumps(TRACE), r'" \nKeyError: 1"'),
    ],
)
def test_paths_and_tracebacks_become_as_many_dots(text, left):
    hidden = CENSOR.text(text)
    assert len(hidden) == len(text)
    assert (
        " ".join(hidden.replace("•", "").split()).replace("' '", "''").replace(': " "', ': ""')
        == left
    )


@pytest.mark.parametrize(
    "text", ["12/03/2026, 5 km/h and/or 3/4", "https://example.org/home/page", "GET /v1/models"]
)
def test_other_slashes_stay(text):
    assert CENSOR.text(text) == text


def test_a_providers_words_name_neither_it_nor_the_account():
    said = "Limit reached for org-Ab12cd at https://llm.example/v1 (10.0.0.7:8080), key sk-ab***yz"
    retry = Retry(cause="rate_limit", message=said, attempt=1, max_attempts=3, wait=1)
    assert CENSOR.copy(retry).message == "Limit reached for ••• at ••• (•••), key •••"
    assert retry.message == said


async def test_a_viewer_who_falls_far_behind_gets_the_whole_screen():
    audience = Audience()
    audience.tell({"n": 0}, {"whole": 0})
    viewer = audience.follow()

    async def hears():
        return [json.loads(each) for each in re.findall(rb"data: (.*)", await anext(viewer))]

    assert await hears() == [{"whole": 0}]
    for n in (1, 2):
        audience.tell({"n": n}, {"whole": n})
    assert await hears() == [{"n": 1}, {"n": 2}]
    for n in range(3, 100):
        audience.tell({"n": n}, {"whole": n})
    assert await hears() == [{"whole": 99}]
    audience.dismiss()
    assert await hears() == [{"ended": True}]


def test_the_page_hands_the_browser_no_address_from_the_root():
    """It would lose a proxy's prefix. Only a route's own declaration may begin with a slash."""
    rooted = re.compile(r"""["'`]/(ui/|apps/|\?)|(href|src)=\\?["']/|location\.origin""")
    declares = re.compile(r"router\.\w+\(")
    sources = [
        *(path for kind in ("*.js", "*.html") for path in STATIC_DIR.rglob(kind)),
        *(STATIC_DIR.parent / "webui" / "ui").rglob("*.py"),
    ]
    lines = [line for path in sources for line in path.read_text(encoding="utf-8").splitlines()]
    assert [line for line in lines if rooted.search(line) and not declares.search(line)] == []


async def test_a_new_turn_of_a_long_session_sends_only_its_own_rows():
    def add_turn(number):
        said = Event(author="user", content=Content.from_text(f"Question {number}"))
        said.turnscope.seq = 3 * number - 1
        feed.view.add(TurnStarted(seq=3 * number - 2, number=number))
        feed.view.add(said)
        feed.view.add(TurnEnded(seq=3 * number, outcome="stopped"))

    async def chat_news(position=None):
        await mirror.catch_up(feed, position)
        return screen.update(mirror)["lists"]["chat"]

    feed, mirror, screen = Feed(), Mirror(CENSOR), Screen("en")
    for number in range(1, 301):
        add_turn(number)
    assert list((await chat_news())["rows"]) == list(range(400, 600))
    assert screen.whole()["slots"]["chat-earlier"] == "400 earlier rows are not shown."
    add_turn(301)
    assert list((await chat_news())["rows"]) == [600, 601]
    assert list((await chat_news(position=2))["rows"]) == [0]
    assert re.findall(r"Question \d+", str(screen.whole()["lists"]["chat"])) == ["Question 1"]
