"""Progress bars on standard error, which appear only once work has proved to be long."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Timer

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from blindens._util.interrupts import on_interrupt

PATIENCE_SECONDS = 1.0  # a bar for shorter work would only flicker

_display: ContextVar[Progress | None] = ContextVar("display", default=None)


@contextmanager
def showing(enabled: bool | None) -> Iterator[None]:
    """Show the bars opened inside. None shows them in a terminal or a notebook, after a second."""
    if enabled is False or _display.get() is not None:
        yield
        return
    console = Console(file=None if "ipykernel" in sys.modules else sys.stderr, stderr=True)
    if not (enabled or console.is_terminal or console.is_jupyter):
        yield
        return
    display = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
    )
    timer = Timer(PATIENCE_SECONDS, display.start)

    def stop() -> None:
        """Remove the bars, and give the terminal its cursor back."""
        timer.cancel()
        timer.join()
        if display.live.is_started:
            display.stop()

    with on_interrupt(stop, begin=timer.start):
        token = _display.set(display)
        try:
            if enabled:
                display.start()
            yield
        finally:
            stop()
            _display.reset(token)


@contextmanager
def bar(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Open a bar, and yield the function that advances it. With no total it pulses."""
    display = _display.get()
    if display is None:
        yield lambda steps: None
        return
    task = display.add_task(description, total=total)
    try:
        yield lambda steps: display.advance(task, steps)
    finally:
        display.remove_task(task)
