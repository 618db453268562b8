"""`rig init` and `rig doctor`."""

# Each command imports its own code late, so that neither loads the other's.

import signal
import sys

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
    from supervisor.views.teams import TeamFileView

    only_the_skill = agent_commands and not (force or hooks)
    written: TeamFileView = {"path": None} if only_the_skill else call(init.init, force, keep=hooks)
    installed = {}
    if hooks:
        installed["hooks"] = call(init.hooks)
    if agent_commands:
        installed["agent_commands"] = call(init.agent_commands)
    lines = []
    for paths in installed.values():
        lines += [f"Installed {path}" for path in paths]
    if written["path"]:
        detected = {
            "trunk": written["trunk"],
            "check": written["check"] or "none found",
            "setup": written["setup"],
            "copy": written["copy"],
            "agents": written["agents"] or "none found",
        }
        lines.append(f"Wrote {written['path']}\n{output.fields(detected)}\n\nRead it over, then: rig up")
    output.report({**written, **installed}, as_json, "\n".join(lines))


@click.command()
@click.option("--no-canary", is_flag=True, help="Skip the guard test. It costs each idle seat one short turn.")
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
    checks = try_agents(home) if agents else examine(home, working_folder(), canaries=not no_canary, notify=notify)
    for finding in checks:
        findings.append(finding)
        if not as_json:
            output.say(f"{finding.status:8} {finding.check:11} " + finding.detail.replace("\n", f"\n{'':21}"))
        if finding.fix and not as_json:
            output.say(f"{'':20} Fix: {finding.fix}")
    if as_json:
        output.print_json([finding._asdict() for finding in findings])
    sys.exit(any(finding.status == "problem" for finding in findings))
