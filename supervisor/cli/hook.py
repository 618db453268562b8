"""The fast path of `rig hook`.

It runs twice a turn and must work while the store is unreachable, so it uses neither click nor the store.
"""

# Time parsing is imported late, because only --until needs it.

import os
import sys
import time
from pathlib import Path

from supervisor.host import spool
from supervisor.host.home import Home
from supervisor.model.errors import RigError

STATES = ("idle", "working", "needs_input", "limited")
OPTIONS = ("--conversation", "--prompt-file", "--answer-file", "--until", "--context")
MAX_REPORT = 4 << 20


def _text_of(path: str | None) -> str | None:
    if path is None:
        return None
    with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
        return file.read(MAX_REPORT).decode(errors="replace")


def filed(words: list[str]) -> bool:
    """Write the report to the seat's spool, and return whether that was done.

    Anything unusual is left to the full command, which can explain what is wrong.
    """
    seat = os.environ.get("RIG_SEAT")
    launch = os.environ.get("RIG_LAUNCH_ID")
    root = os.environ.get("RIG_HOME")
    given = dict(zip(words[1::2], words[2::2], strict=False))
    if not (seat and launch and root):
        return False
    is_state_and_pairs = len(words) % 2 == 1 and words[0] in STATES
    if not is_state_and_pairs or not given.keys() <= set(OPTIONS):
        return False
    folder = Home(Path(root)).spool(seat)
    try:
        context = float(given["--context"]) if "--context" in given else None
        if (folder / spool.LAUNCH).read_text() != launch or not 0 <= (context or 0) <= 100:
            return False
        report = {"state": words[0], "conversation": given.get("--conversation"), "context": context, "until": None}
        if "--until" in given:
            from supervisor.model.text import moment

            report["until"] = moment(given["--until"], time.time())
        texts = {name: _text_of(given.get(f"--{name}-file")) for name in ("prompt", "answer")}
    except (OSError, ValueError, RigError):
        return False
    try:
        spool.put(folder, launch, "signal", report | texts)
    except OSError as error:
        sys.exit(f"rig: {error}")
    return True
