"""A page in the Firefox found on PATH, over WebDriver BiDi. Playwright needs its own build."""

import json
import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest
from websockets.sync.client import connect

KEYS = {"Enter": "\ue007", "Escape": "\ue00c"}
_PATIENCE_S = 90


class Page:
    def __init__(self, socket):
        self._socket, self._ids, self.errors = socket, count(), []
        self._ask("session.new", capabilities={})
        self._ask("session.subscribe", events=["log.entryAdded"])
        self._context = self._ask("browsingContext.create", type="tab")["context"]

    def _ask(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(_PATIENCE_S)))["type"] == "event":
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def go(self, url, size):
        self._ask("browsingContext.setViewport", context=self._context, viewport=size)
        self._ask("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, expression):
        target = {"context": self._context}
        done = self._ask("script.evaluate", expression=expression, target=target, awaitPromise=True)
        assert done["type"] == "success", done
        return done["result"].get("value")

    def until(self, expression):
        deadline = time.monotonic() + _PATIENCE_S
        while not self.evaluate(f"Boolean({expression})"):
            assert time.monotonic() < deadline, expression
            time.sleep(0.05)

    def press(self, key):
        actions = [{"type": way, "value": KEYS[key]} for way in ("keyDown", "keyUp")]
        keyboard = {"type": "key", "id": "keyboard", "actions": actions}
        self._ask("input.performActions", context=self._context, actions=[keyboard])


@contextmanager
def open_page(folder: Path) -> Iterator[Page]:
    if not (firefox := shutil.which("firefox") or shutil.which("firefox-esr")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("firefox is not on PATH")
    command = [firefox, "--headless", "--profile", folder, "--remote-debugging-port", "0"]
    # The second variable keeps Firefox from calling home.
    env = os.environ | {"HOME": str(folder), "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"}
    with subprocess.Popen(
        command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as browser:
        try:
            origin = next(m[0] for line in browser.stdout if (m := re.search(r"ws://\S+", line)))
            with connect(f"{origin}/session", proxy=None) as socket:
                yield Page(socket)
        finally:
            browser.terminate()
