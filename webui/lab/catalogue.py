"""Whether an app takes experiments, and which of its tools they can name."""

from collections.abc import Iterable

from webui.base.errors import SettingsError
from webui.experiments.faults import Fault
from webui.hosting.app import HostedApp
from webui.hosting.backend import AppInfo
from webui.hosting.errors import UnsupportedError


async def require_experiments(app: HostedApp) -> AppInfo:
    info = await app.load()
    if info.no_experiments:
        raise UnsupportedError(info.no_experiments)
    return info


async def check_faults(app: HostedApp, faults: Iterable[Fault]) -> None:
    """A fault on a mistyped tool would never fire, and the agent would seem to cope."""
    tools = (await require_experiments(app)).tools
    for fault in faults:
        if fault.tool and fault.tool not in tools:
            raise SettingsError(
                f"{app.name} has no tool named {fault.tool!r} to break.",
                remedy=f"Its tools are: {', '.join(tools)}." if tools else "It has no tools.",
            )
