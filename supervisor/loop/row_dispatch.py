"""The rows' part of a sweep: dispatch, witnesses, the audit and tidying worktrees."""

import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from supervisor.context import Context
from supervisor.host.git import checkouts, locate, signing
from supervisor.host.git.advancing import InTheWay
from supervisor.host.git.repository import Git
from supervisor.host.git.runner import GitError
from supervisor.model.errors import Interrupted, RigError, Unreachable, explain
from supervisor.model.messages import Message, MessageState
from supervisor.model.names import SUPERVISOR
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row, RowState
from supervisor.model.seats import Seat, SeatState
from supervisor.rules import availability, dispatch, escalation
from supervisor.rules.hosts import Cluster
from supervisor.rules.screen import Box
from supervisor.rules.transitions import Move
from supervisor.seats import workspace
from supervisor.seats.failures import Task
from supervisor.seats.observe import ObservedSeat
from supervisor.work import (
    assign,
    audit,
    board,
    branch_renames,
    decider,
    draft_rows,
    overlaps,
    questions,
    stuck_seats,
    wakeups,
)
from supervisor.work.transitions import find, move
from supervisor.workers import REST, Workers

SEAT_RESTS = 20.0  # After a failed hand-over, so that another seat gets the next try.
AUDIT_EVERY = 30
MENDED_SOON = 2
COMPARE_EVERY = 5


def key(row: Row) -> str:
    return f"row {row.id}"


def _handing_over(row: Row, seat: Seat) -> Task:
    return Task(f"giving it {key(row)}", seat)


