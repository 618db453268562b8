"""What a supervisor's process does to be known to other hosts. On one machine, none of it has any effect."""

import threading

from supervisor.cluster.membership import Membership
from supervisor.cluster.peers import Peers
from supervisor.context import Context
from supervisor.workers import Workers


class Presence:
    """Lasts as long as the process does, even if the store is moved to PostgreSQL meanwhile."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._membership = Membership(workers)

    def peers(self, context: Context) -> Peers:
        """Return the steps for a pass over this store."""
        return self._membership if context.is_shared else Peers()

    def start(self) -> None:
        """Start the thread that keeps the lease alive while a pass is late."""
        keep_alive = self._membership.lease.keep_alive
        threading.Thread(target=keep_alive, args=[self._workers], name="lease", daemon=True).start()

    def wakes_for(self, seats: list[str]) -> bool:
        """Say whether another host's commit about these seats calls for a pass here."""
        return self._membership.wakes_for(seats)

    def note_outage(self) -> None:
        """Remember that the store was out of reach."""
        self._membership.lease.was_cut_off = True

    def has_joined_since(self, context: Context) -> bool:
        """Say whether this machine has joined the store since the context was opened."""
        return context.is_shared and not context.member and context.home.member.exists()

    def leave(self, context: Context) -> None:
        """Let the others take over at once."""
        self._membership.lease.resign(context)
