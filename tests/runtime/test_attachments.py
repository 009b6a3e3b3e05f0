"""However a text file was saved, the model, the instruction and the verdict read the same text."""

import pytest

from tests.support.chat import Chat
from tests.support.provider import call
from webui.insights.verdicts import last_verdict
from webui.runtime.agents import LlmAgent
from webui.runtime.errors import TurnscopeError
from webui.runtime.types import Blob, Content, Part

CSV = "商品,价格\n" + "".join(f"item{n},{n}.5\n" for n in range(300)) + "合计,4817\n"
DOUBTFUL = ("цена\n" + "".join(f"item{n},{n}.5\n" for n in range(300))).encode("cp1251")


def saved(encoding):
    data = CSV.replace("\n", "\r\n").encode(encoding)
    mime_type = "application/vnd.ms-excel" + "; charset=GBK" * (encoding == "gbk")
    return Part(inline_data=Blob(data=data, mime_type=mime_type))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
async def test_a_csv_as_excel_saves_it(provider, encoding):
    def stock():
        return "In stock."

    async def keep(callback_context):
        await callback_context.save_artifact("a.csv", saved(encoding))

    agent = LlmAgent(
        name="a", instruction="{artifact.a.csv}", before_agent_callback=keep, tools=[stock]
    )
    chat = Chat(agent)
    provider.queue(call("stock"), "The total is 4817.")
    await chat.run(new_message=Content(role="user", parts=[Part(text="Total?"), saved(encoding)]))
    system, user = provider.requests[0]["messages"]
    assert system["content"].startswith(CSV) and user["content"].endswith(CSV)
    [figure] = last_verdict((await chat.session()).log).figures
    assert figure.source.kind == "user"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
async def test_a_large_file_is_sent_and_stored_whole(provider, encoding):
    text = CSV + '茶,"1\\2"\n' * 250_000
    file = Blob(data=text.replace("\n", "\r\n").encode(encoding), mime_type="text/csv")
    chat = Chat(LlmAgent(name="a"))
    provider.queue("Read.", "Yes.")
    await chat.run(new_message=Content(role="user", parts=[Part(inline_data=file)]))
    await chat.say("All of it?")
    assert provider.requests[1]["messages"][1]["content"] == [
        {"type": "text", "text": each} for each in ("[Attached: text/csv]", text)
    ]
    assert "transfer-encoding" not in provider.received[1].headers
    session = await chat.session()
    place = {"app_name": session.app_name, "user_id": session.user_id, "session_id": session.id}
    sessions = chat.runner.session_service
    stored = [await sessions.get_request(**place, seq=each.seq) for each in session.events[1::2]]
    assert stored == provider.requests


@pytest.mark.parametrize("text", ["café", "цена,1", "\x1b[31m错\x01", '<meta charset="gbk">你', ""])
def test_utf8_is_never_taken_for_something_else(text):
    assert Blob(data=text.encode(), mime_type="text/plain").as_text() == text


def test_a_code_page_is_read_only_when_it_is_clear():
    def read(text):
        return Blob(data=text.encode("gbk"), mime_type="text/csv").as_text()

    assert read("最后一班渡轮几点开") == "最后一班渡轮几点开"
    assert read(CSV) is None  # So few characters fit Big5 as well.
    assert Blob(data=DOUBTFUL, mime_type="text/plain").as_text() is None


async def test_each_turn_says_that_an_earlier_text_file_is_withheld(provider):
    chat = Chat(LlmAgent(name="a"))
    provider.queue("One.", "Two.")
    file = Part(inline_data=Blob(data=DOUBTFUL, mime_type="text/plain", display_name="a.csv"))
    await chat.run(new_message=Content(role="user", parts=[file]))
    await chat.say("And now?")
    log = (await chat.session()).log
    told = [each for each in log if getattr(each, "code", "") == "attachment_not_sent"]
    assert ["a.csv was not sent" in each.message for each in told] == [True, True]


async def test_a_picture_in_an_instruction_is_named():
    async def keep(callback_context):
        picture = Part.from_bytes(data=b"png", mime_type="image/png")
        await callback_context.save_artifact("a.png", picture)

    agent = LlmAgent(name="a", instruction="{artifact.a.png}", before_agent_callback=keep)
    with pytest.raises(TurnscopeError, match=r"uses a\.png, which is not text"):
        await Chat(agent).say("Go")
