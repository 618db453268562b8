"""One pass over everything. It keeps nothing in memory that the next supervisor could not rebuild."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

from supervisor.cluster import failover
from supervisor.cluster.membership import Membership
from supervisor.context import Context
from supervisor.host import files
from supervisor.inbox import asks, template_errors
from supervisor.loop import intervals, scheduled_work, spools, temporary_seats
from supervisor.loop.budget_limits import BudgetLimits
from supervisor.loop.landing import Landings
from supervisor.loop.missions import Missions
from supervisor.loop.notifications import Notifying
from supervisor.loop.recording import Recording
from supervisor.loop.recovery import Recovery, SweepSnapshot
from supervisor.loop.row_dispatch import RowDispatch, without_promised
from supervisor.loop.sandboxes import Sandboxes
from supervisor.loop.seat_lifecycle import SeatLifecycle
from supervisor.loop.typing_messages import MessageTyping
from supervisor.model.ask_kinds import AskKind
from supervisor.model.asks import Ask
from supervisor.model.errors import Interrupted
from supervisor.model.messages import Message, MessageState
from supervisor.model.rigs import Rig, RigKind, RigState
from supervisor.model.rows import Row, RowState
from supervisor.model.seats import DesiredState, Seat, SeatState
from supervisor.planning import council, operator, rooms
from supervisor.rules import hosts, retries, staffing, standing_asks
from supervisor.rules.dispatch import Decision
from supervisor.seats import metering, recording, transcript
from supervisor.seats.failures import Task, clear
from supervisor.seats.observe import ObservedSeat, last_lines
from supervisor.work import budgets, draft_rows, follow_ups, guard_audit, job_slots, questions, scheduler, witness
from supervisor.workers import Workers

LOG_LAG = 30  # A CLI may write a turn's usage some time after its last hook.
WHOLE = "the supervisor's pass"


class Sweep:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.errors = workers.errors
        self.seating = SeatLifecycle(workers)
        self.routing = RowDispatch(workers)
        self.care = Recovery(workers)
        self.landings = Landings(workers)
        self.notifying = Notifying(workers)
        self.missions = Missions(workers)
        self.hosting = Membership(workers)
        self.doze = intervals.SlowPolling()
        self.recording = Recording(workers)
        self.keyboards = MessageTyping(workers)
        self.sandboxes = Sandboxes(self.workers)
        self.inspected: dict[str, float] = {}  # For each seat, the prompt whose turn was last looked into.
        self.spending = BudgetLimits(workers)

    def run(self, context: Context) -> float:
        """Returns the seconds until the next pass."""
        if self.doze.lasts(context):
            return intervals.IDLE
        try:
            return self._make_pass(context)
        except Interrupted:
            raise
        except Exception as error:  # noqa: BLE001
            rigs = context.store.rigs.all()
            self.errors.fail(context.store, Task(WHOLE, _first_running(rigs)), error)
            self._tell_of_failures(context, rigs)
            return intervals.IDLE

    def _tell_of_failures(self, context: Context, rigs: Sequence[Rig]) -> None:
        """For a pass that has not got as far as a rig's asks."""
        store = context.store
        running = [rig for rig in rigs if context.leads(rig) and rig.state != RigState.DOWN]
        teams = {rig.name: store.seats.all(rig.name) for rig in running}
        for rig in running:
            asked = [ask for ask in store.asks.standing(rig.name) if ask.kind == AskKind.ERROR]
            asks.sync_standing(store, asked, list(retries.concerns(rig, teams[rig.name], time.time())))
        by_name = {rig.name: rig for rig in running}
        self.notifying.sweep(context, by_name, teams, self.hosting.cluster, set(self.workers.busy()))

    def _make_pass(self, context: Context) -> float:
        store = context.store
        began = time.thread_time()
        self.workers.notice_user(store)
        held = set(self.workers.busy())
        rigs = self.hosting.begin(context)
        seats = store.seats.here()
        newer = {seat.rig for seat in seats} - {rig.name for rig in rigs}
        if spools.read(context, self.workers, seats) or newer:
            seats = store.seats.here()
            rigs = store.rigs.all()
        self.care.begin(context, seats)
        facts = self.gather(context, rigs)
        anyone = _first_running(rigs)
        if context.is_shared:
            with self.errors(context, f"keeping up with the other hosts on {context.host}", anyone):
                self.hosting.sweep(context, rigs, seats, held)
        views = self.seating.sweep(context, facts, seats, held, partial(self.care.assess, facts))
        self.inspect(facts, views, held)
        self.sandboxes.sweep(context, facts.rigs, seats, held)
        here = [views[seat.name].seat if seat.name in views else seat for seat in seats]
        teams = {rig.name: self._team(context, rig, here) for rig in rigs}
        for rig in rigs:
            what = f"supervising it on {context.host}" if context.host else "supervising it"
            if what in rig.failures:
                self._tell_of_failures(context, [rig])
            with self.errors(context, what, rig):
                if context.leads(rig):
                    self.route(context, rig, teams[rig.name], views, facts, held)
                elif teams[rig.name] and context.has_clone(rig):
                    self._attend(context, rig, teams[rig.name], views, facts, held)
        if context.is_shared:
            with self.errors(context, f"showing the screens of {context.host}", anyone):
                self.hosting.show(context, views)
        with self.errors(context, "typing", anyone):
            self.keyboards.sweep(context, [view for name, view in views.items() if name not in held], facts)
        for view in views.values():
            with self.errors(context, "reading its logs", view.seat):
                self._read_logs(context, view)
        with self.errors(context, "looking for news to send", anyone):
            self.notifying.sweep(context, facts.rigs, teams, self.hosting.cluster, held)
        with self.errors(context, "writing the status lines", anyone):
            self.seating.label(context, facts, here)
        if Task(WHOLE, anyone).failure:
            clear(store, Task(WHOLE, anyone))
        if not (held or self.workers.busy()):
            self.doze.consider(context, here, self.seating.panes)
        return intervals.pause(context, here, views, time.thread_time() - began)

    def _team(self, context: Context, rig: Rig, here: Sequence[Seat]) -> list[Seat]:
        """Other hosts' seats matter to the leader, and to a host that may have to find one of its own a stand-in."""
        own = {seat.name: seat for seat in here if seat.rig == rig.name}
        troubled = any(seat.state in (SeatState.STUCK, SeatState.LIMITED) for seat in own.values())
        everyone = (
            context.store.seats.all(rig.name)
            if context.is_shared and (context.leads(rig) or troubled)
            else own.values()
        )
        return [own.get(seat.name, seat) for seat in everyone]

    def inspect(self, facts: SweepSnapshot, views: Mapping[str, ObservedSeat], held: set[str]) -> None:
        """Once after each turn, and before the seat's worktree is switched."""
        for name, view in views.items():
            task = Task("looking at what its turn did", view.seat)
            is_new = task.failure or view.launch.prompt_at > self.inspected.get(name, 0)
            is_due = is_new and view.activity == SeatState.IDLE and facts.rigs[view.seat.rig].rules.guard.on
            if not is_due or name in held:
                continue
            if self.workers.start([name], partial(guard_audit.run, seat=view.seat, launch=view.launch), task):
                self.inspected[name] = view.launch.prompt_at
                held.add(name)

    def _read_logs(self, context: Context, view: ObservedSeat) -> None:
        """Only a pane that has printed lately can have more to count or to archive."""
        if time.time() - view.pane.output_at > LOG_LAG and not view.launch.turn_at:
            return
        metering.read(context.store, view.seat, view.launch)
        self.recording.look(context, view)
        path = context.home.transcript(view.seat.name)
        key = f"transcript of {view.seat.name}"
        if transcript.needs_rotating(path) and key not in self.workers.busy():
            self.workers.start([key], partial(self._archive, view=view), Task("archiving its transcript", view.seat))

    def _archive(self, context: Context, view: ObservedSeat) -> None:
        path = context.home.transcript(view.seat.name)
        with self.errors.logging(f"record of {view.seat.name}"):
            recording.catch_up(context, view.seat)  # It reads only the raw file.
        scribe = transcript.write_pipe_script(context.home, view.seat.name)
        transcript.rotate(path, context.home.secrets, partial(context.tmux.pipe, view.pane, scribe))

    def gather(self, context: Context, known: Sequence[Rig]) -> SweepSnapshot:
        store = context.store
        rigs = {rig.name: rig for rig in known}
        self.spending.count(context, [rig for rig in rigs.values() if rig.state != RigState.DOWN])
        mail: dict[str, list[Message]] = {}
        for message in store.messages.pending():
            mail.setdefault(message.seat, []).append(message)
        open_asks = store.asks.open()
        holders = store.rows.by_owner(context.host if context.is_shared else None)
        questions.pass_to_user(store, {rig.name: rig for rig in known if context.leads(rig)}, open_asks)
        asked = {(ask.seat, ask.row_id) for ask in open_asks if ask.kind.traits.seat_waits}
        asking = frozenset(
            seat for seat, row in asked if seat and row == (holders[seat].id if seat in holders else None)
        )
        queueing = frozenset(job.seat for job in job_slots.live_jobs(store) if job.seat and not job.started_at)
        raised = {ask.cause: ask.created_at for ask in open_asks}
        halted = {
            name: ask._replace(created_at=raised.get(ask.cause, time.time()))
            for name, ask in self.spending.halts.items()
        }
        running = [rig for rig in known if rig.name not in halted]
        promised = follow_ups.coming_back(store, running, (message for queue in mail.values() for message in queue))
        return SweepSnapshot(rigs, holders, mail, asking, halted, queueing, promised)

    def _attend(
        self,
        context: Context,
        rig: Rig,
        seats: Sequence[Seat],
        views: Mapping[str, ObservedSeat],
        facts: SweepSnapshot,
        held: set[str],
    ) -> None:
        """What a host that does not lead a rig does for its own seats in it."""
        if rig.state != RigState.DOWN:
            self.care.act(context, facts, seats, views, held)
            self.routing.take_offers(context, seats, views, without_promised(facts.mail, facts.promised), held)
            self.tidy(context, rig, seats, views, facts, held)

    def tidy(
        self,
        context: Context,
        rig: Rig,
        seats: Sequence[Seat],
        views: Mapping[str, ObservedSeat],
        facts: SweepSnapshot,
        held: set[str],
    ) -> None:
        typing = {name for name, queue in facts.mail.items() if any(m.state == MessageState.TYPED for m in queue)}
        free = [
            seat for seat in seats if context.runs(seat) and seat.name not in typing and seat.name not in facts.rows
        ]
        self.routing.tidy(rig, free, views, held)

    def screen(self, context: Context, views: Mapping[str, ObservedSeat], name: str) -> str:
        far = context.store.remote_screens.get(name) if context.is_shared and name not in views else None
        return last_lines(views[name].screen if name in views else far.screen if far else "")

    def route(
        self,
        context: Context,
        rig: Rig,
        seats: Sequence[Seat],
        views: Mapping[str, ObservedSeat],
        facts: SweepSnapshot,
        held: set[str],
    ) -> None:
        store = context.store
        mail = facts.mail
        now = time.time()
        standing = store.asks.standing(rig.name)
        cluster = self.hosting.cluster
        stranded = failover.run(store, rig, seats, cluster, {*held, *mail}) if context.sharing.is_used_by(rig) else []
        if rig.state == RigState.DOWN:
            if any(seat.wanted == DesiredState.GONE for seat in seats):
                self.routing.upkeep(context, rig, seats)
            asks.sync_standing(store, standing, [])
            return
        unfinished: set[str] = set()

        @contextmanager
        def step(what: str) -> Iterator[None]:
            """Each by itself, so that one that fails skips no other."""
            unfinished.add(what)
            with self.errors(context, what, rig):
                yield
                unfinished.remove(what)

        working = rig.state == RigState.UP and rig.name not in facts.halted
        self.care.act(context, facts, seats, views, held)
        with step("running its room"):
            if rooms.has_news(store, rig, seats):
                council.advance(context, rig)
            if (
                rig.kind == RigKind.OPERATOR
                and rig.name not in facts.halted
                and seats
                and facts.is_free_for_errand(seats[0])
            ):
                operator.inform(store, rig, seats[0])
        rows = self.routing.upkeep(context, rig, seats)
        decisions: list[Decision] = []
        wanted = [*hosts.concerns(rig, stranded), *retries.concerns(rig, seats, now)]
        with step("giving out rows"):
            decisions = self.dispatch(context, rig, rows, seats, views, facts, held)
        with step("having drafts completed"):
            wanted += self._complete_drafts(context, rig, rows, seats, facts, held)
        with step("looking over its rows"):
            self.routing.look_over(context, rig, rows)
        with step("following its missions"):
            wanted += standing_asks.about_branches(rig, self.missions.sweep(context, rig, rows, held))
        with step("choosing what to land"):
            self.landings.sweep(context, rig, rows, held)
        with step("calling a witness"):
            if working and rig.rules.witness.on:
                witness.file_due_rows(store, rig, rows)
        with step("adding witnesses and shepherds"):
            if working:
                temporary_seats.sweep(context, self.workers, rig, rows, seats, held)
        with step("choosing worktrees to tidy"):
            self.tidy(context, rig, seats, views, facts, held)
        with step("running its schedules"):
            wanted += scheduler.run(store, rig, now, partial(scheduled_work.act, context))
        with step("seeing what needs you"):
            template_errors.report_replaced(store, rig.name)
            reviewers_away = staffing.reviewers_away(rig.rules, seats)
            wanted += standing_asks.about_rows(rig, rows, decisions, seats)
            wanted += standing_asks.about_disk(rig, files.full(context.home.root, rig.repo))
            wanted += standing_asks.about_pulls(rig, rows, now)
            wanted += standing_asks.about_seats(
                rig, seats, mail, decisions, partial(self.screen, context, views), standing, now
            )
            wanted += standing_asks.about_limits(rig, seats, standing)
            wanted += standing_asks.about_reviewers(rig, decisions, standing, reviewers_away, now)
        if rig.name in self.spending.halts:
            wanted.append(self.spending.halts[rig.name])
        if unfinished:  # It is not known that their causes have gone.
            wanted = [*(ask for ask in standing if ask.kind != AskKind.ERROR), *wanted]
        asks.sync_standing(store, standing, wanted)

    def dispatch(
        self,
        context: Context,
        rig: Rig,
        rows: Sequence[Row],
        seats: Sequence[Seat],
        views: Mapping[str, ObservedSeat],
        facts: SweepSnapshot,
        held: set[str],
    ) -> list[Decision]:
        if rig.name in facts.halted:
            reason = budgets.pause_reason(facts.halted[rig.name])
            for row in rows:
                if row.state == RowState.QUEUED and row.current_stage.role and row.reason != reason:
                    context.store.rows.explain(row, reason)
            return []
        if rig.state != RigState.UP:
            return []
        if context.is_shared:  # Those that an earlier leader made.
            self.routing.take_offers(context, seats, views, without_promised(facts.mail, facts.promised), held)
        cluster = self.hosting.cluster
        return self.routing.dispatch(context, rig, rows, seats, views, facts.mail, held, cluster, facts.promised)

    def _complete_drafts(
        self,
        context: Context,
        rig: Rig,
        rows: Sequence[Row],
        seats: Sequence[Seat],
        facts: SweepSnapshot,
        held: set[str],
    ) -> Iterator[Ask]:
        """Have a lead do it. Returns the ask about those that are left."""
        leads = staffing.leads(seats)
        working = rig.state == RigState.UP and rig.name not in facts.halted
        engaged = {*held, *(row.owner for row in rows)}
        free = [seat for seat in leads if working and seat.name not in engaged and facts.is_free_for_errand(seat)]
        drafts = draft_rows.ask_leads_to_fill_in(context.store, rig, rows, leads, free)
        return standing_asks.about_drafts(rig, [] if any(lead.name in facts.asking for lead in leads) else drafts)


def _first_running(rigs: Sequence[Rig]) -> Rig | None:
    """The one whose user is told of a failure that concerns them all."""
    return min(rigs, key=lambda rig: rig.state == RigState.DOWN, default=None)
