"""The moments at which a row's work may have to pass between machines.

On one machine it never does, so these do nothing. For a shared store, cluster/work_sync.py has what they do.
"""

from typing import TYPE_CHECKING

from supervisor.model.rigs import Rig
from supervisor.model.rows import Checkpoint, Row

if TYPE_CHECKING:
    from supervisor.host.git.worktree import Worktree
    from supervisor.model.findings import Passed


class Sharing:
    def is_used_by(self, rig: Rig) -> bool:
        """Say whether this rig's work passes between machines."""
        return False

    def is_elsewhere(self, rig: Rig, row: Row) -> bool:
        """Say whether another machine last worked on the row, so that its branch here is no guide."""
        return False

    def require_here(self, rig: Rig, row: Row) -> None:
        """Refuse if the latest commit of a row that is being built is on another machine."""

    def receive(self, rig: Rig, row: Row) -> None:
        """Make sure that this repository has the row's commits."""

    def receive_base(self, rig: Rig, row: Row) -> None:
        """Make sure that this repository has what has landed on the row's base."""

    def send(self, rig: Rig, old: Checkpoint, branch: str | None, head: "Passed") -> Checkpoint:
        """Pass on a commit that is being submitted. Return the row's new checkpoint."""
        return old

    def publish(self, rig: Rig, row: Row) -> None:
        """Pass on a head that rig itself has made or fetched."""

    def share(self, rig: Rig, row: Row, commit: str) -> str:
        """Pass on a commit that the row's findings will name. Return a warning to go with it, if that fails."""
        return ""

    def before_switch(self, rig: Rig, tree: "Worktree") -> None:
        """Pass on the work in a worktree that is about to leave its row's branch."""

    def before_user_lets_go(self, row: Row) -> None:
        """Pass on the user's own work on a row, which a seat may be about to take."""
