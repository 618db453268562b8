"""Making a worktree ready to work in, and undoing that: its setup and its teardown."""

import os
import shutil
import sys
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from supervisor.context import Context
from supervisor.host import files, npm_ci, processes, secrets, shell
from supervisor.host.git import git_hooks, salvage
from supervisor.host.git.repository import Git
from supervisor.host.git.worktree import Worktree
from supervisor.host.sandbox.walls import Wall
from supervisor.model.errors import RigError
from supervisor.model.names import HUMAN
from supervisor.model.rigs import Rig
from supervisor.model.seats import Seat
from supervisor.seats import local_files, sandbox
from supervisor.seats.worktree_env import WorktreeEnv

SETUP_SECONDS = 3600
TEARDOWN_SECONDS = 300


class SetupFailed(RigError):
    """The setup command has failed. The message is its output."""


def env_of(context: Context, rig: Rig, seat: Seat) -> WorktreeEnv:
    """Return what a seat's worktree has to itself.

    Its private files are in the scratch folder, which every sandbox lets the seat write.
    """
    folder = Path(seat.worktree)
    private = context.home.scratch(f"{seat.local_name}@{rig.name}") / f".{folder.name}"
    return WorktreeEnv(context, rig, folder, folder.name, seat.port, private)


def wall_for(context: Context, rig: Rig, seat: Seat, tree: Worktree) -> Wall | None:
    """Find the sandbox for a worktree's setup and teardown.

    In a rig with sandboxes, every worktree needs one while it has work that has yet to land.
    """
    wall = tree.wall
    if wall:
        return wall
    if not sandbox.covers(context, rig) or tree.is_ancestor(tree.head(), tree.tip(rig.rules.tip_of(rig.rules.trunk))):
        return None
    return sandbox.of_worktree(context, rig, seat).plus(*sandbox.users_git(rig))


def _variables(context: Context, rig: Rig, seat: Seat, wall: Wall | None) -> dict[str, str]:
    """Make the environment of a seat's setup and teardown."""
    own = {} if seat.name == HUMAN else context.own_variables(seat)
    env = env_of(context, rig, seat).variables(own)
    if wall:
        env = sandbox.without_credentials(env, own) | {"TMPDIR": "/tmp"}
    return secrets.granted(context.home.secrets, env, seat.spec.secrets) | {"RIG_SEAT": seat.name}


def users_variables(context: Context, rig: Rig, seat: Seat, wall: Wall | None) -> dict[str, str]:
    """Make the environment of a command that the user runs in a worktree: their own, with the worktree's on top."""
    worktree_env = env_of(context, rig, seat)
    worktree_env.users_env |= os.environ
    env = worktree_env.variables() | {"PWD": seat.worktree}
    if wall:
        env = sandbox.without_credentials(env, ()) | {"TMPDIR": "/tmp"} | wall.own_variables()
        return secrets.granted(context.home.secrets, env, ())
    return env


def run_setup(
    context: Context,
    rig: Rig,
    seat: Seat,
    tree: Worktree,
    should_continue: Callable[[], bool],
    announce: Callable[[str], object],
) -> None:
    """Bring in the local files, and run setup unless it has already passed for these lock files.

    `announce` is given the command just before it runs.
    """
    from supervisor.seats import detection  # Late, as `rig done` comes through this module and sets nothing up.

    notes = tree.notes()
    if not notes.get("in_use"):
        tree.update_submodules(only_missing=True)
        tree.note(in_use=True)
    _restore_hooks_path(context, rig)
    local_files.copy_hooks(rig, tree)
    worktree_env = env_of(context, rig, seat)
    undid_edits = local_files.refresh(rig, tree, worktree_env.private / "replaced")
    command, lock_files = detection.setup_for(rig.rules, tree.repo, tree.head())
    has_new_python = worktree_env.give_python(command)
    if not command:
        return

    fingerprint = [command, tree.fingerprint(lock_files)]
    services_since = notes.get("services_since")
    has_rebooted = services_since and services_since < processes.booted_at()
    if notes.get("set_up") == fingerprint and not (has_rebooted or undid_edits or has_new_python):
        return
    announce(command)
    if services_since:
        tear_down(context, rig, seat, tree)
    if "in_use" in notes:
        _run_command(context, rig, seat, tree, command, should_continue)
    else:
        _run_in_new_worktree(context, rig, seat, tree, command, should_continue)
    tree.note(set_up=fingerprint)


