"""The prices that the user has given, kept with the project's data, and list prices besides."""

import asyncio
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from webui.base.decoding import decode_text
from webui.base.files import write_whole
from webui.base.network import is_local
from webui.base.records import Record
from webui.base.yaml_files import FileFormatError, first_problem
from webui.insights.context import Price
from webui.insights.cost import ListPrice, PriceList, Route


class _PriceFile(Record):
    version: Literal[1] = 1
    models: dict[str, Price] = Field(default_factory=dict)


class Prices:
    def __init__(self, data_dir: Path) -> None:
        self._path = data_dir / "prices.json"

    def read(self) -> dict[str, Price]:
        """By model."""
        if not self._path.exists():
            return {}
        remedy = f"Correct or delete {self._path}."
        if (text := decode_text(self._path.read_bytes())) is None:
            raise FileFormatError(self._path, f"it is not UTF-8 text. {remedy}")
        try:
            return _PriceFile.model_validate_json(text).models
        except ValidationError as error:
            raise FileFormatError(self._path, f"{first_problem(error)[1]} {remedy}") from error

    async def of(self, routes: Iterable[Route]) -> PriceList:
        """A model on this machine has no list price."""
        own = self.read()
        rest = [(model, url) for model, url in routes if not (model in own or is_local(url or ""))]
        return PriceList(own, await asyncio.to_thread(_list_prices, rest) if rest else {})

    def write(self, prices: dict[str, Price]) -> None:
        write_whole(self._path, _PriceFile(models=prices).model_dump_json(indent=2))


def _list_prices(routes: list[Route]) -> dict[Route, ListPrice]:
    from .list_prices import list_price  # Its table takes some 25 MB.

    return {route: price for route in routes if (price := list_price(*route))}
