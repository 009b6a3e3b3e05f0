from datetime import datetime

import pytest

from webui.base.yaml_files import FileFormatError
from webui.hosting.prices import Prices
from webui.insights.calls import Call, Usage
from webui.insights.context import Price
from webui.insights.cost import Cost, PriceList
from webui.log import ModelCall
from webui.log.details import CacheWrites

SAVED = '{"version": 1, "models": {"%s": {"input": 1, "output": 2}}}'
OPENAI = "https://api.openai.com/v1"


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "prices.json").write_bytes(data)
        return Prices(tmp_path).read()

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_models_name_survives_the_editor(read, encoding):
    assert list(read((SAVED % "通义千问").encode(encoding))) == ["通义千问"]


def test_a_file_that_is_not_text_is_named(read):
    with pytest.raises(FileFormatError, match="not UTF-8"):
        read(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\xff\xfe")


async def test_list_prices_are_for_known_models_that_run_elsewhere(tmp_path):
    known = [
        ("gpt-4o-mini", OPENAI),
        ("gpt-4o-mini", "https://gateway.example/v1"),
        ("openai/gpt-4o-mini", None),
    ]
    unknown = [("gpt-4o-mini", "http://localhost:11434/v1"), ("my-own-model", OPENAI)]
    prices = await Prices(tmp_path).of(known + unknown)
    current = {route: each.current for route, each in prices.listed.items()}
    assert current == dict.fromkeys(known, Price(input=0.15, cached=0.075, output=0.6))


async def test_the_users_price_wins_and_is_not_added_to_dollars(tmp_path):
    Prices(tmp_path).write({"gpt-4o": Price(input=7, output=0)})
    million = Usage(calls=2, prompt=1_000_000)
    usages = {(model, OPENAI): million for model in ("gpt-4o", "gpt-4o-mini", "my-own-model")}
    prices = await Prices(tmp_path).of(usages)
    assert prices.cost(usages) == Cost(own=7, estimated=0.15, unpriced_calls=2)


def test_calls_with_no_reported_usage_do_not_cost_zero():
    prices = PriceList({"m": Price(input=1, output=1)}, {})
    assert prices.cost({("m", None): Usage(calls=1, unreported_calls=1)}) == Cost(unpriced_calls=1)


async def estimate(folder, model, *calls, at="2025-06-01T12:00Z", url=None):
    """Each call is its prompt, cached and output counts, and perhaps its cache writes."""
    usage, ended = Usage(), datetime.fromisoformat(at).timestamp()
    for counts in calls:
        one = Usage()
        one.add(Call(1, "agent", ModelCall(model=model), ended, *counts))
        usage.merge(one)
    return (await Prices(folder).of([(model, url)])).cost({(model, url): usage}).estimated


@pytest.mark.parametrize(("hour", "dollars"), [("12:00", 0.027), ("16:30", 0.0135)])
async def test_a_call_is_priced_by_its_own_day_and_hour(tmp_path, hour, dollars):
    cost = await estimate(tmp_path, "deepseek-chat", (100_000, 0, 0), at=f"2025-06-01T{hour}Z")
    assert cost == pytest.approx(dollars)


async def test_a_free_model_costs_nothing(tmp_path):
    url = "https://openrouter.ai/api/v1"
    assert await estimate(tmp_path, "openai/gpt-4o:free", (1000, 0, 1000), url=url) == 0


async def test_only_a_long_prompt_has_the_long_prompt_rate(tmp_path):
    short, long = (200_000, 0, 0), (200_001, 0, 0)
    cost = await estimate(tmp_path, "claude-sonnet-4-5", short, short, long)
    assert cost == pytest.approx((400_000 * 3 + 200_001 * 6) / 1e6)


async def test_cache_writes_have_their_own_rates(tmp_path):
    call = (10_000, 1000, 100, CacheWrites(tokens=6000, for_an_hour=2000))
    dollars = (3000 * 3 + 1000 * 0.3 + 4000 * 3.75 + 2000 * 6 + 100 * 15) / 1e6
    assert await estimate(tmp_path, "claude-sonnet-4-5", call) == pytest.approx(dollars)
