"""Keeps the process that runs a pytest test on this machine, for the length of that test."""

import asyncio
import atexit
import contextlib
import errno
import functools
import ipaddress
import os
import socket
import ssl
import sys
import tempfile
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from unittest import mock

from compare.core.evidence.events import Event
from compare.core.processes.leftovers import scratch
from compare.testing.programs.certificates import AUTHORITY
from compare.testing.programs.dummies import GUARD_STORE, Dummies
from compare.testing.programs.proxy import Proxy
from compare.testing.programs.reach import Reach, is_loopback, plain
from compare.testing.programs.startup.sitecustomize import also_trusting

_OUR_THREAD = "compare-proxy"
_SENDING = ("socket.connect", "socket.sendto", "socket.sendmsg")
_in_force: list[Reach] = []


@contextlib.contextmanager
def kept_local(
    origin: str,
    events: list[Event],
    env: Collection[str] = (),
    allow: Collection[str] = (),
    variables: Mapping[str, str] = {},
    fronts: Mapping[str, int] = {},
) -> Iterator[None]:
    """Holds for clients that were built earlier too, with the real key and address in them."""
    dummies = Dummies(os.environ, env)
    reach = Reach(origin, events, allow, fronts, dummies.settings)
    _add_hook()
    with contextlib.ExitStack() as stack:
        proxy = stack.enter_context(_proxy_going_by(reach))
        wanted = dummies.for_test()
        wanted |= proxy.variables(wanted) | dummies.redirected(origin) | dict(variables)
        state = stack.enter_context(tempfile.TemporaryDirectory(dir=scratch()))
        wanted[GUARD_STORE] = f"{state}/effects"
        stack.enter_context(_environment(wanted))
        changes: list[tuple[object, str, Any]] = [
            (socket, "getaddrinfo", _looking_up(reach, proxy)),
            # A connection that was opened before the test raises no audit event.
            (socket.socket, "send", _checked(socket.socket.send)),
            (socket.socket, "sendall", _checked(socket.socket.sendall)),
            (ssl.SSLSocket, "send", _checked(ssl.SSLSocket.send)),
        ]
        if fronts:
            changes += [(ssl.SSLContext, "load_verify_locations", also_trusting(wanted[AUTHORITY]))]
        for change in changes:
            stack.enter_context(mock.patch.object(*change))
        _in_force.append(reach)
        stack.callback(_in_force.remove, reach)
        yield


@contextlib.contextmanager
def _environment(wanted: Mapping[str, str]) -> Iterator[None]:
    """Puts back only what it changed, since pytest and other fixtures set variables meanwhile."""

    def put(values: Mapping[str, str | None]) -> None:
        for name, value in values.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value

    names = [name for name in {*wanted, *os.environ} if wanted.get(name) != os.environ.get(name)]
    before = {name: os.environ.get(name) for name in names}
    put({name: wanted.get(name) for name in names})
    try:
        yield
    finally:
        put(before)


@contextlib.contextmanager
def loop_on_a_thread() -> Iterator[asyncio.AbstractEventLoop]:
    """For our own servers. What runs on it is not kept on this machine."""
    loop = asyncio.new_event_loop()
    loop.set_default_executor(ThreadPoolExecutor(thread_name_prefix=_OUR_THREAD))
    thread = threading.Thread(target=loop.run_forever, name=_OUR_THREAD, daemon=True)
    thread.start()
    try:
        yield loop
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


@functools.cache
def _lasting_proxy() -> tuple[Proxy, asyncio.AbstractEventLoop]:
    """A client that is first built in one test keeps the proxy's port for all later ones."""
    atexit.register((stack := contextlib.ExitStack()).close)
    loop, proxy = stack.enter_context(loop_on_a_thread()), Proxy(_unrestricted())
    asyncio.run_coroutine_threadsafe(proxy.__aenter__(), loop).result()
    stack.callback(lambda: asyncio.run_coroutine_threadsafe(proxy.__aexit__(), loop).result())
    return proxy, loop


@contextlib.contextmanager
def _proxy_going_by(reach: Reach) -> Iterator[Proxy]:
    proxy, loop = _lasting_proxy()
    asyncio.run_coroutine_threadsafe(proxy.go_by(reach), loop).result()
    try:
        yield proxy
    finally:
        asyncio.run_coroutine_threadsafe(proxy.go_by(_unrestricted()), loop).result()


def _unrestricted() -> Reach:
    return Reach("", [], ["*"], {}, dict(os.environ))


def _reach_here() -> Reach | None:
    is_ours = threading.current_thread().name.startswith(_OUR_THREAD)
    return _in_force[-1] if _in_force and not is_ours else None


@functools.cache
def _add_hook() -> None:
    """Python cannot remove an audit hook, so this one does nothing between tests."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if not _in_force:
            return
        if event in _SENDING:
            _check_address(*arguments[:2])
        elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
            _check_name(arguments[0])

    sys.addaudithook(hook)


def _check_address(sender: socket.socket, address: Any) -> None:
    is_internet = address and sender.family in (socket.AF_INET, socket.AF_INET6)
    if is_internet and (reach := _reach_here()):
        host, port = os.fsdecode(address[0]) or "localhost", address[1]
        if not reach.admits_address(host, port):
            raise OSError(errno.ENETUNREACH, reach.block(host, port))


def _check_name(given: str | bytes | None) -> None:
    if given and (reach := _reach_here()):
        host = os.fsdecode(given)
        with contextlib.suppress(ValueError):
            ipaddress.ip_address(host)
            return
        if not (is_loopback(host) or reach.names(host)):
            raise socket.gaierror(socket.EAI_NONAME, reach.block(host))


def _looking_up(reach: Reach, proxy: Proxy) -> Callable[..., Any]:
    look_up = socket.getaddrinfo

    def getaddrinfo(host: Any, port: Any, *more: Any, **named: Any) -> Any:
        name = plain(os.fsdecode(host or ""))
        if name in proxy.doors and not reach.names(name):
            return look_up("127.0.0.1", proxy.doors[name], *more, **named)
        found = look_up(host, port, *more, **named)
        if not is_loopback(name):
            reach.learn(name, (str(entry[4][0]) for entry in found))
        return found

    return getaddrinfo


def _checked(send: Callable[..., Any]) -> Callable[..., Any]:
    def checked(sender: socket.socket, *arguments: Any, **named: Any) -> Any:
        try:
            peer = sender.getpeername()
        except OSError:
            peer = None
        _check_address(sender, peer)
        return send(sender, *arguments, **named)

    return checked
