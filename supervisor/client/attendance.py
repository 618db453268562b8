"""Being present in a session of the council."""

from contextlib import ExitStack

from supervisor.host import files
from supervisor.host.home import Home
from supervisor.ops import council
from supervisor.session import Session
from supervisor.views.council import EnteredView


class Attendance:
    """One `rig plan`, present in the session that it shows.

    It holds a lock there, which is released however the process ends.
    """

    def __init__(self, home: Home, name: str) -> None:
        self.lock = ExitStack()
        self.join(home, name)

    def join(self, home: Home, name: str) -> None:
        self.name = name
        self.lock.enter_context(files.held(home.screens(name)))

    def enter(self, session: Session, line: str) -> EnteredView:
        """Pass on a line from the user, and follow them if it leads to another session."""
        result = council.enter(session, self.name, line)
        if result["session"] and result["session"] != self.name:
            self.leave(session)
            self.join(session.home, result["session"])
        return result

    def leave(self, session: Session) -> bool:
        """Leave the session, and return whether its planners are still at work."""
        self.lock.close()
        return council.leave(session, self.name)
