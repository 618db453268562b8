"""The entry point."""

import atexit
import gc
import os
import sys

from supervisor.cli.root import rig
from supervisor.model.errors import RigError, explain
from supervisor.model.text import clean


def main() -> None:
    # Imports make thousands of lasting objects and no garbage. Searching them for some, as they are made and again at
    # exit, would be a quarter of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        rig(prog_name="rig")
    except RigError as error:
        _fail(str(error), error.status)
    except OSError as error:
        _fail(explain(error), 1)


def _fail(message: str, status: int) -> None:
    try:
        sys.stdout.flush()
    except OSError:  # It is standard output that is full or closed, and the interpreter would try again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    print(f"rig: {clean(message)}", file=sys.stderr)
    sys.exit(status)
