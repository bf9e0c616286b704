"""`payer.py STORE LEDGER SERVICE FATE` pays order A through the guard, and prints the result."""

import os
import signal
import sys
import time
from pathlib import Path

from shared.once import NOT_FOUND, Found, Once

store, ledger, service, fate = sys.argv[1], Path(sys.argv[2]), *sys.argv[3:]
once = Once(store, wait_s=600)


def find(order):
    return Found("receipt") if ledger.read_text() else NOT_FOUND


@once.tool(
    on=["order"],
    keyed=service == "key",
    lookup=find if service == "lookup" else None,
    in_flight_s=0,
)
def pay(order):
    if fate == "dies-before":
        os.kill(os.getpid(), signal.SIGKILL)
    with ledger.open("a") as file:
        file.write(once.key() + "\n")
    if fate == "dies-after":
        os.kill(os.getpid(), signal.SIGKILL)
    time.sleep(0.2)  # Long enough for twins to arrive.
    return "receipt"


with once.request(owner="ann", id="m1"):
    print(pay("A"))
