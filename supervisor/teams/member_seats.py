"""From one member of a team file to its seat, with the settings of each of its steps."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from supervisor import runtimes
from supervisor.model.errors import BadInput
from supervisor.model.rigs import Rig
from supervisor.model.seats import Seat
from supervisor.model.settings import Greeting, SeatSpec, Server
from supervisor.model.text import accept, listed, suggest
from supervisor.rules import accounts, steps
from supervisor.spec import prompts
from supervisor.spec import steps as written_steps
from supervisor.spec.document import read_text
from supervisor.spec.schema import Member, Team
from supervisor.spec.steps import WrittenStep
from supervisor.spec.values import as_words
from supervisor.teams import inheriting


def digest(env: Mapping[str, str]) -> str:
    """Return a short hash of a seat's variables, which is stored in place of their values."""
    return hashlib.sha256(repr(sorted(env.items())).encode()).hexdigest()[:12] if env else ""


def build_seat(rig: Rig, team: Team, roles: list[str], pod: str, name: str, member: Member) -> Seat:
    """Make the seat for one member of a team file, at its first step. Its runtimes may still be `auto`."""
    member = inheriting.fitted(member)
    written = [_with_runtime(rig, team, member, step) for step in written_steps.of_member(member)]
    role = member.role or ""
    if role not in roles and written[0].runtime != "terminal":
        raise BadInput(f"{member._where}: {prompts.unknown_role(role, roles)}")
    seats = []
    for step in written:
        spec = _seat_spec(team, member, step)
        if step.runtime in team.runtimes:
            spec = _with_custom_runtime(spec, team, member, step.runtime)
        if spec.headless and spec.permissions == "ask":
            advice = "Change its mode or permissions"
            raise BadInput(f"{member._where}: a headless seat has no dialogs to ask in. {advice}.")
        seats.append(Seat(f"{pod}-{name}@{rig.name}", rig.name, pod, name, role, step.runtime, step.family or "", spec))
    all_steps = [steps.as_step(seat, attempts=step.attempts) for seat, step in zip(seats, written, strict=True)]
    return seats[0]._replace(steps=tuple(all_steps))


def _with_runtime(rig: Rig, team: Team, member: Member, step: WrittenStep) -> WrittenStep:
    """Return a step on the runtime that it names, or that --runtime forces."""
    known = [*runtimes.NAMES, *team.runtimes, "auto"]
    taken = set(team.runtimes) & set(runtimes.RESERVED)
    if taken:
        raise BadInput(f"{rig.source.word}: the runtime {listed(taken)} is built in. Give yours another name.")
    aliases = {alias: name for alias, name in runtimes.ALIASES.items() if alias not in team.runtimes}
    runtime = aliases.get(step.runtime, step.runtime)
    if runtime not in known:
        raise BadInput(f"{member._where}: there is no runtime {runtime}. {suggest(runtime, known)}")
    if member._has_own_command and not {"terminal", "acp"} & {one.runtime for one in written_steps.of_member(member)}:
        advice = "For another agent, use args or runtimes"
        raise BadInput(f"{member._where}: command is for `runtime: terminal` and `runtime: acp`. {advice}.")
    step = step._replace(runtime=runtime)
    if not rig.source.runtime:
        return step
    forced = aliases.get(rig.source.runtime, rig.source.runtime)
    if forced not in known:
        raise BadInput(f"There is no runtime {forced}. {suggest(forced, known)}")
    if runtime in (forced, "terminal"):
        return step
    # A rehearsal keeps the families, so that reviews go the same way.
    family = _written_family(step) if forced == "scripted" else None
    # These settings were written for another CLI.
    return step._replace(runtime=forced, model=None, effort=None, args=[], screen={}, family=family)


def _written_family(step: WrittenStep) -> str | None:
    if step.family:
        return step.family
    if step.runtime == "auto":
        return None
    return runtimes.family(step.runtime, step.model) or None


def _command(member: Member, step: WrittenStep) -> tuple[str, ...]:
    """Return the command of a terminal, which a shell may read, or of an agent that speaks ACP."""
    command = step.command or ()
    if step.runtime == "terminal" and member._has_own_command:
        return ("/bin/sh", "-c", command) if isinstance(command, str) else tuple(command)
    if step.runtime != "acp":
        return ()
    try:
        words = tuple(as_words(command))
    except ValueError as error:
        raise BadInput(f"{member._where}: its command cannot be read. {error}.") from None
    if not words:
        advice = "Give it in the team file, for the member or under `defaults`, as in `command: my-agent --acp`"
        raise BadInput(f"{member._where}: `runtime: acp` needs the command that starts the agent. {advice}.")
    return words


def _seat_spec(team: Team, member: Member, step: WrittenStep) -> SeatSpec:
    over_acp = step.runtime in runtimes.OVER_ACP and step.runtime not in team.runtimes
    return SeatSpec(
        model=step.model,
        effort=step.effort,
        args=tuple(step.args),
        permissions=member.permissions or team.permissions,
        headless=member.mode == "headless" and step.runtime not in ("terminal", "scripted") and not over_acp,
        # Whether an ACP agent may start depends on the team's setting. Any other follows that without a relaunch.
        guard=step.guard and not (over_acp and team.guard is None),
        command=_command(member, step),
        screen=step.screen,
        env_digest=digest(member.env),
        login=digest(accounts.login_variables(member.env, member.secrets)),
        host=member.host,
        sandbox=member.sandbox,
        wrap=tuple(member.wrap),
        write_roots=tuple(member.write_roots),
        secrets=tuple(member.secrets),
        own_skills=tuple(member.skills or ()),
        instructions="\n\n".join(read_text(Path(name)).strip() for name in member.instructions),
        mcp={name: Server((*mcp.command, *mcp.args), mcp.env, mcp.url) for name, mcp in member.mcp.items()},
        after=tuple(member.after),
        forgets=member.restore == "fresh",
        startup=tuple(Greeting(accept(step.send, "start-up message"), tuple(step.on)) for step in member.startup),
    )


def _with_custom_runtime(spec: SeatSpec, team: Team, member: Member, runtime: str) -> SeatSpec:
    """Add what the team file says of a runtime of its own."""
    custom = team.runtimes[runtime]
    spec = spec._replace(
        command=tuple(custom.command),
        resume=tuple(custom.resume),
        screen=custom.screen | spec.screen,
        quit=custom.quit,
        interrupt=custom.interrupt,
        hooks=custom.hooks,
    )
    if not (spec.hooks or spec.headless or "ready" in spec.screen):
        advice = f"Give runtimes.{runtime} screen.ready, or hooks: true"
        raise BadInput(f"{member._where}: nothing would show when it is safe to type into {runtime}. {advice}.")
    return spec
