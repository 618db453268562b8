"""A rig's rules, from its team file and from what the repository shows. Changes nothing."""

import os
import re
from pathlib import Path
from typing import Any

from supervisor import runtimes
from supervisor.host.git import remotes
from supervisor.host.git.repository import Git
from supervisor.model.errors import BadInput, RigError
from supervisor.model.rigs import Source
from supervisor.model.settings import Decider, GuardSettings, Heavy, Notify, RigSettings, Strategy, Via, Witness
from supervisor.model.text import suggest
from supervisor.rules import scope
from supervisor.runtimes import deciders
from supervisor.seats import detection
from supervisor.spec import detect, prompts
from supervisor.spec import team as teams
from supervisor.spec.document import read_text
from supervisor.spec.schema import Team


def guess(git: Git, trunk: str | None = None) -> dict[str, Any]:
    """Find what a team file can leave unset, as far as the repository shows it at the trunk's tip."""
    trunk = trunk or git.default_trunk()
    found = detection.at(git, git.tip(trunk)) if trunk else detect.Commands()
    return {
        "trunk": trunk,
        "check": detect.script(found.checks),
        "setup": detect.script(found.setups),
        "setup_on": found.setup_on,
        "copy": detect.local_settings(git.path, git.ignores),
    }


def rules(team: Team, git: Git, source: Source, known_trunk: str | None = None) -> tuple[RigSettings, dict[str, Any]]:
    """Also returns the settings that were detected rather than given."""
    worktree = team.worktree
    given: dict[str, Any] = {
        "trunk": team.trunk,
        "check": team.check,
        "setup": worktree.setup,
        "setup_on": worktree.setup_on,
        "teardown": worktree.teardown,
    }
    given |= {
        "copy": worktree.copied,
        "check_timeout": team.check_timeout,
        "flow": team.flow,
        "contract": team.contract,
        "room_turns": team.room.max_turns,
    }
    given |= {**dict(team.supervise), **dict(team.review), **dict(team.budget), **dict(team.queue)}
    settings: dict[str, Any] = {
        key: tuple(value) if isinstance(value, list) else value for key, value in given.items() if value is not None
    }
    trunk = team.trunk or known_trunk or git.default_trunk()
    if not trunk or not git.has_branch(trunk):
        raise RigError(f"{git.path} has no branch {trunk or 'to land on'}. Set trunk in the team file.")
    detected = {key: value for key, value in guess(git, trunk).items() if value and key not in settings}
    unset = [key for key in ("check", "setup", "setup_on") if key not in settings]
    if worktree.setup is not None:
        detected.pop("setup_on", None)
    settings |= detected
    for key in ("check", "setup", "teardown"):
        if settings.get(key, "").strip().lower() in ("none", ""):
            settings[key] = None
    settings["untested"] = settings["check"] is None and "check" not in unset
    settings["detected"] = tuple(unset if team.land.keep is not None else [*unset, "keep"])
    if git.has_branch("rig"):
        raise RigError(
            "Seats' branches are named rig/..., which git forbids beside a branch named rig. Rename that one."
        )
    settings |= _landing(team, git, source)
    if team.hidden_check and team.hidden_check.strip().lower() not in ("none", ""):
        settings |= {"hidden_check": team.hidden_check, "hidden_paths": _hidden_paths(team.hidden_check, git)}
    settings["guard"] = (
        GuardSettings(True, *map(tuple, dict(team.guard).values())) if team.guard else GuardSettings(False)
    )
    notify = team.notify
    if notify:
        settings["notify"] = Notify(tuple(dict.fromkeys(notify.to)), tuple(notify.on), notify.summary_at)
    members = (member for _, _, member in teams.members(team))
    settings["sandbox"] = any(one.sandbox for one in (team.defaults, *team.roles.values(), *members))
    culture = Path(team.culture_file or git.path / "CULTURE.md")
    settings["culture"] = read_text(culture).strip() if team.culture_file or culture.is_file() else ""
    own = prompts.overrides(git.path)
    roles = prompts.roles(own)
    flows = teams.all_flows(team)
    for name in team.flows:
        for role in {stage.role for stage in flows[name] if stage.role} - set(roles):
            raise BadInput(f"flow {name}: {prompts.unknown_role(role, roles)}")
    return RigSettings(**settings, flows=flows, prompts=own, vars={**team.vars, **source.vars}), detected


def _hidden_paths(command: str, git: Git) -> tuple[str, ...]:
    """Find the files that a hidden check names. One in the repository would be neither hidden nor safe from a row."""
    words = re.findall(r"""(?<![^\s=;&|(])(?:"([^"]*)"|'([^']*)'|([^\s;&|()"']+))""", command)
    named = [os.path.expanduser(os.path.expandvars("".join(word))) for word in words]
    paths = [Path(word).resolve() for word in named if os.path.isabs(word) and os.path.exists(word)]
    system = [Path(folder).resolve() for folder in (*os.get_exec_path(), "/dev", "/usr", "/bin")]
    paths = [path for path in paths if not any(map(path.is_relative_to, system)) and not git.path.is_relative_to(path)]
    if not paths or any(path.is_relative_to(git.path) for path in paths):
        raise BadInput(
            "hidden_check must name its tests by a full path that exists outside the repository, "
            "as in: pytest ~/hidden/shop"
        )
    return tuple(dict.fromkeys(map(str, paths)))


def _landing(team: Team, git: Git, source: Source) -> dict[str, Any]:
    land = team.land
    via = Via(land.via)
    risky = list(team.land.risky)
    if risky and source.word and Path(source.word).is_absolute() and Path(source.word).is_relative_to(git.path):
        risky.append(scope.literal(Path(source.word).relative_to(git.path).as_posix()))  # Whatever it is called.
    remote = land.push or ("origin" if via == Via.GITHUB else None)
    if remote and remote not in remotes.names(git):
        key = "push" if land.push else "via"
        raise BadInput(
            f"land.{key}: {git.path} has no remote {remote}. Add it with `git remote add`, or leave the key out."
        )
    if via != Via.GITHUB and (land.auto_merge or land.required_bots):
        raise BadInput("land.auto_merge and land.required_bots are for pull requests. Add `via: github` under land.")
    found: dict[str, Any] = {
        **dict(land),
        "via": via,
        "strategy": Strategy(land.strategy),
        "risky": tuple(dict.fromkeys(risky)),
        "visual": tuple(land.visual),
        "push": remote,
        "url": remotes.address(git, remote) if remote else "",
        "required_bots": tuple(land.required_bots),
    }
    found["keep"] = tuple(land.keep or ())
    found["heavy"] = Heavy(**team.heavy.model_dump())
    witness = team.witness
    if witness:
        member = witness.model_dump(include={"runtime", "model", "family"}, exclude_none=True)
        found["witness"] = Witness(True, witness.url, member)
    given = team.decider
    if given and source.runtime != "scripted":  # A rehearsal calls no model.
        runtime = runtimes.ALIASES.get(given.runtime, given.runtime)
        known = [deciders.JEV, *runtimes.AGENTS, *team.runtimes]
        if runtime not in known:
            raise BadInput(f"decider: there is no {runtime}. {suggest(runtime, known)}")
        command = tuple(team.runtimes[runtime].command) if runtime in team.runtimes else ()
        found["decider"] = Decider(
            runtime, given.model, given.url, command, tuple(given.questions), given.model_dump()["bands"]
        )
    return found
