"""One run of the check, in a clone that is made for it. Only the named caches last from one run to the next."""

import os
import shutil
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from supervisor.context import Context
from supervisor.host import files, runner_reports, shell
from supervisor.host.git.clone import Clone
from supervisor.host.git.runner import GitError
from supervisor.host.sandbox import mounts
from supervisor.host.sandbox.walls import Wall
from supervisor.landing import lanes
from supervisor.model import reports
from supervisor.model.reports import Report
from supervisor.model.rigs import Rig
from supervisor.model.text import listed
from supervisor.rules import checks, scope, tally
from supervisor.rules.checks import Extras, Run
from supervisor.rules.suite.files import is_test
from supervisor.seats import local_files, sandbox, worktree_setup
from supervisor.seats.detection import Recipe
from supervisor.seats.worktree_env import WorktreeEnv
from supervisor.work import job_slots

TEMPORARY = "rig-check-"
UNNAMED = "a failure that names no test"


class Overlay(NamedTuple):
    """Files of another commit, to be laid over the one that is checked."""

    commit: str
    paths: Sequence[str]
    instead: Mapping[str, bytes]  # What some of them are to hold in place of that commit's content.


class FreshClone:
    """The clone of one lane. Its caller holds that lane."""

    def __init__(self, context: Context, rig: Rig, lane: int) -> None:
        self.context = context
        self.rig = rig
        self.port = lanes.port(rig, lane)
        kept = context.home.checks(rig.name)
        self.folder = context.home.check_run(rig.name)
        if lane != lanes.MAIN:
            kept /= f"lane-{lane}"
            self.folder = context.home.side_runs(rig.name) / str(lane)
        self.log = kept / "latest.log"
        self.caches = kept / "caches"
        self.temporary = self.folder / "tmp"  # A link to the run's TMPDIR, which is elsewhere to keep it short.
        self.clone = Clone(rig.repo, self.folder / "clone" / Path(rig.repo).name)

    def run(
        self,
        commit: str,
        branch: str,
        recipe: Recipe,
        overlay: Overlay | None,
        extras: Extras,
        wanted: Callable[[], bool],
    ) -> Run:
        """Clone a commit, and run the setup, the check and the extras in it. Stop all that they started."""
        self.clear_away()
        self.log.parent.mkdir(parents=True, exist_ok=True)
        self.folder.parent.mkdir(mode=0o700, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        self.log.unlink(missing_ok=True)
        started = time.monotonic()
        try:
            failure = self._create_clone(commit, branch, recipe)
            if failure:
                return failure
            self.temporary.symlink_to(tempfile.mkdtemp(prefix=TEMPORARY, dir=self._users_temporary_folder()))
            submodule_errors = self.clone.add_submodules()
            new_errors = self._new_submodule_errors(commit, branch, submodule_errors)
            if new_errors:
                files.write(self.log, new_errors, durable=False)
                return Run(recipe.check, recipe.setup, False, new_errors, judged=False)
            self._prepare(recipe)
            run = self._run_commands(recipe, overlay, extras, wanted)
            self._save_caches(recipe.caches)
        finally:
            self.stop()
            if extras.hidden_check:
                _discard(self.folder)  # It may have copied its tests in.
        if submodule_errors and not run.passed:
            run = run._replace(output="\n".join([run.output, *submodule_errors.values()]), judged=False)
        return run._replace(seconds=round(time.monotonic() - started, 1))

    def _prepare(self, recipe: Recipe) -> None:
        """Give the clone the user's files, its caches, its Python and its sandbox."""
        local_files.copy_to_clone(self.rig, self.clone)
        self._restore_caches(recipe.caches)
        self._worktree_env().give_python(recipe.setup)
        wall = self._wall()
        if wall:
            self.clone.confine(wall)

    def _run_commands(self, recipe: Recipe, overlay: Overlay | None, extras: Extras, wanted: Callable[[], bool]) -> Run:
        """Run the setup, the check, the rows' own commands and the hidden check, until one fails."""
        setup_failure = self._run_setup(recipe, wanted)
        if setup_failure:
            return setup_failure
        run = self._check(recipe, overlay, wanted)
        if run.passed:
            run = self._verify(run, extras.verify, wanted)
        if run.passed and not run.unmet and extras.hidden_check:
            run = self._run_hidden(run, extras.hidden_check, wanted)
        return run

    def _create_clone(self, commit: str, branch: str, recipe: Recipe) -> Run | None:
        """Create the clone. Return a failed run if git cannot."""
        try:
            self.clone.create(commit, branch)
        except GitError as error:
            files.write(self.log, str(error), durable=False)
            return Run(recipe.check, recipe.setup, False, f"The clone could not be made: {error}", judged=False)
        return None

    def _new_submodule_errors(self, commit: str, branch: str, submodule_errors: Mapping[Path, str]) -> str:
        """Return the errors of submodules that the commit has moved or added, even if no test needs them."""
        if not submodule_errors:
            return ""
        repo = self.clone.repo
        changed = [self.clone.path / name for name in repo.changed(repo.tip(self.rig.rules.tip_of(branch)), commit)]
        return "\n".join(text for folder, text in submodule_errors.items() if any(map(folder.is_relative_to, changed)))

    def _run_setup(self, recipe: Recipe, wanted: Callable[[], bool]) -> Run | None:
        """Run the setup. Return a failed run if it fails."""
        self.clone.remember_files()
        if not recipe.setup:
            return None
        env = self._variables()
        result = shell.run(
            recipe.setup,
            self.clone.path,
            env,
            self.log,
            worktree_setup.SETUP_SECONDS,
            wanted,
            services=True,
            wall=self.clone.wall,
        )
        if not result.passed:
            return Run(recipe.check, recipe.setup, False, f"Setup failed: {result.output}", result.late, judged=False)
        self.clone.undo_rewrites()  # The check is of the files that would land.
        return None

    def _check(self, recipe: Recipe, overlay: Overlay | None, wanted: Callable[[], bool]) -> Run:
        """Run the check. It fails if it changes tracked files."""
        if not recipe.check:
            files.write(self.log, "", durable=False)
            return Run(None, recipe.setup, True)
        if overlay:
            self.clone.lay_over(overlay.commit, overlay.paths)
            for path, content in overlay.instead.items():
                self.clone.put(path, content)
            self.clone.remember_files()
        before = self.clone.submodule_states()
        run = Run(recipe.check, recipe.setup, True)
        # An accepted failure would keep the shell from the later steps, so then each is run by itself.
        commands = recipe.steps if self._excused() and recipe.steps else [recipe.check]
        for command in commands:
            run = self._step(run, command, wanted)
            if not run.passed:
                return run
        after = self.clone.submodule_states()
        rewritten = self.clone.rewritten() + [path for path, state in before.items() if after.get(path) != state]
        if not rewritten:
            return run
        why = (
            f"`{recipe.check}` changed tracked files, so it did not test what would land: {listed(rewritten, 30)}. "
            "Run it and commit what it changes, or keep it from writing to them."
        )
        return run._replace(passed=False, judged=False, output=why)

    def _step(self, run: Run, command: str, wanted: Callable[[], bool]) -> Run:
        """Run one command of the check, and add its results to the run."""
        result, report = self._run_with_reports(command, self.log, wanted)
        counts = tally.count(self.log.read_text(encoding="utf-8", errors="replace")) if result.complete else None
        passed = result.passed or (not result.late and checks.fails_only_as_accepted(report, self._excused()))
        return run._replace(
            passed=passed,
            output=result.output,
            late=result.late,
            judged=passed or not checks.could_not_start(result.status, result.output, counts),
            tally=tally.total([run.tally, counts]),
            report=run.report.joined(report),
        )

    def _verify(self, run: Run, commands: Sequence[str], wanted: Callable[[], bool]) -> Run:
        """Run the rows' own commands, until one fails."""
        log = self.log.with_name("verify.log")
        for command in commands:
            limit = self.rig.rules.check_timeout
            result = shell.run(command, self.clone.path, self._variables(), log, limit, wanted, wall=self.clone.wall)
            if not result.passed:
                shutil.copyfile(log, self.log)
                return run._replace(unmet=result.output)
            self.clone.undo_rewrites()  # Each is run on the files that would land.
            run = run._replace(verified=(*run.verified, command))
        return run

    def _run_hidden(self, run: Run, command: str, wanted: Callable[[], bool]) -> Run:
        """Run the hidden check. Only the names of its failures are kept, since their cases often hold the answers."""
        log = self.folder / "hidden.log"
        result, report = self._run_with_reports(command, log, wanted, *map(Path, self.rig.rules.hidden_paths))
        names = [reports.own_name(name) for name in report.failures]
        if not (names or result.passed):
            names = [UNNAMED]
        if names:  # For the user. A pass must not replace it, as the trunk is tried straight after a row that fails.
            shutil.copyfile(log, self.context.home.checks(self.rig.name) / "hidden.log")
        return run._replace(hidden_check=command, hidden=tuple(dict.fromkeys(names)))

    def _run_with_reports(
        self, command: str, log: Path, wanted: Callable[[], bool], *shown: Path
    ) -> tuple[shell.Result, Report]:
        """Run a command and collect its test runners' reports. `shown` are more paths that it may read."""
        test_files = sorted(filter(is_test, self.clone.tracked()))
        scratch = Path(tempfile.mkdtemp(prefix="reports-", dir=self.folder))
        watch = runner_reports.Watch(scratch, [self.folder], test_files, self._excused())
        limit = self.rig.rules.check_timeout
        wall = self.clone.wall
        if wall:
            wall = wall.plus(*mounts.writable(scratch), *mounts.readable(*shown))
        return runner_reports.run(command, self.clone.path, self._variables(), log, limit, wanted, watch, wall)

    def _excused(self) -> tuple[str, ...]:
        return self.context.rig(self.rig.name).excused_tests

    def _worktree_env(self) -> WorktreeEnv:
        return WorktreeEnv(self.context, self.rig, self.clone.path, "check", self.port, self.folder)

    def _variables(self) -> dict[str, str]:
        env = self._worktree_env().variables()
        if sandbox.covers(self.context, self.rig):
            env = sandbox.without_credentials(env, ()) | sandbox.common_credentials(self.context, self.rig)
        return env | {job_slots.INSIDE: "1", "TMPDIR": str(self.temporary.resolve())}

    def _wall(self) -> Wall | None:
        """Return the check's sandbox, if it has one.

        Its home lasts from run to run, for package managers' downloads.
        """
        if not sandbox.covers(self.context, self.rig):
            return None
        worktree_env = self._worktree_env()
        lasting_home = self.context.home.checks(self.rig.name) / "sandbox"
        own = (
            self.clone.path,
            self.temporary.resolve(),
            worktree_env.python,
            worktree_env.builds,
            worktree_env.environments,
        )
        for folder in own:
            folder.mkdir(exist_ok=True)
        wall = sandbox.base_wall(
            self.context, self.rig, self.context.env(self.rig.name), lasting_home, self.folder / "shared"
        )
        return wall.plus(
            *sandbox.users_git(self.rig), *mounts.writable(*own, *sandbox.common_folders(self.context, self.rig))
        )

    def _users_temporary_folder(self) -> str:
        folder = self.context.env(self.rig.name).get("TMPDIR", "")
        return folder if os.path.isdir(folder) else "/tmp"

    def _restore_caches(self, patterns: Sequence[str]) -> None:
        listing = files.last_bytes(self.caches / "list", 1 << 24).split(b"\0")
        for number, name in enumerate(map(os.fsdecode, filter(None, listing))):
            target = self.clone.path / name
            is_free = not os.path.lexists(target) and target.resolve().is_relative_to(self.clone.path)
            if is_free and scope.matching(patterns, [name]) and os.path.lexists(self.caches / str(number)):
                target.parent.mkdir(parents=True, exist_ok=True)
                (self.caches / str(number)).rename(target)
        files.remove_folder(self.caches)

    def _save_caches(self, patterns: Sequence[str]) -> None:
        if not patterns:
            return
        names = self.clone.untracked_matching(patterns)
        self.caches.mkdir()
        for number, name in enumerate(names):
            shutil.move(self.clone.path / name.rstrip("/"), self.caches / str(number))
        files.write(self.caches / "list", "\0".join(names), durable=False)

    def is_in_use(self) -> bool:
        """Say whether a run has begun and has not been stopped."""
        return self.temporary.is_symlink()

    def stop(self) -> None:
        """Stop all that the latest run started, even under a supervisor that was killed. Its files stay to be read."""
        if not self.is_in_use():
            return
        shell.end_leftovers(self.clone.path)
        if self.clone.path.is_dir():
            log = self.log.with_name("teardown.log")
            worktree_setup.run_teardown(self.context, self.rig, self.clone.path, self._variables(), log, self._wall())
        shell.end_leftovers(self.clone.path, services=True)
        if self.temporary.readlink().name.startswith(TEMPORARY):  # The check could have put another link there.
            _discard(self.temporary.readlink())
        self.temporary.unlink()

    def clear_away(self) -> None:
        self.stop()
        _discard(self.folder)


def in_each_lane(context: Context, rig: Rig) -> list[FreshClone]:
    return [FreshClone(context, rig, lane) for lane in lanes.ALL]


def _discard(folder: Path) -> None:
    """Remove a folder. If a container has left root's files in it, rename it out of the next run's way."""
    try:
        files.remove_folder(folder)
    except PermissionError:
        folder.rename(folder.with_name(f"{folder.name}.undeletable-{os.urandom(3).hex()}"))
