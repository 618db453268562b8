"""A rig's rules, from its team file and from what the repository shows. Changes nothing."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from supervisor import runtimes
from supervisor.host.git import remotes
from supervisor.host.git.repository import Git
from supervisor.model.errors import BadInput, RigError
from supervisor.model.rigs import Source
from supervisor.model.settings import (
    Decider,
    GuardSettings,
    Heavy,
    Notify,
    RigSettings,
    Stage,
    Strategy,
    Via,
    Witness,
    WorkSource,
)
from supervisor.model.text import suggest
from supervisor.rules import scope
from supervisor.runtimes import deciders
from supervisor.seats import detection
from supervisor.spec import detect, prompts, schema
from supervisor.spec import team as teams
from supervisor.spec.document import read_text
from supervisor.spec.schema import Team


def guess(git: Git, trunk: str | None = None) -> dict[str, Any]:
    """Find what a team file can leave unset, as far as the repository shows it at the trunk's tip."""
    trunk = trunk or git.default_trunk()
    commands = detection.at(git, git.tip(trunk)) if trunk else detect.Commands()
    return {
        "trunk": trunk,
        "check": detect.script(commands.checks),
        "setup": detect.script(commands.setups),
        "setup_on": commands.setup_on,
        "copy": detect.local_settings(git.path, git.ignores),
    }


def rules(team: Team, git: Git, source: Source, known_trunk: str | None = None) -> tuple[RigSettings, dict[str, Any]]:
    """Return a rig's settings, and those of them that were detected rather than given."""
    given = _given_settings(team)
    trunk = team.trunk or known_trunk or git.default_trunk()
    if not trunk or not git.has_branch(trunk):
        raise RigError(f"{git.path} has no branch {trunk or 'to land on'}. Set trunk in the team file.")
    detected = {key: value for key, value in guess(git, trunk).items() if value and key not in given}
    if team.worktree.setup is not None:
        detected.pop("setup_on", None)
    if git.has_branch("rig"):
        raise RigError(
            "Seats' branches are named rig/..., which git forbids beside a branch named rig. Rename that one."
        )
    settings = _with_commands(team, given, detected)
    settings |= _landing(team, git, source)
    settings |= _judges(team, source)
    settings |= _protections(team, git)
    settings["heavy"] = Heavy(**team.heavy.model_dump())
    if team.notify:
        notify = team.notify
        settings["notify"] = Notify(
            tuple(dict.fromkeys(notify.to)), tuple(notify.on), notify.summary_at, notify.answers
        )
    settings["culture"] = _culture(team, git)
    own_prompts = prompts.overrides(git.path)
    flows = _flows(team, prompts.roles(own_prompts))
    settings["sources"] = tuple(_work_source(given, team, git, flows) for given in team.sources)
    return RigSettings(**settings, flows=flows, prompts=own_prompts, vars={**team.vars, **source.vars}), detected


def _given_settings(team: Team) -> dict[str, Any]:
    """Return the plain settings that the team file gives. Those that it leaves unset are left out."""
    values: dict[str, Any] = {
        "trunk": team.trunk,
        "check": team.check,
        "setup": team.worktree.setup,
        "setup_on": team.worktree.setup_on,
        "teardown": team.worktree.teardown,
        "copy": team.worktree.copied,
        "check_timeout": team.check_timeout,
        "flow": team.flow,
        "contract": team.contract,
        "room_turns": team.room.max_turns,
        **dict(team.supervise),
        **dict(team.review),
        **dict(team.budget),
        **dict(team.queue),
    }
    given = {key: value for key, value in values.items() if value is not None}
    return {key: tuple(value) if isinstance(value, list) else value for key, value in given.items()}


def _with_commands(team: Team, given: dict[str, Any], detected: dict[str, Any]) -> dict[str, Any]:
    """Join given and detected settings, and record which commands are off and which are left to be detected."""
    settings = given | detected
    for key in ("check", "setup", "teardown"):
        if _is_off(settings.get(key, "")):
            settings[key] = None
    settings["untested"] = settings["check"] is None and "check" in given
    unset = [key for key in ("check", "setup", "setup_on") if key not in given]
    if team.land.keep is None:
        unset.append("keep")
    settings["detected"] = tuple(unset)
    return settings


def _is_off(command: str) -> bool:
    return command.strip().lower() in ("none", "")


def _protections(team: Team, git: Git) -> dict[str, Any]:
    """Return the settings of the hidden check, the guard and the sandbox."""
    settings: dict[str, Any] = {"guard": GuardSettings(False)}
    if team.hidden_check and not _is_off(team.hidden_check):
        settings["hidden_check"] = team.hidden_check
        settings["hidden_paths"] = _hidden_paths(team.hidden_check, git)
    if team.guard:
        settings["guard"] = GuardSettings(True, **{key: tuple(patterns) for key, patterns in team.guard})
    members = [member for _, _, member in teams.members(team)]
    settings["sandbox"] = any(member.sandbox for member in (team.defaults, *team.roles.values(), *members))
    return settings


