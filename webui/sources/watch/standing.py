"""An address for a service that runs by itself. It is the same each time in one folder."""

import asyncio
import errno
import logging
from pathlib import Path

from webui.base.files import write_whole
from webui.base.yaml_files import NotBlank, Versioned, dump_yaml, parse_yaml, read_text
from webui.hosting.project import Project

from .driver import Watch, WatchDriver
from .messages import Deliver, Request
from .proxy import Proxy
from .relay import Relay
from .variables import upstreams

logger = logging.getLogger(__name__)

_FILE = "address.yaml"


class _Address(Versioned):
    port: int
    token: NotBlank


class StandingAddress:
    """Records a service's calls in one session, until Stop. It runs on the driver's thread."""

    def __init__(self, project: Project, driver: WatchDriver, user_id: str) -> None:
        self._project = project
        self._driver = driver
        self._user_id = user_id
        self._relay: Relay | None = None
        self._starting = asyncio.Lock()
        self._calls: set[asyncio.Task[object]] = set()

    async def open(self) -> None:
        path = self._project.data_dir / _FILE
        kept = _read(path)
        targets = upstreams(self._project.folder.path, self._driver.shell, always=True)
        proxy = Proxy(self._handle, targets, token=kept.token if kept else None)
        try:
            await proxy.listen(kept.port if kept else 0)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
            await proxy.listen()
            logger.warning("The standing address's port is in use, so this time it has another.")
        if kept is None:
            address = {"version": 1, "port": proxy.port, "token": proxy.token}
            write_whole(path, dump_yaml(address), private=True)
        self._driver.standing = {
            name: (url, targets[name]) for name, url in proxy.base_urls.items()
        }

    async def _handle(self, request: Request, deliver: Deliver) -> None:
        async with self._starting:
            relay = self._relay or await asyncio.shield(self._start())
        task = asyncio.current_task()
        assert task
        self._calls.add(task)
        try:
            await relay.handle(request, deliver)
        finally:
            self._calls.discard(task)

    async def _start(self) -> Relay:
        session = await self._project.create_session(self._user_id)
        watch = self._driver.prepared[session.id] = Watch(self._listen)
        await session.start(controls=self._project.controls(self._user_id))
        assert watch.relay
        self._relay = watch.relay
        return watch.relay

    async def _listen(self, relay: Relay, stop: asyncio.Event) -> None:
        await stop.wait()
        self._relay, relay.rebuilder.interruption.is_stopping = None, True
        if calls := list(self._calls):
            for call in calls:
                call.cancel()
            await asyncio.wait(calls)


def _read(path: Path) -> _Address | None:
    return parse_yaml(_Address, read_text(path), path) if path.is_file() else None
