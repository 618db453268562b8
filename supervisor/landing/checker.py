"""The landing worktree, where merges are made and the check is run."""

import shutil
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from supervisor.host import files, shell
from supervisor.host.worktree import Worktree
from supervisor.model import gate, scope
from supervisor.model.errors import RigError
from supervisor.model.records import SUPERVISOR, Job, Rig, Row, RowState
from supervisor.model.settings import StageKind
from supervisor.seats import environment, travel, workspace
from supervisor.seats.site import Site
from supervisor.work import heavy, proofs
from supervisor.work.moves import find, send_back


def worktree(site: Site, rig: Rig) -> Worktree:
    return Worktree(rig.repo, site.home.landing(rig.name), f"{rig.name}/landing")


class Checker:
    def __init__(self, site: Site, rig: Rig, wanted: Callable[[], bool]) -> None:
        self.site, self.rig, self.wanted = site, rig, wanted
        self.tree = worktree(site, rig)
        self.log = site.home.rig(rig.name) / "checks" / "latest.log"
        shell.end_leftovers(self.tree.path)

    def go_to(self, commit: str) -> Worktree:
        if not self.tree.exists():
            self.tree.create(commit)
        self.tree.reset(commit)
        return self.tree

    def run(
        self, commit: str, rows: Sequence[Row] = (), overlay: tuple[str, Sequence[str]] | None = None
    ) -> shell.Result:
        """The check on a commit, with some files from another laid over it if so asked."""
        site, rules = self.site, self.rig.rules
        if not rules.check:
            return shell.Result(True, "")
        env = environment.with_ports(site.env(self.rig.name), self.rig.port) | {heavy.INSIDE: "1"}
        urgent = any(row.priority != "routine" for row in rows)
        job = Job(
            "check", "urgent" if urgent else "routine", rules.check, rules.check_timeout + workspace.SETUP_SECONDS
        )
        with heavy.slot(site, rules.heavy, job, self.wanted):
            started = time.monotonic()
            self.go_to(commit)
            try:
                self.furnish(env)
                if overlay:
                    self.tree.lay_over(*overlay)
                result = shell.run(rules.check, self.tree.path, env, self.log, rules.check_timeout, self.wanted)
            except workspace.SetupFailed as failure:
                if overlay:
                    raise  # It says nothing about the tests.
                result = shell.Result(False, str(failure))
        if not result.passed and (where := files.full(self.tree.path, self.rig.repo)):
            raise RigError(f"the disk of {where} is full, so a failed check proves nothing. Free some space")
        seconds = round(time.monotonic() - started, 1)
        site.store.log(
            "trunk.checked",
            self.rig,
            commit=commit,
            passed=result.passed,
            rows=[row.id for row in rows],
            seconds=seconds,
        )
        return result

    def furnish(self, env: dict[str, str]) -> None:
        """Of the ignored files only set-up's stay, since what one check has left can make the next pass or fail."""
        ignored, furnished = self.tree.ignored(), self.tree.notes().get("furnished", [])
        kept, known = set(scope.matching(self.rig.rules.keep, ignored)), set(furnished)
        folders = tuple(name for name in furnished if name.endswith("/"))
        stale = [name for name in ignored if name not in kept and name not in known and not name.startswith(folders)]
        self.tree.delete(
            [
                name
                for name in stale
                if not any(other.startswith(name) for other in (*kept, *known) if name.endswith("/"))
            ]
        )
        workspace.furnish(self.rig, self.tree, env, self.log, self.wanted)
        self.tree.note(furnished=self.tree.ignored())

    def keep_log(self, row: Row) -> Path:
        kept = self.log.with_name(f"row-{row.id}.log")
        shutil.copyfile(self.log, kept)
        return kept

    def prove_red(self, row: Row) -> None:
        """Locked tests must fail without the build, so they are run on the trunk that the row was cut from."""
        assert row.tests
        travel.receive(self.site, self.rig, row)
        store, git = self.site.store, self.tree.repo
        start = git.fork_point(git.tip(self.rig.rules.tip_of(row.base)), row.tests)
        result = self.run(start, [row], (row.tests, row.locked))
        stage = [stage.name for stage in row.stages if stage.kind == StageKind.TESTS][-1]
        proven = not (result.passed or result.late)
        summary = (
            f"they pass without the change: `{self.rig.rules.check}` succeeded" if result.passed else result.output
        )
        code = None if not proven or self.run(start).passed else gate.INCONCLUSIVE
        with store.transaction():
            if (now := find(store, row.id)).tests != row.tests:
                return
            proofs.add(store, now, gate.RED, proven, row.tests, summary, code=code)
            now = store.rows.update(now, unproven=False)
            if not proven and now.state == RowState.QUEUED:
                findings = f"Your tests prove nothing yet: {summary}\n"
                findings += "Make them fail, promptly, for want of the change, and see that the check runs them."
                send_back(store, now, SUPERVISOR, findings, self.rig.rules, stage)
