"""Puts off reading a bundle of authorities until a connection needs it.

`httpx` reads one for each client and again for each proxy variable that we set, which is a third
of a forked run. The stand-in speaks plain HTTP, so most are never used.
"""

import os
import ssl
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

_USES = ("_wrap_socket", "_wrap_bio", "get_ca_certs", "cert_store_stats")
_WAITING = "_compare_bundles"


def put_off() -> None:
    context: Any = ssl.SSLContext
    load, lock = context.load_verify_locations, threading.RLock()
    # These stay as they are through a test. A file of the program's own may not.
    usual = {os.environ.get("SSL_CERT_FILE"), ssl.get_default_verify_paths().cafile}

    def later(self: Any, cafile: Any = None, capath: Any = None, cadata: Any = None) -> None:
        is_usual = isinstance(cafile, str) and (cafile in usual or "/certifi/cacert.pem" in cafile)
        if is_usual and capath is None and cadata is None and Path(cafile).is_file():
            vars(self).setdefault(_WAITING, []).append(cafile)
        else:
            load(self, cafile, capath, cadata)

    def after_loading(use: Callable[..., object]) -> Callable[..., object]:
        def loading_first(self: Any, *given: object, **named: object) -> object:
            with lock:
                for file in vars(self).pop(_WAITING, ()):
                    load(self, file)
            return use(self, *given, **named)

        return loading_first

    context.load_verify_locations = later
    for name in _USES:
        setattr(context, name, after_loading(getattr(context, name)))
