"""Acting on a seat that has stopped, or that its provider has turned away."""

import time

from supervisor import runtimes
from supervisor.model import ladder
from supervisor.model.ladder import Step
from supervisor.model.records import SUPERVISOR, Cause, Launch, Rig, Row, Seat, SeatState
from supervisor.model.settings import StageKind
from supervisor.model.transitions import Move
from supervisor.seats import mail, workspace
from supervisor.seats.site import Site
from supervisor.store.tables import Store
from supervisor.work.moves import move


def work_of(seat: Seat, row: Row | None) -> float:
    return max(seat.human_at, row.moved_at if row else 0)


def climb(store: Store, rig: Rig, seat: Seat, launch: Launch, row: Row | None, step: Step, *, blocked: bool) -> None:
    """The last step only marks the seat: the ask stands for as long as the mark does.

    A seat that is `blocked` by a screen is told to go on only if it had something to do.
    """
    with store.transaction():
        store.log("seat.nudged", seat, step=step, reason=seat.reason, row=row and row.id)
        store.seats.update(seat, ladder=ladder.climbed(seat.ladder, step, work_of(seat, row), time.time()))
        mail.withdraw_reminders(store, seat.name)
        if step == Step.RELAUNCH and blocked:
            if row or launch.hook in (SeatState.WORKING, SeatState.NEEDS_INPUT):
                mail.carry_on(store, rig, seat, "screen", row)
        elif step in (Step.REMIND, Step.INTERRUPT, Step.RELAUNCH):
            why = step if launch.turn_at or step == Step.RELAUNCH else "unfinished"
            mail.carry_on(store, rig, seat, why, row, now=step == Step.REMIND)
        if step == Step.INTERRUPT:
            store.launches.update(launch, interrupt=True)
        if step in (Step.RELAUNCH, Step.HAND_OVER):
            # Its conversation is about a row that it no longer has, and is the likeliest cause besides.
            store.seats.update(seat, relaunch=Cause.STUCK, fresh=step == Step.HAND_OVER)
        if step == Step.HAND_OVER and row:
            news = f"{row.findings}\n\n{seat.name} got stuck on it. To see how: rig transcript --row {row.id} --tail 20"
            move(
                store,
                row,
                Move.RELEASE,
                SUPERVISOR,
                f"{seat.local_name} got stuck",
                avoid=(*row.avoid, seat.name),
                findings=news.strip(),
            )


def release_unstarted(site: Site, seat: Seat, row: Row) -> None:
    """A limited seat gives up a row that it has not touched. One that it has begun is worth waiting for."""
    store, tree = site.store, workspace.of(site.rig(seat.rig), seat)
    held = store.assignments.current(row.id)
    if not held or tree.head() != held.commit or tree.dirty():
        return
    launches = [
        *store.launches.ended_since(seat.name, held.started_at),
        *filter(None, [store.launches.get(seat.launch)]),
    ]
    read = not any(message.row_id == row.id and not message.pastes for message in store.messages.pending(seat.name))
    # A task may leave no trace in git, and only a runtime that reports its spend also reports its tool calls.
    unseen = read and row.step.kind == StageKind.WORK and not runtimes.of(seat).reports
    if unseen or any(max(launch.calls.novel_at, launch.calls.repeated_at) > held.started_at for launch in launches):
        return
    with store.transaction():
        if (seat := site.seat(seat.name)).state != SeatState.LIMITED:
            return
        earlier = [past for past in store.assignments.of(row.id)[:-1] if past.seat in row.authors]
        authors = tuple(name for name in row.authors if name != seat.name or any(past.seat == name for past in earlier))
        family = next((past.family for past in reversed(earlier) if authors and past.seat == authors[-1]), row.family)
        move(
            store,
            row,
            Move.RELEASE,
            SUPERVISOR,
            f"{seat.local_name} is limited",
            authors=authors,
            holders={stage: name for stage, name in row.holders.items() if (stage, name) != (row.stage, seat.name)},
            family=family if authors else None,
        )
        store.seats.update(seat, limit=seat.limit._replace(cut=False))
        if read:
            mail.notify(store, site.rig(seat.rig), seat, "moved", {"row": row})
