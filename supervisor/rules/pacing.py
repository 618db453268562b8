"""Making an account's quota last for the rows that are already begun."""

from collections.abc import Iterable, Iterator, Sequence

from supervisor.model.rows import Row
from supervisor.model.seats import Seat
from supervisor.model.settings import RigSettings, StageKind
from supervisor.rules import accounts, staffing

STEPS = (50, 25, accounts.LOW)  # Above the first, room plays no part in the choice of a seat.


def tightness(room: float) -> int:
    """Rank an account's room, in steps, so that seats that are much alike still take turns. The roomiest is 0."""
    return sum(room <= step for step in STEPS)


def rows_needing(seat: Seat, moving: Iterable[Row], seats: Sequence[Seat], rules: RigSettings) -> list[int]:
    """List the rows that cannot be finished without the seat's account, among those that are moving."""
    account = {accounts.name_of(seat)}
    return [row.id for row in moving if account in _accounts_by_stage(row, seats, rules)]


def _accounts_by_stage(row: Row, seats: Sequence[Seat], rules: RigSettings) -> Iterator[set[str]]:
    """Yield the accounts that could do each stage that the row has yet to finish."""
    owners = [seat for seat in seats if seat.name == row.owner]
    ahead = row.stages[row.stages.index(row.current_stage) :]
    if owners:
        yield {accounts.name_of(owners[0])}
        ahead = ahead[1:]
        if row.current_stage.kind != StageKind.REVIEW:
            row = row.with_changes(authors=(*row.authors, owners[0].name), author_family=owners[0].family)
    for stage in ahead:
        if stage.role:
            able, _ = staffing.eligible(row.with_changes(stage=stage.name, assignee=None), seats, rules)
            yield {accounts.name_of(seat) for seat in able if not staffing.away(seat)}