def _culture(team: Team, git: Git) -> str:
    path = Path(team.culture_file or git.path / "CULTURE.md")
    return read_text(path).strip() if team.culture_file or path.is_file() else ""


def _flows(team: Team, roles: list[str]) -> dict[str, tuple[Stage, ...]]:
    """Return every flow, and refuse one of the team's own that names an unknown role."""
    flows = teams.all_flows(team)
    for name in team.flows:
        for stage in flows[name]:
            if stage.role and stage.role not in roles:
                raise BadInput(f"flow {name}: {prompts.unknown_role(stage.role, roles)}")
    return flows


def _work_source(given: schema.Source, team: Team, git: Git, flows: Collection[str]) -> WorkSource:
    if given.flow and given.flow not in flows:
        raise BadInput(f"sources: there is no flow {given.flow}. {suggest(given.flow, flows)}")
    remote = team.land.push or "origin"
    if given.label and remote not in remotes.names(git):
        raise BadInput(f"sources: a label is watched on {remote}, which {git.path} lacks. Add it: git remote add")
    return WorkSource(
        name=given.known_as,
        every=given.every,
        label=given.label,
        command=given.command,
        report=given.report,
        secrets=tuple(given.secrets),
        trusted=given.trusted,
        flow=given.flow or "",
        priority=given.priority or "",
    )


def _hidden_paths(command: str, git: Git) -> tuple[str, ...]:
    """Find the files that a hidden check names. One in the repository would be neither hidden nor safe from a row."""
    words = re.findall(r"""(?<![^\s=;&|(])(?:"([^"]*)"|'([^']*)'|([^\s;&|()"']+))""", command)
    named = [os.path.expanduser(os.path.expandvars("".join(word))) for word in words]
    paths = [Path(word).resolve() for word in named if os.path.isabs(word) and os.path.exists(word)]
    system = [Path(folder).resolve() for folder in (*os.get_exec_path(), "/dev", "/usr", "/bin")]
    paths = [path for path in paths if not any(path.is_relative_to(folder) for folder in system)]
    paths = [path for path in paths if not git.path.is_relative_to(path)]
    if not paths or any(path.is_relative_to(git.path) for path in paths):
        raise BadInput(
            "hidden_check must name its tests by a full path that exists outside the repository, "
            "as in: pytest ~/hidden/shop"
        )
    return tuple(dict.fromkeys(map(str, paths)))


def _landing(team: Team, git: Git, source: Source) -> dict[str, Any]:
    """Return the settings under `land`."""
    land = team.land
    via = Via.GITEA if land.via == "forgejo" else Via(land.via)
    risky = list(team.land.risky)
    if risky and source.word and Path(source.word).is_absolute() and Path(source.word).is_relative_to(git.path):
        risky.append(scope.literal(Path(source.word).relative_to(git.path).as_posix()))  # Whatever it is called.
    remote = land.push or ("origin" if via.is_forge else None)
    if remote and remote not in remotes.names(git):
        key = "push" if land.push else "via"
        raise BadInput(
            f"land.{key}: {git.path} has no remote {remote}. Add it with `git remote add`, or leave the key out."
        )
    if via == Via.GITHUB and land.server:
        raise BadInput("land.server is for Gitea and Forgejo. gh finds GitHub from the remote, so leave it out.")
    if not via.is_forge and (land.auto_merge or land.required_bots):
        raise BadInput("land.auto_merge and land.required_bots are for pull requests. Set land.via to github or gitea.")
    return {
        **dict(land),
        "via": via,
        "strategy": Strategy(land.strategy),
        "risky": tuple(dict.fromkeys(risky)),
        "visual": tuple(land.visual),
        "push": remote,
        "url": remotes.address(git, remote) if remote else "",
        "required_bots": tuple(land.required_bots),
        "keep": tuple(land.keep or ()),
    }


def _judges(team: Team, source: Source) -> dict[str, Any]:
    """Return the settings of the witness and the decider, for a team that has them."""
    settings: dict[str, Any] = {}
    witness = team.witness
    if witness:
        member = witness.model_dump(include={"runtime", "model", "family"}, exclude_none=True)
        settings["witness"] = Witness(True, witness.url, member)
    decider = team.decider
    if decider and source.runtime != "scripted":  # A rehearsal calls no model.
        runtime = decider.runtime
        if runtime not in team.runtimes:
            runtime = runtimes.ALIASES.get(runtime, runtime)
        known = [deciders.JEV, *runtimes.AGENTS, *team.runtimes]
        if runtime not in known:
            raise BadInput(f"decider: there is no {runtime}. {suggest(runtime, known)}")
        command = tuple(team.runtimes[runtime].command) if runtime in team.runtimes else ()
        settings["decider"] = Decider(
            runtime, decider.model, decider.url, command, tuple(decider.questions), decider.model_dump()["bands"]
        )
    return settings