def _run_in_new_worktree(
    context: Context, rig: Rig, seat: Seat, tree: Worktree, command: str, should_continue: Callable[[], bool]
) -> None:
    """Run the setup command, with copies of the Python packages that it gave another new worktree, if there are any."""
    from supervisor.seats import shared_packages  # Late, as detection is.

    run = partial(_run_command, context, rig, seat, tree, command, should_continue)
    places = shared_packages.environments(tree, command)
    if not places or wall_for(context, rig, seat, tree) or tree.dirty():
        run()
        return
    worktree_env = env_of(context, rig, seat)
    python = files.last_bytes(worktree_env.python / "pyvenv.cfg", 4096)
    folders = [place.relative_to(tree.path) for place in places]
    given = (context.own_variables(seat), seat.spec.secrets)
    inputs = (tree.head(), command, folders, python, given, worktree_env.started_at)
    cache = context.home.rig(rig.name) / "installed/pip"
    shared_packages.run_setup(cache, inputs, places, run, should_continue)


def _run_command(
    context: Context, rig: Rig, seat: Seat, tree: Worktree, command: str, should_continue: Callable[[], bool]
) -> None:
    """Run the setup command, and undo what it does to the user's hooks and the worktree's files."""
    dirty_before = set(tree.dirty())
    tree.note(set_up=None, in_use=True, services_since=time.time())
    log = context.home.seat(f"{seat.local_name}@{rig.name}") / "setup.log"
    wall = wall_for(context, rig, seat, tree)
    env = _variables(context, rig, seat, wall)
    # What a sandbox has installed must reach no other worktree.
    if "npm ci" in command and not wall and shutil.which("npm", path=env["PATH"]):
        stand_in = npm_ci.write_stand_in(context.home.rig(rig.name) / "installed", Path(sys.executable))
        env["PATH"] = f"{stand_in}{os.pathsep}{env['PATH']}"
    try:
        result = shell.run(command, tree.path, env, log, SETUP_SECONDS, should_continue, services=True, wall=wall)
    finally:
        _restore_hooks_path(context, rig)
        salvage.undo_setup_changes(tree, dirty_before)
    if not (rig.rules.teardown or shell.has_services(tree.path)):
        tree.note(services_since=None)
    if not result.passed:
        raise SetupFailed(result.output)


def _restore_hooks_path(context: Context, rig: Rig) -> None:
    ours = [context.home.landing(rig.name).parent, context.home.rig(rig.name)]
    git_hooks.undo_repointing(Git(rig.repo), context.home.rig(rig.name) / "hooks", ours)


def tear_down(context: Context, rig: Rig, seat: Seat, tree: Worktree) -> None:
    """Stop a worktree's services. Setup starts them again when it is next needed."""
    notes = tree.notes() if tree.exists() else {}
    if notes.get("in_use") and rig.rules.teardown:
        log = context.home.seat(f"{seat.local_name}@{rig.name}") / "teardown.log"
        wall = wall_for(context, rig, seat, tree)
        run_teardown(context, rig, tree.path, _variables(context, rig, seat, wall), log, wall)
    if notes.get("services_since") or not notes:
        shell.end_leftovers(tree.path, services=True)
    if notes.get("services_since") or (notes and rig.rules.teardown):
        tree.note(set_up=None, in_use=False, services_since=None)


def run_teardown(
    context: Context, rig: Rig, folder: Path, env: Mapping[str, str], log: Path, wall: Wall | None
) -> None:
    """Run the teardown command to its end, even while the supervisor stops. A failure is only logged."""
    if rig.rules.teardown:
        result = shell.run(rig.rules.teardown, folder, env, log, TEARDOWN_SECONDS, lambda: True, wall=wall)
        if not result.passed:
            context.store.log("teardown.failed", rig, worktree=str(folder), reason=result.output[-1000:])
