"""Being present in a session of the council."""

from contextlib import ExitStack

from supervisor.host import files
from supervisor.host.home import Home
from supervisor.ops import council
from supervisor.session import Session
from supervisor.views.council import EnteredView


class Attendance:
    """One `rig plan`. It holds a lock in the session that it shows, which goes with it however it ends."""

    def __init__(self, home: Home, name: str) -> None:
        self.lock = ExitStack()
        self.join(home, name)

    def join(self, home: Home, name: str) -> None:
        self.name = name
        self.lock.enter_context(files.held(home.screens(name)))

    def enter(self, session: Session, line: str) -> EnteredView:
        result = council.enter(session, self.name, line)
        if result["session"] and result["session"] != self.name:
            self.leave(session)
            self.join(session.home, result["session"])
        return result

    def leave(self, session: Session) -> bool:
        self.lock.close()
        return council.leave(session, self.name)
