"""The entry point."""

import atexit
import gc
import os
import sys
from contextlib import suppress

from supervisor.model.errors import RigError, explain
from supervisor.model.text import clean


def main() -> None:
    gc.set_threshold(50_000)  # Imports make thousands of objects and no garbage.
    succeeded = [False]
    atexit.register(_leave, succeeded)  # First, so that it runs after any that the command registers.
    try:
        _run()
        succeeded[0] = True
    except SystemExit as end:
        succeeded[0] = end.code in (0, None)
        raise
    except RigError as error:
        _fail(str(error), error.status)
    except OSError as error:
        _fail(explain(error), 1)


def _run() -> None:
    if sys.argv[1:2] == ["send"]:
        from supervisor.cli.send import sent

        if sent(sys.argv[2:]):
            return
    from supervisor.cli.root import rig

    rig(prog_name="rig")


def _leave(succeeded: list[bool]) -> None:
    """Taking the interpreter apart is a tenth of a command. After a failure it is left to report that as usual."""
    with suppress(OSError, ValueError):
        if succeeded[0]:
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            os._exit(0)


def _fail(message: str, status: int) -> None:
    try:
        sys.stdout.flush()
    except OSError:  # It is standard output that is full or closed, and the interpreter would try again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    print(f"rig: {clean(message)}", file=sys.stderr)
    sys.exit(status)