class RowDispatch:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.errors = workers.errors
        self.handing: dict[int, str] = {}  # Rows on their way to a seat.
        self.offered: dict[int, str] = {}  # The same, on other hosts.
        self.audited_at: dict[str, float] = {}
        self.found_at: dict[str, dict[int, str]] = {}  # For each rig, what its audit remembers of landed rows.
        self.trunk_stamps: dict[str, object] = {}
        self.compared: dict[str, object] = {}  # For each rig, its rows' branches when they were last tried together.
        self.failed_at: dict[str, float] = {}
        self.untidy_at: dict[str, float] = {}
        self.tidied: dict[str, object] = {}  # For each seat, the turn and the trunk that it was last tidied for.

    def upkeep(self, context: Context, rig: Rig, seats: Sequence[Seat]) -> list[Row]:
        rows = []
        by_name = {seat.name: seat for seat in seats}
        for row in context.store.rows.open(rig.name):
            with self.errors(context, f"looking after {key(row)}", rig):
                row = wakeups.reclaim(context.store, rig, wakeups.wake(context.store, row, time.time()), by_name)
            rows.append(row)
        return rows

    def dispatch(
        self,
        context: Context,
        rig: Rig,
        rows: Sequence[Row],
        seats: Sequence[Seat],
        views: Mapping[str, ObservedSeat],
        mail: Mapping[str, Sequence[Message]],
        held: set[str],
        cluster: Cluster,
        promised: Mapping[str, int],
    ) -> list[dispatch.Decision]:
        if not any(row.state in (RowState.QUEUED, RowState.DRAFT) for row in rows):
            return []
        mail = without_promised(mail, promised)
        engaged = {
            seat.name: why for seat in seats if (why := self._engaged(context, seat, views.get(seat.name), mail, held))
        }
        if context.sharing.is_used_by(rig):
            barred = {seat.name: why for seat in seats if (why := cluster.objection(rig, seat))}
            engaged |= barred
            rows = self._follow_offers(context, rows, {seat.name: seat for seat in seats if seat.name not in barred})
        current = board.read(context.store, rig, [self._as_handed(row, held) for row in rows], seats, engaged)
        current = current._replace(promised=promised)
        decisions = dispatch.plan(current)
        questions.block_waiting_rows(context.store, current, decisions)
        for name, view in views.items():
            if view.seat.rig == rig.name and name not in held and _is_given_up_on(view):
                stuck_seats.block_stuck_row(context.store, current, decisions, view.seat)
        for decision in decisions:
            row = decision.row
            seat = decision.seat
            if seat and key(row) not in held:
                held |= {seat.name, key(row)}
                self.handing[row.id] = seat.name
                job = self.hand_over(row, seat, decision.others)
                self.workers.start([key(row), seat.name], job, _handing_over(row, seat))
        unexplained = [one for one in decisions if not one.seat and one.row.reason != one.reason]
        if unexplained:
            with context.store.transaction():
                for decision in unexplained:
                    context.store.rows.explain(decision.row, decision.reason)
        return decisions

    def look_over(self, context: Context, rig: Rig, rows: Sequence[Row]) -> None:
        """The audit now and then, and at once when a seat may have mended a row; conflicts when a branch has moved."""
        now = time.monotonic()
        mending = [row for row in rows if row.problems.fault and not row.blocked.on_ask]
        wait = (
            MENDED_SOON
            if any(not draft_rows.is_request_pending(context.store, row) for row in mending)
            else AUDIT_EVERY
        )
        if now - self.audited_at.get(rig.name, -wait) >= wait:
            self.audited_at[rig.name] = now
            found_at = self.found_at.setdefault(rig.name, {})
            self.workers.start(
                [f"audit of {rig.name}"],
                partial(audit.run, rig=rig, found_at=found_at),
                Task("the audit of its rows", rig),
            )
        self.watch_trunk(rig)
        flying = overlaps.in_flight(rows)
        job = f"conflicts in {rig.name}"
        if len(flying) > 1 and not all(row.scope for row in flying) and job not in self.workers.busy():
            stamps = [locate.stamp(Path(rig.repo), f"refs/heads/{row.branch}") for row in flying]
            task = Task("looking for conflicts", rig)
            if task.failure or stamps != self.compared.get(rig.name):
                self.compared[rig.name] = stamps
                self.workers.start([job], partial(overlaps.warn_of_conflicts, rig=rig), task)
                self.workers.rest(job, seconds=COMPARE_EVERY)

    def watch_trunk(self, rig: Rig) -> None:
        """A rename cannot wait for the audit. It shows first in the branch's file, which is gone."""
        repo = Path(rig.repo)
        ref = rig.rules.tip_of(rig.rules.trunk)
        job = f"trunk of {rig.name}"
        stamp = locate.stamp(repo, ref)
        task = Task("looking for a renamed trunk", rig)
        if (task.failure or stamp != self.trunk_stamps.get(rig.name)) and job not in self.workers.busy():
            self.trunk_stamps[rig.name] = stamp
            if not locate.has_ref_file(repo, ref) and (repo / ".git").exists():
                self.workers.start([job], partial(branch_renames.follow, name=rig.name), task)

    def _follow_offers(self, context: Context, rows: Sequence[Row], seats: Mapping[str, Seat]) -> list[Row]:
        """An offer stands for as long as its seat could take it up. One whose host failed at that is passed over."""
        found = []
        for row in rows:
            name = self.offered.pop(row.id, None)
            if name and not row.routing.offered_to and row.problems.last_error:
                self.failed_at[name] = time.time()
            if (
                row.routing.offered_to
                and (seat := seats.get(row.routing.offered_to))
                and availability.is_free(seat, has_messages=False)
            ):
                self.offered[row.id] = seat.name
            elif row.routing.offered_to:
                row = _withdraw(context, row)
            found.append(row)
        return found

    def take_offers(
        self,
        context: Context,
        seats: Sequence[Seat],
        views: Mapping[str, ObservedSeat],
        mail: Mapping[str, Sequence[Message]],
        held: set[str],
    ) -> None:
        def take(context: Context, row: Row, seat: Seat) -> None:
            try:
                self.hand_over(row, seat, ())(context)
            finally:
                _withdraw(context, row)

        by_name = {seat.name: seat for seat in seats}
        for row in context.store.rows.offered_here():
            seat = by_name.get(row.routing.offered_to or "")
            if (
                seat
                and not availability.why_not_resting(seat)
                and key(row) not in held
                and not self._engaged(context, seat, views.get(seat.name), mail, held)
            ):
                held |= {seat.name, key(row)}
                self.workers.start([key(row), seat.name], partial(take, row=row, seat=seat), _handing_over(row, seat))

    def _engaged(
        self,
        context: Context,
        seat: Seat,
        view: ObservedSeat | None,
        mail: Mapping[str, Sequence[Message]],
        held: set[str],
    ) -> str | None:
        """Say why a resting seat cannot take a row now, from its screen and its workers as well as from the store."""
        if seat.name in held or seat.evicted or not (view or seat.state == SeatState.ASLEEP or not context.runs(seat)):
            return "is being prepared"
        if view and not view.at_rest:
            return availability.HAS_UNSENT_TEXT if view.activity == SeatState.IDLE else "is redrawing its screen"
        if view and view.attended and not seat.focus.blank:
            return "is being talked to"  # A row would take its conversation away.
        # The view has the seat as this sweep has just found it.
        why = availability.why_engaged(view.seat if view else seat, has_messages=seat.name in mail)
        if why:
            return why
        if time.time() - self.failed_at.get(seat.name, 0) < SEAT_RESTS:
            return "could not take the last row"
        return None

    def _as_handed(self, row: Row, held: set[str]) -> Row:
        """A row whose seat is being prepared already counts as that seat's, with its scope taken."""
        if key(row) not in held:
            self.handing.pop(row.id, None)
        seat = row.routing.offered_to or self.handing.get(row.id)
        if seat and row.state == RowState.QUEUED:
            return row.with_changes(
                state=RowState.ACTIVE, owner=seat, branch=row.branch or "uncut", scope_claim=sys.maxsize
            )
        return row

    def hand_over(self, row: Row, seat: Seat, others: Sequence[Seat]) -> Callable[[Context], None]:
        def job(context: Context) -> None:
            try:
                chosen = decider.choose_seat(context, context.rig(row.rig), row, [seat, *others]) if others else seat
                if chosen is seat and context.runs(seat):
                    assign.assign_to_seat(context, row, seat, self.workers.running)
                elif chosen is seat:
                    assign.offer(context, row, seat)
                else:  # This job holds only the one seat, so the next sweep hands it over.
                    with context.store.transaction():
                        now = find(context.store, row.id)
                        if now.moved_at == row.moved_at and not now.routing.assignee:
                            context.store.rows.update(now, assignee=chosen.name)
            except Exception as error:  # noqa: BLE001
                if isinstance(error, GitError) and _base_was_renamed(context, row):
                    return  # The next sweep hands it over.
                if not isinstance(error, Unreachable):
                    self.failed_at[seat.name] = time.time()
                set_aside(self.workers, context, row, error, REST)

        return job

    def tidy(self, rig: Rig, seats: Sequence[Seat], views: Mapping[str, ObservedSeat], held: set[str]) -> None:
        """These seats hold no row. Start on each that has had a turn, or whose trunk has moved, since the last time."""
        stamp = locate.stamp(Path(rig.repo), rig.rules.tip_of(rig.rules.trunk))
        for seat in seats:
            view = views.get(seat.name)
            if view:
                resting = view.activity in (SeatState.IDLE, SeatState.LIMITED) and not view.screen_state.working
                resting = resting or (view.is_blocked and view.launch.ready_at is None)  # It has had no turn.
            else:
                resting = not seat.launch and (seat.checkout is not None or seat.state == SeatState.ASLEEP)
            if resting and seat.name not in held:
                mark = (seat.since, seat.checkout, stamp)
                task = Task("tidying its worktree", seat)
                is_due = self.tidied.get(seat.name) != mark
                is_due = is_due and time.time() - self.untidy_at.get(seat.name, 0) > SEAT_RESTS
                if is_due and self.workers.start([seat.name], self._tidying(seat, mark), task):
                    held.add(seat.name)

    def _tidying(self, seat: Seat, mark: tuple[object, ...]) -> Callable[[Context], None]:
        def job(context: Context) -> None:
            try:
                workspace.tidy(context, seat.name, self.workers.running)
                self.tidied[seat.name] = (mark[0], None, mark[2])
            except Exception as error:
                self.untidy_at[seat.name] = time.time()  # Its mail must not wait on a worktree that cannot be mended.
                if (
                    not seat.detached
                    and (row := context.store.rows.get(seat.checkout))
                    and not row.owner
                    and row.current_stage.role
                ):
                    _record_trouble(context, row, RigError(f"{seat.local_name} cannot leave its branch. {error}"))
                    return  # The row's ask says it.
                raise

        return job


