"""Writing down, for the guard, what a seat may touch now."""

import json
import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from supervisor import runtimes
from supervisor.context import Context
from supervisor.host import files, secrets
from supervisor.model.names import WITNESS
from supervisor.model.rigs import Rig
from supervisor.model.rows import Row
from supervisor.model.seats import LaunchCause, Seat
from supervisor.model.settings import StageKind

READERS = ("reviewer", "qa", "lead", "architect", "planner", "operator", WITNESS)
CACHES = (".cache", ".npm", "Library/Caches")
VARIABLES = ("HOME", "TMPDIR", "RIG_HOME", "RIG_SCRATCH", "XDG_CONFIG_HOME", "XDG_CACHE_HOME")


def read_only(seat: Seat, row: Row | None) -> bool:
    """Say whether a seat may only read its worktree. One that has something to build may write, whatever its role."""
    if row and row.current_stage.kind != StageKind.WORK:
        return row.current_stage.kind == StageKind.REVIEW
    return seat.role in READERS


def roots(context: Context, seat: Seat, env: Mapping[str, str]) -> list[Path]:
    """List the folders that a seat may write in besides its worktree. Its scratch folder is first."""
    folders = [*(_expand_home(root, env) for root in seat.spec.write_roots), *seat.granted]
    return [context.home.scratch(seat.name), *(Path(seat.worktree, folder).resolve() for folder in folders)]


def _expand_home(path: str, env: Mapping[str, str]) -> str:
    if path == "~" or path.startswith("~/"):
        return env.get("HOME", "~") + path[1:]
    return path


def _private_files(context: Context, rig: Rig, seat: Seat) -> list[Path]:
    """List what a seat may not even read: credentials, and the hidden check."""
    home = context.home
    paths = [home.secrets, home.machine, home.canary(seat.name), home.seat(seat.name) / "launch.sh"]
    paths += [home.environment(other.name) for other in context.store.rigs.all()]
    if rig.rules.hidden_check:
        paths += [Path(path) for path in rig.rules.hidden_paths]
        paths += [home.checks(rig.name) / "hidden.log", home.check_run(rig.name), home.side_runs(rig.name)]
    return paths


def policy(context: Context, rig: Rig, seat: Seat) -> dict[str, Any]:
    """Return the arguments of the guard's `Policy` for a seat."""
    home = context.home
    row = context.store.rows.owned_by(seat.name)
    guard = rig.rules.guard
    env = context.env(rig.name, seat.name) | {"RIG_HOME": str(home.root), "RIG_SCRATCH": str(home.scratch(seat.name))}
    users_home = Path(env.get("HOME", "/")).resolve()
    worktree = Path(seat.worktree)
    own_roots = roots(context, seat, env)
    writable = [*own_roots, Path("/tmp"), Path(env.get("TMPDIR") or "/tmp"), *(users_home / name for name in CACHES)]
    # Any of these may lie under the temporary folder.
    fenced = [path for path in (users_home, Path(rig.repo)) if not any(path.is_relative_to(root) for root in own_roots)]
    fenced += [home.root, home.check_run(rig.name), home.side_runs(rig.name), worktree / ".git"]
    if read_only(seat, row) and worktree not in own_roots:
        fenced.append(worktree)
    else:
        writable.append(worktree)
    return {
        "worktree": seat.worktree,
        "home": str(users_home),
        "repo": rig.repo,
        "writable": [os.path.realpath(path) for path in writable],
        "fenced": [str(path) for path in fenced],
        "trunks": sorted({rig.rules.trunk, row.base if row else rig.rules.trunk}),
        "vaults": [str(path) for path in _private_files(context, rig, seat)],
        "protect": guard.protect,
        "allow": guard.allow,
        "commands": guard.commands,
        "secrets": [name for name in secrets.read(home.secrets) if name in seat.spec.secrets],
        "variables": {name: env[name] for name in VARIABLES if name in env},
        "on_forge": rig.rules.via.is_forge,
        "finalists": [finalist.head for finalist in row.race.finalists] if row and row.race.is_on else [],
    }


def write(context: Context, rig: Rig, seat: Seat) -> str | None:
    """Write a seat's guard files, and return the command for its pre-tool hook. Return None if it has no guard.

    They are written again whenever the seat's row or the rig's settings change.
    """
    folder = context.home.seat(seat.name)
    tools = runtimes.of(seat).tools if rig.rules.guard.on and seat.spec.guard else None
    if not tools:
        (folder / "guard.json").unlink(missing_ok=True)
        return None
    rules = {"tools": tools, "policy": policy(context, rig, seat)}
    files.write(folder / "guard.json", json.dumps(rules), durable=False)
    words = [str(context.home.guard), str(folder)]
    # To a CLI, any status but 2 lets the call through, and a broken guard must not pass for a live one.
    files.write(folder / "guard.sh", f"{shlex.join(words)} || exit 2\n", durable=False)
    return shlex.join(["/bin/sh", str(folder / "guard.sh")])


def set_granted(context: Context, rig: Rig, seat: Seat, folders: tuple[str, ...], actor: str) -> None:
    """Set the folders outside its worktree that a seat may write in.

    The guard knows at once. A sandbox or a CLI's own list learns at the relaunch, before the next message.
    """
    relaunch = seat.relaunch
    if seat.launch and not relaunch:
        relaunch = LaunchCause.CHANGED
    seat = context.store.seats.update(seat, granted=folders, relaunch=relaunch)
    context.store.log("guard.granted", seat, actor, folders=folders)
    write(context, rig, seat)
