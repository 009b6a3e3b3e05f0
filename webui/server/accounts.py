"""Asks the system whether the other end of a connection belongs to the account that runs us."""

import ipaddress
import os
import struct
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

Address = tuple[str, int]

_READINGS = 3
"""Linux writes its table a page at a time, and may skip a row while other sockets close."""


def is_own_account(client: Address, server: Address) -> bool:
    """False also when the system does not say."""
    if sys.platform == "linux":
        owners = (_owner_on_linux(client, server) for _ in range(_READINGS))
        return next((owner for owner in owners if owner is not None), None) == os.geteuid()
    return is_held_by_own_process(client, server)


def _owner_on_linux(client: Address, server: Address) -> int | None:
    for table, size in (("tcp", 4), ("tcp6", 16)):
        ends = f" {_as_in_table(client, size)} {_as_in_table(server, size)} "
        with suppress(OSError), Path("/proc/net", table).open(encoding="ascii") as rows:
            for row in rows:
                if ends in row:
                    uid, _, inode = row.split()[7:10]
                    # A socket that its program has closed has no inode, and is listed as root's.
                    if inode != "0":
                        return int(uid)
    return None


def _as_in_table(address: Address, size: int) -> str:
    packed = ipaddress.ip_address(address[0]).packed
    if len(packed) < size:  # Java, for one, reaches an IPv4 address from an IPv6 socket.
        packed = ipaddress.ip_address(f"::ffff:{address[0]}").packed
    words = "".join(f"{word:08X}" for (word,) in struct.iter_unpack("=I", packed))
    return f"{words}:{address[1]:04X}"


def is_held_by_own_process(client: Address, server: Address) -> bool:
    """The way for macOS and Windows, whose tables name a process and not an account."""
    import psutil

    def matching(connections: Iterable[Any]) -> list[Any]:
        return [
            each
            for each in connections
            if each.raddr and (_unmapped(each.laddr), _unmapped(each.raddr)) == (client, server)
        ]

    account = psutil.Process().username()
    if sys.platform == "darwin":  # Only root may read the whole table, so each process is asked.
        pids = psutil.pids()[::-1]
    else:
        pids = [each.pid for each in matching(psutil.net_connections("tcp")) if each.pid]
    for pid in pids:
        with suppress(psutil.Error, OSError):  # It has ended, or is another account's.
            process = psutil.Process(pid)
            if process.username() == account and matching(process.net_connections("tcp")):
                return True
    return False


def _unmapped(address: Address) -> Address:
    return address[0].removeprefix("::ffff:"), address[1]
