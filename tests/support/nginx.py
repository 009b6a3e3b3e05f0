"""A real nginx on loopback, in front of a server that a test has started."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.server import PATIENCE, wait_until

_CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    server {{
        listen 127.0.0.1:{port};
        location / {{ return 404; }}
        {location}
    }}
}}
"""


@contextmanager
def nginx(location):
    """Gives the address, without a slash. Every path outside `location` is a 404."""
    program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    if program is None:
        refuse = pytest.fail if os.environ.get("CI") else pytest.skip
        refuse("nginx is not installed. On Debian: apt-get install nginx-light")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "nginx.conf")
        config.write_text(_CONFIG.format(port=port, location=location), encoding="utf-8")
        process = subprocess.Popen([program, "-p", folder, "-c", config, "-e", "stderr"])

        def listens():
            assert process.poll() is None, "nginx ended."
            return Path(folder, "nginx.pid").exists()

        try:
            wait_until(listens)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()
            process.wait(PATIENCE)
