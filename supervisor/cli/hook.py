"""`rig hook` from a running seat, without click or the store: it runs twice a turn, and must work when that is away."""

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
    """False for anything out of the ordinary, which the command itself then reads, and explains if it is wrong."""
    seat, launch, root = (os.environ.get(name) for name in ("RIG_SEAT", "RIG_LAUNCH_ID", "RIG_HOME"))
    given = dict(zip(words[1::2], words[2::2], strict=False))
    if not (seat and launch and root and len(words) % 2 and words[0] in STATES and given.keys() <= set(OPTIONS)):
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
