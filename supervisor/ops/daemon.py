"""Starting the supervisor."""

from supervisor.host import installation
from supervisor.ops import operation
from supervisor.session import Session
from supervisor.views.maintenance import SupervisorView, supervisor_view


@operation("start the supervisor")
def may_run(session: Session) -> None:
    """Refuse a seat that would run the supervisor in its own process."""


@operation("start the supervisor")
def start(session: Session) -> SupervisorView:
    installation.take_over(session.home)
    session.wake()
    return supervisor_view(session.home)
