"""JSON lines to and from the runner, on descriptors that no framework can print to."""

import json
import os
import signal
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any


class Pipe:
    def __init__(self) -> None:
        self._in = os.fdopen(os.dup(0), "rb")
        self._out = os.fdopen(os.dup(1), "wb")
        self._lock = threading.Lock()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._deliver: SimpleQueue[Callable[[dict[str, Any]], object]] = SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()

    def send(self, **message: object) -> None:
        line = json.dumps(message, default=str).encode() + b"\n"
        with self._lock:
            self._out.write(line)
            self._out.flush()

    def listen(self, deliver: Callable[[dict[str, Any]], object]) -> None:
        self._deliver.put(deliver)

    def _read(self) -> None:
        deliver = None
        for line in self._in:
            deliver = deliver or self._deliver.get()
            deliver(json.loads(line))
        # The runner has gone, however it went.
        if os.getpgrp() == os.getpid():
            os.killpg(0, signal.SIGKILL)
        os._exit(0)
