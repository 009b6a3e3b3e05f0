import pytest

from webui.base.yaml_files import FileFormatError
from webui.hosting.prices import Prices
from webui.insights.calls import Usage
from webui.insights.context import Price
from webui.insights.cost import Cost, PriceList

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
    assert prices.listed == dict.fromkeys(known, Price(input=0.15, cached=0.075, output=0.6))


async def test_the_users_price_wins_and_is_not_added_to_dollars(tmp_path):
    Prices(tmp_path).write({"gpt-4o": Price(input=7, output=0)})
    million = Usage(calls=2, prompt=1_000_000)
    usages = {(model, OPENAI): million for model in ("gpt-4o", "gpt-4o-mini", "my-own-model")}
    prices = await Prices(tmp_path).of(usages)
    assert prices.cost(usages) == Cost(own=7, estimated=0.15, unpriced_calls=2)


def test_calls_with_no_reported_usage_do_not_cost_zero():
    prices = PriceList({"m": Price(input=1, output=1)}, {})
    assert prices.cost({("m", None): Usage(calls=1, unreported_calls=1)}) == Cost(unpriced_calls=1)
