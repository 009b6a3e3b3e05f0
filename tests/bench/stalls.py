"""Large and awkward inputs: how long they hold up other requests, and what memory they take."""

import json
import random
import time
from contextlib import contextmanager

from tests.support.provider import Gate, Raw, Reply, error
from webui.base.limits import MAX_MESSAGE_CHARS

from .bystander import bystander
from .conversation import history, last_answer
from .product import Examples
from .report import Line, megabytes, seconds
from .tab import rest

LONGEST_STALL = 0.25
MOST_MEMORY = 5
"""Times the size of a source."""
NAMED_WITHIN = 15

_SESSIONS = "/apps/weather/users/user/sessions"
_TINY_CSV = {"name": "tiny.csv", "mimeType": "text/csv", "buffer": b"a,b\n1,2\n"}
_COMPACTING = """
from webui import App, EventsCompactionConfig
every_turn = EventsCompactionConfig(compaction_interval=1, overlap_size=0)
app = App(name="weather", root_agent=root_agent, events_compaction_config=every_turn)
"""


def measure(bench):
    for work in INPUTS:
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


def _memory(work, seen, size=None):
    line = Line(f"More memory for {work}", megabytes([seen.more_memory]))
    if size:
        line.ratio, line.target = f"{seen.more_memory / size:.1f}× its size", f"≤ {MOST_MEMORY}×"
        line.met = seen.more_memory <= MOST_MEMORY * size
    return line


