"""The landing part of a sweep: one train at a time for each repository."""

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from supervisor.host import repos
from supervisor.host.gh import Limited
from supervisor.landing import health, locked_tests, untested
from supervisor.landing.checker import Checker
from supervisor.landing.courier import Courier
from supervisor.landing.examiner import Examiner
from supervisor.landing.train import Train
from supervisor.loop import pulls
from supervisor.loop.routing import key, set_aside
from supervisor.loop.workers import Workers
from supervisor.model import checks, handed_in
from supervisor.model.errors import Interrupted
from supervisor.model.pulls import on_github
from supervisor.model.records import PRIORITIES, SUPERVISOR, Rig, RigKind, RigState, Row, RowState
from supervisor.model.settings import StageKind
from supervisor.model.transitions import Move
from supervisor.seats import detection, workspace
from supervisor.seats.failures import Task
from supervisor.seats.site import Site
from supervisor.work import errands
from supervisor.work.moves import find, move

LATER = 30  # Before a row that could not land is first tried again.


class Landings:
    def __init__(self, workers: Workers) -> None:
        self.workers, self.pulls = workers, pulls.Pulls(workers)
        self.red_stamps: dict[tuple[str, str], object] = {}  # Each red trunk, as it was when it was last checked.
        self.detected: dict[str, object] = {}  # Each rig's trunk, as it was when its commands were last detected.

    def sweep(self, site: Site, rig: Rig, rows: Sequence[Row], held: set[str]) -> None:
        landing = [
            row for row in rows if row.step.kind == StageKind.LAND and row.state in (RowState.QUEUED, RowState.ACTIVE)
        ]
        waiting = [row for row in landing if not row.hold and not errands.under_way(site.store, row)]
        github = rig.rules.via == "github"
        waiting = [row for row in waiting if not (github and on_github(row))]
        pause = self.pulls.account.pause * github
        ready = [row for row in waiting if not pause and not {key(row), pulls.key(row)} & held]
        ready.sort(key=lambda row: (not row.sealed, -PRIORITIES.index(row.priority), row.id))
        unproven = next(
            (row for row in rows if row.unproven and row.state == RowState.QUEUED and key(row) not in held), None
        )
        handed = [
            row for row in rows if handed_in.is_due(row, rig.rules) and not (row.hold or row.pause or key(row) in held)
        ]
        untested.release(site.store, rig, rows)
        if rig.repo not in held and rig.state == RigState.UP:
            self.look_at_trunk(rig, held)
        if rig.repo not in held and rig.state == RigState.UP:
            base = ready[0].base if ready else self.to_check_again(rig)
            # Tests go first: their builder waits, and there is only one run of the check for each.
            if unproven:
                self.start(
                    rig, held, partial(self.prove_red, rig=rig, row=unproven), f"trying the tests of {key(unproven)}"
                )
            elif base:
                going = [row for row in ready if row.base == base and (not github or row.on_mission_branch)]
                going = going or ready[:1]
                self.start(
                    rig,
                    held,
                    partial(self.trip, rig=rig, base=base, rows=going),
                    f"landing on {base}",
                    *map(pulls.key, going),
                )
            elif handed:
                first = min(handed, key=lambda row: (-PRIORITIES.index(row.priority), row.moved_at))
                self.start(rig, held, partial(self.examine, name=rig.name, row=first), f"checking {key(first)}")
        if github and rig.state == RigState.UP:
            self.pulls.sweep(site, rig, rows, held)
        for row in waiting:
            reason = pause or ((not github or row.on_mission_branch) and row.reason) or "waits for its turn to land"
            if row.state == RowState.QUEUED and row.reason != reason:
                site.store.rows.explain(row, reason)

    def start(self, rig: Rig, held: set[str], job: partial[None], what: str, *keys: str) -> None:
        if self.workers.start([rig.repo, *keys], job, Task(what, rig)):
            held |= {rig.repo, *keys}

    def look_at_trunk(self, rig: Rig, held: set[str]) -> None:
        """Detect its commands when it has moved, and try them when they are new."""
        job = f"the first check of {rig.name}"
        if rig.kind != RigKind.TEAM or job in held:
            return
        detects = {"check", "setup"}.intersection(rig.rules.detected)
        mark = (repos.stamp(Path(rig.repo), rig.rules.tip_of(rig.rules.trunk)), rig.rules) if detects else None
        detecting, task = f"detection in {rig.name}", Task("detecting its check", rig)
        if (task.failure or self.detected.get(rig.name) != mark) and detecting not in held:
            self.detected[rig.name] = mark
            self.workers.start([detecting], partial(detection.follow_trunk, name=rig.name), task)
        if checks.is_untried(rig):
            self.start(rig, held, partial(self.first_check, name=rig.name, job=job), "the first check")

    def first_check(self, site: Site, name: str, job: str) -> None:
        def wanted() -> bool:
            now = site.rig(name)
            return self.workers.running() and site.leads(now) and now.state == RigState.UP and now.rules == rig.rules

        try:
            tip = workspace.trunk_tip(site.rig(name))
            rig = detection.follow_trunk(site, name)
            if checks.is_untried(rig):
                health.first_check(site, Checker(site, rig, wanted), tip)
        except Interrupted:
            raise
        except Exception:
            self.workers.rest(job, seconds=LATER)  # So that rows get their turn meanwhile.
            raise

    def to_check_again(self, rig: Rig) -> str | None:
        for base, red in rig.red.items():
            mark = (repos.stamp(Path(rig.repo), rig.rules.tip_of(base)), red.commit)
            overdue = abs(time.time() - red.at) > health.RECHECK
            if self.workers.guard.is_pausing(Task(f"landing on {base}", rig)):
                continue
            if self.red_stamps.get((rig.name, base)) != mark or overdue:
                self.red_stamps[rig.name, base] = mark
                return base
        return None

    def prove_red(self, site: Site, rig: Rig, row: Row) -> None:
        def wanted() -> bool:
            return (
                self.workers.running()
                and site.rig(rig.name).state == RigState.UP
                and not find(site.store, row.id).finished
            )

        try:
            locked_tests.prove_red(Checker(site, rig, wanted), row)
        except Exception as error:  # noqa: BLE001
            self.set_aside(site, row, error)

    def examine(self, site: Site, name: str, row: Row) -> None:
        def wanted() -> bool:
            now = site.rig(name)
            is_running = self.workers.running() and site.leads(now) and now.state == RigState.UP
            latest = find(site.store, row.id)
            return is_running and now.rules == rig.rules and latest.moved_at == row.moved_at and not latest.hold

        try:
            rig = detection.follow_trunk(site, name)
            if wanted() and handed_in.is_due(find(site.store, row.id), rig.rules):
                Examiner(Checker(site, rig, wanted), row).examine()
        except Exception as error:  # noqa: BLE001
            self.set_aside(site, row, error)

    def trip(self, site: Site, rig: Rig, base: str, rows: Sequence[Row]) -> None:
        troubles: dict[int, Exception] = {}
        train = None
        by_pull = rig.rules.via == "github" and not any(row.on_mission_branch for row in rows)
        kind = partial(Courier, account=self.pulls.account) if by_pull else Train
        try:
            (train := kind(site, rig.name, base, self.workers.running)).run([row.id for row in rows])
        except Exception as error:
            if not rows:
                raise
            troubles = dict.fromkeys(
                [car.row.id for car in train.cars] if train and train.cars else [row.id for row in rows], error
            )
        troubles |= train.troubles if train else {}
        for row in rows:
            if row.id in troubles:
                self.set_aside(site, row, troubles[row.id])
                continue
            with site.store.transaction():  # Those behind a culprit go with the next train.
                now = find(site.store, row.id)
                if (now.stage, now.state) == (row.stage, RowState.ACTIVE) and not now.sealed:
                    move(site.store, now, Move.RELEASE, SUPERVISOR)

    def set_aside(self, site: Site, row: Row, error: Exception) -> None:
        error = Interrupted() if isinstance(error, Limited) else error  # That passes without the human.
        set_aside(self.workers, site, row, error, LATER)
