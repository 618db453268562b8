"""The branch that rows land on: here, or with `land.push` on a remote. It moves only by compare-and-swap."""

from contextlib import suppress

from supervisor.context import Context
from supervisor.host.git import advancing, pushing
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import GitError
from supervisor.model.rigs import Rig
from supervisor.seats import workspace


class Trunk:
    def __init__(self, context: Context, rig: Rig, base: str) -> None:
        self.context = context
        self.rig = rig
        self.base = base
        self.remote = rig.rules.push
        self.git = Git(rig.repo)
        self.name = rig.rules.onto(base)

    def tip(self) -> str:
        return workspace.fresh_tip(self.rig, self.base)

    def clear_way(self, old: str, new: str) -> None:
        """Make sure that nothing in the user's checkout keeps the branch from moving.

        With a remote, their checkout need not follow, so there is nothing to do.
        """
        if not self.remote:
            advancing.clear_way(self.git, self.base, old, new)

    def advance(self, old: str, new: str) -> bool:
        """Move the branch from `old` to `new`. Return False if it is no longer at `old`."""
        if not self.remote:
            return advancing.advance(self.git, self.base, old, new)
        try:
            self.push(self.remote, self.base, old, new)
        except GitError:
            # It may have arrived though the answer did not, or have lost a race.
            tip = self.tip()
            if tip == old:
                raise
            return self.git.is_ancestor(new, tip)
        return self.git.is_ancestor(new, self.tip())

    def push(self, remote: str, branch: str, old: str, new: str) -> None:
        """Push with the environment of the latest `rig up`.

        The user's hook may need it, and the supervisor may lack it.
        """
        pushing.push(self.git, remote, branch, old, new, self.context.env(self.rig.name))

    def follow(self) -> None:
        """Bring the local branch up to the remote's, where that loses nothing. Otherwise it is the user's to pull."""
        with suppress(GitError):
            if self.remote:
                local_tip = self.git.tip(self.base)
                remote_tip = self.git.tip(self.rig.rules.tip_of(self.base))
                if local_tip != remote_tip and self.git.is_ancestor(local_tip, remote_tip):
                    advancing.advance(self.git, self.base, local_tip, remote_tip)