def _floats(size):
    chance = random.Random(size)
    return [round(chance.uniform(1000, 9999), 3) for _ in range(size // len("1234.567,"))]


def _csv(size, heading=None):
    """With a heading, it is saved as Excel does on Chinese Windows."""

    def work(bench, product):
        numbers = list(map(str, _floats(size)))
        data = "\n".join(",".join(numbers[at : at + 8]) for at in range(0, len(numbers), 8))
        data = f"{heading}\n{data}".replace("\n", "\r\n") if heading else data
        (path := product.home / "table.csv").write_bytes(data.encode("gbk"))
        with _watched(bench, product, first_file=_TINY_CSV) as (tab, seen):
            bench.model.queue(f"The last value is {numbers[-1]}, and the sum is 123,456,789.")
            tab.page.get_by_test_id("attach-input").set_input_files(path)
            tab.send("What is the last value?")
            tab.page.get_by_test_id("verdict").wait_for()
            link = tab.page.url
        _expect_sent(bench, len(data) * 0.9)
        with _watched(bench, product, first_file=_TINY_CSV) as (tab, read):
            tab.page.goto(link)
            tab.page.get_by_test_id("verdict").wait_for()
        name = f"a {size // 10**6} MB numeric CSV" + " in GBK, with Chinese names" * bool(heading)
        return [
            _stall(f"sending {name}", seen),
            _stall("opening its session, up to the verdict", read),
            _memory("sending it", seen, len(data)),
            _memory("opening it", read, len(data)),
        ]

    return work


def _first_attachment(bench, product):
    """chardet's tables, which are loaded once, whatever the file's size."""
    with _watched(bench, product) as (tab, seen):
        bench.model.queue("The last value is 2.")
        tab.page.get_by_test_id("attach-input").set_input_files(_TINY_CSV)
        tab.send("What is the last value?")
        tab.page.get_by_test_id("verdict").wait_for()
    return [_memory("a server's first text attachment, of 8 bytes", seen)]


def _large_pdf(bench, product):
    (path := product.home / "scan.pdf").write_bytes(random.Random(0).randbytes(20 * 10**6))
    with _watched(bench, product) as (tab, seen):
        bench.model.queue("It has 42 pages.")
        tab.page.get_by_test_id("attach-input").set_input_files(path)
        tab.send("How long is it?")
        tab.page.get_by_test_id("verdict").wait_for()
    _expect_sent(bench, path.stat().st_size)
    return [_stall("sending a 20 MB PDF", seen)]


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


def _results_of_floats(bench, product):
    events = history(40)
    for number, event in enumerate(events[2::4]):
        result = event["content"]["parts"][0]["functionResponse"]["response"]
        result["readings"] = _floats(170_000 + number)
    with product.serving():
        product.post(_SESSIONS, {"sessionId": "floats", "events": events})
    with _watched(bench, product) as (tab, seen):
        tab.open("floats", until=last_answer(40))
        tab.page.get_by_test_id("verdict").last.wait_for()
    return [_stall("opening ten 190 KB results of floats", seen)]


def _long_session(bench, product):
    with product.serving():
        session = product.new_session(50_000)
    with _watched(bench, product) as (tab, seen):
        tab.open(session, until=last_answer(50_000))
        tab.page.get_by_test_id("reading").wait_for(state="detached")
    return [_stall("opening 50,000 events", seen)]


def _moved_session(bench, product):
    with product.serving():
        session = product.new_session(50_000)
    with _watched(bench, product) as (_, exporting):
        exported = product.get(f"/ui/library/export?app=weather&user=user&session={session}")
    (path := product.home / "session.json").write_text(exported, encoding="utf-8")
    with _watched(bench, product) as (tab, importing):
        tab.page.get_by_test_id("session-import").click()
        tab.page.locator(".library-upload input").set_input_files(path)
        tab.page.get_by_test_id("verdict").last.wait_for()
    return [_stall("exporting them", exporting), _stall("importing them", importing)]


def _answered(bench, product, reply, *, until="verdict"):
    with _watched(bench, product) as (tab, seen):
        bench.model.queue(reply)
        tab.send("Go on.")
        tab.page.get_by_test_id(until).first.wait_for()
    return seen


def _blank_code(bench, product):
    seen = _answered(bench, product, Reply(["```c\nint a;", "\n" * 6000, "int b;\n```"]))
    return [_stall("a C fence with 6,000 blank lines", seen)]


def _hex_to_the_demo(bench, product):
    examples = Examples(product.python, product.home / "examples", bench.model)
    with _watched(bench, examples) as (tab, seen):
        tab.send(random.Random(0).randbytes(10_000).hex())
        tab.page.get_by_test_id("verdict").wait_for()
    return [_stall("20,000 hex characters to `notebook`", seen)]


def _large_state(bench, product):
    rows = [{"id": n, "name": f"item {n}", "price": n / 4} for n in range(190_000)]
    with _watched(bench, product) as (_, seen):
        stored = product.post(f"{_SESSIONS}/large", {"rows": rows})
    assert json.loads(stored)["state"] == {"rows": rows}
    return [_stall("a 10 MB `state` through the API", seen)]


def _many_chunks(bench, product):
    chunks = ["word\n\n" if number % 100 == 99 else "word " for number in range(50_000)]
    seen = _answered(bench, product, Reply(chunks))
    return [_stall("50,000 stream chunks", seen), _memory("50,000 stream chunks", seen)]


def _endless_line(bench, product):
    seen = _answered(bench, product, Raw(b"data: " + b"x" * 200 * 10**6), until="error")
    return [_stall("a 200 MB stream line", seen), _memory("that line, until it is refused", seen)]


def _long_error(bench, product):
    seen = _answered(bench, product, error(400, "model " * 170_000), until="error")
    return [_stall("a provider's error of 1 MB", seen)]


def _empty_chunks(bench, product):
    product.env |= {"LLM_TIMEOUT": "3", "LLM_MAX_RETRIES": "0"}
    seen = _answered(bench, product, Reply([""] * 10**6, delay=0.002), until="error")
    return [_stall("a stream of empty chunks, until it times out", seen)]


def _blocked_import(bench, product):
    (folder := product.app.with_name("whirl")).mkdir()
    (folder / "agent.py").write_text("import time\ntime.sleep(3600)\n", encoding="utf-8")
    with _watched(bench, product) as (_, seen):
        began = time.perf_counter()
        assert "agent.py, line 2" in product.get("/list-apps?detailed=true")
        took = time.perf_counter() - began
    named = Line("Until its line is named", seconds([took]), target=f"≤ {NAMED_WITHIN} s")
    named.met = took <= NAMED_WITHIN
    return [_stall("an app that blocks at import", seen), named]


def _slow_summary(bench, product):
    with (product.app / "agent.py").open("a", encoding="utf-8") as source:
        source.write(_COMPACTING)
    bench.model.respond = lambda _: "A summary."
    with _watched(bench, product) as (tab, seen):
        bench.model.queue("Many words. " * 100, Reply("A summary.", gate=Gate(after=0)))
        tab.send("Go on.")
        tab.page.get_by_test_id("summarising").wait_for()
        tab.page.get_by_test_id("stop").click()
        tab.page.get_by_test_id("send").wait_for()
    return [_stall("a summary that never comes", seen)]


def _silent_endpoint(bench, product):
    with _watched(bench, product) as (tab, seen):
        bench.model.queue(Reply("Hello.", gate=(silence := Gate(after=0))))
        for control in ("model-picker", "connect-model", "model-test"):
            tab.page.get_by_test_id(control).click()
        silence.reached.wait()
        tab.page.get_by_test_id("model-stop").click()
        tab.page.get_by_test_id("model-waiting").wait_for(state="hidden")
    return [_stall("Test connection to a silent endpoint", seen)]


INPUTS = [
    _csv(2 * 10**6),
    _csv(20 * 10**6),
    _csv(20 * 10**6, heading="日期,城市,商品,数量,单价,金额,库存,备注"),
    _first_attachment,
    _large_pdf,
    _longest_message,
    _results_of_floats,
    _long_session,
    _moved_session,
    _blank_code,
    _hex_to_the_demo,
    _large_state,
    _many_chunks,
    _endless_line,
    _long_error,
    _empty_chunks,
    _blocked_import,
    _slow_summary,
    _silent_endpoint,
]