def without_promised(
    mail: Mapping[str, Sequence[Message]], promised: Mapping[str, int]
) -> Mapping[str, Sequence[Message]]:
    """Leave out the seats whose mail waits for a row, or the row would wait for the mail."""
    return {
        name: queue
        for name, queue in mail.items()
        if name not in promised or any(message.state == MessageState.TYPED for message in queue)
    }


def _is_given_up_on(view: ObservedSeat) -> bool:
    """Every step has been tried on it, and a relaunch would lose nothing of the user's."""
    is_stuck = view.seat.state == SeatState.STUCK and escalation.at_top(view.seat.escalation)
    return is_stuck and view.screen_state.box != Box.TEXT and not view.attended


def _withdraw(context: Context, row: Row) -> Row:
    with context.store.transaction():
        now = find(context.store, row.id)
        return (
            context.store.rows.update(now, offered_to=None) if now.routing.offered_to == row.routing.offered_to else now
        )


def _base_was_renamed(context: Context, row: Row) -> bool:
    """Since the row was read. The rename is followed, if nobody has done that yet."""
    with suppress(GitError):
        branch_renames.follow(context, row.rig)
    return find(context.store, row.id).base != row.base


def _diagnose(context: Context, row: Row, error: Exception) -> str:
    """What to tell the user, if anything. git's own words rarely name a change that was made to the repository."""
    if isinstance(error, Interrupted):
        return ""
    if isinstance(error, GitError) and not isinstance(error, InTheWay):
        rig = context.rig(row.rig)
        if context.has_clone(rig) and not Path(rig.repo, ".git").exists():
            return f"the repository is no longer at {rig.repo}. If you have moved it, run this in it: rig up {rig.name}"
        with suppress(GitError, OSError):
            problem = checkouts.misdirection(Git(rig.repo))
            if problem:
                return problem
            if "failed to write commit object" in str(error) and (
                problem := signing.problem(Git(rig.repo), context.env(rig.name))
            ):
                return problem
        if _base_was_renamed(context, row):
            return ""
    return explain(error)


def set_aside(workers: Workers, context: Context, row: Row, error: Exception, first_pause: float) -> None:
    """Only the row rests. Its seat, or the repository, is free for the next one."""
    if not isinstance(error, InTheWay | Interrupted):
        workers.errors.report(key(row), error)
    _record_trouble(context, row, error)
    if isinstance(error, InTheWay | Interrupted):  # These pass by themselves, and cost little to look at again.
        workers.rest(key(row))
    else:
        workers.back_off(key(row), first_pause)


def _record_trouble(context: Context, row: Row, error: Exception) -> None:
    """The row waits where it is, with the reason, and is tried again."""
    trouble = _diagnose(context, row, error)
    with context.store.transaction():
        now = find(context.store, row.id)
        if now.stage == row.stage and now.state == RowState.ACTIVE and not now.owner:
            now = move(
                context.store, now, Move.RELEASE, SUPERVISOR, trouble, last_error=trouble, sealed=now.landing.sealed
            )
        if now.stage == row.stage and now.state == RowState.QUEUED and now.problems.last_error != trouble:
            context.store.rows.update(now, last_error=trouble)
