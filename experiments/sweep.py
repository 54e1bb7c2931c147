"""Run an experiment: `python -m experiments.sweep [-m] experiment=fig2 | data=rte method=tree`.

What is slow to import is imported once a signal can end the process quietly.
"""

import gc
import os
import sys
from contextvars import copy_context

from blindens._util.errors import InputError
from blindens._util.interrupts import exit_on_signals, on_interrupt


def main(words: list[str] | None = None) -> int:
    """Run the sweep that the command line, or `words` in its place, asks for. Give its status."""
    import hydra
    from hydra.errors import HydraException
    from omegaconf.errors import OmegaConfBaseException

    from .choices import CONFIGS, register
    from .command import INTERRUPTED, Command, current
    from .fingerprint import current_state
    from .job import Stopped, run_job

    if words is not None:
        sys.argv = [sys.argv[0], *words]  # hydra.main takes no arguments
    current_state.cache_clear()
    current.set(command := Command(sys.argv[1:]))
    context = copy_context()
    try:
        register(command.words)
        os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises errors, and prints no traceback
        with on_interrupt(lambda: context.run(command.interrupt)):
            try:
                hydra.main(CONFIGS, "config", version_base="1.3")(run_job)()
            except Stopped as stopped:
                raise stopped.args[0] from None
            finally:
                command.save()
    except (InputError, HydraException, OmegaConfBaseException) as error:
        text = str(error).partition("\nConfig search path:")[0].strip()
        cause = error.__cause__
        if not isinstance(error, InputError) and isinstance(cause, OmegaConfBaseException):
            text = f"{text}: {str(cause).splitlines()[0]}".lstrip(": ")
        print(f"Error: {text}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:  # where `main` is called from Python
        print(INTERRUPTED, file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    exit_on_signals()
    from blindens._util.programs import hush_children, keep_programs

    keep_programs()
    hush_children("resource_tracker")  # it frees what an interrupted launcher held, and says so
    gc.set_threshold(100_000)  # most of what imports and tracing allocate stays alive
    sys.exit(main())
