"""One pass over everything. It keeps nothing in memory that the next supervisor could not rebuild."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

from supervisor.host import spool
from supervisor.loop import calls, visitors
from supervisor.loop.care import Care, Facts
from supervisor.loop.landings import Landings
from supervisor.loop.notifying import Notifying
from supervisor.loop.routing import Routing
from supervisor.loop.seating import Seating
from supervisor.loop.workers import Workers
from supervisor.model import budget, concerns, staffing
from supervisor.model.records import (
    Ask,
    Message,
    MessageState,
    Rig,
    RigKind,
    RigState,
    RowState,
    Seat,
    SeatState,
    Wanted,
)
from supervisor.ops import schedules
from supervisor.planning import council, operator, rooms
from supervisor.seats import asks, delivery, hooks, meter, transcript
from supervisor.seats.site import Site
from supervisor.seats.watch import View, last_lines
from supervisor.work import budgets, errands, heavy, inspection, timetable, witness

IDLE, CHANGING, TYPING = 1.0, 0.1, 0.02  # Seconds between passes, when nothing rings.
BRISK = 2.0  # A screen lags behind hooks and keys, so for this long after one it is watched closely.
LOG_LAG = 30  # A CLI may write a turn's usage some time after its last hook.


class Sweep:
    def __init__(self, workers: Workers) -> None:
        self.workers, self.guard = workers, workers.guard
        self.seating, self.routing, self.care = Seating(workers), Routing(workers), Care(workers)
        self.landings, self.notifying = Landings(workers), Notifying(workers)
        self.inspected: dict[str, float] = {}  # For each seat, the prompt whose turn was last looked into.
        self.overspent: dict[str, Ask] = {}  # By rig, as of
        self.counted: object = None  # this usage, event and day.

    def run(self, site: Site) -> float:
        """Returns the seconds until the next pass."""
        store = site.store
        held = set(self.workers.held())
        seats = store.seats.all()
        if [seat for seat in seats if self.read_spool(site, seat)]:
            seats = store.seats.all()
        self.care.begin(site, seats)
        facts = self.gather(site)
        views = self.seating.sweep(site, facts, seats, held, partial(self.care.assess, facts))
        self.inspect(facts, views, held)
        teams: dict[str, list[Seat]] = defaultdict(list)
        for seat in seats:
            teams[seat.rig].append(views[seat.name].seat if seat.name in views else seat)
        for rig in facts.rigs.values():
            with self.guard(rig.name):
                self.route(site, rig, teams[rig.name], views, facts, held)
        self.type(site, [view for name, view in views.items() if name not in held], facts)
        for view in views.values():
            with self.guard(view.seat.name):
                self.read_logs(site, view)
        with self.guard("notifications"):
            self.notifying.sweep(site, facts.rigs, teams, held)
        with self.guard("status lines"):
            self.seating.label(site, facts, [seat for team in teams.values() for seat in team])
        now = time.time()
        if any(abs(now - (message.typed_at or 0)) < BRISK for message in store.messages.pending()):
            return TYPING
        starting = any(seat.state == SeatState.STARTING for seat in seats)
        return CHANGING if starting or any(abs(now - view.launch.hook_at) < BRISK for view in views.values()) else IDLE

    def read_spool(self, site: Site, seat: Seat) -> bool:
        """Whether the agent had reported anything."""
        reports = []
        with self.guard(seat.name):
            items = spool.items(site.home.spool(seat.name))
            reports = [item for item in items if item.kind != "call"]
            hooks.drain(site.store, seat, reports)
            if call := next((item for item in items if item.kind == "call"), None):
                self.workers.start([f"call from {seat.name}"], partial(calls.serve, seat=seat.name, item=call))
        return bool(reports)

    def inspect(self, facts: Facts, views: Mapping[str, View], held: set[str]) -> None:
        """Once after each turn, and before the seat's worktree is switched."""
        for name, view in views.items():
            over = view.doing == SeatState.IDLE and view.launch.prompt_at > self.inspected.get(name, 0)
            if over and name not in held and facts.rigs[view.seat.rig].rules.guard.on:
                self.inspected[name] = view.launch.prompt_at
                held.add(name)
                self.workers.start([name], partial(inspection.run, seat=view.seat, launch=view.launch))

    def read_logs(self, site: Site, view: View) -> None:
        """Only a pane that has printed lately can have more to count or to archive."""
        if time.time() - view.pane.output_at > LOG_LAG and not view.launch.turn_at:
            return
        meter.read(site.store, view.seat, view.launch)
        path, key = site.home.transcript(view.seat.name), f"transcript of {view.seat.name}"
        if transcript.needs_rotating(path) and key not in self.workers.held():
            self.workers.start(
                [key], lambda site: transcript.rotate(path, site.home.secrets, partial(site.tmux.pipe, view.pane, path))
            )

    def gather(self, site: Site) -> Facts:
        store = site.store
        rigs = {rig.name: rig for rig in store.rigs.all()}
        self.count_spend(site, [rig for rig in rigs.values() if rig.state != RigState.DOWN])
        mail: dict[str, list[Message]] = {}
        for message in store.messages.pending():
            mail.setdefault(message.seat, []).append(message)
        open_asks = store.asks.open()
        holders = store.rows.holders()
        questions = {
            (ask.seat, ask.row_id) for ask in open_asks if ask.kind in ("question", "override", "folder", "plan")
        }
        asking = frozenset(
            seat for seat, row in questions if seat and row == (holders[seat].id if seat in holders else None)
        )
        queueing = frozenset(job.seat for job in heavy.living(store) if job.seat and not job.started_at)
        raised = {ask.cause: ask.created_at for ask in open_asks}
        halted = {name: raised.get(ask.cause, time.time()) for name, ask in self.overspent.items()}
        return Facts(rigs, holders, mail, asking, halted, queueing)

    def count_spend(self, site: Site, rigs: Sequence[Rig]) -> None:
        store = site.store
        mark = (store.usage.newest_id(), store.events.newest_id(), budget.start_of_day(time.time()))
        if mark != self.counted:
            self.counted = mark
            self.overspent = {rig.name: ask for rig in rigs if (ask := budgets.for_the_day(store, rig))}
            for rig in rigs:
                with self.guard(rig.name):
                    budgets.park_overspent(store, rig)

    def route(
        self, site: Site, rig: Rig, seats: Sequence[Seat], views: Mapping[str, View], facts: Facts, held: set[str]
    ) -> None:
        store, mail, now = site.store, facts.mail, time.time()
        standing = store.asks.standing(rig.name)
        if rig.state == RigState.DOWN:
            if any(seat.wanted == Wanted.GONE for seat in seats):
                self.routing.upkeep(site, rig, seats)
            asks.stand(store, standing, [])
            return
        self.care.act(site, facts, seats, views, held)
        with self.guard(f"the room of {rig.name}"):
            if rooms.has_news(store, rig, seats):
                council.advance(site, rig)
            if rig.kind == RigKind.OPERATOR and rig.name not in facts.halted and seats and facts.free(seats[0]):
                operator.inform(store, rig, seats[0])
        rows = self.routing.upkeep(site, rig, seats)
        decisions = []
        if rig.name in facts.halted:
            for row in rows:
                if row.state == RowState.QUEUED and row.step.role and row.reason != budgets.HALTED:
                    store.rows.explain(row, budgets.HALTED)
        elif rig.state == RigState.UP:
            decisions = self.routing.dispatch(site, rig, rows, seats, views, mail, held)
        leads = [seat for seat in seats if seat.role == "lead" and seat.is_agent and not staffing.away(seat)]
        working = rig.state == RigState.UP and rig.name not in facts.halted
        free = [seat for seat in leads if working and seat.name not in held and facts.free(seat)]
        drafts = errands.ground(store, rig, rows, leads, free)
        self.routing.look_over(site, rig, rows)
        self.landings.sweep(site, rig, rows, held)
        if working:
            if rig.rules.witness.on:
                witness.call(store, rig, rows)
            visitors.sweep(site, self.workers, rig, rows, seats, held)
        typing = {name for name, queue in mail.items() if any(m.state == MessageState.TYPED for m in queue)}
        self.routing.tidy(rig, rows, [seat for seat in seats if seat.name not in typing], views, held)
        reviewers_away = staffing.reviewers_away(rig.rules, seats)
        wanted = [
            *concerns.about_rows(rig, rows, decisions),
            *concerns.about_pulls(rig, rows, now),
            *concerns.about_seats(
                rig, seats, mail, decisions, lambda name: last_lines(views[name].screen if name in views else ""), now
            ),
            *concerns.about_drafts(rig, [] if any(lead.name in facts.asking for lead in leads) else drafts),
            *timetable.run(store, rig, now, partial(schedules.act, site)),
            *concerns.about_limits(rig, seats, standing),
            *concerns.about_reviewers(rig, decisions, standing, reviewers_away, now),
            *([self.overspent[rig.name]] if rig.name in self.overspent else []),
        ]
        asks.stand(store, standing, wanted)

    def type(self, site: Site, views: Sequence[View], facts: Facts) -> None:
        strokes = []
        for view in (view for view in views if view.seat.is_agent):
            with self.guard(view.seat.name):
                for message in facts.mail.get(view.seat.name, ()):
                    if (why := facts.held_up(view.seat, message)) and why != message.reason:
                        site.store.messages.update(message, reason=why)
                stroke = (delivery.interrupt if view.launch.interrupt else delivery.clear_leftover)(site, view)
                if not stroke and (queue := facts.sendable(view.seat)):
                    stroke = delivery.advance(site, view, queue)
                strokes += [stroke] if stroke else []
        if strokes:
            delivery.strike(site, strokes)
