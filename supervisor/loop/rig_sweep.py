"""One rig's part of a pass: its rows, landings, schedules and asks."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from supervisor.context import Context
from supervisor.host import files
from supervisor.inbox import asks, template_errors
from supervisor.loop import other_rigs, races, scheduled_work, temporary_seats
from supervisor.loop.budget_limits import BudgetLimits
from supervisor.loop.landing import Landings
from supervisor.loop.missions import Missions
from supervisor.loop.plan_ticks import PlanTicks
from supervisor.loop.recovery import Recovery
from supervisor.loop.row_audits import RowAudits
from supervisor.loop.row_dispatch import RowDispatch
from supervisor.loop.snapshot import Pass
from supervisor.loop.sources import Sources
from supervisor.loop.tidying import Tidying
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.rigs import Rig, RigKind, RigState
from supervisor.model.rows import Row
from supervisor.model.seats import DesiredState, Seat
from supervisor.planning import council, operator, rooms
from supervisor.rules import accounts, retries, staffing, standing_asks
from supervisor.rules.dispatch import Decision
from supervisor.seats.observe import last_lines
from supervisor.work import draft_rows, moot_asks, refused_models, scheduler, witness
from supervisor.workers import ErrorBoundary, Workers


class _Steps:
    """Runs each step of a rig's pass by itself, so that one that fails skips no other."""

    def __init__(self, errors: ErrorBoundary, context: Context, rig: Rig) -> None:
        self._errors = errors
        self._context = context
        self._rig = rig
        self.failed: set[str] = set()

    @contextmanager
    def run(self, what: str) -> Iterator[None]:
        self.failed.add(what)
        with self._errors(self._context, what, self._rig):
            yield
            self.failed.remove(what)


class RigSweep:
    def __init__(self, workers: Workers, recovery: Recovery, budget_limits: BudgetLimits) -> None:
        self.workers = workers
        self.recovery = recovery
        self.budget_limits = budget_limits
        self.row_dispatch = RowDispatch(workers)
        self.row_audits = RowAudits(workers)
        self.missions = Missions(workers)
        self.landings = Landings(workers)
        self.plan_ticks = PlanTicks(workers)
        self.sources = Sources(workers, self.landings.pulls.memories)
        self.tidying = Tidying(workers)
        self.circles = other_rigs.Circles()

    def lead(self, this_pass: Pass, rig: Rig, seats: Sequence[Seat]) -> None:
        """Do everything for a rig that this supervisor leads, and bring its standing asks up to date."""
        context = this_pass.context
        store = context.store
        now = time.time()
        standing = store.asks.standing(rig.name)
        wanted_asks = this_pass.peers.move_seats(context, rig, seats, {*this_pass.busy, *this_pass.snapshot.messages})
        if rig.state == RigState.DOWN:
            if any(seat.wanted == DesiredState.GONE for seat in seats):
                self.row_dispatch.refresh_rows(context, rig, seats)
            asks.sync_standing(store, standing, [])
            return

        steps = _Steps(self.workers.errors, context, rig)
        self.recovery.act(this_pass, seats)
        with steps.run("running its room"):
            _run_room(this_pass, rig, seats)
        rows = self.row_dispatch.refresh_rows(context, rig, seats)
        with steps.run("following its races"):
            rows = races.sweep(self.workers, this_pass, rig, rows, seats)
        wanted_asks += retries.concerns(rig, seats, now)
        decisions: list[Decision] = []
        with steps.run("giving out rows"):
            decisions = self.row_dispatch.sweep(this_pass, rig, rows, seats)
        wanted_asks += self._move_work_on(this_pass, steps, rig, rows, seats)
        with steps.run("running its schedules"):
            wanted_asks += scheduler.run(store, rig, now, partial(scheduled_work.act, context))
        with steps.run("seeing what needs you"):
            template_errors.report_replaced(store, rig.name)
            moot_asks.withdraw(store, rig.name, {seat.name for seat in seats}, {row.blocked.on_ask for row in rows})
            decisions += other_rigs.stopped_while_blocked(store, rig, rows)
            wanted_asks += standing_asks.about_circle(rig, self.circles.through(store, rig, rows, decisions))
            wanted_asks += _asks_for_user(this_pass, rig, rows, seats, decisions, standing, now)

        if rig.name in self.budget_limits.halts:
            wanted_asks.append(self.budget_limits.halts[rig.name])
        if steps.failed:  # It is not known that the causes of the standing asks have gone.
            wanted_asks = [ask for ask in standing if ask.kind != AskKind.ERROR] + wanted_asks
        asks.sync_standing(store, standing, wanted_asks)

    def _move_work_on(
        self, this_pass: Pass, steps: _Steps, rig: Rig, rows: Sequence[Row], seats: Sequence[Seat]
    ) -> list[Ask]:
        """Take the steps that follow dispatch, and return the asks that they call for."""
        context = this_pass.context
        is_working = this_pass.snapshot.is_working(rig)
        wanted_asks: list[Ask] = []
        with steps.run("having drafts completed"):
            wanted_asks += _have_drafts_filled_in(this_pass, rig, rows, seats)
        with steps.run("looking over its rows"):
            self.row_audits.sweep(context, rig, rows)
        with steps.run("following its missions"):
            branches = self.missions.sweep(context, rig, rows, this_pass.busy)
            wanted_asks += standing_asks.about_branches(rig, branches)
        with steps.run("choosing what to land"):
            self.landings.sweep(context, rig, rows, this_pass.busy)
        with steps.run("looking for boxes to tick"):
            self.plan_ticks.sweep(context, rig, rows, this_pass.busy)
        with steps.run("following its sources"):
            self.sources.sweep(context, rig, this_pass.busy)
        with steps.run("calling a witness"):
            if is_working and rig.rules.witness.on:
                witness.file_due_rows(context.store, rig, rows)
        with steps.run("adding witnesses and shepherds"):
            if is_working:
                temporary_seats.sweep(context, self.workers, rig, rows, seats, this_pass.busy)
        with steps.run("choosing worktrees to tidy"):
            self.tidying.sweep(this_pass, rig, seats)
        return wanted_asks

    def assist(self, this_pass: Pass, rig: Rig, seats: Sequence[Seat]) -> None:
        """Look after this machine's seats in a rig that another supervisor leads."""
        if rig.state != RigState.DOWN:
            self.recovery.act(this_pass, seats)
            self.row_dispatch.accept_from_peers(this_pass, seats)
            self.tidying.sweep(this_pass, rig, seats)


