"""A file is written whole, or what was there stays."""

import re
import sys
from pathlib import Path

import pytest

import webui
from tests.support.server import python
from webui.base.files import write_whole

posix = pytest.mark.skipif(sys.platform == "win32", reason="It needs POSIX files.")

_ON_A_FULL_DISK = """
import resource, sys, pathlib
from webui.base.files import write_whole
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
write_whole(pathlib.Path(sys.argv[1]), "new" * 4096)
"""


@posix
def test_a_write_that_fails_half_way_leaves_the_old_file(tmp_path):
    script, folder = tmp_path / "write.py", tmp_path / "out"
    script.write_text(_ON_A_FULL_DISK)
    write_whole(folder / "session.json", "旧的")
    ran = python(script, folder / "session.json")
    assert "session.json cannot be written: File too large" in ran.stderr
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == {
        "session.json": "旧的".encode()
    }


@posix
def test_a_link_and_a_mode_outlast_the_write(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    write_whole(real, "old", private=True)
    link.symlink_to(real)
    write_whole(link, b"new")
    assert link.is_symlink()
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("new", 0o600)


def test_no_module_writes_a_file_in_its_own_way():
    package = Path(webui.__file__).parent
    writers = {
        path.relative_to(package).as_posix()
        for path in package.rglob("*.py")
        if re.search(r"\.write_(text|bytes)\(", path.read_text(encoding="utf-8"))
    }
    # The second writes the two bytes of a .gitignore into an empty folder.
    assert writers == {"base/files.py", "hosting/services.py"}
