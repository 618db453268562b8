"""The supervisor process. Stopping it and asking after it need no store, so they work when that is broken."""

import os

from supervisor.host import daemon, installation
from supervisor.host.home import Home
from supervisor.model.errors import RigError
from supervisor.ops import operation
from supervisor.session import Data, Session


def status(home: Home) -> Data:
    installation.keep_current(home)  # The scripts in RIG_HOME count on it.
    return {"pid": daemon.pid(home), "log": str(home.log)}


@operation("start the supervisor")
def may_run(session: Session) -> None:
    """Refuse a seat that would run the supervisor in its own process."""


@operation("start the supervisor")
def start(session: Session) -> Data:
    installation.take_over(session.home)
    session.wake()
    return status(session.home)


def stop(home: Home) -> Data:
    if os.environ.get("RIG_LAUNCH_ID"):
        raise RigError("Only the user may stop the supervisor. If it is needed, say what and why with: rig ask")
    found = status(home)
    daemon.stop(home)
    return found | {"pid": daemon.pid(home)}
