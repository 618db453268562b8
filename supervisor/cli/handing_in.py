"""The quick way to finish a stage: have the running supervisor do it, since it has git and the gates loaded.

Loading them takes a command longer than all of its work.
"""

# The transport and the operations are imported late, because they are what this module saves.

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast

from supervisor.host import spool, wakeup
from supervisor.host.home import Home
from supervisor.model.errors import TimedOut, Unreachable, result_of

if TYPE_CHECKING:
    from supervisor.views.rows import RowView

SECONDS_TO_TAKE = 1.0


def hand_in(operation: Literal["done", "review"], *args: Any) -> "RowView":
    """Run an operation of `ops.stages` in the supervisor, or else as any other command would."""
    reply = _offer({"operation": f"stages.{operation}", "args": args})
    if reply:
        return cast("RowView", result_of(reply))
    from supervisor.cli.transport import call
    from supervisor.ops import stages

    return cast("RowView", call(getattr(stages, operation), *args))


def _offer(request: dict[str, Any]) -> dict[str, Any] | None:
    """Return the supervisor's reply, or None if it gave none.

    One that died meanwhile may have finished the stage. Trying again is safe, since the seat then owns no row.
    """
    launch = os.environ.get("RIG_LAUNCH_ID")
    if not launch:
        return None
    if os.environ.get("RIG_SPOOL"):  # A sandbox has no other way.
        return spool.call(Path(os.environ["RIG_SPOOL"]), launch, request)
    folder = Home.find().spool(os.environ.get("RIG_SEAT", ""))
    try:
        if (folder / spool.LAUNCH).read_text() == launch and wakeup.poke(folder / spool.BELL):
            return spool.call(folder, launch, request, to_take=SECONDS_TO_TAKE)
    except (OSError, TimedOut, Unreachable):
        return None
    return None
