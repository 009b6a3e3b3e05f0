import pytest

from webui.runtime.errors import SettingsError
from webui.ui.features.context import prices

SAVED = '{"version": 1, "models": {"%s": {"input": 1, "output": 2}}}'


@pytest.fixture
def read(tmp_path, monkeypatch):
    def read(data):
        (tmp_path / "prices.json").write_bytes(data)
        return prices.read_prices(None)

    monkeypatch.setattr(prices, "_path", lambda page: tmp_path / "prices.json")
    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_models_name_survives_the_editor(read, encoding):
    assert list(read((SAVED % "通义千问").encode(encoding))) == ["通义千问"]


def test_another_encoding_is_named(read):
    with pytest.raises(SettingsError, match="not UTF-8"):
        read((SAVED % "café").encode("cp1252"))
