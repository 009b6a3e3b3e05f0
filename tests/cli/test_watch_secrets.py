"""A watched program's secrets are in nothing that is kept, and its recording still replays."""

import sys

import pytest

from tests.support.provider import Reply, call
from tests.support.server import turnscope, write_files

IN_FILE, IN_HEADER, IN_BODY = (f"{each}7Zp" + "3xW9mK2vB8nL5tR1" for each in "abc")
PROGRAM = f"""
import openai

client = openai.OpenAI(
    api_key="anything",
    default_headers={{"X-Gateway": {IN_HEADER!r}}},
)
messages = [{{"role": "user", "content": "Show the settings."}}]

def ask():
    servers = {{"mcp_servers": [{{"authorization": {IN_BODY!r}}}]}}
    tools = [{{"type": "function", "function": {{"name": "cat"}}}}]
    reply = client.chat.completions.create(
        model="m", messages=messages, tools=tools, extra_body=servers
    )
    return reply.choices[0].message

asked = ask()
result = {{"role": "tool", "tool_call_id": asked.tool_calls[0].id, "content": open(".env").read()}}
messages += [asked.model_dump(exclude_none=True), result]
print(ask().content)
"""


def test_no_secret_is_kept_and_the_recording_replays(tmp_path, provider):
    settings = f"STRIPE_SECRET_KEY={IN_FILE}\nDB=postgres://u:tiger@db.test/shop\n"
    write_files(tmp_path, {"agent.py": PROGRAM, ".env": settings})
    provider.key = "anything"
    provider.queue(call("cat"), Reply("Is there anything else?"))

    def watch(*options):
        command = (sys.executable, "agent.py", "-H", "Authorization: Bearer zebra")
        env = {"OPENAI_BASE_URL": provider.env["LLM_BASE_URL"]}
        return turnscope("watch", "--no-page", *options, "--", *command, cwd=tmp_path, env=env)

    recorded, replayed = watch("-o", "run.json"), watch("--replay", "run.json")
    assert (recorded.returncode, replayed.returncode) == (0, 0), recorded.stderr + replayed.stderr
    assert replayed.stdout == "Is there anything else?\n"
    assert IN_FILE in str(provider.requests)
    files = [tmp_path / "run.json", *(tmp_path / ".turnscope").iterdir()]
    kept = b"".join(path.read_bytes() for path in files if path.is_file())
    secrets = (IN_FILE, IN_HEADER, IN_BODY, "tiger", "zebra")
    assert [each for each in secrets if each.encode() in kept] == []


LOADING = """
import os, sys, httpx, dotenv

dotenv.load_dotenv()
if sys.argv[1] == "asks":
    messages = [{"role": "user", "content": "Is " + os.environ["MAPS_KEY"] + " valid?"}]
    httpx.post(
        os.environ["OPENAI_BASE_URL"] + "/chat/completions",
        json={"model": "m", "messages": messages},
    )
os.environ["VAULT_SECRET"] = open("vault").read()
raise ValueError(os.environ["MAPS_KEY"] + " and " + os.environ["VAULT_SECRET"])
"""


@pytest.mark.parametrize("first", ["asks", "crashes"])
def test_a_secret_that_the_program_loads_itself_is_not_kept(tmp_path, provider, first):
    files = {"src/agent.py": LOADING, "src/.env": f"MAPS_KEY={IN_FILE}\n", "vault": IN_BODY}
    write_files(tmp_path, files)
    provider.queue(Reply("No."))
    command = ("watch", "--no-page", "-o", "run.json", "--", sys.executable, "src/agent.py", first)
    done = turnscope(*command, cwd=tmp_path, env={"OPENAI_BASE_URL": provider.env["LLM_BASE_URL"]})
    assert f"ValueError: {IN_FILE} and {IN_BODY}" in done.stderr
    kept = b"".join(
        (tmp_path / each).read_bytes() for each in ("run.json", ".turnscope/sessions.db")
    )
    assert b"ValueError: [redacted] and [redacted]" in kept
    assert [each for each in (IN_FILE, IN_BODY) if each.encode() in kept] == []
