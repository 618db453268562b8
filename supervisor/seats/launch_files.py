"""The files of one launch. All of them lie outside the worktree, and the environment is on no command line."""

import os
import shlex
import shutil
from functools import partial
from pathlib import Path

from supervisor import runtimes
from supervisor.context import Context
from supervisor.host import files, secrets, spool
from supervisor.host.git import locate
from supervisor.model.rigs import Rig
from supervisor.model.seats import Launch, Seat
from supervisor.model.settings import Server
from supervisor.runtimes.base import Runtime
from supervisor.runtimes.launching import Command, LaunchContext
from supervisor.seats import environment, guard_policy, hooks, sandbox, seat_skills, upgrades, workspace, worktree_setup
from supervisor.spec import prompts


def _variables(context: Context, rig: Rig, seat: Seat, launch: Launch, runtime: Runtime) -> dict[str, str]:
    home = context.home
    env = worktree_setup.env_of(context, rig, seat).variables(context.own_variables(seat))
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
    found = shutil.which(program, path=context.env(seat.rig, seat.name).get("PATH")) if "/" not in program else None
    return found if found and os.path.isabs(found) else program


def _plan(context: Context, rig: Rig, seat: Seat, launch: Launch, runtime: Runtime) -> LaunchContext:
    home = context.home
    worktree = Path(seat.worktree)
    folder = home.seat(seat.name)
    env = _variables(context, rig, seat, launch, runtime)
    spool.create(home.spool(seat.name), home.bells, launch.id, confined="RIG_SPOOL" in env)
    writable = guard_policy.roots(context, seat, env)
    for made in (folder / "own", home.scratch(seat.name) / "tmp", *writable):
        if not os.path.lexists(made) and not made.is_relative_to(worktree):  # A sandbox can only be given what exists.
            made.mkdir(parents=True)
    skills = seat_skills.copy_to(seat_skills.folders(home, rig, seat), folder / "rig" / "skills")
    listing = (
        prompts.render("skills", rig, seat, skills=skills.values()) if skills and "skills" in runtime.lacks else ""
    )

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
        servers={
            name: Server(
                tuple(map(render, command)), {key: render(text) for key, text in own.items()}, url and render(url)
            )
            for name, (command, own, url) in seat.spec.mcp.items()
        },
        passed=[
            name
            for name in env
            if name.startswith("RIG_") or name in (*seat.spec.secrets, *context.own_variables(seat))
        ],
    )


def write(context: Context, rig: Rig, seat: Seat, launch: Launch) -> Command:
    runtime = runtimes.of(seat)
    home = context.home
    made = _plan(context, rig, seat, launch, runtime)
    command = runtime.launch(made)
    if seat.spec.sandbox:
        command = sandbox.enclose(context, seat, made, command, runtime.sandbox_needs(made.env), runtime.program)
    words = [*(made.render(word, "") for word in seat.spec.wrap), *command.words]
    words[0] = _locate(context, seat, words[0])
    # A secret is read from its own file, so that removing it leaves no copy.
    held = [name for name in seat.spec.secrets if name in made.env]
    lines = [
        f"cd {shlex.quote(seat.worktree)} || exit\n",
        environment.exports({name: value for name, value in {**made.env, **command.env}.items() if name not in held}),
        *(f'export {name}="$(command -p cat {shlex.quote(str(home.secrets / name))})"\n' for name in held),
        f"exec {shlex.join(words)}\n",
    ]
    contents = {
        made.role_file: made.role + "\n",
        made.folder / "hook.sh": hooks.script(home, seat, made.role_file if runtime.keeps_old_role else None),
        made.folder / "launch.sh": "".join(lines),
        **command.files,
    }
    for path, text in contents.items():
        files.write(path, text, durable=False)
    upgrades.note_launch(context, seat)
    return command
