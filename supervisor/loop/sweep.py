"""One pass over everything. It keeps nothing in memory that the next supervisor could not rebuild."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

from supervisor.host import files
from supervisor.loop import pace, spools, visitors
from supervisor.loop.care import Care, Facts
from supervisor.loop.hosting import Hosting
from supervisor.loop.keyboards import Keyboards
from supervisor.loop.landings import Landings
from supervisor.loop.missions import Missions
from supervisor.loop.notifying import Notifying
from supervisor.loop.recording import Recording
from supervisor.loop.routing import Routing, without_promised
from supervisor.loop.sandboxes import Sandboxes
from supervisor.loop.seating import Seating
from supervisor.loop.spending import Spending
from supervisor.loop.workers import Workers
from supervisor.model import concerns, failures, hosts, staffing
from supervisor.model.dispatch import Decision
from supervisor.model.errors import Interrupted
from supervisor.model.records import (
    Ask,
    Message,
    MessageState,
    Rig,
    RigKind,
    RigState,
    Row,
    RowState,
    Seat,
    SeatState,
    Wanted,
)
from supervisor.ops import schedules
from supervisor.planning import council, operator, rooms
from supervisor.seats import asks, meter, recording, templates, transcript, travel
from supervisor.seats.failures import Task, clear
from supervisor.seats.site import Site
from supervisor.seats.watch import View, last_lines
from supervisor.work import (
    budgets,
    errands,
    follow_ups,
    heavy,
    inspection,
    moving,
    questions,
    timetable,
    witness,
)

LOG_LAG = 30  # A CLI may write a turn's usage some time after its last hook.
WHOLE = "the supervisor's pass"


class Sweep:
    def __init__(self, workers: Workers) -> None:
        self.workers, self.guard = workers, workers.guard
        self.seating, self.routing, self.care = Seating(workers), Routing(workers), Care(workers)
        self.landings, self.notifying = Landings(workers), Notifying(workers)
        self.missions = Missions(workers)
        self.hosting, self.doze = Hosting(workers), pace.Doze()
        self.recording = Recording(workers)
        self.keyboards = Keyboards(workers)
        self.sandboxes = Sandboxes(self.workers)
        self.inspected: dict[str, float] = {}  # For each seat, the prompt whose turn was last looked into.
        self.spending = Spending(workers)

    def run(self, site: Site) -> float:
        """Returns the seconds until the next pass."""
        if self.doze.lasts(site):
            return pace.IDLE
        try:
            return self.make_pass(site)
        except Interrupted:
            raise
        except Exception as error:  # noqa: BLE001
            rigs = site.store.rigs.all()
            self.guard.fail(site.store, Task(WHOLE, first_running(rigs)), error)
            self.tell_of_failures(site, rigs)
            return pace.IDLE

    def tell_of_failures(self, site: Site, rigs: Sequence[Rig]) -> None:
        """For a pass that has not got as far as a rig's asks."""
        store, running = site.store, [rig for rig in rigs if site.leads(rig) and rig.state != RigState.DOWN]
        teams = {rig.name: store.seats.all(rig.name) for rig in running}
        for rig in running:
            asked = [ask for ask in store.asks.standing(rig.name) if ask.kind == failures.KIND]
            asks.stand(store, asked, list(failures.concerns(rig, teams[rig.name], time.time())))
        by_name = {rig.name: rig for rig in running}
        self.notifying.sweep(site, by_name, teams, self.hosting.cluster, set(self.workers.held()))

    def make_pass(self, site: Site) -> float:
        store, began = site.store, time.thread_time()
        self.workers.notice_user(store)
        held = set(self.workers.held())
        rigs, seats = self.hosting.begin(site), store.seats.here()
        newer = {seat.rig for seat in seats} - {rig.name for rig in rigs}
        if spools.read(site, self.workers, seats) or newer:
            seats, rigs = store.seats.here(), store.rigs.all()
        self.care.begin(site, seats)
        facts = self.gather(site, rigs)
        anyone = first_running(rigs)
        if site.url:
            with self.guard(site, f"keeping up with the other hosts on {site.host}", anyone):
                self.hosting.sweep(site, rigs, seats, held)
        views = self.seating.sweep(site, facts, seats, held, partial(self.care.assess, facts))
        self.inspect(facts, views, held)
        self.sandboxes.sweep(site, facts.rigs, seats, held)
        here = [views[seat.name].seat if seat.name in views else seat for seat in seats]
        teams = {rig.name: self.team(site, rig, here) for rig in rigs}
        for rig in rigs:
            what = f"supervising it on {site.host}" if site.host else "supervising it"
            if what in rig.failures:
                self.tell_of_failures(site, [rig])
            with self.guard(site, what, rig):
                if site.leads(rig):
                    self.route(site, rig, teams[rig.name], views, facts, held)
                elif teams[rig.name] and site.has_clone(rig):
                    self.attend(site, rig, teams[rig.name], views, facts, held)
        if site.url:
            with self.guard(site, f"showing the screens of {site.host}", anyone):
                self.hosting.show(site, views)
        with self.guard(site, "typing", anyone):
            self.keyboards.sweep(site, [view for name, view in views.items() if name not in held], facts)
        for view in views.values():
            with self.guard(site, "reading its logs", view.seat):
                self.read_logs(site, view)
        with self.guard(site, "looking for news to send", anyone):
            self.notifying.sweep(site, facts.rigs, teams, self.hosting.cluster, held)
        with self.guard(site, "writing the status lines", anyone):
            self.seating.label(site, facts, here)
        if Task(WHOLE, anyone).failure:
            clear(store, Task(WHOLE, anyone))
        if not (held or self.workers.held()):
            self.doze.consider(site, here, self.seating.panes)
        return pace.pause(site, here, views, time.thread_time() - began)

    def team(self, site: Site, rig: Rig, here: Sequence[Seat]) -> list[Seat]:
        """Other hosts' seats matter to the leader, and to a host that may have to find one of its own a stand-in."""
        own = {seat.name: seat for seat in here if seat.rig == rig.name}
        troubled = any(seat.state in (SeatState.STUCK, SeatState.LIMITED) for seat in own.values())
        everyone = site.store.seats.all(rig.name) if site.url and (site.leads(rig) or troubled) else own.values()
        return [own.get(seat.name, seat) for seat in everyone]

    def inspect(self, facts: Facts, views: Mapping[str, View], held: set[str]) -> None:
        """Once after each turn, and before the seat's worktree is switched."""
        for name, view in views.items():
            task = Task("looking at what its turn did", view.seat)
            is_new = task.failure or view.launch.prompt_at > self.inspected.get(name, 0)
            is_due = is_new and view.doing == SeatState.IDLE and facts.rigs[view.seat.rig].rules.guard.on
            if not is_due or name in held:
                continue
            if self.workers.start([name], partial(inspection.run, seat=view.seat, launch=view.launch), task):
                self.inspected[name] = view.launch.prompt_at
                held.add(name)

    def read_logs(self, site: Site, view: View) -> None:
        """Only a pane that has printed lately can have more to count or to archive."""
        if time.time() - view.pane.output_at > LOG_LAG and not view.launch.turn_at:
            return
        meter.read(site.store, view.seat, view.launch)
        self.recording.look(site, view)
        path, key = site.home.transcript(view.seat.name), f"transcript of {view.seat.name}"
        if transcript.needs_rotating(path) and key not in self.workers.held():
            self.workers.start([key], partial(self.archive, view=view), Task("archiving its transcript", view.seat))

    def archive(self, site: Site, view: View) -> None:
        path = site.home.transcript(view.seat.name)
        with self.guard.logging(f"record of {view.seat.name}"):
            recording.catch_up(site, view.seat)  # It reads only the raw file.
        scribe = transcript.scribe(site.home, view.seat.name)
        transcript.rotate(path, site.home.secrets, partial(site.tmux.pipe, view.pane, scribe))

    def gather(self, site: Site, known: Sequence[Rig]) -> Facts:
        store, rigs = site.store, {rig.name: rig for rig in known}
        self.spending.count(site, [rig for rig in rigs.values() if rig.state != RigState.DOWN])
        mail: dict[str, list[Message]] = {}
        for message in store.messages.pending():
            mail.setdefault(message.seat, []).append(message)
        open_asks = store.asks.open()
        holders = store.rows.holders(site.host if site.url else None)
        questions.pass_to_user(store, {rig.name: rig for rig in known if site.leads(rig)}, open_asks)
        asked = {
            (ask.seat, ask.row_id) for ask in open_asks if ask.kind in (*questions.AWAITED, "plan", budgets.PER_ROW)
        }
        asking = frozenset(
            seat for seat, row in asked if seat and row == (holders[seat].id if seat in holders else None)
        )
        queueing = frozenset(job.seat for job in heavy.living(store) if job.seat and not job.started_at)
        raised = {ask.cause: ask.created_at for ask in open_asks}
        halted = {
            name: ask._replace(created_at=raised.get(ask.cause, time.time()))
            for name, ask in self.spending.halts.items()
        }
        running = [rig for rig in known if rig.name not in halted]
        promised = follow_ups.coming_back(store, running, (message for queue in mail.values() for message in queue))
        return Facts(rigs, holders, mail, asking, halted, queueing, promised)

    def attend(
        self, site: Site, rig: Rig, seats: Sequence[Seat], views: Mapping[str, View], facts: Facts, held: set[str]
    ) -> None:
        """What a host that does not lead a rig does for its own seats in it."""
        if rig.state != RigState.DOWN:
            self.care.act(site, facts, seats, views, held)
            self.routing.take_offers(site, seats, views, without_promised(facts.mail, facts.promised), held)
            self.tidy(site, rig, seats, views, facts, held)

    def tidy(
        self, site: Site, rig: Rig, seats: Sequence[Seat], views: Mapping[str, View], facts: Facts, held: set[str]
    ) -> None:
        typing = {name for name, queue in facts.mail.items() if any(m.state == MessageState.TYPED for m in queue)}
        free = [seat for seat in seats if site.has(seat) and seat.name not in typing and seat.name not in facts.rows]
        self.routing.tidy(rig, free, views, held)

    def screen(self, site: Site, views: Mapping[str, View], name: str) -> str:
        far = site.store.glimpses.get(name) if site.url and name not in views else None
        return last_lines(views[name].screen if name in views else far.screen if far else "")

    def route(
        self, site: Site, rig: Rig, seats: Sequence[Seat], views: Mapping[str, View], facts: Facts, held: set[str]
    ) -> None:
        store, mail, now = site.store, facts.mail, time.time()
        standing, cluster = store.asks.standing(rig.name), self.hosting.cluster
        stranded = moving.run(store, rig, seats, cluster, {*held, *mail}) if travel.travels(site, rig) else []
        if rig.state == RigState.DOWN:
            if any(seat.wanted == Wanted.GONE for seat in seats):
                self.routing.upkeep(site, rig, seats)
            asks.stand(store, standing, [])
            return
        unfinished: set[str] = set()

        @contextmanager
        def step(what: str) -> Iterator[None]:
            """Each by itself, so that one that fails skips no other."""
            unfinished.add(what)
            with self.guard(site, what, rig):
                yield
                unfinished.remove(what)

        working = rig.state == RigState.UP and rig.name not in facts.halted
        self.care.act(site, facts, seats, views, held)
        with step("running its room"):
            if rooms.has_news(store, rig, seats):
                council.advance(site, rig)
            if rig.kind == RigKind.OPERATOR and rig.name not in facts.halted and seats and facts.free(seats[0]):
                operator.inform(store, rig, seats[0])
        rows = self.routing.upkeep(site, rig, seats)
        decisions: list[Decision] = []
        wanted = [*hosts.concerns(rig, stranded), *failures.concerns(rig, seats, now)]
        with step("giving out rows"):
            decisions = self.dispatch(site, rig, rows, seats, views, facts, held)
        with step("having drafts completed"):
            wanted += self.complete_drafts(site, rig, rows, seats, facts, held)
        with step("looking over its rows"):
            self.routing.look_over(site, rig, rows)
        with step("following its missions"):
            wanted += concerns.about_branches(rig, self.missions.sweep(site, rig, rows, held))
        with step("choosing what to land"):
            self.landings.sweep(site, rig, rows, held)
        with step("calling a witness"):
            if working and rig.rules.witness.on:
                witness.call(store, rig, rows)
        with step("adding witnesses and shepherds"):
            if working:
                visitors.sweep(site, self.workers, rig, rows, seats, held)
        with step("choosing worktrees to tidy"):
            self.tidy(site, rig, seats, views, facts, held)
        with step("running its schedules"):
            wanted += timetable.run(store, rig, now, partial(schedules.act, site))
        with step("seeing what needs you"):
            templates.report_replaced(store, rig.name)
            reviewers_away = staffing.reviewers_away(rig.rules, seats)
            wanted += concerns.about_rows(rig, rows, decisions, seats)
            wanted += concerns.about_disk(rig, files.full(site.home.root, rig.repo))
            wanted += concerns.about_pulls(rig, rows, now)
            wanted += concerns.about_seats(
                rig, seats, mail, decisions, partial(self.screen, site, views), standing, now
            )
            wanted += concerns.about_limits(rig, seats, standing)
            wanted += concerns.about_reviewers(rig, decisions, standing, reviewers_away, now)
        if rig.name in self.spending.halts:
            wanted.append(self.spending.halts[rig.name])
        if unfinished:  # It is not known that their causes have gone.
            wanted = [*(ask for ask in standing if ask.kind != failures.KIND), *wanted]
        asks.stand(store, standing, wanted)

    def dispatch(
        self,
        site: Site,
        rig: Rig,
        rows: Sequence[Row],
        seats: Sequence[Seat],
        views: Mapping[str, View],
        facts: Facts,
        held: set[str],
    ) -> list[Decision]:
        if rig.name in facts.halted:
            reason = budgets.halted(facts.halted[rig.name])
            for row in rows:
                if row.state == RowState.QUEUED and row.step.role and row.reason != reason:
                    site.store.rows.explain(row, reason)
            return []
        if rig.state != RigState.UP:
            return []
        if site.url:  # Those that an earlier leader made.
            self.routing.take_offers(site, seats, views, without_promised(facts.mail, facts.promised), held)
        cluster = self.hosting.cluster
        return self.routing.dispatch(site, rig, rows, seats, views, facts.mail, held, cluster, facts.promised)

    def complete_drafts(
        self, site: Site, rig: Rig, rows: Sequence[Row], seats: Sequence[Seat], facts: Facts, held: set[str]
    ) -> Iterator[Ask]:
        """Have a lead do it. Returns the ask about those that are left."""
        leads = staffing.leads(seats)
        working = rig.state == RigState.UP and rig.name not in facts.halted
        engaged = {*held, *(row.owner for row in rows)}
        free = [seat for seat in leads if working and seat.name not in engaged and facts.free(seat)]
        drafts = errands.ground(site.store, rig, rows, leads, free)
        return concerns.about_drafts(rig, [] if any(lead.name in facts.asking for lead in leads) else drafts)


def first_running(rigs: Sequence[Rig]) -> Rig | None:
    """The one whose user is told of a failure that concerns them all."""
    return min(rigs, key=lambda rig: rig.state == RigState.DOWN, default=None)
