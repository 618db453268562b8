"""The entry point."""

import atexit
import gc
import os
import sys

from supervisor.model.errors import RigError, explain
from supervisor.model.text import clean


def main() -> None:
    # Imports make thousands of objects and no garbage. Searching them, during and at exit, is a tenth of a command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        if sys.argv[1:2] == ["send"]:
            from supervisor.cli.send import sent

            if sent(sys.argv[2:]):
                return
        from supervisor.cli.root import rig

        rig(prog_name="rig")
    except RigError as error:
        fail(str(error), error.status)
    except OSError as error:
        fail(explain(error), 1)


def fail(message: str, status: int) -> None:
    try:
        sys.stdout.flush()
    except OSError:  # It is standard output that is full or closed, and the interpreter would try again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    print(f"rig: {clean(message)}", file=sys.stderr)
    sys.exit(status)