def _run_room(this_pass: Pass, rig: Rig, seats: Sequence[Seat]) -> None:
    context = this_pass.context
    snapshot = this_pass.snapshot
    if rooms.has_news(context.store, rig):
        council.advance(context, rig)
    is_operator_up = rig.kind == RigKind.OPERATOR and rig.name not in snapshot.halted
    if is_operator_up and seats and snapshot.is_free_for_errand(seats[0]):
        operator.inform(context.store, rig, seats[0])


def _have_drafts_filled_in(this_pass: Pass, rig: Rig, rows: Sequence[Row], seats: Sequence[Seat]) -> Iterator[Ask]:
    """Have the free leads fill in the draft rows. Return the ask about the drafts that are left."""
    snapshot = this_pass.snapshot
    leads = staffing.leads(seats)
    free_leads = []
    if snapshot.is_working(rig):
        engaged = this_pass.busy | {row.owner for row in rows}
        free_leads = [lead for lead in leads if lead.name not in engaged and snapshot.is_free_for_errand(lead)]
    drafts = draft_rows.ask_leads_to_fill_in(this_pass.context.store, rig, rows, leads, free_leads)
    if any(lead.name in snapshot.asking for lead in leads):  # The user already has the lead's own question.
        drafts = []
    return standing_asks.about_drafts(rig, drafts)


def _asks_for_user(
    this_pass: Pass,
    rig: Rig,
    rows: Sequence[Row],
    seats: Sequence[Seat],
    decisions: Sequence[Decision],
    standing: Sequence[Ask],
    now: float,
) -> Iterator[Ask]:
    """Yield an ask for each thing about the rig that needs the user now."""
    messages = this_pass.snapshot.messages
    any_away = staffing.reviewers_away(rig.rules, seats) or bool(accounts.closed_seats(rig, seats, now))
    yield from standing_asks.about_rows(rig, rows, decisions, seats)
    yield from standing_asks.about_disk(rig, files.full(this_pass.context.home.root, rig.repo))
    yield from standing_asks.about_pulls(rig, rows, now)
    others = refused_models.without_refused(seats, this_pass.snapshot.owned_rows)
    yield from standing_asks.about_seats(
        rig, others, messages, decisions, partial(_screen_of, this_pass), standing, now
    )
    yield from standing_asks.about_limits(rig, others, standing)
    yield from standing_asks.about_reviewers(rig, decisions, standing, any_away, now)


def _screen_of(this_pass: Pass, seat: str) -> str:
    observed = this_pass.observed_seats.get(seat)
    if observed:
        return last_lines(observed.screen)
    return last_lines(this_pass.peers.shared_screen(this_pass.context, seat))
