"""A client for timing the instrument, run in the floor's environment with a request on stdin.

`probe.py calls URL...` prints the milliseconds of bare SDK calls to each address, interleaved.
`probe.py flood URL` prints the requests a second that the address served to 100 connections.
"""

import asyncio
import json
import random
import sys
from time import perf_counter
from urllib.parse import urlsplit

_CALLS, _WARM_UP = 300, 30
_CONNECTIONS, _REQUESTS, _FLOODS = 100, 20, 7


async def calls(body: bytes, urls: list[str]) -> list[list[float]]:
    from anthropic import AsyncAnthropic

    clients = [AsyncAnthropic(base_url=url, api_key="not-a-key", timeout=60) for url in urls]
    request, times = json.loads(body), [list[float]() for _ in urls]
    for _ in range(_WARM_UP + _CALLS):
        for index in random.sample(range(len(urls)), len(urls)):
            started = perf_counter()
            await clients[index].messages.create(**request)
            times[index].append((perf_counter() - started) * 1000)
    return [samples[_WARM_UP:] for samples in times]


async def flood(body: bytes, urls: list[str]) -> list[list[float]]:
    """Raw sockets, because an SDK would tire before the server does."""
    url = urlsplit(urls[0])
    request = (
        f"POST {url.path}/v1/messages HTTP/1.1\r\nhost: {url.netloc}\r\nx-api-key: not-a-key\r\n"
        "anthropic-version: 2023-06-01\r\ncontent-type: application/json\r\n"
        f"content-length: {len(body)}\r\n\r\n"
    ).encode() + body

    async def connection() -> None:
        reader, writer = await asyncio.open_connection(url.hostname, url.port)
        for _ in range(_REQUESTS):
            writer.write(request)
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            if not head.startswith(b"http/1.1 200"):
                raise RuntimeError(head)
            await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
        writer.close()

    rates = []
    for _ in range(_FLOODS):
        started = perf_counter()
        await asyncio.gather(*(connection() for _ in range(_CONNECTIONS)))
        rates.append(_CONNECTIONS * _REQUESTS / (perf_counter() - started))
    return [rates]


if __name__ == "__main__":
    job = {"calls": calls, "flood": flood}[sys.argv[1]]
    print(json.dumps(asyncio.run(job(sys.stdin.buffer.read(), sys.argv[2:]))))
