"""A listening socket that only this machine can reach."""

import errno
import socket

from compare.shared.errors import InputError


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        why = "is in use" if error.errno == errno.EADDRINUSE else "cannot be opened"
        raise InputError(f"Port {port} {why}; choose another --port, or 0 for any") from None
    # Without it, a reply's body waits 40 ms for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
