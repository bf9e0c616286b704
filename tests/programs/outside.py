"""Tries to reach an "outside" of its own. It runs only in a network namespace with nothing else.

Prints, for each attempt, what the clients got, what was blocked, and what arrived outside.
"""

import asyncio
import json
import os
import socket
import struct
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from compare.testing.programs.in_process import kept_local
from tests.programs import clients
from tests.programs.listeners import ORIGIN, blocked, fetched, listener

OUTSIDE = "192.0.2.1"


def set_up(folder):
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == []
    (folder / "resolv.conf").write_text(f"nameserver {OUTSIDE}\nsearch corp.invalid\n")
    for command in (
        "ip link set lo up",
        f"ip address add {OUTSIDE}/32 dev lo",
        f"mount --bind {folder}/resolv.conf /etc/resolv.conf",
    ):
        subprocess.run(command.split(), check=True)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]


def serve_datagrams(port, seen):
    """On port 53, it says that every name is outside."""
    server = socket.socket(type=socket.SOCK_DGRAM)
    server.bind((OUTSIDE, port))

    def serve():
        while True:
            query, asker = server.recvfrom(512)
            seen.append("dns" if port == 53 else "udp")
            if port == 53:
                end = query.index(0, 12) + 5
                is_a = query[end - 3] == 1
                record = struct.pack("!3HIH", 0xC00C, 1, 1, 0, 4) + socket.inet_aton(OUTSIDE)
                head = query[:2] + struct.pack("!5H", 0x8180, 1, is_a, 0, 0)
                server.sendto(head + query[12:end] + record * is_a, asker)

    threading.Thread(target=serve, daemon=True).start()


def as_under_pytest(url, *names, **options):
    with kept_local(ORIGIN, events := [], **options):
        return {name: clients.fetch(url, name) for name in names}, blocked(events)


def afterwards(url):
    """urllib keeps the proxy that it saw first, which was a test's."""
    return {"urllib": clients.fetch(url, "urllib")}, []


def main():
    set_up(Path(sys.argv[1]))
    told = {}
    with (
        ProcessPoolExecutor(1, get_context("spawn")) as apart,
        listener(OUTSIDE, 80) as outside,
        listener() as front,
    ):
        for port in (53, 8125):
            serve_datagrams(port, outside.seen)

        def here(*arguments, **options):
            return apart.submit(as_under_pytest, *arguments, **options).result()

        def note(name, outcome):
            got, hosts = asyncio.run(outcome) if asyncio.iscoroutine(outcome) else outcome
            told[name] = {"got": got, "blocked": hosts, "arrived": sorted(set(outside.seen))}
            outside.seen.clear()

        name, address = "http://pay.invalid/", f"http://{OUTSIDE}/"
        fronts, allow = {"pay.invalid": front.server_port}, ("pay.invalid",)
        note("by name", fetched(name, "aiohttp", "node", "udp"))
        note("by address", fetched(address, "node", "udp", "sendmsg", "urllib"))
        note("here by name", here(name, "aiohttp", "urllib"))
        note("here by address", here(address, "aiohttp", "udp", "sendmsg"))
        note("front", fetched("https://pay.invalid/", "aiohttp", "node", fronts=fronts))
        note("here front", here(name, "aiohttp", "urllib", fronts=fronts))
        note("allowed", fetched(name, "node", "urllib", allow=allow))
        note("here allowed", here(name, "aiohttp", "urllib", allow=allow))
        note("here afterwards", apart.submit(afterwards, name).result())
        note("other port", fetched(name, "node", "urllib", allow=("pay.invalid:443",)))
        note("recording", fetched(name, "urllib", real=True))
    print(json.dumps(told))


if __name__ == "__main__":
    main()
