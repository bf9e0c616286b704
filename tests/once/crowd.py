"""`crowd.py STORE LEDGER` asks for 100 orders at once, and prints the results."""

import asyncio
import sys
from pathlib import Path

from shared.once import Once

once, ledger = Once(sys.argv[1], wait_s=600), Path(sys.argv[2])


@once.tool(on=["order"])
async def pay(order):
    with ledger.open("a") as file:
        file.write(f"{order}\n")
    # All are in their tool together, which no pool of 10 allows if each holds a connection.
    while len(ledger.read_text().split()) < 100:
        await asyncio.sleep(0.2)
    return f"R-{order}"


async def main():
    with once.request(owner="ann", id="m1"):
        print(*await asyncio.gather(*map(pay, range(100))))


asyncio.run(main())
