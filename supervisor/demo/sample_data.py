"""An invented fleet in a scratch store, for `rig console --demo` and the manual's pictures. Nothing runs."""

import math
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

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
    with tempfile.TemporaryDirectory(prefix="rig-demo-") as folder, ExitStack() as stack:
        home = Home(Path(folder).resolve() / "state")
        with open_context(home) as context, context.store.transaction():
            story = Story(context, Document(shipped.RIGS / "demo/fleet.yaml").data)
            story.tell(stack.enter_context(files.held(home.root / "heavy"))[0])
        lock = daemon.claim(home)  # In the supervisor's place, so that none is started on it.
        assert lock
        stack.enter_context(open(lock, "rb"))
        yield home


class Story:
    def __init__(self, context: Context, script: Any) -> None:
        self.context = context
        self.store = context.store
        self.script = script
        self.dice = random.Random(7)
        self.now = time.time()
        self.ports = count(20000, 10)
        self.events: list[events.Event] = []
        self.git = Git.init_with_commit(context.home.root.parent / "project")
        self.head = ""

    def log(self, at: float, type: str, rig: str, seat: str | None = None, row: int | None = None, **data: Any) -> None:
        self.events.append(events.Event(at, type, names.SUPERVISOR, rig, seat, row, data))

    def tell(self, lock: Path) -> None:
        for branch, texts in (("main", self.script["before"]), ("change", self.script["after"])):
            for name, text in texts.items():
                files.write(self.git.path / name, text)
            merging.commit_all(self.git, branch, branch)
        self.head = self.git.tip("change")
        known = flows.built_in()
        for name, team in self.script["rigs"].items():
            rules = RigSettings("main", flow=team["flow"], flows=known, per_day=Amount(float(team.get("budget", 0))))
            rig = self.store.rigs.add(
                rigs.Rig(name, str(self.git.path), rigs.RigState.UP, rules, rigs.Source(name), 0, self.now)
            )
            environment.save(self.context.home, name, {}, {})
            seats = [self.seat(rig, local, *how) for local, how in team["seats"].items()]
            for n, summary in enumerate(team["done"]):
                ended = self.now - 9 * MINUTE - 22 * HOUR * (1 - (n + 1) / len(team["done"])) ** 2
                self.row(
                    rig,
                    seats,
                    {"summary": summary, "mission": team["mission"] if n % 2 else None},
                    ended - self.dice.uniform(0, 900),
                )
            for given in team["open"]:
                self.row(rig, seats, {"mission": team["mission"]} | given, self.now - self.dice.uniform(2, 19) * MINUTE)
        for seat, command in self.script["jobs"].items():
            job_slots.join(
                self.store, Heavy(2), jobs.Job("build", Priority.ROUTINE, command, 1000 * HOUR, str(lock), seat)
            )
        for job in job_slots.live_jobs(self.store):
            at = self.now - self.dice.uniform(1, 6) * MINUTE
            self.store.jobs.update(job, queued_at=at, started_at=job.started_at and at)
        for event in sorted(self.events, key=lambda event: event.at):
            self.store.events.add(event)

    def seat(self, rig: rigs.Rig, local: str, role: str, runtime: str, state: str, reason: str) -> seats.Seat:
        dice = self.dice
        name = f"{local}@{rig.name}"
        awake = state != SeatState.ASLEEP
        quota = {
            window: seats.Quota(float(used), self.now + float(hours) * HOUR)
            for window, (used, hours) in self.script["quota"].get(runtime, {}).items()
        }
        since = self.now - dice.uniform(2, 16) * MINUTE
        pod, member = local.split("-", 1)
        family = runtimes.family(runtime, None)
        seat = seats.Seat(name, rig.name, pod, member, role, runtime, family, SeatSpec())._replace(
            port=next(self.ports),
            state=SeatState(state),
            reason=reason,
            since=since,
            usage=seats.ContextUsage(dice.randint(9, 84) if awake else None, quota=quota),
        )
        at = self.now - 1.5 * HOUR
        working = False
        while (at := at + dice.uniform(1, 14 if working else 7) * MINUTE) < since and awake:
            working = not working
            self.log(at, "seat.working" if working else "seat.idle", rig.name, name)
        self.log(since, f"seat.{state}", rig.name, name, reason=reason)
        for step in range(144):
            busy = (0.25 + math.sin(step / 21) ** 2) * (0.4 + step / 144) * dice.uniform(0.2, 1)
            tokens = int(busy * 9000)
            self.store.usage.add(
                usage.Usage(self.now - (143 - step) * 600, rig.name, name, None, tokens, 0, tokens // 8, busy / 22)
            )
        files.write(self.context.home.transcript(name), self.script["screen"].replace("\n", "\r\n"))
        return self.store.seats.add(seat)

    def row(self, rig: rigs.Rig, seats: list[seats.Seat], given: dict[str, Any], moved: float) -> None:
        """Its past is drawn backwards from its latest move."""
        stages = rig.rules.flows[rig.rules.flow]
        store = self.store
        state = RowState(given.get("state", "active" if "owner" in given else "done"))
        here = next((n for n, stage in enumerate(stages) if stage.name == given.get("stage")), len(stages) - 1)
        owner = f"{given['owner']}@{rig.name}" if "owner" in given else None
        passed = stages if state == RowState.DONE else stages[:here]
        spells = [
            (
                self.dice.expovariate(1 / (420 if stage.kind == StageKind.REVIEW else 150)),
                self.dice.uniform(0.5, 1.6) * int(self.script["minutes"][stage.name]) * MINUTE,
            )
            for stage in passed
        ]
        at = moved - sum(map(sum, spells)) - 95 * bool(owner)
        row = rows.Row(
            rig.name, given["summary"], rig.rules.flow, stages, stages[here].name, state, names.HUMAN, at, moved, "main"
        )
        row = row._replace(
            owner=owner,
            mission=given["mission"],
            reason=given.get("reason", ""),
            priority=given.get("priority", "routine"),
        )
        row = store.rows.add(
            row.with_changes(head=self.head if here else None, merged=self.head if state == RowState.DONE else None)
        )
        family_of: dict[str | None, str] = {seat.name: seat.family for seat in seats}
        self.log(at, "row.created", rig.name, None, row.id, state="queued", summary=row.summary)
        for n, (stage, (waited, worked)) in enumerate(zip(passed, spells, strict=True)):
            holder = self.holder(
                seats, stage, row.routing.author_family or (family_of.get(owner) if n == here - 1 else None)
            )
            seat = holder and holder.name
            at = at + waited
            self.log(at, "row.started", rig.name, seat, row.id, state="active", stage=stage.name)
            at += worked
            if stage.kind in (StageKind.REVIEW, StageKind.LAND):
                self._verdicts(row, stage, holder, at)
            elif holder:
                row = store.rows.update(row, authors=(*row.authors, holder.name), author_family=holder.family)
            last = n == len(stages) - 1
            self.log(
                at,
                "row.done" if last else "row.advanced",
                rig.name,
                seat,
                row.id,
                state="done" if last else "queued",
                stage=stages[n + (not last)].name,
            )
        if owner or state == RowState.BLOCKED:
            self.log(
                moved, "row.started" if owner else "row.blocked", rig.name, owner, row.id, state=state, stage=row.stage
            )
        if "ask" in given:
            self.ask(row, given["ask"].format(row=row.id).strip(), tuple(given["options"]))

    def holder(self, seats: list[seats.Seat], stage: Stage, avoid: str | None) -> seats.Seat | None:
        """Of another family than the one to avoid, as a review needs, wherever the team has one."""
        able = [seat for seat in seats if seat.role == stage.role]
        return self.dice.choice([seat for seat in able if seat.family != avoid] or able) if able else None

    def _verdicts(self, row: rows.Row, stage: Stage, judge: seats.Seat | None, at: float) -> None:
        kind, by, family = (stage.name, judge.name, judge.family) if judge else ("check", names.SUPERVISOR, None)
        for passes in [False] * (self.dice.random() < 0.15) + [True]:
            commit = self.head if passes else "0" * 40
            words = self.script["verdicts"][kind][not passes]
            self.store.proofs.add(proofs.Proof(row.id, kind, passes, commit, by, family, words, at))
            self.log(at, "proof.added", row.rig, None, row.id, kind=kind, passed=passes)

    def ask(self, row: rows.Row, text: str, options: tuple[str, ...]) -> None:
        ask = asks.Ask(
            row.rig, AskKind.QUESTION, text, row.moved_at + 60, seat=row.owner, row_id=row.id, options=options
        )
        ask = self.store.asks.add(
            ask if row.owner else ask._replace(kind=AskKind.APPROVAL, gate=GateName.APPROVAL, commit=self.head)
        )
        self.store.rows.update(row, blocked=Blocked(on_ask=None if row.owner else ask.id))
        self.log(ask.created_at, "ask.raised", row.rig, row.owner, row.id, ask=ask.id, text=text[:200])
