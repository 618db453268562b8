"""The steps of a sweep that involve other machines.

On one machine there are none, so these do nothing. For a shared store, membership.py has what they do.
"""

from collections.abc import Callable, Collection, Mapping, Sequence

from supervisor.context import Context
from supervisor.model.asks import Ask
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.seats import Seat
from supervisor.seats.observe import ObservedSeat

HandOver = Callable[[Context, Row, Seat], None]


class Peers:
    """The other supervisors that use the same store, as one pass sees them."""

    def begin_pass(self, context: Context) -> list[Rig]:
        """Settle who leads each rig, and return the rigs."""
        return context.store.rigs.all()

    def owned_rows(self, context: Context) -> dict[str, Row]:
        """Return the rows that are being worked on here, by owner."""
        return context.store.rows.by_owner()

    def team(self, context: Context, rig: Rig, own_seats: Sequence[Seat]) -> list[Seat]:
        """Return a rig's seats here, with any others that this pass must know of."""
        return list(own_seats)

    def task_name(self, context: Context, what: str) -> str:
        """Name a task that every supervisor does for the same rig, so that their failures are kept apart."""
        return what

    def sends_notifications(self, context: Context, rig: Rig) -> bool:
        """Say whether this supervisor is the one that sends the rig's notifications."""
        return True

    def keep_in_step(self, context: Context, rigs: Sequence[Rig], seats: Sequence[Seat], busy: set[str]) -> None:
        """Start the jobs that this machine owes the others. Add to `busy` the seats that must be left alone."""

    def prepare_launch(self, context: Context, seat: Seat) -> None:
        """Set this machine up for a seat whose rig was started on another."""

    def share_screens(self, context: Context, rigs: Sequence[Rig], observed_seats: Mapping[str, ObservedSeat]) -> None:
        """Let the others see the screens of the seats that are in trouble."""

    def shared_screen(self, context: Context, seat: str) -> str:
        """Return the last screen that was shared for a seat."""
        return ""

    def move_seats(self, context: Context, rig: Rig, seats: Sequence[Seat], busy: Collection[str]) -> list[Ask]:
        """Move the seats that cannot stay where they are. Return asks about those that have nowhere to go."""
        return []

    def barred_seats(self, context: Context, rig: Rig, seats: Sequence[Seat]) -> dict[str, str]:
        """Return the seats that may take no row because of their machines, each with the reason."""
        return {}

    def offer(self, context: Context, row: Row, seat: Seat) -> None:
        """Offer a row to a seat on another machine."""

    def follow_offers(
        self, context: Context, rig: Rig, rows: Sequence[Row], seats: Sequence[Seat], on_failure: Callable[[str], None]
    ) -> Sequence[Row]:
        """Withdraw the offers that these seats cannot take, and return the rows as they then stand.

        `on_failure` is given the name of each seat that tried to take its row and failed.
        """
        return rows

    def take_offers(
        self,
        context: Context,
        seats: Sequence[Seat],
        busy: set[str],
        is_engaged: Callable[[Seat], bool],
        hand_over: HandOver,
    ) -> None:
        """Start handing over the rows that have been offered to seats here."""
