"""Reads the session file that `--replay` answers from."""

import asyncio
from pathlib import Path

from webui.base.errors import SettingsError
from webui.experiments.injected import injected_faults
from webui.experiments.recording import Recording, RecordingReader
from webui.experiments.setup import TurnSetup
from webui.hosting.services import StoredServices
from webui.sources.imports.session_file import SessionFileError, import_session

_REMEDY = "Record one with `turnscope watch -o FILE.json -- COMMAND`."


async def read_recording(path: Path, setup: TurnSetup) -> str:
    """Puts the file's last run into `setup`, with its faults. Returns that run's first message."""
    services, data = StoredServices.in_memory(), await asyncio.to_thread(path.read_bytes)
    try:
        info = await import_session(services.store, data, app_name="_", user_id="_")
        reader = RecordingReader(services.store, services.artifacts, info.key)
        runs = (await reader.turns()).joined()
        replies = await reader.replies(runs[-1], with_failures=True) if runs else []
    except SessionFileError as error:
        raise SettingsError(f"{path}: {error.message}", remedy=_REMEDY) from error
    finally:
        await services.close()
    if not replies:
        raise SettingsError(f"{path} holds no call to a model.", remedy=_REMEDY)
    setup.replay = Recording(replies=replies)
    setup.faults += [each for each in injected_faults(runs[-1]) if each.tool]
    return runs[-1].message.text if runs[-1].message else ""
