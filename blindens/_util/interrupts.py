"""Ending the process on SIGINT or SIGTERM, whatever it is doing.

A KeyboardInterrupt waits for a kernel to end, is swallowed by imports and finalisers, and shuts
Python down under a compiler that is still running. So a thread of its own hears the signal, does
what `on_interrupt` has registered, and exits with no shutdown.
"""

import os
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from threading import RLock, Thread, Timer

SIGNALS = signal.SIGINT, signal.SIGTERM
GRACE_SECONDS = 10  # an action may wait for ever, as on a pipe that nobody reads

_actions: list[Callable[[], object]] = []
_running = RLock()  # an interrupt takes it for good, which halts whoever comes to write or to exit


@contextmanager
def on_interrupt(
    action: Callable[[], object], begin: Callable[[], object] = lambda: None
) -> Iterator[None]:
    """Have another thread call `action` if a signal ends the process within this block.

    `begin` makes what `action` removes: no signal comes between it and the block.
    """
    with _running:
        begin()
        _actions.append(action)
    try:
        yield
    finally:
        with _running:
            _actions.remove(action)


@cache
def exit_on_signals() -> None:
    """Make SIGINT and SIGTERM end the process with 128 + their number. For the main thread."""
    heard, told = socket.socketpair()
    told.setblocking(False)
    listener = Thread(target=_listen, args=(heard,), name="interrupts", daemon=True)
    listener.start()
    signal.set_wakeup_fd(told.detach())
    for number in SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as in a script's background job
            # The main thread stands aside, but not for ever: it may hold a lock that is needed.
            signal.signal(number, lambda *_: listener.join(1))


def _listen(heard: socket.socket) -> None:
    while (number := heard.recv(1)[0]) not in SIGNALS:
        pass
    Timer(GRACE_SECONDS, os._exit, [128 + number]).start()
    _running.acquire()
    for action in _actions[::-1]:
        with suppress(Exception):
            action()
    os._exit(128 + number)
