"""Text in mid-stream, and how the page catches up with it."""

from tests.support.expecting import expect
from tests.support.provider import Gate, Reply

NOTE_STREAMS = """() => {
    window.streamed = "";
    new MutationObserver(() => {
        const stream = document.querySelector("[data-testid=streaming] .prose");
        if (stream) window.streamed = stream.textContent.trim();
    }).observe(document.body, { childList: true, subtree: true });
}"""


async def test_the_welcome_gives_way_and_the_rest_of_the_page_follows_the_chat(tab, shop):
    gate = Gate(after=1)
    shop.provider.queue(Reply(["Good", " morning."], gate=gate))
    await tab.open(shop, app="shop")
    await expect(tab.get("welcome")).to_be_visible()
    await tab.send("Hello there", wait=False)
    await expect(tab.get("streaming")).to_contain_text("Good")
    await expect(tab.get("welcome")).to_be_hidden()
    await expect(tab.get("timeline")).to_contain_text("Hello there")
    await expect(tab.get("sessions")).to_contain_text("Hello there")
    gate.open()
    await tab.turn_ended()
    await tab.get("new-session").click()
    await expect(tab.get("welcome")).to_be_visible()


async def test_a_stream_is_whole_before_the_stored_reply_takes_its_place(tab, shop):
    gate = Gate(after=1)
    words = [f"word{number}" for number in range(200)]
    shop.provider.queue(Reply(" ".join(words), gate=gate))
    await tab.open(shop, app="shop")
    await tab.page.evaluate(NOTE_STREAMS)
    await tab.send("Count", wait=False)
    await expect(tab.get("streaming")).to_contain_text("word0")
    gate.open()
    await tab.turn_ended()
    assert await tab.page.evaluate("streamed") == " ".join(words)
    await expect(tab.get("reply")).to_have_text(" ".join(words))
    await expect(tab.get("streaming")).to_have_count(0)
