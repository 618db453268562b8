"""The landing worktree, where merges are made, and running the check on them."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import NamedTuple

from supervisor.context import Context
from supervisor.host import files
from supervisor.host.git import switching
from supervisor.host.git.worktree import Worktree
from supervisor.landing import lanes
from supervisor.landing.check_cache import CheckCache
from supervisor.landing.fresh_clone import FreshClone, Overlay
from supervisor.model.errors import RigError
from supervisor.model.jobs import Job
from supervisor.model.rigs import Rig
from supervisor.model.rows import Priority, Row
from supervisor.model.text import SEALED
from supervisor.rules.checks import Extras, Run
from supervisor.seats import detection, worktree_setup
from supervisor.work import job_slots, proofs

NO_EXTRAS = Extras()
LONGEST_LOG = 1 << 24  # More than a log keeps.


class Purpose(StrEnum):
    """Why the check is run, for the event that says so."""

    TRUNK = "trunk"
    HAND_IN = "hand_in"
    LANDING = "landing"
    TRUNK_TESTS = "trunk_tests"  # The trunk's tests, on a row's code.
    KEPT_TESTS = "kept_tests"  # Tests that an earlier row replaced, on a row's code.
    WITHOUT_CODE = "without_code"  # A row's tests, on the trunk's code.
    CAN_FAIL = "can_fail"  # With tests that have been made to fail.


class KeptLog(NamedTuple):
    """The saved output of a row's failed check."""

    files: list[str]  # To attach to a proof.
    note: str  # A line that says where the output is.


def worktree(context: Context, rig: Rig) -> Worktree:
    return Worktree(rig.repo, context.home.landing(rig.name), f"{rig.name}/landing")


class Checker:
    """Runs a rig's check on commits, and remembers the results. A run stops when `wanted` returns False."""

    def __init__(self, context: Context, rig: Rig, wanted: Callable[[], bool]) -> None:
        self.context = context
        self.rig = rig
        self.wanted = wanted
        self.tree = worktree(context, rig)
        self.lanes = lanes.Lanes(context, rig)
        self.cache = CheckCache(context, rig)
        self._output = b""  # Of its latest run. The lane's log is the next check's to overwrite.
        self._failed_in_company: set[str] = set()  # Commits.
        self._stop_abandoned_runs()

    def _stop_abandoned_runs(self) -> None:
        """Stop what the checks of a killed supervisor have left running."""
        for lane in lanes.ALL:
            clone = FreshClone(self.context, self.rig, lane)
            if clone.is_in_use():
                with self.lanes.if_free(lane) as is_ours:
                    if is_ours:
                        clone.stop()

    def go_to(self, commit: str) -> Worktree:
        """Reset the landing worktree to a commit, creating the worktree if need be."""
        if not self.tree.exists():
            self.tree.create(commit)
        switching.reset(self.tree, commit)
        return self.tree

    def recipe(self, commit: str, base: str) -> detection.Recipe:
        """Return the setup and the check that apply to a commit."""
        git = self.tree.repo
        return detection.recipe(self.rig.rules, git, commit, git.tip(self.rig.rules.tip_of(base)))

    def recall(self, commit: str, base: str) -> Run | None:
        """Find the latest run on the same tree."""
        return self.cache.recall(self.cache.path_for(commit, self.recipe(commit, base)))

    def once(self, commit: str, base: str, rows: Sequence[Row], purpose: Purpose) -> Run:
        """Return the latest run on the same tree, or else run the check."""
        return self.recall(commit, base) or self.run(commit, base, rows, purpose)

    def remember(self, commit: str, base: str, run: Run) -> None:
        """Store a run as the latest for the commit's tree."""
        self.cache.keep(self.cache.path_for(commit, self.recipe(commit, base)), run)

    def passed_before(self, commit: str, base: str, extras: Extras) -> Run | None:
        """Return the latest run on the same tree, if the check and all of these extras passed in it."""
        run = self.recall(commit, base)
        if not run or not run.passed or run.unmet or run.hidden:
            return None
        return run if extras.met_by(run) else None

    def first_try(self, commit: str, base: str, rows: Sequence[Row], purpose: Purpose, extras: Extras) -> Run:
        """Check a commit, beside other checks if any are running. The caller must confirm a failure with `run`.

        Callers do not confirm a time-out, or a failure of the extras. So if those had company, they are confirmed here.
        """
        run = self.run(commit, base, rows, purpose, extras, alone=False)
        if commit in self._failed_in_company and (run.passed or run.late):
            return self.run(commit, base, rows, purpose, extras)
        return run

    def run(
        self,
        commit: str,
        base: str,
        rows: Sequence[Row] = (),
        purpose: Purpose = Purpose.TRUNK,
        extras: Extras = NO_EXTRAS,
        overlay: Overlay | None = None,
        *,
        alone: bool = True,
    ) -> Run:
        """Check a commit that is on the branch `base`, or is to land there."""
        context = self.context
        rules = self.rig.rules
        recipe = self.recipe(commit, base)
        commands = [command for command in (recipe.check, *extras.verify, extras.hidden_check) if command]
        if not commands:
            return Run(None, recipe.setup, True)
        if any(SEALED in command for command in (*commands, recipe.setup or "")):
            raise RigError("The check needs a credential from the team file, which this host lacks. Push or copy it.")
        is_urgent = any(row.priority != Priority.ROUTINE for row in rows)
        priority = Priority.URGENT if is_urgent else Priority.ROUTINE
        seconds = rules.check_timeout * max(len(commands), len(recipe.steps)) + worktree_setup.SETUP_SECONDS
        cache_file = self.cache.path_for(commit, recipe)
        with (
            job_slots.slot(context, rules.heavy, Job("check", priority, commands[0], seconds), self.wanted),
            self.lanes.enter(self.wanted, alone=alone) as has_had_company,
            self.lanes.take(self.wanted) as lane,
        ):
            if self.tree.repo.is_partial():
                self.go_to(commit)  # This fetches the files that it has left on its remote.
            clone = FreshClone(context, self.rig, lane)
            run = clone.run(commit, base, recipe, overlay, extras, self.wanted)
            if not run.passed or run.unmet or run.hidden:
                self._require_disk_space()
                if has_had_company():
                    self._failed_in_company.add(commit)
            elif commit in self._failed_in_company:
                self.lanes.note_collision()
            self._output = files.last_bytes(clone.log, LONGEST_LOG)
        if not overlay:
            self.cache.keep(cache_file, run)
        context.store.log(
            "trunk.checked",
            self.rig,
            commit=commit,
            purpose=purpose,
            passed=run.passed,
            rows=[row.id for row in rows],
            seconds=run.seconds,
            tests=run.tally._asdict() if run.tally else None,
        )
        return run

    def _require_disk_space(self) -> None:
        full_folder = files.full(self.context.home.checks(self.rig.name), self.rig.repo)
        if full_folder:
            raise RigError(f"the disk of {full_folder} is full, so a failed check proves nothing. Free some space")

    def keep_log(self, row: Row) -> KeptLog:
        """Save the output of the latest run, in which the row failed."""
        copy = self.context.home.checks(self.rig.name) / f"row-{row.id}.log"
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(self._output)
        attached = []
        if copy.stat().st_size <= proofs.MAX_FILE:
            attached = proofs.copy_in(self.context, self.rig.name, [copy])
        where = f"a file of: rig proof list {row.id}" if self.context.is_shared else copy
        return KeptLog(attached, f"(The whole output is in {where})")
