"""Decompresses a body in small pieces, so that a bomb is refused before it takes memory."""

from collections.abc import Iterator

from webui.base.limits import MAX_REPLY_BYTES

_PIECE_BYTES = 2**18


class TooLargeError(ValueError):
    """The body decompresses to more than the limit."""


class Decompressor:
    """Decompresses the successive pieces of one body. Its errors are all `ValueError`s."""

    def __init__(self, encoding: str) -> None:
        self._encoding = encoding.strip().lower()
        self._size = 0
        self._decoder = None
        if self._encoding not in ("", "identity"):
            from urllib3.response import MultiDecoder  # Most bodies are plain, and it loads slowly.

            self._decoder = MultiDecoder(self._encoding)

    def feed(self, data: bytes) -> Iterator[bytes]:
        if self._decoder is None:
            yield data
            return
        while piece := self._next_piece(data):
            data = b""
            self._size += len(piece)
            if self._size > MAX_REPLY_BYTES:
                raise TooLargeError(f"the body is longer than {MAX_REPLY_BYTES // 2**20} MB")
            yield piece

    def _next_piece(self, data: bytes) -> bytes:
        from urllib3.response import BaseHTTPResponse

        assert self._decoder
        try:
            return self._decoder.decompress(data, _PIECE_BYTES)
        except BaseHTTPResponse.DECODER_ERROR_CLASSES as error:
            raise ValueError(f"the body cannot be read as {self._encoding}") from error


def decompress(body: bytes, encoding: str) -> bytes:
    """Decompresses a whole body. Raises `ValueError` if it is unreadable or too large."""
    return b"".join(Decompressor(encoding).feed(body))
