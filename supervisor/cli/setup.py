"""`rig init` and `rig doctor`."""

import sys
from typing import Any

import click

from supervisor.cli import options, output
from supervisor.cli.calling import call, working_folder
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
    from supervisor.ops import scaffold

    alone = agent_commands and not (force or hooks)
    found: dict[str, Any] = {"path": None} if alone else call(scaffold.init, force, keep=hooks)
    lines = []
    for wanted, install in ((hooks, scaffold.hooks), (agent_commands, scaffold.agent_commands)):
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
@options.as_json
def doctor(no_canary: bool, notify: bool, as_json: bool) -> None:
    """Check tmux, git, the agent CLIs, the store and each seat's guard.

    Exits 1 if there is a problem.

    Example: rig doctor
    """
    from supervisor.ops.doctor import examine

    findings = examine(Home.find(), working_folder(), canaries=not no_canary, notify=notify)
    lines = [
        f"{status:8} {check:11} {detail}" + f"\n{'':20} Fix: {fix}" * bool(fix)
        for check, status, detail, fix in findings
    ]
    output.report([finding._asdict() for finding in findings], as_json, "\n".join(lines))
    sys.exit(any(finding.status == "problem" for finding in findings))
