"""A forward proxy on loopback, which speaks HTTP's CONNECT and SOCKS5, and asks for a password."""

import asyncio
import subprocess
from base64 import b64encode
from contextlib import asynccontextmanager, suppress

HOST = "model.test"
"""A name that only the proxy knows. It leads every tunnel to a port on loopback."""
USER = "ann:secret"


def make_certificate(path):
    """Writes a key, and a certificate that is its own authority."""
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=own"
    names = f"subjectAltName=IP:127.0.0.1,DNS:{HOST}"
    arguments = [*make.split(), "-addext", names, "-keyout", path, "-out", path]
    subprocess.run(arguments, check=True, capture_output=True)


class ForwardProxy:
    def __init__(self):
        self.port = 0
        self.tunnels = []
        """The protocol by which each tunnel was opened."""
        self.seen = bytearray()
        """Every byte that a client has sent."""

    @asynccontextmanager
    async def running(self):
        async with await asyncio.start_server(self._serve, "127.0.0.1", 0) as server:
            self.port = server.sockets[0].getsockname()[1]
            yield self

    def url(self, scheme):
        return f"{scheme}://{USER}@127.0.0.1:{self.port}"

    async def _serve(self, reader, writer):
        is_socks = await reader.readexactly(1) == b"\5"
        if port := await (self._socks if is_socks else self._connect)(reader, writer):
            self.tunnels.append("socks5" if is_socks else "http")
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
            await asyncio.gather(
                _copy(reader, far_writer, self.seen), _copy(far_reader, writer, bytearray())
            )
        writer.close()

    async def _connect(self, reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        self.seen += head
        if not (head.startswith(b"ONNECT ") and b64encode(USER.encode()) in head):
            writer.write(b"HTTP/1.1 407 Who are you?\r\ncontent-length: 0\r\n\r\n")
            return None
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        return int(head.split()[1].rpartition(b":")[2])

    async def _socks(self, reader, writer):
        async def field():
            return await reader.readexactly((await reader.readexactly(1))[0])

        await field()  # These are the ways in which the client can log in.
        writer.write(b"\5\2")
        await reader.readexactly(1)
        if b":".join([await field(), await field()]) != USER.encode():
            return None
        writer.write(b"\1\0")
        await reader.readexactly(4)
        await field()
        port = int.from_bytes(await reader.readexactly(2))
        writer.write(b"\5\0\0\1" + bytes(6))
        return port


async def _copy(reader, writer, seen):
    with suppress(ConnectionError):
        while data := await reader.read(2**16):
            seen += data
            writer.write(data)
    writer.close()
