"""Stopping the supervisor. This is no operation, because it must work when the store is broken."""

import os

from supervisor.host import daemon, installation
from supervisor.host.home import Home
from supervisor.model.errors import RigError
from supervisor.views.maintenance import SupervisorView, supervisor_view


def stop_supervisor(home: Home) -> SupervisorView:
    if os.environ.get("RIG_LAUNCH_ID"):
        raise RigError("Only the user may stop the supervisor. If it is needed, say what and why with: rig ask")
    installation.keep_current(home)
    daemon.stop(home)
    return supervisor_view(home)
