"""What counts as a secret, and what must stay as it is."""

import json
import os

import pytest

from webui.base.keys import (
    redact,
    redact_bytes,
    redact_stream,
    remember_key,
    remember_keys,
    remember_request,
)
from webui.hosting.settings.env_file import remember_env_keys
from webui.sources.watch.commands import Command

SECRET = "q7Zp" + "3xW9mK2vB8nL5tR1"
RANDOM = SECRET + SECRET[::-1]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("STRIPE_SECRET_KEY", SECRET),
        ("AWS_SECRET_ACCESS_KEY", SECRET),
        ("SECRET_KEY_BASE", SECRET),
        ("PGPASSWORD", SECRET),
        ("smtp_pass", SECRET),
        ("API_KEYS", f"{SECRET},{SECRET[::-1]}"),
        ("DATABASE_URL", f"postgres://ann:{SECRET}@db.test/shop"),
        ("CACHE", f"redis://:{SECRET}@db.test"),
        ("SENTRY_DSN", f"https://{SECRET}@errors.test/1"),
        ("WEBHOOK", f"https://chat.test/send?access_token={SECRET}"),
        ("SQL", f"Server=db.test;Password={SECRET};"),
    ],
    ids=lambda _: "",  # pytest puts the id in a variable, from which the secret would be learned.
)
def test_a_secret_in_a_variable_is_hidden(name, value):
    assert SECRET in redact(f"refused {SECRET}.")
    remember_keys({name: value})
    assert redact(f"refused {SECRET}.") == "refused [redacted]."


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("LLM_API_KEY", each) for each in ("anything", "not-needed", "Placeholder", "12345678")),
        ("PWD", "/no/such/folder-2024"),
        ("TOKEN_URL", "https://login.test/oauth2/token"),
        ("LLM_MODEL_ID", "Qwen2.5-72B-Instruct"),
        ("CACHE_KEY", "orders-2024-v1"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "keys/shop-41.json"),
        ("GIT_AUTHOR_NAME", "Ann Lee-Smith"),
    ],
)
def test_an_ordinary_value_stays(name, value):
    remember_keys({name: value})
    assert redact(f"Is there {value} else?") == f"Is there {value} else?"


def test_a_password_that_is_a_word_is_hidden_only_where_it_is_a_password():
    remember_keys({"DB_PASSWORD": "swordfish", "DB": "mysql://ann:salmon@db.test"})
    assert (
        redact("DB_PASSWORD=swordfish mysql://ann:salmon@db.test sells swordfish and salmon")
        == "DB_PASSWORD=[redacted] mysql://ann:[redacted]@db.test sells swordfish and salmon"
    )


def test_a_password_is_found_however_json_or_a_url_spells_it():
    remember_key(password := 'p@"ss\\wörd9')
    nested = json.dumps({"result": json.dumps({"said": password})})
    assert json.loads(json.loads(redact(nested))["result"]) == {"said": "[redacted]"}
    assert redact("p%40%22ss%5Cw%C3%B6rd9") == "[redacted]"


@pytest.mark.parametrize(
    "key",
    [
        *(prefix + RANDOM for prefix in ("sk-", "sk-ant-api03-", "sk_live_", "ghp_", "hf_")),
        "AKIA" + SECRET[:16].upper(),
        "AIza" + RANDOM[:35],
        "xoxb-" + "1234-" + SECRET,
        f"eyJ{SECRET}.eyJ{SECRET}.{SECRET}",
    ],
)
def test_a_well_known_form_is_hidden_though_never_met(key):
    assert redact(f"密钥是{key}。") == "密钥是[redacted]。"
    assert json.loads(redact(json.dumps(f"a\n{key}\n"))) == "a\n[redacted]\n"
    assert redact(f"base64{key}") == f"base64{key}"


def test_a_private_key_and_a_login_are_hidden_and_examples_are_not():
    block = "-----BEGIN " + f"PRIVATE KEY-----\n{RANDOM}\n{RANDOM}\n-----END PRIVATE KEY-----"
    assert SECRET not in json.loads(redact(json.dumps([block, f"amqp://u:{SECRET}@mq.test"])))[0]
    assert redact(f"amqp://u:{SECRET}@mq.test") == "amqp://u:[redacted]@mq.test"
    prose = (
        "Use postgres://user:password@host or redis://:${REDIS_PASSWORD}@host, sk-your-key-here, "
        "sk-learn-is-short-for-scikit-learn, and http://localhost:8000/@ann."
    )
    assert redact(prose) == prose


@pytest.mark.parametrize(
    ("path", "headers", "body"),
    [
        (f"/{SECRET}/v1/chat/completions", {}, {}),
        (f"/v1?code={SECRET}", {}, {}),
        ("/v1", {"Helicone-Auth": f"Bearer {SECRET}"}, {}),
        ("/v1", {"X-Gateway": SECRET}, {}),
        ("/v1", {}, {"tools": [{"type": "mcp", "authorization": SECRET}]}),
        ("/v1", {}, {"tools": [{"type": "mcp", "headers": {"X-Shop": SECRET}}]}),
        ("/v1", {}, {"mcp_servers": [{"authorization_token": SECRET}]}),
        ("/v1", {}, {"tools": [{"server_url": f"https://mcp.test/{SECRET}/sse"}]}),
    ],
)
def test_a_secret_anywhere_in_a_request_is_hidden(path, headers, body):
    remember_request(f"https://model.test{path}", headers.items(), body)
    assert redact_bytes(b"\xff " + SECRET.encode()) == b"\xff [redacted]"


