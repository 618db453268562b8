"""The files of one launch. All of them lie outside the worktree, and the environment is on no command line."""

import os
import shlex
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from supervisor import runtimes
from supervisor.context import Context
from supervisor.host import files, secrets, spool
from supervisor.host.git import locate
from supervisor.model.rigs import Rig
from supervisor.model.seats import Launch, Seat
from supervisor.model.settings import Server
from supervisor.rules import forge_tokens
from supervisor.runtimes.base import Runtime
from supervisor.runtimes.launching import Command, LaunchContext
from supervisor.seats import environment, guard_policy, hooks, sandbox, seat_skills, upgrades, workspace, worktree_setup
from supervisor.spec import prompts


def _variables(context: Context, rig: Rig, seat: Seat, launch: Launch, runtime: Runtime) -> dict[str, str]:
    home = context.home
    env = worktree_setup.env_of(context, rig, seat).variables(context.own_variables(seat))
    if seat.is_agent:
        env = forge_tokens.withheld(env, rig.rules.via, context.own_variables(seat))
    if seat.spec.sandbox:
        env = sandbox.without_credentials(env, context.own_variables(seat), runtime.sandbox_needs(env).variables)
        # The supervisor can reach what is put there, such as a proof's file.
        env["TMPDIR"] = str(home.scratch(seat.name) / "tmp")
    env = secrets.granted(home.secrets, {**workspace.of(rig, seat).identity(), **env}, seat.spec.secrets)
    env |= {"PATH": f"{home.bin}:{env['PATH']}", "RIG_HOME": str(home.root)}
    env |= {"RIG_SEAT": seat.name, "RIG_LAUNCH_ID": launch.id, "RIG_TRUNK": rig.rules.trunk}
    env["RIG_SCRATCH"] = str(home.scratch(seat.name))
    if runtime.sandboxed or seat.spec.sandbox or seat.spec.wrap:
        env["RIG_SPOOL"] = str(home.spool(seat.name))
    return env


def _locate(context: Context, seat: Seat, program: str) -> str:
    """Find a program as the user would. The seat's PATH lacks their environment, and starts in the worktree."""
    path = shutil.which(program, path=context.env(seat.rig, seat.name).get("PATH")) if "/" not in program else None
    return path if path and os.path.isabs(path) else program


def _launch_context(context: Context, rig: Rig, seat: Seat, launch: Launch, runtime: Runtime) -> LaunchContext:
    """Make the launch's folders, and gather all that its runtime needs to know."""
    home = context.home
    worktree = Path(seat.worktree)
    folder = home.seat(seat.name)
    env = _variables(context, rig, seat, launch, runtime)
    spool.create(home.spool(seat.name), home.bells, launch.id, confined="RIG_SPOOL" in env)
    writable = guard_policy.roots(context, seat, env)
    for path in (folder / "own", home.scratch(seat.name) / "tmp", *writable):
        if not os.path.lexists(path) and not path.is_relative_to(worktree):  # A sandbox can only be given what exists.
            path.mkdir(parents=True)
    skills = seat_skills.copy_to(seat_skills.folders(home, rig, seat), folder / "rig" / "skills")
    listing = ""
    if skills and "skills" in runtime.lacks:
        listing = prompts.render("skills", rig, seat, skills=skills.values())

    def render(word: str, conversation: str = "") -> str:
        return prompts.word(word, rig, seat, str(folder / "role.md"), conversation, env["RIG_SCRATCH"])

    return LaunchContext(
        repo=Path(rig.repo),
        folder=folder,
        # Here a note costs no turn, and outlasts compaction.
        role="\n\n".join(filter(None, (seat.spec.prompt, prompts.standing_rules(rig, seat), listing, seat.note))),
        role_file=folder / "role.md",
        hook=shlex.join(["/bin/sh", str(folder / "hook.sh")]),
        conversation=launch.resumed,
        shared=[home.spool(seat.name), locate.common_folder(worktree), locate.git_folder(worktree)],
        state=home.root,
        env=env,
        locate=str if seat.spec.wrap else partial(_locate, context, seat),
        render=render,
        guard=guard_policy.write(context, rig, seat),
        own=folder / "own",
        writable=writable,
        skills=folder / "rig" / "skills",
        servers={name: _rendered(server, render) for name, server in seat.spec.mcp.items()},
        passed=_variables_to_pass_on(context, seat, env),
    )


def write(context: Context, rig: Rig, seat: Seat, launch: Launch) -> Command:
    """Write a launch's role, hook script, launch script and the runtime's own files. Return its command."""
    runtime = runtimes.of(seat)
    plan = _launch_context(context, rig, seat, launch, runtime)
    command = runtime.launch(plan)
    if seat.spec.sandbox:
        command = sandbox.enclose(context, seat, plan, command, runtime.sandbox_needs(plan.env), runtime.program)
    repeated_role = plan.role_file if runtime.keeps_old_role else None
    contents = {
        plan.role_file: plan.role + "\n",
        plan.folder / "hook.sh": hooks.script(context.home, seat, repeated_role),
        plan.folder / "launch.sh": _launch_script(context, seat, plan, command),
        **command.files,
    }
    for path, text in contents.items():
        files.write(path, text, durable=False)
    upgrades.note_launch(context, seat)
    return command


def _launch_script(context: Context, seat: Seat, plan: LaunchContext, command: Command) -> str:
    words = [*(plan.render(word, "") for word in seat.spec.wrap), *command.words]
    words[0] = _locate(context, seat, words[0])
    secret_names = [name for name in seat.spec.secrets if name in plan.env]
    variables = {**plan.env, **command.env}
    lines = [
        f"cd {shlex.quote(seat.worktree)} || exit\n",
        environment.exports({name: value for name, value in variables.items() if name not in secret_names}),
    ]
    for name in secret_names:  # A secret is read from its own file, so that removing it leaves no copy.
        lines.append(f'export {name}="$(command -p cat {shlex.quote(str(context.home.secrets / name))})"\n')
    lines.append(f"exec {shlex.join(words)}\n")
    return "".join(lines)


def _rendered(server: Server, render: Callable[[str], str]) -> Server:
    return Server(
        command=tuple(render(word) for word in server.command),
        env={name: render(value) for name, value in server.env.items()},
        url=render(server.url) if server.url else server.url,
    )


def _variables_to_pass_on(context: Context, seat: Seat, env: dict[str, str]) -> list[str]:
    """Name the variables that a CLI must not withhold from the commands that it runs."""
    given = {*seat.spec.secrets, *context.own_variables(seat)}
    return [name for name in env if name.startswith("RIG_") or name in given]
