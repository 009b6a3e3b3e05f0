"""`stored/` holds the files of release 0.1.0, and `stored/0.2.0/` those of the next.

Never edit them. The first database has three sessions of the app `shop`, each also in `exports/`.
Only the forks' ids and the folders in tracebacks were changed afterwards.

- `original`: an attachment, state, artifacts, every kind of fault, an approval and a summary.
- `faulty-fork`: a fork that keeps its original's fault.
- `fork`: a fork with its own instruction and model, and a call that was held back.
"""

import shutil

import pytest

from tests.released.files import STORED


@pytest.fixture
def shop_folder(tmp_path):
    """A copy of the app, with its data in its usual place."""
    folder = shutil.copytree(STORED / "shop", tmp_path / "shop")
    shutil.copytree(STORED / "data/shop", folder / ".turnscope")
    return folder
