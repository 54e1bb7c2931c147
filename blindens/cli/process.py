"""The command as a process: its signals, its compiled programs, its temporary files and its end."""

import atexit
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress

from blindens._util.interrupts import exit_on_signals


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the process's command line. Given `arguments`, run those, and leave the process as is."""
    if arguments is not None:
        return _run(arguments)
    exit_on_signals()  # first, since imports take most of a short run
    import tempfile

    from blindens._util.files import scratch_folder
    from blindens._util.programs import keep_programs

    keep_programs()
    with ExitStack() as stack:
        with suppress(OSError):  # openpyxl would leave its temporary sheets to an orderly exit
            private = stack.enter_context(scratch_folder(tempfile.gettempdir(), 0o700))
            tempfile.tempdir = str(private)
        try:
            _run(None)
        except SystemExit as end:
            atexit.register(_leave, int(end.code or 0))
            raise


def _run(arguments: Sequence[str] | None) -> None:
    from blindens.cli import app

    app.main(arguments)


def _leave(status: int) -> None:
    """Every file is closed by now, so skip taking JAX and pandas apart."""
    try:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
    except BrokenPipeError:
        status = 1  # as typer has it, when the pipe closes earlier
    except OSError:
        return  # Python's own exit says what could not be written
    os._exit(status)
