"""`rig gate` and `rig approvals`."""

import sys

import click

from supervisor.cli import options, output
from supervisor.cli.queue import numbered
from supervisor.cli.transport import call
from supervisor.ops import approvals as operations
from supervisor.ops import gates
from supervisor.views.gates import ApprovalView, GateView


def _gate_columns(gate: GateView) -> output.Cells:
    return {"gate": gate["gate"], "verdict": gate["verdict"], "reason": gate["reason"]}


@click.command()
@numbered
@click.option(
    "--override", metavar="GATE", help="Skip one gate for this commit. A seat needs the user's approval for that."
)
@options.text("reason", "Why, for the record.")
@options.rig
@options.as_json
def gate(number: int, override: str | None, reason: str | None, rig: str | None, as_json: bool) -> None:
    """Show the conditions (gates) that a row must meet to be merged.

    Exits 0 only if every gate passes.

    Example: rig gate 7
    """
    if (override is None) != (reason is None):
        raise click.UsageError("--override and --reason go together.")
    if override is not None:
        ask = call(gates.override, number, override, reason or "")
        if ask["state"] == "open":
            output.asked(ask, as_json)
        else:
            commit = ask["commit"] or ""
            output.report(ask, as_json, f"The {ask['gate']} gate is overridden for {commit[:12]}.")
        return
    verdicts = call(gates.show, number)
    output.table(verdicts, _gate_columns, as_json, "")
    sys.exit(any(entry["verdict"] in ("fail", "missing") for entry in verdicts))


@click.group()
def approvals() -> None:
    """Approve changes in advance.

    Example: rig approvals add --path db/ --until 12h --reason "planned"
    """


@approvals.command()
@click.option(
    "--path", "paths", metavar="GLOB", multiple=True, help="Files to approve. Repeatable. Default: all but risky files."
)
@click.option("--mission", metavar="M", help="Only this mission's rows.")
@click.option("--until", metavar="TIME", help="An ISO time, or a duration from now.")
@options.text("reason", "Why, for the record.", required=True)
@options.rig
@options.as_json
def add(
    paths: tuple[str, ...], mission: str | None, until: str | None, reason: str, rig: str | None, as_json: bool
) -> None:
    """Approve changes in advance, so that rig does not ask you about each one.

    \b
    Example: rig approvals add --path db/migrations/ --until 12h --reason "the schema rework"
    """
    approval = call(operations.add, rig, paths, mission, until, reason)
    output.report(approval, as_json, f"Recorded standing approval {approval['id']}.")


def _approval_columns(approval: ApprovalView) -> output.Cells:
    return {
        "id": approval["id"],
        "paths": approval["paths"],
        "mission": approval["mission"],
        "until": approval["until"],
        "reason": approval["reason"],
    }


@approvals.command("list")
@options.rig
@options.as_json
def list_approvals(rig: str | None, as_json: bool) -> None:
    """List the standing approvals that apply now.

    Example: rig approvals list
    """
    output.table(
        call(operations.list_approvals, rig),
        _approval_columns,
        as_json,
        "No standing approvals.",
    )


@approvals.command()
@click.argument("number", type=options.NUMBER, metavar="ID")
@options.rig
@options.as_json
def remove(number: int, rig: str | None, as_json: bool) -> None:
    """Remove a standing approval.

    Example: rig approvals remove 1
    """
    output.report(call(operations.remove, rig, number), as_json, f"Removed standing approval {number}.")