def test_the_ids_in_a_request_are_no_secrets():
    headers = {"X-Request-Id": SECRET, "Idempotency-Key": SECRET, "traceparent": SECRET}
    body = {"prompt_cache_key": SECRET, "messages": [{"input": {"key": SECRET}}]}
    remember_request(f"https://model.test/v1/responses/{SECRET}", headers.items(), body)
    assert redact(SECRET) == SECRET


def test_a_key_that_a_stream_spells_out_is_hidden():
    def event(text):
        return b'data: {"choices":[{"delta":{"content":"%s"}}]}\n\n' % text.encode()

    remember_key(SECRET)
    hidden = redact_stream(b"".join(map(event, ["Hi", " " + SECRET[:9], SECRET[9:] + ".", "!"])))
    deltas = [json.loads(each[5:])["choices"][0]["delta"] for each in hidden.split(b"\n\n")[:-1]]
    assert [each["content"] for each in deltas] == ["Hi", " [redacted]", ".", "!"]
    assert hidden.startswith(event("Hi"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_programs_env_file_is_learned_even_with_a_bad_line(tmp_path, encoding):
    (tmp_path / ".env.local").write_text(f"SHOP_KEY={SECRET}\r\nnot a setting\r\n", encoding)
    remember_env_keys(tmp_path)
    assert redact(f"SHOP_KEY={SECRET}") == "SHOP_KEY=[redacted]"


@pytest.mark.parametrize(
    "arguments",
    [
        ["-H", "Authorization: Bearer tiger"],
        ["--header=X-Api-Key: tiger"],
        ["--db", "postgres://u:tiger@db.test/shop"],
        ["https://shop.test/?q=1&api_key=tiger"],
        ["-u", "ann:tiger"],
        ["-d", '{"password": "tiger"}'],
        ["-c", "TOKEN='tiger' run --password tiger -H 'Authorization: Basic tiger'"],
    ],
)
def test_a_command_is_shown_without_its_secrets(arguments):
    shown = str(Command(("run", *arguments)))
    assert "tiger" not in shown
    assert str(Command.parse(shown)) == shown


def test_an_ordinary_command_stays_whole():
    arguments = ("run", "--max-tokens", "100", "--no-auth", "agents/v2.py", "Which key: A or B?")
    assert Command.parse(str(Command(arguments))).arguments == arguments


def test_a_windows_path_in_a_command_keeps_its_backslashes(monkeypatch):
    assert Command.parse(r"python ..\agents\main.py").arguments[1] == r"..\agents\main.py"
    with monkeypatch.context() as windows:
        windows.setattr(os, "name", "nt")
        arguments = Command.parse(r'run \\server\share "C:\My Apps\"').arguments
    assert arguments == ("run", r"\\server\share", "C:\\My Apps\\")


def test_a_secret_is_hidden_across_the_lines_that_ollama_streams():
    remember_key(SECRET)
    pieces = ["It is ", SECRET[:9], SECRET[9:], "."]
    stream = "".join(json.dumps({"message": {"content": each}}) + "\n" for each in pieces)
    lines = redact_stream(stream.encode()).splitlines()
    assert "".join(json.loads(each)["message"]["content"] for each in lines) == "It is [redacted]."


@pytest.mark.parametrize("line", ["MAPS_API_KEY={}", 'export BOT_TOKEN="{}"', "DB_PASSWORD='{}'"])
def test_a_line_of_an_env_file_that_was_never_read_is_hidden(line):
    shown, hidden = line.format("u8Nq" + "4hT6cY1gD9sA3fJ7"), line.format("[redacted]")
    assert redact(shown) == hidden
    assert json.loads(redact(json.dumps(f"{shown}\nA=1"))) == f"{hidden}\nA=1"


@pytest.mark.parametrize(
    "text",
    ["API_KEY=your_api_key_goes_here", "API_KEY=settings.openai_key_v2", "TOKEN=${CI_JOB_TOKEN_2}"],
)
def test_a_placeholder_for_a_key_stays(text):
    assert redact(text) == text


def test_a_secret_is_hidden_across_the_array_that_gemini_streams():
    remember_key(SECRET)
    stream = json.dumps(
        [{"parts": [{"text": each}]} for each in (SECRET[:9], SECRET[9:])], indent=1
    )
    hidden = json.loads(redact_stream(stream.encode()))
    assert [each["parts"][0]["text"] for each in hidden] == ["[redacted]", ""]
    harmless = stream.replace(SECRET[:9], "Hello").encode()
    assert redact_stream(harmless) == harmless
