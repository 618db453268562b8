"""When and how the machine is kept awake."""

import pytest

from supervisor.host import awake
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.rows import Blocked, RowState
from supervisor.model.seats import Limit, SeatState
from supervisor.rules import staying_awake


@pytest.mark.parametrize("engine", ["sqlite"])
def test_a_row_moves_unless_it_waits_for_a_person(desk):
    team = desk()
    queued = team.row(team.create())
    builder = team.context.seat("dev-builder@shop")
    held = queued._replace(state=RowState.ACTIVE, owner=builder.name)
    parked = queued._replace(state=RowState.BLOCKED)
    limited = builder._replace(state=SeatState.LIMITED, limit=Limit(until=2e9))

    def moves(row, holder=builder, **asked):
        return staying_awake.rows_are_moving(
            team.rig, [row], [holder], [Ask("shop", text="", **asked)] if asked else [], 0
        )

    assert moves(held)
    assert moves(held, kind=AskKind.ASSUMPTION, row_id=held.id)
    assert moves(queued._replace(stage="land"))
    assert moves(queued, limited)
    assert moves(parked._replace(blocked=Blocked(until=2e9)))
    assert not moves(held, kind=AskKind.QUESTION, row_id=held.id)
    assert not moves(held, builder._replace(state=SeatState.FAILED))
    assert not moves(held._replace(owner="human"))
    assert not moves(queued, limited, kind=AskKind.LOGIN, seat=builder.name)
    assert not moves(queued._replace(state=RowState.DRAFT))
    assert not moves(parked._replace(blocked=Blocked(on_row=7)))


def test_an_inhibitor_that_fails_gives_way_to_the_next(tmp_path, monkeypatch):
    ways = [["sh", "-c", "echo denied >&2"], ["sh", "-c", f'touch {tmp_path}/held; exec "$@"', "sh"]]
    hold = awake.Hold()
    monkeypatch.setattr(awake, "inhibitors", lambda env: ways[:1])
    assert (hold.take({}), hold.is_held()) == ("sh failed: denied", False)
    monkeypatch.setattr(awake, "inhibitors", lambda env: ways)
    assert (hold.take({}), hold.is_held(), (tmp_path / "held").exists()) == ("", True, True)
    hold.release()
