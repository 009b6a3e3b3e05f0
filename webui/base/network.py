"""How an HTTP client reaches an address: the same for models, web search and MCP servers."""

import ipaddress
from urllib.parse import urlsplit


def is_local(url: str) -> bool:
    """Whether the address is this machine's own, which a proxy cannot reach."""
    host = (urlsplit(url).hostname or "").removesuffix(".")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified
