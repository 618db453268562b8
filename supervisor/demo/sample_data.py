"""An invented fleet in a scratch store, for `rig console --demo` and the manual's pictures. Nothing runs."""

import math
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from supervisor import runtimes
from supervisor.context import Context
from supervisor.host import daemon, files
from supervisor.host.git import merging
from supervisor.host.git.repository import Git
from supervisor.host.home import Home
from supervisor.model import asks, events, jobs, names, proofs, rigs, rows, seats, usage
from supervisor.model.ask_kinds import AskKind
from supervisor.model.gates import GateName
from supervisor.model.rows import Blocked, Priority, RowState
from supervisor.model.seats import SeatState
from supervisor.model.settings import Amount, Heavy, RigSettings, SeatSpec, Stage, StageKind
from supervisor.opening import open_context
from supervisor.seats import environment
from supervisor.spec import flows, shipped
from supervisor.spec.document import Document
from supervisor.work import job_slots

MINUTE = 60
HOUR = 3600


@contextmanager
def fleet() -> Iterator[Home]:
    """Yield a scratch RIG_HOME that has the sample fleet in its store."""
    with tempfile.TemporaryDirectory(prefix="rig-demo-") as folder, ExitStack() as stack:
        home = Home(Path(folder).resolve() / "state")
        with open_context(home) as context, context.store.transaction():
            writer = FleetWriter(context, Document(shipped.RIGS / "demo/fleet.yaml").data)
            job_lock = stack.enter_context(files.held(home.root / "heavy"))[0]
            writer.write(job_lock)
        lock = daemon.claim(home)  # In the supervisor's place, so that none is started on it.
        assert lock
        stack.enter_context(open(lock, "rb"))
        yield home


class StageTime(NamedTuple):
    """The seconds that a row has spent at one stage."""

    waited: float
    worked: float


class FleetWriter:
    """Writes the fleet that fleet.yaml describes, with a past drawn at random from a fixed seed."""

    def __init__(self, context: Context, script: Any) -> None:
        self.context = context
        self.store = context.store
        self.script = script
        self.random = random.Random(7)
        self.now = time.time()
        self.ports = count(20000, 10)
        self.events: list[events.Event] = []
        self.git = Git.init_with_commit(context.home.root.parent / "project")
        self.head = ""

    def log(self, at: float, type: str, rig: str, seat: str | None = None, row: int | None = None, **data: Any) -> None:
        self.events.append(events.Event(at, type, names.SUPERVISOR, rig, seat, row, data))

    def write(self, job_lock: Path) -> None:
        self._commit_project()
        for name, team in self.script["rigs"].items():
            self._add_rig(name, team)
        self._add_jobs(job_lock)
        for event in sorted(self.events, key=lambda event: event.at):
            self.store.events.add(event)

    def _commit_project(self) -> None:
        for branch, texts in (("main", self.script["before"]), ("change", self.script["after"])):
            for name, text in texts.items():
                files.write(self.git.path / name, text)
            merging.commit_all(self.git, branch, branch)
        self.head = self.git.tip("change")

    def _add_rig(self, name: str, team: dict[str, Any]) -> None:
        budget = Amount(float(team.get("budget", 0)))
        rules = RigSettings("main", flow=team["flow"], flows=flows.built_in(), per_day=budget)
        rig = rigs.Rig(name, str(self.git.path), rigs.RigState.UP, rules, rigs.Source(name), 0, self.now - 24 * HOUR)
        rig = self.store.rigs.add(rig)
        environment.save(self.context.home, name, {}, {})
        members = [self._add_seat(rig, local_name, *details) for local_name, details in team["seats"].items()]
        for index, summary in enumerate(team["done"]):
            share_left = 1 - (index + 1) / len(team["done"])
            ended_at = self.now - 9 * MINUTE - 22 * HOUR * share_left**2 - self.random.uniform(0, 900)
            mission = team["mission"] if index % 2 else None
            self._add_row(rig, members, {"summary": summary, "mission": mission}, ended_at)
        for given in team["open"]:
            moved_at = self.now - self.random.uniform(2, 19) * MINUTE
            self._add_row(rig, members, {"mission": team["mission"]} | given, moved_at)

    def _add_jobs(self, lock: Path) -> None:
        for seat, command in self.script["jobs"].items():
            job = jobs.Job("build", Priority.ROUTINE, command, 1000 * HOUR, str(lock), seat)
            job_slots.join(self.store, Heavy(2), job)
        for job in job_slots.live_jobs(self.store):
            at = self.now - self.random.uniform(1, 6) * MINUTE
            self.store.jobs.update(job, queued_at=at, started_at=at if job.started_at else None)

    def _add_seat(self, rig: rigs.Rig, local_name: str, role: str, runtime: str, state: str, reason: str) -> seats.Seat:
        name = f"{local_name}@{rig.name}"
        is_awake = state != SeatState.ASLEEP
        quota = {
            window: seats.Quota(float(used), self.now + float(hours) * HOUR)
            for window, (used, hours) in self.script["quota"].get(runtime, {}).items()
        }
        since = self.now - self.random.uniform(2, 16) * MINUTE
        pod, member = local_name.split("-", 1)
        family = runtimes.family(runtime, None)
        seat = seats.Seat(name, rig.name, pod, member, role, runtime, family, SeatSpec())._replace(
            port=next(self.ports),
            state=SeatState(state),
            reason=reason,
            since=since,
            usage=seats.ContextUsage(self.random.randint(9, 84) if is_awake else None, quota=quota),
        )
        self._log_turns(seat)
        self._add_usage(seat)
        files.write(self.context.home.transcript(name), self.script["screen"].replace("\n", "\r\n"))
        return self.store.seats.add(seat)

    def _log_turns(self, seat: seats.Seat) -> None:
        """Log a seat's last hour and a half of working and idling, up to its present state."""
        at = self.now - 1.5 * HOUR + self.random.uniform(1, 7) * MINUTE
        is_working = False
        while at < seat.since and seat.state != SeatState.ASLEEP:
            is_working = not is_working
            self.log(at, "seat.working" if is_working else "seat.idle", seat.rig, seat.name)
            at += self.random.uniform(1, 14 if is_working else 7) * MINUTE
        self.log(seat.since, f"seat.{seat.state}", seat.rig, seat.name, reason=seat.reason)

    def _add_usage(self, seat: seats.Seat) -> None:
        """Add a day of usage in steps of ten minutes. It comes in waves, and rises towards now."""
        for step in range(144):
            busy = (0.25 + math.sin(step / 21) ** 2) * (0.4 + step / 144) * self.random.uniform(0.2, 1)
            tokens = int(busy * 9000)
            at = self.now - (143 - step) * 600
            self.store.usage.add(usage.Usage(at, seat.rig, seat.name, None, tokens, 0, tokens // 8, busy / 22))

    def _add_row(self, rig: rigs.Rig, members: list[seats.Seat], given: dict[str, Any], moved_at: float) -> None:
        """Add a row, with a past that is worked out backwards from its latest move."""
        stages = rig.rules.flows[rig.rules.flow]
        owner = f"{given['owner']}@{rig.name}" if "owner" in given else None
        state = RowState(given.get("state", "active" if owner else "done"))
        stage_names = [stage.name for stage in stages]
        stage = given["stage"] if given.get("stage") in stage_names else stage_names[-1]
        position = stage_names.index(stage)
        passed = stages if state == RowState.DONE else stages[:position]
        times = [self._time_at(past) for past in passed]
        created_at = moved_at - sum(spent.waited + spent.worked for spent in times)
        if owner:
            created_at -= 95  # It has waited for its present stage too.
        row = rows.Row(
            rig.name, given["summary"], rig.rules.flow, stages, stage, state, names.HUMAN, created_at, moved_at, "main"
        )
        row = row.with_changes(
            owner=owner,
            mission=given["mission"],
            reason=given.get("reason", ""),
            priority=given.get("priority", "routine"),
            head=self.head if position else None,
            merged=self.head if state == RowState.DONE else None,
        )
        row = self._add_past(self.store.rows.add(row), members, times, position)
        if owner or state == RowState.BLOCKED:
            event = "row.started" if owner else "row.blocked"
            self.log(moved_at, event, rig.name, owner, row.id, state=state, stage=row.stage)
        if "ask" in given:
            self._add_ask(row, given["ask"].format(row=row.id).strip(), tuple(given["options"]))

    def _time_at(self, stage: Stage) -> StageTime:
        mean_wait = 420 if stage.kind == StageKind.REVIEW else 150
        waited = self.random.expovariate(1 / mean_wait)
        worked = self.random.uniform(0.5, 1.6) * int(self.script["minutes"][stage.name]) * MINUTE
        return StageTime(waited, worked)

    def _add_past(self, row: rows.Row, members: list[seats.Seat], times: list[StageTime], position: int) -> rows.Row:
        """Add the events, authors and proofs of the stages that a row has passed. `position` is its present stage's."""
        owner_family = next((seat.family for seat in members if seat.name == row.owner), None)
        at = row.created_at
        self.log(at, "row.created", row.rig, None, row.id, state="queued", summary=row.summary)
        for index, spent in enumerate(times):
            stage = row.stages[index]
            avoid: str | None = row.routing.author_family
            if not avoid and index == position - 1:
                avoid = owner_family
            seat = self._choose_seat(members, stage, avoid)
            name = seat.name if seat else None
            at += spent.waited
            self.log(at, "row.started", row.rig, name, row.id, state="active", stage=stage.name)
            at += spent.worked
            if stage.kind in (StageKind.REVIEW, StageKind.LAND):
                self._add_verdicts(row, stage, seat, at)
            elif seat:
                row = self.store.rows.update(row, authors=(*row.authors, seat.name), author_family=seat.family)
            if index == len(row.stages) - 1:
                self.log(at, "row.done", row.rig, name, row.id, state="done", stage=stage.name)
            else:
                self.log(at, "row.advanced", row.rig, name, row.id, state="queued", stage=row.stages[index + 1].name)
        return row

    def _choose_seat(self, members: list[seats.Seat], stage: Stage, avoid: str | None) -> seats.Seat | None:
        """Choose a seat for a stage, of another family than `avoid` if the team has one."""
        with_role = [seat for seat in members if seat.role == stage.role]
        if not with_role:
            return None
        of_other_family = [seat for seat in with_role if seat.family != avoid]
        return self.random.choice(of_other_family or with_role)

    def _add_verdicts(self, row: rows.Row, stage: Stage, judge: seats.Seat | None, at: float) -> None:
        """Add a pass, which now and then follows a fail."""
        kind = stage.name if judge else "check"
        by = judge.name if judge else names.SUPERVISOR
        family = judge.family if judge else None
        verdicts = [False, True] if self.random.random() < 0.15 else [True]
        for passed in verdicts:
            commit = self.head if passed else "0" * 40
            summary = self.script["verdicts"][kind][0 if passed else 1]
            self.store.proofs.add(proofs.Proof(row.id, kind, passed, commit, by, family, summary, at))
            self.log(at, "proof.added", row.rig, None, row.id, kind=kind, passed=passed)

    def _add_ask(self, row: rows.Row, text: str, options: tuple[str, ...]) -> None:
        """Add the owner's question, or for a row with no owner a request for approval."""
        ask = asks.Ask(
            row.rig, AskKind.QUESTION, text, row.moved_at + 60, seat=row.owner, row_id=row.id, options=options
        )
        if not row.owner:
            ask = ask._replace(kind=AskKind.APPROVAL, gate=GateName.APPROVAL, commit=self.head)
        ask = self.store.asks.add(ask)
        self.store.rows.update(row, blocked=Blocked(on_ask=None if row.owner else ask.id))
        self.log(ask.created_at, "ask.raised", row.rig, row.owner, row.id, ask=ask.id, text=text[:200])
