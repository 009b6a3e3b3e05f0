"""Reads a reply however the program let the provider compress it."""

import sys
import zlib
from collections.abc import Callable

import brotli  # type: ignore[import-untyped]

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Unpack = Callable[[bytes], bytes]

_GZIP_OR_ZLIB = 47


def unpacker(encoding: str) -> Unpack:
    """For the successive pieces of one body."""
    match encoding.lower():
        case "" | "identity":
            return bytes
        case "gzip" | "x-gzip" | "deflate":
            return zlib.decompressobj(_GZIP_OR_ZLIB).decompress
        case "br":
            process: Unpack = brotli.Decompressor().process
            return process
        case "zstd":
            return _ZstdFrames()
    raise ValueError(f"the reply's encoding, {encoding}, is not known")


class _ZstdFrames:
    """A server may end a frame with each event of a stream."""

    def __init__(self) -> None:
        self._frame = zstd.ZstdDecompressor()

    def __call__(self, data: bytes) -> bytes:
        unpacked = self._frame.decompress(data)
        while self._frame.eof:
            rest, self._frame = self._frame.unused_data, zstd.ZstdDecompressor()
            unpacked += self._frame.decompress(rest)
        return unpacked
