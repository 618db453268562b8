"""`rig init` and `rig doctor`."""

import signal
import sys
from typing import Any

import click

from supervisor.cli import options, output
from supervisor.cli.transport import call, working_folder
from supervisor.host.home import Home


@click.command()
@click.option("--force", is_flag=True, help="Replace an existing rig.yaml.")
@click.option("--hooks", is_flag=True, help="Also install git hooks that keep seats from committing to the trunk.")
@click.option(
    "--agent-commands", is_flag=True, help="Instead, install a skill with which your own agent can drive rig."
)
@options.as_json
def init(force: bool, hooks: bool, agent_commands: bool, as_json: bool) -> None:
    """Write a rig.yaml for this repository.

    Example: rig init
    """
    from supervisor.ops import init

    alone = agent_commands and not (force or hooks)
    found: dict[str, Any] = {"path": None} if alone else call(init.init, force, keep=hooks)
    lines = []
    for wanted, install in ((hooks, init.hooks), (agent_commands, init.agent_commands)):
        if wanted:
            found[install.__name__] = call(install)
            lines += [f"Installed {path}" for path in found[install.__name__]]
    if found["path"]:
        shown = found | {"check": found["check"] or "none found", "agents": found["agents"] or "none found"}
        summary = output.fields(shown, ("trunk", "check", "setup", "copy", "agents"))
        lines.append(f"Wrote {found['path']}\n{summary}\n\nRead it over, then: rig up")
    output.report(found, as_json, "\n".join(lines))


@click.command()
@click.option("--no-canary", is_flag=True, help="Do not test the guard, which costs each idle seat one short turn.")
@click.option("--notify", is_flag=True, help="Send a test notification to each destination.")
@click.option("--agents", is_flag=True, help="Instead, try each installed CLI against a scripted model, at no cost.")
@options.as_json
def doctor(no_canary: bool, notify: bool, agents: bool, as_json: bool) -> None:
    """Check tmux, git, the agent CLIs, the store and each seat's guard.

    Exits 1 if there is a problem.

    Example: rig doctor --agents
    """
    from supervisor.doctor.checkup import examine, try_agents

    if agents and notify:
        raise click.UsageError("Give --agents or --notify, one at a time.")
    home = Home.find()
    findings = []
    if agents:
        for number in (signal.SIGTERM, signal.SIGHUP):  # So that a trial is cleared away.
            signal.signal(number, lambda *_: sys.exit(1))
    for finding in (
        try_agents(home) if agents else examine(home, working_folder(), canaries=not no_canary, notify=notify)
    ):
        findings.append(finding)
        if not as_json:
            output.say(f"{finding.status:8} {finding.check:11} " + finding.detail.replace("\n", f"\n{'':21}"))
        if finding.fix and not as_json:
            output.say(f"{'':20} Fix: {finding.fix}")
    if as_json:
        output.print_json([finding._asdict() for finding in findings])
    sys.exit(any(finding.status == "problem" for finding in findings))
